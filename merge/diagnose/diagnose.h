/* From a job's dumps to its verdict. */
#ifndef MERGE_DIAGNOSE_DIAGNOSE_H
#define MERGE_DIAGNOSE_DIAGNOSE_H

#include "merge/diagnose/verdict.h"

/* `job` must have a rank. `earlier` is its previous snapshot, or NULL. */
struct verdict *diagnose(const struct job *job, const struct job *earlier, enum view view);

/* The diagnoses, a file each. */

/* These explain the whole event if it is of their kind, and say whether it was. */
bool diagnose_killed(struct verdict *verdict);
bool diagnose_terminated(struct verdict *verdict);
bool diagnose_failure(struct verdict *verdict);
bool diagnose_hang(struct verdict *verdict);

/* Takes over from a crash of that thread, if its stack is why. */
bool diagnose_overflow(struct verdict *verdict, const struct thread_dump *thread, const char *who);

/* These add to any verdict. */
void diagnose_misuse(struct verdict *verdict);
void diagnose_critical_stacks(struct verdict *verdict);
void diagnose_movement(struct verdict *verdict, const struct job *earlier);
void diagnose_gaps(struct verdict *verdict);

/* The rank whose own report of its end came first; NULL if there is none. */
const struct rank_dump *first_to_fail(const struct job *job);
bool has_failed(const struct rank_dump *rank);

#endif
