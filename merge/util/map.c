#include "merge/util/map.h"

struct map_entry {
    uint64_t first;
    uint64_t second;
    void *value;
};

uint64_t hash_number(uint64_t hash, uint64_t number)
{
    hash = (hash ^ (hash >> 31) ^ 0x51) * 0x9e3779b97f4a7c15 + number;
    hash = (hash ^ (hash >> 32)) * 0xd6e8feb86659fd93;
    return hash ^ (hash >> 32);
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
    if (map_get(map, first, second))
        return &find(map, first, second)->value;
    if (2 * (map->count + 1) > map->capacity) {
        struct map old = *map;
        map->capacity = old.capacity ? 4 * old.capacity : 16;
        map->entries = allocate(map->capacity * sizeof *map->entries);
        for (size_t i = 0; i < old.capacity; i++)
            if (old.entries[i].value)
                *find(map, old.entries[i].first, old.entries[i].second) = old.entries[i];
    }
    struct map_entry *entry = find(map, first, second);
    map->count++;
    entry->first = first;
    entry->second = second;
    return &entry->value;
}
