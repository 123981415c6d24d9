#include "merge/render/report.h"

#include "merge/symbolize/symbolize.h"
#include "merge/util/words.h"

struct overview overview_of(const struct job *job)
{
    const struct rank_dump *first = job->ranks.items[0];
    struct overview overview = {
        .program = words_foreign(rank_string(first, first->process.program), SIZE_MAX),
        .id = words_foreign(first->process.job, JOB_ID_SIZE)};
    struct map hosts = {0};
    list_each (rank, job->ranks) {
        const struct process *process = &(*rank)->process;
        *map_place(&hosts, hash_text(0, process->host), 0) = &hosts;
        unsigned threads = 1;
        list_each (thread, (*rank)->threads)
            threads += thread->state.role == ROLE_OPENMP && thread->state.life == THREAD_ALIVE;
        list_each (scope, (*rank)->referents.scopes)
            if (scope->state == SCOPE_RUNNING && scope->team_size > threads)
                threads = scope->team_size; /* some may not have entered yet */
        overview.threads = threads > overview.threads ? threads : overview.threads;
        double seconds =
            ((double)process->now.monotonic_ns - (double)process->start.monotonic_ns) / 1e9;
        overview.seconds = seconds > overview.seconds ? seconds : overview.seconds;
    }
    overview.hosts = hosts.count;
    return overview;
}

string_list report_notes(const struct verdict *verdict)
{
    string_list notes = {0};
    string_list on_symbols = symbolize_notes();
    const string_list *sources[] = {&verdict->notes, &verdict->job->problems, &on_symbols};
    for (size_t i = 0; i < LENGTH_OF(sources); i++)
        list_each (note, *sources[i])
            list_add(notes, *note);
    return notes;
}
