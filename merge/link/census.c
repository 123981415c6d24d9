#include "merge/link/census.h"

#include <string.h>

#include "merge/link/blockage.h"
#include "merge/link/threads.h"
#include "merge/util/intern.h"

enum { MOST_VARIANTS = 16, MOST_KEYS_KEPT = 1 << 15, SHORT_WORDS = 256 };

bool headcount_is_too_varied(const struct headcount *bare, enum detail detail)
{
    return detail < DETAIL_BARE && bare->figures.variants[detail] > MOST_VARIANTS;
}

void census_taker_free(struct census_taker *taker)
{
    heap_free(taker->heap);
    *taker = (struct census_taker){0};
}

const struct likeness *census_look_at(struct census_taker *taker, const struct thread_dump *thread,
                                      enum view view)
{
    if (taker->likenesses.keys.count > MOST_KEYS_KEPT)
        census_taker_free(taker);
    if (!taker->heap)
        taker->heap = heap_new();
    struct heap *callers = heap_switch(taker->heap);
    const struct likeness *likeness = likeness_of(&taker->likenesses, thread, view);
    heap_switch(callers);
    return likeness;
}

static uint64_t key_in_family(const struct headcount_figures *figures)
{
    return figures->words << 2 | figures->detail;
}

static struct headcount *find(const struct census *census, const struct headcount_figures *like)
{
    size_t position = (size_t)map_get(&census->positions, like->family, key_in_family(like));
    return position ? &census->counts.items[position - 1] : NULL;
}

const struct headcount *census_find(const struct census *census, const struct headcount *like)
{
    return find(census, &like->figures);
}

static struct headcount *bare_of(const struct census *census, uint64_t family)
{
    return find(census, &(struct headcount_figures){.family = family, .detail = DETAIL_BARE});
}

static void add_figures(struct headcount_figures *sum, const struct headcount_figures *more)
{
    if (more->first_rank < sum->first_rank) {
        sum->first_rank = more->first_rank;
        sum->first_thread = more->first_thread;
    }
    sum->threads += more->threads;
    if (more->stack_used > sum->stack_used)
        sum->stack_used = more->stack_used;
    if (!more->has_cpu_share)
        return;
    if (!sum->has_cpu_share || more->least_cpu_share < sum->least_cpu_share)
        sum->least_cpu_share = more->least_cpu_share;
    if (more->most_cpu_share > sum->most_cpu_share)
        sum->most_cpu_share = more->most_cpu_share;
    sum->has_cpu_share = true;
}

/* A family's bare count comes first. NULL for a variant too many. */
static struct headcount *count_in(struct census *census, const struct headcount_figures *figures)
{
    struct headcount *count = find(census, figures);
    if (count) {
        add_figures(&count->figures, figures);
        return count;
    }
    const enum detail detail = figures->detail;
    struct headcount *bare = detail < DETAIL_BARE ? bare_of(census, figures->family) : NULL;
    if (bare && ++bare->figures.variants[detail] > MOST_VARIANTS)
        return NULL;
    list_add(census->counts, {*figures});
    *map_place(&census->positions, figures->family, key_in_family(figures)) =
        (void *)census->counts.count;
    count = list_last(census->counts);
    memset(count->figures.variants, 0, sizeof count->figures.variants);
    return count;
}

void census_join(struct census *census, const struct census *other)
{
    census->idle_workers += other->idle_workers;
    census->helpers += other->helpers;
    list_each (theirs, other->counts) {
        struct headcount *ours = count_in(census, &theirs->figures);
        if (!ours)
            continue;
        rank_set_heap_up(&ours->ranks, &theirs->ranks);
        rank_set_add_all(&ours->thread_numbers, &theirs->thread_numbers);
        for (enum detail detail = DETAIL_EXACT; detail < DETAIL_BARE; detail++)
            if (headcount_is_too_varied(theirs, detail))
                ours->figures.variants[detail] = theirs->figures.variants[detail];
    }
}

void census_settle(struct census *census)
{
    list_each (count, census->counts)
        rank_set_settle(&count->ranks);
}

struct member {
    const struct thread_dump *thread;
    const struct likeness *likeness;
    uint64_t look;
};

static void count_member(struct census *census, const struct member *member,
                         const struct headcount_figures *figures)
{
    struct headcount *count = count_in(census, figures);
    if (!count)
        return;
    rank_set_add(&count->ranks, figures->first_rank);
    if (thread_number(member->thread) >= 0)
        rank_set_add(&count->thread_numbers, thread_number(member->thread));
}

