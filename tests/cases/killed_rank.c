// RUN: ranks=3 threads=2
// EXPECT: kind=killed ranks=1
// WHY: Rank 1 gets SIGKILL, as from the out-of-memory killer. No handler runs, and MPICH's launcher
// kills the rest at once.
#include <mpi.h>
#include <signal.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int level, rank;
    double norm = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < 10; step++) {
#pragma omp parallel for reduction(+ : norm)
        for (int i = 0; i < 100; i++)
            norm += i;
        if (rank == 1 && step == 6) {
            usleep(300000); // the others are in the allreduce by now
            raise(SIGKILL);
        }
        MPI_Allreduce(MPI_IN_PLACE, &norm, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return 0;
}
