/* Words and advice for a rank that died of a signal. */
#ifndef MERGE_DIAGNOSE_CRASH_H
#define MERGE_DIAGNOSE_CRASH_H

#include "merge/diagnose/verdict.h"

/* Sets the kind, the summary and the advice. `thread` may be NULL; `who` names it and its rank. */
void explain_crash(struct verdict *verdict, const struct rank_dump *rank,
                   const struct thread_dump *thread, const char *who);

/* "SIGSEGV, write to address 0x0 (not mapped)" */
const char *signal_words(const struct rank_dump *rank);

/* Whether the thread runs a function of the program that MPI called. False for NULL. */
bool is_in_callback(const struct thread_dump *thread);

#endif
