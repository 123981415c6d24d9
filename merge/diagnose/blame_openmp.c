/* The rules that blame a barrier, a lock or the want of a free thread. */
#include "format/calls.h"
#include "merge/diagnose/inquiry.h"
#include "merge/link/activity.h"
#include "merge/symbolize/symbolize.h"
#include "merge/util/words.h"

static const struct waiter *teammate_at_barrier(const struct waiter *waiter)
{
    list_each (needed, waiter->node->needs) {
        const struct waiter *other = (*needed)->waiter;
        if (thread_waits_at(other->thread, WAIT_BARRIER) &&
            thread_team(other->thread) == thread_team(waiter->thread))
            return other;
    }
    return NULL;
}

const char *rule_missed_barrier(struct inquiry *inquiry)
{
    const char *reason = NULL;
    list_each (each, inquiry->stuck) {
        const struct thread_dump *skipper = (*each)->thread;
        const struct waiter *other =
            thread_waits_at(skipper, WAIT_REGION_END) ? teammate_at_barrier(*each) : NULL;
        if (!other)
            continue;
        struct rank_set past = teammates_at(skipper);
        struct rank_set waiting = teammates_at(other->thread);
        const char *text =
            words("%s reached the end of the region without the barrier at %s, where %s wait%s.",
                  capitalized(rank_set_phrase(&past, "thread")), activity_where(other->thread),
                  rank_set_phrase(&waiting, "thread"), rank_set_count(&waiting) == 1 ? "s" : "");
        reason = reason ? reason : text;
        bool few_wait = rank_set_count(&waiting) < rank_set_count(&past);
        inquiry_blame(inquiry, few_wait ? other : *each);
        inquiry_blame(inquiry, few_wait ? *each : other);
        verdict_find(inquiry->verdict, "barrier-missed", skipper, activity_site(other->thread),
                     text);
    }
    if (reason)
        inquiry->verdict->advice =
            "All threads of a team must reach each barrier, also the one that ends a loop. "
            "Look above it for a return or a branch that only some threads take.";
    return reason;
}

static const char *lock_words(const struct waiter *waiter)
{
    const struct thread_dump *owner = waiter->lock_owner;
    const char *holds = words("%s holds %s, taken at %s", capitalized(thread_label(owner)),
                              wait_words(waiter->lock->kind),
                              place_where(symbolize_call_site(owner->rank, waiter->lock->site)));
    if (owner == waiter->thread)
        return words("%s, and asks for it again at %s.", holds, activity_where(owner));
    enum doing doing = thread_doing(owner);
    return words("%s, and %s; %s waits for it at %s.", holds,
                 doing == DOING_EXITED ? "has exited"
                 : doing == DOING_IDLE ? "has left its region"
                 : doing == DOING_WAIT ? words("waits at %s", wait_words(owner->state.wait))
                                       : words("%s %s", doing == DOING_MPI ? "blocks in" : "polls",
                                               activity_name(owner)),
                 owner->rank == waiter->thread->rank ? thread_label(waiter->thread)
                                                     : thread_words(waiter->thread),
                 activity_where(waiter->thread));
}

static const char *lock_advice(const struct waiter *waiter, const struct waiter *holder)
{
    if (holder == waiter)
        return "Release it before taking it again, or use a nested lock.";
    if (!holder || thread_waits_at(holder->thread, WAIT_REGION_END))
        return "Release the lock on every path, as often as it was taken.";
    if (holder->lock_owner)
        return "Take locks in one order everywhere.";
    if (holder->call)
        return "Do not block in MPI while holding a lock: post a nonblocking call under it, and "
               "wait outside.";
    return "Release the lock before waiting for other threads or for tasks.";
}

