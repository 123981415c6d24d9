#include "merge/evidence/counterparts.h"

#include "format/calls.h"
#include "format/datatypes.h"
#include "merge/link/activity.h"
#include "merge/link/threads.h"
#include "merge/read/twins.h"

enum { MOST_PEERS_READ = 32, MOST_CHANNELS = 256 };

/* What a rank's history has of transfers: each thread's in order. `waiter` is the thread. */
struct ledger {
    const struct rank_dump *rank;
    message_list messages;
    bool is_whole;   /* it goes back to the start */
    bool has_unseen; /* persistent or probed transfers */
};

struct ledgers {
    const struct job *job;
    struct map by_rank;
};

unsigned message_type(const struct message *message)
{
    return message->call.types[!message->sends && call_has_two_buffers(message->call.id)];
}

static void add_call(struct ledger *ledger, const struct thread_dump *thread,
                     const struct call *call)
{
    enum call_class class = call_class(call->id);
    ledger->has_unseen |= class == CLASS_START || class == CLASS_MRECV;
    struct call_messages found = messages_of(ledger->rank, call, thread->state.id);
    for (size_t i = 0; i < found.count; i++)
        if (!found.items[i].only_probes)
            list_add(ledger->messages, found.items[i]);
}

/* NULL if the dump cannot be read, or too many have been. */
static const struct ledger *ledger_of(struct ledgers *ledgers, int number)
{
    const struct ledger *known = map_get(&ledgers->by_rank, (uint64_t)number, 0);
    if (known || ledgers->by_rank.count > MOST_PEERS_READ || number < 0)
        return known && known->rank ? known : NULL;
    struct ledger *ledger = *map_place(&ledgers->by_rank, (uint64_t)number, 0) = NEW(struct ledger);
    ledger->rank = job_full_rank(ledgers->job, number);
    if (!ledger->rank)
        return NULL;
    ledger->is_whole = true;
    list_each (thread, ledger->rank->threads) {
        ledger->is_whole &= thread->first_call == 0;
        list_each (call, thread->calls)
            add_call(ledger, thread, call);
    }
    return ledger;
}

/* A request does not keep its datatype, but the call that posted it may still be there. */
static struct message as_posted(const struct ledger *ledger, struct message receive)
{
    struct message found = receive;
    for (size_t i = 0; ledger && i < ledger->messages.count; i++) {
        const struct message *past = &ledger->messages.items[i];
        if (!past->sends && past->call.site == receive.call.site && past->peer == receive.peer &&
            past->tag == receive.tag && past->bytes == receive.bytes)
            found = *past;
    }
    return found;
}

static void add_receives(message_list *receives, const struct ledger *ledger,
                         const struct thread_dump *thread, const struct call *call)
{
    struct call_messages found = messages_of(thread->rank, call, thread->state.id);
    for (size_t i = 0; i < found.count; i++)
        if (!found.items[i].sends && !found.items[i].only_probes)
            list_add(*receives, as_posted(ledger, found.items[i]));
}

/* The entry of a send-receive has only the size of its send. */
static uint64_t room_of(const struct message *receive)
{
    if (!call_has_two_buffers(receive->call.id))
        return receive->bytes;
    list_each (operand, receive->rank->operands)
        if (operand->time != OPERAND_PAST && operand->site == receive->call.site &&
            operand->is_written && operand->item_size)
            return (uint64_t)operand->count * operand->item_size;
    return BYTES_UNKNOWN;
}

static message_list open_receives(const struct ledger *ledger, const struct thread_dump *thread)
{
    message_list receives = {0};
    if (thread_call(thread))
        add_receives(&receives, ledger, thread, thread_call(thread));
    list_each (request, thread->rank->requests) {
        struct call posted = request_as_call(request);
        if (request_holds_up(request, thread))
            add_receives(&receives, ledger, thread, &posted);
    }
    list_each (receive, receives)
        receive->bytes = room_of(receive);
    return receives;
}

/* The sends and receives between two ranks with one tag and communicator. MPI keeps their order, so
 * sends.items[i + shift] goes with receives.items[i]. */
struct channel {
    message_list sends;
    message_list receives;
    bool is_paired;
    int64_t shift;
};

static bool is_from_one_thread(const message_list *messages)
{
    return !messages->count || messages->items[0].waiter == list_last(*messages)->waiter;
}

static struct channel channel_of(const struct ledger *sender, const struct ledger *receiver,
                                 uint64_t identity, int32_t tag)
{
    struct channel channel = {0};
    int from = sender->rank->process.rank;
    bool is_clear = !sender->has_unseen && !receiver->has_unseen && identity != UNKNOWN_IDENTITY;
    bool has_lane_to_itself = true;
    list_each (send, sender->messages) {
        if (!send->sends || send->peer != receiver->rank->process.rank)
            continue;
        if (send->identity == identity && send->tag == tag)
            list_add(channel.sends, *send);
        else if (traffic_lane(send->identity, send->tag) == traffic_lane(identity, tag))
            has_lane_to_itself = false;
    }
    list_each (receive, receiver->messages) {
        if (receive->sends || receive->identity != identity ||
            (receive->peer != from && receive->peer != PEER_ANY) ||
            (receive->tag != tag && receive->tag != TAG_ANY))
            continue;
        is_clear &= receive->peer == from && receive->tag == tag;
        list_add(channel.receives, *receive);
    }
    int surplus;
    if (!is_clear || !is_from_one_thread(&channel.sends) ||
        !is_from_one_thread(&channel.receives) ||
        !messages_surplus(sender->rank, receiver->rank, identity, tag, &surplus))
        return channel;
    bool is_whole = sender->is_whole && receiver->is_whole;
    channel.is_paired = is_whole || has_lane_to_itself || surplus == 0;
    if (!is_whole)
        channel.shift = (int64_t)channel.sends.count - (int64_t)channel.receives.count - surplus;
    return channel;
}

