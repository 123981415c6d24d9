/* usage: lock_free ROUNDS
 *
 * Drives the rank's lock-free tables as threads that hand tasks and requests to each other would.
 * There is neither MPI nor OpenMP here, so that ThreadSanitizer sees all the synchronization.
 */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

#include "rank/record/launch.h"
#include "rank/track/history.h"
#include "rank/track/requests.h"

enum { THREADS = 6, MAILBOXES = 61, HANDLES = 128, TASK_SITE = 0x1000 };

/* Of the rest of the library, the tables need only these under such settings. */
struct rank rank = {.phase = RANK_ARMED, .settings = {.history = 8, .task_frames = 1}};
struct launch launch;
THREAD_LOCAL struct thread *this_thread;

void trace_flush(struct thread *thread)
{
    (void)thread;
}

static struct thread threads[THREADS];
static long rounds;
static uint32_t region;
static uint32_t waiting_tasks[MAILBOXES], waiting_handles[MAILBOXES];
static uint32_t handle_is_live[HANDLES + 1];
static int32_t tag_of_handle[HANDLES + 1];
static struct cached_word cache;

static uint32_t take_handle(unsigned *seed)
{
    for (;;) {
        uint32_t handle = 1 + (uint32_t)rand_r(seed) % HANDLES;
        if (REPLACE(handle_is_live[handle], 0, 1))
            return handle;
    }
}

/* Several have the same low half, and so the same bucket and mark. */
static uint64_t word_of(uint32_t handle)
{
    return (uint64_t)handle << 32 | handle % (HANDLES / 4);
}

static uint32_t post(struct thread *thread, unsigned *seed)
{
    uint32_t handle = take_handle(seed);
    struct call *call = history_next(thread, thread->state, CALL_Irecv, 0);
    call->tag = tag_of_handle[handle] = rand_r(seed);
    history_publish(thread->state);
    uint32_t index = request_add(thread, word_of(handle), call, REQUEST_PENDING);
    assert(index);
    return handle;
}

/* As in MPI, the handle can be given out again before its old entry is gone. */
static void complete(struct thread *thread, uint32_t handle)
{
    uint32_t index = request_at_home(word_of(handle));
    if (!request_is_idle(request_at(index), word_of(handle), false))
        index = request_find(word_of(handle));
    assert(index && request_at(index)->tag == tag_of_handle[handle]);
    uint32_t scope = request_at(index)->scope;
    for (; scope != region; scope = scope_at(scope)->parent)
        assert(LOAD(scope_at(scope)->state) != SCOPE_FREE && scope_at(scope)->site == TASK_SITE);
    STORE(request_at(index)->state, REQUEST_WAITED);
    STORE(handle_is_live[handle], 0);
    request_remove(thread, index);
}

static void exchange_request(struct thread *thread, unsigned *seed)
{
    uint32_t other = SWAP(waiting_handles[rand_r(seed) % MAILBOXES], post(thread, seed));
    if (other)
        complete(thread, other);
}

/* Leaves a child of the current scope, and runs the task that another thread left there. */
static void exchange_task(struct thread *thread, unsigned *seed)
{
    uint32_t parent = thread->state->scope;
    uint32_t task = SWAP(waiting_tasks[rand_r(seed) % MAILBOXES],
                         task_create(thread, SCOPE_TASK, parent, TASK_SITE, 0));
    if (!task)
        return;
    task_start(thread, task, 0);
    exchange_request(thread, seed);
    if (rand_r(seed) % 2)
        exchange_task(thread, seed);
    scope_resume(thread, parent, WAIT_NONE);
    task_finish(thread, task);
}

static void *work(void *argument)
{
    struct thread *thread = argument;
    unsigned seed = thread->slot;
    region_enter(thread, region, (int)thread->slot, THREADS);
    for (long round = 0; round < rounds; round++) {
        exchange_request(thread, &seed);
        complete(thread, post(thread, &seed));
        exchange_task(thread, &seed);
        uint64_t key = 1 + (uint64_t)rand_r(&seed) % 4, value;
        if (cached_get(&cache, key, &value))
            assert(value == 7 * key);
        else
            cached_put(&cache, key, 7 * key);
    }
    return NULL;
}

static void settle(struct thread *thread)
{
    for (int i = 0; i < MAILBOXES; i++) {
        if (waiting_handles[i])
            complete(thread, waiting_handles[i]);
        task_finish(thread, waiting_tasks[i]);
    }
    region_close(thread, region);
    for (int i = 0; i < THREADS; i++)
        history_forget(&threads[i], thread);
}

int main(int count, char **arguments)
{
    rounds = strtol(arguments[count - 1], NULL, 10);
    if (!record_create() || record_grow(TABLE_THREADS, THREADS) != 0)
        return 1;
    record_unlink();
    for (uint32_t i = 0; i < THREADS; i++) {
        threads[i] = (struct thread){.slot = i, .state = record_entry(record, TABLE_THREADS, i)};
        threads[i].state->id = i;
        history_start(&threads[i]);
    }
    region = region_open(&threads[0], 0, 0, 0);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i].handle, NULL, work, &threads[i]);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i].handle, NULL);
    settle(&threads[0]);

    uint32_t scopes = 0, requests = 0;
    for (uint32_t i = 0; i < record_used(record, TABLE_SCOPES); i++)
        scopes += scope_at(i)->state != SCOPE_FREE;
    for (uint32_t i = 0; i < record_used(record, TABLE_REQUESTS); i++)
        requests += request_at(i)->state != REQUEST_FREE;
    printf("left: %u scopes, %u requests; gaps: %u\n", scopes, requests,
           record->process.gaps & ~GAP_NO_SHM);
}
