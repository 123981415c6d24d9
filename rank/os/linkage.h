/* Reads and changes what the loader has bound. Not signal-safe. */
#ifndef RANK_OS_LINKAGE_H
#define RANK_OS_LINKAGE_H

#include "rank/arch/base.h"

/* A module's reference to a symbol of another. */
struct import {
    const char *name;
    bool is_weak;
    uintptr_t value;
};

/* Visits those of all other modules, and binds each to what `visit` returns. It runs under a
 * lock of the loader, and so must not call dlopen() or dlsym(). */
typedef uintptr_t import_visitor(const struct import *import, void *context);
void imports_each(import_visitor *visit, void *context);
/* Only those that are bound to us, which spares reading the other symbols. */
void imports_of_ours_each(import_visitor *visit, void *context);
/* All imports, and a module's references to its own symbols, as libc's to free(). */
void references_each(import_visitor *visit, void *context);

/* Binds the imports of that name to the function, unless that is NULL or they are. The list ends
 * with a NULL name. */
struct stand_in {
    const char *name;
    void *function;
};
void imports_redirect(const struct stand_in *list);

/* What the loader puts in `slot`, by name; or NULL. `start` is where the module's file begins. */
const char *import_name_at(uintptr_t start, uintptr_t bias, uintptr_t slot);

/* A weak reference that only we have satisfied becomes null, as it would be without us. */
void imports_clear_weak(void);

/* Exports `function` as `name`, in such a way that no lookup finds it until export_wake(). */
#if __has_attribute(symver)
#define DORMANT(function, name) \
    __typeof__(function) function __attribute__((symver(#name "@HYBRID_DORMANT")));
#else
#define DORMANT(function, name) __asm__(".symver " #function ", " #name "@HYBRID_DORMANT");
#endif

/* Gives the function, or NULL if it stays dormant. */
void *export_wake(const char *name);
/* The same for each name of a list, whose functions it fills in. */
void exports_wake(struct stand_in *list);

#endif