static const struct message *send_for(const struct channel *channel, size_t receive)
{
    uint64_t position = receive + (uint64_t)channel->shift;
    return channel->is_paired && position < channel->sends.count ? &channel->sends.items[position]
                                                                 : NULL;
}

static bool is_too_long(const struct message *send, const struct message *receive)
{
    return send && send->bytes != BYTES_UNKNOWN && send->bytes > receive->bytes;
}

/* Where the two histories cannot be paired, all sends that are too long must be alike. */
static const struct message *long_send(const struct ledger *sender, const struct ledger *receiver,
                                       const struct message *receive)
{
    if (!sender || !receiver)
        return NULL;
    struct channel channel = {0};
    if (receive->tag >= 0 && receive->peer >= 0)
        channel = channel_of(sender, receiver, receive->identity, receive->tag);
    for (size_t i = channel.receives.count; channel.is_paired && i-- > 0;)
        if (channel.receives.items[i].call.start == receive->call.start)
            return is_too_long(send_for(&channel, i), receive) ? send_for(&channel, i) : NULL;
    const struct message *found = NULL;
    list_each (send, sender->messages) {
        if (!send->sends || !messages_match(send, receive) || !is_too_long(send, receive))
            continue;
        if (found && (found->bytes != send->bytes || found->call.site != send->call.site))
            return NULL;
        found = send;
    }
    return found;
}

static bool may_have_sent_to(const struct rank_dump *rank, int receiver)
{
    list_each (thread, rank->threads)
        list_each (traffic, thread->traffic)
            if (traffic_is_with(rank, traffic, receiver))
                return true;
    return false;
}

typedef LIST(int) number_list;

static number_list senders_to(const struct job *job, int receiver)
{
    number_list senders = {0};
    list_each (rank, *job_every_rank(job))
        if (may_have_sent_to(*rank, receiver))
            list_add(senders, (*rank)->process.rank);
    return senders;
}

struct exchange exchange_truncated(const struct job *job, const struct thread_dump *thread)
{
    struct ledgers ledgers = {job};
    int self = thread->rank->process.rank;
    const struct ledger *own = ledger_of(&ledgers, self);
    thread = own ? rank_thread(own->rank, thread->state.id) : NULL;
    message_list receives = thread ? open_receives(own, thread) : (message_list){0};
    number_list senders = {0};
    bool knows_senders = false;
    for (size_t i = 0; i < receives.count && i < MOST_CHANNELS; i++) {
        const struct message *receive = &receives.items[i];
        const struct message *send = long_send(ledger_of(&ledgers, receive->peer), own, receive);
        if (!send && receive->peer == PEER_ANY && !knows_senders) {
            senders = senders_to(job, self);
            knows_senders = true;
        }
        for (size_t j = 0; !send && receive->peer == PEER_ANY && j < senders.count; j++)
            send = long_send(ledger_of(&ledgers, senders.items[j]), own, receive);
        if (send)
            return (struct exchange){*receive, *send};
    }
    return receives.count == 1 ? (struct exchange){receives.items[0]} : (struct exchange){0};
}

static void add_clashes(exchange_list *clashes, struct map *seen, const struct channel *channel)
{
    for (size_t i = 0; i < channel->receives.count; i++) {
        const struct message *receive = &channel->receives.items[i];
        const struct message *send = send_for(channel, i);
        if (send && datatypes_clash(message_type(send), message_type(receive)) &&
            map_add_key(seen, receive->call.site, message_type(send)))
            list_add(*clashes, {*receive, *send});
    }
}

exchange_list exchanges_of_clashing_types(const struct job *job, int rank)
{
    struct ledgers ledgers = {job};
    struct map channels = {0};
    struct map seen = {0};
    exchange_list clashes = {0};
    const struct ledger *own = ledger_of(&ledgers, rank);
    for (size_t i = own ? own->messages.count : 0; i-- > 0 && channels.count < MOST_CHANNELS;) {
        const struct message *receive = &own->messages.items[i];
        if (receive->sends || receive->tag < 0 || !message_type(receive) ||
            !map_add_key(&channels, receive->identity,
                         (uint64_t)(uint32_t)receive->peer << 32 | (uint32_t)receive->tag))
            continue;
        const struct ledger *sender = ledger_of(&ledgers, receive->peer);
        if (!sender)
            continue;
        struct channel channel = channel_of(sender, own, receive->identity, receive->tag);
        add_clashes(&clashes, &seen, &channel);
    }
    return clashes;
}
