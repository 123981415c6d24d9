/* All that a thread keeps about the MPI call that it is in. */
#ifndef PMPI_IN_PROGRESS_H
#define PMPI_IN_PROGRESS_H

#include "pmpi/targets.h"

enum { FEW_REQUESTS = 16 };

/* What the latest fruitless poll asked for. A loop around one test or MPI_Iprobe then looks up
 * neither its site, nor its entry, nor its request again. */
struct last_poll {
    const struct target *target; /* NULL if nothing is kept */
    uintptr_t site;
    word handle; /* the request or the communicator */
    uint64_t source_and_tag;
    struct call *entry;
    struct object *object;
    uint64_t calls, current; /* of the thread's state */
    struct request *request;
    bool wildcard;
};

/* Valid while the thread `is_in_mpi`, but for `last_poll`. */
struct in_progress {
    const struct target *target;
    word *arguments;
    const void *frame; /* the outermost wrapper's */
    uintptr_t return_address;
    uint32_t wrappers_within;
    uint32_t few_requests[FEW_REQUESTS];
    word status[STATUS_WORDS];
    struct call repeat; /* a repeated poll is described here, and has no entry of its own */
    struct last_poll last_poll;
};

extern THREAD_LOCAL struct in_progress in_progress;

/* A longjmp out of MPI leaves `is_in_mpi` set. But then the wrapper is no longer above `frame`, or
 * the program's later calls have overwritten its return address. */
bool in_progress_is_above(const struct thread *thread, const void *frame);

/* For a call that did not return: nothing tells what it has completed. */
void in_progress_abandon(struct thread *thread);

/* Calls onward, from within a call or on a thread that is not tracked. */
int in_progress_pass_on(const struct target *target, word *arguments);

/* The wrappers' personality routine, by which an exception or a cancellation tells that it leaves a
 * call. A cleanup attribute would do the same, but link us to libgcc. */
__attribute__((used)) int in_progress_unwinding(int version, int actions);
#define HEAR_OF_UNWINDING __asm__(".cfi_personality 0x1b, in_progress_unwinding")

#endif
