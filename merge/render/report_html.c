/* One page that needs nothing else: html/page/ with the report's data in it. */
#include <stdlib.h>
#include <string.h>

#include "format/text.h"
#include "merge/render/html/page.h"
#include "merge/render/terminal.h"
#include "merge/util/words.h"

/* With the script and the style, this keeps the file under 5 MB. */
enum { MOST_DATA_BYTES = 4500000, MOST_ITEMS = 2048 };

static void put_text(FILE *file, const char *text)
{
    for (; *text; text++) {
        if (strchr("<>&", *text))
            fprintf(file, "&#%d;", *text);
        else
            fputc(*text, file);
    }
}

/* For a mail program's preview, which runs no script. */
static void put_first_screen(FILE *file, const struct report *report)
{
    char *text = NULL;
    size_t size = 0;
    FILE *memory = open_memstream(&text, &size);
    if (!memory)
        return;
    struct report first_screen = *report;
    first_screen.first_screen_only = true;
    report_as_text(memory, &first_screen);
    if (fclose(memory) == 0)
        put_text(file, text);
    free(text);
}

/* Without a "<", nothing in it can end its element. */
static const char *data_text(const struct page_content *content, size_t most)
{
    json_t *data = page_data(content, most);
    size_t size = json_dumpb(data, NULL, 0, JSON_COMPACT | JSON_REAL_PRECISION(6));
    char *plain = allocate(size + 1);
    json_dumpb(data, plain, size, JSON_COMPACT | JSON_REAL_PRECISION(6));
    json_decref(data);
    size_t brackets = 0;
    for (size_t i = 0; i < size; i++)
        brackets += plain[i] == '<';
    char *text = allocate(size + brackets * strlen("\\u003c") + 1);
    char *end = text;
    for (size_t i = 0; i < size; i++)
        end = plain[i] == '<' ? stpcpy(end, "\\u003c") : mempcpy(end, &plain[i], 1);
    return text;
}

static const char *data_that_fits(const struct report *report)
{
    struct page_content content = page_content_of(report);
    for (size_t most = MOST_ITEMS;; most /= 2) {
        const char *text = data_text(&content, most);
        if (strlen(text) <= MOST_DATA_BYTES || most == 1)
            return text;
    }
}

void report_as_html(FILE *file, const struct report *report)
{
    const char *title = words("%s in %s", report_kind_words(report->verdict),
                              overview_of(report->verdict->job).program);
    const char *rest = page_html;
    for (const char *slot; (slot = strstr(rest, "{{")); rest = strstr(slot, "}}") + 2) {
        fwrite(rest, 1, (size_t)(slot - rest), file);
        if (text_starts(slot, "{{title}}"))
            put_text(file, printable(title, ""));
        else if (text_starts(slot, "{{text}}"))
            put_first_screen(file, report);
        else if (text_starts(slot, "{{data}}"))
            fputs(data_that_fits(report), file);
        else
            fputs(text_starts(slot, "{{style}}") ? page_style : page_script, file);
    }
    fputs(rest, file);
}
