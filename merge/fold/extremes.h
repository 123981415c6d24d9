/* The ranks with the least or the most of something. A folded job holds them, so that a search
 * among its ranks finds what it would among all. */
#ifndef MERGE_FOLD_EXTREMES_H
#define MERGE_FOLD_EXTREMES_H

#include "format/node_summary.h"
#include "merge/read/rank_dump.h"
#include "merge/util/map.h"

struct extreme {
    uint64_t measure;
    uint64_t amount; /* the greatest wins, and then the lowest rank */
    int rank;
};

/* All zeros is an empty one. */
struct extremes {
    LIST(struct extreme) all;
    struct map positions; /* 1 + index, by measure */
};

void extremes_add(struct extremes *extremes, struct extreme extreme);
void extremes_add_rank(struct extremes *extremes, const struct rank_dump *rank,
                       const struct rank_gist *gist);

#endif
