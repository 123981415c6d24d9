#include "merge/check/strands.h"

struct encounter *encounter_new(struct replay *replay, struct group *group, bool is_collective)
{
    struct encounter *encounter = replay->spare_encounters[is_collective];
    if (encounter)
        replay->spare_encounters[is_collective] = encounter->next;
    else
        encounter = NEW(struct encounter);
    encounter->parties.count = encounter->amounts.count = 0;
    *encounter = (struct encounter){.group = group,
                                    .is_collective = is_collective,
                                    .holds = 1,
                                    .size = is_collective ? group->size : 2,
                                    .parties = encounter->parties,
                                    .amounts = encounter->amounts};
    return encounter;
}

void encounter_release(struct replay *replay, struct encounter *encounter)
{
    if (!encounter || --encounter->holds)
        return;
    encounter->next = replay->spare_encounters[encounter->is_collective];
    replay->spare_encounters[encounter->is_collective] = encounter;
}

static void unlist(struct strand *strand)
{
    if (!strand->link)
        return;
    *strand->link = strand->next;
    if (strand->next)
        strand->next->link = strand->link;
    strand->link = NULL;
    strand->is_stalled = false;
}

static void move_to(struct strand **list, struct strand *strand)
{
    unlist(strand);
    strand->next = *list;
    strand->link = list;
    if (*list)
        (*list)->link = &strand->next;
    *list = strand;
}

void strand_wake(struct replay *replay, struct strand *strand)
{
    *strand->waiter_link = strand->next_waiter;
    if (strand->next_waiter)
        strand->next_waiter->waiter_link = strand->waiter_link;
    if (strand->visit == replay->visits)
        replay->search_start = NULL;
    replay->has_moved = true;
    move_to(&replay->woken, strand);
}

void strand_stall(struct replay *replay, struct strand *strand)
{
    move_to(&replay->stalled, strand);
    strand->is_stalled = true;
    replay->search_start = NULL;
}

uint64_t strands_take_up_stalled(struct replay *replay)
{
    uint64_t count = 0;
    for (; replay->stalled; count++)
        move_to(&replay->blocked, replay->stalled);
    return count;
}

static void wake_all(struct replay *replay, struct encounter *encounter)
{
    while (encounter->waiters)
        strand_wake(replay, encounter->waiters);
}

void encounter_give_up(struct replay *replay, struct encounter *encounter)
{
    encounter->is_given_up = true;
    wake_all(replay, encounter);
}

void encounter_note_if_unfollowed(struct replay *replay, const struct encounter *encounter)
{
    if (encounter->is_out_of_reach)
        rank_set_add(&replay->findings->unfollowed, rank_of(encounter->parties.items->player));
}

static void count_wildcards(struct encounter *message, const struct party *played)
{
    list_each (party, message->parties)
        if (party->entry.flags & LOG_WILDCARD && party->is_played)
            party->player->open_wildcards += party != played ? -1U : message->played == 1;
}

/* Returns whether the strand may go on. */
static bool play(struct replay *replay, const struct step *step)
{
    struct encounter *encounter = step->encounter;
    if (step->plays) {
        encounter->parties.items[step->party].is_played = true;
        if (++encounter->played == encounter->size)
            wake_all(replay, encounter);
        if (!encounter->is_collective)
            count_wildcards(encounter, &encounter->parties.items[step->party]);
    }
    return step->wait == STEP_GOES_ON || encounter->is_given_up ||
           encounter->played >= encounter->size;
}

static void block(struct replay *replay, struct strand *strand)
{
    struct encounter *encounter = strand->first->encounter;
    strand->next_waiter = encounter->waiters;
    strand->waiter_link = &encounter->waiters;
    if (encounter->waiters)
        encounter->waiters->waiter_link = &strand->next_waiter;
    encounter->waiters = strand;
    move_to(strand->first->wait == STEP_POLLS ? &replay->polling : &replay->blocked, strand);
}

static void park(struct replay *replay, struct strand *strand, struct step step)
{
    struct step *parked = replay->spare_steps ? replay->spare_steps : NEW(struct step);
    replay->spare_steps = parked->next;
    *parked = step;
    *(strand->first ? &strand->last->next : &strand->first) = parked;
    strand->last = parked;
    step.encounter->holds++;
    strand->player->parked++;
    replay->parked++;
}

static void drop_first_step(struct replay *replay, struct strand *strand)
{
    struct step *step = strand->first;
    strand->first = step->next;
    encounter_release(replay, step->encounter);
    step->next = replay->spare_steps;
    replay->spare_steps = step;
    strand->player->parked--;
    replay->parked--;
}

struct strand *strand_of(const struct replay *replay, const struct player *player, uint32_t id)
{
    return player->blocked_strands ? map_get(&replay->strands, (uintptr_t)player, id) : NULL;
}

void strand_add_step(struct replay *replay, struct player *player, uint32_t id, struct step step)
{
    struct strand *strand = strand_of(replay, player, id);
    if (strand) {
        park(replay, strand, step);
        return;
    }
    if (play(replay, &step))
        return;
    strand = replay->spare_strands ? replay->spare_strands : NEW(struct strand);
    replay->spare_strands = strand->next;
    *strand = (struct strand){player, id};
    *map_place(&replay->strands, (uintptr_t)player, id) = strand;
    player->blocked_strands++;
    park(replay, strand, step);
    block(replay, strand);
}

void player_enqueue(struct replay *replay, struct player *player)
{
    if (player->is_queued || player->is_at_end)
        return;
    player->is_queued = true;
    list_add(replay->queue, player);
}

static void retire(struct replay *replay, struct strand *strand)
{
    map_remove(&replay->strands, (uintptr_t)strand->player, strand->id);
    if (--strand->player->blocked_strands == 0)
        player_enqueue(replay, strand->player);
    strand->next = replay->spare_strands;
    replay->spare_strands = strand;
}

void strands_run_woken(struct replay *replay)
{
    for (struct strand *strand; (strand = replay->woken);) {
        unlist(strand);
        do
            drop_first_step(replay, strand);
        while (strand->first && play(replay, strand->first));
        if (strand->first)
            block(replay, strand);
        else
            retire(replay, strand);
    }
}
