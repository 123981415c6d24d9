/* What a rank runs to put the verdict on the job's stderr. */
#include <ftw.h>
#include <string.h>
#include <unistd.h>

#include "cli/hang_cores.h"
#include "cli/job_stderr.h"
#include "cli/on_report.h"
#include "cli/source.h"
#include "cli/stored_report.h"
#include "cli/time_limit.h"
#include "merge/check/replay.h"
#include "merge/nodes/large_job.h"
#include "merge/render/report.h"
#include "merge/render/terminal.h"
#include "merge/util/words.h"
#include "merge/wording/verdict.h"

enum { HANG_SNAPSHOTS_KEPT = 3, OPEN_FOLDERS = 8 };

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *position)
{
    (void)status, (void)kind, (void)position;
    remove(path);
    return 0;
}

static const struct job *load_one_rank(const struct run_event *event)
{
    string_list dumps = files_matching(event->path, "*/*" DUMP_SUFFIX);
    dumps.count = dumps.count ? 1 : 0;
    return job_load_files(dumps, EXTENT_FULL);
}

static bool is_of_a_hang(const struct run_event *event)
{
    const struct job *one = load_one_rank(event);
    return event->event.kind == EVENT_SNAPSHOT && one->ranks.count &&
           one->ranks.items[0]->origin.trigger == TRIGGER_HANG;
}

/* The first and the latest few stay, and all that somebody asked for. */
static void prune_snapshots(const struct run *run)
{
    string_list paths = {0};
    list_each (event, run->events)
        if (is_of_a_hang(event))
            list_add(paths, event->path);
    for (size_t i = 1; i + HANG_SNAPSHOTS_KEPT < paths.count; i++)
        nftw(paths.items[i], remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

static bool repeats_itself(const struct verdict *verdict, const struct job *earlier)
{
    if (!earlier || !earlier->ranks.count ||
        earlier->ranks.items[0]->origin.trigger != TRIGGER_HANG ||
        verdict->job->ranks.items[0]->origin.trigger != TRIGGER_HANG || verdict->moved.ranges.count)
        return false;
    const struct verdict *before = diagnose(earlier, NULL, VIEW_USER);
    return before->kind == verdict->kind &&
           strcmp(rank_set_text(&before->ranks), rank_set_text(&verdict->ranks)) == 0;
}

/* With no sign of the missing ranks at all, they may be working where we cannot see. */
static enum announcement status_for(const struct verdict *verdict)
{
    if (verdict->kind == VERDICT_DEADLOCK)
        return ANNOUNCED_DEADLOCK;
    bool blind = verdict->job->missing.ranges.count && !verdict->job->silent_nodes.count;
    return verdict->kind == VERDICT_STALL && !blind ? ANNOUNCED_STALL : ANNOUNCED_OTHER;
}

static const struct job *load_within_limits(const struct run *run, const struct run_event *event)
{
    size_t dumps = files_matching(event->path, "*/*" DUMP_SUFFIX).count;
    if (dumps <= MOST_RANKS_IN_JOB)
        return job_load_event(run, event, EXTENT_SUMMARY);
    remark("%zu dumps are too many to merge inside the job. For the verdict: hybrid merge %s",
           dumps, shell_quoted(run->path));
    return NULL;
}

static void print_to(FILE *file, const struct verdict *verdict)
{
    fputc('\n', file); /* the job may have been stopped in the middle of a line */
    report_as_text(file, &(struct report){.verdict = verdict, .first_screen_only = true});
}

/* Nobody knows which of a thousand ranks' logs has the verdict. */
static void print_verdict(const struct verdict *verdict)
{
    print_to(stdout, verdict);
    fflush(stdout);
    FILE *jobs = job_stderr_open();
    if (!jobs)
        return;
    print_to(jobs, verdict);
    fclose(jobs);
}

/* A snapshot that somebody asked for does not displace what the job said by itself. */
static bool is_worth_storing(const struct job *job)
{
    return job->ranks.items[0]->origin.trigger != TRIGGER_REQUEST ||
           access(words("%s/" RUN_REPORT_TEXT, job->run->path), F_OK) != 0;
}

/* Misuses were printed as they happened, so without HYBRID_CHECK there is only the folder to name.
 */
static int announce_findings(const struct run *run)
{
    char name[EVENT_NAME_SIZE];
    const struct run_event *event =
        run_find_event(run, event_name((struct event){EVENT_FINAL, 1}, name));
    const struct job *job = event ? load_within_limits(run, event) : NULL;
    if (!job || job->ranks.count == 0)
        return event && !job ? ANNOUNCED_OTHER : STATUS_FAILED;
    const struct verdict *verdict = diagnose(job, NULL, VIEW_USER);
    if (!verdict->findings.count && !verdict->unchecked.count)
        return ANNOUNCED_NOTHING;
    if (verdict->was_checked)
        print_verdict(verdict);
    else
        remark("the job has ended, with %s. For the record: hybrid merge %s",
               words_count(verdict->findings.count, "finding"), shell_quoted(run->path));
    fflush(stdout);
    stored_report_write(verdict);
    own_output_drain();
    on_report(job, run, verdict);
    return ANNOUNCED_OTHER;
}

static int announce(int count, char **arguments)
{
    bool only_deadlock = count == 4 && strcmp(arguments[3], ANNOUNCE_ONLY_DEADLOCK) == 0;
    if (count != 3 && !only_deadlock)
        fail_usage("give a run folder and an event");
    /* In one piece, so that the launcher does not mix it with other output. */
    static char buffer[1 << 16];
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    struct run run = run_open(arguments[1]);
    if (strcmp(arguments[2], ANNOUNCE_GOOD_END) == 0) {
        stored_report_add_good_end(&run);
        return ANNOUNCED_OTHER;
    }
    if (strcmp(arguments[2], ANNOUNCE_FINDINGS) == 0)
        return announce_findings(&run);
    const struct run_event *event = run_find_event(&run, arguments[2]);
    if (!event)
        return STATUS_FAILED;
    const struct job *job = event_is_large(event)
                                ? large_job_load(&run, event, time_limit_seconds_left())
                                : load_within_limits(&run, event);
    if (!job && !only_deadlock)
        on_report(load_one_rank(event), &run, NULL);
    if (!job || job->ranks.count == 0)
        return job ? STATUS_FAILED : ANNOUNCED_OTHER;

    replay_only_if_quick();
    const struct job *earlier = job->crowd ? NULL : source_load_earlier(job, EXTENT_SUMMARY);
    const struct verdict *verdict = diagnose(job, earlier, VIEW_USER);
    if (only_deadlock && verdict->kind != VERDICT_DEADLOCK)
        return ANNOUNCED_NOTHING;
    if (repeats_itself(verdict, earlier))
        remark("still the same %s, after %s", verdict_kind_name(verdict->kind),
               words_duration(verdict->quiet_seconds));
    else
        print_verdict(verdict);
    fflush(stdout);
    if (is_worth_storing(job))
        stored_report_write(verdict);
    hang_cores_ask(verdict);
    if (!job->crowd) /* that would take all the time */
        prune_snapshots(&run);
    own_output_drain();
    on_report(job, &run, verdict);
    return (int)status_for(verdict);
}

const struct command announce_command = {"announce", "RUN EVENT", .run = announce};
