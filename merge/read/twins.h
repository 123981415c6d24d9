/* A folded job holds a few ranks of each behaviour, and knows the rest as their twins: every dump
 * has been read, but these were not kept. merge/fold/twin_key.c says what twins have in common.
 *
 * So a loop over job->ranks must do one of three things: ask only what twins have in common, and
 * add them to its result; look for one of the extremes, which are held too (merge/fold/extremes.c);
 * or go through job_every_rank(). All of this is for any job; most have no twins. */
#ifndef MERGE_READ_TWINS_H
#define MERGE_READ_TWINS_H

#include "merge/read/job.h"
#include "merge/util/map.h"

struct census;
struct movement;
struct rank_pace;

/* The lowest ones. With several, a rule that names them all shows that it meant the behaviour. */
enum { HELD_OF_A_BEHAVIOUR = 3 };

struct node_host {
    const char *name;
    int local_size;
};

struct twins {
    const struct census *censuses;   /* of all ranks, by kind; only those that were asked for */
    const struct movement *movement; /* since the previous snapshot */
    struct rank_pace *paces;         /* of all ranks; NULL unless the job was interrupted */
    LIST(struct node_host) hosts;    /* like the crowd's folders */
    struct rank_set lowest;          /* of each behaviour */
    struct map fetched;              /* by number */
    struct heap *heap;               /* for those, since a caller may release its own */
    bool are_some_loose;
    bool are_wanted;
};

/* Adds the rank, and the twins that it stands for. */
void add_with_twins(struct rank_set *set, const struct job *job, const struct rank_dump *rank);
/* Only one of the held ranks of a behaviour has them. */
const struct rank_set *twins_of(const struct job *job, int rank);

/* For a question that twins may answer differently. The diagnosis goes on, but is then thrown away
 * and made again from the whole job. */
void job_want_twins(const struct job *job);

static inline const rank_list *job_every_rank(const struct job *job)
{
    job_want_twins(job);
    return &job->ranks;
}

/* Twins are loose unless a collective is known to hold them. In the wait-for graph they count as
 * moving, and so do the held ranks that are like them. */
bool job_has_loose_twins(const struct job *job);
bool is_like_loose_twins(const struct job *job, int rank);

/* Like job_rank(), but a twin is read again. */
const struct rank_dump *job_any_rank(const struct job *job, int rank);
/* Its ranks with a dump or a record, twins included; and about so many of them, evenly spread. */
size_t job_count(const struct job *job);
rank_list job_sample(const struct job *job, size_t most);

#endif
