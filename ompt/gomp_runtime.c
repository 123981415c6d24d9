#include "ompt/gomp_runtime.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

#include "rank/os/linkage.h"
#include "rank/os/loader.h"
#include "rank/os/own_memory.h"
#include "rank/os/system.h"
#include "rank/rank.h"
#include "rank/record/modules.h"

enum { SITE_BITS = 9 };

const struct gomp_runtime *gomp_sole_runtime;
THREAD_LOCAL const struct gomp_runtime *gomp_current_runtime;

const char *const gomp_function_names[] = {
#define GOMP(name, ...) #name,
#include "ompt/gomp.def"
};

struct known_runtime {
    struct gomp_runtime runtime;
    uint32_t unloads; /* as of which it is known to be loaded */
    struct known_runtime *next;
};

static struct known_runtime *known_runtimes;
static uint32_t past_start_up;

/* A plug-in that finds our function by a weak reference takes it for a runtime's, and with one
 * thread there is nothing to wait for. */
static word pass_at_once(void)
{
    return 0;
}

static word take_at_once(void)
{
    return 1;
}

static word refuse(void)
{
    say("the program calls OpenMP, but has loaded no OpenMP runtime. If it is linked with "
        "-lhybrid, put -Wl,--no-as-needed before that");
    abort();
}

static word (*const substitutes[])(void) = {
#define SUBSTITUTE_WAIT pass_at_once
#define SUBSTITUTE_ACQUIRE pass_at_once
#define SUBSTITUTE_RELEASE pass_at_once
#define SUBSTITUTE_TRY take_at_once
#define SUBSTITUTE_REGION refuse
#define SUBSTITUTE_REGION_START refuse
#define SUBSTITUTE_BY_HAND refuse
#define SUBSTITUTE_ORDER refuse
#define GOMP(name, role, detail) SUBSTITUTE_##role,
#include "ompt/gomp.def"
};

/* One that is loaded again at the same place keeps its identity. */
static const struct gomp_runtime *remember(const struct gomp_runtime *runtime)
{
    struct known_runtime *known = LOAD(known_runtimes);
    while (known &&
           memcmp(known->runtime.functions, runtime->functions, sizeof runtime->functions) != 0)
        known = known->next;
    if (!known) {
        known = memory_map(sizeof *known);
        if (!known)
            abort();
        known->runtime = *runtime;
        do
            known->next = LOAD(known_runtimes);
        while (!REPLACE(known_runtimes, known->next, known));
    }
    STORE(known->unloads, LOAD(modules_unloads));
    return &known->runtime;
}

/* All at once: a worker must not need the loader while the thread that opened its region is in a
 * constructor, and holds the loader's lock. With no `code`, those of the global scope. */
static const struct gomp_runtime *runtime_of(uintptr_t code)
{
    struct gomp_runtime runtime = {
        .thread_num = symbol_for(code, "omp_get_thread_num"),
        .team_size = symbol_for(code, "omp_get_num_threads"),
        .cancellation = symbol_for(code, "omp_get_cancellation"),
        .team_num = symbol_for(code, "omp_get_team_num"),
        .team_count = symbol_for(code, "omp_get_num_teams"),
        .device_count = symbol_for(code, "omp_get_num_devices"),
        .default_device = symbol_for(code, "omp_get_default_device"),
    };
    rank_read_settings();
    for (int i = 0; i < (rank.settings.check ? GOMP_FUNCTION_COUNT : FIRST_DORMANT_FUNCTION); i++) {
        void *function = symbol_for(code, gomp_function_names[i]);
        runtime.functions[i] = function ? function : (void *)substitutes[i];
        runtime.exists |= function != NULL;
    }
    /* A barrier must not pass at once only because the runtime has no form that takes a kind. */
    if (runtime.functions[FUNCTION_GOMP_barrier_ext] == pass_at_once)
        runtime.functions[FUNCTION_GOMP_barrier_ext] = runtime.functions[FUNCTION_GOMP_barrier];
    if (runtime.functions[FUNCTION_GOMP_barrier_cancel_ext] == pass_at_once)
        runtime.functions[FUNCTION_GOMP_barrier_cancel_ext] =
            runtime.functions[FUNCTION_GOMP_barrier_cancel];
    void *barrier = runtime.functions[FUNCTION_GOMP_barrier];
    runtime.is_passed_through =
        address_is_ours((uintptr_t)barrier) || !runtime.thread_num || !runtime.team_size ||
        addresses_share_module(symbol_for(code, "__kmpc_fork_call"), barrier);
    return remember(&runtime);
}

/* A runtime that the program starts with comes first for every module that is ever loaded. */
__attribute__((constructor)) static void note_start_up_runtime(void)
{
    if (!SWAP(past_start_up, true) && symbol_find(RTLD_NEXT, "GOMP_barrier"))
        STORE(gomp_sole_runtime, runtime_of(0));
}

static uintptr_t note_importer(const struct import *import, void *importer)
{
    for (int i = 0; i < GOMP_FUNCTION_COUNT; i++)
        if (strcmp(import->name, gomp_function_names[i]) == 0)
            *(const char **)importer = import->name;
    return import->value;
}

/* The return address says nothing about the code that made the call. */
COLD static const struct gomp_runtime *runtime_after_tail_call(void)
{
    const struct known_runtime *current = (const struct known_runtime *)gomp_current_runtime;
    if (current && current->runtime.exists && LOAD(current->unloads) == LOAD(modules_unloads))
        return gomp_current_runtime;
    int saved_errno = errno;
    const char *importer = NULL;
    imports_of_ours_each(note_importer, (void *)&importer);
    gomp_current_runtime = runtime_of((uintptr_t)importer);
    if (!gomp_current_runtime->exists)
        gomp_current_runtime = runtime_of((uintptr_t)symbol_anywhere("GOMP_barrier"));
    errno = saved_errno;
    return gomp_current_runtime;
}

COLD static const struct gomp_runtime *search_by_module(uintptr_t code)
{
    static struct cached_word modules[1 << SITE_BITS];
    uintptr_t module = module_identity(code);
    struct cached_word *entry = &modules[hash_word(module) >> (64 - SITE_BITS)];
    uint64_t runtime;
    if (!module || !cached_get(entry, code_key(module), &runtime)) {
        runtime = (uintptr_t)runtime_of(code);
        cached_put(entry, code_key(module), runtime);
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
        const struct gomp_runtime *found = LOAD(gomp_sole_runtime) ? gomp_sole_runtime
                                           : address_is_ours(code) ? NULL
                                                                   : search_by_module(code);
        runtime = found && found->exists ? (uintptr_t)found : 0;
        cached_put(entry, code_key(code), runtime);
        errno = saved_errno;
    }
    return runtime ? (const struct gomp_runtime *)runtime : runtime_after_tail_call();
}
