/* A collective's number, root and operation. */
#ifndef PMPI_COLLECTIVES_H
#define PMPI_COLLECTIVES_H

#include "pmpi/invocation.h"

void collective_begin(const struct invocation *invocation);
void collective_end(const struct invocation *invocation);
/* The thread's latest call, which may have been a collective, will never return. */
void collective_abandon(const struct thread *thread);

uint8_t op_of(const struct invocation *invocation);

#endif
