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

/* Its body ended in a jump to MPI, and so left no frame. */
static uintptr_t site_of_scope_or(uintptr_t pc, const struct thread *thread)
{
    uint32_t index = scope_current(thread->state);
    if (!index)
        return pc;
    return scope_at(index)->body ? scope_at(index)->body + 1 : scope_at(index)->site;
}

ALWAYS_INLINE uintptr_t keep_detour(const void *frame, struct stack_place place)
{
    if (LIKELY(machine_return_slot(place)))
        last_detour = (struct last_detour){frame, machine_caller(frame).pc,
                                           (const uintptr_t *)machine_return_slot(place), place.pc};
    return place.pc;
}

ALWAYS_INLINE uintptr_t site_outside_runtimes(const struct walk *walk, const void *frame)
{
    uintptr_t pc = walk->place.pc;
    if (walk->rule.library != LIBRARY_PYTHON) {
        STORE(loader_after_unload, forget_direct_sites);
        STORE(*direct_site_place(pc), pc);
    } else if (python.version) {
        return script_line_or(pc, walk->thread);
    }
    return pc == machine_caller(frame).pc ? pc : keep_detour(frame, walk->place);
}

/* An MPI call is never the work of a frame beyond its own region or task. Only for the frames that
 * it steps out of does the walk learn how. */
uintptr_t site_beyond_bindings(const struct thread *thread, const void *frame,
                               struct address_range tool)
{
    struct walk walk = {thread, NULL, WALK_OWN, machine_caller(frame)};
    for (int depth = 0; depth < DEEPEST_DETOUR; depth++) {
        uintptr_t pc = walk.place.pc;
        if (UNLIKELY(!frame_rule_known(pc, &walk.rule)))
            walk.rule = frame_rule_learn(pc, WALK_OWN, false);
        if (!walk_is_in_runtime(&walk, tool))
            return site_outside_runtimes(&walk, frame);
        if (UNLIKELY(walk.rule.library == LIBRARY_OPENMP || walk.rule.library == LIBRARY_HYBRID))
            return site_of_scope_or(pc, thread);
        if (UNLIKELY(walk.rule.base == BASE_UNLEARNED))
            walk.rule = frame_rule_learn(pc, WALK_OWN, true);
        if (!walk_leave_frame(&walk) || is_direct_site(walk.place.pc, tool))
            break;
    }
    return keep_detour(frame, walk.place);
}
