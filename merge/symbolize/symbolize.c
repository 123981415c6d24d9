/* The questions to a binary that are not about places. */
#include "merge/symbolize/symbolize.h"

#include "merge/symbolize/addresses.h"
#include "merge/symbolize/constructs.h"
#include "merge/symbolize/elf_files.h"
#include "merge/symbolize/globals.h"
#include "merge/symbolize/moved.h"
#include "merge/symbolize/rebuilt.h"
#include "merge/util/intern.h"
#include "merge/util/words.h"

static struct map lasting_texts;

const char *symbolize_global(const struct rank_dump *rank, uint64_t address)
{
    const struct module *module = rank_module(rank, address);
    if (!module)
        return NULL;
    struct heap *callers = binaries_enter_heap();
    struct binary *binary = binary_of(rank, module);
    uint64_t offset = address - module->bias;
    const char *name =
        binary->elf ? global_at(&binary->globals, binary->elf, binary->debug_info != NULL, offset)
                    : recall_text(binary->answers, "global", offset);
    keep_text(binary->answers, "global", offset, name);
    heap_switch(callers);
    return name;
}

static struct answers answers_at(const struct rank_dump *rank, uint64_t address)
{
    const struct module *module = rank_module(rank, address);
    struct heap *callers = binaries_enter_heap();
    struct answers answers = module ? binary_of(rank, module)->answers : (struct answers){0};
    heap_switch(callers);
    return answers;
}

void symbolize_keep_text(const struct rank_dump *rank, uint64_t address, const char *question,
                         uint64_t key, const char *text)
{
    keep_text(answers_at(rank, address), question, key, text);
}

const char *symbolize_recall_text(const struct rank_dump *rank, uint64_t address,
                                  const char *question, uint64_t key)
{
    return recall_text(answers_at(rank, address), question, key);
}

declaration_list symbolize_declarations(const struct rank_dump *rank, uint64_t address,
                                        bool is_return_address)
{
    const struct module *module = rank_module(rank, address - is_return_address);
    if (!module)
        return (declaration_list){0};
    struct heap *callers = binaries_enter_heap();
    struct binary *binary = binary_of(rank, module);
    uint64_t offset = address - is_return_address - module->bias;
    declaration_list **known =
        (declaration_list **)map_place(&binary->declarations, offset, is_return_address);
    if (!*known) {
        *known = NEW(declaration_list);
        if (is_return_address && binary->debug_info)
            **known = declarations_in_frame(binary->elf, binary->debug_info, offset);
        else if (!is_return_address && binary->elf)
            **known = declarations_at(&binary->statics, binary->elf, offset);
    }
    heap_switch(callers);
    return **known;
}

declaration_list symbolize_named(const struct rank_dump *rank, uint64_t return_address,
                                 const char *name)
{
    const struct module *module = rank_module(rank, return_address - 1);
    struct heap *callers = binaries_enter_heap();
    struct debug_info *info = module ? binary_of(rank, module)->debug_info : NULL;
    declaration_list found = {0};
    if (info)
        found = declarations_named(info, return_address - 1 - module->bias, name);
    heap_switch(callers);
    return found;
}

static struct binary *executable_of(const struct rank_dump *rank)
{
    struct heap *callers = binaries_enter_heap();
    struct binary *binary = binary_of(rank, rank->modules.items);
    heap_switch(callers);
    return binary;
}

import_list symbolize_imports(const struct rank_dump *rank)
{
    const struct binary *binary = executable_of(rank);
    import_list imports = binary->elf ? imports_read(binary->elf) : recall_imports(binary->answers);
    keep_imports(binary->answers, imports);
    return imports;
}

const struct place *symbolize_only_call(const struct rank_dump *rank, const struct import *import)
{
    const struct binary *binary = executable_of(rank);
    uint64_t offset = binary->elf ? import_only_call(binary->elf, import)
                                  : recall_offset(binary->answers, "only-call", import->slot);
    keep_offset(binary->answers, "only-call", import->slot, offset);
    return offset ? symbolize_call_site(rank, rank->modules.items->bias + offset) : NULL;
}

bool symbolize_ask_all(const struct rank_dump *rank, uint64_t address)
{
    const struct module *module = rank_module(rank, address);
    if (!module)
        return false;
    struct heap *callers = binaries_enter_heap();
    struct binary *binary = binary_of(rank, module);
    uint64_t offset = address - module->bias;
    bool is_new = map_add_key(&binary->fully_asked, offset, 0);
    if (is_new) {
        constructs_ask_all(rank, module, address);
        if (!place_outermost(offset_place(binary, offset, 0))->function)
            symbolize_global(rank, address);
    }
    heap_switch(callers);
    return is_new;
}

bool symbolize_is_file_of(const struct module *module, const char *path)
{
    struct heap *callers = binaries_enter_heap();
    bool is_it = elf_file_is_of(module, path);
    heap_switch(callers);
    return is_it;
}

const char *symbolize_lasting_text(const char *text)
{
    struct heap *callers = binaries_enter_heap();
    void **known = map_place(&lasting_texts, intern_text(0, text), 0);
    if (!*known)
        *known = words("%s", text);
    heap_switch(callers);
    return *known;
}

void symbolize_close(void)
{
    elf_files_close();
    binaries_forget();
    addresses_forget();
    constructs_forget();
    moved_forget();
    rebuilt_forget();
    answers_forget();
    lasting_texts = (struct map){0};
}
