#include "rank/stack_residue.h"

#include "format/dump.h"
#include "format/libraries.h"
#include "rank/modules.h"
#include "rank/system.h"

enum { WORDS_PER_LOOK = 256, LONGEST_SEARCH_BYTES = 64 << 20, LOWEST_CODE = 1 << 16 };

/* Tells a return address from a pointer to a function or to data, on x86-64. */
static bool follows_call(const struct module *module, uintptr_t address)
{
    enum { DIRECT = 0xe8, INDIRECT = 0xff };
    struct __attribute__((packed)) {
        uint8_t before[3];
        int32_t distance;
    } direct;
    if (!memory_read(&direct, address - sizeof direct, sizeof direct))
        return false;
    uintptr_t target = address + (uintptr_t)(intptr_t)direct.distance;
    if (direct.before[2] == DIRECT && target >= module->start && target < module->end)
        return true;
    const uint8_t *end = (const uint8_t *)&direct + sizeof direct;
    for (int length = 2; length <= (int)sizeof direct; length++) {
        unsigned mode = end[1 - length] >> 6;
        unsigned base = end[1 - length] & 7;
        int displacement = mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0;
        if (end[-length] == INDIRECT && (end[1 - length] >> 3 & 7) == 2 &&
            length == 2 + (mode != 3 && base == 4) + displacement)
            return true;
    }
    return false;
}

static bool returns_into_program(uintptr_t word)
{
    const struct module *module =
        word >= LOWEST_CODE && address_is_possible(word) ? module_at(word) : NULL;
    return module && library_of(module_path(module)) == LIBRARY_PROGRAM &&
           follows_call(module, word);
}

void stack_find_deepest_call(struct thread_state *state, uintptr_t mark)
{
    uintptr_t words[WORDS_PER_LOOK];
    uintptr_t end = min_u64(state->stack_high - state->deepest_depth, mark + LONGEST_SEARCH_BYTES);
    for (uintptr_t at = mark; at < end; at += sizeof words) {
        size_t count = min_u64(WORDS_PER_LOOK, (end - at) / sizeof *words + 1);
        if (!memory_read(words, at, count * sizeof *words))
            return;
        for (size_t i = 0; i < count; i++) {
            if (returns_into_program(words[i])) {
                state->deepest_call = words[i];
                state->deepest_depth = state->stack_high - (at + i * sizeof *words);
                return;
            }
        }
    }
}
