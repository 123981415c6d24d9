/* Which dumps of a large job are read. */
#ifndef MERGE_NODES_CHOICE_H
#define MERGE_NODES_CHOICE_H

#include "merge/read/crowd.h"

enum { MOST_DUMPS_READ = 2048 };

/* Fills and settles a job that has only its crowd. True if with each rank it has read the peers
 * that it waits for, and a member that each of its collectives lacks. */
bool read_telling_ranks(struct job *job, double deadline);

#endif
