/* What moved between two snapshots of one run. */
#ifndef MERGE_EVIDENCE_MOVEMENT_H
#define MERGE_EVIDENCE_MOVEMENT_H

#include "merge/read/job.h"

struct movement {
    struct rank_set moved;
    struct rank_set still;
    uint64_t most_steps;
    double seconds;
};

struct movement movement_between(const struct job *earlier, const struct job *job);

/* Its sets are left to be settled. */
void movement_join(struct movement *sum, const struct movement *part);

#endif
