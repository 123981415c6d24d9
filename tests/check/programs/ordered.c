/* Correct programs that look like those of unordered.c. Each runs several times. The
 * argument names the thread level, and so which can run. */
#include <mpi.h>
#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <threads.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

enum { THREADS = 3, ROUNDS = 3 };

static double values[THREADS];
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int turn;

/* These must be made in the order of their numbers. */
static void reduce(int number)
{
    values[number] = number;
    MPI_Allreduce(MPI_IN_PLACE, &values[number], 1, MPI_DOUBLE, MPI_SUM, WORLD);
}

static void send_nowhere(void)
{
    MPI_Send(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, WORLD);
}

static void master_after_nowait(void)
{
#pragma omp parallel
    {
#pragma omp master
        reduce(0);
#pragma omp single nowait
        turn++;
#pragma omp master
        reduce(1);
#pragma omp for schedule(dynamic) nowait
        for (int i = 0; i < THREADS; i++)
            sched_yield();
#pragma omp master
        reduce(2);
    }
}

static void progress_by_the_main_thread(void)
{
#pragma omp parallel
    {
        int thread = omp_get_thread_num();
#pragma omp for schedule(dynamic)
        for (int i = 0; i < 20; i++) {
            if (thread == 0)
                send_nowhere();
#pragma omp task
            if (omp_get_thread_num() == 0)
                send_nowhere();
        }
    }
}

static void undeferred_tasks(void)
{
#pragma omp parallel
#pragma omp master
    {
#pragma omp task if (0)
        reduce(0);
#pragma omp taskloop if (0)
        for (int i = 1; i < THREADS; i++)
            reduce(i);
    }
}

static void team_of_one(void)
{
#pragma omp parallel num_threads(1)
    {
#pragma omp single nowait
        send_nowhere();
#pragma omp task
        send_nowhere();
#pragma omp for schedule(dynamic)
        for (int i = 0; i < THREADS; i++)
            reduce(i);
    }
}

static void queries_from_all(void)
{
#pragma omp parallel
    {
        int rank;
        MPI_Comm_rank(WORLD, &rank);
    }
}

static void barriers(void)
{
#pragma omp parallel
    {
        int copied;
        for (int i = 0; i < THREADS; i++) {
            if (omp_get_thread_num() == i)
                reduce(i);
#pragma omp barrier
        }
#pragma omp single
        reduce(0);
#pragma omp single copyprivate(copied)
        reduce(copied = 1);
#pragma omp sections
        {
            reduce(2);
        }
#pragma omp for reduction(+ : turn) schedule(dynamic)
        for (int i = 0; i < 1; i++)
            reduce(i);
#pragma omp single nowait
#pragma omp task
        reduce(1);
#pragma omp barrier
#pragma omp master
#pragma omp task untied
        reduce(2);
    }
}

static void ordered_blocks(void)
{
#pragma omp parallel
    {
#pragma omp for ordered schedule(dynamic)
        for (int i = 0; i < THREADS; i++)
#pragma omp ordered
            reduce(i);
#pragma omp for ordered schedule(static, 1)
        for (int i = 0; i < THREADS; i++)
#pragma omp ordered
            reduce(i);
    }
}

static void doacross(void)
{
#pragma omp parallel for ordered(1) schedule(static, 1)
    for (int i = 0; i < THREADS; i++) {
#pragma omp ordered depend(sink : i - 1)
        reduce(i);
#pragma omp ordered depend(source)
    }
}

static void task_waits(void)
{
#pragma omp parallel
#pragma omp single
    {
#pragma omp task
        reduce(0);
#pragma omp taskwait
#pragma omp taskgroup
#pragma omp task
#pragma omp task
        reduce(1);
#pragma omp taskloop num_tasks(100)
        for (int i = 0; i < 100; i++)
            if (i == 70)
                reduce(2);
#pragma omp taskloop num_tasks(100) nogroup
        for (int i = 0; i < 100; i++)
            if (i == 70)
                reduce(0);
#pragma omp taskwait
#pragma omp task final(1)
        for (int i = 0; i < THREADS; i++)
#pragma omp task
            reduce(i);
    }
}

/* Before LLVM 19, the thread that ends such a wait may write to the waiter's stack too late. */
#if defined __clang__ && __clang_major__ < 19
#define WAITS_FOR_DEPENDENCES_SAFELY 0
#else
#define WAITS_FOR_DEPENDENCES_SAFELY 1
#endif

