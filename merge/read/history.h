/* A rank's MPI calls: those in its trace file, if there is one, and then those in its dump. A trace
 * can be far larger than memory, so calls are visited and not kept. */
#ifndef MERGE_READ_HISTORY_H
#define MERGE_READ_HISTORY_H

#include "merge/read/job.h"

struct past_call {
    const struct rank_dump *rank;
    uint32_t thread_id;
    uint64_t number; /* among its thread's entries, from 0 */
    const struct call *call;
    const struct referents *referents;
};

struct history_gaps {
    uint64_t dropped; /* entries that the rings have overwritten */
    const char *problem;
};

/* Each thread's calls come in order. */
struct history_gaps history_each(const struct job *job, const struct rank_dump *rank,
                                 void (*visit)(const struct past_call *call, void *context),
                                 void *context);

#endif
