/* Holds each call against the thread level and MPI's lifetime. It reports, and changes nothing. */
#ifndef PMPI_CHECKS_H
#define PMPI_CHECKS_H

#include "pmpi/invocation.h"
#include "rank/record/record.h"

extern uint32_t checks_thread_inside; /* 1 + its id; kept under MPI_THREAD_SERIALIZED only */

void checks_outside_mpi(const struct invocation *invocation, uintptr_t site);
void checks_thread_level(struct thread *thread, unsigned id, uintptr_t site);
void checks_finalize(const struct invocation *invocation);

ALWAYS_INLINE bool keeps_thread_level(const struct thread_state *state)
{
    return LIKELY(((state->id ^ mpi.funnel) | state->team) == 0) || mpi.level == LEVEL_MULTIPLE ||
           (mpi.level == LEVEL_FUNNELED && state->id == record->process.mpi_thread);
}

ALWAYS_INLINE void checks_begin(const struct invocation *invocation)
{
    if (!invocation->is_frequent && UNLIKELY(!mpi.running))
        checks_outside_mpi(ASIDE(invocation), invocation->call->site);
    else if (UNLIKELY(!keeps_thread_level(invocation->state)))
        checks_thread_level(invocation->thread, invocation->signature->id, invocation->call->site);
}

ALWAYS_INLINE void checks_end(const struct invocation *invocation)
{
    if (UNLIKELY(mpi.level == LEVEL_SERIALIZED) && invocation->state->role != ROLE_MPI_HELPER)
        STORE(checks_thread_inside, 0);
}

#endif
