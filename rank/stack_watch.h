/* Follows the use of all stacks over the run. */
#ifndef RANK_STACK_WATCH_H
#define RANK_STACK_WATCH_H

/* For the monitor, at each tick. */
void stacks_watch(void);

/* At a clean end, once the monitor has stopped. Async-signal-safe. */
void stacks_watch_last(void);

#endif
