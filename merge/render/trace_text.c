#include "merge/render/trace_text.h"

#include <inttypes.h>
#include <string.h>

#include "merge/util/words.h"

enum { NARROWEST = 22, WIDEST = 48, LINKS_FOLDED_FROM = 4 };

struct row {
    char mark;
    const char *what;
    const char *where; /* NULL for a remark */
    const char *more;
};

typedef LIST(struct row) row_list;

static void add_frames(row_list *rows, const shown_frames *frames, enum view view, bool with_source)
{
    list_each (frame, *frames) {
        const struct place *place = frame->place;
        bool is_own = place->library == LIBRARY_PROGRAM;
        const char *name = words("%s%s", place_name(place), place->inlined ? " (inlined)" : "");
        bool is_authors = is_own && place->module && !place_is_in_system_header(place);
        const char *source = with_source && is_authors ? place_source(place) : NULL;
        with_source &= !is_authors;
        if (view == VIEW_MACHINE && frame->number != NO_FRAME)
            list_add(*rows,
                     {' ', words("#%-2u %s", frame->number, name), place_where(place), source});
        else
            list_add(*rows, {' ', name,
                             is_own                             ? place_where(place)
                             : place->library == LIBRARY_HYBRID ? ""
                                                                : place->module,
                             source});
        if (frame->repeats)
            list_add(*rows, {' ', words("... %" PRIu64 " more frames%s", frame->repeats,
                                        view == VIEW_USER ? " of this recursion" : "")});
    }
}

static const char *creator_words(const struct scope *scope)
{
    return scope->thread_num >= 0 ? words("thread %d", scope->thread_num)
                                  : words("pthread %u", scope->creator);
}

static void add_link(row_list *rows, const struct link *link, enum view view, bool is_own)
{
    const struct scope *scope = &link->scope;
    bool is_region = scope->kind == SCOPE_PARALLEL;
    const char *more = words("%s %s", is_region ? "opened by" : "by", creator_words(scope));
    if (scope_is_for_device(scope))
        more = words("for %s, %s", device_words(scope->device), more);
    if (link->frames.count)
        more = words("%s, %s:", more, link->creator_is_there ? "in" : "then in");
    else if (link->site->function && !place_is_outlined(link->site))
        more = words("%s, in %s", more, place_name(link->site));
    if (!is_own && scope->state == SCOPE_FINISHED)
        more = words("%s (finished since)", more);
    list_add(*rows, {'^',
                     is_region || scope_is_for_device(scope) ? words("%s at", scope_noun(scope))
                     : scope->kind == SCOPE_TASKLOOP         ? "taskloop at"
                                                             : "task created at",
                     place_where(link->site), more});
    add_frames(rows, &link->frames, view, false);
    if (scope->elided && scope->depth == 0)
        list_add(*rows, {' ', words("... %u earlier tasks are not kept", scope->elided)});
}

static void add_links(row_list *rows, const struct ancestry *ancestry, enum view view)
{
    const struct link *links = ancestry->links.items;
    for (size_t i = 0; i < ancestry->links.count;) {
        size_t run = 1;
        while (i + run < ancestry->links.count && links[i + run].site == links[i].site &&
               !links[i + run].scope.elided == !links[i].scope.elided &&
               links[i + run].scope.depth > 0)
            run++;
        add_link(rows, &links[i], view, i == 0);
        if (run >= LINKS_FOLDED_FROM && view == VIEW_USER)
            list_add(*rows, {' ', words("... %zu more created there", run - 1)});
        i += run >= LINKS_FOLDED_FROM && view == VIEW_USER ? run : 1;
    }
}

static int widest(int width, const char *text)
{
    return strlen(text) > (size_t)width && strlen(text) <= WIDEST ? (int)strlen(text) : width;
}

void trace_print(struct terminal terminal, const struct trace *trace, enum view view,
                 size_t most_lines)
{
    row_list rows = {0};
    add_frames(&rows, &trace->frames, view, true);
    add_links(&rows, &trace->ancestry, view);
    if (most_lines && rows.count > most_lines) {
        size_t tail = most_lines / 3;
        size_t head = most_lines - tail - 1;
        rows.items[head] = (struct row){' ', words("... %zu more lines", rows.count - head - tail)};
        memmove(&rows.items[head + 1], &rows.items[rows.count - tail], tail * sizeof *rows.items);
        rows.count = most_lines;
    }
    int what_width = NARROWEST;
    int where_width = 0;
    list_each (row, rows) {
        what_width = row->where ? widest(what_width, row->what) : what_width;
        where_width = row->where && row->more ? widest(where_width, row->where) : where_width;
    }
    list_each (row, rows)
        terminal_line(terminal, row->where ? STYLE_PLAIN : STYLE_FAINT, "  %c %-*s   %-*s   %s",
                      row->mark, what_width, row->what, where_width, row->where ? row->where : "",
                      row->more ? row->more : "");
}
