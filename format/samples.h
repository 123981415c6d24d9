/* What HYBRID_SAMPLE adds to a dump. As in record.h, the layout is a promise. */
#ifndef FORMAT_SAMPLES_H
#define FORMAT_SAMPLES_H

#include <stdint.h>

enum sample_state {
    SAMPLE_WORK,
    SAMPLE_BARRIER,
    SAMPLE_TASKWAIT,
    SAMPLE_LOCK,
    SAMPLE_IDLE,
    SAMPLE_MPI,
    SAMPLE_STATES,
};

#define OTHER_THREADS UINT32_MAX /* the id under which those are counted that found no room */

struct thread_time {
    uint32_t thread;    /* its id */
    int32_t thread_num; /* the last that it had in a team; -1 if it is not OpenMP's */
    uint64_t nanoseconds[SAMPLE_STATES];
};

enum step_kind {
    STEP_NONE,
    STEP_FRAME,         /* word: a return address, or 1 + that of an interrupted instruction */
    STEP_CREATOR_FRAME, /* the same, in the frame that has just made the link before it */
    STEP_REGION,        /* a parent link; word: the body, or 0. The step before is its site */
    STEP_TASK,
    STEP_GAP,       /* frames that are not known */
    STEP_SHORTENED, /* the path before it has lost its recursion, for want of room */
    STEP_TALLY,     /* the end of a path; word: thread id << 8 | state */
};

/* Paths are a tree, with the outermost frames at the root. Node 0 is the root. */
struct path_node {
    uint64_t word;
    uint64_t nanoseconds; /* of a tally */
    uint32_t parent;      /* always a lower number */
    uint32_t kind;
};

enum { MOST_PATH_NODES = 1 << 16 };

#endif
