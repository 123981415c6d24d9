/* The record's list of loaded executables and libraries. Async-signal-safe. */
#ifndef RANK_MODULES_H
#define RANK_MODULES_H

#include "format/record.h"
#include "rank/base.h"

void modules_refresh(void);

/* NULL if no module held that address at the last refresh. */
const struct module *module_at(uintptr_t address);
/* Refreshes first if that helps. */
const struct module *module_search(uintptr_t address);
const char *module_path(const struct module *module);

/* Grows with each dlclose, after which an address may mean something else. */
extern uint32_t modules_unloads;

/* For caches of what is known about the code at `address`. */
static inline uint64_t code_key(uintptr_t address)
{
    return address ^ ((uint64_t)LOAD(modules_unloads) << 48);
}

#endif
