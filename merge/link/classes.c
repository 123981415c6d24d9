#include "merge/link/classes.h"

#include <stdlib.h>

#include "merge/link/census.h"
#include "merge/read/twins.h"

struct folding {
    const struct job *job;
    const struct rank_set *ranks; /* NULL for all */
    enum census_kind kind;
    enum view view;
    struct census_taker taker;
    const struct census *census;
};

static const struct census *census_of_held_ranks(struct folding *folding)
{
    struct census *census = NEW(struct census);
    list_each (rank, folding->job->ranks)
        if (!folding->ranks || rank_set_has(folding->ranks, (*rank)->process.rank))
            census_add(census, folding->kind, *rank, &folding->taker);
    return census;
}

static bool is_wanted(const struct folding *folding, const struct headcount *count,
                      enum detail detail)
{
    return (count->figures.detail == detail || count->figures.is_in_any_detail) &&
           (!folding->ranks || rank_set_common(&count->ranks, folding->ranks).ranges.count);
}

static size_t count_classes(const struct folding *folding, enum detail detail)
{
    size_t classes = 0;
    void *mark = memory_mark();
    list_each (count, folding->census->counts) {
        if (headcount_is_too_varied(count, detail) && is_wanted(folding, count, DETAIL_BARE)) {
            classes = SIZE_MAX;
            break;
        }
        classes += is_wanted(folding, count, detail);
    }
    memory_release_to(mark);
    return classes;
}

/* Less detail is taken only where it does make fewer classes. */
static enum detail most_detail_within(const struct folding *folding, size_t most)
{
    const size_t exact = count_classes(folding, DETAIL_EXACT);
    const size_t relative = count_classes(folding, DETAIL_RELATIVE);
    if (exact > most && relative > most)
        most = count_classes(folding, DETAIL_BARE);
    return exact <= most ? DETAIL_EXACT : relative <= most ? DETAIL_RELATIVE : DETAIL_BARE;
}

/* NULL if its dump can no longer be read. */
static const struct thread_dump *example_on(struct folding *folding, const struct headcount *count,
                                            int number)
{
    const struct rank_dump *rank = job_any_rank(folding->job, number);
    if (rank && number != count->figures.first_rank) {
        struct census own = {0};
        census_add(&own, folding->kind, rank, &folding->taker);
        count = census_find(&own, count);
    }
    return rank && count ? rank_thread(rank, count->figures.first_thread) : NULL;
}

static int rarest_first(const void *left, const void *right)
{
    const struct thread_class *a = left;
    const struct thread_class *b = right;
    if (rank_set_count(&a->ranks) != rank_set_count(&b->ranks))
        return COMPARE(rank_set_count(&a->ranks), rank_set_count(&b->ranks));
    if (a->example->rank != b->example->rank)
        return COMPARE(a->example->rank->process.rank, b->example->rank->process.rank);
    return COMPARE(a->example->state.id, b->example->state.id);
}

static class_list fold_within(struct folding *folding, size_t most)
{
    class_list classes = {0};
    const enum detail detail = most_detail_within(folding, most);
    list_each (count, folding->census->counts) {
        if (!is_wanted(folding, count, detail))
            continue;
        const struct headcount_figures *figures = &count->figures;
        struct thread_class class = {
            .ranks = folding->ranks ? rank_set_common(&count->ranks, folding->ranks) : count->ranks,
            .thread_numbers = count->thread_numbers,
            .threads = figures->threads,
            .stack_used = figures->stack_used,
            .has_cpu_share = figures->has_cpu_share,
            .least_cpu_share = figures->least_cpu_share,
            .most_cpu_share = figures->most_cpu_share};
        class.example = example_on(folding, count, class.ranks.ranges.items[0].first);
        if (!class.example)
            continue;
        class.activity = signal_or_activity_words(
            class.example, &census_look_at(&folding->taker, class.example, folding->view)->top,
            detail);
        class.trace = trace_of(class.example, folding->view);
        class.place = activity_place(class.example, &class.trace);
        list_add(classes, class);
    }
    census_taker_free(&folding->taker);
    list_sort(classes, rarest_first);
    return classes;
}

struct folded_stacks fold_stacks(const struct job *job, const struct rank_set *ranks,
                                 enum view view)
{
    enum { SPLITS_BY_PEER = 3 };
    struct folding folding = {job, ranks, (enum census_kind)view, view};
    folding.census =
        job->twins && !ranks ? &job->twins->censuses[view] : census_of_held_ranks(&folding);
    struct map looks = {0};
    list_each (count, folding.census->counts)
        map_add_key(&looks, count->figures.look, 0);
    return (struct folded_stacks){fold_within(&folding, looks.count + SPLITS_BY_PEER),
                                  folding.census->idle_workers, folding.census->helpers};
}

class_list fold_activities(const struct job *job, const struct rank_set *ranks, size_t most)
{
    struct folding folding = {job, ranks, CENSUS_ACTIVITIES, VIEW_USER};
    folding.census =
        job->twins ? &job->twins->censuses[CENSUS_ACTIVITIES] : census_of_held_ranks(&folding);
    return fold_within(&folding, most);
}
