#include "pmpi/intercept.h"

#include "pmpi/check/audit.h"
#include "pmpi/testimony.h"
#include "rank/rank.h"

enum { ERROR_NO_MPI = 16 };

COLD int finish_failed_call(const struct invocation *invocation, int result)
{
    struct invocation failed = *invocation;
    return finish_call(&failed, result);
}

static int follow_query(const struct invocation *invocation, const void *frame)
{
    if (UNLIKELY(!mpi.running))
        checks_outside_mpi(invocation,
                           caller_of_mpi(invocation->thread, frame, invocation->target->tool));
    if (invocation->decoded && invocation->signature->id == CALL_Type_free)
        size_forget_type(invocation->arguments[0]);
    if (invocation->decoded && frees_holding(invocation))
        holdings_note_freed(invocation);
    int result = call_onward(invocation);
    if (invocation->decoded && result == 0 && has(invocation, NAME))
        object_note_name(invocation);
    if (invocation->decoded && result == 0 && has(invocation, NEW_TYPE))
        holdings_note_made(invocation,
                           caller_of_mpi(invocation->thread, frame, invocation->target->tool));
    if (invocation->decoded && result == 0 && invocation->signature->id == CALL_Type_commit)
        size_ask(abi_handle_at(&mpi.abi, invocation->arguments[0], 0), true);
    return result;
}

COLD static struct thread *admit(const struct target *target, const void *frame)
{
    if (target->signature->class == CLASS_INIT) {
        rank_arm();
        rank_take_over_from_wrapper();
    }
    if (LOAD(rank.phase) == RANK_INERT)
        return NULL;
    struct thread *thread = this_thread;
    if (in_progress_is_above(thread, frame))
        return NULL;
    if (thread && thread->is_in_mpi)
        in_progress_abandon(thread);
    bool armed = target->signature->class == CLASS_INIT
                     ? rank_start_mpi()
                     : LOAD(rank.phase) == RANK_ARMED || rank_arm();
    thread = armed ? thread_adopt() : NULL;
    if (thread && !thread->history &&
        ((record->process.gaps & GAP_HISTORY) || !history_start(thread)))
        return NULL;
    if (thread)
        testimony_admit(thread);
    return thread;
}

/* The MPI, a tool behind us or a callback of the program is calling from within a call; or we do
 * not track this thread. */
static int pass_on(const struct target *target, unsigned index, word *arguments, const void *frame)
{
    const struct invocation invocation = invocation_of(target, arguments);
    bool is_programs_traffic = this_thread && !(index & ENTRY_PROFILING) &&
                               class_of(&invocation) >= CLASS_SEND &&
                               class_of(&invocation) <= CLASS_REQUEST &&
                               caller_library(machine_caller(frame).pc) != LIBRARY_MPI;
    if (is_programs_traffic)
        record_note_gap(GAP_TRAFFIC);
    if (UNLIKELY(rank.settings.check))
        audit_unrecorded(&invocation, is_programs_traffic);
    lifetime_before_unrecorded(&invocation);
    return lifetime_after_unrecorded(&invocation, in_progress_pass_on(target, arguments));
}

COLD static int pass_to_foreign(void *function, const struct signature *signature, word *arguments)
{
    return function ? in_progress_pass_on(&(struct target){function, signature}, arguments)
                    : ERROR_NO_MPI;
}

/* One copy for all calls that are not frequent, audited or not. */
__attribute__((noinline)) static int follow(struct invocation *invocation, const void *frame)
{
    return class_of(invocation) == CLASS_QUERY ? follow_query(ASIDE(invocation), frame)
           : class_polls(class_of(invocation)) ? record_poll(invocation, frame)
                                               : record_call(invocation, frame);
}

ALWAYS_INLINE int follow_audited(struct invocation *invocation, const void *frame)
{
    struct audit audit = {.invocation = *invocation,
                          .frame = frame,
                          .site =
                              caller_of_mpi(invocation->thread, frame, invocation->target->tool)};
    audit_before(&audit);
    audit.result = follow(invocation, frame);
    audit_after(&audit);
    return audit.result;
}

ALWAYS_INLINE int intercept_for(const struct target *target, const struct signature *signature,
                                unsigned index, word *arguments, const void *frame, bool is_audited)
{
    struct thread *thread = this_thread;
    if (UNLIKELY(!thread || !thread->history || thread->is_in_mpi ||
                 signature->class == CLASS_INIT) &&
        !(thread = admit(target, frame)))
        return pass_on(target, index, arguments, frame);

    struct invocation invocation = {.signature = signature,
                                    .target = target,
                                    .arguments = arguments,
                                    .thread = thread,
                                    .state = thread->state,
                                    .decoded = mpi.decoding};
    enter_call(&invocation, frame);
    int result = is_audited ? follow_audited(&invocation, frame) : follow(&invocation, frame);
    leave_call(&invocation);
    return result;
}

__attribute__((noinline)) static int intercept_audited(const struct target *target, unsigned index,
                                                       word *arguments, const void *frame)
{
    return intercept_for(target, target->signature, index, arguments, frame, true);
}

int intercept_any(unsigned index, word *arguments, const void *frame)
{
    const struct signature *signature = &signature_table[index / ENTRIES];
    const struct target *target = LOAD(targets[index]);
    if (UNLIKELY(!target)) {
        void *foreign;
        if (!(target = target_resolve(index, signature, machine_caller(frame).pc, &foreign)))
            return pass_to_foreign(foreign, signature, arguments);
        if (rank.settings.check)
            return intercept_audited(target, index, arguments, frame);
    }
    return intercept_for(target, signature, index, arguments, frame, false);
}
