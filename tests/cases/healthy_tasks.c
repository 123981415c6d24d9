// RUN: ranks=2 threads=2
// EXPECT: kind=none status=0
// WHY: A correct program: no message, no file left behind, the right sum.
#include <mpi.h>

static long count(int depth)
{
    long left, right;
    if (depth == 0)
        return 1;
#pragma omp task shared(left)
    left = count(depth - 1);
#pragma omp task shared(right)
    right = count(depth - 1);
#pragma omp taskwait
    return left + right;
}

int main(int argc, char **argv)
{
    int level, size;
    long leaves = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &level);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
#pragma omp parallel
#pragma omp single
    {
        leaves = count(14);
#pragma omp taskloop reduction(+ : leaves) grainsize(1)
        for (int i = 0; i < 1000; i++)
            leaves++;
        MPI_Allreduce(MPI_IN_PLACE, &leaves, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return leaves != size * (16384L + 1000);
}
