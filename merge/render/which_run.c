#include "merge/render/which_run.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "format/identity.h"
#include "merge/read/provenance.h"
#include "merge/read/twins.h"
#include "merge/render/json.h"
#include "merge/util/dates.h"
#include "merge/util/words.h"

enum { LINE_WIDTH = 110, LABEL_WIDTH = 10, LONGEST_HOST_LIST = 400, LONGEST_NUMBER = 9 };
enum { MOST_GROUPS = 16, MOST_VALUES = 4, FRESH_SECONDS = 60 };

/* Where the number at a name's end begins. */
static size_t stem_length(const char *name)
{
    size_t all = strlen(name);
    size_t length = all;
    while (length > 0 && all - length < LONGEST_NUMBER && isdigit((unsigned char)name[length - 1]))
        length--;
    return length;
}

static bool share_stem(const char *a, const char *b)
{
    size_t stem = stem_length(a);
    return a[stem] && stem_length(b) == stem && strncmp(a, b, stem) == 0 && b[stem];
}

static bool is_next_host(const char *a, const char *b)
{
    size_t stem = stem_length(a);
    return strcmp(b, words("%.*s%0*ld", (int)stem, a, (int)strlen(a + stem),
                           strtol(a + stem, NULL, 10) + 1)) == 0;
}

/* "node[01-04,07] login2", of sorted names. */
static const char *host_list_words(string_list hosts)
{
    const char *text = "";
    const char *const *names = hosts.items;
    bool is_open = false;
    size_t at = 0;
    for (; at < hosts.count && strlen(text) < LONGEST_HOST_LIST; at++) {
        size_t first = at;
        int stem = (int)stem_length(names[at]);
        while (at + 1 < hosts.count && names[at][stem] && is_next_host(names[at], names[at + 1]))
            at++;
        bool goes_on = at + 1 < hosts.count && share_stem(names[at], names[at + 1]);
        const char *numbers =
            words_join(names[first] + stem, "-", at > first ? names[at] + stem : NULL);
        if (!is_open && !goes_on && at == first)
            text = words_join(text, " ", names[at]);
        else
            text = words("%s%s%s",
                         is_open ? words("%s,", text)
                                 : words_join(text, " ", words("%.*s[", stem, names[at])),
                         numbers, goes_on ? "" : "]");
        is_open = goes_on;
    }
    return at == hosts.count
               ? text
               : words("%s%s and %zu more", text, is_open ? "]" : "", hosts.count - at);
}

/* As a shell would take them; an = needs no quotes. */
static const char *as_typed(string_list arguments)
{
    LIST(char) text = {0};
    list_each (argument, arguments) {
        char *plain = words("%s", *argument);
        for (char *sign = plain; (sign = strpbrk(sign, "=,%"));)
            *sign = '_';
        for (const char *letter = shell_quoted(plain) == plain ? *argument
                                                               : shell_quoted(*argument);
             *letter; letter++)
            list_add(text, *letter);
        list_add(text, argument == list_last(arguments) ? '\0' : ' ');
    }
    return text.items;
}

enum field { COMMAND, FOLDER, MPI, OPENMP, SETTINGS, FIELDS };

/* Ranks that were started alike. */
struct group {
    const struct rank_dump *example;
    const char *fields[FIELDS];
    struct rank_set ranks;
};

typedef LIST(struct group) group_list;

static bool were_started_alike(const struct rank_dump *a, const struct rank_dump *b)
{
    return a->provenance.count == b->provenance.count &&
           (a->provenance.count == 0 ||
            memcmp(a->provenance.items, b->provenance.items, a->provenance.count) == 0);
}

static struct group group_like(const struct rank_dump *rank)
{
    struct provenance its = provenance_of(rank);
    const char *settings = its.settings.count ? as_typed(its.settings) : its.user ? "none" : NULL;
    return (struct group){rank, {as_typed(its.command), its.folder, its.mpi, its.openmp, settings}};
}

/* `rest` gets those that found no room. */
static group_list groups_of(const struct job *job, struct rank_set *rest)
{
    group_list groups = {0};
    list_each (rank, job->ranks) {
        size_t i = 0;
        while (i < groups.count && !were_started_alike(groups.items[i].example, *rank))
            i++;
        if (i == groups.count && i < MOST_GROUPS)
            list_add(groups, group_like(*rank));
        add_with_twins(i < groups.count ? &groups.items[i].ranks : rest, job, *rank);
    }
    return groups;
}

static void add_row(run_rows *rows, const char *label, const char *text)
{
    if (text && *text)
        list_add(*rows, {label, text});
}

