/* Every name that a program can give holds what a terminal, JSON or a spreadsheet would act on. */
#include <hybrid.h>
#include <mpi.h>
#include <pthread.h>
#include <stddef.h>

#define HOSTILE "=1,\"\033[2J\n\xff\xc2\x9b\xe2\x80\xae\xc3\xa9"

int *volatile nowhere;

int main(int argc, char **argv)
{
    MPI_Comm comm;
    MPI_Request request;
    int value = 0;
    MPI_Init(&argc, &argv);
    pthread_setname_np(pthread_self(), "\033[2J\xff");
    hybrid_phase(HOSTILE);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_set_name(comm, HOSTILE);
    MPI_Irecv(&value, 1, MPI_INT, 0, 0, comm, &request);
    MPI_Barrier(comm);
    *nowhere = value; // crash
    return MPI_Finalize();
}
