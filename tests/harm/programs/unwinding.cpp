// Leaves frames in every way but by returning, and prints which destructors ran.
#include <cstdio>
#include <mpi.h>
#include <pthread.h>
#include <stdexcept>
#include <unistd.h>

namespace
{

struct Witness {
    const char *name;
    ~Witness()
    {
        std::printf("unwound %s\n", name);
    }
};

void *exit_early(void *value)
{
    Witness witness{"pthread_exit"};
    pthread_exit(value);
}

void *sleep_for_ever(void * /*unused*/)
{
    Witness witness{"cancelled sleep"};
    for (;;)
        pause();
}

void *join_for_ever(void *other)
{
    Witness witness{"cancelled join"};
    pthread_join(*static_cast<pthread_t *>(other), nullptr);
    return nullptr;
}

// Neither a region nor MPI_Comm_rank is a cancellation point, so we must not add one.
void *work_while_cancelled(void * /*unused*/)
{
    Witness witness{"cancelled worker"};
    pthread_cancel(pthread_self());
    int rank = -1;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, nullptr);
    std::printf("rank %d came through\n", rank);
    pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, nullptr);
    pthread_testcancel();
    return nullptr;
}

pthread_t start(void *(*routine)(void *), void *argument)
{
    pthread_t thread;
    pthread_create(&thread, nullptr, routine, argument);
    return thread;
}

void finish(pthread_t thread)
{
    void *result = nullptr;
    pthread_join(thread, &result);
    std::printf("joined: %s\n",
                result == PTHREAD_CANCELED ? "cancelled" : static_cast<char *>(result));
}

int catch_in_tasks()
{
    int caught = 0;
#pragma omp parallel
#pragma omp single
    for (int i = 0; i < 100; i++) {
#pragma omp task shared(caught)
        try {
            try {
                throw std::runtime_error("inner");
            } catch (...) {
                std::rethrow_exception(std::current_exception());
            }
        } catch (const std::runtime_error &) {
#pragma omp atomic
            caught++;
        }
    }
    return caught;
}

} // namespace

int main(int argc, char **argv)
{
    int provided = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    std::printf("caught %d\n", catch_in_tasks());
    char value[] = "its value";
    finish(start(exit_early, value));
    pthread_t sleeper = start(sleep_for_ever, nullptr);
    pthread_t joiner = start(join_for_ever, &sleeper);
    pthread_cancel(joiner);
    finish(joiner);
    pthread_cancel(sleeper);
    finish(sleeper);
    finish(start(work_while_cancelled, nullptr));
    MPI_Finalize();
    return 0;
}
