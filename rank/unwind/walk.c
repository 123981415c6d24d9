#include "rank/unwind/walk.h"

#include <errno.h>

#include "rank/os/system.h"

enum { LARGEST_SEARCHED_FRAME = 64 << 10 };

struct cached_word frame_rules[1 << RULE_BITS];

_Static_assert(sizeof(struct frame_rule) == sizeof(uint64_t), "a rule is cached as one word");

COLD struct frame_rule frame_rule_learn(uintptr_t pc, enum walker walker, bool with_step)
{
    int saved_errno = errno;
    const struct module *module = walker == WALK_OWN ? module_search(pc - 1) : module_at(pc - 1);
    /* A library that was opened a moment ago stays unknown until the monitor has listed it. */
    if (!module && walker != WALK_OWN)
        return (struct frame_rule){.base = BASE_UNKNOWN};
    struct frame_rule rule = with_step ? unwind_learn(pc) : (struct frame_rule){0};
    rule.library = module_library(module);
    uint64_t word;
    memcpy(&word, &rule, sizeof word);
    struct cached_word *first = frame_rule_entry(pc, false);
    uint64_t former;
    if (!cached_get(first, code_key(pc), &former) && former)
        cached_copy(frame_rule_entry(pc, true), first);
    cached_put(first, code_key(pc), word);
    errno = saved_errno;
    return rule;
}

enum library caller_library(uintptr_t pc)
{
    struct frame_rule rule;
    return (LIKELY(frame_rule_known(pc, &rule)) ? rule : frame_rule_learn(pc, WALK_OWN, false))
        .library;
}

struct walk walk_blocked(const struct thread *thread, struct stack_place place,
                         struct stack_window *window)
{
    struct walk walk = walk_from(thread, place, WALK_SAMPLED);
    window->page = 0;
    walk.window = window;
    return walk;
}

COLD uintptr_t stack_window_word(struct stack_window *window, uintptr_t address)
{
    uintptr_t page = block_floor(address);
    if (window->page != page)
        window->page = memory_read(window->words, page, BLOCK_BYTES) ? page : 0;
    return window->page ? window->words[(address - page) / sizeof address] : 0;
}

/* The kernel does not tell a blocked thread's frame pointer. It points just below the return
 * address, which we know by its being from a call of this very function. 0 if there is none. */
COLD uintptr_t walk_search_frame_pointer(struct walk walk)
{
    const struct module *module = module_at(walk.place.pc - 1);
    uintptr_t function = module ? unwind_function_around(walk.place.pc).start : 0;
    uintptr_t first = walk.place.sp + -walk.place.sp % MACHINE_FRAME_ALIGNMENT;
    for (uintptr_t fp = first; function && fp < first + LARGEST_SEARCHED_FRAME;
         fp += MACHINE_FRAME_ALIGNMENT) {
        uintptr_t pc = machine_code_address(walk_word_at(&walk, fp + sizeof fp));
        uint8_t code[MACHINE_CALL_BYTES];
        if (pc > module->start && pc < module->end &&
            memory_read(code, pc - sizeof code, sizeof code) &&
            machine_call_target(pc, code) == function)
            return fp;
    }
    return 0;
}

static struct frame_rule sampled_rule_for(uintptr_t pc)
{
    return frame_rule_for(pc, WALK_SAMPLED);
}

COLD struct stack_place walk_past_caller_of_leaf(uintptr_t sp)
{
    return frame_record_search(sp, sampled_rule_for);
}
