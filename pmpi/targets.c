#include "pmpi/targets.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>

#include "format/text.h"
#include "pmpi/library.h"
#include "rank/os/linkage.h"
#include "rank/os/loader.h"
#include "rank/rank.h"
#include "rank/record/modules.h"

struct target *targets[CALL_COUNT * ENTRIES];

/* All of a tool's library is the tool. Of an executable, only the wrapper itself is. */
static struct address_range tool_defining(const char *name)
{
    uintptr_t first = (uintptr_t)symbol_find(RTLD_DEFAULT, name);
    const struct module *module =
        first && !address_is_ours(first) && rank_arm() ? module_search(first) : NULL;
    if (module && strstr(text_basename(module_path(module)), ".so"))
        return (struct address_range){module->start, module->end};
    Dl_info info;
    const ElfW(Sym) *symbol = NULL;
    if (module && dladdr1((void *)first, &info, (void **)&symbol, RTLD_DL_SYMENT) && symbol)
        return (struct address_range){first, first + symbol->st_size + 1};
    return (struct address_range){0, 0};
}

static const char *symbol_of(unsigned index)
{
    return call_symbol(index / ENTRIES, index & ENTRY_LARGE, index & ENTRY_PROFILING);
}

static void describe(struct target **into, unsigned index, const struct signature *signature)
{
    /* Packed in order of first use, since a program makes few of the calls. A race can take a
     * second place for one name, which the factor allows for. */
    static struct target storage[2 * CALL_COUNT * ENTRIES];
    static uint32_t used;
    struct target found = {mpi_next(symbol_of(index)), signature, index & ENTRY_LARGE};
    if (index & ENTRY_PROFILING)
        found.tool = tool_defining(symbol_of(index - ENTRY_PROFILING));
    if (!found.function || LOAD(*into))
        return;
    struct target *place = &storage[(ADD(used, 1) - 1) % LENGTH_OF(storage)];
    *place = found;
    STORE(*into, place);
}

struct importer_search {
    const char *name;
    uintptr_t importer;
};

static uintptr_t note_importer(const struct import *import, void *context)
{
    struct importer_search *search = context;
    if (strcmp(import->name, search->name) == 0)
        search->importer = (uintptr_t)import->name;
    return import->value;
}

static THREAD_LOCAL uintptr_t last_caller;

/* After a tail call, the return address says nothing about the module that made it. */
static void *function_for(uintptr_t caller, const char *name)
{
    void *function = symbol_for(caller, name);
    if (LIKELY(function)) {
        last_caller = caller;
        return function;
    }
    if (last_caller && (function = symbol_for(last_caller, name)))
        return function;
    struct importer_search search = {name, 0};
    imports_of_ours_each(note_importer, &search);
    function = symbol_for(search.importer, name);
    last_caller = function ? search.importer : 0;
    return function ? function : symbol_anywhere(name);
}

COLD static const struct target *resolve(unsigned index, const struct signature *signature,
                                         uintptr_t caller, void **foreign)
{
    /* Modules that are loaded later may each have an MPI of their own, or stubs. */
    static struct target *for_some[CALL_COUNT * ENTRIES];
    int saved_errno = errno;
    bool is_for_all = mpi_is_for_all();
    rank_read_settings();
    struct target **known = is_for_all && !rank.settings.check ? &targets[index] : &for_some[index];
    void *function = is_for_all ? NULL : function_for(caller, symbol_of(index));
    if (!LOAD(*known) && (is_for_all || function) && mpi_bind(function))
        describe(known, index, signature);
    const struct target *target = LOAD(*known);
    /* The program's own stubs may be fewer than a plug-in's. */
    *foreign = is_for_all && !target ? function_for(caller, symbol_of(index)) : function;
    errno = saved_errno;
    return target && (is_for_all || target->function == function) ? target : NULL;
}

static struct cached_word *entry_for(unsigned index, uintptr_t caller, uint64_t *key)
{
    enum { SITE_BITS = 8 };
    static struct cached_word by_site[1 << SITE_BITS];
    *key = code_key(caller) ^ hash_word(index + 1);
    return &by_site[hash_word(*key) >> (64 - SITE_BITS)];
}

/* Every call comes here if the MPI was loaded late, as mpi4py's is. */
const struct target *target_recall(unsigned index, uintptr_t caller)
{
    uint64_t key, known;
    const struct cached_word *entry = entry_for(index, caller, &key);
    if (UNLIKELY(!cached_get(entry, key, &known)))
        return NULL;
    last_caller = caller;
    return (const struct target *)known;
}

const struct target *target_resolve(unsigned index, const struct signature *signature,
                                    uintptr_t caller, void **foreign)
{
    const struct target *target = target_recall(index, caller);
    if (LIKELY(target))
        return target;
    uint64_t key;
    struct cached_word *entry = entry_for(index, caller, &key);
    target = resolve(index, signature, caller, foreign);
    if (target && last_caller == caller)
        cached_put(entry, key, (uintptr_t)target);
    return target;
}
