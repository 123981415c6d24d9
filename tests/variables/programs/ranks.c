/* "all": every rank fails at once. "stuck": a deadlock, with a second thread asleep. */
#include <mpi.h>
#include <omp.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int level, rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    if (strcmp(argv[1], "all") == 0)
        MPI_Abort(MPI_COMM_WORLD, 3);
#pragma omp parallel num_threads(2)
    {
        int tag = 70 + 10 * rank + omp_get_thread_num();
        if (omp_get_thread_num() == 0)
            MPI_Recv(NULL, 0, MPI_INT, !rank, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        else if (sleep(100) != 0)
            _exit(9);
    }
    MPI_Finalize();
}
