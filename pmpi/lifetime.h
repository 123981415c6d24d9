/* MPI_Init, MPI_Finalize and MPI_Abort. */
#ifndef PMPI_LIFETIME_H
#define PMPI_LIFETIME_H

#include "pmpi/invocation.h"

/* Forwards one of the three. */
int lifetime_run(const struct invocation *invocation);

/* Even a call that we do not record, as from an error handler, can end MPI or free a handle.
 * The invocation has no thread and no entry. The second returns `result`. */
void lifetime_before_unrecorded(const struct invocation *invocation);
int lifetime_after_unrecorded(const struct invocation *invocation, int result);

#endif
