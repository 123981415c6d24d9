#include "merge/evidence/waits_locks.h"

#include <float.h>

#include "merge/evidence/premises.h"
#include "merge/link/blockage.h"
#include "merge/read/twins.h"
#include "merge/util/intern.h"
#include "merge/util/words.h"

/* A waiter needs all holders, so to leave some out only makes it likelier to move. */
enum { HOLDS_TRIED = 256, HOLDERS_LINKED = 4 };

#define OLDEST_HOLD_SECONDS 3.0

struct hold {
    const struct rank_dump *rank;
    const struct file_lock *lock;
};

typedef LIST(struct hold) hold_list;

struct builder {
    struct waits *waits;
    struct map anyone; /* a node for each rank that was asked for */
    bool has_holds;
    struct map holds; /* a hold_list by file and host, and by file and 0 */
    bool has_tids;
    struct map tids; /* threads by host and tid; the builder itself where two have the same */
};

/* NULL unless it has slept for a while, and will until someone acts. MPI's and OpenMP's own
 * threads are not in the graph, and may end the waits of those libraries. */
static const struct blockage *lasting_wait(const struct thread_dump *thread)
{
    const struct blockage *blockage = thread_blockage(thread);
    return blockage && blockage->kind >= BLOCKAGE_FILE_LOCK && blockage->kind != BLOCKAGE_FUTEX &&
                   !(blockage->flags & (BLOCKAGE_TIMED | BLOCKAGE_INTERRUPTIBLE)) &&
                   blockage->seconds >= LEAST_STILL_SECONDS &&
                   (blockage->owner || !thread_waits_for_a_runtime(thread))
               ? blockage
               : NULL;
}

bool thread_is_dormant(const struct thread_dump *thread)
{
    const struct blockage *blockage = lasting_wait(thread);
    return blockage && blockage->kind >= BLOCKAGE_RWLOCK && !blockage->owner &&
           !(blockage->flags & BLOCKAGE_SHARED);
}

/* Its waiter, made now if it was a bystander; NULL if it can have no part. */
static struct waiter *enlist(struct waits *waits, const struct thread_dump *thread)
{
    struct waiter *waiter = waits_waiter(waits, thread);
    if (waiter || !waits_has_rank(waits, thread->rank) || thread_doing(thread) != DOING_WORK ||
        thread_is_helper(thread))
        return waiter;
    return waits_add_bystander(waits, thread);
}

/* Whoever wakes a dormant bystander has moved first, so that one adds nothing. */
static struct node *anyone_in(struct builder *builder, const struct rank_dump *rank)
{
    struct waits *waits = builder->waits;
    struct node *node = map_get(&builder->anyone, (uintptr_t)rank, 0);
    if (node)
        return node;
    if (!waits_has_rank(waits, rank))
        return waits_rank_node(waits, rank->process.rank);
    node = *map_place(&builder->anyone, (uintptr_t)rank, 0) = graph_add(&waits->graph, false);
    list_each (thread, rank->threads) {
        const struct waiter *waiter =
            thread_is_dormant(thread) ? waits_waiter(waits, thread) : enlist(waits, thread);
        if (waiter)
            node_needs(&waits->graph, node, waiter->node);
    }
    return node;
}

static uint64_t host_of(const struct rank_dump *rank)
{
    return intern_text(0, rank->process.host) + 1;
}

/* For a lock in memory that ranks share. In containers, two can have the same tid. */
static const struct thread_dump *thread_on_host(struct builder *builder, uint64_t host, int32_t tid)
{
    list_each (rank, *job_every_rank(builder->waits->job)) {
        if (builder->has_tids)
            break;
        list_each (thread, (*rank)->threads) {
            void **place = map_place(&builder->tids, host_of(*rank), (uint32_t)thread->state.tid);
            *place = *place ? builder : (void *)thread;
        }
    }
    builder->has_tids = true;
    const void *found = map_get(&builder->tids, host, (uint32_t)tid);
    return found == builder ? NULL : found;
}

