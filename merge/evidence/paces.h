/* All that the course of a job asks of each rank. A folded job has this much of its twins too. */
#ifndef MERGE_EVIDENCE_PACES_H
#define MERGE_EVIDENCE_PACES_H

#include "merge/read/job.h"

struct rank_pace {
    int rank;
    uint16_t threads_beyond_cores; /* its OpenMP threads, if more than cores it may use; else 0 */
    uint8_t sample_count;
    bool is_known : 1;
    bool is_in_last_call : 1;
    bool has_just_moved : 1; /* as its monitor saw it */
    uint64_t host;           /* its name, interned */
    double quiet;            /* rank_quiet_seconds() */
    struct pace pace;
    struct pace_sample samples[PACE_SAMPLES];
};

typedef LIST(struct rank_pace) pace_list;

struct rank_pace pace_of(const struct rank_dump *rank);
/* In the order of the ranks. */
pace_list job_paces(const struct job *job);

/* The rank's sums at that second, which are estimates between its samples. */
struct pace_sample pace_at(const struct rank_pace *rank, double second);

/* The thread whose call is the rank's latest; NULL if there is none. */
const struct thread_dump *last_caller(const struct rank_dump *rank);
/* Since it began or finished an MPI call. */
double rank_quiet_seconds(const struct rank_dump *rank);

#define LONGEST_RUN 1e9

/* Holds a figure from a dump within 0 and `most`, whatever it is. */
static inline double bounded(double value, double most)
{
    return value > 0 ? (value < most ? value : most) : 0;
}

#endif
