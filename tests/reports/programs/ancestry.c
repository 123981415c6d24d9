/* Rank 1, or the only rank, crashes inside the OpenMP construct that argv[1] names; the other ranks
 * wait for it. */
#include <mpi.h>
#include <omp.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static int *volatile nowhere;
static volatile int after; /* written after a construct, so that it is no tail call */
static atomic_int child_has_started;
static atomic_int creator_has_finished;

__attribute__((noinline)) static void crash(void)
{
    *nowhere = 1; // CRASH
}

__attribute__((noinline)) static void on_worker(void)
{
#pragma omp parallel num_threads(3) // WORKER_REGION
    {
        if (omp_get_thread_num() == 2)
            crash();
        after++;
    }
    after++;
}

__attribute__((noinline)) static void inner_team(void)
{
#pragma omp parallel num_threads(3) // INNER_REGION
    {
        if (omp_get_thread_num() == 2)
            crash();
        after++;
    }
    after++;
}

__attribute__((noinline)) static void nested(void)
{
    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2) // OUTER_REGION
    {
        if (omp_get_thread_num() == 1)
            inner_team(); // CALL_INNER
        after++;
    }
    after++;
}

__attribute__((noinline)) static void after_creator(void)
{
#pragma omp parallel num_threads(3) // TASKS_REGION
#pragma omp single
    {
#pragma omp task // PARENT_TASK
        {
#pragma omp task // CHILD_TASK
            {
                child_has_started = 1;
                while (!creator_has_finished)
                    ;
                crash();
                after++;
            }
            after++;
        }
        /* Not at a scheduling point, so that this thread cannot be the one to run the child. */
        while (!child_has_started)
            ;
#pragma omp taskwait
        creator_has_finished = 1;
    }
    after++;
}

__attribute__((noinline)) static void in_taskloop(int count)
{
#pragma omp parallel num_threads(2) // TASKLOOP_REGION
#pragma omp single
    {
#pragma omp taskloop grainsize(1) // TASKLOOP
        for (int i = 0; i < count; i++) {
            if (i == count - 3)
                crash();
            after++;
        }
        after++;
    }
    after++;
}

__attribute__((noinline)) static void in_dynamic_loop(void)
{
#pragma omp parallel for schedule(dynamic) num_threads(2) // DYNAMIC_LOOP
    for (int i = 0; i < 100; i++)
        if (i == 50)
            crash();
    after++;
}

__attribute__((noinline)) static void in_sections(void)
{
#pragma omp parallel sections num_threads(2) // SECTIONS
    {
#pragma omp section
        after++;
#pragma omp section
        crash();
    }
    after++;
}

__attribute__((noinline)) static void serialized(void)
{
#pragma omp parallel if (after < 0) // SERIAL_REGION
    {
        crash();
        after++;
    }
    after++;
}

__attribute__((noinline)) static void task_without_region(void)
{
#pragma omp task // LONE_TASK
    {
        crash();
        after++;
    }
#pragma omp taskwait
    after++;
}

/* Each task creates the next and ends. */
static void relay(int remaining)
{
    if (remaining == 0)
        crash();
#pragma omp task
    {
        relay(remaining - 1);
        after++;
    }
    after++;
}

__attribute__((noinline)) static void long_chain(void)
{
#pragma omp parallel num_threads(2)
#pragma omp single
    relay(1000);
    after++;
}

static void fail(const char *how)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } ways[] = {{"worker", on_worker},         {"nested", nested},
                {"tasks", after_creator},      {"dynamic", in_dynamic_loop},
                {"sections", in_sections},     {"serialized", serialized},
                {"lone", task_without_region}, {"chain", long_chain}};
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++)
        if (strcmp(how, ways[i].name) == 0)
            ways[i].run();
    in_taskloop(atoi(how));
}

/* In one call, so that rank 1 cannot fail before this rank waits. */
#define TELL_AND_WAIT(value)                                                       \
    MPI_Sendrecv(&rank, 1, MPI_INT, 1, 0, value, 1, MPI_INT, 1, 7, MPI_COMM_WORLD, \
                 MPI_STATUS_IGNORE)

int main(int argc, char **argv)
{
    int level, rank, size, value;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (rank == 1 % size) {
        for (int i = 1; i < size; i++)
            MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        fail(argv[1]); // CALL_FAIL
    }
    TELL_AND_WAIT(&value); // WAITING
    MPI_Finalize();
    return 0;
}
