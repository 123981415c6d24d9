#include "merge/check/channels.h"

#include "merge/check/amounts.h"
#include "merge/check/strands.h"

enum { CHANNEL_USERS_FOR_ALL = 1 << 20, CHANNEL_USERS_A_RANK = 256 };

struct channel_key {
    uint64_t group_and_tag;
    uint64_t ranks;
};

static struct channel_key key_of(const struct group *group, const struct party *party)
{
    uint64_t own = (uint32_t)rank_of(party->player);
    uint64_t peer = (uint32_t)party->entry.peer;
    return (struct channel_key){(uint64_t)group->index << 32 | (uint32_t)party->entry.tag,
                                party->entry.kind == LOG_SEND ? own << 32 | peer
                                                              : peer << 32 | own};
}

/* `channel_users` has, for each end of a channel that is used beside the main strand, 2 + the id
 * of the one thread that does so, or 1 if there are several. */
static uintptr_t user_of(const struct party *party)
{
    const struct call_origin *origin = witness_origin(witness_of(party));
    return origin ? 2 + (uintptr_t)origin->thread : 1;
}

static struct channel_key key_of_end(const struct group *group, const struct party *party)
{
    struct channel_key key = key_of(group, party);
    key.ranks |= (uint64_t)(party->entry.kind == LOG_SEND) << 63;
    return key;
}

bool channel_users_are_all_known(const struct replay *replay)
{
    return replay->channel_users.count <
           CHANNEL_USERS_FOR_ALL + CHANNEL_USERS_A_RANK * replay->players.count;
}

static void note_user(struct replay *replay, const struct group *group, const struct party *party)
{
    if (!party->entry.strand || !channel_users_are_all_known(replay))
        return;
    struct channel_key key = key_of_end(group, party);
    void **user = map_place(&replay->channel_users, key.group_and_tag, key.ranks);
    *user = (void *)(!*user || (uintptr_t)*user == user_of(party) ? user_of(party) : 1);
}

bool channel_is_shared(const struct replay *replay, const struct group *group,
                       const struct party *party)
{
    struct channel_key key = key_of_end(group, party);
    uintptr_t user = (uintptr_t)map_get(&replay->channel_users, key.group_and_tag, key.ranks);
    return user && user != user_of(party);
}

static void note_wildcard(struct player *player, uint32_t strand)
{
    if (player->wildcard_users == NO_STRAND || player->wildcard_strand != strand)
        player->wildcard_users = player->wildcard_users == NO_STRAND ? ONE_STRAND : SEVERAL_STRANDS;
    player->wildcard_strand = strand;
}

static bool is_deaf(const struct replay *replay, const struct group *group, int32_t rank)
{
    return map_get(&replay->deaf, group->index, (uint32_t)rank) != NULL;
}

static void compare_types(struct replay *replay, const struct encounter *message)
{
    const struct party *parties = message->parties.items;
    bool first_sends = parties[0].entry.kind == LOG_SEND;
    const struct party *send = &parties[!first_sends];
    const struct party *receive = &parties[first_sends];
    struct clash clash;
    if (send->entry.bytes == BYTES_UNKNOWN || !amounts_clash(receive, send, &clash))
        return;
    struct facts *facts =
        sight(replay->findings->message_types, witness_of(receive), witness_of(send), 0, 1);
    if (facts)
        amounts_add_clash(facts, &clash, receive, send);
}

static void note_unreceived(struct replay *replay, const struct group *group,
                            const struct party *send)
{
    const struct player *receiver = player_at(replay, send->entry.peer);
    if (send->entry.kind != LOG_SEND || !receiver || !player_is_whole(receiver) ||
        group->is_unsure || is_deaf(replay, group, send->entry.peer))
        return;
    struct witness finalize = {receiver->rank, receiver->rank->check_states.items->last_origin};
    struct facts *facts = sight(replay->findings->unreceived, witness_of(send), finalize, 0, 1);
    if (!facts)
        return;
    fact_number(facts, "receiver", send->entry.peer);
    fact_number(facts, "tag", send->entry.tag);
    fact_text(facts, "amount", amounts_words(send));
    fact_text(facts, "communicator", group_words(group));
}

/* A channel is a ring of the messages that have one party, all of one kind. The map has the newest.
 */
static struct encounter *take_oldest(struct replay *replay, struct channel_key key,
                                     struct encounter *newest)
{
    struct encounter *oldest = newest->next;
    if (oldest == newest)
        map_remove(&replay->channels, key.group_and_tag, key.ranks);
    else
        newest->next = oldest->next;
    return oldest;
}

struct encounter *channels_take(struct replay *replay, struct group *group, struct party party)
{
    const struct log_entry *entry = &party.entry;
    if (entry->flags & LOG_WILDCARD)
        note_wildcard(party.player, entry->strand);
    if (entry->kind == LOG_RECEIVE && (entry->peer < 0 || entry->tag < 0))
        map_add_key(&replay->deaf, group->index, (uint32_t)rank_of(party.player));
    if (entry->peer < 0 || entry->tag < 0 ||
        is_deaf(replay, group, entry->kind == LOG_SEND ? entry->peer : rank_of(party.player)))
        return NULL;
    note_user(replay, group, &party);
    struct channel_key key = key_of(group, &party);
    struct encounter *newest = map_get(&replay->channels, key.group_and_tag, key.ranks);
    if (newest && newest->parties.items->entry.kind != entry->kind) {
        struct encounter *message = take_oldest(replay, key, newest);
        list_add(message->parties, party);
        compare_types(replay, message);
        encounter_note_if_unfollowed(replay, message);
        return message;
    }
    const struct player *peer = player_at(replay, entry->peer);
    if (!peer || peer->is_at_end) {
        note_unreceived(replay, group, &party);
        return NULL;
    }
    struct encounter *message = encounter_new(replay, group, false);
    list_add(message->parties, party);
    message->holds++;
    message->next = newest ? newest->next : message;
    if (newest)
        newest->next = message;
    *map_place(&replay->channels, key.group_and_tag, key.ranks) = message;
    return message;
}

void channels_finish(struct replay *replay)
{
    size_t position = 0;
    for (struct encounter *newest; (newest = map_next(&replay->channels, &position));) {
        const struct encounter *message = newest;
        do {
            message = message->next;
            note_unreceived(replay, message->group, message->parties.items);
        } while (message != newest);
    }
}
