// The program of the run beside it. Rank 1 is late for a task of rank 0, and then throws.
#include <hybrid.h>
#include <mpi.h>
#include <omp.h>
#include <stdexcept>
#include <unistd.h>

static omp_lock_t lock;

__attribute__((noinline)) static void receive_in_task(MPI_Comm comm)
{
#pragma omp task
    {
        int value;
        omp_set_lock(&lock);
        MPI_Recv(&value, 1, MPI_INT, 1, 3, comm, MPI_STATUS_IGNORE);
    }
#pragma omp taskwait
}

int main(int argc, char **argv) // NOLINT(bugprone-exception-escape)
{
    int level, rank, value = 0;
    MPI_Comm comm;
    MPI_Request request;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_set_name(comm, "solver");
    omp_init_lock(&lock);
    hybrid_phase("exchange");
    for (int step = 0; step < 20; step++)
        MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, comm);
    if (rank == 1) {
        for (int step = 0; step < 500; step++) // more than the dump keeps: the rest is in the trace
            MPI_Barrier(MPI_COMM_SELF);
        MPI_Irecv(&value, 1, MPI_INT, 0, 9, comm, &request);
        while (access("go", F_OK) != 0)
            usleep(10000);
        throw std::runtime_error("no convergence");
    }
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1)
        receive_in_task(comm);
    else
        for (;;)
            pause();
}
