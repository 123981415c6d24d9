/* Opens its input before MPI starts, and reads it afterwards without a check. */
#include <mpi.h>
#include <stdio.h>

int main(void)
{
    char line[8];
    FILE *input = fopen("no/such.dat", "r"); // MISSING
    MPI_Init(NULL, NULL);
    if (fgets(line, sizeof line, input))
        puts(line);
    return MPI_Finalize();
}
