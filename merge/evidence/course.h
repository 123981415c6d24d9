/* How the job fared over its whole run, as opposed to where it happens to stand. */
#ifndef MERGE_EVIDENCE_COURSE_H
#define MERGE_EVIDENCE_COURSE_H

#include "merge/evidence/paces.h"

/* MPI calls a second on a rank. */
struct tempo {
    double overall;
    double before, after; /* on the two sides of `turn` */
    double turn;          /* the second at which it changed; 0 if it did not */
    bool is_steady;
};

/* The ranks that have been in one call for long, while others went on. */
struct long_wait {
    struct rank_set ranks;
    const struct thread_dump *thread; /* the one that came last */
    double seconds;
};

/* Seconds count from the return of MPI_Init. */
struct course {
    pace_list paces;
    double seconds;   /* 0 if the dumps do not tell */
    double quiet;     /* since any rank began or finished an MPI call */
    double pause;     /* the longest such time before, or a little less */
    bool has_stopped; /* it has been quiet for longer than that */
    double span;      /* the run up to such a stop */
    bool is_telling;  /* the span is long enough for the rest to be known */
    struct tempo tempo;
    struct long_wait long_wait;
};

struct course course_of(const struct job *job);

#endif
