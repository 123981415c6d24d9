/* Whom a thread needs that waits in MPI. A thread that gets no edge counts as moving. */
#include "format/calls.h"
#include "merge/diagnose/meetings.h"
#include "merge/link/activity.h"

/* One thing that a call waits for: a message, or a nonblocking collective. */
struct part {
    enum fate fate;
    struct message message;
    const struct comm *comm;
    struct meeting *meeting;
};

typedef LIST(struct part) part_list;

static void add_parts(struct waits *waits, const struct waiter *waiter, const struct call *call,
                      part_list *parts)
{
    const struct rank_dump *rank = waiter->thread->rank;
    const struct comm *comm = rank_comm(rank, call->comm);
    if (class_is_collective(call_class(call->id)) && comm && comm->identity && call->number) {
        struct meeting *meeting = meeting_of_collective(waits, comm, call->number);
        list_add(*parts,
                 {.fate = meeting->node->moves ? FATE_MOVING : FATE_UNMATCHED, .meeting = meeting});
        return;
    }
    message_list messages = messages_of(rank, call);
    if (messages.count == 0 && call->peer != PEER_NULL)
        list_add(*parts, {.fate = FATE_MOVING});
    /* A rank that cannot answer holds up even a transfer that is matched. */
    list_each (message, messages) {
        const struct rank_dump *peer = job_rank(waits->job, message->peer);
        bool peer_is_away = message->peer >= 0 && (!peer || peer->origin.absence) &&
                            waits_rank_node(waits, message->peer)->moves;
        enum fate fate =
            message_fate(&waits->messages, message, thread_still_seconds(waiter->thread));
        list_add(*parts, {comm && peer_is_away ? FATE_UNMATCHED : fate, *message, comm, NULL});
    }
}

static void need_part(struct waits *waits, struct waiter *waiter, const struct part *part)
{
    if (part->meeting) {
        waiter->meeting = part->meeting;
        waiter->meeting->waiting++;
        node_needs(waiter->node, part->meeting->node);
        return;
    }
    list_add(waiter->blockers, part->message);
    node_needs(waiter->node, part->message.peer == PEER_ANY
                                 ? any_peer_of(waits, part->comm)
                                 : waits_rank_node(waits, part->message.peer));
}

static void need_any(struct waits *waits, struct waiter *waiter, const part_list *parts)
{
    waiter->node->needs_all = false;
    list_each (part, *parts)
        if (part->fate <= FATE_PAIRED)
            return;
    list_each (part, *parts)
        need_part(waits, waiter, part);
}

/* A short send completes with no receiver, so sends are suspects only if nothing else is. */
static int certainty(const struct part *part)
{
    if (part->fate <= FATE_PAIRED)
        return 0;
    return part->fate == FATE_ALONE ? 1 + !part->message.sends : 3 + !part->message.sends;
}

static void need_all(struct waits *waits, struct waiter *waiter, const part_list *parts,
                     bool has_unknown)
{
    enum { CERTAIN = 4 };
    int best = 0;
    list_each (part, *parts) {
        best = certainty(part) > best ? certainty(part) : best;
        has_unknown |= part->fate == FATE_MOVING;
    }
    if (best == 0 || (has_unknown && best < CERTAIN))
        return;
    /* Of mere suspects, all but one may be complete. */
    waiter->node->needs_all = best == CERTAIN;
    list_each (part, *parts)
        if (certainty(part) == best)
            need_part(waits, waiter, part);
}

static void need_requests(struct waits *waits, struct waiter *waiter)
{
    part_list parts = {0};
    list_each (request, waiter->thread->rank->requests) {
        struct call posted = request_as_call(request);
        if (request_holds_up(request, waiter->thread))
            add_parts(waits, waiter, &posted, &parts);
    }
    bool has_unknown = waiter->call->flags & CALL_UNKNOWN_REQUEST;
    enum call_class class = call_class(waiter->call->id);
    /* A loop of MPI_Test on several requests may be content with any of them. */
    if (class == CLASS_WAIT_ALL || (class == CLASS_TEST_ALL && waiter->call->requests > 1))
        need_all(waits, waiter, &parts, has_unknown);
    else if (!has_unknown)
        need_any(waits, waiter, &parts);
}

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

static void need_window_peers(struct waits *waits, struct waiter *waiter)
{
    const struct call *call = waiter->call;
    const struct comm *window = rank_comm(waiter->thread->rank, call->comm);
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

void waits_add_mpi_edges(struct waits *waits, struct waiter *waiter)
{
    part_list parts = {0};
    enum call_class class = call_class(waiter->call->id);
    switch (class) {
    case CLASS_INIT:
    case CLASS_FINALIZE:
        need_part(waits, waiter,
                  &(struct part){.meeting = meeting_of_state(
                                     waits, class == CLASS_INIT ? MPI_STARTING : MPI_ENDING)});
        break;
    case CLASS_COLLECTIVE:
        add_parts(waits, waiter, waiter->call, &parts);
        if (parts.count && parts.items[0].meeting)
            need_part(waits, waiter, parts.items);
        break;
    case CLASS_SEND:
    case CLASS_RECV:
    case CLASS_SENDRECV:
    case CLASS_PROBE:
    case CLASS_IPROBE:
        add_parts(waits, waiter, waiter->call, &parts);
        need_all(waits, waiter, &parts, false);
        break;
    case CLASS_WAIT_ALL:
    case CLASS_WAIT_ANY:
    case CLASS_TEST_ALL:
    case CLASS_TEST_ANY:
        need_requests(waits, waiter);
        break;
    case CLASS_WIN_SYNC:
    case CLASS_WIN_TEST:
        need_window_peers(waits, waiter);
        break;
    default:
        break;
    }
}
