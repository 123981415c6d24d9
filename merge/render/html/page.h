/* The data behind the HTML report. page/model.js describes it, as the script sees it.
 * Each json_t that is returned is a new reference. */
#ifndef MERGE_RENDER_HTML_PAGE_H
#define MERGE_RENDER_HTML_PAGE_H

#include "merge/evidence/growth.h"
#include "merge/link/classes.h"
#include "merge/read/hosts.h"
#include "merge/render/json.h"
#include "merge/render/report.h"
#include "merge/render/stacks.h"

/* The files of page/, embedded by the build. */
extern const char page_html[], page_style[], page_script[];

/* data.c */

struct rank_course {
    const struct rank_dump *rank;
    usage_course course;
};

/* All that takes a pass over the job. */
struct page_content {
    const struct report *report;
    struct overview overview;
    struct folded_stacks stacks[2]; /* by view */
    class_list activities;          /* of the ranks that are not to blame */
    stack_rows stack_rows;
    stack_remedies remedies;
    LIST(const struct rank_dump *) lane_ranks; /* with their whole histories */
    LIST(struct rank_course) courses;
    placement hosts;
};

struct page_content page_content_of(const struct report *report);
/* No list gets more than `most` items, and the page says what is left out. */
json_t *page_data(const struct page_content *content, size_t most);

/* tables.c: what occurs many times is stored once, and named by its position. */

struct page_table {
    json_t *items;
    struct map positions; /* 1 + index */
};

struct page {
    const struct job *job;
    size_t most;
    struct page_table texts, sets, places, sources, threads;
    LIST(const struct thread_dump *) named_threads; /* in the order of their positions */
};

/* With control characters made visible; null for NULL. */
json_t *page_string(const char *text);
json_t *page_text(struct page *page, const char *text);
json_t *page_set(struct page *page, const struct rank_set *ranks);
json_t *page_place(struct page *page, const struct place *place); /* null for NULL */

/* sources.c: the position of the place's file, which gets the lines around it; null if the file
 * is not at hand. */
json_t *page_source(struct page *page, const struct place *place);

/* threads.c */

json_t *page_thread(struct page *page, const struct thread_dump *thread); /* null for NULL */
/* Fills the table, with the threads that were named and those that their links lead to. */
void page_describe_threads(struct page *page);

/* lanes.c: the last calls of the culprits' ranks, and of a rank of each class. */
void page_choose_lanes(struct page_content *content);
json_t *page_lanes(struct page *page, const struct page_content *content);
size_t page_lanes_omitted(const struct page_content *content);

/* ranks.c */

json_t *page_hosts(struct page *page, const struct page_content *content);

struct class_members {
    LIST(const struct thread_dump *) threads;
};

/* For each class of that view's stacks: a thread of it on each rank that the page has room for. */
struct class_members *page_members(const struct page *page, const struct page_content *content,
                                   enum view view);

/* usage.c: memory, descriptors and threads over time, of some blamed ranks and some others. */
void page_choose_courses(struct page_content *content);
json_t *page_courses(const struct page *page, const struct page_content *content);

#endif
