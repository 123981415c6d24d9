/* All that a folded job needs to know of one node's dumps. Whoever makes it does the part of the
 * diagnosis that concerns one rank at a time: its wait-for graph, the premises of a deadlock, and
 * the names of its frames. */
#ifndef MERGE_FOLD_SURVEY_H
#define MERGE_FOLD_SURVEY_H

#include "merge/evidence/movement.h"
#include "merge/evidence/paces.h"
#include "merge/fold/extremes.h"
#include "merge/fold/memberships.h"
#include "merge/fold/twin_key.h"
#include "merge/fold/variants.h"
#include "merge/link/census.h"
#include "merge/read/crowd.h"

struct survey_terms {
    unsigned censuses; /* a bit for each kind */
    enum outlook outlook;
    bool spares_cache; /* see batch_read_few() */
};

struct survey_order {
    const char *run;     /* its folder */
    const char *earlier; /* that of the previous snapshot, or "" */
    string_list folders; /* of the nodes */
    struct survey_terms terms;
};

struct survey {
    struct survey_head {
        char host[HOST_SIZE];
        int local_size;
        bool has_dumps;
        bool is_irregular; /* so every file of it is to be read, and none is a twin */
    } head;
    struct node_summary summary;
    struct rank_set needed; /* ranks, of any node, that must be held for the sake of these */
    struct memberships memberships;
    struct extremes extremes;
    struct variants variants; /* on communicators that reach beyond the node */
    struct census censuses[CENSUS_KINDS];
    struct movement movement;
    pace_list paces; /* only for an interruption */
    struct rank_set finished, on_rosters, cores;
};

/* Of at most that many dumps. It is on the current heap, and the dumps are not. */
struct survey survey_node(const struct survey_order *order, const char *folder, size_t most_dumps,
                          struct census_taker *taker);

/* For another process of the same program. What is read back has no maps. */
byte_list survey_bytes(struct survey *survey);
struct survey survey_from_bytes(const char *bytes);

#endif
