// A signal reaches a thread before its routine has begun. Takes a snapshot after that thread's end.
#include <dlfcn.h>
#include <hybrid.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>

static _Thread_local bool is_creating;
static sem_t handled;

static void on_interrupt(int number)
{
    (void)number;
    sem_post(&handled);
}

// The library calls this in pthread_create, and holds the new thread back until it returns.
int pthread_getattr_np(pthread_t thread, pthread_attr_t *attributes)
{
    if (is_creating) {
        pthread_kill(thread, SIGINT);
        while (sem_wait(&handled) != 0)
            continue;
    }
    int (*next)(pthread_t, pthread_attr_t *) = dlsym(RTLD_NEXT, "pthread_getattr_np");
    return next(thread, attributes);
}

static void *work(void *unused)
{
    return unused;
}

int main(void)
{
    pthread_t other;
    sem_init(&handled, 0, 0);
#pragma omp parallel num_threads(1)
    signal(SIGINT, on_interrupt);
    is_creating = true;
    pthread_create(&other, NULL, work, NULL);
    is_creating = false;
    pthread_join(other, NULL);
    return hybrid_snapshot();
}
