/* A library that comes with its own copy of libgomp. Its sums are right only if its regions run in
 * the copy that answers its omp_get_thread_num(). */
#include <omp.h>

static int counted_on_load;

int count_to_1000(void)
{
    int sum = 0;
#pragma omp parallel num_threads(4)
    {
#pragma omp for reduction(+ : sum)
        for (int i = 0; i < 900; i++)
            sum++;
#pragma omp single
        for (int i = 0; i < 100; i++) {
#pragma omp task shared(sum)
#pragma omp critical
            sum += omp_get_num_threads() == 4;
        }
    }
    return counted_on_load == 0 || counted_on_load == 1000 ? sum : -counted_on_load;
}

void crash(void)
{
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1)
        *(volatile int *)0 = 1;
}

#ifdef COUNT_ON_LOAD
__attribute__((constructor)) static void on_load(void)
{
    counted_on_load = count_to_1000();
}
#endif
