/* A call's entry in its thread's history. */
#ifndef PMPI_ENTRIES_H
#define PMPI_ENTRIES_H

#include "pmpi/invocation.h"
#include "rank/track/history.h"
#include "rank/track/pace.h"

ALWAYS_INLINE void entry_note_depth(const struct invocation *invocation, struct call *call,
                                    const void *frame)
{
    const struct thread_state *state = invocation->state;
    uint64_t depth = state->stack_high - machine_caller(frame).sp;
    if (LIKELY(depth <= invocation->thread->stack_reached))
        call->stack_depth = (uint32_t)depth;
    else if (depth <= state->stack_high - state->stack_low)
        invocation->thread->stack_reached = call->stack_depth =
            (uint32_t)min_u64(depth, UINT32_MAX);
}

/* Spares a frequent call the stores that describing it would repeat. */
ALWAYS_INLINE void entry_set_defaults(const struct invocation *invocation, struct call *call)
{
    if (!invocation->is_frequent || !has(invocation, TYPE))
        call->bytes = BYTES_UNKNOWN;
    if (!invocation->is_frequent || !has(invocation, TAG)) {
        call->peer = PEER_NONE;
        call->tag = TAG_NONE;
    }
}

ALWAYS_INLINE struct call *entry_open(const struct invocation *invocation, const void *frame,
                                      uintptr_t site)
{
    struct call *call =
        history_next(invocation->thread, invocation->state, invocation->signature->id, site);
    if (is_large_form(invocation))
        call->flags = CALL_LARGE_COUNT;
    entry_set_defaults(invocation, call);
    entry_note_depth(invocation, call, frame);
    call->start = machine_ticks();
    return call;
}

/* Returns its duration. */
ALWAYS_INLINE int64_t entry_close(struct call *call, int result)
{
    int64_t ticks = (int64_t)(machine_ticks() - call->start);
    call->duration = (float)ticks;
    call->flags |= LIKELY(result == 0) ? CALL_RETURNED : CALL_RETURNED | CALL_FAILED;
    return ticks;
}

/* For one that has returned, and was no fruitless poll. */
ALWAYS_INLINE void entry_finish(const struct invocation *invocation, struct call *call, int result)
{
    int64_t ticks = entry_close(call, result);
    if (UNLIKELY(ticks > LEAST_WAIT_TICKS) && class_may_wait(class_of(invocation)))
        pace_count_wait(invocation->thread, call, (uint64_t)ticks);
    invocation->state->progress++;
}

#endif
