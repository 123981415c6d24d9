/* The output of `hybrid vars`. */
#ifndef MERGE_RENDER_VARIABLES_H
#define MERGE_RENDER_VARIABLES_H

#include "merge/vars/variables.h"

struct variable_listing {
    FILE *file;
    const struct rank_dump *rank;
    sighting_list sightings; /* those of one name are next to each other */
    bool is_one_frame;
};

void variables_as_text(const struct variable_listing *listing);
void variables_as_json(const struct variable_listing *listing);

#endif
