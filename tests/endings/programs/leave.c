// usage: leave HOW [STATUS]
// Rank 1 leaves the job, or has MPI end it, at the line marked HOW.
#include <err.h>
#include <mpi.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *how;
static int rank, status, data[8];

static int is(const char *name)
{
    return strcmp(how, name) == 0;
}

static void finalize(void)
{
    MPI_Finalize();
}

__attribute__((destructor)) static void finalize_late(void)
{
    if (is("destructor"))
        MPI_Finalize();
}

static void give_up(MPI_Comm *comm, int *code, ...)
{
    (void)code;
    MPI_Abort(*comm, status); // handler
}

static int send_to_nobody(void)
{
    return MPI_Send(data, 4, MPI_INT, 99, 5, MPI_COMM_WORLD); // bad-rank
}

static void leave(void)
{
    if (is("exit"))
        exit(status); // exit
    if (is("errx"))
        errx(status, "giving up"); // errx
    if (is("_exit"))
        _exit(status); // _exit
    if (is("quick_exit"))
        quick_exit(status); // quick_exit
    if (is("abort"))
        MPI_Abort(MPI_COMM_WORLD, status); // abort
    if (is("bad-rank") || is("handler"))
        send_to_nobody();
    if (is("null-comm"))
        MPI_Barrier(MPI_COMM_NULL); // null-comm
    if (is("truncate"))
        MPI_Recv(data, 2, MPI_INT, 0, 5, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // truncate
    if (is("unrecorded"))
        MPI_Type_size(MPI_DATATYPE_NULL, data); // unrecorded
    if (is("errors-return") && send_to_nobody() != MPI_SUCCESS)
        puts("the error was returned");
}

int main(int argc, char **argv)
{
    how = argv[1];
    status = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
    if (is("too-early"))
        MPI_Comm_rank(MPI_COMM_WORLD, &rank); // too-early
    int level = getenv("MULTIPLE") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SERIALIZED;
    MPI_Init_thread(&argc, &argv, level, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Errhandler handler = MPI_ERRORS_RETURN;
    if (is("handler"))
        MPI_Comm_create_errhandler(give_up, &handler);
    if (is("handler") || is("errors-return"))
        MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    MPI_Win window;
    if (is("window"))
        MPI_Win_allocate(64, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &(void *){NULL}, &window);
    MPI_Barrier(MPI_COMM_WORLD);

    if (rank == 0 && is("truncate"))
        MPI_Send(data, 8, MPI_INT, 1, 5, MPI_COMM_WORLD);
    if (rank == 1 && is("window"))
        MPI_Put(data, 1, MPI_INT, 99, 0, 1, MPI_INT, window); // window
    if (rank == 1 && is("return"))
        return status;
    if (is("all-abort"))
        MPI_Abort(MPI_COMM_WORLD, status); // all-abort
#pragma omp parallel
    {
#pragma omp barrier
        if (rank == 1 && (omp_get_thread_num() == 1 || getenv("WHOLE_TEAM")))
            leave();
    }
    MPI_Barrier(MPI_COMM_WORLD);

    if (is("atexit"))
        atexit(finalize);
    if (is("atexit") || is("destructor"))
        exit(0);
    MPI_Finalize();
    if (rank == 1 && is("too-late"))
        MPI_Barrier(MPI_COMM_WORLD); // too-late
    if (rank != 1 && is("others-linger"))
        sleep(3);
    return rank == 1 ? status : 0;
}
