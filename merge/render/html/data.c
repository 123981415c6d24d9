#include <string.h>

#include "config.h"
#include "merge/link/threads.h"
#include "merge/render/html/page.h"
#include "merge/render/values.h"
#include "merge/render/which_run.h"
#include "merge/util/words.h"

/* What a reader can take in. Only the call tree, which can be searched, gets more. */
enum { MOST_LISTED = 48, MOST_CULPRITS = 6, MOST_COLOURS = 9, MOST_WAITERS = 8 };

struct page_content page_content_of(const struct report *report)
{
    const struct job *job = report->verdict->job;
    struct rank_set others = rank_set_complement(&report->verdict->ranks, job->size);
    struct page_content content = {.report = report, .overview = overview_of(job)};
    content.stacks[VIEW_USER] = fold_stacks(job, report->ranks, VIEW_USER);
    content.stacks[VIEW_MACHINE] = fold_stacks(job, report->ranks, VIEW_MACHINE);
    content.activities = fold_activities(job, &others, MOST_COLOURS);
    content.stack_rows = stack_rows_of(job, report->ranks, job->size == 1);
    content.remedies = stack_remedies_for(job, report->ranks);
    page_choose_lanes(&content);
    page_choose_courses(&content);
    content.hosts = job_placement(job);
    return content;
}

static size_t at_most(const struct page *page, size_t count, size_t most)
{
    most = most < page->most ? most : page->most;
    return count < most ? count : most;
}

static json_t *describe_texts(const struct page *page, string_list texts)
{
    json_t *array = json_array();
    size_t shown = at_most(page, texts.count, MOST_LISTED);
    for (size_t i = 0; i < shown; i++)
        json_array_append_new(array, page_string(texts.items[i]));
    if (shown < texts.count)
        json_array_append_new(array, page_string(words("... and %zu more.", texts.count - shown)));
    return array;
}

static json_t *describe_verdict(struct page *page, const struct verdict *verdict)
{
    string_list details = {0};
    if (verdict->kind == VERDICT_DEADLOCK || verdict->kind == VERDICT_STALL)
        list_add(details,
                 words("Nothing has moved for %s.", words_duration(verdict->quiet_seconds)));
    for (size_t i = 0; i < verdict->details.count; i++)
        if (i < verdict->path.first_detail || i >= verdict->path.end_detail)
            list_add(details, verdict->details.items[i]);
    json_t *culprits = json_array();
    size_t shown = at_most(page, verdict->culprits.count, MOST_CULPRITS);
    for (size_t i = 0; i < shown; i++) {
        const struct culprit *culprit = &verdict->culprits.items[i];
        json_array_append_new(culprits, json_pack("{si so so so}", "rank", culprit->rank, "thread",
                                                  page_thread(page, culprit->thread), "deed",
                                                  page_string(culprit->deed), "alike",
                                                  page_set(page, &culprit->alike)));
    }
    return json_pack(
        "{ss sb so so so so so so so sI}", "kind", report_kind_words(verdict), "failed",
        verdict->kind != VERDICT_NONE && verdict->kind != VERDICT_SNAPSHOT, "ranks",
        page_set(page, &verdict->ranks), "summary", page_string(verdict->summary), "details",
        describe_texts(page, details), "output", describe_texts(page, verdict->output),
        "outputTitle", page_string(verdict->output_title), "advice", page_string(verdict->advice),
        "culprits", culprits, "moreCulprits", (json_int_t)(verdict->culprits.count - shown));
}

static json_t *describe_values(const struct page *page, const struct values *values)
{
    struct values_words said = values_words(values);
    if (said.left_out)
        list_add(said.lines, said.left_out);
    return json_pack("{so so so}", "title", page_string(said.title), "lines",
                     describe_texts(page, said.lines), "optimizedOut",
                     page_string(said.optimized_out));
}

