/* usage: stacks WHO HOW KIB
 * One kind of thread uses that much stack in one way. The program then prints a checksum. */
#include <omp.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <ucontext.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

enum { KIB = 1024, OWN_STACK = 256 * KIB };

static const char *how;
static size_t bytes;
static long result;
static uintptr_t lowest;

static int is(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

NOINLINE static long fill(volatile char *array, size_t size)
{
    long sum = 0;
    for (size_t i = 0; i < size; i += KIB)
        array[i] = 1;
    for (size_t i = 0; i < size; i += KIB)
        sum += array[i];
    return sum;
}

/* Its first write is its lowest, so it jumps whatever lies just below the stack. */
NOINLINE static long large_frame(size_t size)
{
    volatile char array[size];
    array[0] = 1;                 // TOUCH
    long sum = fill(array, size); // DEEPEST
    lowest = (uintptr_t)array;
    return sum;
}

NOINLINE static long descend(size_t levels);

NOINLINE static long turn(size_t levels)
{
    volatile long kept = 0;
    return descend(levels) + kept;
}

NOINLINE static long descend(size_t levels)
{
    volatile char array[KIB];
    long one = fill(array, KIB);
    return levels ? turn(levels - 1) + one * array[0] : 0;
}

static void wait_for_file(const char *name)
{
    while (access(name, F_OK) != 0)
        usleep(10000);
}

static void *work(void *unused)
{
    if (is(how, "recursion")) {
        result = descend(bytes / KIB);
    } else if (is(how, "null")) {
        *(volatile int *)unused = 1;
    } else if (is(how, "steps")) {
        large_frame(bytes / 2);
        wait_for_file("go");
        result = large_frame(bytes);
    } else {
        result = large_frame(bytes);
    }
    return NULL;
}

static void *do_nothing(void *unused)
{
    return unused;
}

static void *print_guard(void *unused)
{
    pthread_attr_t attributes;
    size_t guard;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getguardsize(&attributes, &guard);
    printf("guard %zu\n", guard);
    return unused;
}

static void run_thread(const pthread_attr_t *attributes, void *(*routine)(void *))
{
    pthread_t thread;
    if (pthread_create(&thread, attributes, routine, NULL) != 0)
        exit(3);
    pthread_join(thread, NULL);
}

static char *map_own_stack(void)
{
    char *memory = mmap(NULL, 2 * OWN_STACK, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(memory + OWN_STACK, OWN_STACK, PROT_READ | PROT_WRITE);
    return memory + OWN_STACK;
}

static void work_on_fiber(void)
{
    work(NULL);
}

static void run_fiber(void)
{
    static ucontext_t fiber;
    static ucontext_t back;
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = map_own_stack(), .ss_size = OWN_STACK};
    fiber.uc_link = &back;
    makecontext(&fiber, work_on_fiber, 0);
    swapcontext(&back, &fiber);
}

static void run_pthreads(const char *who)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    if (is(who, "sized"))
        pthread_attr_setstacksize(&attributes, OWN_STACK);
    if (is(who, "supplied"))
        pthread_attr_setstack(&attributes, map_own_stack(), OWN_STACK);
    if (is(who, "locked") && mlockall(MCL_FUTURE) != 0)
        exit(77);
    run_thread(is(who, "pthread") ? NULL : &attributes, is(who, "guard") ? print_guard : work);
    if (is(who, "reused"))
        run_thread(&attributes, do_nothing);
}

int main(int count, char **arguments)
{
    if (count < 4)
        return 2;
    const char *who = arguments[1];
    how = arguments[2];
    bytes = strtoul(arguments[3], NULL, 10) * KIB;
    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2)
    {
        if (omp_get_thread_num() == 1 ? is(who, "worker") : is(who, "main"))
            work(NULL);
        if (omp_get_thread_num() == 1 && is(who, "nested")) {
#pragma omp parallel num_threads(2)
            if (omp_get_thread_num() == 1)
                work(NULL);
        }
    }
    if (is(who, "fiber"))
        run_fiber();
    else if (!is(who, "worker") && !is(who, "main") && !is(who, "nested"))
        run_pthreads(who);
    struct rlimit limit;
    getrlimit(RLIMIT_STACK, &limit);
    printf("lowest %#lx\n", lowest);
    printf("result %ld, limit %lu\n", result, limit.rlim_cur / KIB);
    return 0;
}
