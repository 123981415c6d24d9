#include "merge/check/standstill.h"

#include "format/calls.h"
#include "merge/check/channels.h"
#include "merge/check/gatherings.h"
#include "merge/check/strands.h"
#include "merge/util/words.h"

/* How far the logs are read ahead of the play. A circle can pass through every rank, so each has
 * some room whatever the others have taken. */
enum { PARKED_STEPS_FOR_ALL = 1 << 18, PARKED_STEPS_A_RANK = 256 };

static const struct party *party_of(const struct strand *strand)
{
    return &strand->first->encounter->parties.items[strand->first->party];
}

/* One that has been read, and not played. */
static const struct party *latecomer_to(struct encounter *encounter)
{
    for (; encounter->parties_searched < encounter->parties.count; encounter->parties_searched++)
        if (!encounter->parties.items[encounter->parties_searched].is_played)
            return &encounter->parties.items[encounter->parties_searched];
    return NULL;
}

static struct strand *awaited_by(const struct replay *replay, const struct strand *strand)
{
    const struct party *latecomer = latecomer_to(strand->first->encounter);
    return latecomer ? strand_of(replay, latecomer->player, latecomer->entry.strand) : NULL;
}

static unsigned call_of(const struct party *party)
{
    const struct call_origin *origin = witness_origin(witness_of(party));
    return origin ? origin->call : CALL_COUNT;
}

/* Whether another receive of that rank could take the message, while this one is held up. */
static bool may_meet_wildcard(const struct party *receive)
{
    const struct player *player = receive->player;
    return player->open_wildcards || player->wildcard_users == SEVERAL_STRANDS ||
           (player->wildcard_users == ONE_STRAND &&
            player->wildcard_strand != receive->entry.strand);
}

/* Whether nothing but its partner in this run could have ended the strand's wait. */
static bool has_no_other_way(const struct replay *replay, const struct strand *strand)
{
    struct encounter *encounter = strand->first->encounter;
    const struct party *own = party_of(strand);
    if (encounter->group->is_unsure || encounter->is_collective)
        return !encounter->group->is_unsure;
    const struct party *partner = latecomer_to(encounter);
    return !(own->entry.kind == LOG_SEND ? may_meet_wildcard(partner)
                                         : own->entry.flags & LOG_WILDCARD) &&
           !channel_is_shared(replay, encounter->group, own) &&
           !channel_is_shared(replay, encounter->group, partner);
}

/* How readily an MPI ends that wait early; 0 if it must not. */
static int readiness(const struct strand *strand)
{
    const struct party *party = party_of(strand);
    unsigned call = call_of(party);
    if (party->entry.kind == LOG_COLLECTIVE)
        return call == CALL_Barrier || call == CALL_Ibarrier ? 0 : 1 + (party->entry.peer >= 0);
    bool is_synchronous = call == CALL_Ssend || call == CALL_Issend || call == CALL_Ssend_init;
    return party->entry.kind == LOG_SEND && !is_synchronous ? 3 : 0;
}

static struct witness blocked_call_of(const struct strand *strand)
{
    return (struct witness){strand->player->rank, strand->first->origin};
}

static void report_circle(struct replay *replay, const struct strand *lucky)
{
    const struct party *own = party_of(lucky);
    const struct party *latecomer = latecomer_to(lucky->first->encounter);
    struct facts *facts = sight(replay->findings->deadlocks, blocked_call_of(lucky),
                                blocked_call_of(awaited_by(replay, lucky)), 0, 1);
    if (!facts)
        return;
    fact_flag(facts, "buffered", own->entry.kind == LOG_SEND);
    struct rank_set ranks = {0};
    const struct strand *strand = lucky;
    do
        rank_set_add(&ranks, rank_of(strand->player));
    while ((strand = awaited_by(replay, strand)) != lucky);
    fact_ranks(facts, "circle", ranks);
    fact_flag(facts, "long_circle", rank_set_count(&ranks) > 2);
    fact_flag(facts, "own_partner", awaited_by(replay, lucky) == lucky);
    fact_text(facts, "partner_call", call_name(call_of(latecomer), false));
    fact_place(facts, "partner_at", witness_place(witness_of(latecomer)));
    if (own->entry.origin != lucky->first->origin) {
        fact_text(facts, "posted_by", call_name(call_of(own), false));
        fact_place(facts, "posted_at", witness_place(witness_of(own)));
    }
}

