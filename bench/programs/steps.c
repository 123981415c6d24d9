/* usage: steps STEPS [crash|wait]
 *
 * In each step, every thread runs a task that sends itself a message. Then rank 0 prints its
 * resident KiB. Or a worker of the last rank prints the time and crashes; or all print their
 * process ids and wait for a file named "go".
 */
#include <mpi.h>
#include <omp.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "rounds.h"

static void step(void)
{
#pragma omp parallel
#pragma omp task
    {
        int out = 0, in, tag = omp_get_thread_num();
        MPI_Request request;
        MPI_Irecv(&in, 1, MPI_INT, 0, tag, MPI_COMM_SELF, &request);
        MPI_Send(&out, 1, MPI_INT, 0, tag, MPI_COMM_SELF);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

static void print_resident(void)
{
    char line[128];
    FILE *file = fopen("/proc/self/smaps_rollup", "r");
    while (file && fgets(line, sizeof line, file))
        if (strncmp(line, "Rss:", 4) == 0)
            printf("%ld\n", strtol(line + 4, NULL, 10));
}

static void crash(void)
{
    printf("crash at %.6f\n", nanoseconds(CLOCK_REALTIME) / 1e9);
    fflush(stdout);
    volatile int *volatile nowhere = NULL;
    *nowhere = 1;
}

int main(int count, char **arguments)
{
    int provided, rank, size;
    const char *end = count > 2 ? arguments[2] : "";
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (long steps = count > 1 ? strtol(arguments[1], NULL, 10) : 0; steps > 0; steps--)
        step();
    MPI_Barrier(MPI_COMM_WORLD);
    if (strcmp(end, "crash") == 0) {
#pragma omp parallel
        if (rank == size - 1 && omp_get_thread_num() == 1)
            crash();
    } else if (strcmp(end, "wait") == 0) {
        printf("process %d\n", getpid());
        fflush(stdout);
        while (access("go", F_OK) != 0)
            usleep(10000);
    } else if (rank == 0) {
        print_resident();
    }
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
