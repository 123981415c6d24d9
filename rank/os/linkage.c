#include "rank/os/linkage.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>

#include "format/text.h"
#include "rank/arch/machine.h"
#include "rank/os/loader.h"

enum { MOST_WEAK_NAMES = 1024 };

static uintptr_t dynamic_value(const struct dl_phdr_info *module, ElfW(Sxword) tag)
{
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Dyn) *entry =
            (const ElfW(Dyn) *)(module->dlpi_addr + module->dlpi_phdr[i].p_vaddr);
        for (; module->dlpi_phdr[i].p_type == PT_DYNAMIC && entry->d_tag != DT_NULL; entry++)
            if (entry->d_tag == tag)
                return entry->d_un.d_val;
    }
    return 0;
}

/* The loader relocates these only where the dynamic section is writable. */
static const void *dynamic_table(const struct dl_phdr_info *module, ElfW(Sxword) tag)
{
    uintptr_t value = dynamic_value(module, tag);
    return (const void *)(value && value < module->dlpi_addr ? module->dlpi_addr + value : value);
}

static int protection_at(const struct dl_phdr_info *module, uintptr_t address)
{
    int protection = PROT_READ;
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        uintptr_t start = module->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_GNU_RELRO && address >= page_floor(start) &&
            address < page_floor(start + segment->p_memsz))
            return PROT_READ;
        if (segment->p_type == PT_LOAD && address - start < segment->p_memsz)
            protection |= (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                          (segment->p_flags & PF_X ? PROT_EXEC : 0);
    }
    return protection;
}

ALWAYS_INLINE bool overwrite(const struct dl_phdr_info *module, const void *place,
                             const void *value, size_t size)
{
    int protection = protection_at(module, (uintptr_t)place);
    void *page = (void *)page_floor((uintptr_t)place);
    if (!(protection & PROT_WRITE) && mprotect(page, PAGE_BYTES, protection | PROT_WRITE) != 0)
        return false;
    memcpy((void *)place, value, size);
    if (!(protection & PROT_WRITE))
        mprotect(page, PAGE_BYTES, protection);
    return true;
}

static bool is_this_library(const struct dl_phdr_info *module)
{
    return address_is_ours((uintptr_t)module->dlpi_phdr);
}

struct visit {
    import_visitor *function;
    void *context;
    bool with_own; /* symbols that the module itself defines */
    bool only_ours;
};

static void visit_relocations(const struct dl_phdr_info *module, const ElfW(Rela) * table,
                              size_t first, size_t bytes, const struct visit *visit)
{
    const ElfW(Sym) *symbols = dynamic_table(module, DT_SYMTAB);
    const char *names = dynamic_table(module, DT_STRTAB);
    for (size_t i = first; table && symbols && names && i < bytes / sizeof *table; i++) {
        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(table[i].r_info)];
        uintptr_t place = module->dlpi_addr + table[i].r_offset;
        if (!machine_relocation_is_address(ELF64_R_TYPE(table[i].r_info)) || table[i].r_addend ||
            place % sizeof place ||
            (visit->only_ours && !address_is_ours(LOAD(*(const uintptr_t *)place))) ||
            (symbol->st_shndx != SHN_UNDEF && !visit->with_own))
            continue;
        struct import import = {names + symbol->st_name, ELF64_ST_BIND(symbol->st_info) == STB_WEAK,
                                LOAD(*(const uintptr_t *)place)};
        uintptr_t wanted = visit->function(&import, visit->context);
        if (wanted != import.value)
            overwrite(module, (const void *)place, &wanted, sizeof wanted);
    }
}

static int visit_module(struct dl_phdr_info *module, size_t size, void *visit)
{
    (void)size;
    if (is_this_library(module))
        return 0;
    visit_relocations(module, dynamic_table(module, DT_RELA), dynamic_value(module, DT_RELACOUNT),
                      dynamic_value(module, DT_RELASZ), visit);
    visit_relocations(module, dynamic_table(module, DT_JMPREL), 0,
                      dynamic_value(module, DT_PLTRELSZ), visit);
    return 0;
}

void imports_each(import_visitor *visit, void *context)
{
    dl_iterate_phdr(visit_module, &(struct visit){visit, context, false});
}

void imports_of_ours_each(import_visitor *visit, void *context)
{
    dl_iterate_phdr(visit_module, &(struct visit){visit, context, .only_ours = true});
}

void references_each(import_visitor *visit, void *context)
{
    dl_iterate_phdr(visit_module, &(struct visit){visit, context, true});
}

static uintptr_t redirect(const struct import *import, void *list)
{
    for (const struct stand_in *row = list; import->value && row->name; row++)
        if (row->function && *import->name == *row->name && strcmp(import->name, row->name) == 0)
            return (uintptr_t)row->function;
    return import->value;
}

void imports_redirect(const struct stand_in *list)
{
    imports_each(redirect, (void *)list);
}

