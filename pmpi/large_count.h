/* MPI-4's large-count forms on an MPI that lacks them. Programs such as mpi4py look these up and
 * use them if they exist; since we export them, they must work. */
#ifndef PMPI_LARGE_COUNT_H
#define PMPI_LARGE_COUNT_H

#include "pmpi/targets.h"

/* Calls the plain form, or raises MPI_ERR_COUNT if a count does not fit in an int. */
int large_count_narrow(const struct target *target, const word *arguments);

#endif
