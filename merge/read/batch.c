#include "merge/read/batch.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include "merge/read/sections.h"
#include "merge/read/shelf.h"
#include "merge/util/words.h"

enum {
    FILES_AT_A_TIME = 32,
    FILES_PACKED_AT_A_TIME = 512, /* a block should hold ranks that follow each other */
    MOST_THREADS = 64,
    MOST_FILES_AHEAD = 64, /* of all threads together */
    THREAD_STACK_BYTES = 512 << 10,
    BUFFER_BYTES = 65536
};

struct work {
    string_list paths;
    enum extent extent;
    size_t files_at_a_time;
    size_t files_ahead;             /* that each thread has open, beside the one that it reads */
    size_t next;                    /* the first file that no thread has taken */
    const struct rank_dump **ranks; /* like the paths */
    bool spares_cache;
};

struct reader {
    struct work *work;
    pthread_t thread;
    struct heap *kept;
    struct heap *scratch;
    struct shelf shelf;
    struct batch batch; /* only its problems */
};

static void (*tell_progress)(size_t done, size_t all);

void batch_on_progress(void (*tell)(size_t done, size_t all))
{
    tell_progress = tell;
}

void batch_tell_progress(size_t done, size_t all)
{
    if (tell_progress)
        tell_progress(done, all);
}

/* The dumps of a large job do not fit the page cache, and a disk is fast only if it is asked for
 * many at once. NULL if it cannot be opened, which is told when its turn comes. */
static FILE *open_ahead(const char *path)
{
    const char *problem;
    FILE *file = sections_open(path, &problem);
    if (file)
        posix_fadvise(fileno(file), 0, BUFFER_BYTES, POSIX_FADV_WILLNEED);
    return file;
}

static struct rank_dump *read_file(FILE *file, const char *path, const struct work *work,
                                   const char **problem)
{
    char buffer[BUFFER_BYTES]; /* one system call for a whole dump, as a rule */
    file = file ? file : sections_open(path, problem);
    if (!file)
        return NULL;
    setvbuf(file, buffer, _IOFBF, sizeof buffer);
    struct rank_dump *rank = rank_dump_read_part(file, path, work->extent, problem);
    if (work->spares_cache)
        posix_fadvise(fileno(file), 0, 0, POSIX_FADV_DONTNEED);
    fclose(file);
    return rank;
}

static void add_file(struct reader *reader, size_t index, FILE *file)
{
    const char *path = reader->work->paths.items[index];
    enum extent extent = reader->work->extent;
    const char *problem = NULL;
    heap_switch(extent == EXTENT_FULL ? reader->kept : reader->scratch);
    struct rank_dump *rank = read_file(file, path, reader->work, &problem);
    if (rank && extent != EXTENT_FULL)
        summary_make(rank, extent);

    heap_switch(reader->kept);
    reader->work->ranks[index] =
        rank && extent != EXTENT_FULL ? shelf_add(&reader->shelf, rank) : rank;
    if (problem)
        list_add(reader->batch.problems,
                 {path, words("%s%s", problem, rank ? "; what is intact is used" : "")});
    heap_switch(reader->scratch);
    memory_release_all();
}

static void add_files(struct reader *reader, size_t first, size_t end)
{
    const struct work *work = reader->work;
    FILE *ahead[MOST_FILES_AHEAD + 1] = {0};
    for (size_t i = first, opened = first; i < end; i++) {
        for (; work->files_ahead && opened < end && opened <= i + work->files_ahead; opened++)
            ahead[opened % LENGTH_OF(ahead)] = open_ahead(work->paths.items[opened]);
        add_file(reader, i, ahead[i % LENGTH_OF(ahead)]);
    }
}

