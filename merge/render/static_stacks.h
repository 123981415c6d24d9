/* The formats of `hybrid stacks --static`. */
#ifndef MERGE_RENDER_STATIC_STACKS_H
#define MERGE_RENDER_STATIC_STACKS_H

#include <stdio.h>

#include "merge/static/bounds.h"
#include "merge/static/frames.h"

struct prediction {
    root_list roots; /* none for an ELF file */
    struct largest_frames frames;
    string_list externals;
};

void prediction_as_text(FILE *file, const struct prediction *prediction);
void prediction_as_json(FILE *file, const struct prediction *prediction);
void prediction_as_csv(FILE *file, const struct prediction *prediction);

#endif
