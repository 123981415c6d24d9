#include "merge/read/job.h"

#include <stdlib.h>
#include <string.h>

#include "format/files.h"
#include "format/text.h"
#include "merge/read/sections.h"
#include "merge/util/map.h"
#include "merge/util/words.h"

static void note_problem(struct job *job, const char *path, const char *problem)
{
    list_add(job->problems, words("%s: %s", words_foreign(path, SIZE_MAX), problem));
}

static void read_file(struct job *job, const char *path)
{
    const char *problem = NULL;
    FILE *file = sections_open(path, &problem);
    const struct rank_dump *rank = file ? rank_dump_read(file, path, &problem) : NULL;
    if (file)
        fclose(file);
    if (problem)
        note_problem(job, path, words("%s%s", problem, rank ? "; what is intact is used" : ""));
    if (rank)
        list_add(job->ranks, rank);
}

static const char *commonest_job_id(const struct job *job)
{
    struct map counts = {0};
    const char *best = "";
    size_t best_count = 0;
    list_each (rank, job->ranks) {
        const char *id = (*rank)->process.job;
        void **count = map_place(&counts, hash_text(0, id), 0);
        if (!*count)
            *count = NEW(size_t);
        if (++*(size_t *)*count > best_count) {
            best_count = *(size_t *)*count;
            best = id;
        }
    }
    return best;
}

/* Of two dumps of one rank, the better one comes first. */
static int by_rank(const void *left, const void *right)
{
    const struct rank_dump *a = *(const struct rank_dump *const *)left;
    const struct rank_dump *b = *(const struct rank_dump *const *)right;
    if (a->process.rank != b->process.rank)
        return COMPARE(a->process.rank, b->process.rank);
    if (a->whole != b->whole)
        return COMPARE(b->whole, a->whole);
    if (a->process.now.wall_ns != b->process.now.wall_ns)
        return COMPARE(b->process.now.wall_ns, a->process.now.wall_ns);
    return strcmp(a->path, b->path);
}

static void drop_strangers(struct job *job)
{
    list_sort(job->ranks, by_rank);
    const char *id = commonest_job_id(job);
    size_t kept = 0;
    list_each (each, job->ranks) {
        const struct rank_dump *rank = *each;
        if (strcmp(rank->process.job, id) != 0)
            note_problem(job, rank->path,
                         words("it is from another run (job %s), and is left out",
                               words_foreign(rank->process.job, JOB_ID_SIZE)));
        else if (kept && job->ranks.items[kept - 1]->process.rank == rank->process.rank)
            note_problem(job, rank->path,
                         words("a second dump of rank %d, left out", rank->process.rank));
        else
            job->ranks.items[kept++] = rank;
    }
    job->ranks.count = kept;
}

void job_settle(struct job *job)
{
    drop_strangers(job);
    struct rank_set present = {0};
    list_each (each, job->ranks) {
        const struct process *process = &(*each)->process;
        int needed = process->size > process->rank ? process->size : process->rank + 1;
        job->size = needed > job->size ? needed : job->size;
        rank_set_add((*each)->origin.absence ? &job->record_only : &job->dumped, process->rank);
        rank_set_add(&present, process->rank);
    }
    struct rank_set unfinished = rank_set_complement(&job->finished, job->size);
    rank_set_add_all(&unfinished, &present);
    job->finished = rank_set_complement(&unfinished, job->size);
    rank_set_add_all(&present, &job->finished);
    job->missing = rank_set_complement(&present, job->size);
}

static bool note_finished(char *line, void *context)
{
    const char *digits = line + strcspn(line, " ");
    if (text_starts(line, ROSTER_FINISHED " "))
        rank_set_add(context, (int)(text_number(&digits, 10) % MOST_RANKS));
    return true;
}

static void read_rosters(struct job *job, const char *folder, const char *pattern)
{
    string_list paths = files_matching(folder, pattern);
    list_each (path, paths)
        file_each_line(*path, note_finished, &job->finished);
}

struct job *job_load_event(const struct run *run, const struct run_event *event)
{
    struct job *job = NEW(struct job);
    job->run = run;
    job->event = event;
    string_list paths = files_matching(event->path, "*/*" DUMP_SUFFIX);
    list_each (path, paths)
        read_file(job, *path);
    read_rosters(job, event->path, "*/" RUN_ROSTER);
    read_rosters(job, run->path, RUN_FINISHED "/*");
    string_list nodes = files_matching(run->path, RUN_RUNNING "/*");
    list_each (path, nodes) {
        const char *node = text_basename(*path);
        if (files_matching(words("%s/%s", event->path, node), "*" DUMP_SUFFIX).count == 0)
            list_add(job->silent_nodes, words_foreign(node, HOST_SIZE));
    }
    job_settle(job);
    return job;
}

struct job *job_load_files(string_list paths)
{
    struct job *job = NEW(struct job);
    list_each (path, paths)
        read_file(job, *path);
    job_settle(job);
    return job;
}

static int rank_is(const void *key, const void *item)
{
    return COMPARE(*(const int *)key, (*(const struct rank_dump *const *)item)->process.rank);
}

const struct rank_dump *job_rank(const struct job *job, int rank)
{
    const struct rank_dump *const *found =
        job->ranks.count
            ? bsearch(&rank, job->ranks.items, job->ranks.count, sizeof(void *), rank_is)
            : NULL;
    return found ? *found : NULL;
}

const struct rank_dump *job_full_rank(const struct job *job, int rank)
{
    return job_rank(job, rank);
}
