/* Which ranks ran where. */
#ifndef MERGE_READ_HOSTS_H
#define MERGE_READ_HOSTS_H

#include "merge/read/job.h"

struct host {
    const char *name; /* as the dump has it */
    struct rank_set ranks;
    int local_size; /* the most that any of them was told by the launcher */
};

typedef LIST(struct host) placement;

/* In the order of their first ranks, twins included. */
placement job_placement(const struct job *job);

#endif
