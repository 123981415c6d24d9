#include "merge/link/classes.h"

#include <stdlib.h>

#include "format/signals.h"
#include "merge/link/threads.h"
#include "merge/symbolize/symbolize.h"
#include "merge/util/map.h"
#include "merge/util/words.h"

struct folding {
    struct map positions; /* 1 + index into `classes` */
    class_list classes;
};

static void fold(struct folding *folding, const struct thread_dump *thread,
                 const struct trace *trace, uint64_t key, enum detail detail)
{
    const char *activity = thread->state.failed ? words("got %s", signal_name(thread->state.failed))
                                                : activity_words(thread, trace, detail);
    void **position = map_place(&folding->positions, key, hash_text(0, activity));
    if (!*position) {
        list_add(folding->classes, {.example = thread,
                                    .trace = *trace,
                                    .activity = activity,
                                    .place = activity_place(thread, trace)});
        *position = (void *)folding->classes.count;
    }
    struct thread_class *class = &folding->classes.items[(size_t)*position - 1];
    rank_set_add(&class->ranks, thread->rank->process.rank);
    if (thread_number(thread) >= 0)
        rank_set_add(&class->thread_numbers, thread_number(thread));
    class->threads++;
    if (thread->state.stack_used > class->stack_used)
        class->stack_used = thread->state.stack_used;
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

struct traced_thread {
    const struct thread_dump *thread;
    struct trace trace;
    uint64_t key;
};

typedef LIST(struct traced_thread) traced_threads;

static class_list fold_all(const traced_threads *threads, enum detail detail)
{
    struct folding folding = {0};
    list_each (each, *threads)
        fold(&folding, each->thread, &each->trace, each->key, detail);
    list_sort(folding.classes, rarest_first);
    return folding.classes;
}

/* Less detail is taken only where it does make fewer classes. */
static class_list fold_within(const traced_threads *threads, size_t most)
{
    class_list best = fold_all(threads, DETAIL_EXACT);
    for (enum detail detail = DETAIL_RELATIVE; detail <= DETAIL_BARE && best.count > most;
         detail++) {
        class_list classes = fold_all(threads, detail);
        if (classes.count < best.count)
            best = classes;
    }
    return best;
}

struct folded_stacks fold_stacks(const struct job *job, const struct rank_set *ranks,
                                 enum view view)
{
    enum { SPLITS_BY_PEER = 3 };
    struct folded_stacks folded = {0};
    struct map distinct = {0};
    traced_threads threads = {0};
    list_each (rank, job->ranks) {
        if (ranks && !rank_set_has(ranks, (*rank)->process.rank))
            continue;
        list_each (thread, (*rank)->threads) {
            enum doing doing = thread_doing(thread);
            bool helper = thread_is_helper(thread) && !thread->state.failed;
            if (doing == DOING_EXITED)
                continue;
            if (view == VIEW_USER &&
                (helper || doing == DOING_IDLE || thread_is_new_worker(thread))) {
                (*(helper ? &folded.helpers : &folded.idle_workers))++;
                continue;
            }
            struct trace trace = trace_of(thread, view);
            uint64_t key = hash_number(trace_hash(&trace), thread_number(thread) < 0);
            list_add(threads, {thread, trace, key});
            *map_place(&distinct, key, 0) = &distinct;
        }
    }
    folded.classes = fold_within(&threads, distinct.count + SPLITS_BY_PEER);
    return folded;
}

static int how_telling(const struct thread_dump *thread)
{
    bool is_openmp = thread_number(thread) >= 0;
    if (thread_is_helper(thread))
        return 0;
    switch (thread_doing(thread)) {
    case DOING_MPI:
    case DOING_POLLING:
        return 5;
    case DOING_WORK:
        return is_openmp ? 4 : 2;
    case DOING_WAIT:
        return thread->state.wait == WAIT_JOIN ? 1 : 3;
    default:
        return 0;
    }
}

class_list fold_activities(const struct job *job, const struct rank_set *ranks, size_t most)
{
    traced_threads threads = {0};
    list_each (rank, job->ranks) {
        if (!rank_set_has(ranks, (*rank)->process.rank))
            continue;
        int best = 1;
        list_each (thread, (*rank)->threads)
            best = how_telling(thread) > best ? how_telling(thread) : best;
        list_each (thread, (*rank)->threads) {
            if (how_telling(thread) != best)
                continue;
            struct trace trace = trace_of(thread, VIEW_USER);
            const struct place *place = activity_place(thread, &trace);
            list_add(threads, {thread, trace, place ? place_hash(0, place) : 0});
            if (!thread_call(thread))
                break;
        }
    }
    return fold_within(&threads, most);
}
