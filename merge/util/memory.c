#include "merge/util/memory.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#ifdef __has_feature
#if __has_feature(address_sanitizer) && !defined __SANITIZE_ADDRESS__
#define __SANITIZE_ADDRESS__
#endif
#endif

/* Small things are cut from chunks. Under AddressSanitizer each is malloc's own, with bounds. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#define IS_LARGE(size) ((void)(size), true)
#define CLOSE_GAP(block) ASAN_POISON_MEMORY_REGION((block)->gap, sizeof(block)->gap)
#define OPEN_GAP(block) ASAN_UNPOISON_MEMORY_REGION((block)->gap, sizeof(block)->gap)
#else
#define IS_LARGE(size) ((size) > 32768)
#define CLOSE_GAP(block) ((void)0)
#define OPEN_GAP(block) ((void)0)
#endif

enum { CHUNK_SIZE = 2 << 20, ALIGNMENT = 8 };

struct block {
    _Alignas(16) struct block *newer;
    struct block *older;
    uint64_t serial;
    bool is_chunk;
#ifdef __SANITIZE_ADDRESS__
    _Alignas(16) char gap[32]; /* or an index below 0 would land in this header, unseen */
#endif
};

struct heap {
    struct block ring; /* its `older` is the newest block; its serial is the last one given */
    char *next;        /* what is left of the newest chunk */
    size_t room;
    struct block *spare; /* a chunk, so that scratch work in a loop makes no system call */
};

struct mark {
    uint64_t serial;
    char *next;
    size_t room;
};

static struct heap first_heap = {.ring = {&first_heap.ring, &first_heap.ring}};
static _Thread_local struct heap *current = &first_heap;

/* Of heaps that have ended, since some work takes a new heap for each rank. */
static _Thread_local struct block *free_chunks[2];

/* Once a large block has been freed, glibc would take others of its size from the process's heap,
 * where what growing lists leave behind is never given back. */
__attribute__((constructor)) static void give_large_blocks_back(void)
{
    mallopt(M_MMAP_THRESHOLD, 512 << 10);
}

void *memory_or_exit(void *memory)
{
    if (!memory) {
        fputs("hybrid: out of memory\n", stderr);
        exit(1);
    }
    return memory;
}

static void *link_in(struct block *block, bool is_chunk)
{
    struct block *ring = &current->ring;
    *block = (struct block){ring, ring->older, ++ring->serial, is_chunk};
    ring->older->newer = block;
    ring->older = block;
    CLOSE_GAP(block);
    return block + 1;
}

static struct block *link_out(struct block *block)
{
    block->newer->older = block->older;
    block->older->newer = block->newer;
    OPEN_GAP(block);
    return block;
}

/* A heap that has filled one chunk will fill many, and faults cost more than the work on small
 * pages. The size is that of a huge page, which needs the same alignment. */
static struct block *new_chunk(bool wants_huge_page)
{
    for (size_t i = 0; i < LENGTH_OF(free_chunks); i++) {
        struct block *chunk = free_chunks[i];
        free_chunks[i] = NULL;
        if (chunk)
            return chunk;
    }
    size_t mapped = 2 * CHUNK_SIZE;
    char *start = mmap(NULL, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memory_or_exit(start == MAP_FAILED ? NULL : start);
    char *chunk = start + -(uintptr_t)start % CHUNK_SIZE;
    if (chunk > start)
        munmap(start, (size_t)(chunk - start));
    munmap(chunk + CHUNK_SIZE, (size_t)(start + mapped - (chunk + CHUNK_SIZE)));
    if (wants_huge_page)
        madvise(chunk, CHUNK_SIZE, MADV_HUGEPAGE);
    return (struct block *)chunk;
}

static size_t aligned(size_t size)
{
    return size ? (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1) : ALIGNMENT;
}

static void *allocate_unset(size_t size)
{
    struct heap *heap = current;
    if (IS_LARGE(size))
        return link_in(memory_or_exit(malloc(sizeof(struct block) + size)), false);
    size = aligned(size);
    if (heap->room < size) {
        heap->next = link_in(heap->spare ? heap->spare : new_chunk(heap->next != NULL), true);
        heap->room = CHUNK_SIZE - sizeof(struct block);
        heap->spare = NULL;
    }
    heap->next += size;
    heap->room -= size;
    return heap->next - size;
}

void *allocate(size_t size)
{
    if (IS_LARGE(size))
        return link_in(memory_or_exit(calloc(1, sizeof(struct block) + size)), false);
    return memset(allocate_unset(size), 0, size);
}

void *duplicate(const void *bytes, size_t size)
{
    return memcpy(allocate_unset(size), bytes, size);
}

void discard(void *memory, size_t size)
{
    if (memory && IS_LARGE(size))
        free(link_out((struct block *)memory - 1));
}

void *list_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    if (needed <= *capacity)
        return items;
    size_t before = *capacity * item_size;
    *capacity = needed > 2 * *capacity ? needed : 2 * *capacity;
    size_t size = *capacity * item_size;
    if (items && IS_LARGE(before)) {
        struct block *block = link_out((struct block *)items - 1);
        return link_in(memory_or_exit(realloc(block, sizeof *block + size)), false);
    }
    if (items && !IS_LARGE(size) && (char *)items + aligned(before) == current->next) {
        current->next = items; /* it was the last, so it can grow where it is */
        current->room += aligned(before);
    }
    void *grown = allocate_unset(size);
    return items && grown != items ? memcpy(grown, items, before) : grown;
}

static void release_after(struct heap *heap, struct mark mark)
{
    struct block *block = heap->ring.older;
    for (struct block *older; block != &heap->ring && block->serial > mark.serial; block = older) {
        older = block->older;
        if (!block->is_chunk)
            free(block);
        else if (heap->spare)
            munmap(block, CHUNK_SIZE);
        else
            heap->spare = block;
    }
    heap->ring.older = block;
    block->newer = &heap->ring;
    heap->next = mark.next;
    heap->room = mark.room;
}

void *memory_mark(void)
{
    struct mark mark = {current->ring.serial, current->next, current->room};
    return duplicate(&mark, sizeof mark);
}

void memory_release_to(void *mark)
{
    release_after(current, *(struct mark *)mark);
}

void memory_release_all(void)
{
    release_after(current, (struct mark){0});
}

struct heap *heap_new(void)
{
    struct heap *heap = memory_or_exit(calloc(1, sizeof *heap));
    heap->ring.newer = heap->ring.older = &heap->ring;
    return heap;
}

struct heap *heap_current(void)
{
    return current;
}

struct heap *heap_switch(struct heap *heap)
{
    struct heap *previous = current;
    current = heap;
    return previous;
}

void heap_free(struct heap *heap)
{
    if (!heap)
        return;
    release_after(heap, (struct mark){0});
    for (size_t i = 0; heap->spare && i < LENGTH_OF(free_chunks); i++) {
        if (!free_chunks[i]) {
            free_chunks[i] = heap->spare;
            heap->spare = NULL;
        }
    }
    if (heap->spare)
        munmap(heap->spare, CHUNK_SIZE);
    free(heap);
}

void heap_adopt(struct heap *heap)
{
    while (heap->ring.newer != &heap->ring) {
        struct block *oldest = link_out(heap->ring.newer);
        link_in(oldest, oldest->is_chunk);
    }
    heap_free(heap);
}
