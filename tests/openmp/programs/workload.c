/* A little of each construct that a tool hears of. With an argument, it then crashes in a task. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

static int *volatile nowhere;
static int sum;

static void add(int amount)
{
#pragma omp atomic
    sum += amount;
}

/* libomp 14 aborts here if a tool has used the data slot of a worker's last implicit task. */
static void depend_in_each_thread(void)
{
#pragma omp parallel num_threads(3)
    {
        int order = 0;
#pragma omp task if (0) depend(out : order)
        add(order);
    }
}

static void work(void)
{
#pragma omp parallel num_threads(3)
    {
        for (int i = 0; i < 100; i++) {
#pragma omp task
            add(1);
        }
#pragma omp critical
        add(1);
#pragma omp parallel num_threads(1)
        add(1);
#pragma omp barrier
#pragma omp single
        {
            /* The second task cannot start before the first one's event is fulfilled. */
            omp_event_handle_t event;
            int order = 0;
#pragma omp task detach(event) depend(out : order)
            add(1);
#pragma omp task depend(in : order)
            add(1);
            omp_fulfill_event(event);
#ifdef __clang__ /* libgomp would wait here for the event */
#pragma omp task detach(event) if (0)
            add(1);
            omp_fulfill_event(event);
#else
            add(1);
#endif
#pragma omp taskwait
        }
    }
}

int main(int argc, char **argv)
{
    omp_lock_t lock;
    omp_init_lock(&lock);
    work();
    omp_destroy_lock(&lock);
    if (!getenv("GUEST"))
        depend_in_each_thread();
    printf("sum %d\n", sum);
    fflush(stdout);
    if (argc == 1)
        return 0;
#pragma omp parallel num_threads(2) // REGION
    {
        if (omp_get_thread_num() == 1) {
#pragma omp task          // TASK
            *nowhere = 1; // CRASH
#pragma omp taskwait
        }
        add(1);
    }
    return sum;
}
