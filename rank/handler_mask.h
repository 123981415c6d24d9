/* A handler of the program runs with its own signal blocked, and if it faults then, the kernel
 * kills the process at once. The handlers of MPIs do that when they print a smashed stack. So
 * faults stay open under such a handler, and we act as if they were blocked. Async-signal-safe. */
#ifndef RANK_HANDLER_MASK_H
#define RANK_HANDLER_MASK_H

#include <signal.h>

#include "rank/base.h"

/* Takes out the signals that the processor raises. */
void mask_remove_faults(sigset_t *mask);

void handler_call(const struct sigaction *action, siginfo_t *info, void *context);
/* The same with faults open. `is_nested` if the signal has struck in another such handler. */
void handler_call_for_fault(const struct sigaction *action, siginfo_t *info, ucontext_t *context,
                            bool is_nested);

/* For what the program passes to sigprocmask(). */
void handler_mask_follow(int how, const sigset_t *set);

/* Ask only while fault_is_current(). */
bool handler_mask_blocks(int signal);

#endif
