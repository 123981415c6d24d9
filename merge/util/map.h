/* A hash map from a pair of numbers to a pointer; all zeros is an empty one. */
#ifndef MERGE_UTIL_MAP_H
#define MERGE_UTIL_MAP_H

#include "merge/util/memory.h"

struct map {
    struct map_entry *entries;
    size_t count;
    size_t capacity;
};

void *map_get(const struct map *map, uint64_t first, uint64_t second);
/* The place for that key's value, which is NULL if the key is new. Valid until the next call.
 * It allocates only for a new key. */
void **map_place(struct map *map, uint64_t first, uint64_t second);

uint64_t hash_number(uint64_t hash, uint64_t number);
uint64_t hash_text(uint64_t hash, const char *text); /* accepts NULL */

#endif
