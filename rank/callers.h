/* Walks the calling thread's own stack in nanoseconds a frame, by a rule learned once for each
 * return address. This is how a call from Fortran, C++ bindings or another tool gets the
 * application's own call site, whatever the functions in between are called. */
#ifndef RANK_CALLERS_H
#define RANK_CALLERS_H

#include "format/libraries.h"
#include "rank/threads.h"

struct address_range {
    uintptr_t start;
    uintptr_t end;
};

enum library caller_library(uintptr_t pc);

/* The first return address from `place` outwards that is neither in a runtime (MPI's, OpenMP's,
 * ours) nor in `also_skip`. If the walk cannot get there, the last one that it reached. */
uintptr_t caller_site(const struct thread *thread, struct stack_place place,
                      struct address_range also_skip);

/* The same for an MPI call, which is never the work of a frame beyond its own region or task. */
uintptr_t caller_of_mpi(const struct thread *thread, struct stack_place place,
                        struct address_range tool);

uint32_t callers_collect(const struct thread *thread, struct stack_place place,
                         struct frame *frames, uint32_t capacity);

#endif
