/* The rank's pending requests, found by handle from any thread without a lock.
 *
 * A request is nearly always alone in its bucket. What is inline deals with that case, and
 * falls back on a search.
 */
#ifndef RANK_TRACK_REQUESTS_H
#define RANK_TRACK_REQUESTS_H

#include <string.h>

#include "rank/record/record.h"
#include "rank/threads/threads.h"
#include "rank/track/scopes.h"

enum { BUCKET_BITS = 11, BUCKET_SIZE = 15 };

/* The scope, comm, peer, tag and number lie alike in both. */
enum { SHARED_WITH_CALL = offsetof(struct call, source_tag) - offsetof(struct call, scope) };
_Static_assert(SHARED_WITH_CALL ==
                   offsetof(struct request, poster) - offsetof(struct request, scope),
               "as many in a request");

/* One cache line. A full bucket spills into the next one. */
struct request_bucket {
    _Alignas(64) uint32_t reach;  /* places beyond this one have never been used; or BUCKET_SIZE */
    uint32_t places[BUCKET_SIZE]; /* 16 bits of the hash, then the index; or 0 */
};

extern HIDDEN struct request_bucket request_buckets[(1 << BUCKET_BITS) + 1];

static inline struct request *request_at(uint32_t index)
{
    return record_requests + index;
}

static inline struct request_bucket *request_home(uint64_t handle)
{
    return &request_buckets[hash_index(handle, BUCKET_BITS)];
}

static inline uint32_t request_mark(uint64_t handle)
{
    return hash_index(handle, 32) << 16;
}

void request_search_and_remove(struct thread *thread, uint32_t index);
uint32_t request_place_anywhere(struct thread *thread, uint32_t index);

/* A region's count is shared by its whole team, so a thread passes its holds from one request to
 * the next. */
ALWAYS_INLINE void request_hold_scope(struct thread *thread, uint32_t scope)
{
    if (scope && LIKELY(scope == thread->last_call_scope && thread->spare_holds))
        thread->spare_holds--;
    else
        scope_hold(scope);
}

/* For one that is in no bucket. */
ALWAYS_INLINE void request_discard(struct thread *thread, struct request *request, uint32_t index)
{
    uint32_t scope = request->scope;
    STORE(request->state, REQUEST_FREE);
    pool_give(&request_pool, &thread->requests, index);
    if (scope && LIKELY(scope == thread->last_call_scope))
        thread->spare_holds++;
    else if (scope)
        scope_release(thread, scope);
}

/* Keeps what `call` says of the operation. Returns the entry's index, or 0 if there is no room. */
ALWAYS_INLINE uint32_t request_add(struct thread *thread, uint64_t handle, const struct call *call,
                                   enum request_state state)
{
    uint32_t index = pool_take(&request_pool, &thread->requests);
    if (UNLIKELY(!index))
        return 0;
    request_hold_scope(thread, call->scope);
    struct request *request = request_at(index);
    request->op = call->op;
    request->call = call->id;
    request->site = call->site;
    request->bytes = call->bytes;
    memcpy((char *)request + offsetof(struct request, scope),
           (const char *)call + offsetof(struct call, scope), SHARED_WITH_CALL);
    request->source_tag = call->source_tag;
    request->poster = request->waiter = thread->state->id;
    request->thread_num = call->thread_num;
    STORE(request->handle, handle);
    STORE(request->state, state);
    return LIKELY(REPLACE(request_home(handle)->places[0], 0, request_mark(handle) | index))
               ? index
               : request_place_anywhere(thread, index);
}

/* The entry that is likely to have that handle; or 0, which is always free. */
ALWAYS_INLINE uint32_t request_at_home(uint64_t handle)
{
    return (uint16_t)LOAD(request_home(handle)->places[0]);
}

/* Whether it has the handle, and nobody waits for it. The state is read first: while the caller
 * holds the handle, an entry that was another's cannot come to have it. */
ALWAYS_INLINE bool request_is_idle(const struct request *request, uint64_t handle, bool is_inactive)
{
    enum request_state state = LOAD(request->state);
    return LIKELY(is_inactive ? state == REQUEST_INACTIVE
                              : state == REQUEST_PENDING || state == REQUEST_POLLED) &&
           LIKELY(LOAD(request->handle) == handle);
}

/* MPI reuses a handle before the thread that completed it has told us, so two entries can have
 * the same one. This prefers an entry that nobody is waiting for. Returns 0 if there is none. */
uint32_t request_find(uint64_t handle);

ALWAYS_INLINE void request_remove(struct thread *thread, uint32_t index)
{
    struct request *request = request_at(index);
    uint64_t handle = request->handle;
    if (LIKELY(REPLACE(request_home(handle)->places[0], request_mark(handle) | index, 0)))
        request_discard(thread, request, index);
    else
        request_search_and_remove(thread, index);
}

ALWAYS_INLINE bool request_may_exist(uint64_t handle)
{
    const struct request_bucket *home = request_home(handle);
    return PEEK(home->reach) | PEEK(home->places[0]);
}

/* For a handle that MPI has just given out. Returns whether there was such an entry. */
bool request_remove_unwaited(struct thread *thread, uint64_t handle);

/* All that the thread is waiting for. */
void requests_drop_waited(struct thread *thread);

#endif
