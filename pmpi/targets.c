#include "pmpi/targets.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>

#include "format/text.h"
#include "pmpi/library.h"
#include "rank/loader.h"
#include "rank/modules.h"
#include "rank/rank.h"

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

static bool describe(struct target *target, unsigned index, const struct signature *signature)
{
    char name[48];
    const char *prefix = index & ENTRY_PROFILING ? "P" : "";
    *target = (struct target){.signature = signature, .large = index & ENTRY_LARGE};
    if (!mpi_bind())
        return false;
    target->function =
        mpi_next(TEXT_FORMAT(name, "%s%s", prefix, call_name(signature->id, target->large)));
    if (!target->function && target->large && mpi.decodable) {
        target->function =
            mpi_next(TEXT_FORMAT(name, "%s%s", prefix, call_name(signature->id, false)));
        target->narrowed = true;
    }
    if (index & ENTRY_PROFILING)
        target->tool = tool_defining(call_name(signature->id, target->large));
    return target->function != NULL;
}

const struct target *target_resolve(unsigned index, const struct signature *signature)
{
    /* Packed in order of first use, since a program makes few of the calls. A race can take a
     * second place for one name, which the factor allows for. */
    static struct target storage[2 * CALL_COUNT * ENTRIES];
    static uint32_t used;
    int saved_errno = errno;
    struct target found;
    if (describe(&found, index, signature) && !LOAD(targets[index])) {
        struct target *place = &storage[(ADD(used, 1) - 1) % LENGTH_OF(storage)];
        *place = found;
        STORE(targets[index], place);
    }
    errno = saved_errno;
    return LOAD(targets[index]);
}
