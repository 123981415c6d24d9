#include "rank/os/loader.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>

enum { BINDING_BITS = 10 };

/* The linker defines these two in every module. */
extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char __etext[] __attribute__((visibility("hidden")));

uint32_t modules_unloads;
void (*loader_after_unload)(void);

bool address_is_ours(uintptr_t address)
{
    return address >= (uintptr_t)__ehdr_start && address < (uintptr_t)__etext;
}

void *symbol_find(void *handle, const char *name)
{
    return QUIETLY(dlsym(handle, name));
}

bool addresses_share_module(const void *one, const void *other)
{
    Dl_info first;
    Dl_info second;
    return dladdr(one, &first) && dladdr(other, &second) && first.dli_fbase == second.dli_fbase;
}

void *next_lookup(void **cache, const char *name)
{
    void *symbol = symbol_find(RTLD_NEXT, name);
    symbol = symbol ? symbol : symbol_anywhere(name);
    library_hold(symbol);
    STORE(*cache, symbol);
    return symbol;
}

void *libc_functions[LIBC_FUNCTION_COUNT];

COLD void *libc_functions_find(enum libc_function wanted)
{
#define AS_NAME(name) #name,
    static const char *const names[] = {LIBC_FUNCTIONS(AS_NAME)};
    for (int i = 0; i < LIBC_FUNCTION_COUNT; i++) {
        /* As a dependency of another library, we come after libc. */
        void *next = symbol_find(RTLD_NEXT, names[i]);
        STORE(libc_functions[i], next ? next : symbol_find(RTLD_DEFAULT, names[i]));
    }
    return libc_functions[wanted];
}

/* A module, sought by an address in it, or else by its position in the order of loading. */
struct loaded {
    uintptr_t address;
    unsigned position;
    unsigned passed;
    uintptr_t start;
    const char *path;
};

static int visit_module(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct loaded *sought = context;
    bool found = !sought->address && sought->position == sought->passed;
    for (int i = 0; sought->address && i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        found |= segment->p_type == PT_LOAD &&
                 sought->address - (info->dlpi_addr + segment->p_vaddr) < segment->p_memsz;
    }
    if (found)
        *sought = (struct loaded){.position = sought->passed,
                                  .start = (uintptr_t)info->dlpi_phdr,
                                  .path = info->dlpi_name};
    sought->passed++;
    return found;
}

/* Its path is NULL if there is none. dlopen inside the callback would take the loader's two locks
 * in the wrong order. */
static struct loaded locate(struct loaded sought)
{
    dl_iterate_phdr(visit_module, &sought);
    return sought;
}

static struct loaded holder_of(uintptr_t address)
{
    return address ? locate((struct loaded){.address = address}) : (struct loaded){0};
}

uintptr_t module_identity(uintptr_t address)
{
    return holder_of(address).start;
}

static void *open_loaded(struct loaded module)
{
    return module.path && *module.path ? QUIETLY(dlopen(module.path, RTLD_LAZY | RTLD_NOLOAD))
                                       : NULL;
}

void *library_hold(const void *address)
{
    return open_loaded(holder_of((uintptr_t)address));
}

static void *symbol_from(struct loaded module, const char *name)
{
    void *handle = open_loaded(module);
    if (!handle)
        return NULL;
    void *symbol = symbol_find(handle, name);
    QUIETLY(LIBC(dlclose)(handle));
    return address_is_ours((uintptr_t)symbol) ? NULL : symbol;
}

void *symbol_near(uintptr_t address, const char *name)
{
    return symbol_from(holder_of(address), name);
}

void *symbol_anywhere(const char *name)
{
    for (unsigned position = 0;; position++) {
        struct loaded module = locate((struct loaded){.position = position});
        void *symbol = symbol_from(module, name);
        if (symbol || !module.path)
            return symbol;
    }
}

/* To a global definition that was there before the module, else to its own. */
static void *bind_for(struct loaded module, const char *name)
{
    void *global = symbol_find(RTLD_NEXT, name);
    if (global && holder_of((uintptr_t)global).position <= module.position)
        return global;
    void *own = symbol_from(module, name);
    return own ? own : global;
}

static struct cached_word *binding_entry(uint64_t key)
{
    static struct cached_word bindings[1 << BINDING_BITS];
    return &bindings[hash_word(key) >> (64 - BINDING_BITS)];
}

COLD static uint64_t bind_by_module(uintptr_t caller, const char *name)
{
    int saved_errno = errno;
    struct loaded module = holder_of(caller);
    uint64_t key = code_key(module.start) ^ hash_word((uintptr_t)name);
    uint64_t symbol;
    if (!cached_get(binding_entry(key), key, &symbol)) {
        symbol = (uintptr_t)bind_for(module, name);
        cached_put(binding_entry(key), key, symbol);
    }
    errno = saved_errno;
    return symbol;
}

void *symbol_for(uintptr_t caller, const char *name)
{
    uint64_t key = code_key(caller) ^ hash_word((uintptr_t)name);
    uint64_t symbol;
    if (UNLIKELY(!cached_get(binding_entry(key), key, &symbol))) {
        symbol = bind_by_module(caller, name);
        cached_put(binding_entry(key), key, symbol);
    }
    return (void *)symbol;
}

EXPORT int dlclose(void *handle)
{
    int result = LIBC(dlclose)(handle);
    ADD(modules_unloads, 1);
    if (LOAD(loader_after_unload))
        loader_after_unload();
    return result;
}
