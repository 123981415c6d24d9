#include "merge/read/twins.h"

#include "merge/read/crowd.h"

const struct rank_set *twins_of(const struct job *job, int rank)
{
    static const struct rank_set nobody;
    return job->twins ? unread_behind(job, rank) : &nobody;
}

void add_with_twins(struct rank_set *set, const struct job *job, const struct rank_dump *rank)
{
    rank_set_add(set, rank->process.rank);
    rank_set_add_all(set, twins_of(job, rank->process.rank));
}

void job_want_twins(const struct job *job)
{
    if (job->twins && job->crowd->unread.ranges.count)
        job->twins->are_wanted = true;
}

bool job_has_loose_twins(const struct job *job)
{
    return job->twins && job->twins->are_some_loose;
}

bool is_like_loose_twins(const struct job *job, int rank)
{
    return job_has_loose_twins(job) &&
           !(crowd_cohort(job->crowd, rank)->first.flags & (GIST_IS_HELD | GIST_IS_UNIQUE));
}

const struct rank_dump *job_any_rank(const struct job *job, int rank)
{
    if (!job->twins || !job_is_unread(job, rank))
        return job_rank(job, rank);
    struct heap *callers = heap_switch(job->twins->heap);
    const struct rank_dump *twin = map_get(&job->twins->fetched, (uint64_t)rank, 0);
    if (!twin) {
        const char *path = crowd_path(job->crowd, rank);
        struct batch batch = batch_read_few((string_list){&path, 1, 1}, EXTENT_SUMMARY, false);
        if (batch.ranks.count && batch.ranks.items[0]->process.rank == rank)
            twin = batch.ranks.items[0];
    }
    if (twin)
        *map_place(&job->twins->fetched, (uint64_t)rank, 0) = (void *)twin;
    heap_switch(callers);
    return twin;
}

size_t job_count(const struct job *job)
{
    return job->ranks.count + (job->twins ? rank_set_count(&job->crowd->unread) : 0);
}

rank_list job_sample(const struct job *job, size_t most)
{
    const size_t count = job_count(job);
    if (!job->twins && count <= most)
        return job->ranks;
    /* An even step could meet the same rank of every node. */
    const int step = (int)((count + most - 1) / most) | 1;
    rank_list sample = {0};
    for (int number = 0; number < job->size; number += step) {
        const struct rank_dump *rank = job_any_rank(job, number);
        if (rank)
            list_add(sample, rank);
    }
    return sample;
}
