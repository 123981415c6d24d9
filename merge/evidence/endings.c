#include "merge/evidence/endings.h"

#include <signal.h>
#include <sys/wait.h>

#include "format/signals.h"
#include "merge/read/twins.h"

/* A provisional cause counts only if the rank did not live to withdraw it. */
bool reported_its_end(const struct rank_dump *rank)
{
    return rank->cause.kind != CAUSE_NONE && rank->cause.kind < CAUSE_KINDS &&
           (!(rank->cause.flags & CAUSE_PROVISIONAL) || rank->origin.absence == ABSENCE_DEAD);
}

bool failed_after_finalize(const struct rank_dump *rank)
{
    return rank->cause.kind == CAUSE_EXIT && rank->cause.code != 0 &&
           rank->process.mpi_state == MPI_ENDED;
}

static uint64_t end_time(const struct rank_dump *rank)
{
    return rank_job_time(rank, rank->cause.wall_ns);
}

/* Clocks differ a little between hosts, so "it already knew of another failure" comes first. And a
 * launcher sends SIGTERM because of other ends, never the other way round. */
static bool failed_before(const struct rank_dump *one, const struct rank_dump *other)
{
    const struct cause *a = &one->cause;
    const struct cause *b = &other->cause;
    if ((a->flags & CAUSE_LATE) != (b->flags & CAUSE_LATE))
        return b->flags & CAUSE_LATE;
    if ((a->kind == CAUSE_TERMINATED) != (b->kind == CAUSE_TERMINATED))
        return b->kind == CAUSE_TERMINATED;
    return end_time(one) < end_time(other);
}

const struct rank_dump *first_to_fail(const struct job *job)
{
    const struct rank_dump *first = NULL;
    list_each (rank, *job_ranks_with(job, TRAIT_ENDING))
        if (reported_its_end(*rank) && (!first || failed_before(*rank, first)))
            first = *rank;
    /* Of ranks that gave up together, the lowest is the one that says why. */
    for (size_t i = 0; first && failed_after_finalize(first) && i < job->ranks.count; i++)
        if (failed_after_finalize(job->ranks.items[i]))
            return job->ranks.items[i];
    return first;
}

static bool has_status(const struct rank_dump *rank)
{
    return rank->process.features & FEATURE_END_STATUS;
}

bool is_known_to_have_got_sigkill(const struct rank_dump *rank)
{
    return has_status(rank) && WIFSIGNALED(rank->process.end_status) &&
           WTERMSIG(rank->process.end_status) == SIGKILL;
}

/* Others fail because of a death: they get SIGTERM, or an error from the network. */
static bool may_be_victim(const struct cause *cause)
{
    return (cause->flags & CAUSE_LATE) || cause->kind == CAUSE_TERMINATED ||
           cause->kind == CAUSE_MPI_ERROR;
}

/* With no neighbour to see it die, only the clocks can tell. */
static bool died_alone_before(const struct job *job, const struct rank_set *dead,
                              const struct rank_dump *first)
{
    const struct rank_dump *only =
        rank_set_count(dead) == 1 ? job_rank(job, dead->ranges.items[0].first) : NULL;
    return only && first->cause.kind == CAUSE_TERMINATED && only->process.local_size == 1 &&
           rank_job_time(only, only->process.now.wall_ns) < end_time(first);
}

struct deaths deaths_in(const struct job *job, const struct rank_dump *first)
{
    struct deaths deaths = {0};
    bool asked_to_end = false;
    list_each (each, *job_ranks_with(job, TRAIT_ABSENCE)) {
        const struct rank_dump *rank = *each;
        asked_to_end |= rank->process.asked_to_end != 0;
        if (rank->origin.absence != ABSENCE_DEAD || reported_its_end(rank) ||
            rank->process.asked_to_end)
            continue;
        rank_set_add(&deaths.all, rank->process.rank);
        if (rank->origin.trigger != TRIGGER_SALVAGE && (!first || may_be_victim(&first->cause)))
            rank_set_add(&deaths.witnessed, rank->process.rank);
        if (!deaths.not_killed && has_status(rank) && !is_known_to_have_got_sigkill(rank))
            deaths.not_killed = rank;
    }
    if (deaths.all.ranges.count)
        deaths.came_first = deaths.witnessed.ranges.count ||
                            (first ? died_alone_before(job, &deaths.all, first) : !asked_to_end);
    return deaths;
}

static int signal_to_end(const struct rank_dump *rank)
{
    if (rank->process.asked_to_end)
        return rank->process.asked_to_end;
    return rank->cause.kind == CAUSE_TERMINATED ? rank->cause.signal : 0;
}

/* It signals one host after another, so the first rank's dump can come before the others' turn. */
static bool is_from_launcher(const struct cause *cause)
{
    return cause->kind == CAUSE_TERMINATED && process_name_is_launcher(cause->subject);
}

/* Leaving by exit or MPI_Abort is how a handler complies, and an MPI error or a broken pipe is how
 * the others' going is felt. Any other crash is a failure of its own. */
static bool follows_from_request(const struct cause *cause)
{
    return cause->kind == CAUSE_EXIT || cause->kind == CAUSE_MPI_ABORT ||
           cause->kind == CAUSE_MPI_ERROR || cause->signal == SIGPIPE;
}

struct end_request end_request_in(const struct job *job, const struct rank_dump *first)
{
    struct end_request request = {0};
    bool handled = false;
    bool clean = true;
    list_each (rank, *job_ranks_with(job, TRAIT_ENDING)) {
        clean &= (*rank)->origin.trigger == TRIGGER_CLEAN_END;
        if (!signal_to_end(*rank))
            continue;
        add_with_twins(&request.ranks, job, *rank);
        request.signal = request.signal ? request.signal : signal_to_end(*rank);
        handled |= (*rank)->process.asked_to_end != 0;
    }
    request.complied = first && first->process.asked_to_end && follows_from_request(&first->cause);
    request.came_first = request.signal && !clean &&
                         (!first || first->cause.kind == CAUSE_TERMINATED || request.complied);
    /* A handler's dump is taken at once, before all ranks need have got the signal. */
    request.to_all = handled || (first && is_from_launcher(&first->cause)) ||
                     rank_set_count(&request.ranks) >= rank_set_count(&job->dumped);
    return request;
}
