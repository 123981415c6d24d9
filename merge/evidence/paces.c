#include "merge/evidence/paces.h"

#include "merge/link/threads.h"
#include "merge/read/twins.h"
#include "merge/util/intern.h"

#define MOST_CALLS 1e18

static struct pace_sample sane(struct pace_sample sample)
{
    double seconds = bounded(sample.seconds, LONGEST_RUN);
    return (struct pace_sample){(float)seconds, (float)bounded(sample.waited, seconds),
                                (float)bounded(sample.calls, MOST_CALLS)};
}

struct pace_sample pace_at(const struct rank_pace *rank, double second)
{
    struct pace_sample before = {0};
    for (size_t i = 0; i <= rank->sample_count; i++) {
        struct pace_sample next = i < rank->sample_count ? rank->samples[i] : sane(rank->pace.last);
        if (next.seconds <= before.seconds)
            continue;
        if (next.seconds >= second) {
            float part = (float)(second - before.seconds) / (next.seconds - before.seconds);
            return (struct pace_sample){(float)second,
                                        before.waited + part * (next.waited - before.waited),
                                        before.calls + part * (next.calls - before.calls)};
        }
        before = next;
    }
    return before;
}

static double since_last_call(const struct thread_dump *thread)
{
    const struct call *last = list_last(thread->calls);
    bool has_ended = (last->flags & (CALL_RETURNED | CALL_FRUITLESS)) == CALL_RETURNED;
    return bounded(rank_seconds_since(thread->rank, last->start) -
                       (has_ended ? rank_seconds(thread->rank, last->duration) : 0),
                   LONGEST_RUN);
}

const struct thread_dump *last_caller(const struct rank_dump *rank)
{
    const struct thread_dump *last = NULL;
    list_each (thread, rank->threads)
        if (thread->calls.count && (!last || since_last_call(thread) < since_last_call(last)))
            last = thread;
    return last;
}

double rank_quiet_seconds(const struct rank_dump *rank)
{
    const struct thread_dump *last = last_caller(rank);
    return last ? since_last_call(last) : LONGEST_RUN;
}

static uint16_t threads_beyond_cores(const struct rank_dump *rank)
{
    uint16_t threads = (uint16_t)rank_live_openmp_threads(rank);
    return rank->pace.cores && threads > rank->pace.cores ? threads : 0;
}

struct rank_pace pace_of(const struct rank_dump *rank)
{
    const struct thread_dump *last = last_caller(rank);
    struct rank_pace pace = {.rank = rank->process.rank,
                             .threads_beyond_cores = threads_beyond_cores(rank),
                             .is_known = rank->pace.began && !rank->record_is_damaged,
                             .is_in_last_call = last && thread_doing(last) == DOING_MPI,
                             .has_just_moved = !rank->process.quiet_ms && !rank->origin.absence,
                             .host = intern_text(0, rank->process.host),
                             .quiet = rank_quiet_seconds(rank),
                             .pace = rank->pace};
    if (rank->pace_course.count <= PACE_SAMPLES)
        list_each (sample, rank->pace_course)
            pace.samples[pace.sample_count++] = sane(*sample);
    return pace;
}

pace_list job_paces(const struct job *job)
{
    if (job->twins && job->twins->paces)
        return (pace_list){job->twins->paces, job_count(job), job_count(job)};
    pace_list paces = {0};
    list_reserve(paces, job->ranks.count);
    list_each (rank, *job_every_rank(job))
        list_add(paces, pace_of(*rank));
    return paces;
}
