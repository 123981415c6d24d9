/* Tries the rules in their order of priority. The last one always applies. */
#include "format/calls.h"
#include "merge/diagnose/blame.h"
#include "merge/diagnose/inquiry.h"
#include "merge/link/activity.h"
#include "merge/symbolize/mpi_site.h"
#include "merge/util/words.h"

void inquiry_blame(struct inquiry *inquiry, const struct waiter *waiter)
{
    const struct thread_dump *thread = waiter->thread;
    size_t count = waiter->blockers.count;
    if (count == 0 || !waiter->call || waiter->call->requests < 2) {
        verdict_blame_for_activity(inquiry->verdict, thread);
        return;
    }
    const struct call *first = &waiter->blockers.items[0].call;
    const char *others =
        count == 1 ? "" : words(", %s %zu more", waiter->node->needs_all ? "and" : "or", count - 1);
    verdict_blame(inquiry->verdict, waiter_rank(waiter), thread,
                  words("%s%s on %u requests, held up by %s (%s)%s",
                        waiter->doing == DOING_POLLING ? "polling " : "",
                        call_name(waiter->call->id, false), waiter->call->requests,
                        call_words(thread->rank, &thread->rank->referents, first, DETAIL_EXACT),
                        place_where(symbolize_mpi_site(thread->rank, first->site, first->id)),
                        others));
}

const char *inquiry_hint(const struct inquiry *inquiry, const struct waiter *waiter)
{
    const char *hint = NULL;
    for (size_t i = 0; !hint && i < waiter->blockers.count; i++)
        hint = message_hint(&inquiry->waits->messages, &waiter->blockers.items[i]);
    return hint;
}

/* NULL if two are as large. */
static const struct meeting *largest_meeting(const waiter_list *waiters)
{
    const struct meeting *largest = NULL;
    bool tied = false;
    list_each (waiter, *waiters) {
        const struct meeting *meeting = (*waiter)->meeting;
        if (meeting == largest || (largest && meeting->waiting < largest->waiting))
            continue;
        tied = largest && meeting->waiting == largest->waiting;
        largest = meeting;
    }
    return tied ? NULL : largest;
}

/* Between collectives on different communicators, the smaller party is the odd one out. */
static const char *blame_crossed_collectives(struct inquiry *inquiry, const waiter_list *in_mpi)
{
    const struct meeting *largest = largest_meeting(in_mpi);
    list_each (waiter, *in_mpi)
        if ((*waiter)->meeting != largest)
            inquiry_blame(inquiry, *waiter);
    if (inquiry->verdict->culprits.count == 0)
        return NULL;
    inquiry->verdict->advice =
        "Make collective calls in the same order on all ranks, across communicators too.";
    return "The ranks are in collectives on different communicators, which wait for each other.";
}

static const char *rule_whole_cycle(struct inquiry *inquiry)
{
    waiter_list in_mpi = {0};
    bool all_meet = true;
    bool all_send = true;
    list_each (each, inquiry->core) {
        const struct waiter *waiter = *each;
        /* Had a rank finalized too early, that rule would have applied. */
        if (!waiter->call || waiter->call->id == CALL_Finalize)
            continue;
        list_add(in_mpi, *each);
        all_meet &= waiter->meeting != NULL;
        all_send &= waiter->blockers.count && waiter->blockers.items[0].sends;
    }
    const char *reason = all_meet ? blame_crossed_collectives(inquiry, &in_mpi) : NULL;
    if (reason)
        return reason;
    const waiter_list *cycle = in_mpi.count          ? &in_mpi
                               : inquiry->core.count ? &inquiry->core
                                                     : &inquiry->stuck;
    list_each (waiter, *cycle)
        inquiry_blame(inquiry, *waiter);
    inquiry->verdict->advice =
        all_meet   ? "Break the cycle at any one of these waits."
        : all_send ? "A send may block until it is received. Use MPI_Sendrecv, or post the "
                     "receives first with MPI_Irecv."
                   : "Use MPI_Sendrecv or nonblocking calls, so that nobody has to go first.";
    return inquiry->core.count == 1 ? "It waits for itself."
                                    : "Each waits for the next, in a cycle.";
}

const char *blame_the_stuck(struct verdict *verdict, struct waits *waits)
{
    static const char *(*const rules[])(struct inquiry *) = {
        rule_thread_level,   rule_collective_mismatch, rule_early_finalize,
        rule_missed_barrier, rule_lock_in_cycle,       rule_task_starvation,
        rule_lost_message,   rule_lock_beside_cycle,   rule_whole_cycle,
    };
    struct inquiry inquiry = {.verdict = verdict, .waits = waits};
    bool anyone_runs = false;
    list_each (waiter, waits->waiters) {
        anyone_runs |= !waiter_is_waiting(*waiter);
        if (!(*waiter)->node->released)
            list_add(inquiry.stuck, *waiter);
        if ((*waiter)->node->in_core)
            list_add(inquiry.core, *waiter);
    }
    /* A call beyond the thread level can hang MPI where the graph sees nothing wrong. */
    if (inquiry.stuck.count == 0)
        return anyone_runs ? NULL : rule_thread_level(&inquiry);

    const char *reason = NULL;
    for (size_t i = 0; !reason; i++)
        reason = rules[i](&inquiry);
    const char *hint = NULL;
    for (size_t i = 0; !hint && i < inquiry.stuck.count; i++)
        hint = inquiry_hint(&inquiry, inquiry.stuck.items[i]);
    return hint ? words("%s Hint: %s.", reason, hint) : reason;
}
