#include "merge/util/intern.h"

#include <string.h>

struct value {
    uint64_t prefix;
    size_t size;
    char bytes[];
};

static struct {
    struct heap *heap;
    struct map values;
} table;

static bool is_value(const struct value *value, uint64_t prefix, const void *bytes, size_t size)
{
    return value->prefix == prefix && value->size == size &&
           (size == 0 || memcmp(value->bytes, bytes, size) == 0);
}

uint64_t intern_in(struct map *values, uint64_t prefix, const void *bytes, size_t size)
{
    /* The top bits stay free, for callers that add a flag. */
    uint64_t number = (hash_number(hash_bytes(0, bytes, size), prefix) >> 4) + 1;
    for (const struct value *value; (value = map_get(values, number, 0)); number++)
        if (is_value(value, prefix, bytes, size))
            return number;
    struct value *value = *map_place(values, number, 0) = allocate(sizeof *value + size);
    *value = (struct value){prefix, size};
    if (size)
        memcpy(value->bytes, bytes, size);
    return number;
}

uint64_t intern_bytes(uint64_t prefix, const void *bytes, size_t size)
{
    if (!table.heap)
        table.heap = heap_new();
    struct heap *callers = heap_switch(table.heap);
    uint64_t number = intern_in(&table.values, prefix, bytes, size);
    heap_switch(callers);
    return number;
}

uint64_t intern_number(uint64_t prefix, uint64_t number)
{
    return intern_bytes(prefix, &number, sizeof number);
}

uint64_t intern_text(uint64_t prefix, const char *text)
{
    return intern_bytes(prefix, text, text ? strlen(text) + 1 : 0);
}

void intern_forget(void)
{
    heap_free(table.heap);
    memset(&table, 0, sizeof table);
}
