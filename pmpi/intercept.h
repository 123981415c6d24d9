/* The path that every wrapped MPI call takes. */
#ifndef PMPI_INTERCEPT_H
#define PMPI_INTERCEPT_H

#include "pmpi/lifetime.h"
#include "pmpi/polls.h"
#include "pmpi/signatures.h"

/* `index` is into `targets`; `frame` is the wrapper's OWN_FRAME. */
int intercept_any(unsigned index, word *arguments, const void *frame);

ALWAYS_INLINE int finish_call(struct invocation *invocation, int result)
{
    after_call(invocation, result, false);
    entry_finish(invocation, invocation->call, result);
    return result;
}

int finish_failed_call(const struct invocation *invocation, int result);

ALWAYS_INLINE int record_call(struct invocation *invocation, const void *frame)
{
    uintptr_t site = caller_of_mpi(invocation->thread, frame, tool_before(invocation));
    invocation->call = entry_open(invocation, frame, site);
    before_call(invocation, ENTRY_NEW);
    int result = UNLIKELY(starts_or_ends_mpi(invocation)) ? lifetime_run(ASIDE(invocation))
                                                          : call_onward(invocation);
    return LIKELY(result == 0) ? finish_call(invocation, 0)
                               : finish_failed_call(ASIDE(invocation), result);
}

ALWAYS_INLINE void enter_call(const struct invocation *invocation, const void *frame)
{
    in_progress.target = invocation->target;
    in_progress.arguments = invocation->arguments;
    in_progress.frame = frame;
    in_progress.return_address = machine_caller(frame).pc;
    invocation->thread->is_in_mpi = true;
}

ALWAYS_INLINE void leave_call(const struct invocation *invocation)
{
    STORE(invocation->state->current, 0);
    invocation->thread->is_in_mpi = false;
}

/* Programs make these by the million, and MPI is quick with them: each of their wrappers has its
 * own copy of the path. A constant expression, so that no other wrapper gets one even for a moment.
 */
#define IS_FREQUENT(index)                                                                \
    (IS(index, Send) || IS(index, Recv) || IS(index, Sendrecv) || IS(index, Isend) ||     \
     IS(index, Irecv) || IS(index, Wait) || IS(index, Waitall) || IS(index, Allreduce) || \
     IS(index, Test) || IS(index, Testall) || IS(index, Testany) || IS(index, Iprobe))
#define IS(index, name) (((index) & ~ENTRY_PROFILING) == CALL_##name * ENTRIES)

/* All that is out of the ordinary is left to intercept_any(). */
ALWAYS_INLINE int intercept_frequent(unsigned index, word *arguments, const void *frame)
{
    const struct target *target = LOAD(targets[index]);
    const struct signature *signature = &signatures[index / ENTRIES];
    struct thread *thread = this_thread;
    if (UNLIKELY(!thread) || UNLIKELY(!thread->history) || UNLIKELY(thread->is_in_mpi) ||
        UNLIKELY(!mpi.decoding) ||
        (signature->at[REQUESTS] && UNLIKELY(!arguments[signature->at[REQUESTS] - 1])) ||
        (UNLIKELY(!target) &&
         (rank.settings.check || !(target = target_recall(index, machine_caller(frame).pc))))) {
        HEAR_OF_UNWINDING;
        return intercept_any(index, arguments, frame);
    }
    struct invocation invocation = {.signature = signature,
                                    .target = target,
                                    .arguments = arguments,
                                    .thread = thread,
                                    .state = thread->state,
                                    .decoded = true,
                                    .is_frequent = true,
                                    .has_no_tool_before = !(index & ENTRY_PROFILING)};
    enter_call(&invocation, frame);
    int result = class_polls(class_of(&invocation)) ? record_poll(&invocation, frame)
                                                    : record_call(&invocation, frame);
    leave_call(&invocation);
    return result;
}

#endif
