/* A look at a few nodes, before all are surveyed. */
#ifndef MERGE_FOLD_SCOUTING_H
#define MERGE_FOLD_SCOUTING_H

#include "merge/fold/survey.h"

/* Completes the order's terms. False if most ranks would have to be held, and so be read twice. */
bool scout(struct survey_order *order, struct census_taker *taker);

#endif
