/* Says what the report could not see, and why. */
#include <string.h>

#include "merge/link/threads.h"
#include "merge/read/crowd.h"
#include "merge/read/hosts.h"
#include "merge/read/twins.h"
#include "merge/util/words.h"
#include "merge/wording/verdict.h"

static const struct {
    enum gap gap;
    const char *meaning;
} gaps[] = {
    {GAP_THREADS, "more threads at once than the record holds; some are left out"},
    {GAP_SCOPES, "more live tasks than the record holds; some ancestry is missing"},
    {GAP_DEEP_TASKS,
     "tasks ran too deeply within each other to follow; the innermost have no ancestry"},
    {GAP_REQUESTS, "more pending requests than the record holds; some are left out"},
    {GAP_COMMS, "more communicators than the record holds; some calls show none"},
    {GAP_MODULES, "more libraries than the record holds; some frames have no names"},
    {GAP_LOCKS, "a thread held more locks than the record holds; some owners are unknown"},
    {GAP_RELEASES, "the main thread was not the first to use libomp; the owners of "
                   "locks and critical sections are unknown"},
    {GAP_HISTORY, "/dev/shm filled up; some MPI calls, threads or tasks are left out"},
    {GAP_TRACE, "the trace could not be written to its end"},
    {GAP_UNKNOWN_MPI, "an MPI whose binary interface is unknown; calls have no arguments"},
    {GAP_NO_UNWINDER, "libunwind could not be loaded; backtraces have one frame"},
    {GAP_NO_SHM, "no usable /dev/shm; a rank that got SIGKILL leaves nothing"},
};

/* A table that /dev/shm had no room for is not one that the program outgrew. */
static uint32_t gaps_to_tell(const struct rank_dump *rank)
{
    const uint32_t tables = GAP_THREADS | GAP_SCOPES | GAP_REQUESTS | GAP_COMMS | GAP_MODULES;
    return rank->process.gaps & (rank->process.gaps & GAP_HISTORY ? ~tables : ~0U);
}

static void note_for(struct verdict *verdict, const struct rank_set *ranks, const char *text)
{
    if (ranks->ranges.count)
        list_add(verdict->notes,
                 words("%s: %s.", capitalized(rank_set_phrase(ranks, "rank")), text));
}

static void note_record_gaps(struct verdict *verdict)
{
    struct rank_set ranks[LENGTH_OF(gaps)] = {0};
    list_each (rank, *job_ranks_with(verdict->job, TRAIT_BLINDNESS))
        for (size_t i = 0; i < LENGTH_OF(gaps); i++)
            if (gaps_to_tell(*rank) & gaps[i].gap)
                add_with_twins(&ranks[i], verdict->job, *rank);
    for (size_t i = 0; i < LENGTH_OF(gaps); i++)
        note_for(verdict, &ranks[i], gaps[i].meaning);
}

static void note_findings_left_out(struct verdict *verdict)
{
    struct rank_set ranks = {0};
    uint64_t most = 0;
    list_each (rank, *job_ranks_with(verdict->job, TRAIT_MISUSE)) {
        uint64_t count = (*rank)->process.misuses_left_out;
        most = count > most ? count : most;
        if (count)
            rank_set_add(&ranks, (*rank)->process.rank);
    }
    note_for(verdict, &ranks,
             words("%s%s than the record holds", rank_set_count(&ranks) > 1 ? "up to " : "",
                   words_count(most, "more finding")));
}

/* The ranks of a job are started alike, so the first one's reason speaks for all. */
static void note_blind_spots(struct verdict *verdict)
{
    struct rank_set late = {0};
    struct rank_set unlinked = {0};
    const char *reason = NULL;
    list_each (rank, *job_ranks_with(verdict->job, TRAIT_BLINDNESS)) {
        const char *why = why_ancestry_is_missing(*rank);
        reason = reason ? reason : why;
        if (why)
            add_with_twins(&unlinked, verdict->job, *rank);
        if ((*rank)->process.blind_spots & BLIND_LOADED_LATE)
            add_with_twins(&late, verdict->job, *rank);
    }
    if (reason)
        note_for(verdict, &unlinked, words("OpenMP ancestry is missing, since %s", reason));
    note_for(verdict, &late,
             "libhybrid was neither preloaded nor linked into the program itself, so it saw no MPI "
             "calls, and only the threads that ran OpenMP");
}

/* Whether a node has fewer ranks with us than the launcher put there. */
static bool some_lack_the_library(const struct job *job)
{
    const placement hosts = job_placement(job);
    list_each (host, hosts)
        if ((int64_t)(rank_set_count(&host->ranks) + rank_set_count(&job->finished)) <
            host->local_size)
            return true;
    return false;
}

