/* Who a message or a collective is with. */
#ifndef PMPI_TRANSFERS_H
#define PMPI_TRANSFERS_H

#include "pmpi/invocation.h"

void transfer_begin(struct invocation *invocation);
/* After a wildcard receive or a matched probe that succeeded. */
void transfer_end(struct invocation *invocation);

/* Makes sure that MPI tells whom a wildcard matched, even if the program does not care. */
void transfer_want_status(struct invocation *invocation);
/* Replaces wildcards with what the status says. */
void transfer_read_status(const struct invocation *invocation, struct object *object, int32_t *peer,
                          int32_t *tag);

void transfer_count(struct thread *thread, bool sends, uint32_t comm, int32_t peer, int32_t tag);

void collective_begin(struct invocation *invocation);
void collective_end(struct invocation *invocation);
/* The thread's latest call, which may have been a collective, will never return. */
void collective_abandon(const struct thread *thread);

uint8_t op_of(const struct invocation *invocation);

#endif
