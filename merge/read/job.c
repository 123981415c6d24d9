#include "merge/read/job.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "format/core.h"
#include "format/text.h"
#include "merge/read/dump_index.h"
#include "merge/read/sections.h"
#include "merge/read/stray_dumps.h"
#include "merge/read/twins.h"
#include "merge/util/intern.h"
#include "merge/util/words.h"

enum { FILES_NAMED_FOR_A_CAUSE = 10, MOST_ROSTER_LINES = 1 << 16 };

static struct batch (*read_batch)(string_list paths, enum extent extent);

void job_read_with(struct batch (*read)(string_list paths, enum extent extent))
{
    read_batch = read;
}

static int by_path(const void *left, const void *right)
{
    const struct file_problem *a = left;
    const struct file_problem *b = right;
    int order = strverscmp(a->path, b->path);
    return order ? order : strcmp(a->cause, b->cause);
}

/* The same for causes that differ only in their numbers. */
static uint64_t kind_of_cause(const char *cause)
{
    uint64_t kind = 0;
    for (; *cause; cause++)
        kind = strchr("0123456789.", *cause) ? kind : intern_number(kind, (uint64_t)*cause);
    return kind;
}

/* A full disk damages dumps by the thousand, and one line for each would bury the verdict. */
void job_note_problems(struct job *job, struct batch *batch)
{
    struct tally {
        size_t all, seen;
    };
    struct map tallies = {0};
    list_sort(batch->problems, by_path);
    list_each (problem, batch->problems) {
        void **tally = map_place(&tallies, kind_of_cause(problem->cause), 0);
        *tally = *tally ? *tally : NEW(struct tally);
        ((struct tally *)*tally)->all++;
    }
    list_each (problem, batch->problems) {
        struct tally *tally = map_get(&tallies, kind_of_cause(problem->cause), 0);
        if (++tally->seen > FILES_NAMED_FOR_A_CAUSE)
            continue;
        size_t unnamed = tally->seen == FILES_NAMED_FOR_A_CAUSE ? tally->all - tally->seen : 0;
        list_add(job->problems,
                 words("%s%s: %s", words_foreign(path_shown(problem->path), SIZE_MAX),
                       unnamed ? words(" and %s", words_count(unnamed, "more file")) : "",
                       problem->cause));
    }
}

void job_note_if_unreadable(struct job *job, const char *folder)
{
    int error = access(words("%s/.", folder), R_OK) == 0 ? 0 : errno;
    if (error && error != ENOTDIR && job->problems.count < FILES_NAMED_FOR_A_CAUSE)
        list_add(job->problems, words("%s: %s", words_foreign(folder, SIZE_MAX), strerror(error)));
}

static bool take_batch(struct job *job, struct batch batch)
{
    const size_t damaged = batch.problems.count;
    stray_dumps_drop(&batch);
    job_note_problems(job, &batch);
    job->ranks = batch.ranks;
    job->lacks = UINT32_MAX;

    struct rank_set present = {0};
    int *numbers = allocate(job->ranks.count * sizeof *numbers);
    job->numbers = numbers;
    list_each (each, job->ranks) {
        const struct process *process = &(*each)->process;
        *numbers++ = process->rank;
        job->lacks &= (*each)->lacks;
        int needed = process->size > process->rank ? process->size : process->rank + 1;
        job->size = needed > job->size ? needed : job->size;
        rank_set_add((*each)->origin.absence ? &job->record_only : &job->dumped, process->rank);
        rank_set_add(&present, process->rank);
        if ((*each)->record_is_damaged)
            rank_set_add(&job->damaged, process->rank);
    }
    job_note_missing(job, present);
    return batch.problems.count == damaged;
}

void job_note_missing(struct job *job, struct rank_set present)
{
    struct rank_set unfinished = rank_set_complement(&job->finished, job->size);
    rank_set_add_all(&unfinished, &present);
    rank_set_add_all(&unfinished, &job->on_rosters); /* they finished only after this event */
    job->finished = rank_set_complement(&unfinished, job->size);
    rank_set_add_all(&present, &job->finished);
    job->missing = rank_set_complement(&present, job->size);
}

void job_settle(struct job *job)
{
    struct batch batch = {0};
    list_each (rank, job->ranks)
        list_add(batch.ranks, *rank);
    take_batch(job, batch);
}

struct named_dump {
    uint64_t rank;
    const char *path;
};

static int by_named_rank(const void *a, const void *b)
{
    return COMPARE(((const struct named_dump *)a)->rank, ((const struct named_dump *)b)->rank);
}

string_list dumps_in_order(string_list paths)
{
    LIST(struct named_dump) dumps = {0};
    list_reserve(dumps, paths.count);
    list_each (path, paths)
        list_add(dumps, {text_field(text_basename(*path), "rank.", 10), *path});
    list_sort(dumps, by_named_rank);
    string_list sorted = {0};
    list_reserve(sorted, paths.count);
    list_each (dump, dumps)
        list_add(sorted, dump->path);
    list_discard(dumps);
    return sorted;
}

