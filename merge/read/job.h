/* All ranks of a job at one event. */
#ifndef MERGE_READ_JOB_H
#define MERGE_READ_JOB_H

#include "merge/read/batch.h"
#include "merge/read/runs.h"
#include "merge/read/traits.h"
#include "merge/util/map.h"
#include "merge/util/rank_set.h"

struct job {
    const struct run *run; /* both NULL for loose dump files */
    const struct run_event *event;
    int size;
    rank_list ranks;    /* in order; empty if nothing could be read */
    const int *numbers; /* of those ranks */
    uint32_t lacks;     /* the traits that none of them has */
    struct rank_set dumped;
    struct rank_set record_only;
    struct rank_set finished;
    struct rank_set missing;
    struct rank_set on_rosters; /* their nodes expected a dump of them */
    struct rank_set cores;
    struct rank_set damaged;  /* those among the first two whose record is not whole */
    string_list silent_nodes; /* they joined the run, and have no dump for this event */
    string_list problems;     /* each names a file and what is wrong with it */

    const struct dump_index *index; /* NULL unless `ranks` leaves them to dump_index.h */
    const struct crowd *crowd;      /* NULL unless it was loaded from summaries of its nodes */
    struct twins *twins;            /* NULL unless it is folded; it then has a crowd too */
};

struct job *job_load_event(const struct run *run, const struct run_event *event,
                           enum extent extent);
struct job *job_load_files(string_list paths, enum extent extent);
/* Has the two loaders above read their files through `read`, and not on this machine's cores. */
void job_read_with(struct batch (*read)(string_list paths, enum extent extent));
/* Orders the ranks and fills the sets, for a job that was put together by hand. */
void job_settle(struct job *job);
/* Before that: adds the ranks of the nodes that have left that run folder. */
void job_note_finished_nodes(struct job *job, const char *run);
/* For other loaders: what a node's folder has besides dumps; words for a batch's problems; and,
 * once the size is known, which of the ranks that are not present have finished or are missing. */
void job_note_node(struct job *job, const char *folder, bool has_dumps);
void job_note_problems(struct job *job, struct batch *batch);
void job_note_missing(struct job *job, struct rank_set present);
void job_note_if_unreadable(struct job *job, const char *folder);
/* `with_dumps` has the interned names of the nodes that have some. */
void job_note_silent_nodes(struct job *job, const struct map *with_dumps);
/* Reads and settles. False if some of them may be from another run, or are there twice. */
bool job_read_files(struct job *job, string_list paths, enum extent extent);
/* By the ranks in their names. */
string_list dumps_in_order(string_list paths);

/* All its ranks; or none, if it is known that none has that trait. */
static inline const rank_list *job_ranks_with(const struct job *job, enum trait trait)
{
    static const rank_list none;
    return job->lacks & trait ? &none : &job->ranks;
}

/* Its index in job->ranks, or -1. */
ptrdiff_t job_position(const struct job *job, int rank);
const struct rank_dump *job_rank(const struct job *job, int rank);
/* The same with all that its dump has: a summary (summary.h) is read again, at each call.
 * NULL if that fails. An address of the one means nothing to the other. */
const struct rank_dump *job_full_rank(const struct job *job, int rank);

/* Where its trace or its log would be, by the run's folder for those; NULL for a loose dump. */
const char *job_file_of(const struct job *job, const struct rank_dump *rank, const char *part,
                        const char *suffix);

#endif
