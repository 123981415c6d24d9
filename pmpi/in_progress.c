#include "pmpi/in_progress.h"

#include "pmpi/check/requests.h"
#include "pmpi/checks.h"
#include "pmpi/collectives.h"
#include "pmpi/entries.h"
#include "rank/track/requests.h"

THREAD_LOCAL struct in_progress in_progress;

bool in_progress_is_above(const struct thread *thread, const void *frame)
{
    return thread && thread->is_in_mpi && in_progress.frame > frame &&
           machine_caller(in_progress.frame).pc == in_progress.return_address;
}

void in_progress_abandon(struct thread *thread)
{
    struct thread_state *state = thread->state;
    collective_abandon(thread);
    requests_drop_waited(thread);
    REPLACE(checks_thread_inside, state->id + 1, 0);
    record_note_gap(GAP_TRAFFIC);
    requests_note_unseen();
    if (state->current)
        entry_close(&thread->history->ring[(state->current - 1) % record->history_length], -1);
    STORE(state->current, 0);
    state->progress++;
    thread->is_in_mpi = false;
    in_progress.wrappers_within = 0;
}

int in_progress_pass_on(const struct target *target, word *arguments)
{
    uint32_t before = in_progress.wrappers_within;
    in_progress.wrappers_within += this_thread && this_thread->is_in_mpi;
    int result = target_call(target, target->signature->arity, arguments);
    in_progress.wrappers_within = before;
    return result;
}

int in_progress_unwinding(int version, int actions)
{
    enum { CLEANUP_PHASE = 2, CONTINUE_UNWINDING = 8 };
    (void)version;
    if (!(actions & CLEANUP_PHASE) || !this_thread || !this_thread->is_in_mpi)
        return CONTINUE_UNWINDING;
    if (in_progress.wrappers_within)
        in_progress.wrappers_within--;
    else
        in_progress_abandon(this_thread);
    return CONTINUE_UNWINDING;
}
