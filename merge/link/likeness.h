/* Tells which threads have the same trace, without making the trace of each. Summaries that are
 * alike have the same backtraces, so a job of any size has few to make. */
#ifndef MERGE_LINK_LIKENESS_H
#define MERGE_LINK_LIKENESS_H

#include "merge/link/trace.h"
#include "merge/util/map.h"

struct likeness {
    uint64_t id;      /* trace_id() */
    struct trace top; /* only enough for trace_top() */
};

/* The answers so far. It starts as zeros, and grows on the current heap. */
struct likenesses {
    struct map keys;
    struct map answers;
    struct recent_backtrace {
        const struct frame *frames;
        uint64_t number;
    } recent[64];
};

/* It must be told when any thread that it has seen is gone. */
void likenesses_forget_threads(struct likenesses *known);

const struct likeness *likeness_of(struct likenesses *known, const struct thread_dump *thread,
                                   enum view view);

#endif
