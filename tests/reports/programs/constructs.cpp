/* The constructs whose argument blocks the libgomp interposer moves. Each must compute what it does
 * without us; the exit status counts those that do not. */
#include <atomic>
#include <cstdint>
#include <cstdio>
#include <omp.h>

extern "C" void GOMP_parallel_start(void (*body)(void *), void *data, unsigned threads);
extern "C" void GOMP_parallel_end();

namespace
{
struct Counted {
    static std::atomic<int> alive;
    int value;
    explicit Counted(int initial) : value(initial)
    {
        alive++;
    }
    Counted(const Counted &other) : value(other.value)
    {
        alive++;
    }
    Counted &operator=(const Counted &) = delete;
    ~Counted()
    {
        alive--;
    }
};
std::atomic<int> Counted::alive;

struct alignas(256) Aligned {
    long value;
};

struct Large {
    long values[1000];
};

bool copy_constructors()
{
    std::atomic<int> sum{0};
    {
        Counted seven(7);
        for (int i = 0; i < 300; i++) {
#pragma omp task firstprivate(seven) shared(sum) if (i % 2)
            sum += seven.value;
        }
#pragma omp taskloop firstprivate(seven) shared(sum) num_tasks(10)
        for (int i = 0; i < 100; i++)
            sum += seven.value;
#pragma omp taskwait
    }
    return sum == 400 * 7 && Counted::alive == 0;
}

bool alignment_and_size(int length)
{
    std::atomic<long> sum{0};
    Aligned aligned{1};
    Large large{};
    large.values[999] = 2;
    long variable[length];
    variable[length - 1] = 4;
    for (int i = 0; i < 300; i++) {
#pragma omp task firstprivate(aligned, large) shared(sum)
        {
            const volatile auto address = reinterpret_cast<std::uintptr_t>(&aligned);
            sum += aligned.value + large.values[999] + address % 256;
        }
#ifndef __clang__ /* which cannot copy an array of variable length */
#pragma omp task firstprivate(variable) shared(sum)
#endif
        sum += variable[length - 1];
    }
#pragma omp taskwait
    return sum == 300 * 7;
}

bool detach_and_depend()
{
    int steps = 0;
    const Counted one(1);
    omp_event_handle_t plain, copied;
#pragma omp task detach(plain) depend(out : steps) shared(steps)
    {
        steps = 1;
        omp_fulfill_event(plain);
    }
#pragma omp task detach(copied) depend(inout : steps) firstprivate(one) shared(steps)
    {
        steps = 10 * steps + one.value;
        omp_fulfill_event(copied);
    }
#pragma omp task depend(inout : steps) shared(steps) if (0)
    steps = 10 * steps + 2;
#pragma omp taskwait
    return steps == 112;
}

bool taskloops()
{
    long sum = 0;
    int last = 0;
    std::atomic<unsigned long long> wide{0};
#pragma omp taskloop reduction(+ : sum) grainsize(1)
    for (int i = 0; i < 200000; i++)
        sum += i;
#pragma omp taskloop lastprivate(last) num_tasks(7)
    for (int i = 100; i > -50; i -= 3)
        last = i;
#pragma omp taskloop shared(wide) nogroup
    for (unsigned long long i = ~0ULL - 100; i < ~0ULL - 10; i += 9)
        wide += ~0ULL - i;
#pragma omp taskwait
    return sum == 19999900000 && last == -47 && wide == 595;
}

bool task_reductions()
{
    int sum = 0;
#pragma omp parallel reduction(task, + : sum) num_threads(3)
    for (int i = 0; i < 10; i++) {
#pragma omp task in_reduction(+ : sum)
        sum++;
    }
    return sum == 30;
}

/* Cancelled tasks never run, and must not stay in the record. */
bool cancellation()
{
    for (int round = 0; round < 200; round++) {
#pragma omp parallel num_threads(2)
#pragma omp single
#pragma omp taskgroup
        for (int i = 0; i < 60; i++) {
#pragma omp task
            {
#pragma omp cancel taskgroup
            }
        }
    }
    return omp_get_cancellation();
}

void count_thread(void *count)
{
    ++*static_cast<std::atomic<int> *>(count);
}

bool old_entry_points()
{
    std::atomic<int> count{0};
    GOMP_parallel_start(count_thread, &count, 3);
    count_thread(&count);
    GOMP_parallel_end();
    return count == 3;
}

int check(const char *name, bool right)
{
    std::printf("%s: %s\n", name, right ? "right" : "WRONG");
    return !right;
}
} // namespace

int main(int argc, char **)
{
    int wrong = 0;
#pragma omp parallel num_threads(3)
#pragma omp single
    wrong = check("copy constructors", copy_constructors()) +
            check("alignment and size", alignment_and_size(argc + 40)) +
            check("taskloops", taskloops()) + check("detach", detach_and_depend());
    wrong += check("task reductions", task_reductions()) + check("cancellation", cancellation());
    return wrong + check("old entry points", old_entry_points());
}
