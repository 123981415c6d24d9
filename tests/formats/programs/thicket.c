/* Crashes with more deep and different stacks than a page has room for. */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

enum { THREADS = 1400, DEPTH = 230 };

static pthread_barrier_t all_there;
static volatile int turns[3];

__attribute__((noinline)) static void wander(int depth, unsigned *seed)
{
    int turn = rand_r(seed) % 3;
    if (depth == 0) {
        pthread_barrier_wait(&all_there);
        for (;;)
            pause();
    }
    if (turn == 0) {
        wander(depth - 1, seed);
        turns[0]++;
    } else if (turn == 1) {
        wander(depth - 1, seed);
        turns[1]++;
    } else {
        wander(depth - 1, seed);
        turns[2]++;
    }
}

static void *walk(void *number)
{
    unsigned seed = (unsigned)(uintptr_t)number;
    wander(DEPTH, &seed);
    return NULL;
}

int main(void)
{
#pragma omp parallel
    turns[0] = 0;
    pthread_barrier_init(&all_there, NULL, THREADS + 1);
    for (uintptr_t i = 0; i < THREADS; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, walk, (void *)i) != 0)
            return 77;
    }
    pthread_barrier_wait(&all_there);
    abort();
}
