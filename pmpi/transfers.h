/* Who a message is with. */
#ifndef PMPI_TRANSFERS_H
#define PMPI_TRANSFERS_H

#include "pmpi/objects.h"
#include "rank/track/comms.h"
#include "rank/track/history.h"
#include "rank/track/requests.h"

/* Replaces wildcards with what the status says. */
void transfer_read_status(word status, struct object *object, int32_t *peer, int32_t *tag);
void transfer_take_over_message(const struct invocation *invocation);
/* After a wildcard receive or a matched probe that succeeded. */
void transfer_end(const struct invocation *invocation);

ALWAYS_INLINE int32_t tag_of(int tag)
{
    return tag >= 0 ? tag : tag == mpi.abi.any_tag ? TAG_ANY : TAG_NONE;
}

ALWAYS_INLINE void transfer_count(struct thread *thread, bool sends, uint32_t comm, int32_t peer,
                                  int32_t tag)
{
    if (comm && peer >= 0 && tag >= 0)
        history_count(thread, peer, sends, traffic_lane(comm_at(comm)->identity, tag));
}

/* Makes sure that MPI tells whom a wildcard matched, even if the program does not care. */
ALWAYS_INLINE void transfer_want_status(const struct invocation *invocation)
{
    if (argument(invocation, STATUS) == mpi.abi.status_ignore)
        *argument_slot(invocation, STATUS) = (word)in_progress.status;
}

ALWAYS_INLINE bool takes_message_now(enum call_class class)
{
    return class == CLASS_RECV || class == CLASS_IRECV || class == CLASS_SENDRECV;
}

/* Fills in one side of a call, and counts its message if it `is_counted`. Returns whether it has a
 * wildcard. */
ALWAYS_INLINE bool transfer_describe_side(const struct invocation *invocation, enum parameter who,
                                          enum parameter tagged, bool is_counted)
{
    struct object *object = invocation->object;
    int32_t peer = int_argument(invocation, who);
    int32_t tag = int_argument(invocation, tagged);
    bool is_definite = LIKELY(object_has_world_peer(object, peer)) && LIKELY(tag >= 0);
    if (UNLIKELY(!is_definite)) {
        peer = object_peer(object, peer);
        tag = tag_of(tag);
        is_definite = peer >= 0 && tag >= 0;
    }
    *(tagged == TAG2 ? &invocation->call->source : &invocation->call->peer) = peer;
    *(tagged == TAG2 ? &invocation->call->source_tag : &invocation->call->tag) = tag;
    if (LIKELY(is_definite) && is_counted)
        history_count(invocation->thread, peer, who == DEST, traffic_lane(object->identity, tag));
    return !is_definite && (peer == PEER_ANY || tag == TAG_ANY);
}

ALWAYS_INLINE void transfer_begin(struct invocation *invocation)
{
    enum call_class class = class_of(invocation);
    bool second = class == CLASS_SENDRECV;
    if (has(invocation, DEST))
        transfer_describe_side(invocation, DEST, TAG, class != CLASS_SEND_INIT);
    if (has(invocation, SOURCE) &&
        UNLIKELY(transfer_describe_side(invocation, SOURCE, second ? TAG2 : TAG,
                                        takes_message_now(class)))) {
        invocation->wildcard = has(invocation, STATUS);
        if (invocation->wildcard)
            transfer_want_status(invocation);
        else if (second)
            record_note_gap(GAP_TRAFFIC); /* MPI_Isendrecv's status is not to be relied on */
    }
    if (UNLIKELY(class == CLASS_MRECV))
        transfer_take_over_message(ASIDE(invocation));
}

#endif
