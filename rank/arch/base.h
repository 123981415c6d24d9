/* What every file of the library uses. */
#ifndef RANK_ARCH_BASE_H
#define RANK_ARCH_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "rank/arch/pages.h"

#define EXPORT __attribute__((visibility("default")))
#define HIDDEN __attribute__((visibility("hidden"))) /* spares a hot variable one indirection */
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define COLD __attribute__((cold, noinline))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define LENGTH_OF(array) (sizeof(array) / sizeof *(array))

/* The other models may allocate on first use, which a signal handler cannot afford. */
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

/* The record's fields are plain types, so that dumps can reuse them. */
#define LOAD(field) __atomic_load_n(&(field), __ATOMIC_ACQUIRE)
#define PEEK(field) __atomic_load_n(&(field), __ATOMIC_RELAXED) /* orders nothing */
#define STORE(field, value) __atomic_store_n(&(field), (value), __ATOMIC_RELEASE)
#define SWAP(field, value) __atomic_exchange_n(&(field), (value), __ATOMIC_ACQ_REL)
#define ADD(field, amount) __atomic_add_fetch(&(field), (amount), __ATOMIC_ACQ_REL)
#define SUBTRACT(field, amount) __atomic_sub_fetch(&(field), (amount), __ATOMIC_ACQ_REL)
#define REPLACE(field, expected, value) __sync_bool_compare_and_swap(&(field), (expected), (value))

#define RETURN_ADDRESS ((uintptr_t)__builtin_return_address(0))

struct address_range {
    uintptr_t start;
    uintptr_t end;
};

static inline bool is_within(uintptr_t pc, struct address_range range)
{
    return pc - range.start < range.end - range.start;
}

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* Its high bits are the well-mixed ones. */
static inline uint64_t hash_word(uint64_t word)
{
    return word * 0x9e3779b97f4a7c15;
}

/* For the hot path's tables: one multiplication by an immediate, of the low half alone. */
static inline uint32_t hash_index(uint64_t word, unsigned bits)
{
    return (uint32_t)word * 0x9e3779b1U >> (32 - bits);
}

static inline uint64_t hash_combine(uint64_t hash, uint64_t word)
{
    hash = hash_word((hash ^ (hash >> 29)) + word + 1);
    return hash_word(hash ^ (hash >> 32));
}

/* Raises *word to `value`; true if that changed it. */
static inline bool raise_to(uint32_t *word, uint32_t value)
{
    for (uint32_t seen = LOAD(*word); seen < value; seen = LOAD(*word))
        if (REPLACE(*word, seen, value))
            return true;
    return false;
}

/* An entry of a cache that threads share without a lock: a torn pair fails the check. */
struct cached_word {
    uint64_t check;
    uint64_t value;
};

static inline bool cached_get(const struct cached_word *entry, uint64_t key, uint64_t *value)
{
    *value = PEEK(entry->value);
    return (PEEK(entry->check) ^ hash_word(*value)) == key;
}

static inline void cached_copy(struct cached_word *entry, const struct cached_word *from)
{
    STORE(entry->value, PEEK(from->value));
    STORE(entry->check, PEEK(from->check));
}

static inline void cached_put(struct cached_word *entry, uint64_t key, uint64_t value)
{
    __atomic_store_n(&entry->value, value, __ATOMIC_RELAXED);
    __atomic_store_n(&entry->check, key ^ hash_word(value), __ATOMIC_RELAXED);
}

#endif
