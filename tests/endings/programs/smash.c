// A worker of rank 1 writes over its return address, so the MPI's handler faults in its backtrace.
#include <mpi.h>
#include <omp.h>

static volatile int length = 16;

__attribute__((noinline)) static void fill(volatile double *values)
{
    for (int i = 0; i < length; i++)
        values[i] = 1.5;
}

__attribute__((noinline)) static void smooth(void)
{
    volatile double stencil[4];
    fill(stencil);
} // smash

int main(int argc, char **argv)
{
    int level, rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
#pragma omp parallel
    if (rank == 1 && omp_get_thread_num() == 1)
        smooth();
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
