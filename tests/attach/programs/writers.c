/* Once the main thread has been stopped, the others each make their first write, a large one to a
 * pipe. In that they often wait for their processor, and then look like any that computes. */
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <unistd.h>

enum { WRITERS = 32, BYTES = 16 << 20, FIRST_PIECE = BYTES / 2 + 1, PERIOD = 251 };

static int pipes[WRITERS][2];
static char bytes[BYTES];
static sem_t start;
static atomic_int tickets, cut_short, garbled;

static void *write_once(void *end)
{
    const struct iovec pieces[] = {{bytes, FIRST_PIECE},
                                   {bytes + FIRST_PIECE, BYTES - FIRST_PIECE}};
    int fd = *(int *)end;
    sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
    sem_wait(&start);
    cut_short += (tickets++ % 2 ? write(fd, bytes, BYTES) : writev(fd, pieces, 2)) != BYTES;
    close(fd);
    return NULL;
}

static void *read_all(void *end)
{
    char taken[1 << 16];
    size_t offset = 0;
    int differs = 0;
    for (ssize_t count; (count = read(*(int *)end, taken, sizeof taken)) > 0;)
        for (ssize_t i = 0; i < count; i++)
            differs |= taken[i] != bytes[offset++ % BYTES];
    garbled += differs || offset != BYTES;
    return NULL;
}

static long times_asleep(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

int main(void)
{
    pthread_t threads[2 * WRITERS];
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    sem_init(&start, 0, 0);
    for (int i = 0; i < BYTES; i++)
        bytes[i] = (char)(i % PERIOD);
    for (int i = 0; i < WRITERS; i++)
        if (pipe(pipes[i]) || pthread_create(&threads[i], NULL, write_once, &pipes[i][1]) ||
            pthread_create(&threads[WRITERS + i], NULL, read_all, &pipes[i][0]))
            return 1;
    puts("ready 0");
    fflush(stdout);
    for (long before = times_asleep(); times_asleep() == before;)
        continue;
    for (int i = 0; i < WRITERS; i++)
        sem_post(&start);
    while (access("go", F_OK) != 0)
        continue;
    for (int i = 0; i < 2 * WRITERS; i++)
        pthread_join(threads[i], NULL);
    printf("%d cut short, %d garbled\n", cut_short, garbled);
    return 0;
}
