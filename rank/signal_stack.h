/* Every thread has an alternate signal stack, so that our handler runs after an overflow too.
 * Async-signal-safe. */
#ifndef RANK_SIGNAL_STACK_H
#define RANK_SIGNAL_STACK_H

#include "rank/threads.h"

/* For the calling thread. */
void signal_stack_install(struct thread *thread);
void signal_stack_remove(struct thread *thread);

/* Whether a thread whose stack pointer is `sp` is still under the handler of its fault, and has
 * not left it by siglongjmp or an exception. */
bool fault_is_current(const struct thread *thread, uintptr_t sp);

#endif
