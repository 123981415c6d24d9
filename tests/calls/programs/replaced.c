/* Calls MPI through each library that it is given, and closes one before it opens the next. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

#ifdef LIBRARY

int meet(void)
{
    return MPI_Barrier(MPI_COMM_WORLD) != MPI_SUCCESS;
}

#else

int main(int argc, char **argv)
{
    MPI_Init(NULL, NULL);
    for (int i = 1; i < argc; i++) {
        void *library = dlopen(argv[i], RTLD_NOW);
        int (*meet)(void) = dlsym(library, "meet");
        printf("meet at %p\n", (void *)meet);
        meet(); // OUTER
        dlclose(library);
    }
    return MPI_Finalize();
}

#endif
