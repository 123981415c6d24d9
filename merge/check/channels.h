/* Pairs sends with receives: in order, for each communicator, sender, receiver and tag. */
#ifndef MERGE_CHECK_CHANNELS_H
#define MERGE_CHECK_CHANNELS_H

#include "merge/check/model.h"

/* Adds a send or a receive to its message, of which it is then the last party. The caller gets a
 * hold on that; or NULL, if there is nothing to play. */
struct encounter *channels_take(struct replay *replay, struct group *group, struct party party);

/* Whether several threads of its rank use the channel, so that its pairs may have been others. */
bool channel_is_shared(const struct replay *replay, const struct group *group,
                       const struct party *party);
/* If not, it may be shared although that says no. */
bool channel_users_are_all_known(const struct replay *replay);

/* Once all logs are read. */
void channels_finish(struct replay *replay);

#endif
