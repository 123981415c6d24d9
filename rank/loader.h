/* Finds the functions that we stand in front of. */
#ifndef RANK_LOADER_H
#define RANK_LOADER_H

#include "rank/base.h"

/* The next definition of `name`, looked up once. Not for a first use in a signal handler. */
void *next_lookup(void **cache, const char *name);
#define NEXT(name)                                                                 \
    __extension__({                                                                \
        static void *cache;                                                        \
        void *next_ = LOAD(cache);                                                 \
        (__typeof__(&(name)))(LIKELY(next_) ? next_ : next_lookup(&cache, #name)); \
    })

/* dlsym that leaves nothing for the program's next dlerror(). */
void *symbol_find(void *handle, const char *name);
/* A handle on a loaded library, other than ours, that gives `name`, in whatever scope it is. */
void *library_find(const char *name);
/* The same for the library that holds `address`, or for what it depends on. */
void *library_at(uintptr_t address, const char *name);

/* The functions of libc that we stand in front of. A signal handler may make the first call of
 * one, so they are all looked up as the library loads. */
// clang-format off
#define LIBC_FUNCTIONS(X) \
    X(sigaction) \
    X(signal) \
    X(__sysv_signal) \
    X(sigset) \
    X(sigprocmask) \
    X(pthread_sigmask) \
    X(pthread_create) \
    X(pthread_join) \
    X(dlclose) \
    X(exit) \
    X(quick_exit) \
    X(_exit) \
    X(fflush)
// clang-format on

enum libc_function {
#define AS_ID(name) LIBC_ID_##name,
    LIBC_FUNCTIONS(AS_ID)
#undef AS_ID
        LIBC_FUNCTION_COUNT
};

void *libc_function(enum libc_function function);
#define LIBC(name) ((__typeof__(&(name)))libc_function(LIBC_ID_##name))

bool address_is_ours(uintptr_t address);
/* Not signal-safe. */
bool addresses_share_module(const void *one, const void *other);

#endif
