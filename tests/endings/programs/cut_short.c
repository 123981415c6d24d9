// Gets SIGTERM while the library removes the run folder, as when a launcher ends a finished job.
#include <fcntl.h>
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int rmdir(const char *path)
{
    if (strstr(path, "/hybrid.")) {
        puts("cut short");
        fflush(stdout);
        raise(SIGTERM);
    }
    return unlinkat(AT_FDCWD, path, AT_REMOVEDIR);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    return MPI_Finalize();
}
