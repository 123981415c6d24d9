/* The place of an address in code. A return address belongs to the next instruction, so `back` is 1
 * for it. */
#ifndef MERGE_SYMBOLIZE_ADDRESSES_H
#define MERGE_SYMBOLIZE_ADDRESSES_H

#include "merge/symbolize/binaries.h"

/* Needs the heap of binaries.h. */
const struct place *offset_place(struct binary *binary, uint64_t offset, uint64_t back);
const struct place *address_place(const struct rank_dump *rank, uint64_t address, uint64_t back);

void addresses_forget(void);

#endif
