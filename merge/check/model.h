/* What the replay of HYBRID_CHECK's logs works on.
 *
 * Entries are matched as they are read, in the order of each log. Apart from that they are played,
 * as an MPI would that buffers nothing and has every collective wait for all members. That keeps
 * the ranks in step, so that memory follows what is open at one time; and where the play gets
 * stuck, the program may deadlock. */
#ifndef MERGE_CHECK_MODEL_H
#define MERGE_CHECK_MODEL_H

#include "merge/check/replay.h"
#include "merge/check/sightings.h"
#include "merge/read/log_reader.h"

/* A rank that has a log. */
struct player {
    const struct rank_dump *rank;
    struct log_reader reader;
    bool is_at_end;
    bool is_queued;
    enum { NO_STRAND, ONE_STRAND, SEVERAL_STRANDS } wildcard_users;
    uint32_t wildcard_strand; /* that one */
    uint32_t blocked_strands;
    uint32_t parked;         /* steps */
    uint32_t open_wildcards; /* played, and their sends not yet */
};

struct member {
    struct player *player;
    uint32_t collectives; /* the number of the last that has been read */
    uint32_t leaving;     /* the origin of the call by which it left */
    bool has_left;
};

/* A communicator, window or file. */
struct group {
    uint64_t identity;
    uint32_t index;
    uint64_t size;
    LIST(struct member *) members; /* those that have joined so far */
    struct witness made_by;
    bool has_two_groups;
    bool is_unsure;    /* nothing more is found on it */
    bool is_derailed;  /* nor on its collectives, whose numbers no longer agree */
    bool is_abandoned; /* by a member, so no later collective can be whole */
};

/* A rank's part in an encounter. */
struct party {
    struct player *player;
    struct log_entry entry;
    bool is_played;
};

typedef LIST(struct party) party_list;

/* A message, or one collective. */
struct encounter {
    struct group *group;
    bool is_collective;
    bool is_given_up;     /* nobody waits for it any more */
    bool is_out_of_reach; /* given up because the logs could not be read far enough ahead */
    uint32_t holds;
    uint64_t size, played;
    party_list parties;                        /* those that have been read */
    party_list amounts;                        /* shares, parts and counts */
    size_t members_searched, parties_searched; /* for one that is yet to come */
    struct strand *waiters;
    struct encounter *next; /* on its channel, or spare */
};

/* To play one's part in an encounter, or to wait until all have, or both. */
struct step {
    struct encounter *encounter;
    uint32_t party;
    uint32_t origin;
    enum { STEP_GOES_ON, STEP_POLLS, STEP_BLOCKS } wait;
    bool plays;
    struct step *next;
};

/* Calls of one rank that hold each other up. It exists only while it is blocked. */
struct strand {
    struct player *player;
    uint32_t id;
    bool is_stalled;
    struct step *first, *last; /* the first is the one that it waits at */
    struct strand *next_waiter, **waiter_link;
    struct strand *next, **link; /* among the blocked, the stalled, the polling or the woken */
    uint64_t visit;
};

struct replay {
    struct replay_findings *findings;
    LIST(struct player) players;
    struct map players_by_rank;
    struct map groups;
    struct map members;
    struct map channels;
    struct map deaf;          /* groups and ranks with a receive whose sender is unknown */
    struct map channel_users; /* see channels.c */
    struct map gatherings;
    struct map slots;
    struct map strands;
    struct strand *blocked, *polling, *woken;
    struct strand *stalled; /* blocked, and set aside: what they wait for is too far ahead */
    bool has_moved;         /* since the stalled were last taken up */
    uint64_t to_give_up;    /* so many waits, instead of stalling them */
    LIST(struct player *) queue;
    uint64_t parked; /* steps */
    uint64_t visits;
    /* The latest search among the blocked, for as long as none that it came to has been woken. */
    struct strand *search_start, *search_end;
    party_list scratch;
    struct encounter *spare_encounters[2];
    struct step *spare_steps;
    struct strand *spare_strands;
};

static inline int rank_of(const struct player *player)
{
    return player->rank->process.rank;
}

static inline struct witness witness_of(const struct party *party)
{
    return (struct witness){party->player->rank, party->entry.origin};
}

/* NULL for a rank that has no log. */
static inline struct player *player_at(const struct replay *replay, int32_t rank)
{
    return map_get(&replay->players_by_rank, (uint32_t)rank, 0);
}

/* Whether its log has all that it did, up to MPI_Finalize. */
static inline bool player_is_whole(const struct player *player)
{
    return player->rank->process.mpi_state == MPI_ENDED && !player->reader.problem &&
           player->rank->check_states.items->end == LOG_IS_WHOLE;
}

#endif
