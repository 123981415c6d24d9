/* Which ranks a verdict cannot tell apart. */
#ifndef MERGE_FOLD_TWIN_KEY_H
#define MERGE_FOLD_TWIN_KEY_H

#include "format/node_summary.h"
#include "merge/link/census.h"

/* Which questions the verdict will ask. A wrong guess costs time, and changes no answer. */
enum outlook {
    OUTLOOK_FAILURE,      /* who failed, and how */
    OUTLOOK_HANG,         /* who waits for whom */
    OUTLOOK_INTERRUPTION, /* that too, and every rank's pace */
};

enum outlook outlook_of(const struct rank_dump *rank);

/* Twins have gists that are alike. One that can have none has GIST_IS_UNIQUE, and nothing else. */
struct rank_gist twin_gist_of(const struct rank_dump *rank, enum outlook outlook,
                              struct census_taker *taker);

static inline struct rank_gist unique_gist(int rank)
{
    return (struct rank_gist){.rank = rank, .flags = GIST_IS_UNIQUE};
}

#endif
