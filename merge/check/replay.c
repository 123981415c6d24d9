#include "merge/check/replay.h"

#include <string.h>

#include "merge/check/channels.h"
#include "merge/check/gatherings.h"
#include "merge/check/standstill.h"
#include "merge/check/strands.h"
#include "merge/read/crowd.h"

enum { ENTRIES_A_TURN = 256, ENTRIES_AHEAD = 64, ENTRIES_IN_A_SECOND = 5000000 };

static uint64_t most_entries = UINT64_MAX;

void replay_only_if_quick(void)
{
    most_entries = ENTRIES_IN_A_SECOND;
}

/* The halves of a send-receive share its request. */
struct posted {
    struct step steps[2];
    bool is_buffered[2];
};

static void join(struct replay *replay, struct player *player, const struct log_entry *entry)
{
    void **place = map_place(&replay->groups, entry->comm, 0);
    if (!*place)
        *place = duplicate(&(struct group){.identity = entry->comm,
                                           .index = (uint32_t)replay->groups.count,
                                           .size = entry->bytes,
                                           .made_by = {player->rank, entry->origin},
                                           .has_two_groups = entry->flags & LOG_TWO_GROUPS},
                           sizeof(struct group));
    struct group *group = *place;
    place = map_place(&replay->members, group->index, (uintptr_t)player);
    /* Two that differ have the same identity. */
    group->is_unsure |=
        *place || group->size != entry->bytes || group->members.count == group->size;
    *place = duplicate(&(struct member){player}, sizeof(struct member));
    list_add(group->members, *place);
    /* The members may have numbered them differently. */
    list_each (misuse, player->rank->misuses)
        group->is_derailed |= misuse->kind == MISUSE_CONCURRENT_COLLECTIVES;
}

static void leave(struct member *member, uint32_t origin)
{
    if (member && !member->has_left) {
        member->has_left = true;
        member->leaving = origin;
    }
}

static void forget(struct replay *replay, struct posted *posted)
{
    for (size_t i = 0; i < LENGTH_OF(posted->steps); i++)
        encounter_release(replay, posted->steps[i].encounter);
    *posted = (struct posted){0};
}

static struct posted *slot_of(struct replay *replay, const struct player *player, uint32_t slot)
{
    void **place = map_place(&replay->slots, (uintptr_t)player, slot % MOST_REQUEST_SLOTS);
    return *place = *place ? *place : NEW(struct posted);
}

static void wait_for(struct replay *replay, struct player *player, struct posted *posted,
                     const struct log_entry *entry)
{
    for (size_t i = LENGTH_OF(posted->steps); i-- > 0;) {
        struct step step = posted->steps[i];
        step.origin = entry->origin;
        step.wait = entry->flags & LOG_BLOCKS ? STEP_BLOCKS : STEP_POLLS;
        if (step.encounter && !posted->is_buffered[i])
            strand_add_step(replay, player, entry->strand, step);
    }
    forget(replay, posted);
}

/* A call that has no request keeps its encounters in slot 0. Takes over the hold on `encounter`. */
static void post(struct replay *replay, struct player *player, const struct log_entry *entry,
                 struct encounter *encounter)
{
    struct posted *posted = slot_of(replay, player, entry->slot);
    bool is_second = entry->flags & LOG_WITH_PREVIOUS;
    if (!is_second || posted->steps[1].encounter)
        forget(replay, posted);
    if (encounter) {
        struct step step = {encounter, (uint32_t)encounter->parties.count - 1, entry->origin};
        posted->steps[is_second] = step;
        posted->is_buffered[is_second] = entry->flags & LOG_BUFFERED;
        step.plays = true;
        strand_add_step(replay, player, entry->strand, step);
    }
    if (entry->flags & LOG_BLOCKS)
        wait_for(replay, player, posted, entry);
}

