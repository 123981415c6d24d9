// Thread 1 faults, and thread 0 faults too while the first is in a handler that is called once.
#include <omp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

static int *volatile nowhere;
static volatile int in_handler, about_to_fault;

// Once it has faulted, thread 0 sleeps only in the library.
static int main_thread_sleeps(void)
{
    char text[256] = "";
    FILE *file = fopen("/proc/self/stat", "r");
    int sleeps = fgets(text, sizeof text, file) && strstr(text, ") S ");
    fclose(file);
    return sleeps;
}

static void on_fault(int number)
{
    in_handler = 1;
    while (!about_to_fault || !main_thread_sleeps())
        continue;
    raise(number);
}

int main(void)
{
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_fault, .sa_flags = SA_RESETHAND}, NULL);
#pragma omp parallel num_threads(2)
    {
#pragma omp barrier
        if (omp_get_thread_num() == 1)
            *nowhere = 1; // first
        while (!in_handler)
            continue;
        about_to_fault = 1;
        nowhere[1] = 2; // second
    }
    return 0;
}
