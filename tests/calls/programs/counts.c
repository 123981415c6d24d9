/* Known counts, sites and ancestries, on 2 ranks. counts.cpp and counts.F90 make the same calls. */
#include <mpi.h>
#include <omp.h>

static void post(int peer, int tag)
{
    MPI_Request request;
    MPI_Isend(&tag, 1, MPI_INT, peer, tag, MPI_COMM_WORLD, &request); // POST
    MPI_Wait(&request, MPI_STATUS_IGNORE);                            // WAIT
}

int main(int argc, char **argv)
{
    int provided;
    int rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided); // INIT
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < 3; i++)
        MPI_Barrier(MPI_COMM_WORLD); // BARRIER

#pragma omp parallel num_threads(2) // REGION
    {
        int tag = omp_get_thread_num();
        int peer = 1 - rank;
        MPI_Comm all = MPI_COMM_WORLD;
        MPI_Status status;
        for (int i = 0, value = 0; i < 4; i++)
            MPI_Sendrecv_replace(&value, 1, MPI_INT, peer, tag, peer, tag, all, &status); // SWAP
#pragma omp single
        for (int i = 0; i < 5; i++) {
#pragma omp task // OUTER
            {
#pragma omp task // INNER
                post(peer, 10 + i);
                post(peer, 20 + i);
            }
        }
    }

    int sum = 0;
    for (int i = 0, value; i < 10; i++) {
        MPI_Recv(&value, 1, MPI_INT, 1 - rank, MPI_ANY_TAG, MPI_COMM_WORLD, // RECEIVE
                 MPI_STATUS_IGNORE);
        sum += value;
    }
    int sums[2];
    int counts[] = {1, 1};
    int offsets[] = {0, 1};
    MPI_Allgatherv(&sum, 1, MPI_INT, sums, counts, offsets, MPI_INT, MPI_COMM_WORLD); // GATHER
    MPI_Finalize();                                                                   // FINALIZE
    return sums[0] + sums[1] != 340;
}
