#include "merge/evidence/delays.h"

#include "format/calls.h"
#include "merge/read/digest.h"

/* Every MPI sends this much without waiting for the receive. */
enum { ALWAYS_EAGER_BYTES = 64 };

/* What the histories' sends that match a receive have among them. */
struct past_offer {
    bool has_uncounted;
    bool has_counted;
    bool has_surplus;
};

struct inquiry {
    const struct waits *waits;
    struct map inboxes;      /* a number for each communicator and rank that a thread waits at */
    struct map past_offers;  /* by that number, and the receive's sender and tag */
    struct map unused_lanes; /* of such receives, that no send in a history shares */
    struct map longest;      /* for each receiver, the open message that no thread waits for */
    double seconds;          /* that the thread in question has waited */
};

static uint64_t pair_of(int32_t first, int32_t second)
{
    return (uint64_t)(uint32_t)first << 32 | (uint32_t)second;
}

static const struct past_offer *past_offer_for(struct inquiry *inquiry,
                                               const struct message *receive)
{
    void **inbox =
        map_place(&inquiry->inboxes, receive->identity, (uint32_t)receive->rank->process.rank);
    *inbox = *inbox ? *inbox : (void *)inquiry->inboxes.count;
    void **offer =
        map_place(&inquiry->past_offers, (uintptr_t)*inbox, pair_of(receive->peer, receive->tag));
    return *offer = *offer ? *offer : NEW(struct past_offer);
}

/* So the histories are indexed only for the receives that hold up a thread. */
static void expect_receives(struct inquiry *inquiry)
{
    list_each (waiter, inquiry->waits->waiters) {
        list_each (message, (*waiter)->holdup->blockers) {
            if (message->sends)
                continue;
            past_offer_for(inquiry, message);
            map_add_key(&inquiry->unused_lanes, pair_of(message->peer, message->rank->process.rank),
                        traffic_lane(message->identity, message->tag));
        }
    }
}

static void offer_past_send(struct inquiry *inquiry, const struct rank_dump *rank,
                            struct envelope send)
{
    uintptr_t inbox = (uintptr_t)map_get(&inquiry->inboxes, send.identity, (uint32_t)send.receiver);
    const uint64_t receives[] = {pair_of(send.sender, send.tag), pair_of(send.sender, TAG_ANY),
                                 pair_of(PEER_ANY, send.tag), pair_of(PEER_ANY, TAG_ANY)};
    for (size_t i = 0; inbox && i < LENGTH_OF(receives); i++) {
        struct past_offer *offer = map_get(&inquiry->past_offers, inbox, receives[i]);
        int surplus;
        if (!offer)
            continue;
        bool is_counted = messages_surplus(rank, job_rank(inquiry->waits->job, send.receiver),
                                           send.identity, send.tag, &surplus);
        offer->has_uncounted |= !is_counted;
        offer->has_counted |= is_counted;
        offer->has_surplus |= is_counted && surplus > 0;
    }
}

static void index_past_sends(struct inquiry *inquiry)
{
    list_each (rank, inquiry->waits->job->ranks) {
        const struct digest *digest = rank_digest(*rank);
        int32_t sender = (*rank)->process.rank;
        list_each (past, digest->sends) {
            const struct comm *comm = rank_comm(*rank, past->comm);
            if (!comm)
                continue;
            struct envelope send = {comm->identity, (int32_t)(sender + past->distance), sender,
                                    past->tag};
            map_remove(&inquiry->unused_lanes, pair_of(send.sender, send.receiver),
                       traffic_lane(send.identity, send.tag));
            offer_past_send(inquiry, *rank, send);
        }
    }
}

static void index_longest(struct inquiry *inquiry, const open_list *open)
{
    list_each (message, *open) {
        if (message->envelope.waiter != NO_THREAD)
            continue;
        void **place = map_place(&inquiry->longest, (uint32_t)message->envelope.receiver, 0);
        const struct open_message *longest = *place;
        if (!longest || bytes_or_assumed(message->bytes) > bytes_or_assumed(longest->bytes))
            *place = message;
    }
}

static bool has_long_message(const struct inquiry *inquiry, int receiver)
{
    const struct open_message *longest = map_get(&inquiry->longest, (uint32_t)receiver, 0);
    return longest && could_be_in_flight(longest->bytes, inquiry->seconds);
}

static bool is_balanced(const struct inquiry *inquiry, const struct message *message)
{
    return message_fate(&inquiry->waits->messages, message, inquiry->seconds) == FATE_BALANCED;
}

/* Where nothing is counted, only a long transfer to the same rank speaks for a delay. */
static bool past_send_may_be_on_its_way(struct inquiry *inquiry, const struct message *receive)
{
    const struct past_offer *offer = past_offer_for(inquiry, receive);
    if (offer->has_uncounted && has_long_message(inquiry, receive->rank->process.rank))
        return true;
    if (receive->peer == PEER_ANY || receive->tag == TAG_ANY)
        return offer->has_surplus;
    return offer->has_counted && is_balanced(inquiry, receive);
}

/* The send may be older than the history, or a persistent one. So counts that are even are enough,
 * unless another message accounts for them. */
static bool receive_may_end(struct inquiry *inquiry, const struct message *receive)
{
    bool has_namesake =
        !map_get(&inquiry->unused_lanes, pair_of(receive->peer, receive->rank->process.rank),
                 traffic_lane(receive->identity, receive->tag));
    return past_send_may_be_on_its_way(inquiry, receive) ||
           (!has_namesake && is_balanced(inquiry, receive));
}

/* One that the peer has open for another message makes the counts look even, if they share a lane.
 */
static bool lane_has_open_receive(const struct inquiry *inquiry, const struct message *send)
{
    struct envelope envelope = {send->identity, send->peer, send->rank->process.rank, send->tag};
    return open_messages_receives_in_lane(&inquiry->waits->messages.open, envelope) > 0;
}

/* It needs no receiver, or has been received and lacks only the word that says so. */
static bool send_may_end(const struct inquiry *inquiry, const struct message *send)
{
    unsigned id = send->call.id;
    bool is_synchronous = id == CALL_Ssend || id == CALL_Issend || id == CALL_Ssend_init;
    return (!is_synchronous && send->bytes <= ALWAYS_EAGER_BYTES) || id == CALL_Bsend ||
           (is_balanced(inquiry, send) && !lane_has_open_receive(inquiry, send));
}

static bool wait_may_end(struct inquiry *inquiry, const struct waiter *waiter)
{
    if (waiter->holdup->blockers.count == 0)
        return false;
    bool one_is_enough = call_class(waiter->call->id) == CLASS_WAIT_ANY;
    inquiry->seconds = thread_still_seconds(waiter->thread);
    list_each (message, waiter->holdup->blockers) {
        bool ends =
            message->sends ? send_may_end(inquiry, message) : receive_may_end(inquiry, message);
        if (ends == one_is_enough)
            return ends;
    }
    return !one_is_enough && !waiter->holdup->meeting;
}

bool delay_could_explain(const struct waits *waits)
{
    struct inquiry inquiry = {waits};
    expect_receives(&inquiry);
    index_past_sends(&inquiry);
    index_longest(&inquiry, &waits->messages.open.sends);
    index_longest(&inquiry, &waits->messages.open.receives);
    list_each (waiter, waits->waiters)
        if (wait_may_end(&inquiry, *waiter))
            return true;
    return false;
}
