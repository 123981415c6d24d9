/* The output of `hybrid profile`. */
#ifndef MERGE_RENDER_PROFILE_H
#define MERGE_RENDER_PROFILE_H

#include "merge/profile/profile.h"

struct profile_listing {
    FILE *file;
    const struct profile *profile;
    const char *program;
    double least_share; /* of the time, for a path to be shown as text */
};

void profile_as_text(const struct profile_listing *listing);
void profile_as_folded(const struct profile_listing *listing);

#endif
