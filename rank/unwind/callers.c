#include "rank/unwind/callers.h"

uintptr_t caller_site(const struct thread *thread, struct stack_place place,
                      struct address_range also_skip)
{
    struct walk walk = walk_from(thread, place, WALK_OWN);
    for (int depth = 0; depth < DEEPEST_DETOUR && walk_is_in_runtime(&walk, also_skip); depth++)
        if (!walk_step(&walk))
            break;
    return walk.place.pc;
}

uint32_t callers_collect(const struct thread *thread, struct stack_place place,
                         struct frame *frames, uint32_t capacity)
{
    struct walk walk = walk_from(thread, place, WALK_OWN);
    uint32_t count = 0;
    do
        frames[count++] = (struct frame){.pc = walk.place.pc, .sp = walk.place.sp};
    while (count < capacity && walk_step(&walk));
    return count;
}
