/* The rules that blame an MPI call. */
#include "format/calls.h"
#include "format/misuse.h"
#include "merge/diagnose/inquiry.h"
#include "merge/link/activity.h"
#include "merge/util/words.h"

static bool is_committing(const struct waiter *waiter, const struct misuse *misuse)
{
    if (!waiter->call || waiter->call->site != misuse->site)
        return false;
    if (misuse->kind == MISUSE_WRONG_THREAD)
        return waiter->thread->state.id != waiter->thread->rank->process.mpi_thread;
    return misuse->kind == MISUSE_OVERLAP || misuse->kind == MISUSE_CONCURRENT_COLLECTIVES;
}

const char *rule_thread_level(struct inquiry *inquiry)
{
    const char *reason = NULL;
    list_each (waiter, inquiry->waits->waiters) {
        const struct rank_dump *rank = (*waiter)->thread->rank;
        list_each (misuse, rank->misuses) {
            if (!is_committing(*waiter, misuse))
                continue;
            char deed[320];
            inquiry_blame(inquiry, *waiter);
            if (!reason)
                reason = words("%s %s.", capitalized(thread_label((*waiter)->thread)),
                               misuse_describe(misuse, &rank->process, deed, sizeof deed));
        }
    }
    if (reason)
        inquiry->verdict->advice = "Mend that first: after such a call, MPI may do anything.";
    return reason;
}

const char *rule_collective_mismatch(struct inquiry *inquiry)
{
    if (inquiry->waits->mismatches.count == 0)
        return NULL;
    /* One on a communicator where threads are stuck is likelier the cause than one that passed. */
    const struct mismatch *cause = inquiry->waits->mismatches.items;
    list_each (waiter, inquiry->core) {
        const struct meeting *meeting = (*waiter)->meeting;
        const struct mismatch *mismatch =
            meeting ? map_get(&inquiry->waits->mismatch_on, meeting->identity, 0) : NULL;
        cause = mismatch && mismatch > cause ? mismatch : cause;
    }
    list_each (one, cause->minority)
        verdict_blame_for_activity(inquiry->verdict, one->thread);
    inquiry->verdict->advice =
        "All members must make the same collective calls, in the same order. Look for a branch "
        "that depends on the rank or on its data.";
    return cause->summary;
}

static bool has_finalized(const struct job *job, int number)
{
    const struct rank_dump *rank = job_rank(job, number);
    return rank ? rank->process.mpi_state >= MPI_ENDING : rank_set_has(&job->finished, number);
}

/* Adds the finalized ranks that keep `node` from moving. Where any one of several would do, they
 * count only if no other rank is left. `seen` saves going through a shared node twice. */
static bool add_finalized(const struct job *job, const struct node *node, int self,
                          struct rank_set *ranks, struct map *seen)
{
    if (node->rank >= 0) {
        bool gone = !node->released && has_finalized(job, node->rank);
        if (gone)
            rank_set_add(ranks, node->rank);
        return gone;
    }
    const bool *known = map_get(seen, (uintptr_t)node, 0);
    if (known)
        return *known;
    struct rank_set found = {0};
    bool all = true;
    list_each (needed, node->needs)
        if ((*needed)->rank != self)
            all &= add_finalized(job, *needed, self, &found, seen);
    bool *gone = NEW(bool);
    *gone = found.ranges.count && (all || node->needs_all);
    *map_place(seen, (uintptr_t)node, 0) = gone;
    if (*gone)
        rank_set_add_all(ranks, &found);
    return *gone;
}

/* If most have left, the odd ones are the few in one more collective. */
static const char *blame_those_left_behind(struct inquiry *inquiry, const struct rank_set *gone)
{
    uint64_t gone_count = rank_set_count(gone);
    list_each (each, inquiry->stuck) {
        const struct meeting *meeting = (*each)->meeting;
        const struct call *call = (*each)->call;
        if (meeting && call && call->id != CALL_Finalize && 2 * meeting->entered < meeting->size &&
            2 * gone_count > meeting->size && meeting->absent_count == gone_count)
            inquiry_blame(inquiry, *each);
    }
    if (inquiry->verdict->culprits.count == 0)
        return NULL;
    return words("%s in one collective more than the others, which have gone on to MPI_Finalize.",
                 rank_set_count(&inquiry->verdict->ranks) == 1 ? "It is" : "They are");
}

