#include "pmpi/objects.h"

#include <stdlib.h>

#include "format/text.h"
#include "rank/track/comms.h"

enum { CHAIN_BITS = 10, SAMPLED_MEMBERS = 16, KEY_COUNTERS = 1024, RANK_BIAS = 8 };

struct object *object_world;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct object objects[COMM_SLOTS];
static uint32_t chains[1 << CHAIN_BITS];
static word world_group;

static uint32_t *chain_of(word handle)
{
    return &chains[hash_word(handle) >> (64 - CHAIN_BITS)];
}

struct object *object_find(word handle)
{
    uint32_t slot = LOAD(*chain_of(handle));
    for (int steps = 0; slot && steps < COMM_SLOTS; steps++, slot = LOAD(objects[slot].next))
        if (objects[slot].handle == handle)
            return &objects[slot];
    return NULL;
}

struct object *object_by_serial(uint32_t serial)
{
    struct object *object = &objects[serial % COMM_SLOTS];
    return serial && object->serial == serial && !comm_at(serial)->freed ? object : NULL;
}

static int32_t world_rank_in(word group, int rank)
{
    int world = -1;
    mpi.Group_translate_ranks(group, 1, &rank, world_group, &world);
    return world >= 0 ? world : PEER_UNKNOWN;
}

/* One rank at a time: Open MPI takes quadratic time to translate a whole group. */
int32_t object_translate(struct object *object, int rank)
{
    if (!object->world_ranks)
        return PEER_UNKNOWN;
    if (!LOAD(object->world_ranks[rank]))
        STORE(object->world_ranks[rank], world_rank_in(object->group, rank) + RANK_BIAS);
    return object->world_ranks[rank] - RANK_BIAS;
}

int32_t group_world_rank(word group, int member)
{
    return world_rank_in(group, member);
}

int32_t group_peer(word group)
{
    int size = 0;
    mpi.Group_size(group, &size);
    return size == 1 ? world_rank_in(group, 0) : size ? PEER_ANY : PEER_NULL;
}

static void release_group(struct object *object)
{
    if (object->group)
        mpi.Group_free(&object->group);
    free(object->world_ranks);
    object->group = 0;
    object->world_ranks = NULL;
}

static void drop_locked(struct object *object)
{
    uint32_t slot = (uint32_t)(object - objects);
    for (uint32_t *link = chain_of(object->handle); *link; link = &objects[*link].next) {
        if (*link == slot) {
            STORE(*link, object->next);
            release_group(object);
            comm_retire(object->serial);
            return;
        }
    }
}

void object_drop(struct object *object)
{
    if (object->handle == mpi.abi.comm_world || object->handle == mpi.abi.comm_self)
        return;
    pthread_mutex_lock(&lock);
    drop_locked(object);
    pthread_mutex_unlock(&lock);
}

static struct object *add(struct object fresh, struct comm comm)
{
    comm.identity = fresh.identity;
    comm.size = (uint32_t)(fresh.shape.size + (fresh.shape.inter ? fresh.shape.peers : 0));
    if (fresh.world_peers < (uint32_t)fresh.shape.peers)
        fresh.world_ranks = calloc((size_t)fresh.shape.peers, sizeof *fresh.world_ranks);
    pthread_mutex_lock(&lock);
    struct object *stale = object_find(fresh.handle); /* freed where we did not see it */
    if (stale)
        drop_locked(stale);
    fresh.serial = comm_add(comm);
    struct object *object = fresh.serial ? &objects[fresh.serial % COMM_SLOTS] : NULL;
    if (object) {
        fresh.next = *chain_of(fresh.handle);
        *object = fresh;
        STORE(*chain_of(fresh.handle), fresh.serial % COMM_SLOTS);
    } else {
        release_group(&fresh);
    }
    pthread_mutex_unlock(&lock);
    return object;
}

static uint64_t fingerprint(word group, int size)
{
    uint64_t hash = (uint64_t)size;
    int samples = size < SAMPLED_MEMBERS ? size : SAMPLED_MEMBERS;
    for (int i = 0; i < samples; i++) {
        int rank = samples == 1 ? 0 : (int)((int64_t)i * (size - 1) / (samples - 1));
        hash = hash_combine(hash, (uint32_t)world_rank_in(group, rank));
    }
    return hash;
}

/* Gives `object` the members of `comm`, and returns a hash of them that both sides agree on. */
static uint64_t take_members(struct object *object, word comm, uint32_t *side)
{
    object->shape = mpi_shape(comm);
    mpi.Comm_group(comm, &object->group);
    uint64_t members = fingerprint(object->group, object->shape.size);
    if (!object->shape.inter)
        return members;
    *side = (uint32_t)(members >> 32);
    mpi.Group_free(&object->group);
    mpi.Comm_remote_group(comm, &object->group);
    return members + fingerprint(object->group, object->shape.peers);
}

