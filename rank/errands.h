/* The one signal that we send to our own threads, and what it asks of them. Async-signal-safe. */
#ifndef RANK_ERRANDS_H
#define RANK_ERRANDS_H

#include <signal.h>

#include "rank/base.h"

enum errand {
    ERRAND_NONE, /* the program's own use of that signal */
    ERRAND_PARK,
    ERRAND_REPORT,
    ERRAND_GIVE_UP_HANDLER,
    ERRAND_DEADLINE,
    ERRAND_COUNT,
};

/* Runtimes take theirs from either end of the range. */
#define ERRAND_SIGNAL (SIGRTMAX - 9)

bool errand_send(int tid, enum errand errand);
enum errand errand_of(const siginfo_t *info);

/* ERRAND_DEADLINE for any thread that can take it, after `delay_ms`; 0 cancels. */
void errand_set_deadline(uint64_t delay_ms);

#endif
