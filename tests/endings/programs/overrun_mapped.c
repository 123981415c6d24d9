// usage: overrun_mapped BYTES STEP early|late
// Writes on and on from an array so large that the kernel maps it beside the library's memory.
#include <omp.h>
#include <stdlib.h>
#include <string.h>

static volatile long length = 1L << 40;

int main(int argc, char **argv)
{
    (void)argc;
    size_t bytes = strtoul(argv[1], NULL, 10);
    long step = strtol(argv[2], NULL, 10);
    double *values = strcmp(argv[3], "early") == 0 ? malloc(bytes) : NULL;
#pragma omp parallel master
    {
        values = values ? values : malloc(bytes);
        for (long i = 0, end = length; i < end; i++)
            ((volatile double *)values)[i * step] = 1.5; // overrun
    }
    free(values);
    return 0;
}
