/* What the nodes' summaries say of a large job's ranks, of which few are read. It takes six bytes
 * for each rank, and its other tables have limits. */
#ifndef MERGE_READ_CROWD_H
#define MERGE_READ_CROWD_H

#include "format/node_summary.h"
#include "merge/read/job.h"
#include "merge/util/map.h"

typedef LIST(struct standing) standing_list;

struct node_summary {
    LIST(struct rank_gist) gists;
    standing_list standings;
};

/* Ranks whose gists are alike. */
struct cohort {
    struct rank_gist first; /* its rank is the one with the earliest since_ns */
    uint64_t latest_still_ns;
    bool has_sends;
    uint32_t size;
    struct rank_set unread; /* once the crowd is settled */
};

struct crowd {
    bool is_roomy;       /* its limits are those for a merge that is not in a hurry */
    string_list folders; /* of the nodes that have been looked at */
    size_t nodes;        /* that have a folder for the event */
    size_t summaries;
    LIST(struct cohort) cohorts;
    LIST(uint16_t) cohort_by_rank; /* 1 + index, or 0 */
    LIST(uint32_t) folder_by_rank; /* likewise */
    struct map cohort_positions;
    struct map standings; /* a standing_list for each identity, which counts the unread */
    size_t standing_count;
    uint64_t earliest_dump_ns;
    bool has_gaps;  /* something of a node, a rank or a communicator is not known */
    bool is_coarse; /* cohorts are so many that some have been joined */

    /* Once it is settled: */
    struct rank_set unread; /* neither in the job's `ranks`, nor finished, nor missing */
    struct rank_set unread_waiting;
    bool has_unread_sends;
    bool has_loose_ends; /* what the ranks that were read wait for may be among the unread */
    const char *doubt;   /* why the unread may yet move; NULL if they cannot before the read do */
};

/* The summary need not last. */
void crowd_add_node(struct crowd *crowd, const char *folder, const struct node_summary *summary);
/* Once the job has all the ranks that are to be read. Fills the sets of the unread. */
void crowd_settle(struct crowd *crowd, const struct job *job);

/* These give NULL for a rank that is in no summary. */
struct cohort *crowd_cohort(const struct crowd *crowd, int rank);
const char *crowd_folder(const struct crowd *crowd, int rank);
const char *crowd_path(const struct crowd *crowd, int rank); /* of the dump of one that is */
struct rank_set crowd_ranks(const struct crowd *crowd);
standing_list crowd_standings(const struct crowd *crowd, uint64_t identity);

/* Its own, each with one member. */
standing_list standings_of(const struct rank_dump *rank);

/* What follows is for any job; in most, all ranks are read. */

/* The crowd of a folded job (twins.h) has been looked at, and its verdict is that of the whole. */
static inline bool job_is_from_summaries(const struct job *job)
{
    return job->crowd && !job->twins;
}

static inline bool job_has_unread(const struct job *job)
{
    return job_is_from_summaries(job) && job->crowd->unread.ranges.count;
}

static inline bool job_is_unread(const struct job *job, int rank)
{
    return job->crowd && rank_set_has(&job->crowd->unread, rank);
}

struct attendance {
    uint32_t entered;
    uint32_t absent;
};

/* Of the unread members of that communicator, at its collective with that number. */
struct attendance unread_attendance(const struct job *job, uint64_t identity, uint32_t number);
/* How many unread members it has, if each is held, with no send open, by a collective that a rank
 * which was read is in. Otherwise 0. */
uint32_t unread_that_cannot_send(const struct job *job, uint64_t identity);

/* The unread ranks that this one stands for: the rest of its cohort, if it is the first there. */
const struct rank_set *unread_behind(const struct job *job, int rank);
/* The same, if they are known to have made that collective as it did. */
const struct rank_set *unread_alike_in(const struct job *job, int rank, uint64_t identity,
                                       uint32_t number);

#endif
