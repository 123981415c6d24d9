#include "cli/source.h"
#include "cli/stored_report.h"
#include "format/settings.h"
#include "merge/fold/folded_job.h"
#include "merge/pack/first_reading.h"
#include "merge/read/twins.h"
#include "merge/render/report.h"
#include "merge/render/which_run.h"
#include "merge/symbolize/symbolize.h"
#include "merge/util/words.h"
#include "merge/vars/values.h"
#include "merge/wording/verdict.h"

enum { FLAG_FORMAT = SOURCE_FLAG_COUNT, FLAG_VIEW, FLAG_FAIL_ON, FLAG_VALUES };

static const struct flag flags[] = {
    SOURCE_FLAGS,
    {"format", "FORMAT",
     "text (the default), json, html (one page for a browser), dot (for Graphviz and STAT), "
     "folded (for flame graphs) or sarif (for CI and editors)"},
    {"view", "VIEW",
     "user (the default) hides the runtimes' frames and threads; machine shows all"},
    {"fail-on", "WORD",
     "exit with 3 after a failure, or with finding also after one of those; a folder without a run "
     "then passes"},
    {"values", "TIME",
     "how long gdb may take to read variables from a core, for text, json and html; 15s by "
     "default, or off"},
    {0},
};

static double seconds_for_values(const struct invocation *invocation)
{
    const char *text = flag_value(invocation, FLAG_VALUES, "15s");
    uint64_t milliseconds;
    if (!setting_parse(&(struct setting){.type = SETTING_DURATION}, text, &milliseconds))
        fail_usage("--values takes a time such as 90s or 5m, or off, not \"%s\"", text);
    return (double)milliseconds / 1000;
}

static const struct values *find_values(struct verdict *verdict,
                                        const struct invocation *invocation, double seconds)
{
    struct values values = values_of(verdict, invocation->values[FLAG_DEBUG_DIR], seconds);
    if (values.problem)
        list_add(verdict->notes, words("Values of variables are lacking: %s.", values.problem));
    return duplicate(&values, sizeof values);
}

static void add_movement(struct verdict *verdict)
{
    const struct job *job = verdict->job;
    const struct run_event *earlier = job->run ? run_previous_snapshot(job->run, job->event) : NULL;
    if (!earlier)
        return;
    const struct movement movement =
        job->twins ? *job->twins->movement
                   : movement_between(source_load_earlier(job, EXTENT_PROGRESS), job);
    describe_movement(verdict, earlier, &movement);
}

static int pass_without_run(bool wants_sarif, const char *path)
{
    remark("there is no run folder, as after a healthy job");
    if (wants_sarif) {
        FILE *file = output_open(path);
        report_as_sarif(file, &(struct report){0});
        output_close(file, path);
    }
    return STATUS_DONE;
}

static int merge(int count, char **arguments)
{
    static const char *const formats[] = {"text", "json", "html", "dot", "folded", "sarif", NULL};
    static void (*const renderers[])(FILE *, const struct report *) = {
        report_as_text, report_as_json,   report_as_html,
        report_as_dot,  report_as_folded, report_as_sarif};
    static const char *const views[] = {[VIEW_USER] = "user", [VIEW_MACHINE] = "machine", NULL};
    static const char *const thresholds[] = {"failure", "finding", NULL};

    struct invocation invocation = parse_arguments(count, arguments, flags, false);
    size_t format = flag_choice(&invocation, flags, FLAG_FORMAT, formats);
    enum view view = (enum view)flag_choice(&invocation, flags, FLAG_VIEW, views);
    double seconds = seconds_for_values(&invocation);
    bool is_gate = flag_value(&invocation, FLAG_FAIL_ON, NULL) != NULL;
    bool findings_fail = flag_choice(&invocation, flags, FLAG_FAIL_ON, thresholds) == 1;
    const char *path = flag_value(&invocation, FLAG_OUTPUT, NULL);
    if ((is_gate || renderers[format] == report_as_sarif) && source_has_no_run(&invocation))
        return pass_without_run(renderers[format] == report_as_sarif, path);
    const unsigned views_shown =
        renderers[format] == report_as_html ? 1U << VIEW_USER | 1U << VIEW_MACHINE : 1U << view;
    struct verdict *verdict = diagnose(
        source_load_folded(&invocation, flags, views_shown | 1U << CENSUS_ACTIVITIES), NULL, view);
    if (!verdict_holds_for_twins(verdict))
        verdict = diagnose(source_unfold(verdict->job), NULL, view);
    const struct job *job = verdict->job;
    note_first_reading(verdict);
    /* Only now, when the wait-for graph has given its memory back. */
    add_movement(verdict);
    struct report report = {.verdict = verdict, .ranks = flag_set(&invocation, flags, FLAG_RANKS)};
    if (seconds > 0 && (renderers[format] == report_as_text ||
                        renderers[format] == report_as_json || renderers[format] == report_as_html))
        report.values = find_values(verdict, &invocation, seconds);
    FILE *file = output_open(path);
    if (renderers[format] == report_as_text)
        which_run_warn_if_stale(terminal_on(file), job);
    /* The job knew names and lines that are lost by now. */
    report.has_stored_verdict = renderers[format] == report_as_text && view == VIEW_USER &&
                                symbolize_has_lost_program() && stored_report_print(file, job);
    renderers[format](file, &report);
    output_close(file, path);
    bool fails = verdict_is_failure(verdict) || (findings_fail && verdict->findings.count);
    return is_gate && fails ? STATUS_FOUND : STATUS_DONE;
}

const struct command merge_command = {
    "merge", SOURCE_OPERANDS, "Give a run's verdict, and all its ranks folded together",
    "hybrid merge --format html -o report.html hybrid.4711.0", merge};
