/* A thread's frames, and the links from them to the tasks and regions that led there. */
#ifndef MERGE_LINK_TRACE_H
#define MERGE_LINK_TRACE_H

#include "merge/link/view.h"

struct link {
    struct scope scope;
    const struct place *site;
    shown_frames frames; /* of its creator, if that is still at the site */
};

struct ancestry {
    LIST(struct link) links; /* from the inside out */
    LIST(int) thread_path;   /* from the outside in */
};

struct trace {
    shown_frames frames;
    struct ancestry ancestry;
};

struct trace trace_of(const struct thread_dump *thread, enum view view);

/* Without frames, as for a call in the history. `thread_num` is -1 for a thread not OpenMP's. */
struct ancestry ancestry_of(const struct rank_dump *rank, const struct referents *referents,
                            uint32_t scope, int thread_num);

/* The same for two that have the same places. */
uint64_t ancestry_hash(uint64_t hash, const struct ancestry *ancestry);
uint64_t trace_hash(const struct trace *trace);

/* The innermost place in the program's own code, else the innermost of all; NULL if none. */
const struct place *trace_top(const struct trace *trace);

#endif
