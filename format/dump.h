/* The dump and trace files, and their writer. docs/contributing/format.md describes them.
 * Everything here is async-signal-safe. */
#ifndef FORMAT_DUMP_H
#define FORMAT_DUMP_H

#include <stdbool.h>
#include <stddef.h>

#include "format/attachment.h"
#include "format/check.h"
#include "format/check_windows.h"
#include "format/fault.h"
#include "format/mpi_evidence.h"
#include "format/platform.h"
#include "format/record.h"

#define DUMP_MAGIC "HYBDUMP"
#define DUMP_VERSION 1

struct dump_header {
    char magic[8];
    uint32_t version;
    uint32_t reserved;
};

enum section_type {
#define SECTION(name, number) SECTION_##name = number,
#include "format/sections.def"
};

/* A section is an array. A long array goes on in the next section of the same type and owner. */
struct section_header {
    uint32_t checksum; /* CRC-32C of the rest of the header and the entries */
    uint16_t type;
    uint16_t entry_size;
    uint32_t length; /* bytes of entries, which are then padded to a multiple of 8 */
    uint32_t owner;  /* thread id, in sections that belong to a thread */
    uint64_t first;  /* number of the first entry in the whole array */
};

enum { SECTION_MAX_LENGTH = 32768 };

enum trigger {
    TRIGGER_FAILURE = 1,
    TRIGGER_CLEAN_END,
    TRIGGER_SIGNAL,
    TRIGGER_HANG,
    TRIGGER_REQUEST,
    TRIGGER_SALVAGE, /* saved after the whole job was gone */
};

/* Why the rank did not write the dump itself. */
enum absence { ABSENCE_NONE, ABSENCE_DEAD, ABSENCE_STOPPED, ABSENCE_SILENT };

struct origin {
    uint32_t trigger;
    uint32_t absence;
    uint32_t oom_kills; /* on the node, since a dead rank last looked; 0 also if unknown */
};

struct frame {
    uint64_t pc;
    uint64_t sp;
    uint32_t interrupted; /* pc is the instruction itself, not a return address */
    uint32_t omitted;     /* frames left out between this one and the next */
};

/* On this machine; the merge must go by the dump's. */
static inline bool address_is_possible(uint64_t address)
{
    return processor_has_address(OWN_PROCESSOR, address);
}

/* A frame of the stack that created a scope; depth 0 is the next beyond its site. */
struct scope_caller {
    uint32_t scope;
    uint32_t depth;
    uint64_t pc;
};

struct dump_writer {
    int fd;
    int error; /* errno of the first write that failed */
    size_t filled;
    size_t section; /* where the open section's header is in `buffer` */
    bool open;
    _Alignas(8) char buffer[3 * SECTION_MAX_LENGTH]; /* a batch of a trace is mostly one write */
};

uint32_t dump_checksum(uint32_t sum, const void *bytes, size_t size);

void dump_writer_start(struct dump_writer *writer, int fd);
void dump_write_header(struct dump_writer *writer);

/* Sections without entries are not written. */
void dump_open_section(struct dump_writer *writer, enum section_type type, size_t entry_size,
                       uint32_t owner, uint64_t first);
void dump_add(struct dump_writer *writer, const void *entry);
/* A section of bytes whose entries the caller makes in place: at most SECTION_MAX_LENGTH, from
 * where this points to the `end` that it then tells. */
char *dump_open_bytes(struct dump_writer *writer, enum section_type type, uint32_t owner,
                      uint64_t first);
void dump_end_bytes(struct dump_writer *writer, const char *end);
void dump_write_array(struct dump_writer *writer, enum section_type type, uint32_t owner,
                      const void *entries, size_t entry_size, size_t count);

/* Returns 0, or the errno of the first write that failed. */
int dump_flush(struct dump_writer *writer);
/* Adds the mark that tells a whole dump from a truncated one, and flushes. */
int dump_finish(struct dump_writer *writer);

#endif
