// usage: overrun stack|heap THREAD
// That thread of rank 1 writes on and on: up from a local array, or down from an allocated one.
#include <mpi.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

static volatile long length = 1L << 40;

__attribute__((noinline)) static void fill(volatile double *values, long step)
{
    for (long i = 0, end = length; i < end; i++)
        values[i * step] = 1.5; // overrun
}

int main(int argc, char **argv)
{
    int level, rank;
    int on_heap = strcmp(argv[1], "heap") == 0;
    int thread = (int)strtol(argv[2], NULL, 10);
    double *allocated = malloc(sizeof *allocated);
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
#pragma omp parallel firstprivate(rank, on_heap, thread, allocated)
    {
        double local[4];
#pragma omp barrier
        if (rank == 1 && omp_get_thread_num() == thread)
            fill(on_heap ? allocated : local, on_heap ? -1 : 1);
    }
    free(allocated);
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
