/* The rules for stacks that were taken from outside. There is no wait-for graph, only who moves and
 * who is where the others are not. */
#include "format/calls.h"
#include "merge/link/activity.h"
#include "merge/link/blockage.h"
#include "merge/link/likeness.h"
#include "merge/link/threads.h"
#include "merge/rules/functions.h"

/* How much a thread says of its rank, the least first. */
enum standing {
    SAYS_NOTHING,
    UNSEEN,
    NAPS, /* as a timer's thread does, whatever the rest are at */
    WAITS_IN_OPENMP,
    RESTS,
    POLLS,
    WAITS_IN_MPI,
    MOVES,
    STANDINGS,
};

static enum standing standing_of(const struct thread_dump *thread)
{
    if (thread->observations.count == 0 || thread_is_helper(thread) ||
        thread_doing(thread) == DOING_IDLE || thread_only_computes(thread))
        return SAYS_NOTHING;
    bool is_bystander = thread_number(thread) < 0 && !thread_call(thread);
    if (is_bystander && thread_is_asleep(thread) && thread_doing(thread) != DOING_WAIT)
        return NAPS;
    switch (thread->observations.items->conduct) {
    case CONDUCT_MOVES:
        return MOVES;
    case CONDUCT_POLLS:
        return POLLS;
    case CONDUCT_STILL:
        return thread_call(thread)                  ? WAITS_IN_MPI
               : thread_doing(thread) == DOING_WAIT ? WAITS_IN_OPENMP
               : thread_is_asleep(thread)           ? RESTS
                                                    : MOVES;
    default:
        return UNSEEN;
    }
}

/* NULL if it has no thread. */
static const struct thread_dump *leading_thread(const struct rank_dump *rank)
{
    const struct thread_dump *best = NULL;
    list_each (thread, rank->threads)
        if (!best || standing_of(thread) > standing_of(best))
            best = thread;
    return best;
}

struct census {
    struct rank_set ranks[STANDINGS];
    struct rank_set waiting; /* in MPI, or polling */
    struct rank_set others;
    bool is_still;
};

static struct census take_census(const struct job *job)
{
    struct census census = {.is_still = true};
    list_each (each, job->ranks) {
        const struct thread_dump *thread = leading_thread(*each);
        enum standing standing = thread ? standing_of(thread) : SAYS_NOTHING;
        bool waits = standing == POLLS || standing == WAITS_IN_MPI;
        rank_set_add(&census.ranks[standing], (*each)->process.rank);
        rank_set_add(waits ? &census.waiting : &census.others, (*each)->process.rank);
        census.is_still &= standing > UNSEEN && standing < MOVES;
    }
    return census;
}

static struct answer *answer_with(const struct evidence *evidence, const struct census *census,
                                  enum certainty certainty)
{
    const struct job *job = evidence->job;
    struct answer *answer = answer_new(evidence, job->missing.ranges.count ? UNKNOWN : certainty);
    double seconds = 0;
    list_each (rank, job->ranks)
        list_each (attachment, (*rank)->attachments)
            if (attachment->seconds > 0 && attachment->seconds < 1e6 &&
                (seconds == 0 || attachment->seconds < seconds))
                seconds = attachment->seconds;
    fact_seconds(&answer->facts, "watched", seconds);
    fact_ranks(&answer->facts, "waiting", census->waiting);
    fact_ranks(&answer->facts, "unseen", job->missing);
    fact_flag(&answer->facts, "polls", census->ranks[POLLS].ranges.count);
    fact_flag(&answer->facts, "all_in_mpi",
              rank_set_count(&census->ranks[WAITS_IN_MPI]) == (uint64_t)job->size);
    return answer;
}

/* Of a rank in which nothing moves, each thread of the team may be a part of the story. */
static void blame_ranks(struct answer *answer, const struct job *job, const struct rank_set *ranks)
{
    for (int with_team = 0; with_team < 2; with_team++) {
        list_each (rank, job->ranks) {
            const struct thread_dump *leader =
                rank_set_has(ranks, (*rank)->process.rank) ? leading_thread(*rank) : NULL;
            if (leader && !with_team)
                blame_for_activity(answer, leader);
            list_each (thread, (*rank)->threads)
                if (leader && with_team && thread != leader && standing_of(leader) != MOVES &&
                    standing_of(thread) > NAPS)
                    blame_for_activity(answer, thread);
        }
    }
}