static void add_field(run_rows *rows, const char *label, group_list groups, enum field field,
                      const struct rank_set *rest)
{
    struct value {
        const char *text;
        struct rank_set ranks;
    };
    LIST(struct value) values = {0};
    list_each (group, groups) {
        const char *text = group->fields[field];
        size_t i = 0;
        while (text && i < values.count && strcmp(values.items[i].text, text) != 0)
            i++;
        if (text && i == values.count)
            list_add(values, {text});
        if (text)
            rank_set_add_all(&values.items[i].ranks, &group->ranks);
    }
    for (size_t i = 0; i < values.count && i < MOST_VALUES; i++)
        add_row(rows, i ? "" : label,
                values.count == 1 ? values.items[i].text
                                  : words("%s: %s", rank_set_phrase(&values.items[i].ranks, "rank"),
                                          values.items[i].text));
    if (values.count > MOST_VALUES || (values.count > 1 && rest->ranges.count))
        add_row(rows, "", "and others, on other ranks");
}

run_rows which_run_rows(const struct job *job)
{
    run_rows rows = {0};
    struct rank_set rest = {0};
    group_list groups = groups_of(job, &rest);
    struct provenance first = provenance_of(job->ranks.items[0]);
    add_row(&rows, "Started", date_words(job_started(job)));
    add_row(&rows, "User", first.user);
    add_row(&rows, "Batch job", first.batch_job);
    add_field(&rows, "Command", groups, COMMAND, &rest);
    add_field(&rows, "Folder", groups, FOLDER, &rest);
    add_row(&rows, "Hosts", host_list_words(job_hosts(job, NULL)));
    add_field(&rows, "MPI", groups, MPI, &rest);
    add_field(&rows, "OpenMP", groups, OPENMP, &rest);
    add_field(&rows, "Settings", groups, SETTINGS, &rest);
    return rows;
}

/* One that the user has named reads the same at any time. */
static bool is_chosen(const struct job *job)
{
    return job->run && job->run->is_chosen;
}

void which_run_print_rows(struct terminal terminal, const struct job *job)
{
    run_rows rows = which_run_rows(job);
    time_t started = job_started(job);
    if (date_words(started) && rows.count && is_chosen(job))
        rows.items[0].text = words("%s (%s ago)", rows.items[0].text, age_words(started));
    terminal_gap(terminal);
    terminal_line(terminal, STYLE_STRONG, "This run");
    list_each (row, rows)
        terminal_paragraph(terminal, STYLE_PLAIN,
                           words("  %-*s %s", LABEL_WIDTH, row->label, row->text), LABEL_WIDTH + 5);
}

/* After `mpirun ... || hybrid merge`, a job that never started has left nothing newer. */
static const char *staleness(const struct job *job, const char *batch_job)
{
    const char *ours = identity_batch_job();
    time_t dumped = job_dumped(job);
    if (ours && batch_job && strcmp(ours, batch_job) != 0)
        return words("it is of batch job %s, and this is %s; its dumps are %s old", batch_job, ours,
                     age_words(dumped));
    return dumped && time(NULL) - dumped > FRESH_SECONDS
               ? words("its dumps are %s old", age_words(dumped))
               : NULL;
}

static const char *within_line(const char *text)
{
    size_t length = LINE_WIDTH - strlen("...");
    if (strlen(text) <= LINE_WIDTH)
        return text;
    while (length > 0 && (text[length] & 0xc0) == 0x80) /* in the middle of a character */
        length--;
    return words("%.*s...", (int)length, text);
}

void which_run_print_line(struct terminal terminal, const struct job *job)
{
    struct provenance first = provenance_of(job->ranks.items[0]);
    const char *date = date_words(job_started(job));
    if (!date)
        return;
    const char *line = words_join(words("Started %s", date), " by ", first.user);
    terminal_line(terminal, STYLE_PLAIN, "%s",
                  within_line(words_join(line, ": ", as_typed(first.command))));
}

void which_run_warn_if_stale(struct terminal terminal, const struct job *job)
{
    const char *doubt =
        is_chosen(job) ? staleness(job, provenance_of(job->ranks.items[0]).batch_job) : NULL;
    if (doubt)
        terminal_paragraph(
            terminal, STYLE_ALARM,
            words("This is the newest run here, but %s. No later job has left dumps.", doubt), 0);
}

static json_t *json_list(string_list texts)
{
    json_t *array = json_array();
    list_each (text, texts)
        json_array_append_new(array, json_text(*text));
    return array;
}

static json_t *json_settings(string_list settings)
{
    json_t *object = json_object();
    list_each (setting, settings) {
        size_t length = strcspn(*setting, "=");
        json_object_set_new(object, words("%.*s", (int)length, *setting),
                            json_text(*setting + length + ((*setting)[length] != '\0')));
    }
    return object;
}

void json_add_which_run(json_t *object, const struct job *job)
{
    struct provenance first = provenance_of(job->ranks.items[0]);
    json_object_update_new(
        object, json_pack("{so so so so so so so so so}", "started",
                          json_text(date_rfc3339(job_started(job))), "user", json_text(first.user),
                          "command", first.command.count ? json_list(first.command) : json_null(),
                          "working_folder", json_text(first.folder), "batch_job",
                          json_text(first.batch_job), "host_names", json_list(job_hosts(job, NULL)),
                          "mpi", json_text(first.mpi), "openmp", json_text(first.openmp),
                          "settings", first.user ? json_settings(first.settings) : json_null()));
}