static const char *why_missing(const struct job *job)
{
    bool one = rank_set_count(&job->missing) == 1;
    const char *they_run = one ? "it runs" : "they run";
    if (!job->run)
        return one ? "its dump was not given" : "their dumps were not given";
    if (job->ranks.items[0]->attachments.count && !job->problems.count)
        return words(
            "run `hybrid attach` on %s too, with a folder that all nodes share. Or %s ended",
            one ? "its node" : "their nodes", one ? "it has" : "they have");
    if (job->run->has_refuges)
        return words("probably %s elsewhere. %s", one ? "its dump is" : "their dumps are",
                     run_refuge_words(job->run));
    if (job->problems.count)
        return one ? "its dump may be damaged" : "their dumps may be the damaged ones";
    if (rank_set_has(&job->on_rosters, job->missing.ranges.items[0].first))
        return words("%s could not be written; the job's stderr says why",
                     one ? "its dump" : "their dumps");
    if (job->silent_nodes.count)
        return words("%s%s did not answer. If the job was killed, run `hybrid collect` there, "
                     "while you still have the allocation",
                     job->silent_nodes.items[0],
                     job->silent_nodes.count > 1
                         ? words(" and %s", words_count(job->silent_nodes.count - 1, "other node"))
                         : "");
    if (job->ranks.items[0]->process.mpi_state < MPI_RUNNING)
        return words("%s had not reached MPI_Init, or %s without the library", one ? "it" : "they",
                     they_run);
    if (!job_has_unread(job) && some_lack_the_library(job))
        return words("probably %s without the library. With Open MPI, give each program its own "
                     "-x LD_PRELOAD; or start each with `hybrid run`. A container also needs this "
                     "folder bound into it",
                     they_run);
    return words(
        "%s never wrote here. Either this folder is not shared (set HYBRID_DIR to one that "
        "is), or %s without the library (with Open MPI, use -x LD_PRELOAD)",
        one ? "its node" : "their nodes", they_run);
}

static void note_absent_ranks(struct verdict *verdict)
{
    static const char *const absences[] = {
        [ABSENCE_DEAD] = "dead", [ABSENCE_STOPPED] = "stopped", [ABSENCE_SILENT] = "not answering"};
    const struct job *job = verdict->job;
    for (enum absence absence = ABSENCE_DEAD; absence <= ABSENCE_SILENT; absence++) {
        struct rank_set ranks = {0};
        list_each (rank, *job_ranks_with(job, TRAIT_ABSENCE))
            if ((*rank)->origin.absence == absence)
                rank_set_add(&ranks, (*rank)->process.rank);
        if (ranks.ranges.count)
            list_add(verdict->notes,
                     words("%s: %s, so there is a record but no backtrace.",
                           capitalized(rank_set_phrase(&ranks, "rank")), absences[absence]));
    }
    if (job->missing.ranges.count)
        list_add(verdict->notes, words("Nothing from %s: %s.",
                                       rank_set_phrase(&job->missing, "rank"), why_missing(job)));
}

/* The first speaks for the rest. */
static void note_clocks(struct verdict *verdict)
{
    struct rank_set off = {0};
    const struct rank_dump *first = NULL;
    list_each (rank, verdict->job->ranks) {
        if (!(*rank)->clock_lead_ns)
            continue;
        rank_set_add(&off, (*rank)->process.rank);
        first = first ? first : *rank;
    }
    if (!first)
        return;
    double lead = (double)first->clock_lead_ns / 1e9;
    note_for(verdict, &off,
             words("times are corrected for clocks that differ; that of %s is %s %s",
                   words_foreign(first->process.host, HOST_SIZE),
                   words_duration(lead < 0 ? -lead : lead), lead < 0 ? "behind" : "ahead"));
}

static void note_unread_ranks(struct verdict *verdict)
{
    const struct crowd *crowd = verdict->job->crowd;
    if (!job_has_unread(verdict->job))
        return;
    list_add(verdict->notes,
             words("Not read: the dumps of %s. Only ranks that were read are blamed or have "
                   "findings, and others may be like them.",
                   words_count(rank_set_count(&crowd->unread), "rank")));
    if (crowd->summaries < crowd->nodes)
        list_add(verdict->notes,
                 words("No summary of %s was read in time, so the cause may lie there.",
                       words_count(crowd->nodes - crowd->summaries, "node")));
}

void note_what_is_missing(struct verdict *verdict)
{
    note_attachment(verdict);
    note_unread_ranks(verdict);
    note_absent_ranks(verdict);
    note_record_gaps(verdict);
    note_findings_left_out(verdict);
    note_blind_spots(verdict);
    note_python_limits(verdict);
    note_clocks(verdict);
}
