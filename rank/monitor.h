/* The rank's one thread of ours. It keeps the record's slow-moving facts current, answers requests
 * for dumps, and takes its turn at the node's duties. It never calls MPI and never allocates. */
#ifndef RANK_MONITOR_H
#define RANK_MONITOR_H

#include "rank/base.h"

void monitor_start(void);
/* When the main thread calls pthread_exit. */
void monitor_outlive_main(void);

/* The rest is async-signal-safe. */

/* Returns once the monitor has finished what it was doing, or after HYBRID_GRACE. */
void monitor_stop(void);
int monitor_tid(void); /* 0 if there is none */

#endif