static const char *name_in(const struct dl_phdr_info *module, ElfW(Sxword) tag,
                           ElfW(Sxword) size_tag, uintptr_t slot)
{
    const ElfW(Rela) *table = dynamic_table(module, tag);
    const ElfW(Sym) *symbols = dynamic_table(module, DT_SYMTAB);
    const char *names = dynamic_table(module, DT_STRTAB);
    size_t count = table && symbols && names ? dynamic_value(module, size_tag) / sizeof *table : 0;
    for (size_t i = tag == DT_RELA ? dynamic_value(module, DT_RELACOUNT) : 0; i < count; i++)
        if (module->dlpi_addr + table[i].r_offset == slot)
            return names + symbols[ELF64_R_SYM(table[i].r_info)].st_name;
    return NULL;
}

const char *import_name_at(uintptr_t start, uintptr_t bias, uintptr_t slot)
{
    const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)start;
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
        return NULL;
    const struct dl_phdr_info module = {.dlpi_addr = bias,
                                        .dlpi_phdr = (const ElfW(Phdr) *)(start + header->e_phoff),
                                        .dlpi_phnum = header->e_phnum};
    const char *name = name_in(&module, DT_JMPREL, DT_PLTRELSZ, slot);
    return name ? name : name_in(&module, DT_RELA, DT_RELASZ, slot);
}

struct weak_names {
    size_t count;
    const char *names[MOST_WEAK_NAMES];
};

static bool is_weakly_ours(const struct import *import)
{
    static const char *const meant_to_be_found[] = {"hybrid_", "ompt_", "__asan_"};
    if (!import->is_weak)
        return false;
    for (size_t i = 0; i < LENGTH_OF(meant_to_be_found); i++)
        if (text_starts(import->name, meant_to_be_found[i]))
            return false;
    return true;
}

static uintptr_t list_weak(const struct import *import, void *context)
{
    struct weak_names *list = context;
    if (is_weakly_ours(import) && list->count < MOST_WEAK_NAMES)
        list->names[list->count++] = import->name;
    return import->value;
}

static uintptr_t clear_listed(const struct import *import, void *context)
{
    const struct weak_names *list = context;
    for (size_t i = 0; is_weakly_ours(import) && i < list->count; i++)
        if (list->names[i] == import->name)
            return 0;
    return import->value;
}

void imports_clear_weak(void)
{
    struct weak_names list;
    list.count = 0;
    imports_of_ours_each(list_weak, &list);
    size_t unsatisfied = 0;
    for (size_t i = 0; i < list.count; i++)
        if (!symbol_find(RTLD_NEXT, list.names[i]) &&
            !symbol_near((uintptr_t)list.names[i], list.names[i]))
            list.names[unsatisfied++] = list.names[i];
    list.count = unsatisfied;
    if (unsatisfied)
        imports_of_ours_each(clear_listed, &list);
}

/* Where our symbol of that name and address has its version. It must exist. */
static ElfW(Half) * version_of(const struct dl_phdr_info *module, struct stand_in export)
{
    const ElfW(Sym) *symbols = dynamic_table(module, DT_SYMTAB);
    const char *names = dynamic_table(module, DT_STRTAB);
    size_t index = 0;
    while (module->dlpi_addr + symbols[index].st_value != (uintptr_t) export.function ||
           strcmp(names + symbols[index].st_name, export.name) != 0)
        index++;
    return (ElfW(Half) *)dynamic_table(module, DT_VERSYM) + index;
}

/* Each page is made writable once, and not for each of hundreds of names. */
static int remove_versions(struct dl_phdr_info *module, size_t size, void *list)
{
    (void)size;
    if (!is_this_library(module))
        return 0;
    uintptr_t table = (uintptr_t)dynamic_table(module, DT_VERSYM);
    int protection = protection_at(module, table);
    char *start = (char *)page_floor(table);
    size_t opened = 0;
    for (struct stand_in *row = list; row->name; row++) {
        if (!row->function)
            continue;
        ElfW(Half) *version = version_of(module, *row);
        size_t needed = page_ceiling((uintptr_t)(version + 1)) - (uintptr_t)start;
        if (needed > opened && mprotect(start, needed, protection | PROT_WRITE) == 0)
            opened = needed;
        if (needed <= opened)
            *version = VER_NDX_GLOBAL;
        else
            row->function = NULL;
    }
    if (opened)
        mprotect(start, opened, protection);
    return 1;
}

void exports_wake(struct stand_in *list)
{
    static void *self;
    self = self ? self : library_hold((const void *)exports_wake);
    for (struct stand_in *row = list; row->name; row++) {
        void *function = self ? QUIETLY(dlvsym(self, row->name, "HYBRID_DORMANT")) : NULL;
        row->function = address_is_ours((uintptr_t)function) ? function : NULL;
    }
    dl_iterate_phdr(remove_versions, list);
}

void *export_wake(const char *name)
{
    struct stand_in list[] = {{name}, {NULL}};
    exports_wake(list);
    return list[0].function;
}
