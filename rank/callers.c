#include "rank/callers.h"

#include <errno.h>
#include <string.h>

#include "rank/modules.h"
#include "rank/scopes.h"
#include "rank/unwind.h"

enum { RULE_BITS = 12, DEEPEST_DETOUR = 16 };

static struct cached_word rules[1 << RULE_BITS];

_Static_assert(sizeof(struct frame_rule) == sizeof(uint64_t), "a rule is cached as one word");

static struct cached_word *entry_for(uintptr_t pc)
{
    return &rules[hash_word(pc) >> (64 - RULE_BITS)];
}

COLD static uint64_t learn(uintptr_t pc, bool with_step)
{
    int saved_errno = errno;
    const struct module *module = module_search(pc);
    struct frame_rule rule = with_step ? unwind_learn(pc) : (struct frame_rule){0};
    rule.library = module ? library_of(module_path(module)) : LIBRARY_PROGRAM;
    uint64_t word;
    memcpy(&word, &rule, sizeof word);
    cached_put(entry_for(pc), code_key(pc), word);
    errno = saved_errno;
    return word;
}

static inline struct frame_rule rule_for(uintptr_t pc, bool with_step)
{
    uint64_t word;
    struct frame_rule rule;
    bool known = cached_get(entry_for(pc), code_key(pc), &word);
    memcpy(&rule, &word, sizeof rule);
    if (UNLIKELY(!known || (with_step && rule.base == BASE_UNLEARNED))) {
        word = learn(pc, with_step);
        memcpy(&rule, &word, sizeof rule);
    }
    return rule;
}

enum library caller_library(uintptr_t pc)
{
    return rule_for(pc, false).library;
}

static bool step(const struct thread *thread, struct stack_place *place)
{
    struct frame_rule rule = rule_for(place->pc, true);
    uintptr_t sp = (rule.base == BASE_FP ? place->fp : place->sp) + rule.size;
    /* On a fiber or a signal stack we know no bounds, and read nothing. */
    if (rule.base == BASE_UNKNOWN || place->sp < thread->state->stack_low || sp <= place->sp ||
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

static inline bool is_within(uintptr_t pc, struct address_range range)
{
    return pc - range.start < range.end - range.start;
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

uintptr_t caller_of_mpi(const struct thread *thread, struct stack_place place,
                        struct address_range tool)
{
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
