#include "cli/source.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "merge/fold/folded_job.h"
#include "merge/nodes/large_job.h"
#include "merge/pack/archive.h"
#include "merge/pack/unpack.h"
#include "merge/read/hybrid_dir.h"
#include "merge/read/run_start.h"
#include "merge/render/terminal.h"
#include "merge/symbolize/answers.h"
#include "merge/symbolize/moved.h"
#include "merge/symbolize/rebuilt.h"
#include "merge/symbolize/symbolize.h"
#include "merge/util/dates.h"
#include "merge/util/words.h"

/* A launcher can return a moment before the last of its ranks is gone. */
enum { DYING_CHECKS = 10, DYING_CHECK_MICROSECONDS = 50000 };

#define PROGRESS_AFTER_SECONDS 0.3
#define PROGRESS_EVERY_SECONDS 0.1

static const char *pack_problem;

const char *default_folder(void)
{
    return hybrid_dir_root();
}

static void remark_on_newer(const char *path)
{
    struct run run = run_open(path);
    remark("%s is newer, but has no dumps%s", path,
           run.has_refuges ? words(". %s", run_refuge_words(&run)) : "");
}

static struct run *find_run(const char *folder, bool *had_choice)
{
    struct run *run = NEW(struct run);
    *had_choice = !run_is_folder(folder);
    string_list paths = *had_choice ? runs_under(folder) : (string_list){&folder, 1, 1};
    for (size_t i = 0; i < paths.count && run->events.count == 0; i++)
        *run = run_open(paths.items[i]);
    if (run->events.count && run->path != paths.items[0])
        remark_on_newer(paths.items[0]);
    if (!run->events.count && paths.count)
        *run = run_open(paths.items[0]);
    run->is_chosen = *had_choice;
    return run;
}

static const struct run *locate(const char *folder)
{
    struct rescue rescue = runs_rescue(folder);
    bool had_choice;
    const struct run *run = find_run(folder, &had_choice);
    for (int i = 0; i < DYING_CHECKS && !run->events.count && rescue.running.count; i++) {
        usleep(DYING_CHECK_MICROSECONDS);
        rescue = runs_rescue(folder);
        run = find_run(folder, &had_choice);
    }
    if (rescue.error)
        remark("a killed job's records cannot be saved (%s); they stay in /dev/shm",
               strerror(rescue.error));
    if (run->events.count && had_choice)
        remark("using %s, whose job started %s ago", run->path,
               age_words((time_t)(run_start(run->path) / 1000000000)));
    if (run->events.count)
        return run;
    if (rescue.running.count)
        fail("the job is still running, and has written no dumps. To see where it is: hybrid "
             "snapshot %s",
             shell_quoted(rescue.running.items[0]));
    if (run->has_refuges)
        fail("%s has no dumps. %s", run->path, run_refuge_words(run));
    if (run->path)
        fail("%s has no dumps. If the job is running, try `hybrid snapshot`; if it was killed, run "
             "`hybrid "
             "collect` on its nodes",
             run->path);
    fail("no run folder (" RUN_PREFIX
         "*) in %s. A healthy job leaves none, unless HYBRID_DUMP=always; a failed "
         "one leaves it in HYBRID_DIR, or where it was started, or in its nodes' /tmp if it could "
         "not write there",
         strcmp(folder, ".") == 0 ? "this folder" : folder);
}

static const struct run *open_pack(const char *path)
{
    const char *problem;
    const char *folder = unpack(path, &problem);
    if (!folder)
        fail("cannot read %s: %s", path, problem);
    struct run *run = NEW(struct run);
    *run = run_open(folder);
    if (!run->events.count)
        fail("%s holds no dumps%s%s", path, problem ? ": " : "", problem ? problem : "");
    pack_problem = problem ? words("%s: %s", words_foreign(path, SIZE_MAX), problem) : NULL;
    /* Other nodes do not see that folder. */
    job_read_with(NULL);
    folded_job_use_crew(NULL);
    return run;
}

static bool is_folder(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || access(path, R_OK) != 0)
        fail("cannot read %s: %s", path, strerror(errno));
    return S_ISDIR(status.st_mode);
}

const char *source_read_kept_names(const char *run)
{
    rebuilt_read_fingerprints(words("%s/" RUN_FINGERPRINTS, run));
    return answers_read(run);
}

const struct run *source_open_run(const char *name)
{
    name = path_without_end_slash(name ? name : hybrid_dir_of_newest());
    if (!is_folder(name) && !file_is_archive(name))
        fail("%s is neither a folder nor a pack", name);
    const struct run *run = is_folder(name) ? locate(name) : open_pack(name);
    const char *problem = source_read_kept_names(run->path);
    if (problem)
        remark("%s/" RUN_PACKED_NAMES " is not used: %s", path_shown(run->path), problem);
    return run;
}

static const struct fold_request *fold_request; /* NULL unless the job may be folded */

static struct job *load_event(const struct run *run, const struct run_event *event,
                              enum extent extent)
{
    struct job *job =
        fold_request && event_is_large(event) ? folded_job_load(run, event, *fold_request) : NULL;
    return job ? job : job_load_event(run, event, extent);
}

static struct job *load_run(const char *name, const char *wanted, enum extent extent)
{
    const struct run *run = source_open_run(name);
    const struct run_event *event = wanted ? run_find_event(run, wanted) : run_default_event(run);
    if (event)
        return load_event(run, event, extent);
    const char *known = NULL;
    list_each (each, run->events)
        known = words_join(known, ", ", words("%u (%s)", each->number, each->name));
    fail("%s has no event %s; it has %s", path_shown(run->path), wanted, known);
}

