/* Reads many dump files, on all cores. Batches join in any order and grouping, since the job that
 * is made of them sorts both lists. */
#ifndef MERGE_READ_BATCH_H
#define MERGE_READ_BATCH_H

#include "merge/read/rank_dump.h"

struct file_problem {
    const char *path;
    const char *cause;
};

typedef LIST(const struct rank_dump *) rank_list;

struct batch {
    rank_list ranks;
    LIST(struct file_problem) problems;
};

/* With at most that many threads; 0 stands for one on each core. The paths must last, and
 * the ranks come in their order. */
struct batch batch_read(string_list paths, enum extent extent, unsigned most_threads);
/* On this thread alone, and without telling progress: a part of some larger work. If that is too
 * large for the page cache, it is faster, and kinder to others, to leave nothing there. */
struct batch batch_read_few(string_list paths, enum extent extent, bool spares_cache);
void batch_join(struct batch *batch, const struct batch *other);
size_t usable_cores(void);

/* Has the thread that calls batch_read() call `tell` now and then, and last with done == all. */
void batch_on_progress(void (*tell)(size_t done, size_t all));
void batch_tell_progress(size_t done, size_t all);

#endif
