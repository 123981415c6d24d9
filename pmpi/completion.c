#include "pmpi/completion.h"

#include "pmpi/objects.h"
#include "pmpi/transfers.h"
#include "rank/misuse.h"
#include "rank/requests.h"

static inline bool is_born_complete(word handle)
{
    return (handle & mpi.abi.shared_request_mask) == mpi.abi.shared_request_value;
}

static inline bool is_persistent(enum call_class class)
{
    return class == CLASS_SEND_INIT || class == CLASS_RECV_INIT;
}

void completion_note_request(const struct invocation *invocation)
{
    word handle = handle_behind(invocation, NEW_REQUEST);
    if (!is_born_complete(handle) && handle != mpi.abi.request_null)
        request_add(invocation->thread, handle, invocation->call,
                    is_persistent(class_of(invocation)) ? REQUEST_INACTIVE : REQUEST_PENDING);
}

static inline word handle_number(const struct invocation *invocation, uint32_t number)
{
    return UNLIKELY(has(invocation, REQUEST_VALUE))
               ? handle_argument(invocation, REQUEST_VALUE)
               : abi_handle_at(&mpi.abi, argument(invocation, REQUESTS), number);
}

static inline void describe_as(struct call *call, const struct request *request)
{
    call->comm = request->comm;
    call->peer = request->peer;
    call->tag = request->tag;
    call->bytes = request->bytes;
    if (class_sends(call_class(request->call)))
        call->flags |= CALL_OUTGOING;
}

static inline bool has_wildcard(const struct request *request)
{
    return request->peer == PEER_ANY || request->tag == TAG_ANY;
}

/* Returns the entry if this call is now the one that decides its fate. */
static inline uint32_t claim(struct invocation *invocation, word handle)
{
    if (handle == mpi.abi.request_null)
        return 0;
    uint32_t index = is_born_complete(handle) ? 0 : request_find(handle);
    if (!index) {
        invocation->any_live_request = true;
        invocation->call->flags |= is_born_complete(handle) ? 0 : CALL_UNKNOWN_REQUEST;
        return 0;
    }
    struct request *request = request_at(index);
    enum call_class class = class_of(invocation);
    uint32_t self = invocation->thread->state->id;
    if (class == CLASS_START || class == CLASS_REQUEST)
        return index;
    if (request->state == REQUEST_INACTIVE)
        return 0;
    invocation->any_live_request = true;
    if (UNLIKELY(LOAD(request->state) == REQUEST_WAITED && request->waiter != self)) {
        invocation->call->flags |= CALL_UNKNOWN_REQUEST;
        if (!(record->process.gaps & GAP_REQUESTS) && !has(invocation, REQUEST_VALUE))
            misuse_report(invocation->thread, MISUSE_SHARED_REQUEST, invocation->target->id,
                          invocation->call->site, request->waiter);
        return 0;
    }
    request->waiter = self;
    if (LIKELY(!has(invocation, REQUEST_VALUE)))
        STORE(request->state, REQUEST_WAITED);
    return index;
}

static void start(const struct invocation *invocation, struct request *request)
{
    request->poster = invocation->thread->state->id;
    request->thread_num = invocation->call->thread_num;
    STORE(request->state, REQUEST_PENDING);
    transfer_count(invocation->thread, class_sends(call_class(request->call)), request->comm,
                   request->peer, request->tag);
}

/* MPI_Cancel is meant for a request that another thread waits for, so it claims nothing. */
static void dispose(const struct invocation *invocation, uint32_t index)
{
    if (invocation->target->id == CALL_Cancel)
        record_note_gap(GAP_TRAFFIC);
    else
        request_remove(invocation->thread, index);
}

void completion_begin(struct invocation *invocation)
{
    int length = has(invocation, LENGTH) ? int_argument(invocation, LENGTH) : 1;
    if (length < 0 || (has(invocation, REQUESTS) && !argument(invocation, REQUESTS)))
        length = 0;
    invocation->call->requests = (uint16_t)min_u64((uint64_t)length, UINT16_MAX);
    invocation->request_count = (uint32_t)length;
    invocation->any_live_request = false;
    uint32_t *entries = LIKELY(length <= FEW_REQUESTS)
                            ? invocation->few_requests
                            : thread_scratch(invocation->thread, (size_t)length * sizeof *entries);
    if (UNLIKELY(!entries)) {
        invocation->call->flags |= CALL_UNKNOWN_REQUEST;
        return;
    }

    enum call_class class = class_of(invocation);
    for (uint32_t i = 0; i < invocation->request_count; i++) {
        entries[i] = claim(invocation, handle_number(invocation, i));
        if (!entries[i])
            continue;
        struct request *request = request_at(entries[i]);
        if (length == 1)
            describe_as(invocation->call, request);
        if (UNLIKELY(has_wildcard(request) && has(invocation, STATUS)))
            transfer_want_status(invocation);
        if (class == CLASS_START)
            start(invocation, request);
        else if (class == CLASS_REQUEST)
            dispose(invocation, entries[i]);
    }
    if (class != CLASS_START && class != CLASS_REQUEST)
        invocation->requests = entries;
}

static inline void complete(struct invocation *invocation, uint32_t number)
{
    uint32_t index = invocation->requests[number];
    if (!index)
        return;
    struct request *request = request_at(index);
    if (has(invocation, STATUS)) { /* so this is the only one that the call completes */
        struct call *call = invocation->call;
        describe_as(call, request);
        if (UNLIKELY(has_wildcard(request))) {
            transfer_read_status(invocation, object_by_serial(request->comm), &call->peer,
                                 &call->tag);
            transfer_count(invocation->thread, false, call->comm, call->peer, call->tag);
        }
    }
    invocation->requests[number] = 0;
    if (is_persistent(call_class(request->call)))
        STORE(request->state, REQUEST_INACTIVE);
    else
        request_remove(invocation->thread, index);
}

static inline void complete_those_reported(struct invocation *invocation)
{
    if (has(invocation, REQUEST_VALUE) || (has(invocation, FLAG) && !int_behind(invocation, FLAG)))
        return;
    if (!has(invocation, INDEX)) {
        for (uint32_t i = 0; i < invocation->request_count; i++)
            complete(invocation, i);
        return;
    }
    const int *numbers = (const int *)argument(invocation, INDEX);
    int count = has(invocation, DONE) ? int_behind(invocation, DONE) : 1;
    for (int i = 0; i < count; i++)
        if ((uint32_t)numbers[i] < invocation->request_count)
            complete(invocation, (uint32_t)numbers[i]);
}

void completion_end(struct invocation *invocation, bool succeeded)
{
    if (LIKELY(succeeded))
        complete_those_reported(invocation);
    enum request_state idle = class_polls(class_of(invocation)) ? REQUEST_POLLED : REQUEST_PENDING;
    for (uint32_t i = 0; i < invocation->request_count; i++) {
        uint32_t index = invocation->requests[i];
        if (!index)
            continue;
        if (UNLIKELY(!succeeded) && handle_number(invocation, i) != request_at(index)->handle)
            request_remove(invocation->thread, index);
        else if (LIKELY(!has(invocation, REQUEST_VALUE)))
            STORE(request_at(index)->state, idle);
        else
            REPLACE(request_at(index)->state, REQUEST_PENDING, idle);
    }
}
