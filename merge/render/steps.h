/* A trace as one series of frames and parent links, for the formats that make a tree of traces. */
#ifndef MERGE_RENDER_STEPS_H
#define MERGE_RENDER_STEPS_H

#include "merge/link/classes.h"

struct step {
    const struct place *place;
    const struct shown_frame *frame; /* one of these two is NULL */
    const struct link *link;
};

typedef LIST(struct step) step_list;

/* From the inside out. */
step_list steps_of(const struct trace *trace);

/* The class's way down a call tree, from the root; never empty. The user view follows the links,
 * and the machine view has the thread's own stack. `with_lines` gives "solve@mg.c:12". */
string_list call_path_of(const struct thread_class *class, enum view view, bool with_lines);

#endif
