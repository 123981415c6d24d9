/* Variables in every kind of place. Thread 1 of 2 fails, after doing what the arguments say. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { HUGE_COUNT = 16 << 20, PAGE = 4096, MANY_PAGES = 64 << 10 };

struct cell {
    int mark;
    struct cell *next;
};

int step = 1; /* libc has a function of that name */
double huge[HUGE_COUNT] = {0};
static int *volatile nowhere;
static int *own_block;
#pragma omp threadprivate(own_block)
static volatile int arrivals;

static void fail_or_wait(int thread)
{
    __atomic_add_fetch(&arrivals, 1, __ATOMIC_SEQ_CST);
    while (thread != 1 || arrivals < 2)
        continue;
    *nowhere = 0;
}

static void with_large_frame(int thread, struct cell *list)
{
    int before = 10 + thread;
    volatile char large[24 << 20];
    large[0] = large[sizeof large - 1] = 1;
    fail_or_wait(thread + large[0] - 1 + 0 * (before + list->mark));
}

/* The secret is nowhere else, not even in a register. */
static char *keep_secret(void)
{
    volatile char *secret =
        mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((char *)secret, PAGE, MADV_DONTDUMP);
    for (int i = 0; i < 16; i++)
        secret[i] = (char)('Z' - i);
    return (char *)secret;
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "undumpable") == 0)
        prctl(PR_SET_DUMPABLE, 0);
    char *secret = keep_secret();
    int *far = calloc(MANY_PAGES, PAGE);
    struct cell *list = malloc(sizeof *list);
    *list = (struct cell){41, calloc(1, 1 << 20)};
    list->next->mark = 42;
    const char *text = "two\nlines \033[31m\"red\"";
    int only_read = 6;
    int written[2] = {0, 0};
    step = 2;
    huge[0] = huge[HUGE_COUNT / 2] = huge[HUGE_COUNT - 1] = 2.5;
#pragma omp parallel num_threads(3)
    {
        own_block = malloc(sizeof *own_block);
        *own_block = 100 + omp_get_thread_num();
    }
    if (argc > 1 && strcmp(argv[1], "idle") == 0)
        *nowhere = 0;
#pragma omp parallel num_threads(2)
    {
        int thread = omp_get_thread_num();
        int alike = 7;
        written[thread] = only_read + alike;
        with_large_frame(thread, list);
    }
    return text[0] + secret[0] + far[0];
}
