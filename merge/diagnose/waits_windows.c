/* Whom a thread needs that waits for a window's lock or epoch. */
#include "format/calls.h"
#include "merge/diagnose/meetings.h"

static bool is_lock_conflict(const struct waiter *waiter, const struct thread_dump *holder,
                             const struct held_lock *lock, const struct comm *window)
{
    const struct call *call = waiter->call;
    bool exclusive = (call->flags & CALL_EXCLUSIVE) || lock->kind == WAIT_WINDOW_EXCLUSIVE;
    list_each (own, waiter->thread->locks)
        exclusive |= own->kind == WAIT_WINDOW_EXCLUSIVE &&
                     own->object == ((uint64_t)call->comm << 32 | (uint32_t)call->peer);
    int32_t target = (int32_t)lock->object;
    return exclusive && holder->rank != waiter->thread->rank && lock->kind >= WAIT_WINDOW_SHARED &&
           lock->object >> 32 == window->serial &&
           (target == call->peer || target == PEER_NONE || call->peer == PEER_NONE);
}

static void need_lock_holders(struct waits *waits, struct waiter *waiter,
                              const member_list *members)
{
    waiter->node->needs_all = false; /* some of them may only be queueing for it */
    list_each (member, *members) {
        list_each (holder, member->rank->threads) {
            list_each (lock, holder->locks) {
                if (!is_lock_conflict(waiter, holder, lock, member->comm))
                    continue;
                waiter->lock_owner = holder;
                waiter->lock = lock;
                node_needs(waiter->node, waits_rank_node(waits, member->rank->process.rank));
            }
        }
    }
}

static bool is_exposing(unsigned id)
{
    return id == CALL_Win_wait || id == CALL_Win_test;
}

static bool is_accessing(unsigned id)
{
    return id == CALL_Win_start || id == CALL_Win_complete;
}

/* An origin in MPI_Win_complete and its target in MPI_Win_wait are getting on with it. */
static bool has_partner(const struct waiter *waiter, const member_list *members)
{
    int self = waiter->thread->rank->process.rank;
    list_each (member, *members) {
        if (waiter->call->peer != PEER_ANY && waiter->call->peer != member->rank->process.rank)
            continue;
        list_each (thread, member->rank->threads) {
            const struct call *call = thread_call(thread);
            if (call && call->comm == member->comm->serial &&
                (call->peer == self || call->peer == PEER_ANY) &&
                (is_exposing(waiter->call->id) ? is_accessing(call->id) : is_exposing(call->id)))
                return true;
        }
    }
    return false;
}

void waits_add_window_edges(struct waits *waits, struct waiter *waiter)
{
    const struct call *call = waiter->call;
    const struct comm *window = rank_comm(waiter->thread->rank, call->comm);
    if (call->peer >= 0)
        rank_set_add(&waiter->partners, call->peer);
    if (!window || !window->identity ||
        could_be_in_flight(window->unsynced_bytes, thread_still_seconds(waiter->thread)))
        return;
    const member_list *members = members_of(waits, window->identity);
    if (!is_exposing(call->id) && !is_accessing(call->id))
        need_lock_holders(waits, waiter, members);
    else if (call->peer == PEER_ANY && !has_partner(waiter, members))
        node_needs(waiter->node, any_peer_of(waits, window));
    else if (call->peer >= 0 && !has_partner(waiter, members))
        node_needs(waiter->node, waits_rank_node(waits, call->peer));
}
