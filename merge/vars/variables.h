/* Variables in the threads of a core. gdb finds and prints them; the dump tells whose they are. */
#ifndef MERGE_VARS_VARIABLES_H
#define MERGE_VARS_VARIABLES_H

#include "merge/symbolize/place.h"
#include "merge/vars/gdb.h"
#include "merge/vars/name.h"

enum value_state { VALUE_KNOWN, VALUE_OPTIMIZED_OUT, VALUE_NOT_IN_CORE, VALUE_UNREADABLE };

enum sharing {
    SHARING_UNKNOWN,
    SHARING_PRIVATE,
    SHARING_SHARED,
    SHARING_THREADPRIVATE,
    SHARING_COPY, /* gcc gives each thread a copy of a shared scalar that the region only reads */
};

/* Of a local in a body that gcc outlined, to the variable of that name where the region opened. */
enum sameness { SAMENESS_NONE, SAMENESS_FULL, SAMENESS_UNKNOWN };

struct local {
    const char *name;
    bool is_argument;
};

typedef LIST(struct local) local_list;

struct source_frame {
    int level; /* gdb's, which counts inlined frames */
    uint64_t pc;
    const char *function;
    const char *file; /* NULL without debug information */
    int line;
    const struct place *place; /* as a report has it */
    bool is_reported;          /* the one that a report names for its thread */
    bool is_fortran;
    bool is_listed;
    local_list locals;
};

/* One variable, as one thread sees it. */
struct seen_variable {
    const char *name;
    const struct thread_dump *thread;
    const struct source_frame *frame; /* NULL in a thread that runs no code of the program */
    uint64_t sp;                      /* of that frame */
    bool is_local;
    bool is_thread_local;
    uint64_t address; /* 0 if it has none, as in a register */
    enum value_state state;
    const char *value; /* or why there is none */
    enum sameness to_openers;
    enum sharing sharing;
};

typedef LIST(struct seen_variable) sighting_list;

struct inspection;

struct inspection *inspection_start(struct gdb *gdb, const struct core_file *core);

/* In each thread that has it, the innermost one. If none has, *problem says why. */
sighting_list variables_named(struct inspection *inspection, const struct variable_name *name,
                              const char **problem);
/* Those of the frame that a report names for the thread. */
sighting_list variables_local(struct inspection *inspection, const struct thread_dump *thread,
                              const char **problem);

struct seen_thread;

/* One frame of one thread. */
struct vantage {
    const struct inspection *inspection;
    const struct seen_thread *thread;
    struct source_frame *frame;
};

typedef LIST(struct vantage) vantage_list;

/* The author's frames that led to where the thread is, from the inside out: its own, and then those
 * of the threads that opened its regions. */
vantage_list inspection_path(const struct inspection *inspection, const struct thread_dump *thread);

/* Those that the program has named, and that no inner one hides. */
local_list vantage_locals(struct vantage vantage);
/* How gdb is to be asked for the variable of that name; NULL if the program has none in reach. */
const char *vantage_find(struct vantage vantage, const char *root);
/* `root` is from vantage_find(). */
const char *vantage_type(struct vantage vantage, const struct variable_name *name,
                         const char *root);
struct seen_variable vantage_read(struct vantage vantage, const struct variable_name *name,
                                  const char *root);

#endif
