// The calls of counts.c, from a template, a lambda and a destructor.
#include <mpi.h>
#include <omp.h>

#include <array>

namespace
{

template <typename Value> class Message
{
  public:
    Message(int peer, Value tag) : value(tag)
    {
        MPI_Isend(&value, sizeof value, MPI_BYTE, peer, tag, MPI_COMM_WORLD, &request); // POST
    }
    ~Message()
    {
        MPI_Wait(&request, MPI_STATUS_IGNORE); // WAIT
    }

  private:
    Value value;
    MPI_Request request{};
};

} // namespace

int main(int argc, char **argv)
{
    int provided;
    int rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided); // INIT
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm all = MPI_COMM_WORLD;
    int peer = 1 - rank;
    for (int i = 0; i < 3; i++)
#ifdef BINDINGS
        MPI::COMM_WORLD.Barrier(); // BARRIER
#else
        MPI_Barrier(all); // BARRIER
#endif

    auto swap = [=](int tag) {
        int value = 0;
        MPI_Status status;
        MPI_Sendrecv_replace(&value, 1, MPI_INT, peer, tag, peer, tag, all, &status); // SWAP
    };
#pragma omp parallel num_threads(2) // REGION
    {
        for (int i = 0; i < 4; i++)
            swap(omp_get_thread_num());
#pragma omp single
        for (int i = 0; i < 5; i++) {
#pragma omp task // OUTER
            {
#pragma omp task // INNER
                {
                    Message<int> inner(peer, 10 + i);
                }
                Message<int> outer(peer, 20 + i);
            }
        }
    }

    int sum = 0;
    for (int i = 0, value; i < 10; i++) {
        MPI_Recv(&value, sizeof value, MPI_BYTE, peer, MPI_ANY_TAG, all, // RECEIVE
                 MPI_STATUS_IGNORE);
        sum += value;
    }
    std::array<int, 2> sums{};
    const int counts[] = {1, 1};
    const int offsets[] = {0, 1};
    MPI_Allgatherv(&sum, 1, MPI_INT, sums.data(), counts, offsets, MPI_INT, all); // GATHER
    MPI_Finalize();                                                               // FINALIZE
    return sums[0] + sums[1] != 340;
}
