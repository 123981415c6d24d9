/* The samples of many ranks, as one tree of function names. */
#ifndef MERGE_PROFILE_PROFILE_H
#define MERGE_PROFILE_PROFILE_H

#include "merge/profile/samples.h"
#include "merge/util/map.h"
#include "merge/util/rank_set.h"

struct call_node {
    const char *name; /* in brackets if it is no function; NULL at the root */
    struct call_node *parent;
    LIST(struct call_node *) children;
    double own_seconds;
    double seconds; /* with its children's */
    unsigned depth;
};

struct thread_profile {
    int rank;
    struct thread_time time;
};

struct profile {
    enum view view;
    const struct rank_set *threads; /* by id; NULL for all */
    unsigned states;                /* a bit for each whose paths are wanted */

    struct rank_set ranks; /* that had samples */
    LIST(struct thread_profile) thread_profiles;
    struct call_node root;
    double shortened_seconds;
    struct map children;
    struct map names;
};

extern const char *const sample_state_names[SAMPLE_STATES + 1];

/* `rank` must be a full dump, and need not last. */
void profile_add_rank(struct profile *profile, const struct rank_dump *rank,
                      const struct samples *samples);
/* Puts the heaviest child first. */
void profile_finish(struct profile *profile);

#endif
