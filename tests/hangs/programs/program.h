/* The frame of the programs here: PROGRAM MODE [split].
 *
 * A mode runs on `comm`. With "split" that is a communicator without world rank 0, which only
 * waits for the others, so that each rank's number in it differs from its world rank. */
#include <mpi.h>
#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define OWN_FRAME __attribute__((noinline))

struct mode {
    const char *name;
    void (*run)(void);
    int thread_level;
};

static MPI_Comm comm;
static int rank;
static int size;

/* Macros, so that a call's line is the line of its use. */
#define SEND(peer, tag) MPI_Send(&(int){0}, 1, MPI_INT, peer, tag, comm)
#define RECEIVE(peer, tag) MPI_Recv(&(int){0}, 1, MPI_INT, peer, tag, comm, MPI_STATUS_IGNORE)
#define SUM(on) MPI_Allreduce(MPI_IN_PLACE, &(int){0}, 1, MPI_INT, MPI_SUM, on)

static inline void nap(long milliseconds)
{
    struct timespec time = {milliseconds / 1000, milliseconds % 1000 * 1000000};
    if (nanosleep(&time, NULL) != 0)
        puts("a sleep was cut short");
}

/* The test ends a slow phase by making the file "go". */
static inline int may_go(void)
{
    return access("go", F_OK) == 0;
}

static inline void linger(void)
{
    while (!may_go())
        nap(100);
}

/* Orders the steps of two threads in a way that the library cannot see. */
static int stage;

static inline void reach_stage(void)
{
    __atomic_add_fetch(&stage, 1, __ATOMIC_SEQ_CST);
}

static inline void await_stage(int wanted)
{
    while (__atomic_load_n(&stage, __ATOMIC_SEQ_CST) < wanted)
        nap(1);
}

static int run_mode(int argc, char **argv, const struct mode *mode)
{
    while (mode->name && (argc < 2 || strcmp(mode->name, argv[1]) != 0))
        mode++;
    if (!mode->name) {
        fprintf(stderr, "%s: no such mode\n", argv[0]);
        return 2;
    }
    int provided;
    int takes_part = 1;
    setvbuf(stdout, NULL, _IOLBF, 0);
    MPI_Init_thread(&argc, &argv, mode->thread_level, &provided);
    comm = MPI_COMM_WORLD;
    if (argc > 2) {
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
        takes_part = rank > 0;
        MPI_Comm_split(MPI_COMM_WORLD, takes_part, rank, &comm);
    }
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    MPI_Barrier(MPI_COMM_WORLD);
    if (takes_part)
        mode->run();
    else
        MPI_Recv(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (takes_part && rank == 0 && comm != MPI_COMM_WORLD)
        MPI_Send(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
    return MPI_Finalize();
}
