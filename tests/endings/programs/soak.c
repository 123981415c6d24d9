// usage: soak segv|abort|mpi-abort RANK THREAD MICROSECONDS
// A busy job in which that thread fails at its first chance after that time from MPI_Init.
#include <mpi.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

static const char *how;
static int rank, size, failing_rank, failing_thread;
static double moment;
static int *volatile nowhere;

static void maybe_fail(void)
{
    if (rank != failing_rank || omp_get_thread_num() != failing_thread || omp_get_wtime() < moment)
        return;
    if (strcmp(how, "segv") == 0)
        *nowhere = 1; // segv
    else if (strcmp(how, "abort") == 0)
        abort(); // abort
    else
        MPI_Abort(MPI_COMM_WORLD, 7); // mpi-abort
}

static void churn_heap(int rounds)
{
    for (int i = 0; i < rounds; i++) {
        void *volatile block = malloc(2000 + 997 * (size_t)i);
        maybe_fail();
        free(block);
    }
}

static void exchange(int tag)
{
    double out[512] = {0}, in[512];
    MPI_Request requests[2];
    MPI_Irecv(in, 512, MPI_DOUBLE, (rank + size - 1) % size, tag, MPI_COMM_WORLD, &requests[0]);
    maybe_fail();
    MPI_Isend(out, 512, MPI_DOUBLE, (rank + 1) % size, tag, MPI_COMM_WORLD, &requests[1]);
    MPI_Status statuses[2];
    MPI_Waitall(2, requests, statuses);
}

int main(int argc, char **argv)
{
    int level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    how = argv[1];
    failing_rank = (int)strtol(argv[2], NULL, 10);
    failing_thread = (int)strtol(argv[3], NULL, 10);
    moment = omp_get_wtime() + strtod(argv[4], NULL) / 1e6;
    for (int step = 0;; step++) {
#pragma omp parallel
        {
            churn_heap(300);
            for (int i = 0; i < 20; i++) {
#pragma omp task
                churn_heap(20);
            }
#pragma omp critical
            churn_heap(100);
            if (omp_get_thread_num() == step % omp_get_num_threads())
                exchange(step % 100);
        }
        MPI_Comm copy;
        MPI_Comm_dup(MPI_COMM_WORLD, &copy);
        maybe_fail();
        MPI_Comm_free(&copy);
    }
}
