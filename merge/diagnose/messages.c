#include "merge/diagnose/messages.h"

#include "format/calls.h"
#include "merge/link/activity.h"
#include "merge/link/threads.h"
#include "merge/read/digest.h"
#include "merge/symbolize/symbolize.h"
#include "merge/util/words.h"

/* Slower than any network, or any oversubscribed node. */
#define SLOWEST_BYTES_PER_SECOND 1e6
#define ASSUMED_BYTES 256e6

bool could_be_in_flight(uint64_t bytes, double seconds)
{
    return (bytes == BYTES_UNKNOWN ? ASSUMED_BYTES : (double)bytes) >
           seconds * SLOWEST_BYTES_PER_SECOND;
}

message_list messages_of(const struct rank_dump *rank, const struct call *call, uint32_t waiter)
{
    enum call_class class = call_class(call->id);
    const struct comm *comm = rank_comm(rank, call->comm);
    bool probes = class == CLASS_PROBE || class == CLASS_IPROBE;
    struct message message = {.rank = rank,
                              .sends = class_sends(class),
                              .only_probes = probes,
                              .identity = comm ? comm->identity : UNKNOWN_IDENTITY,
                              .peer = call->flags & CALL_VARIED ? PEER_ANY : call->peer,
                              .tag = call->flags & CALL_VARIED ? TAG_ANY : call->tag,
                              .bytes = probes ? 0 : call->bytes,
                              .waiter = waiter,
                              .call = *call};
    message_list list = {0};
    bool receives =
        probes || class == CLASS_RECV || class == CLASS_IRECV || class == CLASS_RECV_INIT;
    if ((message.sends || receives) && message.peer != PEER_NULL)
        list_add(list, message);
    if (class == CLASS_SENDRECV && call->source != PEER_NULL) {
        message.sends = false;
        message.peer = call->source;
        message.tag = call->source_tag;
        list_add(list, message);
    }
    return list;
}

static void index_call(struct messages *messages, const struct rank_dump *rank,
                       const struct call *call, uint32_t waiter)
{
    message_list found = messages_of(rank, call, waiter);
    list_each (message, found) {
        if (message->only_probes)
            continue;
        void **list = message->sends
                          ? map_place(&messages->sends_to, (uint64_t)message->peer, 0)
                          : map_place(&messages->receives_at, (uint64_t)rank->process.rank, 0);
        if (!*list)
            *list = NEW(message_list);
        list_add(*(message_list *)*list, *message);
    }
}

struct messages messages_index(const struct job *job)
{
    struct messages messages = {.job = job};
    list_each (rank, job->ranks) {
        list_each (request, (*rank)->requests) {
            struct call posted = request_as_call(request);
            const struct thread_dump *waiter = rank_thread(*rank, request->waiter);
            if (request->state != REQUEST_INACTIVE)
                index_call(&messages, *rank, &posted,
                           waiter && request_holds_up(request, waiter) ? request->waiter
                                                                       : NO_THREAD);
        }
        list_each (thread, (*rank)->threads)
            if (thread_doing(thread) == DOING_MPI)
                index_call(&messages, *rank, thread_call(thread), thread->state.id);
    }
    return messages;
}

static bool matches(const struct message *send, const struct message *receive)
{
    return send->identity == receive->identity && send->peer == receive->rank->process.rank &&
           (receive->peer == PEER_ANY || receive->peer == send->rank->process.rank) &&
           (receive->tag == TAG_ANY || receive->tag == send->tag);
}

static uint16_t count_in_lane(const struct rank_dump *rank, int peer, unsigned lane, bool sent)
{
    uint16_t count = 0;
    list_each (thread, rank->threads)
        list_each (traffic, thread->traffic)
            if (traffic->peer == (uint32_t)peer + 1)
                count += sent ? traffic->sent[lane] : traffic->asked[lane];
    return count;
}

/* Sent less asked for; false if the counts cannot be trusted. Receives with a wildcard may go
 * uncounted, so a surplus is a hint, while a deficit is certain. */
static bool surplus_of(const struct rank_dump *sender, const struct rank_dump *receiver,
                       uint64_t identity, int32_t tag, int *surplus)
{
    const unsigned spoilers = GAP_TRAFFIC | GAP_THREADS | GAP_HISTORY | GAP_COMMS | GAP_REQUESTS;
    if (!sender || !receiver || tag < 0 || !sender->whole || !receiver->whole ||
        ((sender->process.gaps | receiver->process.gaps) & spoilers))
        return false;
    unsigned lane = traffic_lane(identity, tag);
    *surplus = (int16_t)(count_in_lane(sender, receiver->process.rank, lane, true) -
                         count_in_lane(receiver, sender->process.rank, lane, false));
    return true;
}

