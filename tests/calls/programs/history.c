/* usage: history MODE [ARGUMENT], on 1 rank or more */
#include <mpi.h>
#include <omp.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD

static int rank;

static void mark(int tag, MPI_Comm comm)
{
    MPI_Send(&tag, 1, MPI_INT, MPI_PROC_NULL, tag, comm); // MARK
}

static void poll_in_turn(void)
{
    MPI_Request request;
    int done = 0;
    MPI_Irecv(NULL, 0, MPI_INT, rank, 1, WORLD, &request); // POST
    for (int i = 0; i < 5000; i++) {
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);                 // TEST
        MPI_Iprobe(rank, 2 + i % 2, WORLD, &done, MPI_STATUS_IGNORE); // PROBE
    }
    MPI_Send(NULL, 0, MPI_INT, rank, 1, WORLD); // SEND
    MPI_Wait(&request, MPI_STATUS_IGNORE);      // WAIT
}

static void *mark_from_pthread(void *tag)
{
    mark(*(int *)tag, WORLD);
    return NULL;
}

static void use_pthreads(int count)
{
    for (int tag = 0; tag < count; tag++) {
        pthread_t thread;
        pthread_create(&thread, NULL, mark_from_pthread, &tag);
        pthread_join(thread, NULL);
    }
}

static void use_tasks(int count)
{
#pragma omp parallel num_threads(2) // REGION
    for (int tag = omp_get_thread_num(); tag < count; tag += 2) {
#pragma omp task // TASK
        mark(tag, WORLD);
#pragma omp taskwait
    }
}

static void use_nested_teams(void)
{
    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2)
    {
        int outer = omp_get_thread_num();
#pragma omp parallel num_threads(2)
        mark(10 * outer + omp_get_thread_num(), WORLD);
    }
}

static void use_communicators(int count)
{
    for (int tag = 0; tag < count; tag++) {
        MPI_Comm comm;
        MPI_Comm_dup(MPI_COMM_SELF, &comm);
        mark(tag, comm);
        MPI_Comm_free(&comm);
    }
}

static void leave_requests(void)
{
    static MPI_Request requests[2];
#pragma omp parallel num_threads(2) // POSTERS
    {
        int tag = omp_get_thread_num();
        MPI_Irecv(&rank, 1, MPI_INT, MPI_ANY_SOURCE, tag, WORLD, &requests[tag]); // PENDING
    }
}

static void end_in_a_call(void)
{
#pragma omp parallel num_threads(2)
    {
#pragma omp task                                             // TAIL
        MPI_Send(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, WORLD); // TAIL
    }
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided); // INIT
    MPI_Comm_rank(WORLD, &rank);
#define MODE(name) (strcmp(argv[1], name) == 0)
    int count = (int)strtol(argv[argc - 1], NULL, 10);
    if (MODE("polls"))
        poll_in_turn();
    if (MODE("pthreads"))
        use_pthreads(count);
    if (MODE("tasks") || MODE("crash"))
        use_tasks(count);
    if (MODE("nested"))
        use_nested_teams();
    if (MODE("communicators"))
        use_communicators(count);
    if (MODE("tail"))
        end_in_a_call();
    for (int i = 2; MODE("names") && i < argc; i++) {
        MPI_Comm comm;
        MPI_Comm_dup(WORLD, &comm);
        MPI_Comm_set_name(comm, argv[i]);
        mark(i, comm);
    }
    if (MODE("error") && rank == 1)
        MPI_Send(NULL, 0, MPI_INT, 99, 0, WORLD); // ERROR
    if (MODE("fault") && rank == 1)
        *(volatile int *)argv[argc] = 0; // FAULT
    if (MODE("error") || MODE("fault"))
        MPI_Barrier(WORLD);
    if (MODE("crash")) {
        leave_requests();
        raise(SIGSEGV);
    }
    MPI_Finalize(); // FINALIZE
    return 0;
}
