/* hybrid.h: lets a program, or another tool, talk to libhybrid.
 *
 * Nothing needs to be linked (but -ldl before glibc 2.34). Where the library is not loaded, each
 * function does nothing and returns HYBRID_ABSENT. C99 and C++.
 */
#ifndef HYBRID_H
#define HYBRID_H

#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum hybrid_result {
    HYBRID_OK = 0,
    HYBRID_ABSENT = 1,        /* not loaded, disabled, or this thread is not tracked */
    HYBRID_NO_SUCH_LEVEL = 2, /* all but the fields of that level are filled */
    HYBRID_INVALID = 3
};

enum hybrid_state {
    HYBRID_STATE_WORKING = 0,
    HYBRID_STATE_IDLE = 1, /* an OpenMP worker outside any region */
    HYBRID_STATE_IN_MPI = 2,
    HYBRID_STATE_BARRIER = 3,
    HYBRID_STATE_TASKWAIT = 4, /* also the end of a taskgroup, and dependences */
    HYBRID_STATE_LOCK = 5,     /* also critical and ordered */
    HYBRID_STATE_JOIN = 6
};

enum hybrid_kind { HYBRID_KIND_NONE = 0, HYBRID_KIND_PARALLEL = 1, HYBRID_KIND_TASK = 2 };

#define HYBRID_PATH_MAX 16

/* Later versions add fields at the end. */
struct hybrid_info {
    uint32_t size; /* how many bytes the library filled; the rest is zero */
    int32_t state; /* enum hybrid_state */
    int32_t rank;
    uint32_t thread_id;            /* as in reports */
    uint32_t path_length;          /* how many regions enclose the thread */
    int32_t path[HYBRID_PATH_MAX]; /* its thread number in each, from the outermost */
    uint32_t levels;               /* how many tasks and regions its ancestry has */
    uint64_t stack_size;           /* bytes; 0 if unlimited */
    uint64_t stack_depth;          /* in use now; 0 on a signal stack */
    uint64_t stack_used;           /* the most so far, to a page */
    /* The task or region at the level asked for. */
    int32_t kind;    /* enum hybrid_kind */
    int32_t creator; /* the number of the thread that created it */
    uint64_t id;
    const void *site; /* the return address of the call that created it */
    const void *body; /* its outlined function, under libgomp */
};

struct hybrid_functions {
    int (*query)(unsigned level, struct hybrid_info *info, size_t size);
    int (*phase)(const char *label, size_t length);
    int (*snapshot)(void);
};

#ifndef HYBRID_TYPES_ONLY

/* Looked up at load, because dlsym is not safe in a signal handler. */
static const struct hybrid_functions *hybrid_functions_;

__attribute__((constructor, unused)) static void hybrid_look_up_(void)
{
    void *everywhere = NULL; /* RTLD_DEFAULT, without asking for _GNU_SOURCE */
    hybrid_functions_ = (const struct hybrid_functions *)dlsym(everywhere, "hybrid_functions_1");
    (void)dlerror();
}

/* Describes the calling thread, as of one moment. Level 0 is the task or region that it runs,
 * level 1 what created that, and so on. Async-signal-safe. */
static inline int hybrid_query(unsigned level, struct hybrid_info *info)
{
    if (!info)
        return HYBRID_INVALID;
    memset(info, 0, sizeof *info);
    return hybrid_functions_ ? hybrid_functions_->query(level, info, sizeof *info) : HYBRID_ABSENT;
}

/* Labels what the rank is doing ("step 1200") for reports. The first 63 bytes are copied. */
static inline int hybrid_phase(const char *label)
{
    return hybrid_functions_ ? hybrid_functions_->phase(label, label ? strlen(label) : 0)
                             : HYBRID_ABSENT;
}

/* Has all ranks dump, and prints where they are. Returns once that is done; the job goes on. */
static inline int hybrid_snapshot(void)
{
    return hybrid_functions_ ? hybrid_functions_->snapshot() : HYBRID_ABSENT;
}

#endif
#endif
