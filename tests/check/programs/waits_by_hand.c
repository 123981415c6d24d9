/* Correct programs whose threads wait for their turns in ways that no event tells of; and then
 * loops that only look like such waits. Each is called through a pointer, so that none excuses
 * another. */
#include <mpi.h>
#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum { THREADS = 3, PATIENCE_SECONDS = 60 };

static double values[THREADS];
static atomic_int turn;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void take_turn(int number)
{
    values[number] = number;
    MPI_Allreduce(MPI_IN_PLACE, &values[number], 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    turn++;
}

static void yield_after_some_spins(int own)
{
    for (int spins = 0; turn != own; spins++)
        if (spins > 100)
            sched_yield();
    take_turn(own);
}

static void sleep_ever_longer(int own)
{
    for (int pause = 1; turn != own; pause += pause < 1000 ? pause : 0)
        usleep(pause);
    take_turn(own);
}

static void give_up_after_some_tries(int own)
{
    for (int tries = 0; turn != own && tries < PATIENCE_SECONDS * 1000; tries++)
        usleep(1000);
    take_turn(own);
}

static void give_up_after_some_time(int own)
{
    for (double start = omp_get_wtime(); turn != own;)
        if (omp_get_wtime() - start > PATIENCE_SECONDS)
            abort();
    take_turn(own);
}

static void work_meanwhile(int own)
{
    for (; turn != own; sched_yield())
        values[own] = values[own] / 2 + 1;
    take_turn(own);
}

static int has_come(int own)
{
    return turn == own;
}

static void ask_a_predicate(int own)
{
    static int (*volatile predicate)(int) = has_come;
    while (!predicate(own))
        sched_yield();
    take_turn(own);
}

static void try_a_mutex(int own)
{
    while (turn <= own) {
        if (pthread_mutex_trylock(&mutex) != 0)
            continue;
        if (turn == own)
            take_turn(own);
        pthread_mutex_unlock(&mutex);
    }
}

static void pass_locks_on(int own)
{
    static omp_lock_t locks[THREADS];
    omp_init_lock(&locks[own]);
    omp_set_lock(&locks[own]);
#pragma omp barrier
    if (own > 0)
        omp_set_lock(&locks[own - 1]);
    take_turn(own);
    if (own > 0)
        omp_unset_lock(&locks[own - 1]);
    omp_unset_lock(&locks[own]);
}

/* In these, the thread that waits is not the one that makes the next call. */

static void *take_next_turn(void *unused)
{
    take_turn(turn);
    return unused;
}

static void start_a_thread(void)
{
    pthread_t first, second;
    pthread_create(&first, NULL, take_next_turn, NULL);
    while (turn == 0)
        sched_yield();
    pthread_create(&second, NULL, take_next_turn, NULL);
    pthread_join(first, NULL);
    pthread_join(second, NULL);
}

static void open_a_region(void)
{
    pthread_t first;
    pthread_create(&first, NULL, take_next_turn, NULL);
    while (turn == 0)
        sched_yield();
#pragma omp parallel
#pragma omp single
    take_turn(1);
    pthread_join(first, NULL);
}

static void create_a_task(void)
{
#pragma omp parallel
    {
        if (omp_get_thread_num() == 1)
            take_turn(0);
        if (omp_get_thread_num() == 0) {
            while (turn == 0)
                sched_yield();
#pragma omp task
            take_turn(1);
#pragma omp taskwait
        }
    }
}

static void *post_in_time(void *semaphore)
{
    while (turn == 0)
        sched_yield();
    sem_post(semaphore);
    return NULL;
}

static void post_a_semaphore(void)
{
    sem_t semaphore;
    pthread_t first, go_between;
    sem_init(&semaphore, 0, 0);
    pthread_create(&go_between, NULL, post_in_time, &semaphore);
    pthread_create(&first, NULL, take_next_turn, NULL);
    sem_wait(&semaphore);
    take_turn(1);
    pthread_join(first, NULL);
    pthread_join(go_between, NULL);
}

/* These end well thanks to a wait behind a pointer, which the library cannot follow. */

static void await_turn(int own)
{
    while (turn != own)
        sched_yield();
}

static void (*volatile await_unseen)(int) = await_turn;

static void use_a_stopwatch(int own)
{
    for (int i = 0; i <= own; i++) {
        double start = omp_get_wtime();
        values[own] += omp_get_wtime() - start;
    }
    await_unseen(own);
    MPI_Barrier(MPI_COMM_WORLD); // finds: unserialized-calls
    turn++;
}

static void pause_between_calls(int own)
{
    for (int round = 0; round < 2; round++) {
        usleep(100);
        await_unseen(round * THREADS + own);
        MPI_Barrier(MPI_COMM_WORLD); // finds: unserialized-calls
        turn++;
    }
}

int main(int argc, char **argv)
{
    static void (*volatile of_each_thread[])(int) = {yield_after_some_spins,
                                                     sleep_ever_longer,
                                                     give_up_after_some_tries,
                                                     give_up_after_some_time,
                                                     work_meanwhile,
                                                     ask_a_predicate,
                                                     try_a_mutex,
                                                     pass_locks_on,
                                                     use_a_stopwatch,
                                                     pause_between_calls,
                                                     NULL};
    /* The main thread is known to wait from the first of them that does. */
    static void (*volatile of_main_thread[])(void) = {post_a_semaphore, create_a_task,
                                                      open_a_region, start_a_thread, NULL};
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
    omp_set_num_threads(THREADS);
    for (int i = 0; of_each_thread[i]; i++, turn = 0) {
#pragma omp parallel
        of_each_thread[i](omp_get_thread_num());
    }
    for (int i = 0; of_main_thread[i]; i++, turn = 0)
        of_main_thread[i]();
    MPI_Finalize();
}
