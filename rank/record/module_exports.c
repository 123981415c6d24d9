#include "rank/record/module_exports.h"

#include <elf.h>
#include <string.h>

#include "format/text.h"
#include "rank/os/system.h"

enum { MOST_SEGMENTS = 32, MOST_TAGS = 512, TAGS_AT_ONCE = 32 };
enum { MOST_SYMBOLS = 1 << 16, SYMBOLS_AT_ONCE = 16, NAME_SIZE = 64 };

struct tables {
    uintptr_t symbols, names, hash, gnu_hash, versions;
    uint64_t names_size;
    bool is_library;
};

/* Empty if there is none. */
static struct address_range dynamic_section(const struct module *module)
{
    Elf64_Ehdr header;
    Elf64_Phdr segments[MOST_SEGMENTS];
    if (!memory_read(&header, module->start, sizeof header))
        return (struct address_range){0, 0};
    size_t count = min_u64(header.e_phnum, MOST_SEGMENTS);
    if (!memory_read(segments, module->start + header.e_phoff, count * sizeof *segments))
        return (struct address_range){0, 0};
    for (const Elf64_Phdr *segment = segments; segment < segments + count; segment++)
        if (segment->p_type == PT_DYNAMIC)
            return (struct address_range){module->bias + segment->p_vaddr,
                                          module->bias + segment->p_vaddr + segment->p_memsz};
    return (struct address_range){0, 0};
}

/* The loader may or may not have relocated the entry. */
static uintptr_t table_at(const struct module *module, uint64_t value)
{
    uint64_t address = value < module->bias ? module->bias + value : value;
    return address >= module->start && address < module->end ? address : 0;
}

/* False for the one that ends the section. */
static bool note_tag(const struct module *module, Elf64_Dyn entry, struct tables *tables)
{
    uintptr_t *table = entry.d_tag == DT_SYMTAB     ? &tables->symbols
                       : entry.d_tag == DT_STRTAB   ? &tables->names
                       : entry.d_tag == DT_HASH     ? &tables->hash
                       : entry.d_tag == DT_GNU_HASH ? &tables->gnu_hash
                       : entry.d_tag == DT_VERDEF   ? &tables->versions
                                                    : NULL;
    if (table)
        *table = table_at(module, entry.d_un.d_ptr);
    if (entry.d_tag == DT_STRSZ)
        tables->names_size = entry.d_un.d_val;
    tables->is_library |= entry.d_tag == DT_SONAME;
    return entry.d_tag != DT_NULL;
}

static bool find_tables(const struct module *module, struct address_range dynamic,
                        struct tables *tables)
{
    Elf64_Dyn entries[TAGS_AT_ONCE];
    size_t total = min_u64((dynamic.end - dynamic.start) / sizeof *entries, MOST_TAGS);
    bool going = true;
    for (size_t first = 0; going && first < total; first += TAGS_AT_ONCE) {
        size_t count = min_u64(total - first, TAGS_AT_ONCE);
        going =
            memory_read(entries, dynamic.start + first * sizeof *entries, count * sizeof *entries);
        for (size_t i = 0; going && i < count; i++)
            going = note_tag(module, entries[i], tables);
    }
    return tables->symbols && tables->names && tables->names_size &&
           (tables->hash || tables->gnu_hash);
}

static uint32_t word_at(uintptr_t array, uint64_t index)
{
    uint32_t word = 0;
    return memory_read(&word, array + index * sizeof word, sizeof word) ? word : 0;
}

/* The GNU table sorts the defined symbols by bucket, so they end with the last bucket's chain. */
static uint32_t symbols_end(const struct tables *tables)
{
    struct {
        uint32_t buckets, first, filter_words, shift;
    } header;
    if (!tables->gnu_hash)
        return word_at(tables->hash, 1);
    if (!memory_read(&header, tables->gnu_hash, sizeof header) || header.buckets > MOST_SYMBOLS)
        return 0;
    uintptr_t buckets = tables->gnu_hash + sizeof header + header.filter_words * sizeof(uint64_t);
    uint32_t last = 0;
    for (uint32_t i = header.buckets; !last && i-- > 0;)
        last = word_at(buckets, i);
    if (!last || last < header.first)
        return 0;
    while (last < MOST_SYMBOLS && !(word_at(buckets, header.buckets + last - header.first) & 1))
        last++;
    return last + 1;
}