struct answer *rule_attached_stopped(const struct evidence *evidence)
{
    struct rank_set stopped = {0};
    list_each (rank, evidence->job->ranks)
        if ((*rank)->attachments.count && ((*rank)->attachments.items->flags & ATTACHED_STOPPED))
            rank_set_add(&stopped, (*rank)->process.rank);
    struct answer *answer = answer_new(evidence, PROVED);
    list_each (rank, evidence->job->ranks)
        if (rank_set_has(&stopped, (*rank)->process.rank))
            blame(answer, (*rank)->process.rank, leading_thread(*rank), "stopped");
    return if_it_blames(answer);
}

/* One that waits while many work is what a master does. */
struct answer *rule_attached_not_waiting(const struct evidence *evidence)
{
    struct census census = take_census(evidence->job);
    if (rank_set_count(&census.others) > rank_set_count(&census.waiting))
        return NULL;
    struct answer *answer = answer_with(evidence, &census, LIKELY);
    fact_flag(&answer->facts, "moves", census.ranks[MOVES].ranges.count);
    blame_ranks(answer, evidence->job, &census.others);
    return if_it_blames(answer);
}

struct crowd {
    const struct thread_dump *example;
    struct rank_set ranks;
    size_t count;
};

/* The most ranks that have one stack; NULL if another stack has as many. */
static const struct crowd *largest_crowd(const struct job *job)
{
    struct likenesses likenesses = {0};
    struct map crowds = {0};
    const struct crowd *largest = NULL;
    bool is_tied = false;
    list_each (rank, job->ranks) {
        const struct thread_dump *thread = leading_thread(*rank);
        const struct call *call = thread_call(thread);
        void **place = map_place(&crowds, likeness_of(&likenesses, thread, VIEW_USER)->id,
                                 call ? call->id + 1U : 0);
        struct crowd *crowd = *place = *place ? *place : NEW(struct crowd);
        crowd->example = crowd->example ? crowd->example : thread;
        rank_set_add(&crowd->ranks, (*rank)->process.rank);
        crowd->count++;
        if (!largest || crowd == largest || crowd->count > largest->count) {
            largest = crowd;
            is_tied = false;
        } else {
            is_tied |= crowd->count == largest->count;
        }
    }
    return is_tied ? NULL : largest;
}

struct answer *rule_attached_odd_rank(const struct evidence *evidence)
{
    const struct job *job = evidence->job;
    struct census census = take_census(job);
    const struct crowd *crowd = census.is_still ? largest_crowd(job) : NULL;
    if (!crowd)
        return NULL;
    struct answer *answer = answer_with(evidence, &census, LIKELY);
    struct rank_set odd = rank_set_complement(&crowd->ranks, job->size);
    fact_ranks(&answer->facts, "crowd", crowd->ranks);
    fact_text(&answer->facts, "crowd_in", activity_name(crowd->example));
    fact_text(&answer->facts, "crowd_at", activity_where(crowd->example));
    blame_ranks(answer, job, &odd);
    return if_it_blames(answer);
}

struct answer *rule_attached_all_wait(const struct evidence *evidence)
{
    const struct job *job = evidence->job;
    struct census census = take_census(job);
    if (!census.is_still)
        return NULL;
    struct answer *answer = answer_with(evidence, &census, UNKNOWN);
    bool all_send = true;
    list_each (rank, job->ranks) {
        const struct call *call = thread_call(leading_thread(*rank));
        all_send &= call && call_class(call->id) == CLASS_SEND;
    }
    fact_flag(&answer->facts, "sends", all_send);
    fact_flag(&answer->facts, "several", job->ranks.count > 1 && !job->missing.ranges.count);
    if (job->missing.ranges.count && !census.others.ranges.count)
        answer->ranks = job->missing;
    else
        blame_ranks(answer, job, &job->dumped);
    return answer;
}

struct answer *rule_attached_moving(const struct evidence *evidence)
{
    struct census census = take_census(evidence->job);
    struct answer *answer = answer_with(evidence, &census, UNKNOWN);
    fact_ranks(&answer->facts, "moving", census.ranks[MOVES]);
    return answer;
}