static void read_while_there_is_work(struct reader *reader, bool tells_progress)
{
    const string_list *paths = &reader->work->paths;
    const size_t count = reader->work->files_at_a_time;
    struct heap *before = heap_switch(reader->scratch);
    for (;;) {
        size_t first = __atomic_fetch_add(&reader->work->next, count, __ATOMIC_RELAXED);
        if (first >= paths->count)
            break;
        if (tells_progress)
            batch_tell_progress(first, paths->count);
        add_files(reader, first, first + count < paths->count ? first + count : paths->count);
    }
    heap_switch(reader->kept);
    shelf_close(&reader->shelf);
    heap_switch(before);
}

static void *help(void *reader)
{
    read_while_there_is_work(reader, false);
    return NULL;
}

size_t usable_cores(void)
{
    cpu_set_t cores;
    return (size_t)(sched_getaffinity(0, sizeof cores, &cores) == 0
                        ? CPU_COUNT(&cores)
                        : sysconf(_SC_NPROCESSORS_ONLN));
}

static size_t threads_for(const struct work *work, size_t most)
{
    most = most ? most : usable_cores();
    most = most < MOST_THREADS ? most : MOST_THREADS;
    size_t useful = 1 + work->paths.count / (2 * work->files_at_a_time);
    return useful < most ? useful : most;
}

/* Returns how many readers there are, the caller among them. It can do without those that a limit
 * on processes or memory forbids. */
static size_t start_helpers(struct reader *readers, size_t wanted)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);
    size_t count = 1;
    while (count < wanted &&
           pthread_create(&readers[count].thread, &attributes, help, &readers[count]) == 0)
        count++;
    pthread_attr_destroy(&attributes);
    return count;
}

struct batch batch_read(string_list paths, enum extent extent, unsigned most_threads)
{
    struct batch batch = {0};
    list_reserve(batch.ranks, paths.count);
    bool packs = extent != EXTENT_FULL && shelf_should_pack(paths.count);
    struct work work = {paths, extent, packs ? FILES_PACKED_AT_A_TIME : FILES_AT_A_TIME,
                        .ranks = batch.ranks.items};
    size_t wanted = threads_for(&work, most_threads);
    work.files_ahead = packs ? MOST_FILES_AHEAD / wanted : 0;
    struct reader *readers = allocate(wanted * sizeof *readers);
    for (size_t i = 0; i < wanted; i++)
        readers[i] = (struct reader){
            .work = &work, .kept = heap_new(), .scratch = heap_new(), .shelf.packs = packs};
    dump_checksum(0, "", 0); /* its first call sets it up */
    size_t started = start_helpers(readers, wanted);
    read_while_there_is_work(readers, true);

    for (size_t i = 0; i < wanted; i++) {
        if (i > 0 && i < started)
            pthread_join(readers[i].thread, NULL);
        batch_join(&batch, &readers[i].batch);
        heap_free(readers[i].scratch);
        heap_adopt(readers[i].kept);
    }
    for (size_t i = 0; i < paths.count; i++)
        if (work.ranks[i])
            batch.ranks.items[batch.ranks.count++] = work.ranks[i];
    batch_tell_progress(paths.count, paths.count);
    return batch;
}

struct batch batch_read_few(string_list paths, enum extent extent, bool spares_cache)
{
    struct batch batch = {0};
    const struct rank_dump **ranks = allocate(paths.count * sizeof *ranks);
    struct work work = {paths,           extent,
                        paths.count + 1, MOST_FILES_AHEAD,
                        .ranks = ranks,  .spares_cache = spares_cache};
    struct reader reader = {.work = &work, .kept = heap_current(), .scratch = heap_new()};
    read_while_there_is_work(&reader, false);
    heap_free(reader.scratch);
    for (size_t i = 0; i < paths.count; i++)
        if (ranks[i])
            list_add(batch.ranks, ranks[i]);
    batch_join(&batch, &reader.batch);
    return batch;
}

void batch_join(struct batch *batch, const struct batch *other)
{
    list_reserve(batch->ranks, other->ranks.count);
    list_each (rank, other->ranks)
        list_add(batch->ranks, *rank);
    list_each (problem, other->problems)
        list_add(batch->problems, *problem);
}