bool job_read_files(struct job *job, string_list paths, enum extent extent)
{
    /* Ranks are visited in order, which is cheap only if they were packed in it. */
    paths = dumps_in_order(paths);
    struct batch batch = read_batch ? read_batch(paths, extent) : batch_read(paths, extent, 0);
    list_discard(paths);
    return take_batch(job, batch);
}

/* It is read as a dump is, since it too may be a pipe, or anything else. */
static void read_roster(struct job *job, const char *path)
{
    const char *problem;
    FILE *file = sections_open(path, &problem);
    char line[64];
    for (int i = 0; file && i < MOST_ROSTER_LINES && fgets(line, sizeof line, file); i++) {
        const char *digits = line + strcspn(line, " ");
        uint64_t rank = text_number(&digits, 10);
        /* The last line of a roster that is cut short names another rank. */
        if (*digits != '\n' || rank >= MOST_RANKS)
            continue;
        if (text_starts(line, ROSTER_FINISHED " "))
            rank_set_add(&job->finished, (int)rank);
        else if (text_starts(line, ROSTER_DUMPED " "))
            rank_set_add(&job->on_rosters, (int)rank);
    }
    if (file)
        fclose(file);
}

void job_note_finished_nodes(struct job *job, const char *run)
{
    string_list finished = files_matching(run, RUN_FINISHED "/*");
    list_each (path, finished)
        read_roster(job, *path);
}

static void note_cores(struct job *job, const char *folder)
{
    string_list cores = files_matching(folder, "rank.*" CORE_SUFFIX);
    list_each (path, cores) {
        uint64_t rank = text_field(text_basename(*path), "rank.", 10);
        if (rank < MOST_RANKS)
            rank_set_add(&job->cores, (int)rank);
    }
}

static int by_number(const void *a, const void *b)
{
    return COMPARE(*(const int *)a, *(const int *)b);
}

ptrdiff_t job_position(const struct job *job, int rank)
{
    if (rank < 0 || !job->numbers || job->ranks.count == 0)
        return -1;
    if (job->ranks.count == (size_t)job->size)
        return rank < job->size ? rank : -1;
    const int *found = bsearch(&rank, job->numbers, job->ranks.count, sizeof rank, by_number);
    return found ? found - job->numbers : -1;
}

static const struct rank_dump **place_of(const struct job *job, int rank)
{
    ptrdiff_t position = job_position(job, rank);
    return position < 0 ? NULL : &job->ranks.items[position];
}

void job_note_node(struct job *job, const char *folder, bool has_dumps)
{
    if (!has_dumps)
        job_note_if_unreadable(job, folder);
    read_roster(job, words("%s/" RUN_ROSTER, folder));
    note_cores(job, folder);
}

void job_note_silent_nodes(struct job *job, const struct map *with_dumps)
{
    string_list nodes = files_matching(job->run->path, RUN_RUNNING "/*");
    list_each (path, nodes)
        if (!map_get(with_dumps, intern_text(0, text_basename(*path)), 0))
            list_add(job->silent_nodes, words_foreign(text_basename(*path), HOST_SIZE));
}

struct job *job_load_event(const struct run *run, const struct run_event *event, enum extent extent)
{
    if (extent == EXTENT_INDEX)
        return dump_index_of_event(run, event);
    struct job *job = NEW(struct job);
    job->run = run;
    job->event = event;
    string_list paths = {0};
    struct map with_dumps = {0};
    string_list folders = files_matching(event->path, "*");
    list_each (folder, folders) {
        string_list dumps = files_matching(*folder, "*" DUMP_SUFFIX);
        list_each (path, dumps)
            list_add(paths, *path);
        if (dumps.count)
            map_add_key(&with_dumps, intern_text(0, text_basename(*folder)), 0);
        job_note_node(job, *folder, dumps.count > 0);
    }
    job_note_finished_nodes(job, run->path);
    job_note_silent_nodes(job, &with_dumps);
    job_read_files(job, paths, extent);
    list_discard(paths);
    return job;
}

struct job *job_load_files(string_list paths, enum extent extent)
{
    if (extent == EXTENT_INDEX)
        return dump_index_of_files(paths);
    struct job *job = NEW(struct job);
    job_read_files(job, paths, extent);
    return job;
}

const struct rank_dump *job_rank(const struct job *job, int rank)
{
    const struct rank_dump **place = place_of(job, rank);
    return place ? *place : NULL;
}

const struct rank_dump *job_full_rank(const struct job *job, int rank)
{
    const struct rank_dump *known = job_any_rank(job, rank);
    if (!known || !known->digest)
        return known;
    const struct rank_dump *full = rank_dump_load(known->path);
    /* A rank that fails after it has dumped replaces the file. */
    return full && memcmp(&full->process.now, &known->process.now, sizeof full->process.now) == 0
               ? full
               : NULL;
}

/* Its node's folder has the same name as that of the dump. */
const char *job_file_of(const struct job *job, const struct rank_dump *rank, const char *part,
                        const char *suffix)
{
    if (!job->run)
        return NULL;
    const char *folder =
        words("%.*s", (int)(text_basename(rank->path) - rank->path) - 1, rank->path);
    return words("%s/%s/%s/rank.%d%s", job->run->path, part, text_basename(folder),
                 rank->process.rank, suffix);
}
