/* Our signal handler: decides whether a signal is a failure, and gives the program's own handler
 * its turn. */
#ifndef RANK_SIGNALS_H
#define RANK_SIGNALS_H

#include <signal.h>

void signals_prepare(void);

void signals_handle(int signal, siginfo_t *info, void *context);

/* For the monitor: a fault whose handler neither returns nor ends the process is a failure too.
 * Open MPI's handler, for one, deadlocks when the heap is corrupt. */
void signals_watch_handlers(void);

#endif
