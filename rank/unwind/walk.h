/* Steps outwards through a stack in nanoseconds a frame, by a rule that is learned once for each
 * address. Async-signal-safe, unless the signal has interrupted the unwinder. */
#ifndef RANK_UNWIND_WALK_H
#define RANK_UNWIND_WALK_H

#include <string.h>

#include "format/libraries.h"
#include "rank/record/modules.h"
#include "rank/threads/threads.h"
#include "rank/unwind/frame_records.h"
#include "rank/unwind/unwind.h"

enum { RULE_BITS = 12 };

extern HIDDEN struct cached_word frame_rules[1 << RULE_BITS];

/* An address has two places, or two frames of one stack could drive each other out at every walk.
 */
static inline struct cached_word *frame_rule_entry(uintptr_t pc, bool is_second)
{
    return &frame_rules[hash_index(pc, RULE_BITS) ^ is_second];
}

/* False if none has been learned yet. */
static inline bool frame_rule_known(uintptr_t pc, struct frame_rule *rule)
{
    uint64_t packed;
    bool known = LIKELY(cached_get(frame_rule_entry(pc, false), code_key(pc), &packed)) ||
                 cached_get(frame_rule_entry(pc, true), code_key(pc), &packed);
    memcpy(rule, &packed, sizeof *rule);
    return known;
}

enum library caller_library(uintptr_t pc);

/* A thread that walks its own stack can afford to list a library that is new. */
enum walker { WALK_OWN, WALK_SAMPLED };

/* Another thread's stack may go away, so it is read through a checked copy. */
struct stack_window {
    uintptr_t page;
    uintptr_t words[BLOCK_BYTES / sizeof(uintptr_t)];
};

struct walk {
    const struct thread *thread;
    struct stack_window *window; /* NULL for the caller's own stack */
    enum walker walker;
    struct stack_place place; /* its pc is 1 past an interrupted instruction; fp is 0 if unknown */
    struct frame_rule rule;   /* for `place` */
};

struct walk walk_blocked(const struct thread *thread, struct stack_place place,
                         struct stack_window *window);

/* The rest is inline but for these, since every MPI call from Fortran walks out of its binding. */
struct frame_rule frame_rule_learn(uintptr_t pc, enum walker walker, bool with_step);
uintptr_t stack_window_word(struct stack_window *window, uintptr_t address);
uintptr_t walk_search_frame_pointer(struct walk walk); /* by value: a walk can stay in registers */
struct stack_place walk_past_caller_of_leaf(uintptr_t sp);

ALWAYS_INLINE struct frame_rule frame_rule_for(uintptr_t pc, enum walker walker)
{
    struct frame_rule rule;
    return LIKELY(frame_rule_known(pc, &rule) && rule.base != BASE_UNLEARNED)
               ? rule
               : frame_rule_learn(pc, walker, true);
}

ALWAYS_INLINE struct walk walk_from(const struct thread *thread, struct stack_place place,
                                    enum walker walker)
{
    return (struct walk){thread, NULL, walker, place, frame_rule_for(place.pc, walker)};
}

/* 0 outside what the thread has in use. On a fiber or a signal stack we know no bounds. */
ALWAYS_INLINE uintptr_t walk_word_at(const struct walk *walk, uintptr_t address)
{
    const struct thread_state *state = walk->thread->state;
    if (!address || address % sizeof address || address < state->stack_low ||
        address >= state->stack_high || address + MACHINE_RED_ZONE < walk->place.sp ||
        walk->place.sp < state->stack_low)
        return 0;
    return LIKELY(!walk->window) ? *(const uintptr_t *)address
                                 : stack_window_word(walk->window, address);
}

/* Moves `place` outwards, and leaves `rule` behind. */
ALWAYS_INLINE bool walk_leave_frame(struct walk *walk)
{
    if (UNLIKELY(walk->window) && !walk->place.fp &&
        (walk->rule.base == BASE_FP || walk->rule.base == BASE_REALIGNED))
        walk->place.fp = walk_search_frame_pointer(*walk);
    struct frame_rule rule = walk->rule;
    struct stack_place inner = walk->place;
    struct stack_place outer = {0};
    uintptr_t slot;
    if (LIKELY(rule.base == BASE_SP || rule.base == BASE_FP)) {
        outer.sp = (rule.base == BASE_FP ? inner.fp : inner.sp) + rule.size;
        struct frame_slots slots = frame_slots_of(rule, outer.sp);
        outer.fp = rule.slots && slots.fp ? walk_word_at(walk, slots.fp) : inner.fp;
        slot = slots.return_address;
    } else if (rule.base == BASE_REALIGNED) {
        outer.sp = walk_word_at(walk, inner.fp - rule.size);
        outer.fp = walk_word_at(walk, inner.fp);
        slot = outer.sp - sizeof slot;
    } else {
        return false;
    }
    outer.pc = outer.sp > inner.sp ? machine_code_address(walk_word_at(walk, slot)) : 0;
#if MACHINE_HAS_LINK_REGISTER
    outer.slot = slot;
    if (UNLIKELY(rule_is_of_leaf(rule)) && walk->window)
        outer = walk_past_caller_of_leaf(outer.sp);
    else if (UNLIKELY(rule_is_of_leaf(rule)))
        outer.pc = machine_code_address(inner.link);
#endif
    if (outer.pc == 0)
        return false;
    walk->place = outer;
    return true;
}

ALWAYS_INLINE bool walk_step(struct walk *walk)
{
    if (!walk_leave_frame(walk))
        return false;
    walk->rule = frame_rule_for(walk->place.pc, walk->walker);
    return true;
}

/* Once a step has failed: whether that is because the stack ends here. */
static inline bool walk_is_complete(const struct walk *walk)
{
    return walk->rule.base == BASE_OUTERMOST;
}

#endif
