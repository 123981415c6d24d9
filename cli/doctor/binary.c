#include "cli/doctor/binary.h"

#include <string.h>

#include "format/text.h"
#include "merge/util/words.h"

const struct binary *binary_open(const char *path)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_standard_find_debuginfo,
                                             .section_address = dwfl_offline_section_address};
    Dwfl *session = dwfl_begin(&callbacks);
    if (!session)
        return NULL;
    struct binary *binary = NEW(struct binary);
    GElf_Addr bias;
    binary->path = path;
    binary->module = dwfl_report_elf(session, text_basename(path), path, -1, 0, true);
    dwfl_report_end(session, NULL, NULL);
    binary->elf = binary->module ? dwfl_module_getelf(binary->module, &bias) : NULL;
    if (binary->elf)
        return binary;
    dwfl_end(session);
    return NULL;
}

/* NULL if it has none, or the file is cut short. */
static Elf_Data *segment(const struct binary *binary, GElf_Word kind, Elf_Type type)
{
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(binary->elf, i, &header); i++)
        if (header.p_type == kind)
            return elf_getdata_rawchunk(binary->elf, (int64_t)header.p_offset, header.p_filesz,
                                        type);
    return NULL;
}

const char *binary_loader(const struct binary *binary)
{
    const Elf_Data *name = segment(binary, PT_INTERP, ELF_T_BYTE);
    return name && name->d_size ? words("%.*s", (int)name->d_size, (char *)name->d_buf) : NULL;
}

bool binary_needs_libraries(const struct binary *binary)
{
    Elf_Data *entries = segment(binary, PT_DYNAMIC, ELF_T_DYN);
    GElf_Dyn entry;
    for (int i = 0; entries && gelf_getdyn(entries, i, &entry); i++)
        if (entry.d_tag == DT_NEEDED)
            return true;
    return false;
}

static bool has_symbol(const struct binary *binary, GElf_Word table, const char *name)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section));) {
        GElf_Shdr header;
        GElf_Sym symbol;
        if (!gelf_getshdr(section, &header) || header.sh_type != table)
            continue;
        Elf_Data *symbols = elf_getdata(section, NULL);
        for (int i = 0; symbols && gelf_getsym(symbols, i, &symbol); i++) {
            const char *each = elf_strptr(binary->elf, header.sh_link, symbol.st_name);
            if (each && symbol.st_shndx != SHN_UNDEF && strcmp(each, name) == 0)
                return true;
        }
    }
    return false;
}

bool binary_exports(const struct binary *binary, const char *name)
{
    return has_symbol(binary, SHT_DYNSYM, name);
}

bool binary_defines(const struct binary *binary, const char *name)
{
    return binary_exports(binary, name) || has_symbol(binary, SHT_SYMTAB, name);
}

bool binary_contains(const struct binary *binary, const char *text)
{
    size_t size;
    const char *bytes = elf_rawfile(binary->elf, &size);
    return bytes && memmem(bytes, size, text, strlen(text));
}