/* Names that begin with an underscore are the implementation's, unless C++ or Fortran made them. */
static bool is_of_a_runtime(const char *name)
{
    static const char *const prefixes[] = {"omp_", "OMP_", "ompc_", "ompd_", "ompt_", "ompx_",
                                           "kmp",  "KMP",  "GOMP_", "GOACC", "acc_",  "llvm_omp_"};
    for (size_t i = 0; i < LENGTH_OF(prefixes); i++)
        if (text_starts(name, prefixes[i]))
            return true;
    return name[0] == '_' && name[1] != 'Z' && name[1] != 'Q' && !strstr(name, "_MOD_");
}

/* Stubs cannot open a region, and a tool that stands in front of a runtime does not number the
 * threads. A library that has the runtime linked into it also exports functions of its own, and
 * most of its frames are the program's. */
static enum module_exports read_symbols(const struct tables *tables)
{
    bool numbers_threads = false, has_gnu_regions = false, has_llvm_regions = false;
    uint32_t end = (uint32_t)min_u64(symbols_end(tables), MOST_SYMBOLS);
    for (uint32_t at = tables->gnu_hash ? word_at(tables->gnu_hash, 1) : 0; at < end;
         at += SYMBOLS_AT_ONCE) {
        Elf64_Sym symbols[SYMBOLS_AT_ONCE];
        size_t count = min_u64(end - at, SYMBOLS_AT_ONCE);
        if (!memory_read(symbols, tables->symbols + at * sizeof *symbols, count * sizeof *symbols))
            return EXPORTS_UNREAD;
        for (const Elf64_Sym *symbol = symbols; symbol < symbols + count; symbol++) {
            char name[NAME_SIZE] = "";
            if (symbol->st_shndx == SHN_UNDEF || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC ||
                symbol->st_name >= tables->names_size)
                continue;
            if (!memory_read(name, tables->names + symbol->st_name,
                             min_u64(sizeof name - 1, tables->names_size - symbol->st_name)))
                return EXPORTS_UNREAD;
            if (!is_of_a_runtime(name))
                return EXPORTS_OTHER;
            numbers_threads |= strcmp(name, "omp_get_thread_num") == 0;
            has_gnu_regions |= strcmp(name, "GOMP_parallel_start") == 0;
            has_llvm_regions |= strcmp(name, "__kmpc_fork_call") == 0;
        }
    }
    return !numbers_threads   ? EXPORTS_OTHER
           : has_llvm_regions ? EXPORTS_LLVM_OPENMP
           : has_gnu_regions  ? EXPORTS_GNU_OPENMP
                              : EXPORTS_OTHER;
}

enum module_exports module_read_exports(const struct module *module)
{
    struct address_range dynamic = dynamic_section(module);
    struct tables tables = {0};
    if (!dynamic.end)
        return EXPORTS_OTHER;
    if (!find_tables(module, dynamic, &tables))
        return EXPORTS_UNREAD;
    return tables.is_library ? read_symbols(&tables) : EXPORTS_OTHER;
}

bool module_newest_version(const struct module *module, const char *prefix, char *newest,
                           size_t size)
{
    struct tables tables = {0};
    Elf64_Verdef version;
    Elf64_Verdaux names;
    newest[0] = '\0';
    find_tables(module, dynamic_section(module), &tables);
    for (uintptr_t at = tables.versions, i = 0;
         at && i < MOST_TAGS && memory_read(&version, at, sizeof version) &&
         memory_read(&names, at + version.vd_aux, sizeof names);
         at = version.vd_next ? at + version.vd_next : 0, i++) {
        char name[NAME_SIZE];
        memory_read_text(name, tables.names + names.vda_name, sizeof name);
        const char *number = text_starts(name, prefix) ? name + strlen(prefix) : "";
        if (text_number(&number, 10) && strcmp(name, newest) > 0)
            text_format(newest, size, "%s", name);
    }
    return newest[0] != '\0';
}
