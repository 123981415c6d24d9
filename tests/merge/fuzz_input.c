#include "tests/merge/fuzz_input.h"

#include <string.h>

struct fuzz_input fuzz_split(const uint8_t *bytes, size_t size)
{
    const size_t header = sizeof(struct dump_header);
    struct fuzz_input input = {.trial = size >= header ? bytes[BYTE_TRIAL] : 0};
    while (size && input.count < MOST_PARTS) {
        const uint8_t *next =
            size > header ? memmem(bytes + header, size - header, DUMP_MAGIC, sizeof DUMP_MAGIC)
                          : NULL;
        struct fuzz_part *part = &input.parts[input.count++];
        *part = (struct fuzz_part){bytes, next ? (size_t)(next - bytes) : size};
        if (size >= header) {
            part->role = bytes[BYTE_ROLE] % ROLES;
            part->is_sealed = bytes[BYTE_UNSEALED] % 2 == 0;
        }
        bytes += part->size;
        size -= part->size;
    }
    return input;
}

bool fuzz_next_section(const uint8_t *bytes, size_t size, size_t *offset,
                       struct section_header *header)
{
    *offset += *offset ? sizeof *header + (header->length + 7) / 8 * 8 : sizeof(struct dump_header);
    if (*offset + sizeof *header > size)
        return false;
    memcpy(header, bytes + *offset, sizeof *header);
    return header->length <= size - *offset - sizeof *header;
}

void fuzz_seal(uint8_t *bytes, size_t size)
{
    struct section_header header;
    const size_t skipped = sizeof header.checksum;
    for (size_t offset = 0; fuzz_next_section(bytes, size, &offset, &header);) {
        uint32_t sum =
            dump_checksum(0, bytes + offset + skipped, sizeof header - skipped + header.length);
        memcpy(bytes + offset, &sum, sizeof sum);
    }
}
