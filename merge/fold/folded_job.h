/* Loads a large job so that its memory follows the number of behaviours: see merge/read/twins.h. */
#ifndef MERGE_FOLD_FOLDED_JOB_H
#define MERGE_FOLD_FOLDED_JOB_H

#include "merge/fold/crew.h"
#include "merge/wording/verdict.h"

/* What the report will show. */
struct fold_request {
    unsigned censuses;            /* a bit for each kind */
    const struct rank_set *ranks; /* these are held in any case; NULL for none */
};

/* NULL if too few of its ranks are twins, or its dumps do not belong together. */
struct job *folded_job_load(const struct run *run, const struct run_event *event,
                            struct fold_request request);
/* In place of the forked one; NULL goes back to that. */
void folded_job_use_crew(const struct crew *crew);

/* Whether the whole job would have given the same. */
bool verdict_holds_for_twins(const struct verdict *verdict);

#endif
