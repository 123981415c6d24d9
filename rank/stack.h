/* Where a thread's stack lies and how much of it was used. */
#ifndef RANK_STACK_H
#define RANK_STACK_H

#include <pthread.h>

#include "format/record.h"

void stack_find_of(pthread_t handle, struct thread_state *state);

/* These two are async-signal-safe. */
void stack_find_own(struct thread_state *state);
/* Updates the high-water mark, from any thread, and makes no page resident. */
void stack_measure(struct thread_state *state);

#endif
