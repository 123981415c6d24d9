// C++'s ways to put threads in order, under MPI_THREAD_SERIALIZED; and then a pause, which is none.
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <future>
#include <latch>
#include <mpi.h>
#include <mutex>
#include <semaphore>
#include <shared_mutex>
#include <thread>

using namespace std::chrono_literals;

static double values[2];

static void reduce(int number)
{
    values[number] = number;
    MPI_Allreduce(MPI_IN_PLACE, &values[number], 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

// With the pause, the second mostly finds that it need not wait, and so makes no call that we see.
template <class First, class Second> static void both(First first, Second second)
{
    std::thread one(first), other([&] {
        std::this_thread::sleep_for(20ms);
        second();
    });
    one.join();
    other.join();
}

static void in_order()
{
    std::promise<void> promise;
    auto future = promise.get_future();
    both([&] { reduce(0), promise.set_value(); }, [&] { future.get(), reduce(1); });

#if __cplusplus >= 202002L
    std::latch latch(1);
    both([&] { reduce(0), latch.count_down(); }, [&] { latch.wait(), reduce(1); });

    std::binary_semaphore semaphore(0);
    both([&] { reduce(0), semaphore.release(); }, [&] { semaphore.acquire(), reduce(1); });
#endif

    std::atomic<bool> is_done(false);
    both([&] { reduce(0), is_done = true; },
         [&] {
             while (!is_done)
                 std::this_thread::sleep_for(1ms);
             reduce(1);
         });

    std::mutex mutex;
    std::condition_variable changed;
    int turn = 0;
    auto take_turn = [&](int number) {
        std::unique_lock lock(mutex);
        changed.wait(lock, [&] { return turn == number; });
        reduce(turn++);
        changed.notify_all();
    };
    both([&] { take_turn(0); }, [&] { take_turn(1); });

    std::shared_mutex shared;
    auto under_lock = [&] {
        std::lock_guard guard(shared);
        MPI_Barrier(MPI_COMM_WORLD);
    };
    both(under_lock, under_lock);

    std::once_flag once;
    both([&] { std::call_once(once, reduce, 0); },
         [&] { std::call_once(once, reduce, 0), reduce(1); });

    std::async(std::launch::async, reduce, 0).get();
    reduce(1);
}

static std::atomic<int> steps;

// The run ends well thanks to a wait behind a pointer, which the library cannot follow.
static void (*volatile await_steps)(int) = [](int count) {
    while (steps < count)
        std::this_thread::yield();
};

static void synchronize()
{
    MPI_Barrier(MPI_COMM_WORLD); // finds: unserialized-calls
    steps++;
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
    in_order();
    // This thread can wait, so a call that it could have seen before it starts the second is in
    // order.
    both([] { await_steps(1), synchronize(); }, [] { steps++, await_steps(2), synchronize(); });
    MPI_Finalize();
}
