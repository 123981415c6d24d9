/* What a thread's latest fruitless poll asked for. A loop around one MPI_Test or MPI_Iprobe then
 * looks up neither its site, nor its entry, nor its request again. */
#ifndef PMPI_LAST_POLL_H
#define PMPI_LAST_POLL_H

#include "pmpi/completion.h"

static THREAD_LOCAL struct {
    struct call call;
    uintptr_t return_address; /* 0 if nothing is kept */
    const struct target *target;
    word handle; /* the request or the communicator */
    uint64_t source_and_tag;
    struct call *entry;
    struct object *object;
    uint64_t calls, current; /* of the thread's state */
    struct request *request;
    bool wildcard;
} last_poll;

ALWAYS_INLINE bool is_single_test(const struct invocation *invocation)
{
    return invocation->signature->id == CALL_Test;
}

ALWAYS_INLINE bool is_plain_probe(const struct invocation *invocation)
{
    return invocation->signature->id == CALL_Iprobe;
}

ALWAYS_INLINE uint64_t source_and_tag(const struct invocation *invocation)
{
    return argument(invocation, SOURCE) << 32 | (uint32_t)argument(invocation, TAG);
}

ALWAYS_INLINE void last_poll_keep(const struct invocation *invocation, struct call *entry,
                                  uintptr_t return_address)
{
    /* Behind a binding, one return address stands for many sites. */
    if (!invocation->decoded || return_address != entry->site)
        return;
    if (is_single_test(invocation) && invocation->request_count && invocation->requests[0]) {
        last_poll.request = request_at(invocation->requests[0]);
        last_poll.handle = last_poll.request->handle;
        last_poll.wildcard = has_wildcard(last_poll.request);
    } else if (is_plain_probe(invocation)) {
        last_poll.handle = handle_argument(invocation, COMM);
        last_poll.source_and_tag = source_and_tag(invocation);
        last_poll.object = invocation->object;
        last_poll.wildcard = invocation->wildcard;
    } else {
        return;
    }
    last_poll.target = invocation->target;
    last_poll.entry = entry;
    last_poll.calls = invocation->thread->state->calls;
    last_poll.current = invocation->thread->state->current;
    last_poll.return_address = return_address;
}

ALWAYS_INLINE bool last_poll_is(const struct invocation *invocation, uintptr_t return_address)
{
    const struct thread_state *state = invocation->thread->state;
    if (!is_single_test(invocation) && !is_plain_probe(invocation))
        return false;
    if (UNLIKELY(last_poll.return_address != return_address) ||
        UNLIKELY(last_poll.target != invocation->target) ||
        UNLIKELY(last_poll.calls != state->calls) ||
        UNLIKELY(last_poll.entry->scope != state->scope) ||
        UNLIKELY(last_poll.entry->repeats == UINT32_MAX) || UNLIKELY(!invocation->decoded))
        return false;
    if (is_plain_probe(invocation))
        return last_poll.handle == handle_argument(invocation, COMM) &&
               last_poll.source_and_tag == source_and_tag(invocation);
    /* Another thread may have taken the request over, or completed it. */
    const struct request *request = last_poll.request;
    return LIKELY(handle_behind(invocation, REQUESTS) == last_poll.handle) &&
           LIKELY(LOAD(request->handle) == last_poll.handle) &&
           LIKELY(LOAD(request->state) == REQUEST_POLLED) && LIKELY(request->waiter == state->id);
}

ALWAYS_INLINE void last_poll_resume(struct invocation *invocation)
{
    invocation->call = &last_poll.call;
    STORE(invocation->thread->state->current, last_poll.current);
    if (UNLIKELY(last_poll.wildcard))
        transfer_want_status(invocation);
    if (is_single_test(invocation))
        STORE(last_poll.request->state, REQUEST_WAITED);
}

/* It found nothing again. */
ALWAYS_INLINE void last_poll_release(const struct invocation *invocation)
{
    if (is_single_test(invocation))
        STORE(last_poll.request->state, REQUEST_POLLED);
}

/* It found something, or failed, and so is concluded like any other call. */
ALWAYS_INLINE void last_poll_describe(struct invocation *invocation)
{
    if (is_plain_probe(invocation)) {
        invocation->object = last_poll.object;
        invocation->wildcard = last_poll.wildcard;
        return;
    }
    invocation->requests = invocation->room->few_requests;
    invocation->requests[0] = (uint32_t)(last_poll.request - request_at(0));
    invocation->request_count = 1;
}

#endif
