/* Holds the rank's threads still, so that a dump shows one moment. Async-signal-safe; one thread
 * at a time may capture. */
#ifndef RANK_CAPTURE_H
#define RANK_CAPTURE_H

#include "rank/threads.h"
#include "rank/unwind.h"

/* If `gently`, a thread in a call that a signal would cut short is left alone, and read through
 * the kernel instead. The caller's own registers are `own`, or NULL for the monitor. */
void capture_all(const struct registers *own, bool gently, uint64_t patience_ms);
void capture_backtrace(const struct thread *thread, struct backtrace *backtrace);
/* False if the thread is running. Of one that was left asleep, most are CORE_UNKNOWN_REGISTER. */
bool capture_registers(const struct thread *thread, struct registers *registers);
void capture_release(void);

/* In an errand's handler: the thread parks only once that has returned. */
void capture_defer(void);

/* What a thread does on ERRAND_PARK. */
void capture_park(const struct registers *registers);

/* The stack pointer of a thread that is blocked in the kernel; 0 if it is running. */
uintptr_t capture_blocked_sp(int tid);
/* The same with 1 past its instruction, and no frame pointer. */
struct stack_place capture_blocked_place(int tid);

/* For a thread that has just become alive: a capture under way has not asked it to stop. */
void capture_hold_newcomer(void);

#endif
