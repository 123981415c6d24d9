/* Steps outwards through a stack, from any instruction, by the rules that rank/callers.c keeps.
 * Async-signal-safe, unless the signal has interrupted the unwinder. */
#ifndef RANK_SAMPLE_WALK_H
#define RANK_SAMPLE_WALK_H

#include "rank/callers.h"

/* Another thread's stack may go away, so it is read through a checked copy. */
struct stack_window {
    uintptr_t page;
    uintptr_t words[PAGE_BYTES / sizeof(uintptr_t)];
};

struct walk {
    const struct thread *thread;
    struct stack_window *window; /* NULL for the caller's own stack */
    struct stack_place place; /* its pc is 1 past an interrupted instruction; fp is 0 if unknown */
    struct frame_rule rule;   /* for `place` */
};

struct walk walk_from(const struct thread *thread, struct stack_place place,
                      struct stack_window *window);
bool walk_step(struct walk *walk);

/* Once a step has failed: whether that is because the stack ends here. */
static inline bool walk_is_complete(const struct walk *walk)
{
    return walk->rule.base == BASE_OUTERMOST;
}

#endif
