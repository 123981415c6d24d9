#include "merge/check/gatherings.h"

#include <stdlib.h>

#include "merge/check/agreement.h"
#include "merge/check/amounts.h"
#include "merge/check/strands.h"

static uint32_t number_of(const struct encounter *gathering)
{
    return gathering->parties.items->entry.number;
}

static void close_gathering(struct replay *replay, struct encounter *gathering)
{
    struct group *group = gathering->group;
    map_remove(&replay->gatherings, group->index, number_of(gathering));
    if (!group->is_unsure && !group->is_derailed && !agreement_check(replay, gathering))
        group->is_derailed = true;
    if (group->is_derailed)
        encounter_give_up(replay, gathering);
    else
        encounter_note_if_unfollowed(replay, gathering);
    encounter_release(replay, gathering);
}

struct encounter *gatherings_take(struct replay *replay, struct group *group, struct party party)
{
    struct member *member = map_get(&replay->members, group->index, (uintptr_t)party.player);
    if (!member || group->is_derailed ||
        (group->is_abandoned && !map_get(&replay->gatherings, group->index, party.entry.number)))
        return NULL;
    void **place = map_place(&replay->gatherings, group->index, party.entry.number);
    struct encounter *gathering = *place = *place ? *place : encounter_new(replay, group, true);
    if (party.entry.kind != LOG_COLLECTIVE) {
        list_add(gathering->amounts, party);
        return NULL;
    }
    member->collectives = party.entry.number;
    list_add(gathering->parties, party);
    gathering->holds++;
    if (gathering->parties.count >= gathering->size)
        close_gathering(replay, gathering);
    return gathering;
}

struct member *gathering_absentee(struct encounter *gathering)
{
    const struct group *group = gathering->group;
    for (; gathering->members_searched < group->members.count; gathering->members_searched++)
        if (group->members.items[gathering->members_searched]->collectives < number_of(gathering))
            return group->members.items[gathering->members_searched];
    return NULL;
}

static void note_absentee(struct replay *replay, struct encounter *gathering)
{
    const struct member *absentee = gathering_absentee(gathering);
    if (!absentee || !absentee->has_left)
        return;
    struct witness leaving = {absentee->player->rank, absentee->leaving};
    list_each (party, gathering->parties) {
        struct facts *facts =
            sight(replay->findings->lone_collectives, witness_of(party), leaving, 0, 1);
        if (facts)
            fact_text(facts, "communicator", group_words(gathering->group));
    }
}

static int by_group_and_number(const void *left, const void *right)
{
    const struct encounter *a = *(struct encounter *const *)left;
    const struct encounter *b = *(struct encounter *const *)right;
    return a->group != b->group ? COMPARE(a->group->index, b->group->index)
                                : COMPARE(number_of(a), number_of(b));
}

void gathering_abandon(struct replay *replay, struct encounter *gathering)
{
    gathering->group->is_abandoned = true;
    encounter_give_up(replay, gathering);
}

/* After the first that a member lacks, nothing tells which calls belong together. */
void gatherings_finish(struct replay *replay)
{
    LIST(struct encounter *) open = {0};
    size_t position = 0;
    for (struct encounter *gathering; (gathering = map_next(&replay->gatherings, &position));)
        if (gathering->parties.count)
            list_add(open, gathering);
    list_sort(open, by_group_and_number);
    list_each (each, open) {
        struct group *group = (*each)->group;
        if (!group->is_unsure && !group->is_derailed && agreement_check(replay, *each))
            note_absentee(replay, *each);
        group->is_derailed = true;
    }
}
