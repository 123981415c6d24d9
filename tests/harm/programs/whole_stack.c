/* Uses all of a thread's stack as others do: a collector that scans it, a destructor with a large
 * frame after each way to end, and a forked child that is given it again. */
#include <omp.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum ending { RETURN, EXIT, WAIT };

static pthread_key_t key;
static sem_t started;

static void write_deep(void *unused)
{
    (void)unused;
    volatile char frame[64 << 10];
    for (size_t i = 0; i < sizeof frame; i++)
        frame[i] = 1;
}

static void scan_to_top(void)
{
    pthread_attr_t attributes;
    void *low;
    size_t size;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &low, &size);
    pthread_attr_destroy(&attributes);
    for (volatile char *at = __builtin_frame_address(0); at < (char *)low + size; at++)
        (void)*at;
}

static void *live(void *ending)
{
    pthread_setspecific(key, &key);
    scan_to_top();
    write_deep(NULL);
    sem_post(&started);
    if (*(enum ending *)ending == EXIT)
        pthread_exit(NULL);
    while (*(enum ending *)ending == WAIT)
        pause();
    return NULL;
}

static pthread_t start(enum ending ending)
{
    static enum ending endings[] = {RETURN, EXIT, WAIT};
    pthread_t thread;
    pthread_create(&thread, NULL, live, &endings[ending]);
    sem_wait(&started);
    return thread;
}

int main(void)
{
    int status = omp_get_thread_num();
    pthread_key_create(&key, write_deep);
    sem_init(&started, 0, 0);
    pthread_join(start(RETURN), NULL);
    pthread_join(start(EXIT), NULL);
    pthread_t waiting = start(WAIT);
    if (fork() == 0)
        _exit(pthread_join(start(RETURN), NULL));
    wait(&status);
    pthread_cancel(waiting);
    pthread_join(waiting, NULL);
    printf("the child ended with %d\n", status);
    return 0;
}
