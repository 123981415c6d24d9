#include "pmpi/intercept.h"

#include "pmpi/checks.h"
#include "pmpi/completion.h"
#include "pmpi/large_count.h"
#include "pmpi/lifetime.h"
#include "pmpi/objects.h"
#include "pmpi/sizes.h"
#include "pmpi/transfers.h"
#include "pmpi/windows.h"
#include "rank/history.h"

enum { ERROR_NO_MPI = 16, POLLS_PER_CLOCK_READ = 64 };

/* Of the wrapper that the thread's `mpi_call` came through. */
static THREAD_LOCAL struct {
    const void *frame;
    uintptr_t return_address;
} outermost;

static inline int forward(const struct target *target, word *arguments)
{
    return UNLIKELY(target->narrowed) ? large_count_narrow(target, arguments)
                                      : target_call(target, arguments);
}

static inline void describe(struct invocation *invocation)
{
    const struct signature *signature = &invocation->target->signature;
    if (signature->object)
        invocation->object = object_of(invocation);
    if (invocation->object)
        invocation->call->comm = invocation->object->serial;
    if (has(invocation, TYPE) || has(invocation, TYPES))
        size_describe(invocation, false);

    switch (class_of(invocation)) {
    case CLASS_START:
    case CLASS_WAIT_ALL:
    case CLASS_WAIT_ANY:
    case CLASS_TEST_ALL:
    case CLASS_TEST_ANY:
    case CLASS_REQUEST:
        completion_begin(invocation);
        break;
    case CLASS_COLLECTIVE:
    case CLASS_ICOLLECTIVE:
        collective_begin(invocation);
        break;
    case CLASS_RMA:
    case CLASS_WIN_SYNC:
    case CLASS_WIN_TEST:
        window_begin(invocation);
        break;
    case CLASS_LOCAL:
    case CLASS_ABORT:
        break;
    default:
        transfer_begin(invocation);
    }
}

static inline void conclude(struct invocation *invocation, bool succeeded)
{
    enum call_class class = class_of(invocation);
    if (invocation->requests)
        completion_end(invocation, succeeded);
    if (class_is_collective(class))
        collective_end(invocation);
    if (UNLIKELY(!succeeded))
        return;
    if (UNLIKELY(invocation->size_unknown))
        size_describe(invocation, true);
    if (UNLIKELY(invocation->wildcard) || has(invocation, NEW_MESSAGE))
        transfer_end(invocation);
    if (UNLIKELY(has(invocation, WIN)))
        window_end(invocation);
    if (UNLIKELY(invocation->target->signature.product))
        object_note_product(invocation);
    if (has(invocation, NEW_REQUEST))
        completion_note_request(invocation);
}

static inline int run(struct invocation *invocation)
{
    const struct target *target = invocation->target;
    if (UNLIKELY(target->signature.class <= CLASS_ABORT && target->signature.class >= CLASS_INIT))
        return lifetime_run(invocation);
    bool inside = checks_begin(invocation);
    int result = forward(target, invocation->arguments);
    checks_end(inside);
    if (LIKELY(invocation->decoded))
        conclude(invocation, result == 0);
    return result;
}

static inline struct call *open_entry(struct invocation *invocation, struct stack_place caller,
                                      uintptr_t site)
{
    const struct thread_state *state = invocation->thread->state;
    struct call *call = history_next(invocation->thread, invocation->target->id, site);
    call->flags = invocation->target->large ? CALL_LARGE_COUNT : 0;
    if (caller.sp >= state->stack_low && caller.sp < state->stack_high)
        call->stack_depth = (uint32_t)min_u64(state->stack_high - caller.sp, UINT32_MAX);
    call->start = machine_ticks();
    return call;
}

static inline void close_entry(struct call *call, int result)
{
    call->duration = (float)(int64_t)(machine_ticks() - call->start);
    call->flags |= CALL_RETURNED | (result ? CALL_FAILED : 0);
}

static inline bool is_fruitless(const struct invocation *invocation, int result)
{
    if (result != 0)
        return false;
    /* Testing a request that is already null succeeds for ever, and is no progress. */
    if (invocation->requests && !invocation->any_live_request)
        return true;
    return int_behind(invocation, has(invocation, FLAG) ? FLAG : DONE) == 0;
}

static inline void count_poll(struct thread_state *state, struct call *entry,
                              const struct call *poll)
{
    state->polls++;
    if (entry->peer != poll->peer || entry->tag != poll->tag || entry->comm != poll->comm)
        entry->flags |= CALL_VARIED;
    if (++entry->repeats < POLLS_PER_CLOCK_READ || entry->repeats % POLLS_PER_CLOCK_READ == 0)
        close_entry(entry, 0);
}

