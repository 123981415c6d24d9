/* A program's functions, their frames and their calls, as its compiler described them. */
#ifndef MERGE_STATIC_PROGRAM_H
#define MERGE_STATIC_PROGRAM_H

#include "merge/util/map.h"

typedef LIST(struct function *) function_list;

enum body_kind { BODY_NONE, BODY_UNKNOWN, BODY_REGION, BODY_TASK };

struct function {
    const char *symbol; /* without the file that qualifies a static one */
    const char *name;
    const char *file; /* NULL if unknown */
    int line;
    uint64_t frame;
    bool has_frame;
    bool has_calls; /* it is in a call graph */
    bool dynamic;   /* alloca, or an array of variable length */
    bool calls_indirectly;
    enum body_kind body;
    size_t regions_opened; /* calls into the runtime */
    size_t tasks_created;
    string_list callee_titles;
    function_list callees;
    function_list bodies; /* of its regions and tasks */
    struct bound *bound;
};

/* One compiled source file. */
struct unit {
    function_list functions;
    struct map by_title;
};

struct program {
    LIST(struct unit *) units;
    string_list externals; /* called, but defined in none of the units */
    string_list problems;  /* "file:line: what is wrong" */
};

/* Reads all .su and .ci files under `path`, or that one file and its sibling. */
struct program *program_read(const char *path);

/* Fills in the callees and the bodies. */
void program_link(struct program *program);

#endif
