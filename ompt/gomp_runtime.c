#include "ompt/gomp_runtime.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdlib.h>

#include "rank/loader.h"
#include "rank/modules.h"
#include "rank/system.h"

#define LANDMARK "GOMP_barrier"

enum { SITE_BITS = 9, MODULE_BITS = 7 };

const struct gomp_runtime *gomp_sole_runtime;
THREAD_LOCAL const struct gomp_runtime *gomp_current_runtime;

struct known_runtime {
    struct gomp_runtime runtime;
    void *landmark;
    struct known_runtime *next;
};

static struct known_runtime *known_runtimes;
static uint32_t past_start_up;

/* All at once: a worker must not need the loader while the thread that opened its region is in a
 * constructor, and holds the loader's lock. */
static const struct gomp_runtime *runtime_in(void *handle)
{
    static const char *const names[] = {
#define GOMP(name, ...) #name,
#include "ompt/gomp.def"
    };
    void *landmark = symbol_find(handle, LANDMARK);
    for (const struct known_runtime *known = LOAD(known_runtimes); known; known = known->next)
        if (known->landmark == landmark)
            return &known->runtime;
    struct known_runtime *fresh = landmark ? calloc(1, sizeof *fresh) : NULL;
    if (!fresh)
        return NULL;
    for (int i = 0; i < GOMP_FUNCTION_COUNT; i++)
        fresh->runtime.functions[i] = symbol_find(handle, names[i]);
    fresh->runtime.thread_num = symbol_find(handle, "omp_get_thread_num");
    fresh->runtime.team_size = symbol_find(handle, "omp_get_num_threads");
    fresh->runtime.cancellation = symbol_find(handle, "omp_get_cancellation");
    fresh->runtime.team_num = symbol_find(handle, "omp_get_team_num");
    fresh->runtime.team_count = symbol_find(handle, "omp_get_num_teams");
    fresh->runtime.device_count = symbol_find(handle, "omp_get_num_devices");
    fresh->runtime.default_device = symbol_find(handle, "omp_get_default_device");
    Dl_info gomp;
    Dl_info kmp;
    fresh->runtime.has_ompt = dladdr(symbol_find(handle, "__kmpc_fork_call"), &kmp) &&
                              dladdr(landmark, &gomp) && kmp.dli_fbase == gomp.dli_fbase;
    fresh->landmark = landmark;
    do
        fresh->next = LOAD(known_runtimes);
    while (!REPLACE(known_runtimes, fresh->next, fresh));
    return &fresh->runtime;
}

/* A runtime that the program starts with comes first for every module that is ever loaded. */
__attribute__((constructor)) static void note_start_up_runtime(void)
{
    if (!SWAP(past_start_up, true))
        STORE(gomp_sole_runtime, runtime_in(RTLD_NEXT));
}

struct lookup {
    uintptr_t code;
    uintptr_t module; /* any address that stands for the module that holds `code` */
    uintptr_t global;
    bool global_came_first;
};

static int visit_module(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct lookup *lookup = context;
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        uintptr_t start = info->dlpi_addr + segment->p_vaddr;
        if (segment->p_type != PT_LOAD)
            continue;
        lookup->global_came_first |= lookup->global - start < segment->p_memsz;
        if (lookup->code - start < segment->p_memsz)
            lookup->module = start;
    }
    return lookup->module != 0;
}

/* As the loader binds it: to a global runtime that was there before it, else to its own. */
static const struct gomp_runtime *runtime_of_module(uintptr_t code)
{
    struct lookup lookup = {.code = code, .global = (uintptr_t)symbol_find(RTLD_NEXT, LANDMARK)};
    dl_iterate_phdr(visit_module, &lookup);
    void *own = lookup.global_came_first ? NULL : library_at(code, LANDMARK);
    return own ? runtime_in(own) : lookup.global ? runtime_in(RTLD_NEXT) : NULL;
}

static const struct gomp_runtime *search_by_module(uintptr_t code)
{
    static struct cached_word modules[1 << MODULE_BITS];
    struct lookup lookup = {.code = code};
    dl_iterate_phdr(visit_module, &lookup);
    struct cached_word *entry = &modules[hash_word(lookup.module) >> (64 - MODULE_BITS)];
    uint64_t runtime;
    if (!lookup.module || !cached_get(entry, code_key(lookup.module), &runtime)) {
        runtime = (uintptr_t)runtime_of_module(code);
        cached_put(entry, code_key(lookup.module), runtime);
    }
    return (const struct gomp_runtime *)runtime;
}

const struct gomp_runtime *gomp_runtime_search(uintptr_t code)
{
    static struct cached_word sites[1 << SITE_BITS];
    struct cached_word *entry = &sites[hash_word(code) >> (64 - SITE_BITS)];
    uint64_t runtime;
    if (!cached_get(entry, code_key(code), &runtime)) {
        int saved_errno = errno;
        note_start_up_runtime();
        runtime = LOAD(gomp_sole_runtime) ? (uintptr_t)gomp_sole_runtime
                  : address_is_ours(code) ? 0
                                          : (uintptr_t)search_by_module(code);
        cached_put(entry, code_key(code), runtime);
        errno = saved_errno;
    }
    if (runtime)
        return (const struct gomp_runtime *)runtime;

    /* A tail call, whose return address says nothing about the code that made it. */
    if (!gomp_current_runtime) {
        void *any = library_find(LANDMARK);
        gomp_current_runtime = any ? runtime_in(any) : NULL;
    }
    if (!gomp_current_runtime) {
        say("the program calls OpenMP, but has loaded no OpenMP runtime. If it is linked with "
            "-lhybrid, put -Wl,--no-as-needed before that");
        abort();
    }
    return gomp_current_runtime;
}
