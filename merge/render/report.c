#include "merge/render/report.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "format/text.h"
#include "merge/link/threads.h"
#include "merge/read/crowd.h"
#include "merge/read/hosts.h"
#include "merge/symbolize/mpi_site.h"
#include "merge/symbolize/symbolize.h"
#include "merge/util/words.h"

const char *report_json_text(const struct verdict *verdict)
{
    static const struct rank_set no_ranks;
    char *text = NULL;
    size_t size = 0;
    FILE *memory = open_memstream(&text, &size);
    if (!memory)
        return "";
    report_as_json(memory, &(struct report){.verdict = verdict, .ranks = &no_ranks});
    const char *copy = fclose(memory) == 0 ? words("%s", text) : "";
    free(text);
    return copy;
}

const struct place *verdict_place(const struct verdict *verdict)
{
    const struct culprit *culprit = verdict->culprits.count ? verdict->culprits.items : NULL;
    const struct call *call = culprit && culprit->thread ? thread_call(culprit->thread) : NULL;
    if (call && !culprit->trace.frames.count)
        return symbolize_mpi_site(culprit->thread->rank, call->site, call->id);
    return culprit ? trace_top(&culprit->trace) : NULL;
}

struct overview overview_of(const struct job *job)
{
    const struct rank_dump *first = job->ranks.items[0];
    struct overview overview = {
        .program = words_foreign(rank_string(first, first->process.program), SIZE_MAX),
        .id = words_foreign(first->process.job, JOB_ID_SIZE)};
    list_each (rank, job->ranks) {
        const struct process *process = &(*rank)->process;
        unsigned threads = rank_openmp_threads(*rank);
        overview.threads = threads > overview.threads ? threads : overview.threads;
        double seconds =
            ((double)process->now.monotonic_ns - (double)process->start.monotonic_ns) / 1e9;
        overview.seconds = seconds > overview.seconds ? seconds : overview.seconds;
    }
    overview.hosts = job_has_unread(job) ? job->crowd->nodes : job_placement(job).count;
    return overview;
}

const char *overview_words(const struct job *job, const struct overview *overview)
{
    return words("job %s, %s%s on %s, after %s", overview->id,
                 words_count((uint64_t)job->size, "rank"),
                 overview->threads > 1 ? words(" x %u threads", overview->threads) : "",
                 words_count(overview->hosts, "host"), words_duration(overview->seconds));
}

const char *report_kind_words(const struct verdict *verdict)
{
    if (verdict->kind == VERDICT_NONE && verdict->was_checked && verdict->findings.count)
        return "FINDINGS";
    char *kind = words("%s", verdict->kind == VERDICT_NONE ? "no failure"
                                                           : verdict_kind_name(verdict->kind));
    for (char *letter = kind; *letter; letter++)
        *letter = (char)(*letter == '-' ? ' ' : toupper((unsigned char)*letter));
    return kind;
}

const char *report_finding_title(const struct finding *finding)
{
    return words("%s, %s%s", finding->rule->finding, rank_set_phrase(&finding->ranks, "rank"),
                 finding->times > 1 ? words(", %s", words_count(finding->times, "time")) : "");
}

const char *report_finding_words(const struct finding *finding)
{
    return words("%s%s: %s", report_finding_title(finding),
                 finding->place ? words(", %s", place_where(finding->place)) : "",
                 finding->summary);
}

const char *report_end_words(const struct end *end)
{
    const char *text =
        words("%s: %s at %s", capitalized(end->who), end->call, place_where(end->place));
    list_each (link, end->ancestry.links)
        text =
            words("%s, in the %s at %s", text, scope_noun(&link->scope), place_where(link->site));
    return text;
}

const char *path_from_here(const char *path)
{
    char here[RUN_PATH_SIZE];
    if (getcwd(here, sizeof here) && text_starts(path, here) && path[strlen(here)] == '/')
        path += strlen(here) + 1;
    return path;
}

const char *report_coverage_words(const struct job *job)
{
    const char *text = words("Dumps from %lu of %s", rank_set_count(&job->dumped),
                             words_count((uint64_t)job->size, "rank"));
    if (job_is_from_summaries(job))
        text = words("Made from the summaries of %s and the dumps of %lu of %s",
                     words_count(job->crowd->summaries, "node"), rank_set_count(&job->dumped),
                     words_count((uint64_t)job->size, "rank"));
    if (job->record_only.ranges.count)
        text = words("%s, records from %lu", text, rank_set_count(&job->record_only));
    if (job->cores.ranges.count)
        text = words("%s, %s from %s", text, rank_set_count(&job->cores) == 1 ? "a core" : "cores",
                     rank_set_phrase(&job->cores, "rank"));
    if (job->finished.ranges.count)
        text = words("%s; %lu had finished", text, rank_set_count(&job->finished));
    return text;
}

const char *report_hidden_words(const struct folded_stacks *stacks)
{
    return words_join(
        stacks->idle_workers ? words_count(stacks->idle_workers, "idle OpenMP worker") : NULL,
        " and ",
        stacks->helpers ? words("%s of MPI's", words_count(stacks->helpers, "helper thread"))
                        : NULL);
}

string_list report_notes(const struct verdict *verdict)
{
    string_list notes = {0};
    string_list on_symbols = symbolize_notes();
    const string_list *sources[] = {&verdict->unchecked, &verdict->notes, &verdict->job->problems,
                                    &on_symbols};
    for (size_t i = 0; i < LENGTH_OF(sources); i++)
        list_each (note, *sources[i])
            list_add(notes, *note);
    return notes;
}
