/* A read-only page above a new thread's frames. An overrun of a local array faults there, and not
 * after it has gone through the thread's TLS and descriptor: no handler can run without those, and
 * the kernel itself reads the descriptor as it delivers a signal. */
#ifndef RANK_STACK_ROOF_H
#define RANK_STACK_ROOF_H

#include "rank/threads.h"

/* What a roof takes of a stack. The stack gets as much again at its far end, which is not shown. */
enum { ROOF_BYTES = 2 * PAGE_BYTES };

bool stack_gets_roof(size_t size, size_t guard);

/* Calls the routine of the calling thread, below a roof if its stack gets one. */
void *stack_run_under_roof(struct thread *thread);

/* In a forked child, where glibc hands out the stacks of the other threads again. */
void stack_remove_all_roofs(void);

#endif
