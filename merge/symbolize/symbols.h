/* An ELF file's function symbols, sorted for look-ups. */
#ifndef MERGE_SYMBOLIZE_SYMBOLS_H
#define MERGE_SYMBOLIZE_SYMBOLS_H

#include <elfutils/libdwfl.h>

#include "merge/util/memory.h"

struct symbol {
    uint64_t start;
    uint64_t size;
    const char *name;
    bool exported;
};

typedef LIST(struct symbol) symbol_list;

symbol_list symbols_read(Dwfl_Module *module);

/* The last that starts at `address` or before; it need not reach that far. */
const struct symbol *symbols_before(const symbol_list *symbols, uint64_t address);

/* Where the direct call that returns to `address` goes; 0 if there is no such call. */
uint64_t symbols_call_target(Dwfl_Module *module, uint64_t address);

#endif
