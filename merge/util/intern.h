/* Gives each distinct value a number of its own, so that text and other long keys can be a map's:
 *
 *     map_place(&files, intern_text(0, path), line)
 *
 * Two calls give the same number only if their prefixes and all their bytes are the same. It is
 * never 0. The prefix is any number, such as an earlier answer: that makes a key of several parts.
 * A key with a varying count of parts must start from 0.
 *
 * The number is the value's hash unless that is taken, so processes all but always agree on it.
 * Copies are kept on a heap of their own, so callers may release what they passed. For the main
 * thread only. */
#ifndef MERGE_UTIL_INTERN_H
#define MERGE_UTIL_INTERN_H

#include "merge/util/map.h"

uint64_t intern_number(uint64_t prefix, uint64_t number);
uint64_t intern_bytes(uint64_t prefix, const void *bytes, size_t size);
uint64_t intern_text(uint64_t prefix, const char *text); /* accepts NULL, which is not "" */

/* For values that should not last: the copies go into that map, and on the current heap. */
uint64_t intern_in(struct map *values, uint64_t prefix, const void *bytes, size_t size);

/* Frees the copies. */
void intern_forget(void);

#endif
