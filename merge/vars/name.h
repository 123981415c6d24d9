/* What may be asked for: a variable, or a part of one. gdb's expressions can assign, and run shell
 * commands; nothing that passes here can. */
#ifndef MERGE_VARS_NAME_H
#define MERGE_VARS_NAME_H

#include <stdbool.h>

/* In `*grid::cells[3].next`, these are "*", "grid::cells" and "[3].next". */
struct variable_name {
    const char *typed;
    const char *stars;
    const char *root;
    const char *parts;
};

bool variable_name_parse(struct variable_name *name, const char *text);

#endif