static void dependences(void)
{
    static char a, b, many[12];
#pragma omp parallel
#pragma omp single
    {
#pragma omp task depend(out : a)
        reduce(0);
#pragma omp task depend(in : a) depend(out : b)
        turn++;
#pragma omp task depend(in : b)
        reduce(1);
#pragma omp task depend(iterator(i = 0 : 12), out : many[i]) depend(out : b)
        reduce(2);
#pragma omp task depend(in : many[10]) depend(in : a)
        reduce(0);
#if WAITS_FOR_DEPENDENCES_SAFELY
#pragma omp task depend(out : a) if (0)
#else
#pragma omp task depend(out : a)
#endif
        reduce(1);
        for (int i = 0; i < THREADS; i++) {
#pragma omp task depend(mutexinoutset : a)
            send_nowhere();
        }
#if WAITS_FOR_DEPENDENCES_SAFELY
#pragma omp taskwait depend(in : a)
#else
#pragma omp taskwait
#endif
        reduce(2);
    }
}

static void detached_task(void)
{
    static char token;
#pragma omp parallel
#pragma omp single
    {
        omp_event_handle_t event;
#pragma omp task detach(event) depend(out : token)
        turn++;
#pragma omp task depend(in : token)
        reduce(1);
        reduce(0);
        omp_fulfill_event(event);
    }
}

static void nested_regions(void)
{
    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2)
    for (int i = 0; i < 2; i++) {
#pragma omp single
#pragma omp parallel num_threads(2)
#pragma omp single
        reduce(i);
    }
}

static void one_lock(void)
{
    omp_nest_lock_t lock;
    omp_init_nest_lock(&lock);
#pragma omp parallel
    {
        for (int i = 0; i < 50; i++) {
#pragma omp critical(mpi)
            send_nowhere();
        }
#pragma omp barrier
#pragma omp task
        {
            omp_set_nest_lock(&lock);
            omp_set_nest_lock(&lock);
            omp_unset_nest_lock(&lock);
            send_nowhere();
            omp_unset_nest_lock(&lock);
        }
    }
    omp_destroy_nest_lock(&lock);
}

static void equal_collectives_under_a_lock(void)
{
#pragma omp parallel
    {
        int one = 1, sum;
#pragma omp critical
        {
            MPI_Barrier(WORLD);
            MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, WORLD);
        }
    }
}

static void turn_polled_under_a_lock(void)
{
    turn = 0;
#pragma omp parallel
    for (int done = 0, thread = omp_get_thread_num(); !done; sched_yield()) {
#pragma omp critical
        if (turn == thread) {
            reduce(turn++);
            done = 1;
        }
    }
}

static void turn_with_a_condition(void)
{
    static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
    turn = 0;
#pragma omp parallel
    {
        usleep(2000 * omp_get_thread_num());
        pthread_mutex_lock(&mutex);
        while (turn != omp_get_thread_num())
            pthread_cond_wait(&changed, &mutex);
        reduce(turn++);
        pthread_mutex_unlock(&mutex);
        pthread_cond_broadcast(&changed);
    }
}

static void turn_in_an_atomic(void)
{
    atomic_int next = 0;
#pragma omp parallel
    {
        while (next != omp_get_thread_num())
            usleep(100);
        reduce(next);
        next++;
    }
}

__attribute__((noinline)) static void await_flag(const int *flags, int index)
{
    for (int seen = 0; !seen; sched_yield()) {
#pragma omp flush
#pragma omp atomic read
        seen = flags[index];
    }
}

static void flags_and_flushes(void)
{
    int flags[THREADS + 1] = {1};
#pragma omp parallel
    {
        await_flag(flags, omp_get_thread_num());
        reduce(omp_get_thread_num());
#pragma omp flush
#pragma omp atomic write
        flags[omp_get_thread_num() + 1] = 1;
    }
}

static void lock_made_by_hand(void)
{
    static atomic_flag busy = ATOMIC_FLAG_INIT;
#pragma omp parallel
    if (!atomic_flag_test_and_set(&busy)) {
        send_nowhere();
        atomic_flag_clear(&busy);
    }
}

static sem_t semaphore;
static pthread_barrier_t barrier;

