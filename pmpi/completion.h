/* Follows requests from the call that posts them to the call that completes them. */
#ifndef PMPI_COMPLETION_H
#define PMPI_COMPLETION_H

#include "pmpi/invocation.h"

void completion_note_request(const struct invocation *invocation);

/* Around a call that starts, tests, waits for, cancels or frees requests. */
void completion_begin(struct invocation *invocation);
void completion_end(struct invocation *invocation, bool succeeded);

#endif
