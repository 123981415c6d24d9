/* Finds the dumps that do not belong with the others. */
#ifndef MERGE_READ_STRANGERS_H
#define MERGE_READ_STRANGERS_H

#include "merge/read/batch.h"

/* Leaves one dump for each rank of the run that most are from, in order of rank, and adds a problem
 * for each of the others. The order in which they came does not matter. */
void strangers_drop(struct batch *batch);

#endif
