#include "rank/track/requests.h"

struct request_bucket request_buckets[(1 << BUCKET_BITS) + 1];

/* The index in that place, if it is of an entry with that handle; and the entry's state. */
static uint32_t request_in(const uint32_t *place, uint64_t handle, enum request_state *state)
{
    uint32_t seen = LOAD(*place);
    uint32_t index = seen ^ request_mark(handle);
    if (UNLIKELY(index - 1 >= UINT16_MAX) || UNLIKELY(LOAD(request_at(index)->handle) != handle))
        return 0;
    *state = LOAD(request_at(index)->state);
    /* Its waiter may just have removed it, and even have used the entry again. */
    return LIKELY(LOAD(*place) == seen) ? index : 0;
}

static uint32_t search(const struct request_bucket *bucket, uint64_t handle, uint32_t *waited)
{
    uint64_t last = min_u64(LOAD(bucket->reach), BUCKET_SIZE - 1);
    for (unsigned i = 0; i <= last; i++) {
        enum request_state state;
        uint32_t index = request_in(&bucket->places[i], handle, &state);
        if (index && state != REQUEST_WAITED)
            return index;
        *waited = index ? index : *waited;
    }
    return 0;
}

static uint32_t find_unwaited(uint64_t handle, uint32_t *waited)
{
    const struct request_bucket *bucket = request_home(handle);
    uint32_t index = search(bucket, handle, waited);
    bool has_spilled = LOAD(bucket->reach) == BUCKET_SIZE;
    return !index && has_spilled ? search(bucket + 1, handle, waited) : index;
}

uint32_t request_find(uint64_t handle)
{
    uint32_t waited = 0;
    uint32_t index = find_unwaited(handle, &waited);
    return index ? index : waited;
}

static bool exchange(struct request_bucket *bucket, uint32_t old, uint32_t new)
{
    for (unsigned i = 0; i < BUCKET_SIZE; i++) {
        if (LOAD(bucket->places[i]) == old && REPLACE(bucket->places[i], old, new)) {
            raise_to(&bucket->reach, i);
            return true;
        }
    }
    return false;
}

void request_search_and_remove(struct thread *thread, uint32_t index)
{
    uint64_t handle = request_at(index)->handle;
    struct request_bucket *bucket = request_home(handle);
    uint32_t place = request_mark(handle) | index;
    if (exchange(bucket, place, 0) || exchange(bucket + 1, place, 0))
        request_discard(thread, request_at(index), index);
}

bool request_remove_unwaited(struct thread *thread, uint64_t handle)
{
    uint32_t waited = 0;
    uint32_t index = find_unwaited(handle, &waited);
    if (index)
        request_search_and_remove(thread, index);
    return index != 0;
}

void requests_drop_waited(struct thread *thread)
{
    for (uint32_t index = 1; index < record_used(record, TABLE_REQUESTS); index++)
        if (LOAD(request_at(index)->state) == REQUEST_WAITED &&
            request_at(index)->waiter == thread->state->id)
            request_search_and_remove(thread, index);
}

uint32_t request_place_anywhere(struct thread *thread, uint32_t index)
{
    uint64_t handle = request_at(index)->handle;
    struct request_bucket *bucket = request_home(handle);
    if (exchange(bucket, 0, request_mark(handle) | index))
        return index;
    STORE(bucket->reach, BUCKET_SIZE);
    if (exchange(bucket + 1, 0, request_mark(handle) | index))
        return index;
    request_discard(thread, request_at(index), index);
    record_note_gap(GAP_REQUESTS);
    return 0;
}
