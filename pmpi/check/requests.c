#include "pmpi/check/requests.h"

#include "pmpi/check/messages.h"
#include "pmpi/check/operations.h"
#include "pmpi/check/usages.h"
#include "pmpi/completion.h"
#include "rank/check/flaws.h"
#include "rank/check/log.h"
#include "rank/check/memory.h"

static uint32_t some_are_unseen;

void requests_note_unseen(void)
{
    STORE(some_are_unseen, true);
    log_stop(LOG_MISSED_CALLS);
}

bool requests_are_all_seen(void)
{
    return !LOAD(some_are_unseen);
}

/* The steps for an operation that has begun to use its buffers: after the call that posts it, or
 * before the one that starts it. */
static void take_buffers(struct audit *audit, struct operation *operation)
{
    operation->uses_buffers = true;
    if (class_of(&audit->invocation) == CLASS_START)
        usage_begin_vigil(audit, operation->usage);
    if (class_of(&audit->invocation) != CLASS_RMA) /* its window has opened that one */
        usage_open(audit, operation->usage);
}

/* And those for one that has done with them, once for each start. Unless `is_sure`, nothing tells
 * whether it is complete, or since when. */
static void leave_buffers(struct audit *audit, struct operation *operation, bool is_sure)
{
    if (!operation->uses_buffers)
        return;
    operation->uses_buffers = false;
    usage_close(audit, operation->usage, is_sure);
    usage_end_vigil(audit, operation->usage);
}

/* A doubt that this very call has raised does not reach back, unless other threads make calls. */
static bool was_open_until(const struct audit *audit, const struct operation *operation)
{
    return !operation_is_in_doubt(operation) ||
           (operation->serial > audit->last_doubted && mpi.level != LEVEL_MULTIPLE);
}

static void make(struct audit *audit)
{
    const struct invocation *invocation = &audit->invocation;
    struct operation *operation = audit->made = operation_new();
    if (!operation)
        return;
    operation->origin = audit->origin;
    operation->call = invocation->signature->id;
    operation->object = invocation->object ? invocation->object->serial : 0;
    for (int side = 0; side < SIDES; side++) {
        operation->sides[side] = audit->sides[side];
        type_hold(audit->sides[side].type);
    }
}

/* While a call has them they are not listed, since another thread may be given a handle again
 * before this one has come back for the lock. */
static void claim_all(struct audit *audit)
{
    const struct invocation *invocation = &audit->invocation;
    int length = has(invocation, LENGTH) ? int_argument(invocation, LENGTH) : 1;
    word array = has(invocation, REQUESTS) ? argument(invocation, REQUESTS) : 0;
    if (length <= 0 || (has(invocation, REQUESTS) && !array))
        return;
    audit->claimed = check_allocate((size_t)length * sizeof(void *));
    if (!audit->claimed) {
        requests_note_unseen();
        return;
    }
    audit->claimed_count = (uint32_t)length;
    audit->last_doubted = operations_last_doubted();
    for (uint32_t i = 0; i < audit->claimed_count; i++) {
        word handle = handle_number(invocation, i);
        if (handle != mpi.abi.request_null &&
            (audit->claimed[i] = operation_find(handle, array + i * mpi.abi.handle_size)))
            operation_unlist(audit->claimed[i]);
    }
}

static void start_all(struct audit *audit)
{
    for (uint32_t i = 0; i < audit->claimed_count; i++) {
        struct operation *operation = audit->claimed[i];
        if (!operation || operation->is_active)
            continue;
        operation->is_active = true;
        take_buffers(audit, operation);
        messages_start(audit, operation);
    }
}

/* Those of a call that completes none, or that another thread may be waiting for. */
static void give_back(struct audit *audit)
{
    for (uint32_t i = 0; i < audit->claimed_count; i++)
        if (audit->claimed[i])
            operation_list(audit->claimed[i]);
    check_free(audit->claimed, audit->claimed_count * sizeof(void *));
    audit->claimed = NULL;
    audit->claimed_count = 0;
}

static void take_message(struct audit *audit)
{
    const struct invocation *invocation = &audit->invocation;
    audit->message =
        operation_find(handle_behind(invocation, MESSAGE), argument(invocation, MESSAGE));
    if (audit->message)
        operation_unlist(audit->message);
    else /* MPI_MESSAGE_NO_PROC */
        audit->sides[SIDE_WRITTEN].parts = 0;
}

