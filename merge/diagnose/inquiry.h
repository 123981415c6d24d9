/* The rules that find the cause among stuck threads. Each blames its culprits, sets the advice and
 * returns its reason; or does nothing and returns NULL. blame_stuck.c has their order. */
#ifndef MERGE_DIAGNOSE_INQUIRY_H
#define MERGE_DIAGNOSE_INQUIRY_H

#include "merge/diagnose/verdict.h"
#include "merge/diagnose/waits.h"

struct inquiry {
    struct verdict *verdict;
    struct waits *waits;
    waiter_list stuck;
    waiter_list core; /* those that the others only wait behind */
};

/* blame_mpi.c */
const char *rule_thread_level(struct inquiry *inquiry);
const char *rule_collective_mismatch(struct inquiry *inquiry);
const char *rule_early_finalize(struct inquiry *inquiry);
const char *rule_lost_message(struct inquiry *inquiry);

/* blame_openmp.c */
const char *rule_missed_barrier(struct inquiry *inquiry);
const char *rule_lock_in_cycle(struct inquiry *inquiry);
const char *rule_task_starvation(struct inquiry *inquiry);
const char *rule_lock_beside_cycle(struct inquiry *inquiry);

/* With, of all that it waits for, only what is lacking as its deed. */
void inquiry_blame(struct inquiry *inquiry, const struct waiter *waiter);

/* On a message that was sent, but not as the waiter expects it; NULL if there is none. */
const char *inquiry_hint(const struct inquiry *inquiry, const struct waiter *waiter);

#endif