static void need_owner(struct builder *builder, struct waiter *waiter,
                       const struct blockage *blockage)
{
    struct waits *waits = builder->waits;
    const struct thread_dump *owner =
        blockage->flags & BLOCKAGE_SHARED
            ? thread_on_host(builder, host_of(waiter->thread->rank), blockage->owner)
            : thread_lock_holder(waiter->thread);
    if (!owner)
        return;
    const struct waiter *holder = enlist(waits, owner);
    bool is_gone = thread_doing(owner) == DOING_EXITED || thread_doing(owner) == DOING_IDLE;
    if (!holder && (!is_gone || !waits_has_rank(waits, owner->rank)))
        return;
    holdup_of(waiter)->holder = owner;
    node_needs(&waits->graph, waiter->node, holder ? holder->node : graph_add(&waits->graph, true));
}

static void add_hold(struct builder *builder, uint64_t host, struct hold hold)
{
    void **place = map_place(&builder->holds, hold.lock->file, host);
    if (!*place)
        *place = NEW(hold_list);
    list_add(*(hold_list *)*place, hold);
}

static const hold_list *holds_on(struct builder *builder, uint64_t file, uint64_t host)
{
    list_each (rank, *job_every_rank(builder->waits->job)) {
        if (builder->has_holds)
            break;
        list_each (lock, (*rank)->file_locks) {
            if (rank_seconds_since(*rank, lock->seen) >= OLDEST_HOLD_SECONDS)
                continue;
            add_hold(builder, host_of(*rank), (struct hold){*rank, lock});
            add_hold(builder, 0, (struct hold){*rank, lock});
        }
    }
    builder->has_holds = true;
    return map_get(&builder->holds, file, host);
}

/* Within a process, two descriptors may or may not be one description, whose locks never clash. So
 * there a hold counts only if the waiter's own descriptor does not show the same. */
static bool is_own_hold(const struct hold *hold, const struct file_lock *wanted)
{
    if (wanted->family == LOCK_OF_PROCESS || hold->lock->family == LOCK_OF_PROCESS)
        return wanted->family == hold->lock->family;
    list_each (lock, hold->rank->file_locks)
        if (lock->fd == wanted->fd && lock->family == hold->lock->family &&
            lock->first == hold->lock->first && lock->last == hold->lock->last)
            return true;
    return false;
}

static bool keeps_out(const struct hold *hold, const struct thread_dump *thread,
                      const struct file_lock *wanted)
{
    const struct file_lock *held = hold->lock;
    return (held->family == LOCK_BY_FLOCK) == (wanted->family == LOCK_BY_FLOCK) &&
           (held->is_exclusive || wanted->is_exclusive) && held->first <= wanted->last &&
           wanted->first <= held->last &&
           !(hold->rank == thread->rank && is_own_hold(hold, wanted));
}

/* A file lock is a process's, so this only says which of its threads to show. */
static const struct thread_dump *spokesman(const struct rank_dump *rank)
{
    list_each (thread, rank->threads) {
        const struct blockage *blockage = thread_blockage(thread);
        if (thread_call(thread) || (blockage && blockage->kind == BLOCKAGE_FILE_LOCK))
            return thread;
    }
    return rank_thread(rank, rank->process.mpi_thread);
}

static void need_holds(struct builder *builder, struct waiter *waiter, const hold_list *holds)
{
    struct waits *waits = builder->waits;
    const struct file_lock *wanted = &thread_blockage(waiter->thread)->wanted;
    for (size_t i = 0; holds && i < holds->count && i < HOLDS_TRIED; i++) {
        const struct hold *hold = &holds->items[i];
        if (waiter->node->need_count == HOLDERS_LINKED || !keeps_out(hold, waiter->thread, wanted))
            continue;
        node_needs(&waits->graph, waiter->node, anyone_in(builder, hold->rank));
        holdup_of(waiter)->holder =
            waiter->holdup->holder ? waiter->holdup->holder : spokesman(hold->rank);
    }
}