static bool surplus_for(const struct job *job, const struct message *message, int *surplus)
{
    const struct rank_dump *peer = job_rank(job, message->peer);
    return surplus_of(message->sends ? message->rank : peer, message->sends ? peer : message->rank,
                      message->identity, message->tag, surplus);
}

/* The open receives that are counted with this one, but that its thread is not waiting for. A
 * deficit may be theirs. */
static int receives_posted_ahead(const struct messages *messages, const struct message *receive)
{
    const message_list *open =
        map_get(&messages->receives_at, (uint64_t)receive->rank->process.rank, 0);
    int count = 0;
    for (size_t i = 0; open && i < open->count; i++) {
        const struct message *other = &open->items[i];
        count += other->waiter != receive->waiter && other->peer == receive->peer &&
                 other->tag >= 0 &&
                 traffic_lane(other->identity, other->tag) ==
                     traffic_lane(receive->identity, receive->tag);
    }
    return count;
}

/* A request stays open until it is waited for, long after it has had its own counterpart. */
static bool is_spent(const struct job *job, const struct message *other,
                     const struct message *message)
{
    const struct message *send = other->sends ? other : message;
    const struct message *receive = other->sends ? message : other;
    bool is_counted = receive->peer >= 0 && receive->tag >= 0 && !receive->only_probes;
    int surplus;
    if (!surplus_for(job, send, &surplus))
        return false;
    return other->sends ? surplus < !is_counted : is_counted && surplus > 0;
}

enum fate message_fate(const struct messages *messages, const struct message *message,
                       double still_seconds)
{
    if (message->identity == UNKNOWN_IDENTITY || (message->peer < 0 && message->peer != PEER_ANY))
        return FATE_MOVING;
    int surplus = 0;
    bool counted = surplus_for(messages->job, message, &surplus);
    if (counted && !message->sends &&
        surplus - message->only_probes + receives_posted_ahead(messages, message) < 0)
        return FATE_UNMATCHED;

    const message_list *others =
        message->sends ? map_get(&messages->receives_at, (uint64_t)message->peer, 0)
                       : map_get(&messages->sends_to, (uint64_t)message->rank->process.rank, 0);
    bool paired = false;
    for (size_t i = 0; others && i < others->count; i++) {
        const struct message *other = &others->items[i];
        const struct message *send = message->sends ? message : other;
        if (!matches(send, message->sends ? other : message))
            continue;
        if (could_be_in_flight(send->bytes, still_seconds))
            return FATE_MOVING;
        paired |= !is_spent(messages->job, other, message);
    }
    if (paired)
        return FATE_PAIRED;
    /* A buffered send has returned, and its data may still be travelling. */
    if (!message->sends && could_be_in_flight(message->bytes, still_seconds))
        return FATE_MOVING;
    if (!counted || (!message->sends && surplus < 0))
        return FATE_ALONE;
    return message->sends && surplus > 0 ? FATE_UNMATCHED : FATE_BALANCED;
}

const char *message_hint(const struct messages *messages, const struct message *receive)
{
    const struct rank_dump *peer = receive->sends ? NULL : job_rank(messages->job, receive->peer);
    if (!peer)
        return NULL;
    const struct past_send *latest = NULL;
    int self = receive->rank->process.rank;
    const struct digest *digest = rank_digest(peer);
    for (size_t i = 0; !latest && i < digest->sends.count; i++) {
        const struct past_send *send = &digest->sends.items[i];
        const struct comm *comm =
            receive->peer + send->distance == self ? rank_comm(peer, send->comm) : NULL;
        int surplus;
        if (!comm ||
            (comm->identity == receive->identity) ==
                (send->tag == receive->tag || receive->tag == TAG_ANY) ||
            !surplus_of(peer, receive->rank, comm->identity, send->tag, &surplus))
            continue;
        /* Two tags can share a lane, and then cancel out. */
        bool shares_lane = traffic_lane(comm->identity, send->tag) ==
                           traffic_lane(receive->identity, receive->tag);
        if (surplus + (shares_lane && receive->tag >= 0) > 0)
            latest = send;
    }
    if (!latest)
        return NULL;
    const char *where = place_where(symbolize_call_site(peer, latest->site));
    if (rank_comm(peer, latest->comm)->identity == receive->identity)
        return words("rank %d's send to rank %d at %s has tag %d, not %d, and was not received",
                     receive->peer, self, where, latest->tag, receive->tag);
    return words(
        "rank %d's send to rank %d at %s is on another communicator, %s, and was not received",
        receive->peer, self, where, comm_words(peer, rank_comm(peer, latest->comm)));
}
