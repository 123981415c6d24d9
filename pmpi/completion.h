/* Follows requests from the call that posts them to the call that completes them. */
#ifndef PMPI_COMPLETION_H
#define PMPI_COMPLETION_H

#include "pmpi/operands.h"
#include "pmpi/reductions.h"
#include "pmpi/shared_handles.h"
#include "pmpi/transfers.h"

/* For a handle that MPI has just given out. False if it is to get no entry. */
bool completion_make_way(const struct invocation *invocation, word handle);
/* For a request that another thread is waiting for. */
void completion_note_rival(const struct invocation *invocation, const struct request *request,
                           word handle);
void completion_start(const struct invocation *invocation, struct request *request);
/* MPI_Cancel is meant for a request that another thread waits for, so it claims nothing. */
void completion_dispose(const struct invocation *invocation, uint32_t index);
/* Before MPI_Grequest_complete, after which the entry may be gone at once. */
void completion_note_declared(word handle);
/* Room for the entries of a long list, or for the statuses that lie behind them. */
word *completion_scratch(const struct invocation *invocation, bool statuses);
/* Makes sure that MPI tells whom a wildcard matched. */
void completion_want_statuses(const struct invocation *invocation);
/* `position` is that of its status. */
void completion_count_wildcard(const struct invocation *invocation, const struct request *request,
                               uint32_t position);

ALWAYS_INLINE bool is_persistent(enum call_class class)
{
    return class == CLASS_SEND_INIT || class == CLASS_RECV_INIT || class == CLASS_COLLECTIVE_INIT;
}

ALWAYS_INLINE bool waits_or_tests(const struct invocation *invocation)
{
    return class_of(invocation) != CLASS_START && class_of(invocation) != CLASS_REQUEST;
}

/* MPI_Request_get_status and its kin complete nothing. */
ALWAYS_INLINE bool only_looks(const struct invocation *invocation)
{
    unsigned id = invocation->signature->id;
    return id == CALL_Request_get_status || id == CALL_Request_get_status_all ||
           id == CALL_Request_get_status_any || id == CALL_Request_get_status_some;
}

ALWAYS_INLINE void completion_note_request(const struct invocation *invocation)
{
    word handle = abi_handle_at(&mpi.abi, argument(invocation, NEW_REQUEST), 0);
    if ((handle & mpi.abi.shared_request_mask) == mpi.abi.shared_request_value)
        return;
    if ((UNLIKELY(may_be_special_handle(handle)) || UNLIKELY(request_may_exist(handle))) &&
        !completion_make_way(ASIDE(invocation), handle))
        return;
    uint32_t index =
        request_add(invocation->thread, handle, invocation->call,
                    is_persistent(class_of(invocation)) ? REQUEST_INACTIVE : REQUEST_PENDING);
    if (UNLIKELY(class_of(invocation) == CLASS_COLLECTIVE_INIT) && index)
        request_at(index)->starts = 0;
    operands_note_request(invocation, index);
}

ALWAYS_INLINE word handle_number(const struct invocation *invocation, uint32_t number)
{
    return UNLIKELY(has(invocation, REQUEST_VALUE))
               ? handle_argument(invocation, REQUEST_VALUE)
               : abi_handle_at(&mpi.abi, argument(invocation, REQUESTS), number);
}

/* Spares the most frequent ones a look into the table. */
ALWAYS_INLINE enum call_class class_of_request(const struct request *request)
{
    return LIKELY(request->call == CALL_Irecv) ? CLASS_IRECV
           : request->call == CALL_Isend       ? CLASS_ISEND
                                               : signature_table[request->call].class;
}

/* The comm, peer and tag lie alike in both: see SHARED_WITH_CALL. */
ALWAYS_INLINE void describe_as(struct call *call, const struct request *request)
{
    memcpy((char *)call + offsetof(struct call, comm),
           (const char *)request + offsetof(struct request, comm),
           offsetof(struct call, number) - offsetof(struct call, comm));
    call->bytes = request->bytes;
    if (class_sends(class_of_request(request)))
        call->flags |= CALL_OUTGOING;
}

ALWAYS_INLINE bool has_wildcard(const struct request *request)
{
    return UNLIKELY((request->peer | request->tag) < 0) &&
           (request->peer == PEER_ANY || request->tag == TAG_ANY);
}

ALWAYS_INLINE bool receives(const struct request *request)
{
    enum call_class class = signature_table[request->call].class;
    return class == CLASS_IRECV || class == CLASS_RECV_INIT;
}

ALWAYS_INLINE bool is_plain_message(const struct request *request)
{
    return (LIKELY(request->call == CALL_Irecv) || request->call == CALL_Isend) &&
           LIKELY((request->peer | request->tag) >= 0);
}

/* For one that is not at home: its entry, if that is this call's to take. */
ALWAYS_INLINE uint32_t search_to_claim(struct invocation *invocation, word handle)
{
    bool is_complete = is_born_complete(handle);
    uint32_t index = is_complete ? 0 : request_find(handle);
    if (!index) {
        invocation->any_live_request = true;
        if (!is_complete)
            invocation->call->flags |= CALL_UNKNOWN_REQUEST;
        return 0;
    }
    const struct request *request = request_at(index);
    enum request_state state = LOAD(request->state);
    if (!waits_or_tests(invocation))
        return index;
    if (state == REQUEST_WAITED && request->waiter != invocation->state->id) {
        invocation->any_live_request = true;
        completion_note_rival(ASIDE(invocation), request, handle);
        return 0;
    }
    return state == REQUEST_INACTIVE ? 0 : index;
}

