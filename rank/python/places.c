#include "rank/python/places.h"

#include <errno.h>
#include <unistd.h>

#include "format/text.h"
#include "rank/python/line_tables.h"
#include "rank/record/record.h"

/* The modules' names need the other half of the record's strings. */
enum { TEXT_BUDGET = 128 << 10, TEXT_SLOTS = 4096, TEXT_SIZE = 768 };

struct cached_word python_places[1 << PLACE_BITS];

static uint64_t texts[TEXT_SLOTS]; /* a hash, with the offset in its low bits */
static uint32_t text_bytes;
static char folder[TEXT_SIZE / 2];

void python_places_prepare(void)
{
    if (!folder[0] && !getcwd(folder, sizeof folder))
        folder[0] = '\0';
}

static uint32_t add_text(const char *text)
{
    bool fits = LOAD(text_bytes) < TEXT_BUDGET;
    uint32_t offset = fits ? record_add_string(text) : 0;
    if (offset)
        ADD(text_bytes, (uint32_t)strlen(text) + 1);
    return offset;
}

/* 0 if there is no more room. */
static uint32_t intern(const char *text)
{
    enum { PROBES = 64 };
    uint64_t hash = 0;
    for (const char *at = text; *at; at++)
        hash = hash_combine(hash, (uint8_t)*at);
    uint32_t added = 0;
    for (uint64_t i = 0; i < PROBES; i++) {
        uint64_t *slot = &texts[(hash + i) % TEXT_SLOTS];
        if (!LOAD(*slot) && !added && !(added = add_text(text)))
            break;
        if (added)
            REPLACE(*slot, 0, (hash & ~(uint64_t)PYTHON_FIELD_MASK) | added);
        if ((LOAD(*slot) ^ hash) >> PYTHON_FIELD_BITS == 0)
            return LOAD(*slot) & PYTHON_FIELD_MASK;
    }
    STORE(record->python.build.names_left_out, true);
    return 0;
}

uint64_t python_place_of_line(uintptr_t code, int line, enum trust trust)
{
    uintptr_t file = python_word(code + python.version->code_file, trust);
    uintptr_t name = python_word(code + python.version->code_name, trust);
    char text[TEXT_SIZE] = "";
    if (file == name || !python_append_text(text, sizeof text, file, trust))
        return 0; /* the interpreter has a few such stubs */
    /* Cython names its sources from where they were built. */
    bool is_relative = folder[0] && text[0] != '/' && text[0] != '<' && !strstr(text, ".pyx") &&
                       !strstr(text, ".pxi");
    TEXT_FORMAT(text, "%s%s", is_relative ? folder : "", is_relative ? "/" : "");
    python_append_text(text, sizeof text - LABEL_SIZE, file, trust);
    bool is_go_between = text_starts(text, "<frozen importlib") ||
                         strstr(text, "-packages/mpi4py/") || strstr(text, "/importlib/");
    TEXT_APPEND(text, "\n");
    if (!python_append_text(text, sizeof text, name, trust))
        return 0;
    int saved_errno = errno;
    uint32_t offset = intern(text);
    errno = saved_errno;
    return python_address(offset, offset ? (uint32_t)line : 0) |
           (is_go_between ? PYTHON_GO_BETWEEN : 0);
}

COLD uint64_t python_place_learn(uintptr_t code, int64_t position, uint64_t key, enum trust trust)
{
    int first_line = 0;
    python_read(&first_line, code + python.version->code_first_line, sizeof first_line, trust);
    uintptr_t table = python_word(code + python.version->code_lines, trust);
    uint64_t address =
        python_place_of_line(code, python_line_at(table, first_line, position, trust), trust);
    struct cached_word *entries = python_place_entries(key);
    cached_copy(&entries[1], &entries[0]);
    cached_put(&entries[0], key, address);
    return address;
}
