/* usage: misuse MODE, on 2 ranks
 *
 * Each mode breaks one rule, on the line with its mark. Where two threads must be in MPI at once,
 * rank 0 misbehaves and rank 1 keeps it waiting for ever.
 */
#include <hybrid.h>
#include <mpi.h>
#include <omp.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

static int rank;
static volatile sig_atomic_t main_is_in_mpi;
static pthread_t main_thread;

static void start(int level)
{
    int provided;
    if (level == MPI_THREAD_SINGLE)
        MPI_Init(NULL, NULL);
    else
        MPI_Init_thread(NULL, NULL, level, &provided);
    MPI_Comm_rank(WORLD, &rank);
}

static void look(int signal)
{
    struct hybrid_info info;
    hybrid_query(0, &info); // NOLINT(bugprone-signal-handler): it is async-signal-safe
    main_is_in_mpi += signal && info.state == HYBRID_STATE_IN_MPI;
}

/* The first sight of it may be a moment before its call is on record. */
static void wait_until_main_is_in_mpi(void)
{
    signal(SIGURG, look);
    while (main_is_in_mpi < 20) {
        pthread_kill(main_thread, SIGURG);
        usleep(1000);
    }
}

static void send_nothing(void)
{
    for (int i = 0; i < 3; i++)
        MPI_Send(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, WORLD); // SEND
}

static void *send_from_pthread(void *unused)
{
    send_nothing();
    return unused;
}

static void send_from_thread(int number)
{
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == number)
        send_nothing();
}

static void collide(const char *mode)
{
    MPI_Request request;
    while (rank == 1)
        pause();
    MPI_Irecv(NULL, 0, MPI_INT, 1, 0, WORLD, &request);
#pragma omp parallel num_threads(2) firstprivate(request)
    if (omp_get_thread_num() == 0) {
        if (strcmp(mode, "collectives") == 0)
            MPI_Barrier(WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else {
        wait_until_main_is_in_mpi();
        if (strcmp(mode, "overlap") == 0)
            send_nothing();
        else if (strcmp(mode, "collectives") == 0)
            MPI_Bcast(&rank, 1, MPI_INT, 1, WORLD); // COLLECTIVES
        else if (strcmp(mode, "request") == 0)
            MPI_Wait(&request, MPI_STATUS_IGNORE); // REQUEST
        else
            MPI_Finalize(); // BUSY
    }
}

static jmp_buf way_out;

static void leave(MPI_Comm *comm, int *code, ...)
{
    longjmp(way_out, comm && code);
}

static __attribute__((noinline)) void barrier_from_deeper(void)
{
    volatile char padding[4096];
    padding[0] = 0;
    MPI_Barrier(WORLD);
    padding[1] = padding[0];
}

/* As a C++ error handler does by throwing. */
static void fail_and_jump_out(void)
{
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(leave, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    if (!setjmp(way_out))
        MPI_Bcast(&rank, 1, MPI_INT, 99, WORLD);
    barrier_from_deeper();
    send_from_thread(1);
}

static void take_turns(void)
{
#pragma omp parallel num_threads(2)
    for (int i = 0; i < 20; i++) {
#pragma omp critical
        send_nothing();
#pragma omp barrier
#pragma omp single
        MPI_Barrier(WORLD);
    }
}

/* Handles of requests are reused at once, and pass from one thread to another. */
static void work_freely(void)
{
    MPI_Comm own[2];
    MPI_Request handed_over[2];
    MPI_Comm_dup(WORLD, &own[0]);
    MPI_Comm_dup(WORLD, &own[1]);
#pragma omp parallel num_threads(2)
    {
        int me = omp_get_thread_num();
        MPI_Barrier(own[me]);
        for (int i = 0; i < 5000; i++) {
            MPI_Request pair[2];
            MPI_Status statuses[2];
            MPI_Irecv(NULL, 0, MPI_INT, rank, 0, own[me], &pair[0]);
            MPI_Isend(NULL, 0, MPI_INT, rank, 0, own[me], &pair[1]);
            MPI_Waitall(2, pair, statuses);
        }
        MPI_Ibarrier(own[me], &handed_over[me]);
#pragma omp barrier
        MPI_Wait(&handed_over[1 - me], MPI_STATUS_IGNORE);
    }
}

int main(int argc, char **argv)
{
    const char *mode = argv[argc - 1];
#define MODE(name) (strcmp(mode, name) == 0)
    main_thread = pthread_self();
    if (MODE("before"))
        MPI_Barrier(WORLD); // BEFORE
    start(MODE("region") || MODE("quiet-regions")                     ? MPI_THREAD_SINGLE
          : MODE("worker") || MODE("pthread") || MODE("master")       ? MPI_THREAD_FUNNELED
          : MODE("overlap") || MODE("turns") || MODE("error-handler") ? MPI_THREAD_SERIALIZED
                                                                      : MPI_THREAD_MULTIPLE);
    if (MODE("region") || MODE("master"))
        send_from_thread(0);
    if (MODE("worker"))
        send_from_thread(1);
    if (MODE("quiet-regions")) {
        send_from_thread(-1);
#pragma omp parallel num_threads(1)
        send_nothing();
    }
    if (MODE("pthread")) {
        pthread_t thread;
        pthread_create(&thread, NULL, send_from_pthread, NULL);
        pthread_join(thread, NULL);
    }
    if (MODE("turns"))
        take_turns();
    if (MODE("free"))
        work_freely();
    if (MODE("error-handler"))
        fail_and_jump_out();
    if (MODE("overlap") || MODE("collectives") || MODE("request") || MODE("busy"))
        collide(mode);

#pragma omp parallel num_threads(2) if (MODE("finalize"))
    if (omp_get_thread_num() == omp_get_num_threads() - 1) {
        MPI_Finalize();          // FINALIZE
        fputs("done\n", stdout); /* MPICH unbuffers stdout, where puts() then writes twice */
    }
    if (MODE("after"))
        MPI_Barrier(WORLD); // AFTER
    return 0;
}
