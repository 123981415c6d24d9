/* Another PMPI tool: it counts two calls, and says so at the end. */
#include <mpi.h>
#include <stdio.h>

static int barriers;
static int receives;

int MPI_Barrier(MPI_Comm comm)
{
    int result = PMPI_Barrier(comm);
    barriers++;
    return result;
}

int MPI_Recv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
             MPI_Status *status)
{
    int result = PMPI_Recv(buf, count, datatype, source, tag, comm, status);
    receives++;
    return result;
}

int MPI_Finalize(void)
{
    int result = PMPI_Finalize();
    printf("tool: %d barriers, %d receives\n", barriers, receives);
    return result;
}
