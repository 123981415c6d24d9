/* How a call from Fortran, C++ bindings or another tool gets the application's own call site,
 * whatever the functions in between are called. */
#ifndef RANK_UNWIND_CALLERS_H
#define RANK_UNWIND_CALLERS_H

#include "rank/unwind/walk.h"

enum { DEEPEST_DETOUR = 16 };

static inline bool walk_is_in_runtime(const struct walk *walk, struct address_range also_skip)
{
    enum library library = walk->rule.library;
    return (library > LIBRARY_SYSTEM && library != LIBRARY_PYTHON) ||
           is_within(walk->place.pc, also_skip);
}

/* The first return address from `place` outwards that is neither in a runtime (MPI's, OpenMP's,
 * ours) nor in `also_skip`. If the walk cannot get there, the last one that it reached. */
uintptr_t caller_site(const struct thread *thread, struct stack_place place,
                      struct address_range also_skip);

uint32_t callers_collect(const struct thread *thread, struct stack_place place,
                         struct frame *frames, uint32_t capacity);

#endif
