#include "pmpi/transfers.h"

#include "pmpi/objects.h"
#include "rank/comms.h"
#include "rank/history.h"
#include "rank/misuse.h"
#include "rank/requests.h"

static inline int32_t tag_of(int tag)
{
    return tag >= 0 ? tag : tag == mpi.abi.any_tag ? TAG_ANY : TAG_NONE;
}

void transfer_count(struct thread *thread, bool sends, uint32_t comm, int32_t peer, int32_t tag)
{
    struct traffic *traffic = comm && peer >= 0 && tag >= 0 ? history_traffic(thread, peer) : NULL;
    if (traffic)
        (sends ? traffic->sent : traffic->asked)[traffic_lane(comm_at(comm)->identity, tag)]++;
}

void transfer_want_status(struct invocation *invocation)
{
    if (argument(invocation, STATUS) == mpi.abi.status_ignore)
        *argument_slot(invocation, STATUS) = (word)invocation->status;
}

void transfer_read_status(const struct invocation *invocation, struct object *object, int32_t *peer,
                          int32_t *tag)
{
    word status = argument(invocation, STATUS);
    if (*peer == PEER_ANY)
        *peer = object_peer(object, abi_status_field(status, mpi.abi.status_source));
    if (*tag == TAG_ANY)
        *tag = tag_of(abi_status_field(status, mpi.abi.status_tag));
}

static void take_over_message(struct invocation *invocation)
{
    uint32_t index = request_find(handle_behind(invocation, MESSAGE));
    if (!index)
        return;
    const struct request *message = request_at(index);
    invocation->call->comm = message->comm;
    invocation->call->peer = message->peer;
    invocation->call->tag = message->tag;
    request_remove(invocation->thread, index);
}

static inline bool takes_message_now(enum call_class class)
{
    return class == CLASS_RECV || class == CLASS_IRECV || class == CLASS_SENDRECV;
}

void transfer_begin(struct invocation *invocation)
{
    struct call *call = invocation->call;
    enum call_class class = class_of(invocation);
    if (has(invocation, DEST)) {
        call->peer = object_peer(invocation->object, int_argument(invocation, DEST));
        call->tag = tag_of(int_argument(invocation, TAG));
        if (class != CLASS_SEND_INIT)
            transfer_count(invocation->thread, true, call->comm, call->peer, call->tag);
    }
    if (has(invocation, SOURCE)) {
        bool second = class == CLASS_SENDRECV;
        int32_t peer = object_peer(invocation->object, int_argument(invocation, SOURCE));
        int32_t tag = tag_of(int_argument(invocation, second ? TAG2 : TAG));
        *(second ? &call->source : &call->peer) = peer;
        *(second ? &call->source_tag : &call->tag) = tag;
        invocation->wildcard = (peer == PEER_ANY || tag == TAG_ANY) && has(invocation, STATUS);
        if (UNLIKELY(invocation->wildcard))
            transfer_want_status(invocation);
        else if (takes_message_now(class))
            transfer_count(invocation->thread, false, call->comm, peer, tag);
    }
    if (UNLIKELY(class == CLASS_MRECV))
        take_over_message(invocation);
}

void transfer_end(struct invocation *invocation)
{
    struct call *call = invocation->call;
    if (has(invocation, FLAG) && !int_behind(invocation, FLAG))
        return;
    bool second = class_of(invocation) == CLASS_SENDRECV;
    int32_t *peer = second ? &call->source : &call->peer;
    int32_t *tag = second ? &call->source_tag : &call->tag;
    if (invocation->wildcard)
        transfer_read_status(invocation, invocation->object, peer, tag);
    if (takes_message_now(class_of(invocation)) || has(invocation, NEW_MESSAGE))
        transfer_count(invocation->thread, false, call->comm, *peer, *tag);
    if (has(invocation, NEW_MESSAGE) && *peer != PEER_NULL)
        request_add(invocation->thread, handle_behind(invocation, NEW_MESSAGE), call,
                    REQUEST_INACTIVE);
}

uint8_t op_of(const struct invocation *invocation)
{
    if (!has(invocation, OP))
        return OP_NONE;
    for (uint8_t op = OP_MAX; op < OP_COUNT; op++)
        if (mpi.abi.ops[op] == handle_argument(invocation, OP))
            return op;
    return OP_USER;
}

void collective_begin(struct invocation *invocation)
{
    struct call *call = invocation->call;
    struct object *object = invocation->object;
    call->op = op_of(invocation);
    if (has(invocation, ROOT)) {
        int root = int_argument(invocation, ROOT);
        call->peer = root == mpi.abi.root ? record->process.rank : object_peer(object, root);
    }
    if (!object)
        return;
    call->number = ADD(comm_at(object->serial)->collectives, 1);
    uint32_t other = SWAP(object->in_collective, invocation->thread->state->id + 1);
    /* Alone on a communicator, as on MPI_COMM_SELF, threads do this all the time and unharmed. */
    if (UNLIKELY(other && other != invocation->thread->state->id + 1 &&
                 comm_at(object->serial)->size > 1))
        misuse_report(invocation->thread, MISUSE_CONCURRENT_COLLECTIVES, call->id, call->site,
                      other - 1);
    if (UNLIKELY(invocation->target->signature.object >= OLD_COMM))
        object_drop(object);
}

void collective_end(struct invocation *invocation)
{
    if (invocation->object)
        STORE(invocation->object->in_collective, 0);
}

void collective_abandon(const struct thread *thread)
{
    uint64_t current = thread->state->current;
    struct object *object =
        current
            ? object_by_serial(thread->history->ring[(current - 1) % record->history_length].comm)
            : NULL;
    if (object)
        REPLACE(object->in_collective, thread->state->id + 1, 0);
}
