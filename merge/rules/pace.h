/* What the rules share for a job that was ended, or looked at, in the middle of its work. */
#ifndef MERGE_RULES_PACE_H
#define MERGE_RULES_PACE_H

#include "merge/evidence/laggards.h"
#include "merge/rules/functions.h"

/* With the facts of the signal, if one ended the job. */
struct answer *interruption_answer(const struct evidence *evidence, enum certainty certainty);

/* Whether the run as a whole says more than its last moment. */
bool course_decides(const struct evidence *evidence);

/* The facts for COURSE in table/pace.def. */
void add_course(struct facts *facts, const struct evidence *evidence);

/* Blames those whom the others waited for, if there are any, and adds what may explain it. */
void blame_laggards(struct answer *answer, const struct evidence *evidence);

#endif