/* A repeat of a fruitless poll only counts, unless it succeeds. */
static inline int repeat_poll(struct invocation *invocation, struct call *entry,
                              struct stack_place caller)
{
    struct call poll = {
        .site = entry->site, .bytes = BYTES_UNKNOWN, .peer = PEER_NONE, .tag = TAG_NONE};
    invocation->call = &poll;
    if (LIKELY(invocation->decoded))
        describe(invocation);
    int result = run(invocation);
    if (LIKELY(is_fruitless(invocation, result))) {
        count_poll(invocation->thread->state, entry, &poll);
        return result;
    }
    close_entry(entry, 0);
    struct call *call = open_entry(invocation, caller, poll.site);
    call->bytes = poll.bytes;
    call->comm = poll.comm;
    call->peer = poll.peer;
    call->tag = poll.tag;
    call->requests = poll.requests;
    call->flags |= poll.flags | CALL_RETURNED | (result ? CALL_FAILED : 0);
    history_publish(invocation->thread);
    invocation->thread->state->progress++;
    return result;
}

static inline int record_call(struct invocation *invocation, struct stack_place caller)
{
    struct thread *thread = invocation->thread;
    uintptr_t site = caller_of_mpi(thread, caller, invocation->target->tool);
    bool polls = class_polls(class_of(invocation));
    struct call *call = polls ? history_resume_poll(thread, invocation->target->id, site) : NULL;
    if (call)
        return repeat_poll(invocation, call, caller);

    invocation->call = call = open_entry(invocation, caller, site);
    if (LIKELY(invocation->decoded))
        describe(invocation);
    history_publish(thread);
    int result = run(invocation);
    if (polls && is_fruitless(invocation, result)) {
        call->flags |= CALL_FRUITLESS;
        count_poll(thread->state, call, call);
    } else {
        close_entry(call, result);
        thread->state->progress++;
    }
    return result;
}

static int follow_query(struct invocation *invocation, struct stack_place caller)
{
    if (UNLIKELY(record->process.mpi_state != MPI_RUNNING))
        checks_outside_mpi(invocation,
                           caller_of_mpi(invocation->thread, caller, invocation->target->tool));
    if (invocation->decoded && invocation->target->id == CALL_Type_free)
        size_forget_type(invocation->arguments[0]);
    int result = forward(invocation->target, invocation->arguments);
    if (invocation->decoded && result == 0 && has(invocation, NAME))
        object_note_name(invocation);
    return result;
}

/* A longjmp or an exception out of MPI leaves `mpi_call` set. But then it is no longer above us,
 * or the program's later calls have overwritten its frames. */
static bool is_inside_a_call(const struct thread *thread, const void *frame)
{
    const struct invocation *outer = thread->mpi_call;
    return (uintptr_t)outer > (uintptr_t)frame && outer->thread == thread &&
           machine_caller(outermost.frame).pc == outermost.return_address;
}

COLD static struct thread *admit(const struct target *target, const void *frame)
{
    if (LOAD(rank.phase) == RANK_INERT)
        return NULL;
    struct thread *thread = this_thread;
    if (thread && is_inside_a_call(thread, frame))
        return NULL;
    if (thread && thread->mpi_call)
        collective_abandon(thread);
    bool armed = target->signature.class == CLASS_INIT
                     ? rank_start_mpi()
                     : LOAD(rank.phase) == RANK_ARMED || rank_arm();
    thread = armed ? thread_adopt() : NULL;
    if (thread && !thread->history &&
        ((record->process.gaps & GAP_HISTORY) || !history_start(thread)))
        return NULL;
    return thread;
}

int intercept(unsigned index, word *arguments, const void *frame)
{
    const struct target *target = LOAD(targets[index]);
    if (UNLIKELY(!target) && !(target = target_resolve(index)))
        return ERROR_NO_MPI;

    struct invocation invocation;
    invocation.target = target;
    invocation.arguments = arguments;
    invocation.call = NULL;
    struct thread *thread = this_thread;
    if (UNLIKELY(!thread || !thread->history || thread->mpi_call ||
                 target->signature.class == CLASS_INIT) &&
        !(thread = admit(target, frame))) {
        /* The MPI, or a tool behind us, is calling itself; or we do not track this thread. */
        lifetime_before_unrecorded(&invocation);
        return lifetime_after_unrecorded(&invocation, forward(target, arguments));
    }

    invocation.thread = thread;
    invocation.object = NULL;
    invocation.requests = NULL;
    invocation.decoded = mpi.decodable && record->process.mpi_state == MPI_RUNNING;
    invocation.size_unknown = invocation.wildcard = false;
    outermost.frame = frame;
    outermost.return_address = machine_caller(frame).pc;
    thread->mpi_call = &invocation;
    int result = target->signature.class == CLASS_QUERY
                     ? follow_query(&invocation, machine_caller(frame))
                     : record_call(&invocation, machine_caller(frame));
    STORE(thread->state->current, 0);
    thread->mpi_call = NULL;
    return result;
}
