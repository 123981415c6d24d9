/* Most bytes of a dump are its modules and their paths, and an inserted byte spoils all after it.
 * So most mutations here pick a section first, then an entry, and keep the size. */
#include <stdlib.h>
#include <string.h>

#include "tests/merge/fuzz_input.h"

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t most);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t most, unsigned seed);

static size_t below(unsigned *seed, size_t limit)
{
    return (size_t)rand_r(seed) % limit;
}

static void mutate_entry(uint8_t *entry, size_t size, unsigned *seed)
{
    static const int32_t numbers[] = {0, 1, 2, 3, 4, 5, 11, 15, -1, -2, -3, INT32_MAX, INT32_MIN};
    static const char *const texts[] = {"\033[2J", "\xff\xfe", "\xc2\x9b", "\",=1\n", "</script>"};
    size_t at = below(seed, size);
    const char *text = texts[below(seed, sizeof texts / sizeof *texts)];
    const int32_t *number = &numbers[below(seed, sizeof numbers / sizeof *numbers)];
    switch (below(seed, 8)) {
    case 0:
        memcpy(entry + at, text, strnlen(text, size - at));
        break;
    case 1:
        entry[at] = (uint8_t)below(seed, 16);
        break;
    case 2:
    case 3:
        if (size >= sizeof *number)
            memcpy(entry + below(seed, size / sizeof *number) * sizeof *number, number,
                   sizeof *number);
        break;
    default:
        LLVMFuzzerMutate(entry + at, size - at < 8 ? size - at : 8, size - at < 8 ? size - at : 8);
    }
}

static void mutate_section(uint8_t *bytes, size_t size, unsigned *seed)
{
    struct section_header header;
    struct section_header chosen = {0};
    uint8_t *start = NULL;
    for (size_t offset = 0, count = 0; fuzz_next_section(bytes, size, &offset, &header);) {
        if (below(seed, ++count) == 0) {
            chosen = header;
            start = bytes + offset;
        }
    }
    if (!start)
        return;
    size_t entry_size = chosen.entry_size > 1 ? chosen.entry_size : chosen.length;
    size_t count = entry_size ? chosen.length / entry_size : 0;
    if (count == 0 || below(seed, 12) == 0)
        mutate_entry(start, sizeof header, seed);
    else
        mutate_entry(start + sizeof header +
                         entry_size * (below(seed, 3) ? below(seed, count) : count - 1),
                     entry_size, seed);
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t most, unsigned seed)
{
    struct fuzz_input input = fuzz_split(bytes, size);
    const struct fuzz_part *part = &input.parts[input.count ? below(&seed, input.count) : 0];
    if (part->size < sizeof(struct dump_header) || below(&seed, 12) == 0)
        return LLVMFuzzerMutate(bytes, size, most);
    uint8_t *start = bytes + (part->bytes - bytes);
    if (below(&seed, 6) == 0)
        bytes[BYTE_TRIAL] = (uint8_t)below(&seed, fuzz_trials);
    if (below(&seed, 40) == 0)
        start[below(&seed, 2) ? BYTE_ROLE : BYTE_UNSEALED] = (uint8_t)below(&seed, ROLES);
    for (size_t changes = 1 + below(&seed, 4); changes > 0; changes--)
        mutate_section(start, part->size, &seed);
    return size;
}
