/* The one place before a recorded call, and the one after it, where features attach. What a feature
 * asks of the signature is answered at compile time: see invocation.h. */
#ifndef PMPI_FEATURES_H
#define PMPI_FEATURES_H

#include "pmpi/checks.h"
#include "pmpi/collectives.h"
#include "pmpi/completion.h"
#include "pmpi/holdings.h"
#include "pmpi/reductions.h"
#include "pmpi/returned_errors.h"
#include "pmpi/sizes.h"
#include "pmpi/transfers.h"
#include "pmpi/windows.h"

ALWAYS_INLINE void describe(struct invocation *invocation)
{
    if (invocation->signature->object)
        invocation->object = object_of(invocation);
    if (UNLIKELY(frees_holding(invocation)))
        holdings_note_freed(ASIDE(invocation));
    if (has_size(invocation)) {
        invocation->call->bytes = size_of_call(invocation, false);
        operands_note_call(invocation);
    }
    if (LIKELY(invocation->object))
        invocation->call->comm = invocation->object->serial;

    switch (class_of(invocation)) {
    case CLASS_START:
    case CLASS_WAIT_ALL:
    case CLASS_WAIT_ANY:
    case CLASS_TEST_ALL:
    case CLASS_TEST_ANY:
    case CLASS_REQUEST:
        completion_begin(invocation);
        break;
    case CLASS_COLLECTIVE:
    case CLASS_ICOLLECTIVE:
    case CLASS_COLLECTIVE_INIT:
        collective_begin(ASIDE(invocation));
        if (is_followed_reduction(invocation))
            reduction_begin(ASIDE(invocation));
        break;
    case CLASS_RMA:
    case CLASS_WIN_SYNC:
    case CLASS_WIN_TEST:
        window_begin(ASIDE(invocation));
        break;
    case CLASS_LOCAL:
        if (invocation->signature->id == CALL_Grequest_complete)
            completion_note_declared(invocation->arguments[0] & mpi.abi.handle_mask);
        break;
    case CLASS_ABORT:
        break;
    case CLASS_SENDRECV:
        if (has(invocation, COUNT2))
            size_of_other_side(invocation);
        transfer_begin(invocation);
        break;
    default:
        transfer_begin(invocation);
    }
}

ALWAYS_INLINE void conclude(struct invocation *invocation, int result)
{
    bool succeeded = result == 0;
    enum call_class class = class_of(invocation);
    if (invocation->requests)
        completion_end(invocation, succeeded);
    if (class_is_collective(class))
        collective_end(ASIDE(invocation));
    if (UNLIKELY(!succeeded)) {
        record_note_gap(GAP_TRAFFIC); /* nothing tells whether a message went */
        returned_error_note(ASIDE(invocation), result);
        return;
    }
    if (has_size(invocation) && UNLIKELY(invocation->call->bytes == BYTES_UNKNOWN))
        invocation->call->bytes = size_of_call(invocation, true);
    if (UNLIKELY(invocation->wildcard) || has(invocation, NEW_MESSAGE))
        transfer_end(ASIDE(invocation));
    if (UNLIKELY(has(invocation, WIN)))
        window_end(ASIDE(invocation));
    if (UNLIKELY(invocation->signature->product)) {
        object_note_product(ASIDE(invocation));
        holdings_note_made(ASIDE(invocation), invocation->call->site);
        returned_error_made_good(invocation->signature->id);
    }
    if (has(invocation, NEW_REQUEST))
        completion_note_request(invocation);
    if (is_followed_reduction(invocation))
        reduction_end(ASIDE(invocation));
}

/* What the call's entry is, and so what there is to do. */
enum entry_use { ENTRY_NEW, ENTRY_OF_EARLIER_POLL, ENTRY_OF_SAME_POLL };

ALWAYS_INLINE void before_call(struct invocation *invocation, enum entry_use use)
{
    if (LIKELY(invocation->decoded) && use != ENTRY_OF_SAME_POLL)
        describe(invocation);
    if (use == ENTRY_NEW)
        history_publish(invocation->state);
    if (!starts_or_ends_mpi(invocation))
        checks_begin(invocation);
}

/* The same poll that has found nothing again is `without_news`. */
ALWAYS_INLINE void after_call(struct invocation *invocation, int result, bool without_news)
{
    checks_end(invocation);
    if (LIKELY(invocation->decoded) && !without_news && !starts_or_ends_mpi(invocation))
        conclude(invocation, result);
}

#endif