/* For calls that are no collective on one parent: the nth with the same key, on every member. */
static uint64_t nth_identity(uint64_t key)
{
    static struct {
        uint64_t key;
        uint64_t count;
    } counters[KEY_COUNTERS];
    for (unsigned i = 0; i < KEY_COUNTERS; i++) {
        unsigned place = (unsigned)((key >> 32) + i) % KEY_COUNTERS;
        if (REPLACE(counters[place].key, 0, key) || LOAD(counters[place].key) == key)
            return hash_combine(key, ADD(counters[place].count, 1));
    }
    return 0;
}

static uint64_t hash_with_text(uint64_t hash, const char *text)
{
    for (hash = hash_word(hash); text && *text; text++)
        hash = hash_combine(hash, (unsigned char)*text);
    return hash;
}

static uint64_t identity_of(const struct invocation *invocation, uint64_t members)
{
    enum call_id id = invocation->signature->id;
    if (id == CALL_Intercomm_create)
        return nth_identity(hash_combine(members, (uint32_t)int_argument(invocation, TAG)));
    /* The two sides have different parents, or none. */
    if (id == CALL_Comm_accept || id == CALL_Comm_connect || id == CALL_Comm_join)
        return nth_identity(hash_word(members));
    if (id == CALL_Comm_create_from_group || id == CALL_Intercomm_create_from_groups)
        return nth_identity(hash_with_text(members, (const char *)argument(invocation, NAME)));
    if (!invocation->object || !invocation->object->identity)
        return 0;
    uint64_t family = hash_combine(invocation->object->identity, members);
    if (id == CALL_Comm_create_group)
        return nth_identity(hash_combine(family, (uint32_t)int_argument(invocation, TAG)));
    return hash_combine(family, invocation->call->number);
}

static void copy_name(char name[LABEL_SIZE], const char *text)
{
    char copy[LABEL_SIZE] = "";
    memcpy(name, TEXT_FORMAT(copy, "%s", text), LABEL_SIZE);
}

void object_note_product(const struct invocation *invocation)
{
    enum parameter product = invocation->signature->product;
    enum call_id id = invocation->signature->id;
    struct object fresh = {.handle = handle_behind(invocation, product)};
    if (product == NEW_FILE)
        fresh.handle = *(const word *)argument(invocation, product);
    if (fresh.handle == mpi.abi.comm_null)
        return;

    /* These have their parent's members; and what MPI_Comm_idup returns cannot be asked yet. */
    bool inherits = product != NEW_COMM || id == CALL_Comm_dup || id == CALL_Comm_dup_with_info ||
                    id == CALL_Comm_idup || id == CALL_Comm_idup_with_info;
    struct comm comm = {.made_by = id, .site = invocation->call->site};
    uint64_t members = 0;
    if (inherits && invocation->object && invocation->object->world_peers) {
        fresh.shape = invocation->object->shape;
        fresh.world_peers = invocation->object->world_peers;
    } else {
        members = take_members(&fresh, inherits ? handle_argument(invocation, COMM) : fresh.handle,
                               &comm.side);
    }
    fresh.identity = identity_of(invocation, members);
    comm.kind = product == NEW_WIN    ? COMM_WINDOW
                : product == NEW_FILE ? COMM_FILE
                : fresh.shape.inter   ? COMM_INTER
                                      : COMM_INTRA;
    if (id == CALL_Win_create || id == CALL_Win_allocate) {
        const word *size = &invocation->arguments[id == CALL_Win_create];
        comm.window_bytes = size[0];
        comm.unit = (uint32_t)size[1];
    }
    if (product == NEW_FILE)
        copy_name(comm.name, text_basename((const char *)argument(invocation, NAME)));
    add(fresh, comm);
}

void object_note_name(const struct invocation *invocation)
{
    const struct object *object = object_of(invocation);
    if (object)
        copy_name(comm_at(object->serial)->name, (const char *)argument(invocation, NAME));
}

void objects_count_ranks_in(word group)
{
    word former = SWAP(world_group, group);
    if (former)
        mpi.Group_free(&former);
}

void objects_start(void)
{
    word group = 0;
    mpi.Comm_group(mpi.abi.comm_world, &group);
    objects_count_ranks_in(group);
    struct shape world = mpi_shape(mpi.abi.comm_world);
    object_world = add((struct object){.handle = mpi.abi.comm_world,
                                       .identity = WORLD_IDENTITY,
                                       .shape = world,
                                       .world_peers = (uint32_t)world.peers},
                       (struct comm){.kind = COMM_INTRA, .name = "MPI_COMM_WORLD"});
    struct object self = {.handle = mpi.abi.comm_self};
    uint32_t side;
    self.identity = take_members(&self, self.handle, &side);
    add(self, (struct comm){.kind = COMM_INTRA, .name = "MPI_COMM_SELF"});
}

void objects_stop(void)
{
    pthread_mutex_lock(&lock);
    for (uint32_t slot = 1; slot < record_used(record, TABLE_COMMS); slot++)
        release_group(&objects[slot]);
    objects_count_ranks_in(0);
    pthread_mutex_unlock(&lock);
}
