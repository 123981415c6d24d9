/* Finds the functions that we stand in front of, and leaves the program's dlerror() as it was. */
#ifndef RANK_OS_LOADER_H
#define RANK_OS_LOADER_H

#include "rank/arch/base.h"

/* The next definition of `name`, looked up once, whose library then stays loaded. Not for a first
 * use in a signal handler. */
void *next_lookup(void **cache, const char *name);
#define NEXT(name)                                                                 \
    __extension__({                                                                \
        static void *cache;                                                        \
        void *next_ = LOAD(cache);                                                 \
        (__typeof__(&(name)))(LIKELY(next_) ? next_ : next_lookup(&cache, #name)); \
    })

void *loader_set_error_aside(void);
void loader_put_error_back(void *error);
/* For any call of dlopen(), dlsym() and their relatives. */
#define QUIETLY(call)                            \
    __extension__({                              \
        void *error_ = loader_set_error_aside(); \
        __typeof__(call) result_ = (call);       \
        loader_put_error_back(error_);           \
        result_;                                 \
    })

void *symbol_find(void *handle, const char *name);

/* These three never give our own definition, and leave the program free to unload the library. */

/* What the module that holds `caller` would be bound to without us. The answer is kept, by the
 * address of `name`, until the next dlclose(). */
void *symbol_for(uintptr_t caller, const char *name);
/* In the library that holds `address`, or in what it depends on. */
void *symbol_near(uintptr_t address, const char *name);
/* In any library, in whatever scope it is. */
void *symbol_anywhere(const char *name);

/* Grows with each dlclose, after which an address may mean something else. */
extern HIDDEN uint32_t modules_unloads;

/* Called after each, if it is set. */
extern void (*loader_after_unload)(void);

/* For caches of what is known about the code at `address`. */
static inline uint64_t code_key(uintptr_t address)
{
    return address ^ ((uint64_t)LOAD(modules_unloads) << 48);
}

/* An address that stands for the module that holds this one; 0 if there is none. */
uintptr_t module_identity(uintptr_t address);
/* A handle on the library that holds `address`, which then stays loaded. */
void *library_hold(const void *address);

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
    X(sched_yield) \
    X(dlclose) \
    X(fopen) \
    X(fopen64) \
    X(execve) \
    X(execv) \
    X(execvp) \
    X(execvpe) \
    X(fexecve) \
    X(exit) \
    X(quick_exit) \
    X(_exit) \
    X(write) \
    X(writev) \
    X(close) \
    X(fclose) \
    X(fwrite) \
    X(fwrite_unlocked) \
    X(fputs) \
    X(fputs_unlocked) \
    X(puts) \
    X(fputc) \
    X(putc) \
    X(perror) \
    X(vfprintf) \
    X(__vfprintf_chk) \
    X(vdprintf) \
    X(__vdprintf_chk) \
    X(fflush)
// clang-format on

enum libc_function {
#define AS_ID(name) LIBC_ID_##name,
    LIBC_FUNCTIONS(AS_ID)
#undef AS_ID
        LIBC_FUNCTION_COUNT
};

extern void *libc_functions[LIBC_FUNCTION_COUNT];
void *libc_functions_find(enum libc_function wanted);

static inline void *libc_function(enum libc_function function)
{
    void *found = LOAD(libc_functions[function]);
    return LIKELY(found) ? found : libc_functions_find(function);
}

#define LIBC(name) ((__typeof__(&(name)))libc_function(LIBC_ID_##name))

bool address_is_ours(uintptr_t address);
/* Not signal-safe. */
bool addresses_share_module(const void *one, const void *other);

#endif