/* The words are made for every thread, and so must leave no memory behind. */
static uint64_t words_number(struct census *census, const struct member *member, enum detail detail)
{
    char copy[SHORT_WORDS];
    void *mark = memory_mark();
    const char *text = signal_or_activity_words(member->thread, &member->likeness->top, detail);
    size_t size = strlen(text) + 1;
    if (size <= sizeof copy) {
        text = memcpy(copy, text, size);
        memory_release_to(mark);
    }
    return intern_in(&census->texts, 0, text, size);
}

static void add_member(struct census *census, struct member member, enum doing doing)
{
    const struct thread_dump *thread = member.thread;
    double share = thread_cpu_share(thread);
    struct headcount_figures figures = {.look = member.look,
                                        .detail = DETAIL_BARE,
                                        .is_in_any_detail =
                                            doing == DOING_WAIT && !thread->state.failed,
                                        .has_cpu_share = share >= 0,
                                        .first_rank = thread->rank->process.rank,
                                        .first_thread = thread->state.id,
                                        .threads = 1,
                                        .stack_used = thread->state.stack_used,
                                        .least_cpu_share = share >= 0 ? share : 0,
                                        .most_cpu_share = share >= 0 ? share : 0};
    const uint64_t bare_words =
        figures.is_in_any_detail ? thread->state.wait : words_number(census, &member, DETAIL_BARE);
    const uint64_t family[] = {member.look, bare_words};
    figures.family = intern_in(&census->texts, 1, family, sizeof family);
    count_member(census, &member, &figures);
    if (figures.is_in_any_detail)
        return;
    bool has_details = thread_call(thread) || thread_blockage(thread);
    for (figures.detail = DETAIL_EXACT; figures.detail < DETAIL_BARE; figures.detail++) {
        if (headcount_is_too_varied(bare_of(census, figures.family), figures.detail))
            continue;
        figures.words = has_details ? words_number(census, &member, figures.detail) : bare_words;
        count_member(census, &member, &figures);
    }
}

static void add_stacks(struct census *census, const struct rank_dump *rank, enum view view,
                       struct census_taker *taker)
{
    list_each (thread, rank->threads) {
        enum doing doing = thread_doing(thread);
        bool helper = thread_is_helper(thread) && !thread->state.failed;
        if (doing == DOING_EXITED)
            continue;
        if (view == VIEW_USER && (helper || doing == DOING_IDLE || thread_is_new_worker(thread))) {
            (*(helper ? &census->helpers : &census->idle_workers))++;
            continue;
        }
        const struct likeness *likeness = census_look_at(taker, thread, view);
        uint64_t look = likeness->id << 1 | (thread_number(thread) < 0);
        add_member(census, (struct member){thread, likeness, look}, doing);
    }
}

enum { IN_MPI = 5 };

static int how_telling(const struct thread_dump *thread)
{
    bool is_openmp = thread_number(thread) >= 0;
    if (thread_is_helper(thread))
        return 0;
    switch (thread_doing(thread)) {
    case DOING_MPI:
    case DOING_POLLING:
        return IN_MPI;
    case DOING_WORK:
        return is_openmp ? 4 : 2;
    case DOING_WAIT:
        return thread->state.wait == WAIT_JOIN ? 1 : 3;
    default:
        return 0;
    }
}

static void add_activity(struct census *census, const struct rank_dump *rank,
                         struct census_taker *taker)
{
    int best = 1;
    for (size_t i = 0; best < IN_MPI && i < rank->threads.count; i++) {
        int telling = how_telling(&rank->threads.items[i]);
        best = telling > best ? telling : best;
    }
    list_each (thread, rank->threads) {
        if (how_telling(thread) != best)
            continue;
        const struct likeness *likeness = census_look_at(taker, thread, VIEW_USER);
        uint64_t look = place_id(activity_place(thread, &likeness->top));
        add_member(census, (struct member){thread, likeness, look}, thread_doing(thread));
        if (!thread_call(thread))
            break;
    }
}

void census_add(struct census *census, enum census_kind kind, const struct rank_dump *rank,
                struct census_taker *taker)
{
    if (kind == CENSUS_ACTIVITIES)
        add_activity(census, rank, taker);
    else
        add_stacks(census, rank, (enum view)kind, taker);
}
