/* Threads that are alike share a row; those of a single rank each get their own. */
#include <stdlib.h>
#include <string.h>

#include "merge/link/threads.h"
#include "merge/render/stacks.h"
#include "merge/render/terminal.h"
#include "merge/util/map.h"
#include "merge/util/words.h"

enum { COLUMNS = 8 };

struct row {
    struct stack_use fullest;
    uint64_t least_used;
    struct rank_set ranks;
    struct rank_set numbers;
    const char *cells[COLUMNS];
};

typedef LIST(struct row) row_list;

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
    const struct stack_use *x = &((const struct row *)a)->fullest;
    const struct stack_use *y = &((const struct row *)b)->fullest;
    int order = COMPARE(order_of(x->thread), order_of(y->thread));
    order = order ? order : COMPARE(y->used, x->used);
    return order ? order : COMPARE(x->thread->state.id, y->thread->state.id);
}

static row_list fold(const struct stack_listing *listing, bool each_thread)
{
    row_list rows = {0};
    struct map positions = {0};
    list_each (use, listing->stacks) {
        const struct thread_dump *thread = use->thread;
        uint64_t likeness = hash_text(hash_text(use->source, size_of(use)), category_of(use));
        likeness = hash_number(likeness, thread->state.life);
        void **position = map_place(&positions, likeness,
                                    each_thread ? thread->state.id : (uint64_t)order_of(thread));
        if (!*position) {
            list_add(rows, {.fullest = *use, .least_used = use->used});
            *position = (void *)rows.count;
        }
        struct row *row = &rows.items[(size_t)*position - 1];
        row->fullest = use->used > row->fullest.used ? *use : row->fullest;
        row->least_used = use->used < row->least_used ? use->used : row->least_used;
        rank_set_add(&row->ranks, thread->rank->process.rank);
        rank_set_add(&row->numbers, thread_number(thread) >= 0
                                        ? thread_number(thread)
                                        : (int)(thread->state.id % MOST_RANKS));
    }
    list_sort(rows, by_order);
    return rows;
}

static const char *deepest_words(const struct stack_use *use)
{
    const struct place *place = stack_deepest(use).place;
    if (!place)
        return "";
    return words_join(place->function ? place_name(place) : NULL, " ", place_where(place));
}

static void fill_cells(struct row *row)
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
    const char *cells[COLUMNS] = {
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

static void print_cells(struct terminal terminal, enum style style, const char *const *cells,
                        const int *widths)
{
    static const bool is_number[COLUMNS] = {[2] = true, [3] = true, [4] = true};
    const char *line = "";
    for (int i = 0; i < COLUMNS; i++)
        line = words("%s%*s  ", line, is_number[i] ? widths[i] : -widths[i], cells[i]);
    terminal_line(terminal, style, "%s", line);
}

static void print_table(struct terminal terminal, const row_list *rows)
{
    static const char *const heads[COLUMNS] = {"ranks", "threads",  "size",   "used",
                                               "",      "category", "set by", "deepest place seen"};
    int widths[COLUMNS];
    for (int i = 0; i < COLUMNS; i++)
        widths[i] = (int)strlen(heads[i]);
    list_each (row, *rows) {
        fill_cells(row);
        for (int i = 0; i < COLUMNS; i++)
            if ((int)strlen(row->cells[i]) > widths[i])
                widths[i] = (int)strlen(row->cells[i]);
    }
    print_cells(terminal, STYLE_FAINT, heads, widths);
    list_each (row, *rows)
        print_cells(terminal, row->fullest.critical ? STYLE_ALARM : STYLE_PLAIN, row->cells,
                    widths);
}

static void print_details(struct terminal terminal, const char *title, const struct stack_use *use)
{
    const struct thread_state *state = &use->thread->state;
    terminal_line(terminal, STYLE_PLAIN, "%s%s (id %u): start 0x%lx, end %s, pointer %s", title,
                  thread_label(use->thread), state->id, state->stack_high,
                  state->stack_low ? words("0x%lx", state->stack_low) : "open",
                  use->pointer ? words("0x%lx", use->pointer) : "unknown");
    const char *course = NULL;
    for (size_t i = 0; i < STACK_STEPS && state->stack_course[i].kibibytes; i++)
        course = words_join(course, ", ",
                            words("%s by %s",
                                  words_bytes((uint64_t)state->stack_course[i].kibibytes << 10),
                                  words_duration(state->stack_course[i].seconds)));
    if (course)
        terminal_line(terminal, STYLE_PLAIN, "  course: %s", course);
    if (state->stack_floor)
        terminal_line(terminal, STYLE_PLAIN,
                      "  Its memory was used before, so no mark under %s can be seen.",
                      words_bytes(state->stack_floor));
}

static const struct stack_use *fullest_of(const row_list *rows)
{
    const struct stack_use *fullest = NULL;
    double most = -1;
    list_each (row, *rows) {
        const struct stack_use *use = &row->fullest;
        uint64_t given =
            use->thread->state.stack_given ? use->thread->state.stack_given : use->size;
        double share = given ? (double)use->used / (double)given : 0;
        if (share > most && (use->used > use->thread->state.stack_floor || !fullest)) {
            most = share;
            fullest = use;
        }
    }
    return fullest;
}

static void print_advice(struct terminal terminal, const struct stack_listing *listing)
{
    stack_remedies remedies = stack_remedies_for(listing->job, listing->ranks);
    bool needed = false;
    list_each (remedy, remedies)
        needed |= remedy->needed;
    terminal_line(terminal, STYLE_STRONG, "%s",
                  needed ? "These would do:" : "No stack is critical. These would do:");
    list_each (remedy, remedies) {
        const struct stack_use *use = &remedy->neediest;
        terminal_line(terminal, remedy->needed ? STYLE_STRONG : STYLE_PLAIN,
                      "  %-20s %s rank %d, %s %s %s", remedy->advice,
                      remedy->needed ? "change this:" : "no change needed:",
                      use->thread->rank->process.rank, thread_label(use->thread),
                      use->overflowed ? "needed at least" : "used", words_bytes(use->used));
        if (remedy->needed && stack_obstacle(remedy))
            terminal_line(terminal, STYLE_PLAIN, "    %s", stack_obstacle(remedy));
    }
}

void stacks_as_text(const struct stack_listing *listing)
{
    struct terminal terminal = terminal_on(listing->file);
    const struct rank_dump *first = listing->stacks.items[0].thread->rank;
    bool one_rank = first == list_last(listing->stacks)->thread->rank;
    row_list rows = fold(listing, one_rank);
    terminal_line(terminal, STYLE_STRONG, "Stacks of %s in job %s, critical from %u%%",
                  words_count(listing->stacks.count, "thread"), first->process.job,
                  first->process.stack_critical);
    terminal_gap(terminal);
    print_table(terminal, &rows);
    terminal_gap(terminal);
    if (one_rank) {
        list_each (row, rows)
            print_details(terminal, "", &row->fullest);
    } else {
        const struct stack_use *fullest = fullest_of(&rows);
        print_details(terminal, words("Fullest: rank %d, ", fullest->thread->rank->process.rank),
                      fullest);
        terminal_line(terminal, STYLE_FAINT, "--ranks with one rank shows this for each thread.");
    }
    terminal_gap(terminal);
    print_advice(terminal, listing);
}
