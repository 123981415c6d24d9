/* The rules for a job in which all can move in the end: they blame those whom the rest wait for. */
#include "merge/evidence/meetings.h"
#include "merge/link/blockage.h"
#include "merge/read/hosts.h"
#include "merge/rules/collectives.h"

/* NULL if it blames nobody. */
static struct answer *with_state(struct answer *answer)
{
    if (answer->culprits.count)
        fact_text(&answer->facts, "state", work_state_words(answer->culprits.items[0].thread));
    return if_it_blames(answer);
}

struct answer *rule_slow_work(const struct evidence *evidence)
{
    const struct waits *waits = evidence_waits(evidence);
    struct answer *answer = answer_new(evidence, PROVED);
    node_list needed = waits_needed(waits);
    list_each (node, needed)
        if (node_is_running(*node))
            blame_for_activity(answer, node_waiter(*node)->thread);
    if (!with_state(answer))
        return NULL;
    fact_ranks(&answer->facts, "waiting", waits_waiting_ranks(waits, &answer->ranks));
    fact_text(&answer->facts, "thread_name", thread_label(answer->culprits.items[0].thread));
    return answer;
}

struct answer *rule_slow_callback(const struct evidence *evidence)
{
    struct answer *answer = answer_new(evidence, PROVED);
    list_each (waiter, evidence_waits(evidence)->waiters)
        if ((*waiter)->call && thread_is_in_callback((*waiter)->thread))
            blame_for_activity(answer, (*waiter)->thread);
    return if_it_blames(answer);
}

struct answer *rule_unequal_sizes(const struct evidence *evidence)
{
    const struct waits *waits = evidence_waits(evidence);
    list_each (mismatch, waits->size_mismatches)
        if (somebody_waits_in(waits, mismatch->identity, mismatch->number))
            return if_it_blames(blame_minority(evidence, mismatch));
    return NULL;
}

static struct rank_set partners_of_all(struct waits *waits)
{
    struct rank_set partners = {0};
    struct map seen = {0};
    list_each (each, waits->waiters) {
        const struct meeting *meeting = (*each)->holdup->under_way;
        rank_set_add_all(&partners, &(*each)->holdup->partners);
        if (!meeting || map_get(&seen, meeting->identity, 0))
            continue;
        *map_place(&seen, meeting->identity, 0) = *each;
        const member_list *members = members_of(waits, meeting->identity);
        list_each (member, *members)
            rank_set_add(&partners, member->number);
    }
    return partners;
}

static bool is_in_mpi(const struct rank_dump *rank)
{
    list_each (thread, rank->threads)
        if (thread_call(thread))
            return true;
    return false;
}

/* Most MPIs move data only while both sides are inside them. */
struct answer *rule_no_progress(const struct evidence *evidence)
{
    struct waits *waits = evidence_waits(evidence);
    struct rank_set partners = partners_of_all(waits);
    struct answer *answer = answer_new(evidence, LIKELY);
    list_each (waiter, waits->waiters)
        if (!waiter_is_waiting(*waiter) && rank_set_has(&partners, waiter_rank(*waiter)) &&
            !is_in_mpi((*waiter)->thread->rank))
            blame_for_activity(answer, (*waiter)->thread);
    return with_state(answer);
}

static bool waits_for_unknown(const struct waiter *waiter)
{
    return waiter->call && (waiter->call->flags & CALL_UNKNOWN_REQUEST) && waiter->node->moves;
}

/* Such a request has no peer that we know of, so the ranks that are still at work are a guess. */
struct answer *rule_unknown_request(const struct evidence *evidence)
{
    const struct waits *waits = evidence_waits(evidence);
    bool any = false;
    list_each (waiter, waits->waiters)
        any |= waits_for_unknown(*waiter);
    if (!any)
        return NULL;
    struct answer *answer = answer_new(evidence, UNKNOWN);
    list_each (waiter, waits->waiters)
        if (!waiter_is_waiting(*waiter) && !is_in_mpi((*waiter)->thread->rank))
            blame_for_activity(answer, (*waiter)->thread);
    if (with_state(answer)) {
        fact_flag(&answer->facts, "running", true);
        return answer;
    }
    list_each (waiter, waits->waiters)
        if (waits_for_unknown(*waiter))
            blame_for_activity(answer, (*waiter)->thread);
    return answer;
}

static bool may_yet_end(const struct waiter *waiter)
{
    return waiter_is_waiting(waiter) &&
           (waiter->node->moves ||
            (waiter->holdup->meeting && waiter->holdup->meeting->node->moves));
}

/* What is left is a transfer or a collective that is under way, a lock whose owner was not
 * recorded, or a task that is detached. */
struct answer *rule_unexplained_wait(const struct evidence *evidence)
{
    struct answer *answer = answer_new(evidence, UNKNOWN);
    bool in_mpi = false;
    bool at_lock = false;
    bool on_file = false;
    list_each (each, evidence_waits(evidence)->waiters) {
        const struct thread_dump *thread = (*each)->thread;
        if (!may_yet_end(*each))
            continue;
        blame_for_activity(answer, thread);
        in_mpi |= (*each)->call != NULL;
        const struct comm *comm =
            (*each)->call ? rank_comm(thread->rank, (*each)->call->comm) : NULL;
        on_file |= comm && comm->kind == COMM_FILE;
        at_lock |= thread_waits_at(thread, WAIT_CRITICAL) || thread_waits_at(thread, WAIT_LOCK) ||
                   thread_waits_at(thread, WAIT_NEST_LOCK);
    }
    fact_flag(&answer->facts, "in_mpi", in_mpi);
    fact_flag(&answer->facts, "on_file", on_file);
    fact_flag(&answer->facts, "across_hosts", in_mpi && job_placement(evidence->job).count > 1);
    fact_flag(&answer->facts, "at_lock", at_lock);
    return if_it_blames(answer);
}