/* Each rank's first lock speaks for it. */
static const char *blame_locks(struct inquiry *inquiry,
                               bool (*applies)(const struct waiter *, const struct waiter *holder))
{
    const char *reason = NULL;
    waiter_list blocked = {0};
    list_each (each, inquiry->stuck) {
        const struct waiter *waiter = *each;
        const struct thread_dump *owner = waiter->lock_owner;
        const struct waiter *holder = owner ? waits_waiter(inquiry->waits, owner) : NULL;
        if (!owner || !applies(waiter, holder))
            continue;
        bool is_new = !rank_set_has(&inquiry->verdict->ranks, owner->rank->process.rank);
        if (is_new && waiter->lock->kind < WAIT_WINDOW_SHARED)
            verdict_find(inquiry->verdict, "lock-cycle", owner, activity_site(owner),
                         lock_words(waiter));
        if (!reason) {
            reason = lock_words(waiter);
            inquiry->verdict->advice = lock_advice(waiter, holder);
        }
        verdict_blame_for_activity(inquiry->verdict, owner);
        list_add(blocked, *each);
    }
    list_each (waiter, blocked)
        if (rank_set_has(&inquiry->verdict->ranks, waiter_rank(*waiter)))
            inquiry_blame(inquiry, *waiter);
    return reason;
}

static bool closes_cycle(const struct waiter *waiter, const struct waiter *holder)
{
    return !holder || waiter->node->in_core;
}

const char *rule_lock_in_cycle(struct inquiry *inquiry)
{
    return blame_locks(inquiry, closes_cycle);
}

static bool is_held_in_mpi(const struct waiter *waiter, const struct waiter *holder)
{
    (void)waiter;
    return holder && holder->call && holder->node->in_core;
}

/* Under MPI_THREAD_FUNNELED the graph lets no other thread end an MPI wait, so a lock that keeps
 * one out is on no cycle. The program may mean it to call MPI all the same. */
const char *rule_lock_beside_cycle(struct inquiry *inquiry)
{
    return blame_locks(inquiry, is_held_in_mpi);
}

static bool could_take_any_task(const struct thread_dump *thread)
{
    return thread_doing(thread) == DOING_WORK || thread_waits_at(thread, WAIT_BARRIER) ||
           thread_waits_at(thread, WAIT_REGION_END);
}

/* A creator that waits for its tasks would run this one, were its dependences met. */
static bool is_held_back(const struct rank_dump *rank, const struct scope *task)
{
    const struct thread_dump *creator = rank_thread(rank, task->creator);
    return creator && creator->state.scope == task->parent &&
           (thread_waits_at(creator, WAIT_TASKWAIT) || thread_waits_at(creator, WAIT_TASKGROUP) ||
            thread_waits_at(creator, WAIT_DEPEND));
}

/* The first of the team's unstarted tasks, if none of its threads is free to start one. */
static const struct scope *starved_task(const struct waiter *waiter, size_t *count)
{
    const struct rank_dump *rank = waiter->thread->rank;
    const struct scope *team = thread_team(waiter->thread);
    if (!team)
        return NULL;
    list_each (thread, rank->threads)
        if (thread_team(thread) == team && could_take_any_task(thread))
            return NULL;
    const struct scope *first = NULL;
    list_each (task, rank->referents.scopes) {
        if (task->state == SCOPE_CREATED && task->team == team->index &&
            !is_held_back(rank, task)) {
            first = first && first->id < task->id ? first : task;
            ++*count;
        }
    }
    return first;
}

const char *rule_task_starvation(struct inquiry *inquiry)
{
    const char *reason = NULL;
    list_each (each, inquiry->core) {
        const struct waiter *waiter = *each;
        size_t count = 0;
        const struct scope *task = waiter->call ? starved_task(waiter, &count) : NULL;
        if (!task)
            continue;
        const struct place *site = symbolize_construct(waiter->thread->rank, task);
        const char *tasks = task->kind != SCOPE_TASK ? "the tasks"
                            : count == 1             ? "the task"
                                                     : words("%zu tasks, the first", count);
        const char *text = words("All threads of the team are blocked, so none can start %s "
                                 "created at %s.",
                                 tasks, place_where(site));
        reason = reason ? reason : text;
        inquiry_blame(inquiry, waiter);
        verdict_find(inquiry->verdict, "task-starvation", waiter->thread, site, text);
    }
    if (reason)
        inquiry->verdict->advice = "A task that blocks in MPI keeps its thread. Post sends before "
                                   "receives, or use nonblocking calls and wait outside the tasks.";
    return reason;
}
