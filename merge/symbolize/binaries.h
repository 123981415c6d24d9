/* What is known of each binary, once for all ranks: from its file, or from the answers in a pack.
 */
#ifndef MERGE_SYMBOLIZE_BINARIES_H
#define MERGE_SYMBOLIZE_BINARIES_H

#include "merge/read/rank_dump.h"
#include "merge/symbolize/answers.h"
#include "merge/symbolize/debug_info.h"
#include "merge/symbolize/declarations.h"
#include "merge/symbolize/symbols.h"
#include "merge/util/map.h"

struct binary {
    const char *name;
    const char *package;
    enum library library;
    Dwfl_Module *elf;
    symbol_list symbols;
    struct debug_info *debug_info;
    struct map places;
    struct map globals;
    struct map declarations;
    declaration_list statics;
    struct answers answers;
    struct map fully_asked;
};

/* All that is remembered has a heap of its own, so that callers may release what they allocate
 * around a look-up. Returns theirs. */
struct heap *binaries_enter_heap(void);

/* These two need that heap. */
struct binary *binary_of(const struct rank_dump *rank, const struct module *module);
/* For a file that is known to be the one that runs. */
struct binary *binary_at_path(const char *path);

/* Frees the heap too. */
void binaries_forget(void);

#endif
