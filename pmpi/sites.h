/* The program's own call site of an MPI call. */
#ifndef PMPI_SITES_H
#define PMPI_SITES_H

#include "rank/unwind/callers.h"

/* The thread's latest walk out of a binding. */
struct last_detour {
    const void *frame;
    uintptr_t return_address;
    const uintptr_t *slot; /* where the site was found */
    uintptr_t site;
};

extern THREAD_LOCAL struct last_detour last_detour;

enum { DIRECT_SITE_BITS = 11 };

/* Return addresses that lie in the program itself. Each dlclose() empties it. */
extern HIDDEN uintptr_t direct_sites[1 << DIRECT_SITE_BITS];

ALWAYS_INLINE uintptr_t *direct_site_place(uintptr_t pc)
{
    return &direct_sites[hash_index(pc, DIRECT_SITE_BITS)];
}

ALWAYS_INLINE bool is_direct_site(uintptr_t pc, struct address_range tool)
{
    return PEEK(*direct_site_place(pc)) == pc && !is_within(pc, tool);
}

uintptr_t site_beyond_bindings(const struct thread *thread, const void *frame,
                               struct address_range tool);

/* `frame` is the wrapper's OWN_FRAME. */
ALWAYS_INLINE uintptr_t caller_of_mpi(const struct thread *thread, const void *frame,
                                      struct address_range tool)
{
    uintptr_t pc = machine_caller(frame).pc;
    return LIKELY(is_direct_site(pc, tool)) ? pc : site_beyond_bindings(thread, frame, tool);
}

/* A loop that polls through a binding finds the stack as it left it, and need not walk again. */
ALWAYS_INLINE bool detour_is_as_last(const void *frame)
{
    const struct last_detour *last = &last_detour;
    return last->frame == frame && last->return_address == machine_caller(frame).pc &&
           machine_code_address(*last->slot) == last->site;
}

ALWAYS_INLINE uintptr_t caller_of_poll(const struct thread *thread, const void *frame,
                                       struct address_range tool)
{
    return detour_is_as_last(frame) ? last_detour.site : caller_of_mpi(thread, frame, tool);
}

/* False also if only a walk could tell. */
ALWAYS_INLINE bool is_called_from(uintptr_t site, const void *frame)
{
    return LIKELY(machine_caller(frame).pc == site) ||
           (detour_is_as_last(frame) && last_detour.site == site);
}

#endif