/* An event's folder, or a node's. */
static string_list dumps_in(const char *folder)
{
    string_list paths = files_matching(folder, "*" DUMP_SUFFIX);
    return paths.count ? paths : files_matching(folder, "*/rank.*" DUMP_SUFFIX);
}

static struct job *load_named(string_list operands, const char *event, enum extent extent)
{
    const char *first =
        path_without_end_slash(operands.count ? operands.items[0] : hybrid_dir_of_newest());
    if (operands.count == 1 && file_is_archive(first))
        return load_run(first, event, extent);
    if (operands.count <= 1 && is_folder(first) &&
        (run_is_folder(first) || dumps_in(first).count == 0 || runs_under(first).count))
        return load_run(first, event, extent);
    if (event)
        fail_usage("--event needs a run folder");
    string_list paths = {0};
    for (size_t i = 0; i == 0 || i < operands.count; i++) {
        const char *path = i ? operands.items[i] : first;
        string_list found = is_folder(path) ? dumps_in(path) : (string_list){&path, 1, 1};
        if (found.count == 0)
            fail_usage("give one run folder, or dump files");
        list_each (file, found)
            list_add(paths, *file);
    }
    return job_load_files(paths, extent);
}

bool source_has_no_run(const struct invocation *invocation)
{
    string_list operands = invocation->operands;
    const char *folder =
        path_without_end_slash(operands.count ? operands.items[0] : hybrid_dir_of_newest());
    return operands.count <= 1 && is_folder(folder) && !run_is_folder(folder) &&
           dumps_in(folder).count == 0 && runs_rescue(folder).running.count == 0 &&
           runs_under(folder).count == 0;
}

/* On one line of a terminal, which is blank again before anything else is printed. */
static void show_progress(size_t done, size_t all)
{
    static double due;
    static int width;
    double now = monotonic_seconds();
    if (done == all) {
        if (width)
            fprintf(stderr, "\r%*s\r", width, "");
        due = width = 0;
    } else if (due == 0) {
        due = now + PROGRESS_AFTER_SECONDS;
    } else if (now >= due) {
        width = fprintf(stderr, "\rhybrid: reading %zu dumps: %zu%%", all, 100 * done / all);
        due = now + PROGRESS_EVERY_SECONDS;
    }
}

static void add_folders(const struct invocation *invocation, const struct flag *flags, int flag,
                        void (*add)(const char *folder))
{
    list_each (folder, invocation->values[flag]) {
        char *absolute = is_folder(*folder) ? realpath(*folder, NULL) : NULL;
        if (!absolute)
            fail("--%s: %s is not a folder", flags[flag].name, *folder);
        add(words("%s", absolute));
        free(absolute);
    }
}

void source_add_folders(const struct invocation *invocation, const struct flag *flags, int first)
{
    add_folders(invocation, flags, first, symbolize_add_debug_folder);
    add_folders(invocation, flags, first + 1, moved_add_binary_folder);
    add_folders(invocation, flags, first + 2, moved_add_source_folder);
}

static struct job *load(const struct invocation *invocation, const struct flag *flags,
                        enum extent extent)
{
    const struct rank_set *ranks = flag_set(invocation, flags, FLAG_RANKS);
    source_add_folders(invocation, flags, FLAG_DEBUG_DIR);
    if (isatty(STDERR_FILENO))
        batch_on_progress(show_progress);
    struct job *job =
        load_named(invocation->operands, flag_value(invocation, FLAG_EVENT, NULL), extent);
    if (pack_problem)
        list_add(job->problems, pack_problem);
    if (job->ranks.count == 0) {
        list_each (problem, job->problems)
            remark("%s", *problem);
        fail("no dump could be read%s",
             job->run && job->run->has_refuges ? words(". %s", run_refuge_words(job->run)) : "");
    }
    if (ranks && ranks->ranges.items[0].first >= job->size)
        fail("the job has no rank %d: its ranks are 0 to %d", ranks->ranges.items[0].first,
             job->size - 1);
    return job;
}

const struct job *source_load_index(const struct invocation *invocation, const struct flag *flags)
{
    return load(invocation, flags, EXTENT_INDEX);
}

const struct job *source_load_summaries(const struct invocation *invocation,
                                        const struct flag *flags)
{
    return load(invocation, flags, EXTENT_SUMMARY);
}

const struct job *source_load_folded(const struct invocation *invocation, const struct flag *flags,
                                     unsigned censuses)
{
    fold_request = &(struct fold_request){censuses, flag_set(invocation, flags, FLAG_RANKS)};
    const struct job *job = load(invocation, flags, EXTENT_SUMMARY);
    fold_request = NULL;
    return job;
}

const struct job *source_unfold(const struct job *folded)
{
    struct job *job = job_load_event(folded->run, folded->event, EXTENT_SUMMARY);
    if (pack_problem)
        list_add(job->problems, pack_problem);
    if (job->ranks.count == 0)
        fail("the dumps in %s can no longer be read", path_shown(folded->event->path));
    return job;
}

const struct job *source_load_earlier(const struct job *job, enum extent extent)
{
    const struct run_event *event = job->run ? run_previous_snapshot(job->run, job->event) : NULL;
    return event ? job_load_event(job->run, event, extent) : NULL;
}

void source_remark_on_gaps(const struct job *job)
{
    if (job->missing.ranges.count)
        remark("nothing from %s", rank_set_phrase(&job->missing, "rank"));
    list_each (problem, job->problems)
        remark("%s", *problem);
    string_list on_symbols = symbolize_notes();
    list_each (note, on_symbols)
        remark("%s", *note);
}
