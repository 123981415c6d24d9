/* The threads of this rank: each has a slot in the record, and this private side. */
#ifndef RANK_THREADS_THREADS_H
#define RANK_THREADS_THREADS_H

#include <pthread.h>
#include <signal.h>

#include "format/dump.h"
#include "rank/arch/machine.h"
#include "rank/os/hidden_mask.h"
#include "rank/record/pool.h"
#include "rank/record/record.h"

enum { THROW_FRAMES = 48, FLIGHT_FRAMES = 12 };

/* The last exception that was thrown while no other was in flight. */
struct flight {
    const unsigned *uncaught; /* the runtime's count for this thread: 0 once it is caught */
    uintptr_t object;
    uintptr_t type;
    size_t size;
    uint64_t thrown_ms;
    uint32_t depth;
    struct frame frames[FLIGHT_FRAMES];
};

/* A fatal signal that the thread is dealing with, on the stack of its handler. */
struct fault {
    struct cause cause;
    struct registers registers;
    int error; /* errno */
};

enum { WAITING_SITES = 4 };

/* Its time in MPI so far: see track/pace.h. */
struct waiting {
    uint64_t ticks;
    uint64_t slack_ticks;                /* between polls that were far apart */
    uint64_t polled_at, polls, progress; /* when a poll last read the clock */
    struct waiting_site {
        uint64_t site;
        uint64_t ticks;
        uint16_t call;
    } sites[WAITING_SITES];
};

struct thread {
    /* Never cleared once set: other threads follow it while the slot changes hands. */
    _Alignas(64) struct thread_state *state;
    struct history *history; /* NULL until its first MPI call */
    struct call *next_call, *last_of_ring;
    bool is_in_mpi;
    uint32_t last_call_scope;
    uint32_t spare_holds;   /* on last_call_scope: left by finished requests for the next ones */
    uint64_t stack_reached; /* by its MPI calls, up to UINT32_MAX bytes */
    uint64_t traced;        /* entries already in the trace file */
    uint64_t next_scope_id;
    uintptr_t body_hint; /* the outlined function of the construct that is being created */
    uint32_t slot;
    uint32_t nested_tasks; /* that libgomp is running on its stack */
    struct pool_cache scopes;
    struct pool_cache requests;
    void *scratch;
    size_t scratch_size;
    struct waiting waiting;

    pthread_t handle;
    void *(*routine)(void *);
    void *argument;
    struct hidden_mask hidden_mask; /* its creator's */
    uint32_t bounds_known;
    uintptr_t top_guard; /* 0 if it has none */
    stack_t signal_stack;
    stack_t handler_stack; /* as large as its own; takes over once a handler of the program runs */
    stack_t program_signal_stack; /* one too small for us, which the program believes it has */

    uint32_t expects_capture;
    uint32_t parking;
    struct registers parked;
    uint64_t cpu_ns_at_capture; /* of one that did not park */
    struct fault *fault;
    uint64_t faults; /* how many the program's handlers have been given */
    struct {
        uint64_t faults;
        uint64_t place;
        uint64_t since_ms;
        int timer;   /* 1 + its id */
    } handler_watch; /* what the monitor saw last */

    struct flight flight;
    uintptr_t new_exception; /* allocated and not yet thrown */
    size_t new_exception_size;
    const void *thrown;
    uint32_t throw_depth;
    struct frame throw_frames[THROW_FRAMES];
};

extern THREAD_LOCAL struct thread *this_thread;

/* As the library loads: glibc allocates to set any but the first keys, and a handler must not. */
void threads_take_key(void (*on_thread_exit)(void *thread));
bool threads_prepare(void);
void threads_abandon(void);
/* Whether we would learn of it if the main thread called pthread_exit. */
bool threads_watch_main(void);

/* Async-signal-safe. Registers the calling thread if it is new; NULL if it has no slot. */
struct thread *thread_adopt(void);
/* The same for a thread that fails, for which a few slots are kept back. */
struct thread *thread_adopt_failing(void);

/* For pthread_create: the creator reserves a slot, which the new thread moves into. */
struct thread *thread_reserve(enum thread_role role);
void thread_move_in(struct thread *thread);
void thread_unreserve(struct thread *thread);
/* As it ends. The slot keeps what it did. */
void thread_move_out(struct thread *thread);
/* Async-signal-safe. A slot that stands for a thread which has not registered itself. */
struct thread *thread_reserve_for(int tid);

/* Async-signal-safe. Slots below the count may be free: see state->life. */
uint32_t threads_count(void);
struct thread *thread_at(uint32_t slot);
struct thread *thread_if_alive(uint32_t slot);

static inline struct thread_state *thread_state_at(uint32_t slot)
{
    return &((struct thread_slot *)record_entry(record, TABLE_THREADS, slot))->state;
}

/* Its number in the innermost team, 0 outside a region, -1 if it is not OpenMP's. */
static inline int thread_number(const struct thread_state *state)
{
    return state->thread_num;
}

static inline int thread_number_outside_regions(const struct thread_state *state)
{
    return state->role == ROLE_MAIN ? 0 : -1;
}

static inline struct held_lock *thread_held(const struct thread *thread)
{
    return ((struct thread_slot *)thread->state)->held;
}

/* Memory that lasts until the next call; NULL if there is none. */
void *thread_scratch(struct thread *thread, size_t size);

#endif
