#include "merge/util/map.h"

#include <string.h>

struct map_entry {
    uint64_t first;
    uint64_t second;
    void *value;
};

/* In four lanes, which the processor works on at once. */
uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
    uint64_t lanes[4] = {hash, size, 1, 2};
    const char *next = bytes;
    for (; size >= sizeof lanes; size -= sizeof lanes) {
#pragma GCC unroll 4
        for (size_t i = 0; i < LENGTH_OF(lanes); i++, next += sizeof *lanes) {
            uint64_t word;
            memcpy(&word, next, sizeof word);
            word = (lanes[i] ^ word) * 0xd6e8feb86659fd93;
            lanes[i] = word ^ (word >> 29);
        }
    }
    uint64_t rest[LENGTH_OF(lanes)] = {0};
    if (size)
        memcpy(rest, next, size);
    for (size_t i = 0; i < LENGTH_OF(lanes); i++)
        hash = hash_number(hash_number(hash, lanes[i]), rest[i]);
    return hash;
}

uint64_t hash_text(uint64_t hash, const char *text)
{
    for (; text && *text; text++)
        hash = (hash ^ (unsigned char)*text) * 0x100000001b3;
    return hash_number(hash, text != NULL);
}

static struct map_entry *find(const struct map *map, uint64_t first, uint64_t second)
{
    for (size_t i = hash_number(first, second);; i++) {
        struct map_entry *entry = &map->entries[i & (map->capacity - 1)];
        if (!entry->value || (entry->first == first && entry->second == second))
            return entry;
    }
}

void *map_get(const struct map *map, uint64_t first, uint64_t second)
{
    return map->capacity ? find(map, first, second)->value : NULL;
}

void **map_place(struct map *map, uint64_t first, uint64_t second)
{
    struct map_entry *entry = map->capacity ? find(map, first, second) : NULL;
    if (entry && entry->value)
        return &entry->value;
    if (!entry || 2 * (map->count + 1) > map->capacity) {
        struct map old = *map;
        map->capacity = old.capacity ? 2 * old.capacity : 16;
        map->entries = allocate(map->capacity * sizeof *map->entries);
        for (size_t i = 0; i < old.capacity; i++)
            if (old.entries[i].value)
                *find(map, old.entries[i].first, old.entries[i].second) = old.entries[i];
        map_clear(&old);
        entry = find(map, first, second);
    }
    map->count++;
    entry->first = first;
    entry->second = second;
    return &entry->value;
}

bool map_add_key(struct map *map, uint64_t first, uint64_t second)
{
    void **place = map_place(map, first, second);
    bool is_new = !*place;
    *place = map;
    return is_new;
}

void map_clear(struct map *map)
{
    discard(map->entries, map->capacity * sizeof *map->entries);
    *map = (struct map){0};
}