static void take(struct replay *replay, struct player *player, const struct log_entry *entry)
{
    struct group *group = map_get(&replay->groups, entry->comm, 0);
    bool is_followed = group && !group->is_unsure;
    struct party party = {player, *entry};
    switch (entry->kind) {
    case LOG_JOIN:
        join(replay, player, entry);
        break;
    case LOG_LEAVE:
        if (group)
            leave(map_get(&replay->members, group->index, (uintptr_t)player), entry->origin);
        break;
    case LOG_WAIT:
        wait_for(replay, player, slot_of(replay, player, entry->slot), entry);
        break;
    case LOG_SEND:
    case LOG_RECEIVE:
        post(replay, player, entry, is_followed ? channels_take(replay, group, party) : NULL);
        break;
    case LOG_COLLECTIVE:
        post(replay, player, entry, is_followed ? gatherings_take(replay, group, party) : NULL);
        break;
    case LOG_SHARE:
    case LOG_PART:
    case LOG_COUNTS:
        if (is_followed)
            gatherings_take(replay, group, party);
        break;
    default:
        if (group && entry->kind == LOG_UNSURE)
            group->is_unsure = true;
        post(replay, player, entry, NULL);
    }
}

static void read_one(struct replay *replay, struct player *player)
{
    const struct log_entry *entry = log_reader_next(&player->reader);
    if (entry)
        take(replay, player, entry);
    else
        player->is_at_end = true;
    strands_run_woken(replay);
}

static void give_turns(struct replay *replay)
{
    size_t count = replay->queue.count;
    for (size_t i = 0; i < count; i++) {
        struct player *player = replay->queue.items[i];
        for (int left = ENTRIES_A_TURN; left && !player->blocked_strands && !player->is_at_end;
             left--)
            read_one(replay, player);
        player->is_queued = false;
        if (!player->blocked_strands)
            player_enqueue(replay, player);
    }
    replay->queue.count -= count;
    memmove(replay->queue.items, replay->queue.items + count, replay->queue.count * sizeof(void *));
}

static void play_all(struct replay *replay)
{
    while (replay->queue.count || replay->blocked || replay->stalled || replay->polling) {
        if (replay->queue.count) {
            give_turns(replay);
            continue;
        }
        struct player *player = standstill_resolve(replay);
        for (int left = ENTRIES_AHEAD; left && player && !player->is_at_end; left--)
            read_one(replay, player);
        strands_run_woken(replay);
    }
}

/* A rank that has finalized has left all that it had not freed. */
static void leave_at_finalize(struct replay *replay)
{
    size_t position = 0;
    for (struct member *member; (member = map_next(&replay->members, &position));)
        if (player_is_whole(member->player))
            leave(member, member->player->rank->check_states.items->last_origin);
}

struct replay_findings *replay_logs(const struct evidence *evidence)
{
    struct replay_findings *findings = NEW(struct replay_findings);
    *findings = (struct replay_findings){
        answer_new(evidence, PROVED), answer_new(evidence, PROVED), answer_new(evidence, PROVED),
        answer_new(evidence, PROVED), answer_new(evidence, PROVED), answer_new(evidence, PROVED)};
    uint64_t entries = 0;
    list_each (rank, *job_ranks_with(evidence->job, TRAIT_CHECK))
        list_each (state, (*rank)->check_states)
            entries += state->entries;
    findings->is_put_off = entries > (job_has_unread(evidence->job) ? 0 : most_entries);
    if (findings->is_put_off)
        return findings;
    struct replay replay = {findings};
    list_each (rank, *job_ranks_with(evidence->job, TRAIT_CHECK))
        if ((*rank)->check_states.count)
            list_add(replay.players, {*rank, log_reader_open(evidence->job, *rank)});
    list_each (player, replay.players) {
        *map_place(&replay.players_by_rank, (uint32_t)rank_of(player), 0) = player;
        player_enqueue(&replay, player);
    }
    play_all(&replay);
    leave_at_finalize(&replay);
    channels_finish(&replay);
    gatherings_finish(&replay);
    list_each (player, replay.players)
        if (player->reader.problem)
            list_add(findings->problems, player->reader.problem);
    return findings;
}
