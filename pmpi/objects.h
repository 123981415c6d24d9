/* Communicators, windows and files: from handle to identity, and from rank to world rank.
 *
 * Handles differ between ranks and are reused. An identity is the same on all members without any
 * communication: a hash of the parent's, of the number of the collective that made it, and of a
 * sample of its members.
 */
#ifndef PMPI_OBJECTS_H
#define PMPI_OBJECTS_H

#include "pmpi/invocation.h"

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): collectives write a line of their own
struct object {
    word handle;
    uint64_t identity;
    uint32_t serial;
    uint32_t next; /* slot of the next with the same hash */
    struct shape shape;
    uint32_t world_peers; /* all its peers if they are in world order; otherwise 0 */
    word group;           /* the peers', unless in world order */
    int32_t *world_ranks; /* of the peers, as they are needed; biased so that 0 is "not yet" */
    int32_t access_peer;  /* of a window: whom the open epochs are with */
    int32_t exposure_peer;
    _Alignas(64) uint32_t in_collective; /* 1 + the id of the thread that is in one */
};

extern HIDDEN struct object *object_world;

void objects_start(void);
void objects_stop(void);
/* In place of objects_start(), where there is no MPI_COMM_WORLD. Takes over the group. */
void objects_count_ranks_in(word group);

/* Both NULL for one that is freed, or that we never saw made. */
struct object *object_find(word handle);
struct object *object_by_serial(uint32_t serial);

ALWAYS_INLINE word object_handle(const struct invocation *invocation)
{
    enum parameter kind = invocation->signature->object;
    word value = argument(invocation, kind);
    /* A file is a pointer, even where the other handles are ints. */
    if (UNLIKELY(kind == FILE_HANDLE || kind == OLD_FILE))
        return kind == OLD_FILE && value ? *(const word *)value : value;
    return kind >= OLD_COMM ? handle_behind(invocation, kind) : value & mpi.abi.handle_mask;
}

ALWAYS_INLINE struct object *object_of(const struct invocation *invocation)
{
    word handle = object_handle(invocation);
    return LIKELY(handle == mpi.abi.comm_world) ? object_world : object_find(handle);
}

int32_t object_translate(struct object *object, int member);

ALWAYS_INLINE bool object_has_world_peer(const struct object *object, int member)
{
    return LIKELY(object) && LIKELY((uint32_t)member < object->world_peers);
}

/* A world rank, or one of the PEER_ values. `object` may be NULL. */
static inline int32_t object_peer(struct object *object, int member)
{
    if (LIKELY(object_has_world_peer(object, member)))
        return member;
    if (object && member >= 0 && member < object->shape.peers)
        return object_translate(object, member);
    return member == mpi.abi.any_source  ? PEER_ANY
           : member == mpi.abi.proc_null ? PEER_NULL
                                         : PEER_UNKNOWN;
}

/* The world rank of a group's only member; PEER_ANY if it has several. */
int32_t group_peer(word group);
/* The world rank of any member, or PEER_UNKNOWN. */
int32_t group_world_rank(word group, int member);

void object_note_product(const struct invocation *invocation);
void object_note_name(const struct invocation *invocation);
/* Before MPI frees the handle, which another thread may be given at once. */
void object_drop(struct object *object);

#endif
