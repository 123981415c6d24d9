/* usage: churn threads|tasks COUNT
 * Starts and ends that many, some with an MPI call, and prints by how much the process grew after
 * the first tenth. */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { AT_ONCE = 4, TASKS_PER_REGION = 1000 };

static void *call_mpi(void *unused)
{
    MPI_Sendrecv(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, NULL, 0, MPI_INT, MPI_PROC_NULL, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return unused;
}

static void churn_threads(long count)
{
    pthread_t threads[AT_ONCE];
    for (; count > 0; count -= AT_ONCE) {
        for (int i = 0; i < AT_ONCE; i++)
            if (pthread_create(&threads[i], NULL, call_mpi, NULL) != 0)
                exit(2);
        for (int i = 0; i < AT_ONCE; i++)
            pthread_join(threads[i], NULL);
    }
}

static void churn_tasks(long count)
{
    static volatile int sink;
    for (; count > 0; count -= TASKS_PER_REGION) {
#pragma omp parallel
#pragma omp single
        for (int i = 0; i < TASKS_PER_REGION / 2; i++) {
#pragma omp task
#pragma omp task
            if (i % 50 == 0)
                call_mpi(NULL);
            else
                sink = i;
        }
    }
}

static long resident_kib(void)
{
    long pages = 0;
    FILE *file = fopen("/proc/self/statm", "r");
    if (fscanf(file, "%*d %ld", &pages) != 1)
        exit(2);
    fclose(file);
    return pages * 4;
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    void (*churn)(long) = strcmp(argv[1], "threads") == 0 ? churn_threads : churn_tasks;
    long count = strtol(argv[2], NULL, 10);
    churn(count / 10);
    long before = resident_kib();
    churn(count - count / 10);
    printf("grew by %ld KiB\n", resident_kib() - before);
    MPI_Finalize();
    return 0;
}
