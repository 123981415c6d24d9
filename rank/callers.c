#include "rank/callers.h"

#include <errno.h>

#include "rank/scopes.h"

enum { DEEPEST_DETOUR = 16 };

struct cached_word caller_rules[1 << RULE_BITS];

_Static_assert(sizeof(struct frame_rule) == sizeof(uint64_t), "a rule is cached as one word");

COLD static struct frame_rule learn(uintptr_t pc, bool with_step)
{
    int saved_errno = errno;
    const struct module *module = module_search(pc);
    struct frame_rule rule = with_step ? unwind_learn(pc) : (struct frame_rule){0};
    rule.library = module ? library_of(module_path(module)) : LIBRARY_PROGRAM;
    uint64_t word;
    memcpy(&word, &rule, sizeof word);
    cached_put(caller_rule_entry(pc), code_key(pc), word);
    errno = saved_errno;
    return rule;
}

static inline struct frame_rule rule_for(uintptr_t pc, bool with_step)
{
    struct frame_rule rule;
    if (UNLIKELY(!caller_known_rule(pc, &rule) || (with_step && rule.base == BASE_UNLEARNED)))
        return learn(pc, with_step);
    return rule;
}

enum library caller_library(uintptr_t pc)
{
    return rule_for(pc, false).library;
}

static inline bool step(const struct thread *thread, struct stack_place *place)
{
    struct frame_rule rule = rule_for(place->pc, true);
    uintptr_t sp = (rule.base == BASE_FP ? place->fp : place->sp) + rule.size;
    /* On a fiber or a signal stack we know no bounds, and read nothing. */
    if (rule.base > BASE_FP || place->sp < thread->state->stack_low || sp <= place->sp ||
        sp > thread->state->stack_high || rule.fp_slot > sp - place->sp)
        return false;
    uintptr_t pc = *(const uintptr_t *)machine_return_slot(sp);
    if (pc == 0)
        return false;
    *place = (struct stack_place){.pc = pc,
                                  .sp = sp,
                                  .fp = rule.fp_slot ? *(const uintptr_t *)(sp - rule.fp_slot)
                                                     : place->fp};
    return true;
}

uintptr_t caller_site(const struct thread *thread, struct stack_place place,
                      struct address_range also_skip)
{
    for (int depth = 0; depth < DEEPEST_DETOUR; depth++) {
        bool skipped = caller_library(place.pc) > LIBRARY_SYSTEM || is_within(place.pc, also_skip);
        if (LIKELY(!skipped) || !step(thread, &place))
            break;
    }
    return place.pc;
}

/* The body of a region or task ended in a jump to MPI, and so left no frame. */
COLD static uintptr_t site_of_tail_call(const struct thread *thread, uintptr_t otherwise)
{
    uint32_t index = scope_current(thread->state);
    if (!index)
        return otherwise;
    return scope_at(index)->body ? scope_at(index)->body + 1 : scope_at(index)->site;
}

uintptr_t caller_beyond_bindings(const struct thread *thread, const void *frame,
                                 struct address_range tool)
{
    struct stack_place place = machine_caller(frame);
    for (int depth = 0; depth < DEEPEST_DETOUR; depth++) {
        enum library library = caller_library(place.pc);
        if (LIKELY(library <= LIBRARY_SYSTEM && !is_within(place.pc, tool)))
            break;
        if (library == LIBRARY_OPENMP || library == LIBRARY_HYBRID)
            return site_of_tail_call(thread, place.pc);
        if (!step(thread, &place))
            break;
    }
    return place.pc;
}

uint32_t callers_collect(const struct thread *thread, struct stack_place place,
                         struct frame *frames, uint32_t capacity)
{
    uint32_t count = 0;
    do
        frames[count++] = (struct frame){.pc = place.pc, .sp = place.sp};
    while (count < capacity && step(thread, &place));
    return count;
}
