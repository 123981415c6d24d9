/* The rules, in order of priority. Each returns its reason, or NULL if it does not apply. */
#include "format/calls.h"
#include "format/misuse.h"
#include "merge/diagnose/blame.h"
#include "merge/link/activity.h"
#include "merge/symbolize/symbolize.h"
#include "merge/util/words.h"

typedef LIST(struct waiter *) waiter_list;

struct inquiry {
    struct verdict *verdict;
    struct waits *waits;
    waiter_list stuck;
    waiter_list core; /* those that the others only wait behind */
};

static int rank_of(const struct waiter *waiter)
{
    return waiter->thread->rank->process.rank;
}

static const char *where_is(const struct thread_dump *thread)
{
    struct trace trace = trace_of(thread, VIEW_USER);
    const struct place *place = activity_place(thread, &trace);
    return place ? place_where(place) : "an unknown place";
}

static void find_at(struct verdict *verdict, const char *kind, const struct thread_dump *thread,
                    const char *summary)
{
    struct trace trace = trace_of(thread, VIEW_USER);
    verdict_find(verdict, kind, thread, activity_place(thread, &trace), summary);
}

static const char *broken_thread_level(struct inquiry *inquiry)
{
    const char *reason = NULL;
    list_each (each, inquiry->waits->waiters) {
        const struct waiter *waiter = *each;
        const struct rank_dump *rank = waiter->thread->rank;
        list_each (misuse, rank->misuses) {
            bool harmful = misuse->kind == MISUSE_WRONG_THREAD || misuse->kind == MISUSE_OVERLAP ||
                           misuse->kind == MISUSE_CONCURRENT_COLLECTIVES;
            if (!harmful || !waiter->call || waiter->call->site != misuse->site ||
                (misuse->kind == MISUSE_WRONG_THREAD &&
                 waiter->thread->state.id == rank->process.mpi_thread))
                continue;
            char deed[320];
            verdict_blame_for_activity(inquiry->verdict, waiter->thread);
            reason =
                words("A thread %s.", misuse_describe(misuse, &rank->process, deed, sizeof deed));
        }
    }
    if (reason)
        inquiry->verdict->advice = "Mend that first: after such a call, MPI may do anything.";
    return reason;
}

static const char *collective_mismatch(struct inquiry *inquiry)
{
    list_each (mismatch, inquiry->waits->mismatches) {
        bool matters = !mismatch->only_operation;
        list_each (waiter, inquiry->stuck)
            matters |= (*waiter)->meeting && (*waiter)->meeting->identity == mismatch->identity &&
                       (*waiter)->meeting->node->needs.count == 0;
        if (!matters)
            continue;
        list_each (one, mismatch->minority)
            verdict_blame_for_activity(inquiry->verdict, one->thread);
        inquiry->verdict->advice =
            "All members must make the same collective calls, in the same order. Look "
            "for a branch that depends on the rank or on its data.";
        return mismatch->summary;
    }
    return NULL;
}

static void blame_if_finalized(struct inquiry *inquiry, const struct node *node)
{
    const struct job *job = inquiry->waits->job;
    const struct rank_dump *rank = node->rank >= 0 ? job_rank(job, node->rank) : NULL;
    const struct thread_dump *thread = rank ? rank_thread(rank, rank->process.mpi_thread) : NULL;
    if (node->rank < 0 || node->released || rank_set_has(&inquiry->verdict->ranks, node->rank))
        return;
    if (!rank)
        verdict_blame(inquiry->verdict, node->rank, NULL, "has finished");
    else if (rank->process.mpi_state >= MPI_ENDING && thread)
        verdict_blame_for_activity(inquiry->verdict, thread);
}

static const char *early_finalize(struct inquiry *inquiry)
{
    struct map visited = {0};
    list_each (each, inquiry->stuck) {
        const struct waiter *waiter = *each;
        if (!waiter->call || waiter->call->id == CALL_Finalize)
            continue;
        list_each (needed, waiter->node->needs) {
            blame_if_finalized(inquiry, *needed);
            void **seen = map_place(&visited, (uintptr_t)*needed, 0);
            for (size_t i = 0; !*seen && (*needed)->rank < 0 && i < (*needed)->needs.count; i++)
                blame_if_finalized(inquiry, (*needed)->needs.items[i]);
            *seen = *needed;
        }
    }
    if (inquiry->verdict->culprits.count == 0)
        return NULL;
    inquiry->verdict->advice =
        "Make sure that all ranks agree on when to stop, and that each send has its receive.";
    return words("%s gone on to MPI_Finalize while others still expect more.",
                 rank_set_count(&inquiry->verdict->ranks) == 1 ? "It has" : "They have");
}

static bool waits_at(const struct waiter *waiter, enum wait_kind kind)
{
    return waiter->doing == DOING_WAIT && waiter->thread->state.wait == kind;
}

