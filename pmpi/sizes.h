/* How many bytes a call moves: what this rank sends, or has room to receive. */
#ifndef PMPI_SIZES_H
#define PMPI_SIZES_H

#include "pmpi/invocation.h"

/* Asking MPI about an invalid datatype would raise the program's error under our call's name. So a
 * derived type that is new to us sets `size_unknown`, until the call has `succeeded`. */
void size_describe(struct invocation *invocation, bool succeeded);

/* `pointer` is MPI_Type_free's argument. */
void size_forget_type(word pointer);

#endif
