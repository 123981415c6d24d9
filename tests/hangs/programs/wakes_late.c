// Takes a snapshot while a thread is asleep. That one wakes as the dump is begun, and works for a
// moment before it sleeps again, as an MPI's progress thread may.
#include <glob.h>
#include <hybrid.h>
#include <pthread.h>
#include <sched.h>
#include <sys/inotify.h>
#include <time.h>
#include <unistd.h>

enum { WORK_NS = 10000000 };

static pthread_barrier_t started;

static void wait_for_file(const char *folder, const char *pattern, glob_t *found)
{
    int watcher = inotify_init();
    inotify_add_watch(watcher, folder, IN_CREATE);
    char events[4096];
    while (glob(pattern, 0, NULL, found) != 0)
        if (read(watcher, events, sizeof events) < 0)
            _exit(2);
}

static long long cpu_ns(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return used.tv_sec * 1000000000LL + used.tv_nsec;
}

static void *progress(void *unused)
{
    glob_t run, snapshot, node;
    pthread_barrier_wait(&started);
    wait_for_file(".", "hybrid.*", &run);
    wait_for_file(run.gl_pathv[0], "hybrid.*/snapshot.1", &snapshot);
    wait_for_file(snapshot.gl_pathv[0], "hybrid.*/snapshot.1/*", &node);
    for (long long until = cpu_ns() + WORK_NS; cpu_ns() < until;)
        sched_yield(); // or it could hold up the dump until it is asleep again
    pause();
    return unused;
}

int main(void)
{
    pthread_t other;
    pthread_barrier_init(&started, NULL, 2);
#pragma omp parallel num_threads(1)
    pthread_create(&other, NULL, progress, NULL);
    pthread_barrier_wait(&started);
    return hybrid_snapshot();
}
