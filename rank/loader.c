#include "rank/loader.h"

#include <dlfcn.h>
#include <link.h>

/* The linker defines these two in every module. */
extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char __etext[] __attribute__((visibility("hidden")));

bool address_is_ours(uintptr_t address)
{
    return address >= (uintptr_t)__ehdr_start && address < (uintptr_t)__etext;
}

void *symbol_find(void *handle, const char *name)
{
    void *symbol = dlsym(handle, name);
    if (!symbol)
        dlerror();
    return symbol;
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
    void *library = symbol ? NULL : library_find(name);
    if (library)
        symbol = symbol_find(library, name);
    STORE(*cache, symbol);
    return symbol;
}

void *libc_function(enum libc_function function)
{
#define AS_NAME(name) #name,
    static const char *const names[] = {LIBC_FUNCTIONS(AS_NAME)};
    static void *functions[LIBC_FUNCTION_COUNT];
    if (UNLIKELY(!LOAD(functions[function]))) {
        for (int i = 0; i < LIBC_FUNCTION_COUNT; i++) {
            /* As a dependency of another library, we come after libc. */
            void *next = symbol_find(RTLD_NEXT, names[i]);
            STORE(functions[i], next ? next : symbol_find(RTLD_DEFAULT, names[i]));
        }
    }
    return functions[function];
}

static void *open_loaded(const char *path)
{
    void *handle = path && *path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!handle)
        dlerror();
    return handle;
}

static void *open_holder(const void *address)
{
    Dl_info info;
    return dladdr(address, &info) ? open_loaded(info.dli_fname) : NULL;
}

/* Keeps a handle on the library that defines the symbol and not on the one that led to it, which
 * the program must remain free to unload. */
static void *narrow(void *handle, const char *name)
{
    if (!handle)
        return NULL;
    void *symbol = symbol_find(handle, name);
    void *definer = symbol && !address_is_ours((uintptr_t)symbol) ? open_holder(symbol) : NULL;
    LIBC(dlclose)(handle);
    return definer;
}

void *library_at(uintptr_t address, const char *name)
{
    return narrow(open_holder((const void *)address), name);
}

struct search {
    unsigned skip;
    const char *path;
};

static int find_nth(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct search *search = context;
    search->path = info->dlpi_name;
    return search->skip-- == 0;
}

void *library_find(const char *name)
{
    /* dlopen inside the callback would take the loader's two locks in the wrong order. */
    for (unsigned position = 0;; position++) {
        struct search search = {.skip = position};
        if (!dl_iterate_phdr(find_nth, &search))
            return NULL;
        void *library = narrow(open_loaded(search.path), name);
        if (library)
            return library;
    }
}
