/* The ranks or hosts that the others waited for, over the run.
 *
 * In a job whose ranks keep step, whoever is late waits least, and all others make up for it in
 * MPI, however indirectly they depend on it. So no message needs to be traced. */
#ifndef MERGE_EVIDENCE_LAGGARDS_H
#define MERGE_EVIDENCE_LAGGARDS_H

#include "merge/evidence/course.h"

struct laggards {
    struct rank_set ranks; /* empty if nobody stands out, and then only the last two are set */
    const struct rank_pace *worst;
    const struct rank_pace *typical; /* of the others */
    string_list hosts;               /* if they, and not the ranks, stand out */
    double since;                    /* 0 for the whole run */
    /* Shares of that time. */
    double held; /* for which the others waited, and the worst did not */
    double own_work, others_work;
    bool lacked_processor; /* the worst did, much more than the others */

    double least_wait, most_wait; /* shares of the run, among all ranks */
};

/* For a course that is telling. */
struct laggards laggards_of(const struct job *job, const struct course *course);

/* The hosts whose ranks were often ready to run and had no processor, and the least such share. */
string_list crowded_hosts(const struct job *job, const struct course *course, double *share);

#endif
