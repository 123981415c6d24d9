// A send that needs buffering, with more calls before its receive than the replay reads ahead.
#include <mpi.h>

int main(int argc, char **argv)
{
    char out = 0, in;
    MPI_Init(&argc, &argv);
    MPI_Send(&out, 1, MPI_CHAR, 0, 1, MPI_COMM_SELF);
    for (int round = 0; round < 150000; round++)
        MPI_Sendrecv(&out, 1, MPI_CHAR, 0, 0, &in, 1, MPI_CHAR, 0, 0, MPI_COMM_SELF,
                     MPI_STATUS_IGNORE);
    MPI_Recv(&in, 1, MPI_CHAR, 0, 1, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    MPI_Finalize();
}
