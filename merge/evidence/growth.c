#include "merge/evidence/growth.h"

#include <stdlib.h>

#include "merge/read/twins.h"
#include "merge/util/map.h"

enum { LEAST_RISES = 4 };

uint64_t usage_of(const struct usage_sample *sample, enum resource resource)
{
    switch (resource) {
    case RESOURCE_RESIDENT:
        return sample->resident;
    case RESOURCE_ADDRESS_SPACE:
        return sample->address_space;
    case RESOURCE_DESCRIPTORS:
        return sample->descriptors;
    default:
        return sample->threads;
    }
}

/* The comparisons also keep out a NaN. */
static void extend(usage_course *course, const struct usage_sample *sample)
{
    const float longest_run = 1e9F;
    if (sample->seconds > (course->count ? list_last(*course)->seconds : 0) &&
        sample->seconds < longest_run)
        list_add(*course, *sample);
}

usage_course usage_course_of(const struct job *job, const struct rank_dump *rank)
{
    usage_course course = {0};
    extend(&course, &rank->resources.first);
    /* The time that it took to report a failure is no part of the run. */
    struct usage_sample last = rank->resources.last;
    float failed_at = (float)(rank->cause.wall_ns - rank->process.start.wall_ns) / 1e9F;
    if (rank->cause.kind && failed_at > rank->resources.first.seconds && failed_at < last.seconds)
        last.seconds = failed_at;
    const struct rank_dump *full =
        rank->resources.last.threads ? job_full_rank(job, rank->process.rank) : NULL;
    for (size_t i = 0; full && i < full->usage_history.count && i < USAGE_SAMPLES; i++)
        if (full->usage_history.items[i].seconds < last.seconds)
            extend(&course, &full->usage_history.items[i]);
    extend(&course, &last);
    return course;
}

static uint64_t rise(const struct usage_sample *from, const struct usage_sample *to,
                     enum resource resource)
{
    uint64_t before = usage_of(from, resource);
    uint64_t after = usage_of(to, resource);
    return after > before ? after - before : 0;
}

/* The first quarter of a run is taken for its set-up. So is a growth that was over long before the
 * end: filling one large array takes many of the early samples, which lie close together. */
static void judge_steadiness(struct growth *growth, usage_course course, enum resource resource)
{
    const struct usage_sample *start = &course.items[course.count / 4];
    const struct usage_sample *end = list_last(course);
    uint64_t total = rise(start, end, resource);
    uint64_t largest = 0;
    ptrdiff_t rises = 0;
    float last_rise = 0;
    for (const struct usage_sample *at = start; at < end; at++) {
        uint64_t step = rise(at, at + 1, resource);
        bool has_risen = step > total / USAGE_SAMPLES / 8;
        rises += has_risen;
        last_rise = has_risen ? at[1].seconds : last_rise;
        largest = step > largest ? step : largest;
    }
    growth->is_steady = rises >= LEAST_RISES && 3 * rises >= end - start && largest <= total / 2 &&
                        total >= growth->amount / 16 &&
                        3 * (end->seconds - last_rise) <= growth->seconds;
    if (growth->is_steady)
        growth->per_second = (double)total / (end->seconds - start->seconds);
}

struct growth growth_of(const struct job *job, const struct rank_dump *rank, enum resource resource)
{
    usage_course course = usage_course_of(job, rank);
    if (course.count == 0)
        return (struct growth){0};
    const struct usage_sample *first = course.items;
    const struct usage_sample *last = list_last(course);
    struct growth growth = {usage_of(first, resource), usage_of(last, resource),
                            rise(first, last, resource), last->seconds - first->seconds};
    judge_steadiness(&growth, course, resource);
    return growth;
}

static int compare_amounts(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

static uint64_t median(uint64_t *amounts, size_t count)
{
    if (count == 0)
        return 0;
    qsort(amounts, count, sizeof *amounts, compare_amounts);
    return amounts[count / 2];
}

struct others others_than(const struct job *job, const struct rank_dump *rank,
                          enum resource resource)
{
    enum { MOST_COMPARED = 2048 };
    LIST(uint64_t) uses = {0};
    LIST(uint64_t) rises = {0};
    const rank_list sample = job_sample(job, MOST_COMPARED);
    list_each (other, sample) {
        const struct resources *theirs = &(*other)->resources;
        if ((*other)->process.rank == rank->process.rank || !theirs->first.threads)
            continue;
        list_add(uses, usage_of(&theirs->last, resource));
        list_add(rises, rise(&theirs->first, &theirs->last, resource));
    }
    const size_t all = job_count(job);
    return (struct others){all > MOST_COMPARED && uses.count ? all - 1 : uses.count,
                           median(uses.items, uses.count), median(rises.items, rises.count)};
}

static struct holding most_requests(const struct rank_dump *rank)
{
    struct holding largest = {0};
    struct map counts = {0};
    list_each (request, rank->requests) {
        void **count = map_place(&counts, request->site, 1);
        *count = (void *)((uintptr_t)*count + 1);
        if ((uintptr_t)*count > largest.live)
            largest = (struct holding){.site = request->site,
                                       .live = (uint32_t)(uintptr_t)*count,
                                       .forgotten = (rank->process.gaps & GAP_REQUESTS) != 0,
                                       .call = request->call,
                                       .kind = HOLDING_REQUEST};
    }
    return largest;
}

struct holding largest_holding(const struct rank_dump *rank, unsigned kinds)
{
    struct holding largest =
        kinds >> HOLDING_REQUEST & 1 ? most_requests(rank) : (struct holding){0};
    list_each (each, rank->holdings) {
        uint32_t live = each->live > each->strays ? each->live - each->strays : 0;
        if (each->kind >= HOLDING_COMM && each->kind < HOLDING_REQUEST &&
            (kinds >> each->kind & 1) && live > largest.live)
            largest = (struct holding){each->site, live, each->strays, 0, each->call, each->kind};
    }
    return largest;
}
