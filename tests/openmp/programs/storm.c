/* Untied tasks that move between threads, nested regions that share a pool of teams, and cancelled
 * tasks, many of each. With an argument, it then crashes deep in tasks, with many more waiting. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

static int *volatile nowhere;
static long sum;

static void add(void)
{
#pragma omp atomic
    sum++;
}

static void spread(int depth)
{
    for (int i = 0; depth > 0 && i < 2; i++) {
#pragma omp task untied
        {
            add();
#pragma omp taskyield
            spread(depth - 1);
#pragma omp taskwait
        }
    }
}

static void descend(int depth)
{
    if (depth == 0)
        *nowhere = 1;
#pragma omp task
    descend(depth - 1);
#pragma omp taskwait
}

static void crash_with_a_backlog(int tasks)
{
    static int order;
#pragma omp parallel num_threads(1)
    {
        omp_event_handle_t never_fulfilled;
#pragma omp task detach(never_fulfilled) depend(out : order)
        order++;
        for (int i = 0; i < tasks; i++) {
#pragma omp task depend(in : order)
            add();
        }
        descend(600);
    }
}

int main(int argc, char **argv)
{
    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(3)
    {
        spread(11);
        for (int i = 0; i < 100; i++) {
#pragma omp parallel num_threads(2)
            add();
        }
    }
    printf("sum %ld\n", sum);
#pragma omp parallel num_threads(3)
#pragma omp taskgroup
    for (int i = 0; i < 300; i++) {
#pragma omp task
        {
#pragma omp cancel taskgroup
        }
    }
    if (argc > 1)
        crash_with_a_backlog(atoi(argv[1]));
    return 0;
}
