/* One-sided calls: their targets, their epochs, and the window locks that a thread holds. */
#ifndef PMPI_WINDOWS_H
#define PMPI_WINDOWS_H

#include "pmpi/invocation.h"

void window_begin(const struct invocation *invocation);
/* After any call on a window that succeeded. */
void window_end(const struct invocation *invocation);

#endif
