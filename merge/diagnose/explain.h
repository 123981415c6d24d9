/* Says how the threads of a hung job wait for the culprits. */
#ifndef MERGE_DIAGNOSE_EXPLAIN_H
#define MERGE_DIAGNOSE_EXPLAIN_H

#include "merge/diagnose/verdict.h"
#include "merge/diagnose/waits.h"

/* Once the culprits are known: sets the summary, and adds the details. */
void explain_hang(struct verdict *verdict, const struct waits *waits, const char *reason);

#endif
