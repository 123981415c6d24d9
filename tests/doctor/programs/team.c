/* Leaves a file if it is ever run or loaded, and then crashes in a worker. */
#include <omp.h>
#include <stdio.h>

static int *volatile nowhere;

__attribute__((constructor)) static void leave_a_mark(void)
{
    fclose(fopen("it-ran", "w"));
}

int main(void)
{
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1)
        *nowhere = 1;
}