const char *rule_early_finalize(struct inquiry *inquiry)
{
    const struct job *job = inquiry->waits->job;
    struct rank_set gone = {0};
    struct map seen = {0};
    list_each (waiter, inquiry->stuck)
        if ((*waiter)->call && (*waiter)->call->id != CALL_Finalize)
            add_finalized(job, (*waiter)->node, waiter_rank(*waiter), &gone, &seen);
    if (gone.ranges.count == 0)
        return NULL;
    inquiry->verdict->advice =
        "Make sure that all ranks agree on when to stop, and that each receive has its send.";
    const char *reason = blame_those_left_behind(inquiry, &gone);
    if (reason)
        return reason;
    list_each (range, gone.ranges) {
        for (int number = range->first; number <= range->last; number++) {
            const struct rank_dump *rank = job_rank(job, number);
            const struct thread_dump *thread =
                rank ? rank_thread(rank, rank->process.mpi_thread) : NULL;
            if (thread)
                verdict_blame_for_activity(inquiry->verdict, thread);
            else
                verdict_blame(inquiry->verdict, number, NULL, "has finished");
        }
    }
    return words("%s gone on to MPI_Finalize while others still expect more.",
                 rank_set_count(&gone) == 1 ? "It has" : "They have");
}

static const struct waiter *thread_in_collective(const struct node *rank)
{
    list_each (thread, rank->needs)
        if ((*thread)->waiter && (*thread)->waiter->meeting && (*thread)->in_core &&
            (*thread)->waiter->call->id != CALL_Finalize)
            return (*thread)->waiter;
    return NULL;
}

/* Every rank may wait for any of all the others, so the answer is kept. */
static bool has_one_in_collective(struct waits *waits, const struct node *shared)
{
    void **place = map_place(&waits->have_one_in_collective, (uintptr_t)shared, 0);
    if (!*place) {
        bool *found = *place = NEW(bool);
        list_each (peer, shared->needs)
            *found |= thread_in_collective(*peer) != NULL;
    }
    return *(bool *)*place;
}

static bool peer_has_moved_on(const struct inquiry *inquiry, const struct waiter *waiter)
{
    list_each (needed, waiter->node->needs)
        if ((*needed)->rank >= 0 ? thread_in_collective(*needed) != NULL
                                 : has_one_in_collective(inquiry->waits, *needed))
            return true;
    return false;
}

static bool has_hint(const struct inquiry *inquiry, const struct waiter *waiter)
{
    return inquiry_hint(inquiry, waiter) != NULL;
}

/* Returns the first of them. */
static const struct waiter *blame_transfers(struct inquiry *inquiry,
                                            bool (*applies)(const struct inquiry *,
                                                            const struct waiter *))
{
    const struct waiter *first = NULL;
    list_each (each, inquiry->core) {
        const struct waiter *waiter = *each;
        if (!waiter->call || waiter->meeting || waiter->lock_owner || !applies(inquiry, waiter))
            continue;
        inquiry_blame(inquiry, waiter);
        first = first ? first : waiter;
    }
    return first;
}

/* The fault may as well be the peer's, above all if no other rank has followed it. */
static const char *where_peer_is(struct waits *waits, int peer)
{
    const struct waiter *there =
        peer < 0 ? NULL : thread_in_collective(waits_rank_node(waits, peer));
    if (!there)
        return "";
    bool alone = there->meeting->entered == 1 && there->meeting->size > 2;
    return words(": rank %d is%s in %s at %s", peer, alone ? " alone" : "",
                 activity_name(there->thread), activity_where(there->thread));
}

const char *rule_lost_message(struct inquiry *inquiry)
{
    /* A message with the wrong tag says more than a peer that is merely elsewhere. */
    const struct waiter *first = blame_transfers(inquiry, has_hint);
    bool moved_on = !first;
    first = first ? first : blame_transfers(inquiry, peer_has_moved_on);
    if (!first)
        return NULL;
    if (first->blockers.count == 0) {
        inquiry->verdict->advice = "Compare the groups and the order of the calls on the window, "
                                   "and the conditions under which each side makes them.";
        return "Its partner on the window has moved on without the matching call.";
    }
    inquiry->verdict->advice = "Compare the peer, tag and communicator on both sides, and the "
                               "conditions under which each side makes its call.";
    const struct message *lacking = first->blockers.items;
    const char *where = where_peer_is(inquiry->waits, lacking->peer);
    if (lacking->sends)
        return words("The receiver has moved on without a matching receive%s.", where);
    return moved_on ? words("The sender has moved on without a matching send%s.", where)
                    : "No send matches the receive.";
}
