/* The samples in a rank's dump. They can be megabytes, so they are read for one rank at a time. */
#ifndef MERGE_PROFILE_SAMPLES_H
#define MERGE_PROFILE_SAMPLES_H

#include "format/samples.h"
#include "merge/link/view.h"

struct samples {
    LIST(struct thread_time) times;
    LIST(struct path_node) nodes; /* up to the first that is lost; their fields are untrusted */
};

struct samples samples_read(const struct rank_dump *rank, enum view view);

#endif
