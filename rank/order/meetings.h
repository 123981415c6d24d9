/* The objects at which strands meet: locks, semaphores and their like, and the addresses that tasks
 * depend on. Each is known by a key, such as its address. Nothing here needs a lock, and all accept
 * NULL for the thread. */
#ifndef RANK_ORDER_MEETINGS_H
#define RANK_ORDER_MEETINGS_H

#include "rank/order/strands.h"

/* Once MPI has started with a level at which only one thread may call it. */
extern HIDDEN bool order_is_moot;

bool meetings_prepare(void);
/* Whether some have gone unfollowed for lack of room. */
bool meetings_overflowed(void);

/* What comes before a post is before what follows any later wait. Post before the real one. */
void order_post(const struct thread *thread, uint64_t key);
void order_await(const struct thread *thread, uint64_t key);

/* A barrier that is no team's. Pass on what the first returns. */
uint32_t order_arrive(const struct thread *thread, uint64_t key);
void order_depart(const struct thread *thread, uint64_t key, uint32_t round);

enum lock_kind {
    LOCK_EXCLUSIVE,
    LOCK_SHARED,
    LOCK_IN_TURN, /* an ordered block, or a mutex after a wait for its condition */
};

void order_lock_taken(const struct thread *thread, uint64_t key, enum lock_kind kind);
/* Before the real release, or straight after it. */
void order_lock_released(const struct thread *thread, uint64_t key);
/* At a barrier, or as it starts others: whoever then gets a lock that it holds is second in every
 * run. */
void order_locks_become_batons(const struct strand *strand);

enum dependence_kind { DEPEND_IN, DEPEND_OUT, DEPEND_MUTEX, DEPEND_SET, DEPEND_KINDS };

/* Between the task's creation and its start. An address of 0 stands for all memory. */
void order_depend(uint32_t task, uintptr_t address, enum dependence_kind kind);
void order_dependences_met(uint32_t task);
/* Before order_task_end(). */
void order_dependences_release(uint32_t task);
/* For one of a taskwait's, once that has returned. */
void order_await_dependence(const struct thread *thread, uintptr_t address,
                            enum dependence_kind kind);
/* A task that we do not see has some, and may link any two of the others. */
void order_note_unseen_dependences(void);

#endif
