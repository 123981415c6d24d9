#include "rank/stack_watch.h"

#include "rank/stack.h"
#include "rank/threads.h"

void stacks_watch(void)
{
    for (uint32_t slot = 0; slot < threads_count(); slot++)
        if (thread_if_alive(slot))
            stack_measure(thread_at(slot)->state);
}

void stacks_watch_last(void)
{
    stacks_watch();
}
