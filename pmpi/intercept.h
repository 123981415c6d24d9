/* The path that every wrapped MPI call takes. */
#ifndef PMPI_INTERCEPT_H
#define PMPI_INTERCEPT_H

#include "pmpi/targets.h"

/* `index` is into `targets`; `frame` is the wrapper's __builtin_frame_address(0). */
int intercept(unsigned index, word *arguments, const void *frame);

#endif
