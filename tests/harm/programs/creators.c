/* usage: creators COUNT
 * Several threads start and join that many each, all at once, and check that every new thread ran
 * once and with its own argument. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { CREATORS = 4, AT_ONCE = 2 };

static void *count_run(void *runs)
{
    __atomic_add_fetch((long *)runs, 1, __ATOMIC_RELAXED);
    return runs;
}

static int mix_ups_in_one_round(void)
{
    pthread_t threads[AT_ONCE];
    long runs[AT_ONCE] = {0};
    for (int i = 0; i < AT_ONCE; i++)
        if (pthread_create(&threads[i], NULL, count_run, &runs[i]) != 0)
            exit(2);
    int mix_ups = 0;
    for (int i = 0; i < AT_ONCE; i++) {
        void *result;
        pthread_join(threads[i], &result);
        mix_ups += result != &runs[i] || runs[i] != 1;
    }
    return mix_ups;
}

int main(int argc, char **argv)
{
    long count = strtol(argv[argc - 1], NULL, 10);
    int mix_ups = 0;
#pragma omp parallel num_threads(CREATORS) reduction(+ : mix_ups)
    for (long started = 0; started < count; started += AT_ONCE)
        mix_ups += mix_ups_in_one_round();
    printf("%d mix-ups\n", mix_ups);
    return 0;
}
