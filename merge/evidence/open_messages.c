#include "merge/evidence/open_messages.h"

#include <stdlib.h>

#define ASSUMED_BYTES 256e6

/* So many messages at one rank are simply gone through. */
enum { FEW = 32 };

double bytes_or_assumed(uint64_t bytes)
{
    return bytes == BYTES_UNKNOWN ? ASSUMED_BYTES : (double)bytes;
}

static bool counts_truly(const struct rank_dump *rank)
{
    const unsigned spoilers = GAP_TRAFFIC | GAP_THREADS | GAP_HISTORY | GAP_COMMS | GAP_REQUESTS;
    return rank && rank->whole && !(rank->process.gaps & spoilers);
}

static unsigned lane_of(const struct envelope *envelope)
{
    return traffic_lane(envelope->identity, envelope->tag);
}

static uint32_t count_in_lane(const struct rank_dump *rank, int peer, unsigned lane, bool sent)
{
    uint32_t count = 0;
    list_each (thread, rank->threads) {
        list_each (traffic, thread->traffic) {
            uint32_t part = sent ? traffic->sent[lane] : traffic->asked[lane];
            if (traffic_is_with(rank, traffic, peer))
                count += part;
            else if (traffic_is_with(rank, traffic, peer + TRAFFIC_CARRIES))
                count += part << 16;
        }
    }
    return count;
}

/* The two sides come one after the other, so that ranks can be visited in order. */
static void count_side(struct open_message *message, const struct rank_dump *rank, bool is_sender)
{
    const struct envelope *envelope = &message->envelope;
    message->is_counted = message->is_counted && counts_truly(rank);
    if (!message->is_counted)
        return;
    uint32_t count = count_in_lane(rank, is_sender ? envelope->receiver : envelope->sender,
                                   lane_of(envelope), is_sender);
    message->surplus = (int32_t)((uint32_t)message->surplus + (is_sender ? count : -count));
    message->has_carries &= (rank->process.features & FEATURE_CARRIES) != 0;
}

static void count_second_side(struct open_message *message, const struct rank_dump *rank,
                              bool is_sender)
{
    count_side(message, rank, is_sender);
    if (!message->has_carries)
        message->surplus = (int16_t)message->surplus;
}

static struct open_message count_first_side(const struct rank_dump *rank, bool is_sender,
                                            struct envelope envelope, bool is_wanted)
{
    struct open_message message = {envelope, .has_carries = true,
                                   .is_counted =
                                       is_wanted && envelope.tag >= 0 && envelope.sender >= 0};
    count_side(&message, rank, is_sender);
    return message;
}

bool messages_surplus(const struct rank_dump *sender, const struct rank_dump *receiver,
                      uint64_t identity, int32_t tag, int *surplus)
{
    if (!sender || !receiver)
        return false;
    struct envelope envelope = {identity, receiver->process.rank, sender->process.rank, tag};
    struct open_message message = count_first_side(sender, true, envelope, true);
    count_second_side(&message, receiver, false);
    if (message.is_counted)
        *surplus = message.surplus;
    return message.is_counted;
}

void open_messages_add(struct open_messages *open, const struct rank_dump *rank, bool sends,
                       struct envelope envelope, uint64_t bytes)
{
    struct open_message message =
        count_first_side(rank, sends, envelope, sends || envelope.waiter != NO_THREAD);
    message.bytes = bytes;
    list_add(*(sends ? &open->sends : &open->receives), message);
}

static int by_channel(const struct envelope *a, const struct envelope *b)
{
    if (a->sender != b->sender)
        return COMPARE(a->sender, b->sender);
    return a->identity != b->identity ? COMPARE(a->identity, b->identity) : COMPARE(a->tag, b->tag);
}

static int by_receiver(const struct envelope *a, const struct envelope *b)
{
    return COMPARE(a->receiver, b->receiver);
}

static int by_sender(const struct envelope *a, const struct envelope *b)
{
    return COMPARE(a->sender, b->sender);
}

static int in_order(const void *left, const void *right)
{
    const struct envelope *a = left;
    const struct envelope *b = right;
    int order = a->receiver != b->receiver ? by_receiver(a, b) : by_channel(a, b);
    return order ? order : COMPARE(a->waiter, b->waiter);
}

typedef int envelope_order(const struct envelope *a, const struct envelope *b);

