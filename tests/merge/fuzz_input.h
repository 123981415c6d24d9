/* The layout of the fuzzer's inputs. */
#ifndef TESTS_MERGE_FUZZ_INPUT_H
#define TESTS_MERGE_FUZZ_INPUT_H

#include "format/dump.h"

enum { MOST_PARTS = 8 };

/* The bytes of a header's unused word. */
enum { BYTE_ROLE = offsetof(struct dump_header, reserved), BYTE_TRIAL, BYTE_UNSEALED };
enum fuzz_role { ROLE_DUMP, ROLE_EARLIER_DUMP, ROLE_TRACE, ROLE_ROSTER, ROLES };

struct fuzz_part {
    const uint8_t *bytes;
    size_t size;
    enum fuzz_role role;
    bool is_sealed; /* its checksums are to be made right, or no mutation would get past them */
};

struct fuzz_input {
    struct fuzz_part parts[MOST_PARTS];
    size_t count;
    size_t trial;
};

struct fuzz_input fuzz_split(const uint8_t *bytes, size_t size);
void fuzz_seal(uint8_t *bytes, size_t size);

/* Steps from the section at *offset, or from 0, to the next. False at the end of what is sound. */
bool fuzz_next_section(const uint8_t *bytes, size_t size, size_t *offset,
                       struct section_header *header);

extern const size_t fuzz_trials;
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

#endif
