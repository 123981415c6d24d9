#include "pmpi/sites.h"

#include "rank/python/frames.h"
#include "rank/track/scopes.h"

THREAD_LOCAL struct last_detour last_detour;
uintptr_t direct_sites[1 << DIRECT_SITE_BITS];

static void forget_direct_sites(void)
{
    for (size_t i = 0; i < LENGTH_OF(direct_sites); i++)
        if (LOAD(direct_sites[i]))
            STORE(direct_sites[i], 0);
}

static uintptr_t script_line_or(uintptr_t pc, const struct thread *thread)
{
    uint64_t line = python_own_site(thread->state->role == ROLE_MAIN);
    return line ? line : pc;
}

uintptr_t site_beyond_bindings(const struct thread *thread, const void *frame,
                               struct address_range tool)
{
    uintptr_t pc = machine_caller(frame).pc;
    enum library library = caller_library(pc);
    if (library <= LIBRARY_SYSTEM && !is_within(pc, tool)) {
        STORE(loader_after_unload, forget_direct_sites);
        STORE(*direct_site_place(pc), pc);
        return pc;
    }
    if (python.version && library == LIBRARY_PYTHON)
        return script_line_or(pc, thread);
    bool left_no_frame = false;
    struct stack_place place = caller_beyond_bindings(thread, frame, tool, &left_no_frame);
    if (python.version && caller_library(place.pc) == LIBRARY_PYTHON)
        return script_line_or(place.pc, thread);
    if (LIKELY(!left_no_frame && machine_return_slot(place)))
        last_detour = (struct last_detour){frame, pc, (const uintptr_t *)machine_return_slot(place),
                                           place.pc};
    uint32_t index = UNLIKELY(left_no_frame) ? scope_current(thread->state) : 0;
    if (!index)
        return place.pc;
    return scope_at(index)->body ? scope_at(index)->body + 1 : scope_at(index)->site;
}
