#include "merge/static/frames.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdlib.h>
#include <string.h>

#include "merge/read/sections.h"
#include "merge/symbolize/symbolize.h"
#include "merge/util/words.h"

enum { FRAMES_LISTED = 15, DWARF_STACK_POINTER = 7 };

static int largest_first(const void *left, const void *right)
{
    const struct function *a = *(struct function *const *)left;
    const struct function *b = *(struct function *const *)right;
    return a->frame != b->frame ? COMPARE(b->frame, a->frame) : strcmp(a->symbol, b->symbol);
}

static void keep_largest(function_list *functions)
{
    list_sort(*functions, largest_first);
    functions->count = functions->count < FRAMES_LISTED ? functions->count : FRAMES_LISTED;
}

struct largest_frames frames_of_program(const struct program *program)
{
    struct largest_frames frames = {0};
    list_each (unit, program->units)
        list_each (function, (*unit)->functions)
            if ((*function)->has_frame)
                list_add(frames.functions, *function);
    keep_largest(&frames.functions);
    return frames;
}

/* How far the stack pointer gets from the caller's between `start` and `end`. */
static struct function *measure(Dwarf_CFI *tables, uint64_t start, uint64_t end)
{
    struct function *function = NEW(struct function);
    function->symbol = words("%016lx", start);
    function->has_frame = true;
    Dwarf_Frame *row;
    for (Dwarf_Addr at = start, next = 0; at < end && dwarf_cfi_addrframe(tables, at, &row) == 0;) {
        Dwarf_Op *rule;
        size_t length;
        dwarf_frame_info(row, NULL, &next, NULL);
        if (dwarf_frame_cfa(row, &rule, &length) == 0 && length == 1 && rule->atom == DW_OP_bregx) {
            function->has_frame &= rule->number == DWARF_STACK_POINTER;
            if (rule->number == DWARF_STACK_POINTER &&
                (int64_t)rule->number2 > (int64_t)function->frame)
                function->frame = rule->number2;
        }
        free(row);
        at = next > at ? next : end;
    }
    return function;
}

/* The index of the unwind tables lists every function, also of a stripped file. */
static Elf_Data *find_index(Elf *elf, uint64_t *address)
{
    size_t count = 0;
    elf_getphdrnum(elf, &count);
    for (size_t i = 0; i < count; i++) {
        GElf_Phdr segment;
        if (gelf_getphdr(elf, (int)i, &segment) && segment.p_type == PT_GNU_EH_FRAME) {
            *address = segment.p_vaddr;
            return elf_getdata_rawchunk(elf, (int64_t)segment.p_offset, segment.p_filesz,
                                        ELF_T_SWORD);
        }
    }
    return NULL;
}

static const char *measure_all(Elf *elf, struct largest_frames *frames)
{
    enum { HEADER_WORDS = 3 };
    static const uint8_t searchable[] = {1, 0x1b, 0x03, 0x3b};
    GElf_Ehdr header;
    if (!elf || !gelf_getehdr(elf, &header))
        return "it is not a folder, a .su or .ci file, or an ELF file";
    if (header.e_machine != EM_X86_64)
        return "it is not for x86-64";
    uint64_t base = 0;
    const Elf_Data *index = find_index(elf, &base);
    if (!index || index->d_size < HEADER_WORDS * sizeof(int32_t) ||
        memcmp(index->d_buf, searchable, sizeof searchable) != 0)
        return "it has no index of unwind tables; give the linked program or library";
    Dwarf_CFI *tables = dwarf_getcfi_elf(elf);
    const int32_t *entries = (const int32_t *)index->d_buf + HEADER_WORDS;
    size_t count = (index->d_size / sizeof *entries - HEADER_WORDS) / 2;
    for (size_t i = 0; tables && i < count; i++) {
        struct function *function = measure(tables, base + entries[2 * i],
                                            i + 1 < count ? base + entries[2 * i + 2] : UINT64_MAX);
        if (function->has_frame)
            list_add(frames->functions, function);
        frames->unmeasured += !function->has_frame;
    }
    dwarf_cfi_end(tables);
    return tables ? NULL : "its unwind tables cannot be read";
}

const char *frames_of_elf(const char *path, struct largest_frames *frames)
{
    const char *problem = NULL;
    FILE *file = sections_open(path, &problem);
    if (!file)
        return problem;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fileno(file), ELF_C_READ_MMAP, NULL);
    problem = measure_all(elf, frames);
    elf_end(elf);
    fclose(file);
    keep_largest(&frames->functions);
    list_each (each, frames->functions) {
        struct function *function = *each;
        const struct place *place =
            place_outermost(symbolize_live(path, strtoull(function->symbol, NULL, 16) + 1));
        function->name = place->function ? place->function
                                         : words("%s+0x%s", place->module,
                                                 function->symbol + strspn(function->symbol, "0"));
        function->file = place->file;
        function->line = place->line;
    }
    return problem;
}
