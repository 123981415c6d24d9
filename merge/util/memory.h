/* Memory that lasts as long as the command. Running out of it ends the command with a message. */
#ifndef MERGE_UTIL_MEMORY_H
#define MERGE_UTIL_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LENGTH_OF(array) (sizeof(array) / sizeof *(array))

/* Zeroed. */
void *allocate(size_t size);
#define NEW(type) ((type *)allocate(sizeof(type)))
__attribute__((returns_nonnull)) void *duplicate(const void *bytes, size_t size);
/* Frees it early, if it is large enough for that to matter. `size` is what was asked for. */
void discard(void *memory, size_t size);

/* For memory from elsewhere: ends the command likewise if it is NULL. */
__attribute__((returns_nonnull)) void *memory_or_exit(void *memory);

/* Frees all that allocate() and the lists have handed out from the current heap. */
void memory_release_all(void);

/* Frees what was allocated, or grew, since the mark. Nothing that is kept may do so in between. */
void *memory_mark(void);
void memory_release_to(void *mark);

/* For what has a lifetime of its own, and for threads: a heap serves one thread at a time, and a
 * new thread must switch to its own before it allocates. */
struct heap *heap_new(void);
struct heap *heap_current(void);
/* Makes it the current one of this thread, and returns the previous. */
struct heap *heap_switch(struct heap *heap);
void heap_free(struct heap *heap); /* accepts NULL */
/* Ends it, and makes what it holds the current heap's. */
void heap_adopt(struct heap *heap);

/* A growing array; all zeros is an empty one. Adding moves the items. */
#define LIST(type)       \
    struct {             \
        type *items;     \
        size_t count;    \
        size_t capacity; \
    }

void *list_grow(void *items, size_t *capacity, size_t needed, size_t item_size);

#define list_reserve(list, extra)                                                     \
    ((list).items = list_grow((list).items, &(list).capacity, (list).count + (extra), \
                              sizeof(__typeof__(*(list).items))))
#define list_discard(list) \
    discard((list).items, (list).capacity * sizeof(__typeof__(*(list).items)))
#define list_add(list, ...)                             \
    do {                                                \
        __typeof__(*(list).items) added_ = __VA_ARGS__; \
        list_reserve(list, 1);                          \
        (list).items[(list).count++] = added_;          \
    } while (0)
#define list_last(list) (&(list).items[(list).count - 1])
#define list_each(item, list)                            \
    for (__typeof__(*(list).items) *item = (list).items; \
         item && (size_t)(item - (list).items) < (list).count; item++)
#define list_sort(list, compare)                                                         \
    ((list).count > 1                                                                    \
         ? qsort((list).items, (list).count, sizeof(__typeof__(*(list).items)), compare) \
         : (void)0)

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

typedef LIST(const char *) string_list;
typedef LIST(char) byte_list;

#endif
