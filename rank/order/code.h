/* What the program's machine code tells where no event does. These look at the calling thread's
 * stack from `call` outwards, and remember what they have read. */
#ifndef RANK_ORDER_CODE_H
#define RANK_ORDER_CODE_H

#include "rank/threads/threads.h"

/* Whether the call is surely within the block that was entered as the runtime returned to `single`.
 * Needs check_lock(). */
bool code_is_in_single(const struct thread *thread, struct stack_place call,
                       struct stack_place single);

enum code_wait {
    WAITS_UNSEEN = 1 << 0, /* spins on a variable, or waits for a future, a pipe or the like */
    WAITS_FOR_CONDITION = 1 << 1,
};

/* How the functions of the current task or thread, and those that they call, can wait. */
unsigned code_waits(const struct thread *thread, struct stack_place call);
/* The same, from wherever the program has entered us or its runtime. */
unsigned code_waits_here(const struct thread *thread);
/* Only the function that it begins with, so the thread may be a new one. */
unsigned code_waits_of_first(const struct thread *thread);

#endif
