/* Compilers do not record a variable's data-sharing attribute, so we go by where it lies. */
#ifndef MERGE_VARS_SHARING_H
#define MERGE_VARS_SHARING_H

#include "merge/vars/variables.h"

/* For the sightings of one name. */
void sharing_judge(sighting_list *sightings);

#endif
