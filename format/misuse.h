/* Words for a misuse of MPI, the same on the job's stderr and in reports. */
#ifndef FORMAT_MISUSE_H
#define FORMAT_MISUSE_H

#include <stddef.h>

#include "format/record.h"

/* The kind of finding, such as "thread-level". */
const char *misuse_finding_kind(unsigned kind);

/* What the thread did, to follow its name: "calls MPI_Send, but ...". Returns `buffer`. */
char *misuse_describe(const struct misuse *misuse, const struct process *process, char *buffer,
                      size_t size);

#endif
