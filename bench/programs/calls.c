/* usage: calls messages|test|iprobe THREADS ROUNDS
 *
 * Prints the nanoseconds of a bare MPI call, and those that a preloaded tool adds. The bare side
 * takes its functions straight from the MPI library, so both alternate within one process.
 */
#include <dlfcn.h>
#include <mpi.h>
#include <omp.h>
#include <stdio.h>
#include <string.h>

#include "rounds.h"

enum { CALLS = 6000, MOST_ROUNDS = 1001, MOST_THREADS = 64 };

#define FUNCTIONS(X) X(Irecv) X(Send) X(Wait) X(Test) X(Iprobe)

struct functions {
#define AS_FIELD(name) __typeof__(MPI_##name) *name;
    FUNCTIONS(AS_FIELD)
};

struct worker {
    MPI_Comm comm;
    double bare[MOST_ROUNDS], added[MOST_ROUNDS];
};

static struct functions bare, wrapped;
static void (*loop)(const struct functions *, MPI_Comm);
static int rounds;

static void messages(const struct functions *mpi, MPI_Comm comm)
{
    for (int i = 0, in; i < CALLS / 3; i++) {
        MPI_Request request;
        mpi->Irecv(&in, 1, MPI_INT, 0, 7, comm, &request);
        mpi->Send(&i, 1, MPI_INT, 0, 7, comm);
        mpi->Wait(&request, MPI_STATUS_IGNORE);
    }
}

static void tests(const struct functions *mpi, MPI_Comm comm)
{
    int in, out = 0, done;
    MPI_Request request;
    mpi->Irecv(&in, 1, MPI_INT, 0, 7, comm, &request);
    for (int i = 0; i < CALLS; i++)
        mpi->Test(&request, &done, MPI_STATUS_IGNORE);
    mpi->Send(&out, 1, MPI_INT, 0, 7, comm);
    mpi->Wait(&request, MPI_STATUS_IGNORE);
}

static void probes(const struct functions *mpi, MPI_Comm comm)
{
    for (int i = 0, found; i < CALLS; i++)
        mpi->Iprobe(0, 7, comm, &found, MPI_STATUS_IGNORE);
}

static double time_per_call(const struct functions *mpi, MPI_Comm comm)
{
#pragma omp barrier
    double start = nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    loop(mpi, comm);
    return (nanoseconds(CLOCK_THREAD_CPUTIME_ID) - start) / CALLS;
}

static void work(struct worker *worker)
{
    for (int round = 0; round < rounds; round++) {
        worker->bare[round] = time_per_call(&bare, worker->comm);
        worker->added[round] = time_per_call(&wrapped, worker->comm) - worker->bare[round];
    }
}

static void find_functions(void)
{
    Dl_info info;
    dladdr(dlsym(RTLD_NEXT, "PMPI_Get_library_version"), &info);
    void *library = dlopen(info.dli_fname, RTLD_NOW | RTLD_NOLOAD);
#define FIND(name)                             \
    bare.name = dlsym(library, "PMPI_" #name); \
    wrapped.name = dlsym(RTLD_DEFAULT, "MPI_" #name);
    FUNCTIONS(FIND)
}

int main(int count, char **arguments)
{
    static struct worker workers[MOST_THREADS];
    int threads = count == 4 ? (int)strtol(arguments[2], NULL, 10) : -1;
    rounds = count == 4 ? (int)strtol(arguments[3], NULL, 10) : 0;
    if (threads < 0 || threads > MOST_THREADS || rounds < 1 || rounds > MOST_ROUNDS) {
        fputs("usage: calls messages|test|iprobe THREADS ROUNDS\n", stderr);
        return 2;
    }
    loop = strcmp(arguments[1], "test") == 0     ? tests
           : strcmp(arguments[1], "iprobe") == 0 ? probes
                                                 : messages;

    /* With 0 threads, MPI is spared its locks. */
    int provided;
    MPI_Init_thread(NULL, NULL, threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED, &provided);
    find_functions();
    workers[0].comm = MPI_COMM_WORLD;
    for (int i = 0; i < threads; i++)
        MPI_Comm_dup(MPI_COMM_WORLD, &workers[i].comm);
#pragma omp parallel num_threads(threads ? threads : 1)
    work(&workers[omp_get_thread_num()]);
    printf("result %.1f %.1f\n", median(workers[0].bare, (size_t)rounds),
           median(workers[0].added, (size_t)rounds));
    return MPI_Finalize();
}