static void *partner(void *unused)
{
    reduce(1);
    sem_post(&semaphore);
    pthread_barrier_wait(&barrier);
    reduce(0);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    reduce(2);
    return unused;
}

static void posix_threads(void)
{
    pthread_t thread;
    sem_init(&semaphore, 0, 0);
    pthread_barrier_init(&barrier, NULL, 2);
    reduce(0);
    pthread_create(&thread, NULL, partner, NULL);
    sem_wait(&semaphore);
    reduce(2);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    reduce(1);
    pthread_barrier_wait(&barrier);
    pthread_join(thread, NULL);
    pthread_barrier_destroy(&barrier);
}

static int send_under(void *lock)
{
    mtx_lock(lock);
    send_nowhere();
    return mtx_unlock(lock);
}

static void c11_threads(void)
{
    mtx_t lock;
    thrd_t thread;
    mtx_init(&lock, mtx_plain);
    thrd_create(&thread, send_under, &lock);
    send_under(&lock);
    thrd_join(thread, NULL);
}

static void a_communicator_each(void)
{
    MPI_Comm own[THREADS];
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_dup(WORLD, &own[i]);
#pragma omp parallel
    {
        MPI_Comm *comm = &own[omp_get_thread_num()];
        MPI_Barrier(*comm);
#pragma omp for schedule(dynamic) nowait
        for (int i = 0; i < 20; i++)
            MPI_Send(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, *comm);
#pragma omp single nowait
        turn++;
        MPI_Barrier(*comm);
        MPI_Comm_free(comm);
    }
}

/* MPICH 4.0 can sleep through a message from another thread of the same rank. */
static void poll_for(MPI_Request *request)
{
    for (int done = 0; !done; sched_yield())
        MPI_Test(request, &done, MPI_STATUS_IGNORE);
}

static void turn_passed_by_message(void)
{
#pragma omp parallel
    {
        MPI_Request request;
        int thread = omp_get_thread_num();
        int next = thread + 1 < THREADS ? 0 : MPI_PROC_NULL;
        MPI_Irecv(NULL, 0, MPI_INT, thread > 0 ? 0 : MPI_PROC_NULL, thread, MPI_COMM_SELF,
                  &request);
        poll_for(&request);
        reduce(thread);
        MPI_Isend(NULL, 0, MPI_INT, next, thread + 1, MPI_COMM_SELF, &request);
        poll_for(&request);
    }
}

static void a_tag_each(void)
{
#pragma omp parallel
    {
        MPI_Request request;
        int tag = omp_get_thread_num(), sent[THREADS] = {0}, received[THREADS];
        MPI_Isend(sent, tag, MPI_INT, 0, tag, MPI_COMM_SELF, &request);
        MPI_Probe(MPI_ANY_SOURCE, tag, MPI_COMM_SELF, MPI_STATUS_IGNORE);
        MPI_Recv(received, tag, MPI_INT, 0, tag, MPI_COMM_SELF, MPI_STATUS_IGNORE);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

static const struct {
    const char *name;
    int level;
    void (*cases[20])(void);
} levels[] = {
    {"funneled",
     MPI_THREAD_FUNNELED,
     {master_after_nowait, progress_by_the_main_thread, undeferred_tasks, team_of_one,
      queries_from_all}},
    {"serialized",
     MPI_THREAD_SERIALIZED,
     {barriers, ordered_blocks, doacross, task_waits, dependences, detached_task, nested_regions,
      one_lock, equal_collectives_under_a_lock, turn_polled_under_a_lock, turn_with_a_condition,
      turn_in_an_atomic, flags_and_flushes, lock_made_by_hand, posix_threads, c11_threads}},
    {"multiple", MPI_THREAD_MULTIPLE, {a_communicator_each, turn_passed_by_message, a_tag_each}},
};

int main(int argc, char **argv)
{
    int provided, chosen = 0;
    while (strcmp(levels[chosen].name, argv[1]) != 0)
        chosen++;
    MPI_Init_thread(&argc, &argv, levels[chosen].level, &provided);
    omp_set_num_threads(THREADS);
    for (int round = 0; round < ROUNDS; round++)
        for (int level = 0; level <= chosen; level++)
            for (int i = 0; levels[level].cases[i]; i++)
                levels[level].cases[i]();
#pragma omp parallel
    {
#pragma omp barrier
#pragma omp master
        MPI_Finalize();
    }
}
