#include "rank/threads/threads.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "rank/os/own_memory.h"
#include "rank/os/system.h"
#include "rank/record/record.h"
#include "rank/record/state.h"
#include "rank/threads/signal_stack.h"
#include "rank/threads/stack.h"

enum { SLOTS_FOR_THE_FAILING = 4, KEYS_WITHOUT_MALLOC = 32 };

THREAD_LOCAL struct thread *this_thread;
static THREAD_LOCAL bool is_untracked;
static THREAD_LOCAL bool is_failing;

static struct thread *threads;
static uint32_t last_id;
static pthread_key_t exit_hook;
static bool has_exit_hook;

uint32_t threads_count(void)
{
    return record_used(record, TABLE_THREADS);
}

struct thread *thread_at(uint32_t slot)
{
    return &threads[slot];
}

struct thread *thread_if_alive(uint32_t slot)
{
    return LOAD(thread_state_at(slot)->life) == THREAD_ALIVE ? &threads[slot] : NULL;
}

static void release_scratch(struct thread *thread)
{
    if (thread->scratch)
        memory_unmap(thread->scratch, thread->scratch_size);
}

void threads_take_key(void (*on_thread_exit)(void *thread))
{
    has_exit_hook = pthread_key_create(&exit_hook, on_thread_exit) == 0;
}

bool threads_prepare(void)
{
    threads = memory_map(record->tables[TABLE_THREADS].capacity * sizeof *threads);
    return threads && has_exit_hook;
}

bool threads_watch_main(void)
{
    for (uint32_t slot = 0; slot < threads_count(); slot++)
        if (thread_if_alive(slot) && thread_state_at(slot)->tid == rank.pid)
            return true;
    return false;
}

void threads_abandon(void)
{
    this_thread = NULL;
}

static int64_t claim_slot(void)
{
    for (;;) {
        for (uint32_t slot = 0; slot < threads_count(); slot++)
            if (LOAD(thread_state_at(slot)->life) == THREAD_FREE &&
                REPLACE(thread_state_at(slot)->life, THREAD_FREE, THREAD_CLAIMED))
                return slot;
        uint32_t left = record->tables[TABLE_THREADS].capacity - threads_count();
        if (!is_failing &&
            (left <= SLOTS_FOR_THE_FAILING ||
             !record_commit(TABLE_THREADS, threads_count(), 1 + SLOTS_FOR_THE_FAILING)))
            return -1;
        if (record_grow(TABLE_THREADS, 1) < 0)
            return -1;
    }
}

/* Spares `life`: if it were 0 for an instant, a second thread could claim the slot. */
static void clear_claimed(struct thread_state *state)
{
    size_t after_life = offsetof(struct thread_state, life) + sizeof state->life;
    memset(state, 0, offsetof(struct thread_state, life));
    memset((char *)state + after_life, 0, sizeof *state - after_life);
}

struct thread *thread_reserve(enum thread_role role)
{
    int64_t slot = claim_slot();
    if (slot < 0) {
        record_note_gap(GAP_THREADS);
        return NULL;
    }
    struct thread *thread = &threads[slot];
    stack_t signal_stack = thread->signal_stack;
    memset(&thread->history, 0,
           offsetof(struct thread, throw_frames) - offsetof(struct thread, history));
    thread->signal_stack = signal_stack;
    thread->slot = (uint32_t)slot;
    struct thread_state *state = thread_state_at(thread->slot);
    clear_claimed(state);
    state->role = role;
    state->thread_num = thread_number_outside_regions(state);
    state->id = role == ROLE_MAIN ? 0 : ADD(last_id, 1);
    state->still_since = machine_ticks();
    STORE(thread->state, state);
    return thread;
}

void thread_unreserve(struct thread *thread)
{
    STORE(thread->handle, 0);
    STORE(thread->state->life, THREAD_FREE);
}

struct thread *thread_reserve_for(int tid)
{
    struct thread *thread = thread_reserve(tid == rank.pid ? ROLE_MAIN : ROLE_OTHER);
    if (thread) {
        thread->state->tid = tid;
        STORE(thread->state->life, THREAD_ALIVE);
    }
    return thread;
}

void thread_move_in(struct thread *thread)
{
    /* A signal that came before this has given the thread another slot; a later one must not. */
    is_untracked = true;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (this_thread) {
        signal_stack_remove(this_thread);
        thread_unreserve(this_thread);
    }
    thread->state->tid = gettid();
    STORE(thread->handle, pthread_self());
    this_thread = thread;
    if (exit_hook < KEYS_WITHOUT_MALLOC || !is_failing)
        pthread_setspecific(exit_hook, thread);
    signal_stack_install(thread);
    STORE(thread->state->life, THREAD_ALIVE);
}

void thread_move_out(struct thread *thread)
{
    release_scratch(thread);
    signal_stack_remove(thread);
    is_untracked = true;
    this_thread = NULL;
    thread->state->current = 0;
    STORE(thread->handle, 0); /* the next thread on this stack gets the same one */
    STORE(thread->state->life, THREAD_EXITED);
}

struct thread *thread_adopt(void)
{
    if (this_thread || is_untracked || !rank_is_armed_here())
        return this_thread;
    int saved_errno = errno;
    is_untracked = true; /* a signal in the middle of this must not take a second slot */
    struct thread *thread = thread_reserve(gettid() == rank.pid ? ROLE_MAIN : ROLE_OTHER);
    if (thread) {
        stack_find_own(thread->state);
        thread_move_in(thread);
    }
    errno = saved_errno;
    return thread;
}

struct thread *thread_adopt_failing(void)
{
    if (!this_thread && !is_failing && rank_is_armed_here()) {
        is_failing = true;
        is_untracked = false;
    }
    return thread_adopt();
}

/* Not from malloc: LeakSanitizer does not look where the pointer is kept. */
void *thread_scratch(struct thread *thread, size_t size)
{
    if (size > thread->scratch_size) {
        int saved_errno = errno;
        release_scratch(thread);
        thread->scratch = memory_map(page_ceiling(2 * size));
        thread->scratch_size = thread->scratch ? page_ceiling(2 * size) : 0;
        errno = saved_errno;
    }
    return thread->scratch;
}