/* A shared file system may be mounted so that its locks hold only within each node. */
static void need_file_holders(struct builder *builder, struct waiter *waiter,
                              const struct blockage *blockage)
{
    uint64_t file = blockage->wanted.file;
    if (!blockage->wanted.family)
        return;
    need_holds(builder, waiter, holds_on(builder, file, host_of(waiter->thread->rank)));
    if (!waiter->node->need_count && (blockage->flags & BLOCKAGE_REMOTE))
        need_holds(builder, waiter, holds_on(builder, file, 0));
}

static void add_edges(struct builder *builder, struct waiter *waiter)
{
    const struct blockage *blockage =
        waiter->doing == DOING_WORK ? lasting_wait(waiter->thread) : NULL;
    if (!blockage)
        return;
    if (blockage->kind == BLOCKAGE_FILE_LOCK)
        need_file_holders(builder, waiter, blockage);
    else if (blockage->owner)
        need_owner(builder, waiter, blockage);
    else if (thread_is_dormant(waiter->thread))
        node_needs(&builder->waits->graph, waiter->node, anyone_in(builder, waiter->thread->rank));
    if (!waiter->node->need_count)
        return;
    waiter->doing = DOING_BLOCKED;
    waiter->node->moves = false;
}

void waits_add_lock_edges(struct waits *waits)
{
    struct builder builder = {.waits = waits};
    list_each (thread, waits->bystanders)
        if (lasting_wait(*thread) && thread_lock_holder(*thread))
            enlist(waits, *thread);
    /* The list grows on the way. */
    for (size_t i = 0; i < waits->waiters.count; i++)
        add_edges(&builder, waits->waiters.items[i]);
    size_t left = 0;
    list_each (thread, waits->bystanders)
        if (!waits_waiter(waits, *thread))
            waits->bystanders.items[left++] = *thread;
    waits->bystanders.count = left;
}

static double look_time(const struct thread_dump *thread)
{
    return rank_dump_seconds(thread->rank) -
           rank_seconds_since(thread->rank, thread_blockage(thread)->seen);
}

/* A look is older than its dump, and the thread may have been woken since by one that only then
 * began to wait. So all waits must have begun before the earliest look. */
const char *all_slept_at_once(const struct waits *waits)
{
    double earliest = DBL_MAX;
    double latest_start = 0;
    bool any = false;
    list_each (each, waits->waiters)
        any |= (*each)->doing == DOING_BLOCKED && thread_blockage((*each)->thread);
    if (!any)
        return NULL;
    list_each (each, waits->waiters) {
        const struct thread_dump *thread = (*each)->thread;
        bool sleeps = (*each)->doing == DOING_BLOCKED && thread_blockage(thread);
        double seen = sleeps ? look_time(thread) : rank_dump_seconds(thread->rank);
        double start =
            seen - (sleeps ? thread_blockage(thread)->seconds : thread_still_seconds(thread));
        earliest = seen < earliest ? seen : earliest;
        latest_start = start > latest_start ? start : latest_start;
    }
    return latest_start >= earliest ? "some of these waits have only just begun" : NULL;
}

/* POSIX forbids it, but with glibc one thread can unlock what another has locked. */
const char *no_mutex_is_a_semaphore(const struct waits *waits)
{
    list_each (other, waits->bystanders) {
        if (thread_is_dormant(*other) || thread_only_computes(*other))
            continue;
        list_each (thread, (*other)->rank->threads) {
            const struct waiter *waiter = waits_waiter(waits, thread);
            if (waiter && waiter->holdup->holder &&
                (thread_blockage(thread)->flags & BLOCKAGE_UNCHECKED) &&
                (waiter->holdup->holder == thread ||
                 !waits_waiter(waits, waiter->holdup->holder)) &&
                !thread_waits_in_fortran_runtime(thread))
                return words("rank %d has another thread (%s), which may yet unlock the mutex",
                             waiter_rank(waiter), thread_label(*other));
        }
    }
    return NULL;
}
