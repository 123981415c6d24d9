/* The formats of `hybrid stacks`. */
#ifndef MERGE_RENDER_STACKS_H
#define MERGE_RENDER_STACKS_H

#include <stdio.h>

#include "merge/diagnose/stack_use.h"

struct stack_listing {
    FILE *file;
    const struct job *job;
    const struct rank_set *ranks;  /* NULL for all */
    LIST(struct stack_use) stacks; /* by rank, then by thread id */
};

void stacks_as_text(const struct stack_listing *listing);
void stacks_as_json(const struct stack_listing *listing);
void stacks_as_csv(const struct stack_listing *listing);

#endif
