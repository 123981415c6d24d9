/* At -O2 each construct here is the last thing that its function does, and becomes a jump. */
#include <omp.h>

static int *volatile nowhere;
static volatile int after;

__attribute__((noinline)) void spawn(void)
{
#pragma omp task  // TASK
    *nowhere = 1; // CRASH
}

__attribute__((noinline)) void open_region(void)
{
#pragma omp parallel num_threads(2) // REGION
    {
        if (omp_get_thread_num() == 1) {
            spawn();
#pragma omp taskwait
        }
#pragma omp barrier
        after++;
    }
}

int main(void)
{
    after++;
    open_region(); // CALL
    return after;
}
