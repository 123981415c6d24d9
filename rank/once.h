/* Keeps a message that many ranks could give to one for the job. */
#ifndef RANK_ONCE_H
#define RANK_ONCE_H

#include "rank/base.h"

/* Whether the caller is the first in the job to ask with this key. Async-signal-safe. */
bool once_in_job(uint64_t key);

#endif
