#include "pmpi/sizes.h"

#include "pmpi/objects.h"
#include "rank/modules.h"

enum { TYPE_BITS = 8 };

static struct cached_word type_sizes[1 << TYPE_BITS];

static struct cached_word *entry_for(word type)
{
    return &type_sizes[hash_word(type) >> (64 - TYPE_BITS)];
}

void size_forget_type(word pointer)
{
    if (pointer)
        cached_put(entry_for(abi_handle_at(&mpi.abi, pointer, 0)), 0, 0);
}

COLD static uint64_t ask_size(struct invocation *invocation, word type, bool succeeded)
{
    if (type == 0 || type == mpi.abi.datatype_null)
        return 0;
    bool predefined = mpi.abi.predefined_type_mask
                          ? (type & mpi.abi.predefined_type_mask) == mpi.abi.predefined_type_value
                          : module_at(type) != NULL;
    int64_t size = 0;
    if ((predefined || succeeded) && mpi.Type_size_x(type, &size) == 0)
        cached_put(entry_for(type), type, (uint64_t)size);
    else
        invocation->size_unknown = true;
    return (uint64_t)size;
}

static inline uint64_t bytes_of(struct invocation *invocation, int64_t count, word type,
                                bool succeeded)
{
    uint64_t size;
    if (count <= 0)
        return 0;
    if (UNLIKELY(!cached_get(entry_for(type), type, &size)))
        size = ask_size(invocation, type, succeeded);
    return (uint64_t)count * size;
}

static int64_t count_at(const struct invocation *invocation, word counts, int index)
{
    return invocation->target->large ? ((const int64_t *)counts)[index]
                                     : ((const int *)counts)[index];
}

static uint64_t sum_of_vector(struct invocation *invocation, bool in_place, bool succeeded)
{
    word counts = argument(invocation, in_place ? COUNTS2 : COUNTS);
    bool mixed = has(invocation, TYPES);
    word types = argument(invocation, in_place ? (mixed ? TYPES2 : TYPE2) : (mixed ? TYPES : TYPE));
    if (!invocation->object || !counts || !types)
        return BYTES_UNKNOWN;
    const struct shape *shape = &invocation->object->shape;
    int first = 0;
    int end = has(invocation, BUFFER) ? shape->peers : shape->size;
    if (has(invocation, TOPOLOGY)) {
        int sources;
        mpi_degrees(invocation->object->handle, &sources, &end);
    } else if (!has(invocation, COUNTS)) { /* in place, with a share of its own */
        first = shape->rank;
        end = first + 1;
    }
    uint64_t sum = 0;
    for (int i = first; i < end; i++) {
        word type = mixed ? abi_handle_at(&mpi.abi, types, (size_t)i) : types & mpi.abi.handle_mask;
        sum += bytes_of(invocation, count_at(invocation, counts, i), type, succeeded);
    }
    return sum;
}

/* In the root's group of an intercommunicator, the count and the type may be anything; but for the
 * root itself, where the call has only one of each. */
static bool contributes_nothing(const struct invocation *invocation)
{
    int root = int_argument(invocation, ROOT);
    return root < 0 && (root != mpi.abi.root || has(invocation, BUFFER));
}

void size_describe(struct invocation *invocation, bool succeeded)
{
    invocation->size_unknown = false;
    bool in_place = has(invocation, BUFFER) && argument(invocation, BUFFER) == mpi.abi.in_place;
    enum parameter count = in_place ? COUNT2 : COUNT;
    uint64_t bytes;
    if (UNLIKELY(has(invocation, ROOT) && contributes_nothing(invocation)))
        bytes = BYTES_UNKNOWN;
    else if (UNLIKELY(has(invocation, in_place ? COUNTS2 : COUNTS)))
        bytes = sum_of_vector(invocation, in_place, succeeded);
    else
        bytes = bytes_of(invocation, has(invocation, count) ? count_argument(invocation, count) : 1,
                         handle_argument(invocation, in_place ? TYPE2 : TYPE), succeeded);
    invocation->call->bytes = invocation->size_unknown ? BYTES_UNKNOWN : bytes;
}
