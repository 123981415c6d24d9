/* Collectives on which the ranks disagree: the nth on one communicator is not the same call, or
 * has another root, operation or size. */
#ifndef MERGE_EVIDENCE_MISMATCHES_H
#define MERGE_EVIDENCE_MISMATCHES_H

#include "merge/read/digest.h"
#include "merge/read/job.h"
#include "merge/symbolize/place.h"
#include "merge/util/rank_set.h"

struct participant {
    const struct thread_dump *thread;
    const struct past_collective *call;
    const struct past_collective *next; /* on that communicator; NULL if there is none */
};

struct mismatch {
    uint64_t identity;
    uint32_t number;
    bool only_operation;
    bool only_size;
    bool has_majority;
    LIST(struct participant) minority; /* all, if there is no majority */
    bool is_at_one_place;
    struct rank_set ahead; /* their next call is the one that the others made, so this is extra */
    const struct place *extra_at;
    const char *communicator;
    const char *minority_calls; /* "rank 1 called MPI_Bcast at a.c:3"; NULL if there are too many */
    const char *majority_call;
};

typedef LIST(struct mismatch) mismatch_list;

/* The earliest on each communicator, as far as the histories reach. MPI often lets unequal sizes
 * pass, so those count only in a collective that some rank has not finished. */
mismatch_list mismatches_find(const struct job *job);

/* Numbers mean nothing on a rank where calls went unseen, or raced. */
bool counts_collectives_reliably(const struct rank_dump *rank);

#endif
