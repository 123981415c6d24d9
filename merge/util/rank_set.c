#include "merge/util/rank_set.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "merge/util/words.h"

enum { SHORT_WIDTH = 28, LONGEST_RANGE = 24 };

/* The first range that ends at `rank` or later. */
static size_t position_of(const struct rank_set *set, int64_t rank)
{
    size_t low = 0;
    for (size_t high = set->ranges.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (set->ranges.items[middle].last < rank)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void rank_set_add_range(struct rank_set *set, int first, int last)
{
    list_reserve(set->ranges, 1);
    struct rank_range *ranges = set->ranges.items;
    size_t start = position_of(set, (int64_t)first - 1);
    size_t end = start;
    for (; end < set->ranges.count && ranges[end].first <= (int64_t)last + 1; end++) {
        first = ranges[end].first < first ? ranges[end].first : first;
        last = ranges[end].last > last ? ranges[end].last : last;
    }
    memmove(&ranges[start + 1], &ranges[end], (set->ranges.count - end) * sizeof *ranges);
    ranges[start] = (struct rank_range){first, last};
    set->ranges.count = set->ranges.count + 1 - (end - start);
}

void rank_set_add(struct rank_set *set, int rank)
{
    struct rank_range *last = set->ranges.count ? list_last(set->ranges) : NULL;
    if (last && rank >= last->first && rank <= (int64_t)last->last + 1) /* as a rule */
        last->last = rank > last->last ? rank : last->last;
    else
        rank_set_add_range(set, rank, rank);
}

/* Of ranges that are in order from `start` on, joins those that touch. */
static void join_ranges(struct rank_set *set, size_t start)
{
    size_t count = start;
    for (size_t i = start; i < set->ranges.count; i++) {
        const struct rank_range range = set->ranges.items[i];
        struct rank_range *last = count ? &set->ranges.items[count - 1] : NULL;
        if (last && range.first <= (int64_t)last->last + 1)
            last->last = range.last > last->last ? range.last : last->last;
        else
            set->ranges.items[count++] = range;
    }
    set->ranges.count = count;
}

/* Merges from the end, so that it costs no more than the ranges that must move. */
void rank_set_add_all(struct rank_set *set, const struct rank_set *other)
{
    const struct rank_range *theirs = other->ranges.items;
    size_t their_count = other->ranges.count;
    if (their_count == 0 || theirs == set->ranges.items)
        return;
    list_reserve(set->ranges, their_count);
    struct rank_range *ours = set->ranges.items;
    size_t our_count = set->ranges.count;
    set->ranges.count += their_count;
    while (their_count > 0) {
        struct rank_range *place = &ours[our_count + their_count - 1];
        bool is_ours = our_count > 0 && ours[our_count - 1].first > theirs[their_count - 1].first;
        *place = is_ours ? ours[--our_count] : theirs[--their_count];
    }
    join_ranges(set, our_count);
}

static int by_first(const void *a, const void *b)
{
    return COMPARE(((const struct rank_range *)a)->first, ((const struct rank_range *)b)->first);
}

void rank_set_settle(struct rank_set *set)
{
    list_sort(set->ranges, by_first);
    join_ranges(set, 0);
}

void rank_set_heap_up(struct rank_set *set, const struct rank_set *other)
{
    if (set->ranges.count + other->ranges.count > set->ranges.capacity) {
        rank_set_settle(set);
        list_reserve(set->ranges, set->ranges.count + other->ranges.count);
    }
    list_each (range, other->ranges)
        list_add(set->ranges, *range);
}

struct rank_set rank_set_common(const struct rank_set *a, const struct rank_set *b)
{
    struct rank_set common = {0};
    list_each (range, a->ranges) {
        for (size_t i = position_of(b, range->first);
             i < b->ranges.count && b->ranges.items[i].first <= range->last; i++) {
            const struct rank_range *other = &b->ranges.items[i];
            list_add(common.ranges, {other->first > range->first ? other->first : range->first,
                                     other->last < range->last ? other->last : range->last});
        }
    }
    return common;
}

struct rank_set rank_set_complement(const struct rank_set *set, int size)
{
    struct rank_set rest = {0};
    int64_t next = 0;
    list_each (range, set->ranges) {
        if (next < range->first && next < size)
            rank_set_add_range(&rest, (int)next, (range->first < size ? range->first : size) - 1);
        next = (int64_t)range->last + 1;
    }
    if (next < size)
        rank_set_add_range(&rest, (int)next, size - 1);
    return rest;
}

bool rank_set_has(const struct rank_set *set, int rank)
{
    size_t position = position_of(set, rank);
    return position < set->ranges.count && set->ranges.items[position].first <= rank;
}

uint64_t rank_set_count(const struct rank_set *set)
{
    uint64_t count = 0;
    list_each (range, set->ranges)
        count += (uint64_t)((int64_t)range->last - range->first + 1);
    return count;
}

static bool read_rank(const char **text, int *rank)
{
    *text += strspn(*text, " ");
    if (!isdigit((unsigned char)**text))
        return false;
    char *end;
    long value = strtol(*text, &end, 10);
    *text = end + strspn(end, " ");
    *rank = (int)(value < INT_MAX ? value : 0);
    return value < INT_MAX;
}

bool rank_set_parse(struct rank_set *set, const char *text)
{
    for (;; text++) {
        int first;
        if (!read_rank(&text, &first))
            return false;
        int last = first;
        if (*text == '-' && (text++, !read_rank(&text, &last) || last < first))
            return false;
        rank_set_add_range(set, first, last);
        if (*text != ',')
            return *text == '\0';
    }
}

const char *rank_set_text(const struct rank_set *set)
{
    char *text = allocate(set->ranges.count * LONGEST_RANGE + 1);
    char *end = text;
    list_each (range, set->ranges) {
        end += snprintf(end, LONGEST_RANGE, "%s%d", end == text ? "" : ",", range->first);
        if (range->last != range->first)
            end += snprintf(end, LONGEST_RANGE / 2, "-%d", range->last);
    }
    return text;
}

const char *rank_set_short(const struct rank_set *set)
{
    const char *text = rank_set_text(set);
    if (strlen(text) <= SHORT_WIDTH)
        return text;
    const char *comma = memrchr(text, ',', LONGEST_RANGE);
    return words("%.*s,... (%" PRIu64 " in all)", (int)(comma - text), text, rank_set_count(set));
}

const char *rank_set_phrase(const struct rank_set *set, const char *noun)
{
    return words("%s%s %s", noun, rank_set_count(set) == 1 ? "" : "s", rank_set_short(set));
}
