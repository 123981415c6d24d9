#include "merge/util/memory.h"

#include <stdio.h>
#include <stdlib.h>

/* Each block is malloc's own, so that the sanitizers still see its bounds. */
struct block {
    _Alignas(16) struct block *previous;
    struct block *next;
};

static struct block blocks = {&blocks, &blocks};

static void *link_in(struct block *block)
{
    if (!block) {
        fputs("hybrid: out of memory\n", stderr);
        exit(1);
    }
    *block = (struct block){&blocks, blocks.next};
    blocks.next->previous = block;
    blocks.next = block;
    return block + 1;
}

void *allocate(size_t size)
{
    return link_in(calloc(1, sizeof(struct block) + size));
}

void *list_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    if (needed <= *capacity)
        return items;
    *capacity = needed > 2 * *capacity ? needed : 2 * *capacity;
    struct block *block = items ? (struct block *)items - 1 : NULL;
    if (block) {
        block->previous->next = block->next;
        block->next->previous = block->previous;
    }
    return link_in(realloc(block, sizeof *block + *capacity * item_size));
}

static void release_up_to(struct block *kept)
{
    for (struct block *block = blocks.next, *next; block != kept; block = next) {
        next = block->next;
        free(block);
    }
    blocks.next = kept;
    kept->previous = &blocks;
}

void *memory_mark(void)
{
    return allocate(0);
}

void memory_release_to(void *mark)
{
    release_up_to(((struct block *)mark - 1)->next);
}

void memory_release_all(void)
{
    release_up_to(&blocks);
}
