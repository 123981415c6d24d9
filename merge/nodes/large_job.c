#include "merge/nodes/large_job.h"

#include <string.h>
#include <unistd.h>

#include "format/text.h"
#include "merge/evidence/premises.h"
#include "merge/nodes/choice.h"
#include "merge/nodes/summarize.h"
#include "merge/util/dates.h"
#include "merge/util/intern.h"
#include "merge/util/words.h"

enum { NODES_TRIED = 4, MOST_DUMPS_SUMMARIZED = 1024, FAILED_NODES_LISTED = 8 };

/* Of the time that is left. A dump takes longer to diagnose than to read. */
#define SHARE_FOR_SUMMARIES 0.6
#define SHARE_FOR_DUMPS 0.25

bool event_is_large(const struct run_event *event)
{
    string_list folders = files_matching(event->path, "*/");
    for (size_t i = 0; i < folders.count && i < NODES_TRIED; i++)
        if (access(words("%s" RUN_SUMMARY, folders.items[i]), F_OK) == 0)
            return true;
    /* Before MPI_Init, a rank may not know the size. */
    for (size_t i = 0; i < folders.count && i < NODES_TRIED; i++) {
        string_list dumps = files_matching(folders.items[i], "*" DUMP_SUFFIX);
        if (dumps.count * folders.count > 2 * MOST_RANKS_IN_JOB)
            return true;
        dumps.count = dumps.count ? 1 : 0;
        if (job_load_files(dumps, EXTENT_PROGRESS)->size > MOST_RANKS_IN_JOB)
            return true;
    }
    return false;
}

struct gathering {
    struct job *job;
    struct crowd *crowd;
    struct heap *scratch;
    size_t dumps_summarized;
    struct map with_dumps; /* by the node's name */
    bool has_skipped_nodes;
};

/* A node that gave none gets it here, while that is affordable. */
static bool find_summary(struct gathering *gathering, const char *folder,
                         struct node_summary *summary)
{
    if (node_summary_read(summary, folder))
        return true;
    string_list dumps = files_matching(folder, "rank.*" DUMP_SUFFIX);
    if (gathering->dumps_summarized + dumps.count > MOST_DUMPS_SUMMARIZED)
        return false;
    gathering->dumps_summarized += dumps.count;
    *summary = node_summarize(dumps);
    return true;
}

static void gather_node(struct gathering *gathering, const char *folder)
{
    struct node_summary summary = {0};
    struct heap *kept = heap_switch(gathering->scratch);
    memory_release_all();
    bool is_found = find_summary(gathering, folder, &summary);
    heap_switch(kept);
    if (is_found && summary.gists.count) {
        crowd_add_node(gathering->crowd, folder, &summary);
        gathering->crowd->summaries++;
    }
    gathering->has_skipped_nodes |= !is_found;
    if (!is_found || summary.gists.count)
        map_add_key(&gathering->with_dumps, intern_text(0, text_basename(folder)), 0);
}

/* The rank that reports is among the first to have known of the event, and often its cause. */
static string_list folders_from_here(const struct run_event *event)
{
    char host[HOST_SIZE] = "";
    gethostname(host, sizeof host - 1);
    string_list folders = {0};
    string_list entries = files_matching(event->path, "*");
    list_each (entry, entries) {
        const char *name = text_basename(*entry);
        if (strcmp(name, RUN_REPORTER) == 0 || strcmp(name, RUN_MOVED) == 0)
            continue;
        list_add(folders, *entry);
        if (strcmp(name, host) == 0) {
            *list_last(folders) = folders.items[0];
            folders.items[0] = *entry;
        }
    }
    return folders;
}

/* Rosters are opened only if there is a rank to account for. */
static void account_for_ranks(struct gathering *gathering, string_list folders, double deadline)
{
    struct job *job = gathering->job;
    struct crowd *crowd = gathering->crowd;
    if ((size_t)job->size < crowd->cohort_by_rank.count)
        job->size = (int)crowd->cohort_by_rank.count;
    job->finished = (struct rank_set){0};
    job_note_missing(job, crowd_ranks(crowd));
    if (job->missing.ranges.count && !gathering->has_skipped_nodes) {
        job_note_finished_nodes(job, job->run->path);
        list_each (folder, folders) {
            gathering->has_skipped_nodes |= monotonic_seconds() > deadline;
            if (!gathering->has_skipped_nodes)
                job_note_node(job, *folder, false);
        }
        job_note_missing(job, crowd_ranks(crowd));
    }
    if (gathering->has_skipped_nodes) {
        rank_set_add_all(&crowd->unread, &job->missing);
        job->missing = (struct rank_set){0};
        crowd->has_gaps = true;
        return;
    }
    job_note_silent_nodes(job, &gathering->with_dumps);
}

static void note_cores(struct job *job)
{
    struct map listed = {0};
    list_each (rank, job->ranks) {
        const char *folder = crowd_folder(job->crowd, (*rank)->process.rank);
        if (folder && (*rank)->cause.kind != CAUSE_NONE && listed.count < FAILED_NODES_LISTED &&
            map_add_key(&listed, (uintptr_t)folder, 0))
            job_note_node(job, folder, true);
    }
}

static const char *doubt_about_unread(const struct job *job)
{
    const struct crowd *crowd = job->crowd;
    if (!job_has_unread(job))
        return NULL;
    if (crowd->has_loose_ends)
        return "ranks that were not read may yet move";
    list_each (cohort, crowd->cohorts)
        if ((double)(int64_t)(crowd->earliest_dump_ns - cohort->latest_still_ns) <
            LEAST_STILL_SECONDS * 1e9)
            return "some of these waits have only just begun";
    return NULL;
}

/* A cohort that is held is so by the collective of its first rank, which the graph has. */
static bool are_all_unread_held(const struct job *job)
{
    list_each (cohort, job->crowd->cohorts)
        if (cohort->unread.ranges.count &&
            (!(cohort->first.flags & GIST_IS_HELD) || !job_rank(job, cohort->first.rank)))
            return false;
    return true;
}

struct job *large_job_load(const struct run *run, const struct run_event *event, double seconds)
{
    double began = monotonic_seconds();
    struct crowd *crowd = NEW(struct crowd);
    struct job *job = NEW(struct job);
    *job = (struct job){.run = run, .event = event, .crowd = crowd};
    struct gathering gathering = {job, crowd, heap_new()};
    string_list folders = folders_from_here(event);
    crowd->nodes = folders.count;
    list_each (folder, folders) {
        if (crowd->summaries && monotonic_seconds() > began + SHARE_FOR_SUMMARIES * seconds)
            gathering.has_skipped_nodes = true;
        else
            gather_node(&gathering, *folder);
    }
    heap_free(gathering.scratch);

    double now = monotonic_seconds();
    double deadline = now + SHARE_FOR_DUMPS * (began + seconds - now);
    bool is_followed = read_telling_ranks(job, deadline);
    crowd_settle(crowd, job);
    account_for_ranks(&gathering, folders, deadline);
    note_cores(job);
    crowd->has_loose_ends =
        job_has_unread(job) && (!is_followed || crowd->has_gaps || !are_all_unread_held(job));
    crowd->doubt = doubt_about_unread(job);
    return job;
}
