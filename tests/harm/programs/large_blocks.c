/* Tells whether blocks just above glibc's threshold still get mappings of their own. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { BLOCKS = 16, BYTES = 132 << 10, HEADER_BYTES = 16, PAGE_BYTES = 4096 };

int main(void)
{
    MPI_Init(NULL, NULL);
    int mapped = 0;
    for (int i = 0; i < BLOCKS; i++)
        mapped += (size_t)malloc(BYTES) % PAGE_BYTES == HEADER_BYTES;
    puts(mapped > BLOCKS / 2 ? "mapped" : "on the heap");
    return MPI_Finalize();
}