static const char *missed_barrier(struct inquiry *inquiry)
{
    const char *reason = NULL;
    list_each (each, inquiry->stuck) {
        const struct waiter *skipper = *each;
        for (size_t i = 0; waits_at(skipper, WAIT_REGION_END) && i < skipper->node->needs.count;
             i++) {
            const struct waiter *other = skipper->node->needs.items[i]->waiter;
            if (!waits_at(other, WAIT_BARRIER) ||
                thread_team(other->thread) != thread_team(skipper->thread))
                continue;
            const char *text =
                words("%s has reached the end of its region without the barrier at %s, where "
                      "its team waits.",
                      capitalized(thread_label(skipper->thread)), where_is(other->thread));
            reason = reason ? reason : text;
            verdict_blame_for_activity(inquiry->verdict, skipper->thread);
            verdict_blame_for_activity(inquiry->verdict, other->thread);
            struct trace trace = trace_of(other->thread, VIEW_USER);
            verdict_find(inquiry->verdict, "barrier-missed", skipper->thread,
                         activity_place(other->thread, &trace), text);
        }
    }
    if (reason)
        inquiry->verdict->advice =
            "All threads of a team must reach each barrier, also the one that ends a loop. "
            "Look above it for a return or a branch that only some threads take.";
    return reason;
}

static const char *lock_cycle(struct inquiry *inquiry)
{
    const char *reason = NULL;
    list_each (each, inquiry->stuck) {
        const struct waiter *waiter = *each;
        const struct thread_dump *owner = waiter->lock_owner;
        const struct waiter *holder = owner ? waits_waiter(inquiry->waits, owner) : NULL;
        if (!owner || (holder && !waiter->node->in_core))
            continue;
        struct trace trace = trace_of(owner, VIEW_USER);
        const char *text = words("%s holds %s, taken at %s, and is %s%s; %s waits for it at %s.",
                                 capitalized(thread_label(owner)), wait_words(waiter->lock->kind),
                                 place_where(symbolize_call_site(owner->rank, waiter->lock->site)),
                                 thread_doing(owner) == DOING_MPI ? "in " : "",
                                 activity_words(owner, &trace, DETAIL_BARE),
                                 owner->rank == waiter->thread->rank ? thread_label(waiter->thread)
                                                                     : thread_words(waiter->thread),
                                 where_is(waiter->thread));
        reason = reason ? reason : text;
        verdict_blame_for_activity(inquiry->verdict, owner);
        if (waiter->lock->kind < WAIT_WINDOW_SHARED)
            find_at(inquiry->verdict, "lock-cycle", owner, text);
        if (!inquiry->verdict->advice)
            inquiry->verdict->advice =
                !holder ? "Release the lock on every path."
                : holder->call
                    ? "Do not block in MPI while holding a lock: post a "
                      "nonblocking call under it, and wait outside."
                    : "Take locks in one order everywhere, and hold none across a barrier.";
    }
    for (size_t i = 0; reason && i < inquiry->core.count; i++)
        if (inquiry->core.items[i]->lock_owner &&
            rank_set_has(&inquiry->verdict->ranks, rank_of(inquiry->core.items[i])))
            verdict_blame_for_activity(inquiry->verdict, inquiry->core.items[i]->thread);
    return reason;
}

/* The first of the team's unstarted tasks, if none of its threads is free to start one. */
static const struct scope *starved_task(const struct waiter *waiter, size_t *count)
{
    const struct rank_dump *rank = waiter->thread->rank;
    const struct scope *team = thread_team(waiter->thread);
    list_each (thread, rank->threads)
        if (!team ||
            (thread_belongs_to(thread, team) && !thread_call(thread) &&
             (thread_doing(thread) != DOING_WAIT || thread->state.wait <= WAIT_REGION_END)))
            return NULL;
    const struct scope *first = NULL;
    list_each (task, rank->referents.scopes) {
        if (team && task->state == SCOPE_CREATED && task->team == team->index) {
            first = first && first->id < task->id ? first : task;
            ++*count;
        }
    }
    return first;
}

static const char *task_starvation(struct inquiry *inquiry)
{
    const char *reason = NULL;
    list_each (each, inquiry->core) {
        const struct waiter *waiter = *each;
        size_t count = 0;
        const struct scope *task = waiter->call ? starved_task(waiter, &count) : NULL;
        if (!task)
            continue;
        const struct place *site = symbolize_construct(waiter->thread->rank, task);
        const char *text =
            words("All threads of the team are blocked, while %s created at %s cannot start.",
                  count == 1 && task->kind == SCOPE_TASK ? "a task" : "tasks", place_where(site));
        reason = reason ? reason : text;
        verdict_blame_for_activity(inquiry->verdict, waiter->thread);
        verdict_find(inquiry->verdict, "task-starvation", waiter->thread, site, text);
    }
    if (reason)
        inquiry->verdict->advice =
            "A task that blocks in MPI keeps its thread. Post sends before receives, or "
            "use nonblocking calls and wait outside the tasks.";
    return reason;
}

