/* Sorts random keys. Each rank takes those of one range of values, and sorts them with a quicksort
 * whose recursive calls are OpenMP tasks.
 *
 *   quicksort [MILLIONS]    sorts that many keys, 8 by default, and checks the result
 */
#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

/* Below the first size a part is not worth a deferred task, and below the second not a task. */
enum { DEFER_ABOVE = 20000, SPLIT_ABOVE = 1000, INSERT_UP_TO = 16 };

__attribute__((noinline)) static long partition(uint32_t *keys, long count)
{
    uint32_t pivot = keys[(count - 1) / 2];
    for (long low = -1, high = count;;) {
        while (keys[++low] < pivot)
            continue;
        while (keys[--high] > pivot)
            continue;
        if (low >= high)
            return high + 1;
        uint32_t key = keys[low];
        keys[low] = keys[high];
        keys[high] = key;
    }
}

__attribute__((noinline)) static void sort_serially(uint32_t *keys, long count)
{
    while (count > INSERT_UP_TO) {
        long split = partition(keys, count);
        sort_serially(keys + split, count - split);
        count = split;
    }
    for (long i = 1; i < count; i++) {
        uint32_t key = keys[i];
        long place = i;
        for (; place > 0 && keys[place - 1] > key; place--)
            keys[place] = keys[place - 1];
        keys[place] = key;
    }
}

static void quicksort(uint32_t *keys, long count)
{
    if (count <= SPLIT_ABOVE) {
        sort_serially(keys, count);
        return;
    }
    long split = partition(keys, count);
#pragma omp task if (count > DEFER_ABOVE)
    quicksort(keys, split);
#pragma omp task if (count > DEFER_ABOVE)
    quicksort(keys + split, count - split);
#pragma omp taskwait
}

static void sort(uint32_t *keys, long count)
{
#pragma omp parallel // REGION
#pragma omp single
    quicksort(keys, count);
}

/* All ranks draw the same sequence. Returns how many keys are this rank's. */
static long draw_keys(uint32_t *keys, long total, int rank, int size, uint64_t *sum)
{
    long count = 0;
    uint64_t state = 1;
    for (long i = 0; i < total; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        uint64_t key = state >> 32;
        *sum += key;
        if ((int)(key * (uint64_t)size >> 32) == rank)
            keys[count++] = (uint32_t)key;
    }
    return count;
}

int main(int argc, char **argv)
{
    int level, rank, size;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    double millions = argc > 1 ? strtod(argv[1], NULL) : 8;
    long total = millions > 0 && millions < 1e6 ? (long)(millions * 1e6) : 0;
    uint32_t *keys = total ? malloc((size_t)total * sizeof *keys) : NULL;
    if (!keys) {
        fprintf(stderr, "usage: quicksort [MILLIONS], as many as fit in memory\n");
        MPI_Abort(MPI_COMM_WORLD, 2);
        return 2;
    }

    uint64_t drawn = 0;
    long count = draw_keys(keys, total, rank, size, &drawn);
    sort(keys, count);

    uint64_t sum = 0;
    uint64_t out_of_order = 0;
    for (long i = 0; i < count; i++) {
        sum += keys[i];
        out_of_order += i > 0 && keys[i - 1] > keys[i];
    }
    uint64_t all[] = {sum, out_of_order};
    MPI_Allreduce(MPI_IN_PLACE, all, 2, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    bool sorted = all[0] == drawn && all[1] == 0;
    if (rank == 0)
        printf("%ld keys: %s\n", total, sorted ? "sorted" : "NOT SORTED");
    free(keys);
    MPI_Finalize();
    return !sorted;
}
