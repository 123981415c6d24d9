/* A read-only page above a new thread's frames. An overrun of a local array faults there, and not
 * after it has gone through the thread's TLS and descriptor: no handler can run without those, and
 * the kernel itself reads the descriptor as it delivers a signal. */
#ifndef RANK_STACK_ROOF_H
#define RANK_STACK_ROOF_H

#include "rank/threads.h"

/* Calls the routine of the calling thread, below a roof if its stack can spare one. */
void *stack_run_under_roof(struct thread *thread);

/* In a forked child, where glibc hands out the stacks of the other threads again. */
void stack_remove_all_roofs(void);

#endif
