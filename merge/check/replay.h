/* Matches the ranks' logs of HYBRID_CHECK against each other, as streams. */
#ifndef MERGE_CHECK_REPLAY_H
#define MERGE_CHECK_REPLAY_H

#include "merge/rules/answer.h"

/* Each has the sightings of one rule. */
struct replay_findings {
    struct answer *message_types;
    struct answer *unreceived;
    struct answer *collectives;
    struct answer *collective_types;
    struct answer *lone_collectives;
    struct answer *deadlocks;
    string_list problems;       /* with the logs' files */
    struct rank_set unfollowed; /* those with a wait that may be part of a circle, unseen */
    bool is_put_off;
};

struct replay_findings *replay_logs(const struct evidence *evidence);
/* For a verdict that a failing job waits for: long logs are then left for later. */
void replay_only_if_quick(void);

#endif
