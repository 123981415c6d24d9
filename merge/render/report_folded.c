/* Folded stacks, for flame graphs: "main;solve;MPI_Wait 12", with a count of threads. */
#include <stdlib.h>
#include <string.h>

#include "merge/render/report.h"
#include "merge/render/steps.h"
#include "merge/render/terminal.h"
#include "merge/util/words.h"

struct line {
    const char *path;
    size_t threads;
};

static int by_path(const void *a, const void *b)
{
    return strcmp(((const struct line *)a)->path, ((const struct line *)b)->path);
}

static const char *joined(string_list path)
{
    LIST(char) text = {0};
    list_each (label, path) {
        for (const char *letter = printable(*label, ";"); *letter; letter++)
            list_add(text, *letter);
        list_add(text, label == list_last(path) ? '\0' : ';');
    }
    return text.items;
}

void report_as_folded(FILE *file, const struct report *report)
{
    enum view view = report->verdict->view;
    struct folded_stacks stacks = fold_stacks(report->verdict->job, report->ranks, view);
    LIST(struct line) lines = {0};
    list_each (class, stacks.classes)
        list_add(lines, {joined(call_path_of(class, view, false)), class->threads});
    list_sort(lines, by_path);
    list_each (line, lines) {
        if (line != list_last(lines) && by_path(line, line + 1) == 0)
            line[1].threads += line->threads;
        else
            fprintf(file, "%s %zu\n", line->path, line->threads);
    }
}
