#include "merge/evidence/movement.h"

#include <string.h>

#include "merge/read/digest.h"

static uint64_t progress_of(const struct rank_dump *rank, uint32_t thread_id)
{
    const struct thread_dump *thread = rank_thread(rank, thread_id);
    for (size_t i = 0; !thread && rank->digest && i < rank->digest->progress.count; i++)
        if (rank->digest->progress.items[i].thread_id == thread_id)
            return rank->digest->progress.items[i].steps;
    return thread ? thread->state.progress : 0;
}

static uint64_t progress_between(const struct rank_dump *before, const struct rank_dump *after)
{
    uint64_t steps = 0;
    list_each (thread, after->threads)
        steps += thread->state.progress - progress_of(before, thread->state.id);
    return steps;
}

struct movement movement_between(const struct job *earlier, const struct job *job)
{
    struct movement movement = {0};
    list_each (each, job->ranks) {
        const struct process *process = &(*each)->process;
        const struct rank_dump *before = job_rank(earlier, process->rank);
        bool had_threads =
            before && (before->threads.count || (before->digest && before->digest->progress.count));
        if (!had_threads || (*each)->threads.count == 0 ||
            strcmp(before->process.job, process->job) != 0)
            continue;
        uint64_t steps = progress_between(before, *each);
        rank_set_add(steps ? &movement.moved : &movement.still, process->rank);
        movement.most_steps = steps > movement.most_steps ? steps : movement.most_steps;
        double between =
            ((double)process->now.monotonic_ns - (double)before->process.now.monotonic_ns) / 1e9;
        movement.seconds = between > movement.seconds ? between : movement.seconds;
    }
    return movement;
}

void movement_join(struct movement *sum, const struct movement *part)
{
    rank_set_heap_up(&sum->moved, &part->moved);
    rank_set_heap_up(&sum->still, &part->still);
    sum->most_steps = part->most_steps > sum->most_steps ? part->most_steps : sum->most_steps;
    sum->seconds = part->seconds > sum->seconds ? part->seconds : sum->seconds;
}
