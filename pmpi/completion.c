#include "pmpi/completion.h"

#include "rank/track/misuse.h"

bool completion_make_way(const struct invocation *invocation, word handle)
{
    if (abi_request_is_shared(&mpi.abi, handle) || handle == mpi.abi.request_null)
        return false;
    bool had_namesake = request_remove_unwaited(invocation->thread, handle);
    return !(had_namesake || is_learned_handle(handle)) ||
           !shared_handle_confirm(invocation, handle);
}

void completion_note_rival(const struct invocation *invocation, const struct request *request,
                           word handle)
{
    if (is_born_complete(handle)) /* as another thread has just found */
        return;
    invocation->call->flags |= CALL_UNKNOWN_REQUEST;
    if (!(record->process.gaps & GAP_REQUESTS) && !only_looks(invocation))
        misuse_report(invocation->thread, MISUSE_SHARED_REQUEST, invocation->signature->id,
                      invocation->call->site, request->waiter);
}

void completion_start(const struct invocation *invocation, struct request *request)
{
    request->poster = invocation->thread->state->id;
    request->thread_num = invocation->call->thread_num;
    STORE(request->state, REQUEST_PENDING);
    enum call_class class = signature_table[request->call].class;
    if (class == CLASS_COLLECTIVE_INIT)
        request->starts++;
    else
        transfer_count(invocation->thread, class_sends(class), request->comm, request->peer,
                       request->tag);
}

void completion_dispose(const struct invocation *invocation, uint32_t index)
{
    if (invocation->signature->id == CALL_Cancel ||
        (has_wildcard(request_at(index)) && request_at(index)->state != REQUEST_INACTIVE))
        record_note_gap(GAP_TRAFFIC);
    if (invocation->signature->id != CALL_Cancel)
        request_remove(invocation->thread, index);
}

void completion_note_declared(word handle)
{
    uint32_t index = request_find(handle);
    if (index && request_at(index)->call == CALL_Grequest_start)
        STORE(request_at(index)->number, 1);
}

word *completion_scratch(const struct invocation *invocation, bool statuses)
{
    size_t entry_words = (invocation->request_count + 1) / 2;
    size_t status_words = has(invocation, STATUSES) ? invocation->request_count * STATUS_WORDS : 0;
    word *scratch = thread_scratch(invocation->thread, (entry_words + status_words) * sizeof(word));
    return scratch && statuses ? scratch + entry_words : scratch;
}

void completion_want_statuses(const struct invocation *invocation)
{
    if (has(invocation, STATUS))
        transfer_want_status(invocation);
    if (has(invocation, STATUSES) && argument(invocation, STATUSES) == mpi.abi.status_ignore) {
        word *statuses = completion_scratch(invocation, true);
        *argument_slot(invocation, STATUSES) = statuses ? (word)statuses : mpi.abi.status_ignore;
    }
}

void completion_count_wildcard(const struct invocation *invocation, const struct request *request,
                               uint32_t position)
{
    word statuses = argument(invocation, has(invocation, STATUS) ? STATUS : STATUSES);
    if (statuses == mpi.abi.status_ignore) {
        record_note_gap(GAP_TRAFFIC);
        return;
    }
    int32_t peer = request->peer;
    int32_t tag = request->tag;
    transfer_read_status(statuses + position * mpi.abi.status_size, object_by_serial(request->comm),
                         &peer, &tag);
    transfer_count(invocation->thread, false, request->comm, peer, tag);
    if (has(invocation, STATUS) || invocation->request_count == 1) {
        invocation->call->peer = peer;
        invocation->call->tag = tag;
    }
}