static bool is_luckier(const struct strand *a, const struct strand *b)
{
    return readiness(a) != readiness(b) ? readiness(a) > readiness(b)
                                        : rank_of(a->player) < rank_of(b->player);
}

static void break_circle(struct replay *replay, struct strand *start)
{
    struct strand *lucky = start;
    struct strand *strand = start;
    do {
        if (!has_no_other_way(replay, strand)) {
            strand_wake(replay, strand);
            return;
        }
        lucky = is_luckier(strand, lucky) ? strand : lucky;
    } while ((strand = awaited_by(replay, strand)) != start);
    if (readiness(lucky) && !channel_users_are_all_known(replay))
        rank_set_add(&replay->findings->unfollowed, rank_of(lucky->player));
    else if (readiness(lucky))
        report_circle(replay, lucky);
    strand_wake(replay, lucky);
}

static bool has_room_ahead(const struct replay *replay, const struct player *player)
{
    return player->parked < PARKED_STEPS_A_RANK ||
           replay->parked < PARKED_STEPS_FOR_ALL + PARKED_STEPS_A_RANK * replay->players.count;
}

/* The latest search has led nowhere for now. Another may: a thread that waits all through the run
 * gets its message once the others have been played. */
static void stall_searched(struct replay *replay)
{
    for (struct strand *strand = replay->blocked; strand && !strand->is_stalled;
         strand = awaited_by(replay, strand))
        strand_stall(replay, strand);
}

/* If none has moved, some must be given up. As many as were tried, or to try them all again after
 * each would take quadratic time. */
static void take_up_stalled(struct replay *replay)
{
    uint64_t count = strands_take_up_stalled(replay);
    replay->to_give_up = replay->has_moved ? 0 : count;
    replay->has_moved = false;
}

/* For a strand that waits for an entry which has not been read. */
static struct player *look_further(struct replay *replay, struct strand *strand)
{
    struct encounter *encounter = strand->first->encounter;
    const struct member *absentee = encounter->is_collective ? gathering_absentee(encounter) : NULL;
    struct player *player = absentee ? absentee->player
                            : !encounter->is_collective
                                ? player_at(replay, party_of(strand)->entry.peer)
                                : NULL;
    bool may_come = player && !player->is_at_end && !(absentee && absentee->has_left);
    bool is_followed = !encounter->group->is_unsure && !(absentee && encounter->group->is_derailed);
    if (may_come && is_followed) {
        if (has_room_ahead(replay, player)) {
            replay->has_moved = true;
            return player;
        }
        if (!replay->to_give_up) {
            stall_searched(replay);
            return NULL;
        }
        replay->to_give_up--;
        encounter->is_out_of_reach = true;
    }
    if (absentee && !may_come)
        gathering_abandon(replay, encounter);
    else
        encounter_give_up(replay, encounter);
    return NULL;
}

/* Goes from one blocked strand to that which it waits for, and returns where the way closes or
 * comes to a stalled one; NULL if it ends. A ring is read one rank at a time, so to begin anew
 * after each would take quadratic time. */
static struct strand *search(struct replay *replay)
{
    if (replay->search_start != replay->blocked) {
        replay->search_start = replay->search_end = replay->blocked;
        replay->search_end->visit = ++replay->visits;
    }
    struct strand *awaited;
    while ((awaited = awaited_by(replay, replay->search_end)) && awaited->visit != replay->visits &&
           !awaited->is_stalled) {
        awaited->visit = replay->visits;
        replay->search_end = awaited;
    }
    return awaited;
}

struct player *standstill_resolve(struct replay *replay)
{
    if (replay->polling) {
        strand_wake(replay, replay->polling);
        return NULL;
    }
    if (!replay->blocked)
        take_up_stalled(replay);
    struct strand *met = search(replay);
    if (!met)
        return look_further(replay, replay->search_end);
    if (met->is_stalled)
        stall_searched(replay);
    else
        break_circle(replay, met);
    return NULL;
}