/* How many come before the key; with a `limit` of 1, also those equal to it. */
static inline size_t count_before(open_list list, const struct envelope *key, envelope_order *order,
                                  int limit)
{
    size_t low = 0;
    for (size_t high = list.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (order(&list.items[middle].envelope, key) < limit)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static inline open_list equal_to(open_list list, const struct envelope *key, envelope_order *order)
{
    size_t first = count_before(list, key, order, 0);
    if (!list.items || first == list.count)
        return (open_list){0};
    open_list rest = {list.items + first, list.count - first};
    if (rest.count > FEW && order(&rest.items[FEW].envelope, key) != 0)
        rest.count = FEW;
    rest.count = count_before(rest, key, order, 1);
    return rest;
}

open_list open_messages_at(const open_list *all, int receiver)
{
    return equal_to(*all, &(struct envelope){.receiver = receiver}, by_receiver);
}

const struct open_message *open_messages_find(open_list at_receiver, struct envelope envelope)
{
    size_t first = count_before(at_receiver, &envelope, by_channel, 0);
    return first < at_receiver.count &&
                   by_channel(&at_receiver.items[first].envelope, &envelope) == 0
               ? &at_receiver.items[first]
               : NULL;
}

static int by_value(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void count_peers(const struct open_messages *open, const struct job *job)
{
    LIST(uint64_t) by_senders = {0}; /* above each receive's index */
    list_each (receive, open->receives)
        if (receive->is_counted)
            list_add(by_senders, (uint64_t)receive->envelope.sender << 32 |
                                     (uint32_t)(receive - open->receives.items));
    list_sort(by_senders, by_value);
    list_each (send, open->sends)
        count_second_side(send, job_rank(job, send->envelope.receiver), false);
    list_each (each, by_senders)
        count_second_side(&open->receives.items[(uint32_t)*each], job_rank(job, (int)(*each >> 32)),
                          true);
    list_discard(by_senders);
}

static void add_to_offer(struct offer *offer, const struct open_message *send)
{
    int32_t surplus = send->is_counted ? send->surplus : INT32_MAX;
    double bytes = bytes_or_assumed(send->bytes);
    offer->most_surplus =
        offer->exists && offer->most_surplus > surplus ? offer->most_surplus : surplus;
    offer->most_bytes = offer->most_bytes > bytes ? offer->most_bytes : bytes;
    offer->exists = true;
}

/* A part of a list is known by where it begins. */
static uint64_t key_in(const open_list *all, open_list part, uint32_t detail)
{
    return (uint64_t)(part.items - all->items) << 32 | detail;
}

static void make_offers(struct map *offers, const open_list *all, open_list sends)
{
    list_each (send, sends) {
        const int32_t tags[] = {send->envelope.tag, TAG_ANY};
        for (size_t i = 0; i < LENGTH_OF(tags); i++) {
            void **offer =
                map_place(offers, key_in(all, sends, (uint32_t)tags[i]), send->envelope.identity);
            *offer = *offer ? *offer : NEW(struct offer);
            add_to_offer(*offer, send);
        }
    }
}

/* Of all waiters together. */
#define EVERY_WAITER UINT64_MAX

static void count_lanes(struct open_messages *open, open_list receives)
{
    list_each (receive, receives) {
        const uint64_t waiters[] = {receive->envelope.waiter, EVERY_WAITER};
        for (size_t i = 0; receive->envelope.tag >= 0 && i < LENGTH_OF(waiters); i++) {
            void **count = map_place(&open->lanes,
                                     key_in(&open->receives, receives, lane_of(&receive->envelope)),
                                     waiters[i]);
            *count = (void *)((uintptr_t)*count + 1);
        }
    }
}

static open_list from_first_sender(open_list list, size_t first)
{
    return equal_to((open_list){list.items + first, list.count - first},
                    &list.items[first].envelope, by_sender);
}

/* Only where there are many of both would each against each take long. */
static void answer_ahead(struct open_messages *open, open_list receives)
{
    open_list sends = open_messages_at(&open->sends, receives.items->envelope.receiver);
    open_list part;
    if (sends.count > FEW &&
        equal_to(receives, &(struct envelope){.sender = PEER_ANY}, by_sender).count)
        make_offers(&open->offers_of_all, &open->sends, sends);
    for (size_t i = 0; i < sends.count; i += part.count)
        if ((part = from_first_sender(sends, i)).count > FEW)
            make_offers(&open->offers_of_one, &open->sends, part);
    for (size_t i = 0; i < receives.count; i += part.count)
        if ((part = from_first_sender(receives, i)).count > FEW)
            count_lanes(open, part);
}

void open_messages_settle(struct open_messages *open, const struct job *job)
{
    list_sort(open->sends, in_order);
    /* They were added in the order of their receivers. */
    open_list part;
    for (size_t i = 0; i < open->receives.count; i += part.count) {
        part = open_messages_at(&open->receives, open->receives.items[i].envelope.receiver);
        list_sort(part, in_order);
    }
    count_peers(open, job);
    for (size_t i = 0; i < open->receives.count; i += part.count) {
        part = open_messages_at(&open->receives, open->receives.items[i].envelope.receiver);
        if (part.count > FEW)
            answer_ahead(open, part);
    }
}

struct offer open_messages_offer(const struct open_messages *open, struct envelope receive)
{
    bool from_any = receive.sender == PEER_ANY;
    open_list sends = open_messages_at(&open->sends, receive.receiver);
    sends = from_any ? sends : equal_to(sends, &receive, by_sender);
    const struct map *offers = from_any ? &open->offers_of_all : &open->offers_of_one;
    struct offer offer = {0};
    if (sends.items && sends.count > FEW &&
        map_get(offers, key_in(&open->sends, sends, (uint32_t)TAG_ANY),
                sends.items->envelope.identity)) {
        const struct offer *known =
            map_get(offers, key_in(&open->sends, sends, (uint32_t)receive.tag), receive.identity);
        return known ? *known : offer;
    }
    list_each (send, sends)
        if (send->envelope.identity == receive.identity &&
            (receive.tag == TAG_ANY || receive.tag == send->envelope.tag))
            add_to_offer(&offer, send);
    return offer;
}

static int receives_in_lane(const struct open_messages *open, struct envelope envelope,
                            uint64_t waiter)
{
    open_list receives =
        equal_to(open_messages_at(&open->receives, envelope.receiver), &envelope, by_sender);
    if (receives.count > FEW)
        return (int)(uintptr_t)map_get(
            &open->lanes, key_in(&open->receives, receives, lane_of(&envelope)), waiter);
    int count = 0;
    list_each (receive, receives)
        count += (waiter == EVERY_WAITER || receive->envelope.waiter == waiter) &&
                 receive->envelope.tag >= 0 && lane_of(&receive->envelope) == lane_of(&envelope);
    return count;
}

int open_messages_receives_in_lane(const struct open_messages *open, struct envelope envelope)
{
    return receives_in_lane(open, envelope, EVERY_WAITER);
}

int open_messages_posted_ahead(const struct open_messages *open, struct envelope receive)
{
    return receives_in_lane(open, receive, EVERY_WAITER) -
           receives_in_lane(open, receive, receive.waiter);
}