/* A long one keeps its beginning and its last step. */
static json_t *describe_path(struct page *page, const struct wait_path *path)
{
    size_t count = path->threads.count;
    size_t shown = count <= MOST_WAITERS ? count : MOST_WAITERS - 1;
    json_t *threads = json_array();
    for (size_t i = 0; i < shown; i++)
        json_array_append_new(
            threads, page_thread(page, path->threads.items[i + 1 < shown ? i : count - 1]));
    return json_pack("{so sb sI}", "threads", threads, "cycle", path->is_cycle, "omitted",
                     (json_int_t)(count - shown));
}

static json_t *describe_findings(const struct page *page, const struct verdict *verdict)
{
    json_t *findings = json_array();
    list_each (finding, verdict->findings) {
        string_list texts = {0};
        list_add(texts, report_finding_words(finding));
        list_each (end, finding->ends)
            list_add(texts, report_end_words(end));
        if (finding->advice)
            list_add(texts, finding->advice);
        if (!finding->is_in_verdict)
            json_array_append_new(findings, describe_texts(page, texts));
    }
    return findings;
}

static void add_group(struct page *page, json_t *groups, const char *role,
                      const struct rank_set *ranks, const char *text,
                      const struct thread_class *class)
{
    if (ranks->ranges.count)
        json_array_append_new(groups,
                              json_pack("{ss so so so}", "role", role, "ranks",
                                        page_set(page, ranks), "text", page_string(text), "place",
                                        page_place(page, class ? class->place : NULL)));
}

/* The rarest classes say most, but the last is where the crowd is. */
static json_t *describe_groups(struct page *page, const struct page_content *content)
{
    const class_list *classes = &content->activities;
    size_t shown = at_most(page, classes->count, MOST_COLOURS);
    json_t *groups = json_array();
    add_group(page, groups, "culprit", &content->report->verdict->ranks, "look here", NULL);
    for (size_t i = 0; i < shown; i++) {
        size_t crowds = (shown + 1) / 2;
        const struct thread_class *class =
            &classes->items[i + crowds < shown ? i : classes->count - shown + i];
        add_group(page, groups, "class", &class->ranks, class->activity, class);
    }
    add_group(page, groups, "finished", &page->job->finished, "finished", NULL);
    add_group(page, groups, "missing", &page->job->missing, "left no dump", NULL);
    return groups;
}

/* Of too many: those of the first culprit's rank, the rarest, and the most common. */
static json_t *describe_tree(struct page *page, const struct page_content *content, enum view view)
{
    const struct verdict *verdict = content->report->verdict;
    const struct folded_stacks *stacks = &content->stacks[view];
    const struct class_members *members = page_members(page, content, view);
    json_t *classes = json_array();
    size_t count = stacks->classes.count;
    size_t culprit_room = verdict->culprits.count ? page->most : 0;
    size_t omitted = 0;
    for (size_t i = 0; i < count; i++) {
        const struct thread_class *class = &stacks->classes.items[i];
        if (i >= page->most / 2 && count - i > page->most / 2) {
            if (!culprit_room || !rank_set_has(&class->ranks, verdict->culprits.items[0].rank)) {
                omitted += class->threads;
                continue;
            }
            culprit_room--;
        }
        json_t *threads = json_array();
        list_each (thread, members[i].threads)
            json_array_append_new(threads, page_thread(page, *thread));
        json_array_append_new(
            classes, json_pack("{so so so so sI so}", "thread", page_thread(page, class->example),
                               "members", threads, "ranks", page_set(page, &class->ranks), "label",
                               page_string(class->thread_numbers.ranges.count
                                               ? rank_set_phrase(&class->thread_numbers, "thread")
                                               : thread_label(class->example)),
                               "count", (json_int_t) class->threads, "activity",
                               page_string(class->activity)));
    }
    return json_pack("{so so sI}", "classes", classes, "hidden",
                     page_string(report_hidden_words(stacks)), "omitted", (json_int_t)omitted);
}

