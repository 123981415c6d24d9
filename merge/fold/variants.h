/* The ways in which ranks have made each collective that their histories still have. Where there
 * is more than one, a folded job holds a rank for each, and so finds the mismatch. */
#ifndef MERGE_FOLD_VARIANTS_H
#define MERGE_FOLD_VARIANTS_H

#include "merge/read/rank_dump.h"
#include "merge/util/map.h"
#include "merge/util/rank_set.h"

struct variant {
    uint64_t identity; /* of the communicator */
    uint64_t call;     /* a hash of its kind and the arguments that must agree */
    uint32_t number;
    uint32_t is_open;
    int example;
};

/* All zeros is an empty one. */
struct variants {
    LIST(struct variant) all;
    struct map known;
};

void variants_add(struct variants *variants, struct variant variant);
/* `seen` saves going through a list that ranks share, and must not outlive them. */
void variants_add_rank(struct variants *variants, const struct rank_dump *rank, struct map *seen);
/* Adds to `ranks` the examples of collectives that differ. Nothing may be added afterwards. */
void variants_find_dissent(struct variants *variants, struct rank_set *ranks);

#endif
