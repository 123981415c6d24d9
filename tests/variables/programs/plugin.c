/* Built as a library, and with -DHOST as the program that opens it by a relative path. */
#include <dlfcn.h>
#include <omp.h>

#ifdef HOST
int main(void)
{
    void (*work)(void) = (void (*)(void))dlsym(dlopen("lib/plugin.so", RTLD_NOW), "work");
#pragma omp parallel num_threads(2)
    work();
}
#else
static int *volatile nowhere;
static int turn;
#pragma omp threadprivate(turn)
int loads = 1;

void work(void)
{
    turn = 50 + omp_get_thread_num();
    loads = 2;
#pragma omp barrier
    if (turn == 51)
        *nowhere = 0;
#pragma omp barrier
}
#endif
