/* Each thread's ring of recent MPI calls. A run of entries from one task or region holds one
 * reference to it, so an entry's ancestry lasts exactly as long as the entry. */
#ifndef RANK_TRACK_HISTORY_H
#define RANK_TRACK_HISTORY_H

#include <string.h>

#include "format/calls.h"
#include "rank/record/state.h"
#include "rank/track/scopes.h"
#include "rank/track/trace.h"

/* Gives the thread its ring; false if there is no memory for it. */
bool history_start(struct thread *thread);
/* Lets go of an exited thread's ring, with the help of `self`. */
void history_forget(struct thread *exited, struct thread *self);

/* The next entry is the first of a run from that scope. */
void history_change_scope(struct thread *thread, uint32_t scope);

/* A new entry, which the caller gives a start, bytes, a peer and a tag before it calls
 * history_publish(). */
ALWAYS_INLINE struct call *history_next(struct thread *thread, const struct thread_state *state,
                                        enum call_id id, uintptr_t site)
{
    struct call *call = thread->next_call;
    struct call *next = call + 1;
    if (UNLIKELY(call == thread->last_of_ring)) {
        trace_flush(thread);
        next = thread->history->ring;
    }
    thread->next_call = next;
    uint32_t scope = scope_current(state);
    uint32_t overwritten = call->scope;
    if (UNLIKELY(scope != thread->last_call_scope))
        history_change_scope(thread, scope);
    memset(&call->bytes, 0, sizeof *call - offsetof(struct call, bytes));
    call->site = site;
    call->scope = scope;
    call->id = id;
    call->thread_num = (int16_t)thread_number(state);
    if (UNLIKELY(overwritten != next->scope))
        scope_release(thread, overwritten);
    return call;
}

static inline void history_publish(struct thread_state *state)
{
    uint64_t calls = state->calls + 1;
    STORE(state->calls, calls);
    STORE(state->current, calls);
}

/* The entry of an earlier fruitless poll from the same place, with only other such polls since.
 * It becomes the current call again. NULL if there is none. */
static inline struct call *history_resume_poll(struct thread *thread, enum call_id id,
                                               uintptr_t site)
{
    enum { LONGEST_POLLING_LOOP = 32 };
    struct thread_state *state = thread->state;
    uint32_t length = record->history_length;
    uint64_t reach = min_u64(min_u64(LONGEST_POLLING_LOOP, length), state->calls - thread->traced);
    struct call *call = thread->next_call;
    for (uint64_t back = 0; back < reach; back++) {
        call = call == thread->history->ring ? thread->last_of_ring : call - 1;
        if (!(call->flags & CALL_FRUITLESS) || call->repeats == UINT32_MAX)
            break;
        if (call->site == site && call->id == id && call->scope == state->scope) {
            STORE(state->current, state->calls - back);
            return call;
        }
    }
    return NULL;
}

static inline uint32_t traffic_home(uint32_t key)
{
    return hash_index(key, __builtin_ctz(TRAFFIC_PEERS));
}

void history_count_anywhere(struct thread *thread, int32_t peer, bool sends, unsigned lane);
void history_carry(struct thread *thread, int32_t peer, bool sends, unsigned lane);

/* A message to or from a world rank. It leaves a gap when the thread has talked to too many. */
ALWAYS_INLINE void history_count(struct thread *thread, int32_t peer, bool sends, unsigned lane)
{
    uint32_t key = (uint32_t)peer + 1;
    struct traffic *traffic = &thread->history->traffic[traffic_home(key)];
    if (UNLIKELY(traffic->peer != key))
        history_count_anywhere(thread, peer, sends, lane);
    else if (UNLIKELY(++(sends ? traffic->sent : traffic->asked)[lane] == 0))
        history_carry(thread, peer, sends, lane);
}

#endif
