/* Folds the threads whose stacks are alike into rows. */
#include <stdlib.h>
#include <string.h>

#include "merge/link/threads.h"
#include "merge/read/twins.h"
#include "merge/render/stacks.h"
#include "merge/util/intern.h"
#include "merge/util/map.h"
#include "merge/util/words.h"

/* Main threads, then workers, other pthreads and MPI's. */
static int order_of(const struct thread_dump *thread)
{
    enum thread_role role = thread->state.role;
    return role == ROLE_MAIN ? 0 : role == ROLE_OPENMP ? 1 : thread_is_helper(thread) ? 3 : 2;
}

static const char *category_of(const struct stack_use *use)
{
    if (use->critical)
        return use->overflowed ? "OVERFLOW" : "critical";
    return stack_has_grown(&use->thread->state) ? "normal, grown" : "normal";
}

static const char *size_of(const struct stack_use *use)
{
    return use->size                     ? words_bytes(use->size)
           : use->source == STACK_ULIMIT ? "unlimited"
                                         : "unknown";
}

static int by_order(const void *a, const void *b)
{
    const struct stack_use *x = &((const struct stack_row *)a)->fullest;
    const struct stack_use *y = &((const struct stack_row *)b)->fullest;
    int order = COMPARE(order_of(x->thread), order_of(y->thread));
    order = order ? order : COMPARE(y->used, x->used);
    return order ? order : COMPARE(x->thread->state.id, y->thread->state.id);
}

static const char *deepest_words(const struct stack_use *use)
{
    const struct place *place = stack_deepest(use).place;
    if (!place)
        return "";
    return words_join(place->function ? place_name(place) : NULL, " ", place_where(place));
}

static void fill_cells(struct stack_row *row)
{
    static const char *const kinds[] = {"main", "OpenMP", "pthread", "MPI's"};
    const struct stack_use *use = &row->fullest;
    const struct thread_state *state = &use->thread->state;
    int order = order_of(use->thread);
    const char *used = words_bytes(use->used);
    const char *origin = stack_origin(use);
    if (use->overflowed)
        used = words(">= %s", used);
    else if (use->used <= state->stack_floor)
        used = words("<= %s", used);
    else if (row->least_used < use->used / 2)
        used = words("%s to %s", words_bytes(row->least_used), used);
    const char *cells[STACK_COLUMNS] = {
        rank_set_short(&row->ranks),
        words("%s%s", words_join(kinds[order], " ", order ? rank_set_short(&row->numbers) : NULL),
              state->life == THREAD_EXITED ? ", exited" : ""),
        size_of(use),
        used,
        use->size ? words("%lu%%", use->used * 100 / use->size) : "",
        category_of(use),
        origin ? origin : "",
        deepest_words(use)};
    memcpy(row->cells, cells, sizeof cells);
}

struct folding {
    const struct job *job;
    const struct rank_set *ranks;
    stack_rows rows;
    struct map positions; /* 1 + index into `rows` */
    bool each_thread;
};

static void fold(struct folding *folding, const struct thread_dump *thread)
{
    struct stack_use use = stack_use_of(thread);
    uint64_t likeness =
        intern_text((uint64_t)use.source << 32 | thread->state.life, category_of(&use));
    void *mark = memory_mark();
    likeness = intern_text(likeness, size_of(&use));
    memory_release_to(mark);
    void **position =
        map_place(&folding->positions, likeness,
                  folding->each_thread ? thread->state.id : (uint64_t)order_of(thread));
    if (!*position) {
        list_add(folding->rows, {.fullest = use, .least_used = use.used});
        *position = (void *)folding->rows.count;
    }
    struct stack_row *row = &folding->rows.items[(size_t)*position - 1];
    row->fullest = use.used > row->fullest.used ? use : row->fullest;
    row->least_used = use.used < row->least_used ? use.used : row->least_used;
    rank_set_add(&row->ranks, thread->rank->process.rank);
    if (!folding->ranks)
        rank_set_add_all(&row->ranks, twins_of(folding->job, thread->rank->process.rank));
    rank_set_add(&row->numbers, thread_number(thread) >= 0 ? thread_number(thread)
                                                           : (int)(thread->state.id % MOST_RANKS));
}

stack_rows stack_rows_of(const struct job *job, const struct rank_set *ranks, bool each_thread)
{
    struct folding folding = {job, ranks, .each_thread = each_thread};
    list_each (rank, job->ranks)
        if (!ranks || rank_set_has(ranks, (*rank)->process.rank))
            list_each (thread, (*rank)->threads)
                fold(&folding, thread);
    list_sort(folding.rows, by_order);
    list_each (row, folding.rows)
        fill_cells(row);
    return folding.rows;
}
