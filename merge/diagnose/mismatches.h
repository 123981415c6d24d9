/* Collectives on which the ranks disagree: the nth on one communicator is not the same call, or
 * has another root, operation or size. */
#ifndef MERGE_DIAGNOSE_MISMATCHES_H
#define MERGE_DIAGNOSE_MISMATCHES_H

#include "merge/diagnose/verdict.h"
#include "merge/read/digest.h"

struct participant {
    const struct thread_dump *thread;
    const struct past_collective *call;
};

struct mismatch {
    uint64_t identity;
    uint32_t number;
    bool only_operation;
    bool only_size;
    bool has_majority;
    LIST(struct participant) minority; /* all, if there is no majority */
    const char *summary;
};

typedef LIST(struct mismatch) mismatch_list;

/* The earliest on each communicator, as far as the histories reach. MPI often lets unequal sizes
 * pass, so those count only in a collective that some rank has not finished. */
mismatch_list mismatches_find(const struct job *job);

void mismatches_report(struct verdict *verdict);

#endif
