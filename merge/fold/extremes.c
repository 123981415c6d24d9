#include "merge/fold/extremes.h"

#include "merge/evidence/stack_use.h"
#include "merge/link/threads.h"

/* Times at either end also give away a host whose clock is off, and a dump from another run. */
enum measure { STARTED, INITIALIZED, DUMPED, MOVED, QUIET, RUN_TIME, THREADS };

void extremes_add(struct extremes *extremes, struct extreme extreme)
{
    void **position = map_place(&extremes->positions, extreme.measure, 0);
    if (!*position) {
        list_add(extremes->all, extreme);
        *position = (void *)extremes->all.count;
    }
    struct extreme *known = &extremes->all.items[(size_t)*position - 1];
    if (extreme.amount > known->amount ||
        (extreme.amount == known->amount && extreme.rank < known->rank))
        *known = extreme;
}

static void add_both_ends(struct extremes *extremes, const struct rank_dump *rank, uint64_t measure,
                          uint64_t amount)
{
    extremes_add(extremes, (struct extreme){measure << 1, amount, rank->process.rank});
    extremes_add(extremes, (struct extreme){measure << 1 | 1, ~amount, rank->process.rank});
}

void extremes_add_rank(struct extremes *extremes, const struct rank_dump *rank,
                       const struct rank_gist *gist)
{
    const struct process *process = &rank->process;
    if (process->start.wall_ns)
        add_both_ends(extremes, rank, STARTED, process->start.wall_ns);
    if (rank->pace.began)
        add_both_ends(extremes, rank, INITIALIZED,
                      rank_wall_time_before(rank, rank_seconds_since(rank, rank->pace.began)));
    add_both_ends(extremes, rank, DUMPED, process->now.wall_ns);
    add_both_ends(extremes, rank, MOVED, gist->still_ns);
    add_both_ends(extremes, rank, QUIET, process->quiet_ms);
    add_both_ends(extremes, rank, RUN_TIME,
                  process->now.monotonic_ns - process->start.monotonic_ns);
    add_both_ends(extremes, rank, THREADS, rank_openmp_threads(rank));
    list_each (thread, rank->threads)
        add_both_ends(extremes, rank, stack_kind_of(thread), thread->state.stack_used);
}