static json_t *describe_stack(struct page *page, const struct stack_row *row)
{
    const struct stack_use *use = &row->fullest;
    const struct thread_state *state = &use->thread->state;
    json_t *course = json_array();
    for (size_t i = 0; i < STACK_STEPS && state->stack_course[i].kibibytes; i++)
        json_array_append_new(course,
                              json_pack("[f I]", (double)state->stack_course[i].seconds,
                                        (json_int_t)state->stack_course[i].kibibytes << 10));
    json_t *cells = json_array();
    for (size_t i = 0; i < STACK_COLUMNS; i++)
        json_array_append_new(cells, page_string(row->cells[i]));
    return json_pack("{so so sI sI sb sb sI so}", "thread", page_thread(page, use->thread), "cells",
                     cells, "size", (json_int_t)use->size, "used", (json_int_t)use->used,
                     "critical", use->critical, "overflowed", use->overflowed, "criticalPercent",
                     (json_int_t)use->thread->rank->process.stack_critical, "course", course);
}

static json_t *describe_stacks(struct page *page, const struct page_content *content)
{
    json_t *rows = json_array();
    size_t room = at_most(page, content->stack_rows.count, MOST_LISTED);
    for (int critical = 1; critical >= 0; critical--)
        list_each (row, content->stack_rows)
            if (row->fullest.critical == critical && json_array_size(rows) < room)
                json_array_append_new(rows, describe_stack(page, row));
    string_list advice = {0};
    list_each (remedy, content->remedies)
        if (remedy->needed)
            list_add(advice, words_join(words("Try %s.", remedy->advice), " ",
                                        stack_hard_limit_words(remedy)));
    return json_pack("{so sI so}", "rows", rows, "omitted",
                     (json_int_t)(content->stack_rows.count - room), "advice",
                     describe_texts(page, advice));
}

static json_t *describe_run(const struct job *job)
{
    json_t *pairs = json_array();
    run_rows rows = which_run_rows(job);
    list_each (row, rows)
        json_array_append_new(pairs, json_pack("[s o]", row->label, page_string(row->text)));
    return pairs;
}

json_t *page_data(const struct page_content *content, size_t most)
{
    const struct report *report = content->report;
    const struct verdict *verdict = report->verdict;
    const struct job *job = verdict->job;
    struct page page = {
        job, most, {json_array()}, {json_array()}, {json_array()}, {json_array()}, {json_array()}};
    json_t *data = json_pack(
        "{ss so so so si sf ss so}", "version", PACKAGE_VERSION, "program",
        page_string(content->overview.program), "facts",
        page_string(overview_words(job, &content->overview)), "coverage",
        page_string(report_coverage_words(job)), "size", job->size, "seconds",
        content->overview.seconds, "view", verdict->view == VIEW_USER ? "user" : "machine", "only",
        report->ranks ? page_string(rank_set_phrase(report->ranks, "rank")) : json_null());
    json_object_set_new(data, "verdict", describe_verdict(&page, verdict));
    json_object_set_new(data, "values", describe_values(&page, report->values));
    json_object_set_new(data, "run", describe_run(job));
    json_object_set_new(data, "path", describe_path(&page, &verdict->path));
    json_object_set_new(data, "findings", describe_findings(&page, verdict));
    json_object_set_new(data, "groups", describe_groups(&page, content));
    json_t *user_tree = describe_tree(&page, content, VIEW_USER);
    json_object_set_new(data, "trees",
                        json_pack("{so so}", "user", user_tree, "machine",
                                  describe_tree(&page, content, VIEW_MACHINE)));
    json_object_set_new(data, "lanes", page_lanes(&page, content));
    json_object_set_new(data, "moreLanes", json_integer((json_int_t)page_lanes_omitted(content)));
    json_object_set_new(data, "hosts", page_hosts(&page, content));
    json_object_set_new(data, "stacks", describe_stacks(&page, content));
    json_object_set_new(data, "usage", page_courses(&page, content));
    page_describe_threads(&page);
    json_object_set_new(data, "notes", describe_texts(&page, report_notes(verdict)));
    json_object_update_new(data,
                           json_pack("{so so so so so}", "threads", page.threads.items, "places",
                                     page.places.items, "sources", page.sources.items, "sets",
                                     page.sets.items, "texts", page.texts.items));
    return data;
}
