/* A known deepest path for main, a region and a task. Prints how deep main really got. With
 * -DUNBOUNDED, it has one each of what cannot be bounded. */
#include <omp.h>
#include <stdint.h>
#include <stdio.h>

#define FRAME(name, bytes, then)                     \
    __attribute__((noinline)) static void name(void) \
    {                                                \
        volatile char room[bytes];                   \
        room[0] = 0;                                 \
        note((uintptr_t)room);                       \
        then;                                        \
        room[0] = 1;                                 \
    }

static _Thread_local uintptr_t lowest = UINTPTR_MAX;

static void note(uintptr_t address)
{
    lowest = address < lowest ? address : lowest;
}

FRAME(leaf, 30000, (void)0)
FRAME(middle, 20000, leaf())
FRAME(shallow, 40000, (void)0)

__attribute__((noinline)) static void spawn(void)
{
#pragma omp task if (0) // TASK
    {
        middle();
        shallow();
    }
}

FRAME(work, 100000, spawn())

/* Inlined into main, which then opens a region that has another function's name. */
static inline __attribute__((always_inline)) void open_region(void)
{
#pragma omp parallel num_threads(2) // REGION
    work();
}

#ifdef UNBOUNDED
FRAME(recurse, 100, if (omp_in_parallel()) recurse())
static void (*volatile pointer)(void) = leaf;

__attribute__((noinline)) static void variable(int length)
{
    volatile char room[length];
    room[0] = 0;
}
#endif

int main(void)
{
    open_region();
#ifdef UNBOUNDED
    recurse();
    pointer();
    variable(omp_get_max_threads());
#endif
    printf("%lu\n", (uintptr_t)__builtin_frame_address(0) - lowest);
    return 0;
}
