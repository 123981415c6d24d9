/* A set of ranks (or thread numbers), kept as sorted ranges; all zeros is an empty one. */
#ifndef MERGE_UTIL_RANK_SET_H
#define MERGE_UTIL_RANK_SET_H

#include "merge/util/memory.h"

struct rank_range {
    int first;
    int last;
};

struct rank_set {
    LIST(struct rank_range) ranges;
};

void rank_set_add(struct rank_set *set, int rank);
void rank_set_add_range(struct rank_set *set, int first, int last);
void rank_set_add_all(struct rank_set *set, const struct rank_set *other);
/* For many sets in no order, where adding each in its place would take quadratic time. Nothing else
 * may be done with `set` until it is settled. */
void rank_set_heap_up(struct rank_set *set, const struct rank_set *other);
void rank_set_settle(struct rank_set *set);
struct rank_set rank_set_common(const struct rank_set *a, const struct rank_set *b);
/* The ranks from 0 to size - 1 that are not in `set`. */
struct rank_set rank_set_complement(const struct rank_set *set, int size);

bool rank_set_has(const struct rank_set *set, int rank);
uint64_t rank_set_count(const struct rank_set *set);

/* Reads "0-4,7". */
bool rank_set_parse(struct rank_set *set, const char *text);
const char *rank_set_text(const struct rank_set *set);
/* Cut to fit a line: "0,2,4,... (512 in all)". */
const char *rank_set_short(const struct rank_set *set);
/* "rank 5" or "ranks 0-4,7", for any noun. */
const char *rank_set_phrase(const struct rank_set *set, const char *noun);

#endif
