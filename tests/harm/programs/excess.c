/* usage: excess threads|tasks|communicators|requests COUNT [last-thread-crashes]
 * Has that many at once, prints how many worked, and then crashes in a task. */
#include <mpi.h>
#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pthread_barrier_t all_there;
static int last_thread_crashes;

static void *meet(void *value)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    pthread_barrier_wait(&all_there);
    if (!value)
        *(volatile int *)NULL = 1; // LAST THREAD
    while (last_thread_crashes)
        pause();
    return value;
}

static int have_threads(int count)
{
    pthread_t *threads = calloc(count, sizeof *threads);
    pthread_barrier_init(&all_there, NULL, count);
    for (int i = 0; i < count; i++)
        if (pthread_create(&threads[i], NULL, meet,
                           last_thread_crashes && i == count - 1 ? NULL : threads) != 0)
            exit(2);
    int worked = 0;
    for (int i = 0; i < count; i++) {
        void *result;
        worked += pthread_join(threads[i], &result) == 0 && result == threads;
    }
    return worked;
}

static int nest(int depth)
{
    int below = 0;
    if (depth > 1) {
#pragma omp task shared(below) if (0)
        below = nest(depth - 1);
    }
    return below + 1;
}

static int have_tasks(int count)
{
    int worked = 0;
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1)
        worked = nest(count);
    return worked;
}

static int have_communicators(int count)
{
    MPI_Comm *comms = calloc(count, sizeof(MPI_Comm));
    for (int i = 0; i < count; i++)
        MPI_Comm_dup(MPI_COMM_SELF, &comms[i]);
    int worked = 0;
    for (int i = 0; i < count; i++) {
        int got = -1;
        MPI_Allreduce(&i, &got, 1, MPI_INT, MPI_SUM, comms[i]);
        worked += got == i;
        MPI_Comm_free(&comms[i]);
    }
    return worked;
}

static int have_requests(int count)
{
    MPI_Request *requests = calloc(count, sizeof(MPI_Request));
    int *got = calloc(count, sizeof *got);
    for (int i = 0; i < count; i++)
        MPI_Irecv(&got[i], 1, MPI_INT, 0, 0, MPI_COMM_SELF, &requests[i]);
    for (int i = 0; i < count; i++)
        MPI_Send(&i, 1, MPI_INT, 0, 0, MPI_COMM_SELF);
    MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
    int worked = 0;
    for (int i = 0; i < count; i++)
        worked += got[i] == i;
    return worked;
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    last_thread_crashes = argc > 3;
    int count = (int)strtol(argv[2], NULL, 10);
    int worked = strcmp(argv[1], "threads") == 0    ? have_threads(count)
                 : strcmp(argv[1], "tasks") == 0    ? have_tasks(count)
                 : strcmp(argv[1], "requests") == 0 ? have_requests(count)
                                                    : have_communicators(count);
    printf("%d worked\n", worked);
    fflush(stdout);
#pragma omp parallel num_threads(2)
#pragma omp single
#pragma omp task
    *(volatile int *)NULL = 1; // CRASH
    return 0;
}