void requests_before(struct audit *audit)
{
    const struct invocation *invocation = &audit->invocation;
    if (has(invocation, MESSAGE))
        take_message(audit);
    if (has(invocation, NEW_REQUEST) || has(invocation, NEW_MESSAGE))
        make(audit);
    if (invocation->signature->id == CALL_Cancel)
        messages_note_cancel(operation_find(handle_behind(invocation, REQUESTS), 0));
    else if (class_takes_requests(class_of(invocation)))
        claim_all(audit);
    if (class_of(invocation) == CLASS_START) {
        start_all(audit);
        give_back(audit);
    }
}

static void list_made(struct audit *audit)
{
    const struct invocation *invocation = &audit->invocation;
    struct operation *operation = audit->made;
    enum parameter kind = has(invocation, NEW_REQUEST) ? NEW_REQUEST : NEW_MESSAGE;
    if (audit->result != 0 || (has(invocation, FLAG) && !int_behind(invocation, FLAG)) ||
        (kind == NEW_MESSAGE && int_argument(invocation, SOURCE) == mpi.abi.proc_null) ||
        handle_behind(invocation, kind) == mpi.abi.request_null) {
        operation_delete(operation);
        return;
    }
    operation->handle = handle_behind(invocation, kind);
    operation->place = argument(invocation, kind);
    operation->is_active = !is_persistent(class_of(invocation));
    operation_list(operation);
    if (operation->is_active)
        take_buffers(audit, operation);
}

/* Lets go of the call's nth request, which stays only if it is persistent and not freed. */
static void finish(struct audit *audit, uint32_t number, bool is_sure)
{
    struct operation *operation = audit->claimed[number];
    leave_buffers(audit, operation, is_sure && was_open_until(audit, operation));
    operation->is_active = false;
    if (is_persistent(call_class(operation->call)) && class_of(&audit->invocation) != CLASS_REQUEST)
        return;
    /* Programs that take one at a time often move the others up. */
    if (has(&audit->invocation, INDEX) && is_born_complete(operation->handle))
        operations_doubt(operation->handle);
    operation_delete(operation);
    audit->claimed[number] = NULL;
}

/* `position` is that of its status. */
static void complete_one(struct audit *audit, uint32_t number, uint32_t position)
{
    struct operation *operation = number < audit->claimed_count ? audit->claimed[number] : NULL;
    if (!operation || !operation->is_active)
        return;
    if (only_looks(&audit->invocation)) {
        leave_buffers(audit, operation, was_open_until(audit, operation));
        return;
    }
    messages_complete(audit, operation, position);
    finish(audit, number, true);
}

static void complete_reported(struct audit *audit)
{
    const struct invocation *invocation = &audit->invocation;
    if (has(invocation, FLAG) && !int_behind(invocation, FLAG))
        return;
    const int *numbers = has(invocation, INDEX) ? (const int *)argument(invocation, INDEX) : NULL;
    int count = !numbers                ? (int)audit->claimed_count
                : has(invocation, DONE) ? int_behind(invocation, DONE)
                                        : 1;
    for (int i = 0; i < count; i++)
        complete_one(audit, (uint32_t)(numbers ? numbers[i] : i), (uint32_t)i);
}

/* After MPI_Request_free, or an error: nothing tells what has become of them. */
static void lose_sight(struct audit *audit)
{
    for (uint32_t i = 0; i < audit->claimed_count; i++) {
        struct operation *operation = audit->claimed[i];
        if (operation && operation->is_active)
            messages_lose_sight(audit, operation);
        if (operation)
            finish(audit, i, false);
    }
}

static void note_leaks(const struct audit *audit)
{
    for (const struct operation *operation = operation_after(0); operation;
         operation = operation_after(operation->slot))
        if (operation->is_active && operation->link[0])
            flaw_note((struct flaw){signature_table[operation->call].at[NEW_MESSAGE]
                                        ? FLAW_MESSAGE_LEAK
                                        : FLAW_REQUEST_LEAK,
                                    operation_is_in_doubt(operation),
                                    {operation->origin, audit->origin}});
}

void requests_after(struct audit *audit)
{
    enum call_class class = class_of(&audit->invocation);
    if (audit->message)
        operation_delete(audit->message);
    if (audit->made)
        list_made(audit);
    if (audit->claimed && (audit->result != 0 || class == CLASS_REQUEST))
        lose_sight(audit);
    else if (audit->claimed)
        complete_reported(audit);
    messages_return_statuses(audit);
    give_back(audit);
    if (class == CLASS_FINALIZE && record->process.mpi_state == MPI_ENDED &&
        requests_are_all_seen())
        note_leaks(audit);
}
