/* The directive that made a region or task: see symbolize_construct(). */
#ifndef MERGE_SYMBOLIZE_CONSTRUCTS_H
#define MERGE_SYMBOLIZE_CONSTRUCTS_H

#include "merge/symbolize/binaries.h"

/* For a pack: all that a construct with that site or body would ask. Needs the heap of binaries.h.
 */
void constructs_ask_all(const struct rank_dump *rank, const struct module *module,
                        uint64_t address);

void constructs_forget(void);

#endif
