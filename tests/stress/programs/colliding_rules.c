/* Walks two frames in turn whose addresses have one hash, and counts how often they are learned. */
#include <stdio.h>

#include "rank/unwind/walk.h"

uint32_t modules_unloads;
static int lessons;

const struct module *module_search(uintptr_t address)
{
    (void)address;
    return NULL;
}

enum library module_library(const struct module *module)
{
    (void)module;
    return LIBRARY_PROGRAM;
}

struct frame_rule unwind_learn(uintptr_t pc)
{
    (void)pc;
    lessons++;
    return (struct frame_rule){.base = BASE_FP};
}

int main(void)
{
    const uintptr_t one = 0x401000;
    uintptr_t other = one + 1;
    while (frame_rule_entry(other, false) != frame_rule_entry(one, false))
        other++;
    for (int walk = 0; walk < 100; walk++)
        if (frame_rule_for(one, WALK_OWN).base != frame_rule_for(other, WALK_OWN).base)
            return 1;
    printf("%d\n", lessons);
    return 0;
}