/* Makes this call the one that decides the request's fate. */
ALWAYS_INLINE void claim(struct invocation *invocation, struct request *request)
{
    invocation->any_live_request = true;
    request->waiter = invocation->state->id;
    if (LIKELY(!only_looks(invocation)))
        STORE(request->state, REQUEST_WAITED);
}

ALWAYS_INLINE bool lacks_requests(const struct invocation *invocation)
{
    return !invocation->is_frequent && has(invocation, REQUESTS) && !argument(invocation, REQUESTS);
}

/* Before a call that starts, tests, waits for, cancels or frees requests. */
ALWAYS_INLINE void completion_begin(struct invocation *invocation)
{
    int length = has(invocation, LENGTH) ? int_argument(invocation, LENGTH) : 1;
    if (UNLIKELY(length < 0) || UNLIKELY(lacks_requests(invocation)))
        length = 0;
    invocation->call->requests = (uint16_t)min_u64((uint64_t)length, UINT16_MAX);
    invocation->request_count = (uint32_t)length;
    invocation->any_live_request = false;
    uint32_t *entries = LIKELY(length <= FEW_REQUESTS)
                            ? in_progress.few_requests
                            : (uint32_t *)completion_scratch(ASIDE(invocation), false);
    if (UNLIKELY(!entries)) {
        invocation->call->flags |= CALL_UNKNOWN_REQUEST;
        return;
    }

    enum call_class class = class_of(invocation);
    for (uint32_t i = 0; i < invocation->request_count; i++) {
        word handle = handle_number(invocation, i);
        entries[i] = 0;
        if (handle == mpi.abi.request_null)
            continue;
        uint32_t index = request_at_home(handle);
        struct request *request = request_at(index);
        if (UNLIKELY(!request_is_idle(request, handle, class == CLASS_START))) {
            if (!(index = search_to_claim(invocation, handle)))
                continue;
            request = request_at(index);
        }
        entries[i] = index;
        if (waits_or_tests(invocation))
            claim(invocation, request);
        if (length == 1)
            describe_as(invocation->call, request);
        if (UNLIKELY(has_wildcard(request)))
            completion_want_statuses(ASIDE(invocation));
        if (class == CLASS_START)
            completion_start(ASIDE(invocation), request);
        else if (class == CLASS_REQUEST)
            completion_dispose(ASIDE(invocation), index);
    }
    if (waits_or_tests(invocation))
        invocation->requests = entries;
}

ALWAYS_INLINE void complete(struct invocation *invocation, uint32_t number, uint32_t position)
{
    uint32_t index = invocation->requests[number];
    if (!index)
        return;
    struct request *request = request_at(index);
    /* With one status, this is the only one that the call completes. MPI_Wait has told already. */
    if (has(invocation, STATUS) && invocation->signature->id != CALL_Wait)
        describe_as(invocation->call, request);
    invocation->requests[number] = 0;
    if (LIKELY(is_plain_message(request))) {
        request_remove(invocation->thread, index);
        return;
    }
    if (UNLIKELY(has_wildcard(request)) && receives(request))
        completion_count_wildcard(ASIDE(invocation), request, position);
    if (UNLIKELY(request->op))
        reduction_complete(invocation->thread, index);
    if (is_persistent(class_of_request(request)))
        STORE(request->state, REQUEST_INACTIVE);
    else
        request_remove(invocation->thread, index);
}

ALWAYS_INLINE void complete_those_reported(struct invocation *invocation)
{
    if (only_looks(invocation) || (has(invocation, FLAG) && !int_behind(invocation, FLAG)))
        return;
    if (!has(invocation, INDEX)) {
        for (uint32_t i = 0; i < invocation->request_count; i++)
            complete(invocation, i, i);
        return;
    }
    const int *numbers = (const int *)argument(invocation, INDEX);
    int count = has(invocation, DONE) ? int_behind(invocation, DONE) : 1;
    for (int i = 0; i < count; i++)
        if ((uint32_t)numbers[i] < invocation->request_count)
            complete(invocation, (uint32_t)numbers[i], (uint32_t)i);
}

ALWAYS_INLINE void completion_end(struct invocation *invocation, bool succeeded)
{
    if (LIKELY(succeeded))
        complete_those_reported(invocation);
    if (LIKELY(succeeded) && class_of(invocation) == CLASS_WAIT_ALL)
        return;
    enum request_state idle = class_polls(class_of(invocation)) ? REQUEST_POLLED : REQUEST_PENDING;
    for (uint32_t i = 0; i < invocation->request_count; i++) {
        uint32_t index = invocation->requests[i];
        if (!index)
            continue;
        if (UNLIKELY(!succeeded) && handle_number(invocation, i) != request_at(index)->handle)
            request_remove(invocation->thread, index);
        else if (LIKELY(!only_looks(invocation)))
            STORE(request_at(index)->state, idle);
        else
            REPLACE(request_at(index)->state, REQUEST_PENDING, idle);
    }
}

#endif
