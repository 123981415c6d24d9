#include "pmpi/checks.h"

#include "pmpi/objects.h"
#include "rank/rank.h"
#include "rank/track/misuse.h"
#include "rank/track/scopes.h"

_Alignas(64) uint32_t checks_thread_inside;

static void report(const struct invocation *invocation, enum misuse_kind kind, uint32_t other)
{
    misuse_report(invocation->thread, kind, invocation->signature->id, invocation->call->site,
                  other);
}

/* MPI-4 sessions need no MPI_Init, but have no predefined communicators either. */
static bool could_be_in_a_session(const struct invocation *invocation)
{
    static uint32_t answer; /* 1 + whether the MPI has them */
    if (!LOAD(answer))
        STORE(answer, 1 + (mpi_next("MPI_Session_init") != NULL));
    if (answer == 1)
        return false;
    word handle = invocation->signature->object ? object_handle(invocation) : 0;
    return handle != mpi.abi.comm_world && handle != mpi.abi.comm_self;
}

void checks_outside_mpi(const struct invocation *invocation, uintptr_t site)
{
    enum mpi_state state = record->process.mpi_state;
    if (!mpi.decodable || (state != MPI_UNUSED && state != MPI_ENDED) ||
        could_be_in_a_session(invocation))
        return;
    int behind_our_back = 0;
    if (state == MPI_UNUSED)
        mpi.Initialized(&behind_our_back);
    /* The seat in the job, which makes it one warning for all ranks, comes with MPI_Init. */
    if (!behind_our_back && rank_start_mpi())
        misuse_report(invocation->thread,
                      state == MPI_UNUSED ? MISUSE_BEFORE_INIT : MISUSE_AFTER_FINALIZE,
                      invocation->signature->id, site, NO_THREAD);
}

static bool is_in_active_region(const struct thread_state *state)
{
    for (uint32_t team = team_is_open(state) ? state->team : 0; team; team = scope_at(team)->team)
        if (scope_at(team)->team_size > 1)
            return true;
    return false;
}

void checks_thread_level(struct thread *thread, unsigned id, uintptr_t site)
{
    const struct thread_state *state = thread->state;
    if (state->role == ROLE_MPI_HELPER)
        return;
    if (mpi.level != LEVEL_SERIALIZED) {
        if (state->id != record->process.mpi_thread)
            misuse_report(thread, MISUSE_WRONG_THREAD, id, site, record->process.mpi_thread);
        else if (is_in_active_region(state))
            misuse_report(thread, MISUSE_IN_REGION, id, site, NO_THREAD);
        return;
    }
    /* In a correct program its own synchronization orders these two, so they need none. */
    uint32_t other = LOAD(checks_thread_inside);
    STORE(checks_thread_inside, state->id + 1);
    if (other && other != state->id + 1)
        misuse_report(thread, MISUSE_OVERLAP, id, site, other - 1);
}

void checks_finalize(const struct invocation *invocation)
{
    const struct thread *self = invocation->thread;
    if (self->state->id != record->process.mpi_thread)
        report(invocation, MISUSE_FINALIZE_THREAD, record->process.mpi_thread);
    for (uint32_t slot = 0; slot < threads_count(); slot++) {
        const struct thread *other = thread_if_alive(slot);
        if (other && other != self && other->state->role != ROLE_MPI_HELPER &&
            LOAD(other->state->current))
            report(invocation, MISUSE_FINALIZE_BUSY, other->state->id);
    }
}
