/* Plays steps in the order of their strands, and holds up those that must wait. */
#ifndef MERGE_CHECK_STRANDS_H
#define MERGE_CHECK_STRANDS_H

#include "merge/check/model.h"

/* With one hold on it. */
struct encounter *encounter_new(struct replay *replay, struct group *group, bool is_collective);
/* Accepts NULL. */
void encounter_release(struct replay *replay, struct encounter *encounter);
void encounter_give_up(struct replay *replay, struct encounter *encounter);
/* For one whose parties have all been read. If it was out of reach, they did have to wait. */
void encounter_note_if_unfollowed(struct replay *replay, const struct encounter *encounter);

/* Now, or once the strand has come to it. */
void strand_add_step(struct replay *replay, struct player *player, uint32_t strand,
                     struct step step);
/* NULL unless it is blocked. */
struct strand *strand_of(const struct replay *replay, const struct player *player, uint32_t id);
/* Lets it go on, although what it waits for is not complete. */
void strand_wake(struct replay *replay, struct strand *strand);
void strands_run_woken(struct replay *replay);
void strand_stall(struct replay *replay, struct strand *strand);
/* Puts the stalled among the blocked again, and returns how many they were. */
uint64_t strands_take_up_stalled(struct replay *replay);

void player_enqueue(struct replay *replay, struct player *player);

#endif