static const char *first_hint(const struct inquiry *inquiry, const struct waiter *waiter)
{
    const char *hint = NULL;
    for (size_t i = 0; !hint && i < waiter->blockers.count; i++)
        hint = message_hint(&inquiry->waits->messages, &waiter->blockers.items[i]);
    return hint;
}

static bool peer_has_moved_on(const struct inquiry *inquiry, const struct waiter *waiter)
{
    list_each (needed, waiter->node->needs) {
        const node_list peers = (*needed)->rank >= 0 ? (node_list){needed, 1, 1} : (*needed)->needs;
        list_each (peer, peers)
            list_each (thread, (*peer)->needs)
                if ((*thread)->waiter && (*thread)->waiter->meeting && (*thread)->in_core)
                    return true;
    }
    return first_hint(inquiry, waiter) != NULL;
}

static const char *lost_message(struct inquiry *inquiry)
{
    bool receives = false;
    /* A message with the wrong tag says more than a peer that is merely elsewhere. */
    for (int with_hint = 1; with_hint >= 0 && inquiry->verdict->culprits.count == 0; with_hint--) {
        list_each (each, inquiry->core) {
            const struct waiter *waiter = *each;
            if (!waiter->call || waiter->meeting || waiter->lock_owner ||
                !(with_hint ? first_hint(inquiry, waiter) != NULL
                            : peer_has_moved_on(inquiry, waiter)))
                continue;
            receives |= waiter->blockers.count && !waiter->blockers.items[0].sends;
            verdict_blame_for_activity(inquiry->verdict, waiter->thread);
        }
    }
    if (inquiry->verdict->culprits.count == 0)
        return NULL;
    inquiry->verdict->advice =
        "Compare the peer, tag and communicator on both sides, and the conditions under "
        "which each side makes its call.";
    return receives ? "The message that it waits for was not sent, and the peer has moved on."
                    : "Its peer has moved on without the matching call.";
}

/* Between collectives on different communicators, the smaller party is the odd one out. */
static const char *whole_cycle(struct inquiry *inquiry)
{
    const struct meeting *largest = NULL;
    bool tied = false;
    bool all_meet = true;
    bool all_send = true;
    bool in_mpi = false;
    list_each (each, inquiry->core) {
        const struct waiter *waiter = *each;
        if (!waiter->call)
            continue;
        in_mpi = true;
        all_meet &= waiter->meeting != NULL;
        all_send &= waiter->blockers.count && waiter->blockers.items[0].sends;
        if (waiter->meeting && (!largest || waiter->meeting->waiting > largest->waiting)) {
            largest = waiter->meeting;
            tied = false;
        }
        tied |= waiter->meeting && waiter->meeting != largest &&
                waiter->meeting->waiting == largest->waiting;
    }
    for (int pass = 0; pass < 3 && inquiry->verdict->culprits.count == 0; pass++) {
        const waiter_list *suspects = pass < 2 ? &inquiry->core : &inquiry->stuck;
        list_each (each, *suspects)
            if (pass > 0 || ((*each)->call && !(all_meet && !tied && (*each)->meeting == largest)))
                verdict_blame_for_activity(inquiry->verdict, (*each)->thread);
    }
    inquiry->verdict->advice =
        !in_mpi ? "Break the cycle at any one of these waits."
        : all_meet
            ? "Make collective calls in the same order on all ranks, across communicators too."
        : all_send ? "A send may block until it is received. Use MPI_Sendrecv, or post the "
                     "receives first with MPI_Irecv."
                   : "Use MPI_Sendrecv or nonblocking calls, so that nobody has to go first.";
    return in_mpi && all_meet
               ? "The ranks are in different collectives, and each waits for the others."
               : "Each waits for the next, in a cycle.";
}

const char *blame_the_stuck(struct verdict *verdict, struct waits *waits)
{
    static const char *(*const rules[])(struct inquiry *) = {
        broken_thread_level, collective_mismatch, early_finalize, missed_barrier,
        lock_cycle,          task_starvation,     lost_message,   whole_cycle};
    struct inquiry inquiry = {.verdict = verdict, .waits = waits};
    list_each (waiter, waits->waiters) {
        if (!(*waiter)->node->released)
            list_add(inquiry.stuck, *waiter);
        if ((*waiter)->node->in_core)
            list_add(inquiry.core, *waiter);
    }
    /* A call beyond the thread level can hang MPI where the graph sees nothing wrong. */
    bool anyone_runs = false;
    list_each (waiter, waits->waiters)
        anyone_runs |= !waiter_is_waiting(*waiter);
    if (inquiry.stuck.count == 0)
        return anyone_runs ? NULL : broken_thread_level(&inquiry);

    const char *reason = NULL;
    for (size_t i = 0; !reason; i++)
        reason = rules[i](&inquiry);
    const char *hint = NULL;
    for (size_t i = 0; !hint && i < inquiry.stuck.count; i++)
        hint = first_hint(&inquiry, inquiry.stuck.items[i]);
    return hint ? words("%s Hint: %s.", reason, hint) : reason;
}
