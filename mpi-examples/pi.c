/* Pi as the integral of 4 / (1 + x^2) from 0 to 1, by the midpoint rule. Each rank takes a block of
 * the intervals, and its threads share that.
 *
 *   pi          checks the result
 *   pi --bug    the last rank's last thread reports its progress through a null pointer, halfway
 */
#include <math.h>
#include <mpi.h>
#include <omp.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { ROUNDS = 100, INTERVALS_PER_ROUND = 10000 };

static long evaluations;
#pragma omp threadprivate(evaluations)

static double curve(double x)
{
    evaluations++;
    return 4 / (1 + x * x);
}

/* The threads go in step, so that `progress` means the same for all. */
static double integrate(int rank, int size, long *progress)
{
    double area = 0;
#pragma omp parallel reduction(+ : area)
    {
        int thread = omp_get_thread_num();
        int threads = omp_get_num_threads();
        long share = (long)ROUNDS * INTERVALS_PER_ROUND;
        long first = ((long)rank * threads + thread) * share;
        double width = 1.0 / (double)(share * threads * size);
        for (long i = first; i < first + share; i++) {
            double x = ((double)i + 0.5) * width;
            area += curve(x) * width;
            if (evaluations % INTERVALS_PER_ROUND != 0)
                continue;
#pragma omp barrier
            if (thread == threads - 1 && evaluations >= share / 2)
                *progress = evaluations; // FAULT
#pragma omp barrier
        }
    }
    return area;
}

int main(int argc, char **argv)
{
    int level, rank, size;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    bool bug = argc > 1 && strcmp(argv[1], "--bug") == 0;

    /* The blocks are laid out for teams of one size. */
    int threads = omp_get_max_threads();
    MPI_Allreduce(MPI_IN_PLACE, &threads, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    omp_set_dynamic(false);
    omp_set_num_threads(threads);

    long progress = 0;
    double pi = integrate(rank, size, bug && rank == size - 1 ? NULL : &progress);
    MPI_Allreduce(MPI_IN_PLACE, &pi, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("pi = %.10f\n", pi);
    MPI_Finalize();
    return fabs(pi - 3.141592653589793) > 1e-9;
}
