/* Twins need not be in the same communicators. So where somebody waits in a collective of only some
 * ranks, a folded job holds the members that have not come. */
#ifndef MERGE_FOLD_MEMBERSHIPS_H
#define MERGE_FOLD_MEMBERSHIPS_H

#include "merge/read/rank_dump.h"
#include "merge/util/map.h"
#include "merge/util/rank_set.h"

/* Ranks that have entered just so many collectives on a communicator. */
struct membership {
    uint64_t identity;
    uint32_t collectives;
    bool is_waiting; /* in the last of them */
    struct rank_range ranks;
};

/* All zeros is an empty one. */
struct memberships {
    LIST(struct membership) all;
    struct map latest; /* 1 + index, by identity */
};

/* Past a limit it keeps no more, and a verdict that needs the rest takes the whole job. */
void memberships_add(struct memberships *memberships, struct membership membership);
/* `may_wait` is false for a rank that has only just come to wherever it is. */
void memberships_add_rank(struct memberships *memberships, const struct rank_dump *rank,
                          bool may_wait);
struct rank_set memberships_awaited(const struct memberships *memberships);

#endif
