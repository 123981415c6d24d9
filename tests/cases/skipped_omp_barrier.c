// RUN: ranks=3 threads=3
// EXPECT: kind=deadlock ranks=2 finding=barrier-missed
// WHY: Threads 0,1 of rank 2 wait at an OpenMP barrier that thread 2 skipped because it had no
// rows; ranks 0,1 are only waiting for rank 2 in MPI_Allreduce. NOTE: a stack dump shows the marked
// barrier; the return that skips it is 3 lines above.
#include <mpi.h>
#include <omp.h>
#include <stdio.h>
static double row[3];

__attribute__((noinline)) static void relax_rows(int rows)
{
    int me = omp_get_thread_num();
    if (me >= rows)
        return; // the root cause: leaves before the barrier
    for (int sweep = 0; sweep < 4; sweep++) {
        row[me] += sweep;
#pragma omp barrier // CULPRIT
    }
}

int main(int argc, char **argv)
{
    int level, rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int rows = rank == 2 ? 2 : 3; // 8 rows over 3 ranks
#pragma omp parallel              // LINK
    relax_rows(rows);
    MPI_Allreduce(MPI_IN_PLACE, row, 3, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("row0 %g\n", row[0]);
    MPI_Finalize();
    return 0;
}
