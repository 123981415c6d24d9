/* Brings its threads to the places that argv[1] names, and then crashes. */
#include <hybrid.h>
#include <omp.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#define FRAME __attribute__((noinline)) static void

static int *volatile nowhere;
static volatile int after; /* written after a call, so that it is no tail call */
static volatile int never;
static int signal_to_raise;

FRAME crash(void)
{
    if (signal_to_raise)
        raise(signal_to_raise);
    *nowhere = 1; // CRASH
}

static void await(const atomic_int *flag)
{
    while (!*flag)
        usleep(200);
}

static atomic_int reported_state;

static void report_state(int signal)
{
    (void)signal;
    struct hybrid_info info;
    hybrid_query(0, &info);
    reported_state = 1 + info.state;
}

static void await_state(const _Atomic pthread_t *thread, enum hybrid_state state)
{
    signal(SIGURG, report_state);
    while (!*thread)
        usleep(200);
    do {
        reported_state = 0;
        pthread_kill(*thread, SIGURG);
        await(&reported_state);
    } while (reported_state != 1 + (int)state);
}

static omp_lock_t lock;
static atomic_int lock_is_taken, inner_worker_runs;
static _Atomic pthread_t lock_waiter, inner_primary;

FRAME stay(atomic_int *flag)
{
    *flag = 1;
    while (!never)
        pause();
}

FRAME open_inner_team(void)
{
#pragma omp parallel num_threads(2) // INNER_REGION
    {
        if (omp_get_thread_num() == 0)
            inner_primary = pthread_self();
        else
            stay(&inner_worker_runs);
        after++;
    }
    after++;
}

FRAME crash_with_a_backlog(void)
{
    for (int i = 0; i < 5; i++) {
#pragma omp task // BACKLOG
        after++;
    }
    await(&inner_worker_runs);
    await_state(&inner_primary, HYBRID_STATE_BARRIER);
    await_state(&lock_waiter, HYBRID_STATE_LOCK);
    crash();
    after++;
}

FRAME spawn_child(void)
{
#pragma omp task // CHILD_TASK
    {
        crash_with_a_backlog();
        after++;
    }
    after++;
}

FRAME spawn_parent(void)
{
#pragma omp task // PARENT_TASK
    {
        spawn_child(); // CALL_SPAWN_CHILD
#pragma omp taskwait   // TASKWAIT
        after++;
    }
    after++;
}

FRAME plan(void)
{
    spawn_parent(); // CALL_SPAWN_PARENT
    after++;
}

/* Only thread 3 reaches the barrier, so it runs all the tasks that start. */
FRAME busy(void)
{
    omp_set_max_active_levels(2);
    omp_init_lock(&lock);
#pragma omp parallel num_threads(4) // OUTER_REGION
    {
        int me = omp_get_thread_num();
        if (me == 0) {
            omp_set_lock(&lock); // TAKE_LOCK
#pragma omp critical
            stay(&lock_is_taken);
        } else if (me == 1) {
            open_inner_team(); // CALL_INNER
        } else if (me == 2) {
            await(&lock_is_taken);
            lock_waiter = pthread_self();
            omp_set_lock(&lock); // WANT_LOCK
        } else {
            plan(); // CALL_PLAN
        }
        after++;
#pragma omp barrier // BARRIER
        after++;
    }
    after++;
}

FRAME undeferred_task(void)
{
#pragma omp task if (0) // UNDEFERRED_TASK
    {
        crash();
        after++;
    }
    after++;
}

FRAME undeferred(void)
{
#pragma omp parallel num_threads(2) // UNDEFERRED_REGION
    {
        if (omp_get_thread_num() == 1) {
#pragma omp parallel if (0) // SERIAL_REGION
            {
                undeferred_task();
                after++;
            }
        }
        after++;
    }
    after++;
}

static volatile pid_t first_runner;

/* libgomp ties every task, and never runs one at a taskyield. */
FRAME untied(void)
{
#pragma omp parallel num_threads(2) // UNTIED_REGION
    {
        if (omp_get_thread_num() == 0) {
#pragma omp task untied // UNTIED_TASK
            {
                first_runner = gettid();
#ifdef __clang__
                while (gettid() == first_runner) {
#pragma omp taskyield
                }
#endif
                crash();
                after++;
            }
        }
#ifdef __clang__
        while (!never) {
#pragma omp taskyield
            usleep(200);
        }
#endif
    }
    after++;
}

FRAME loop_of_tasks(void)
{
    static atomic_int is_out_of_the_way;
#pragma omp parallel num_threads(2)
    {
        if (omp_get_thread_num() == 1)
            stay(&is_out_of_the_way);
#pragma omp taskloop grainsize(1) // TASKLOOP
        for (int i = 0; i < 12; i++)
            crash();
        after++;
    }
    after++;
}

FRAME idle(void)
{
#pragma omp parallel num_threads(3)
    after++;
    crash();
    after++;
}

FRAME in_runtime(void)
{
#pragma omp parallel num_threads(2) // RUNTIME_REGION
    {
        if (omp_get_thread_num() == 1)
            omp_set_lock((omp_lock_t *)nowhere); // BAD_LOCK
        after++;
    }
    after++;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenes[] = {{"busy", busy}, {"undeferred", undeferred},  {"untied", untied},
                  {"idle", idle}, {"taskloop", loop_of_tasks}, {"runtime", in_runtime}};
    signal_to_raise = argc > 2 ? atoi(argv[2]) : 0;
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++)
        if (strcmp(argv[1], scenes[i].name) == 0)
            scenes[i].run(); // CALL_SCENE
    return 2;
}
