// RUN: ranks=2 threads=2
// EXPECT: kind=crash ranks=1 thread=1
// WHY: glibc aborted in free() on thread 1, with an arena lock held, because two threads freed one
// scratch buffer that should have been private. NOTE: `ordered` fixes the timing. With no tool,
// Open MPI 4.1 HANGS here: its handler mallocs. MPICH aborts.
#include <mpi.h>
#include <stdlib.h>
static double *volatile scratch; // shared by mistake
static void *volatile keep[3];

__attribute__((noinline)) static void make_scratch(void)
{
    keep[0] = malloc(4096);
    scratch = calloc(512, sizeof(double));
    keep[1] = malloc(4096);
}

__attribute__((noinline)) static void drop_scratch(void)
{
    free(keep[0]); // neighbour goes first, so the stale header still names this arena
    keep[0] = NULL;
    free(scratch); // CULPRIT
    keep[2] = NULL;
}

int main(int argc, char **argv)
{
    int level, rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int blocks = rank == 1 ? 2 : 1;
#pragma omp parallel // LINK
    {
#pragma omp for ordered schedule(static, 1)
        for (int b = 0; b < blocks; b++) {
#pragma omp ordered
            make_scratch();
        }
#pragma omp for ordered schedule(static, 1)
        for (int b = 0; b < blocks; b++) {
#pragma omp ordered
            drop_scratch();
        }
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
