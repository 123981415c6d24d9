/* What happened, who is to blame, and what to do. Renderers only lay it out. */
#ifndef MERGE_DIAGNOSE_VERDICT_H
#define MERGE_DIAGNOSE_VERDICT_H

#include "merge/link/trace.h"
#include "merge/read/job.h"
#include "merge/util/map.h"

enum verdict_kind {
    VERDICT_NONE,
    VERDICT_CRASH,
    VERDICT_STACK_OVERFLOW,
    VERDICT_MPI_ABORT,
    VERDICT_MPI_ERROR,
    VERDICT_EARLY_EXIT,
    VERDICT_KILLED,
    VERDICT_TERMINATED,
    VERDICT_DEADLOCK,
    VERDICT_STALL,
    VERDICT_SNAPSHOT,
};

struct culprit {
    int rank;
    const struct thread_dump *thread; /* NULL if the rank left nothing */
    const char *deed;                 /* NULL if the summary says it */
    struct trace trace;
    struct rank_set alike; /* the ranks that it stands for, its own among them */
};

struct finding {
    const char *kind;
    struct rank_set ranks;
    int thread;                /* -1 for none */
    const struct place *place; /* NULL for none */
    const char *summary;
};

/* Threads of a hang, of which each waits for the next. */
struct wait_path {
    LIST(const struct thread_dump *) threads;
    bool is_cycle;       /* the last waits for the first */
    size_t first_detail; /* the verdict's details that say the same in words */
    size_t end_detail;
};

struct verdict {
    const struct job *job;
    enum view view;
    enum verdict_kind kind;
    struct rank_set ranks;
    const char *summary;
    string_list details;
    const char *advice;
    const char *setting;
    const struct cause *cause; /* NULL unless a rank reported its own end */
    double quiet_seconds;      /* of a hang */
    struct wait_path path;
    LIST(struct culprit) culprits;
    LIST(struct finding) findings;
    string_list notes; /* on what is missing or cut short */
    bool has_earlier_snapshot;
    struct rank_set moved; /* since that one */
    struct map culprit_positions;
    struct map finding_positions;
    struct map likenesses;
};

const char *verdict_kind_name(enum verdict_kind kind);

/* Adds the rank to those to look at. Culprits are listed in the order of these calls, and one that
 * is like an earlier one is folded into it. */
void verdict_blame(struct verdict *verdict, int rank, const struct thread_dump *thread,
                   const char *deed);
/* With what the thread is doing as its deed. */
void verdict_blame_for_activity(struct verdict *verdict, const struct thread_dump *thread);

__attribute__((format(printf, 2, 3))) void verdict_detail(struct verdict *verdict,
                                                          const char *format, ...);
void verdict_find(struct verdict *verdict, const char *kind, const struct thread_dump *thread,
                  const struct place *place, const char *summary);

/* "rank 5 (nodeb)"; "ranks 0-3" if there are several. */
const char *ranks_words(const struct job *job, const struct rank_set *ranks);
/* "rank 5, thread 1" */
const char *thread_words(const struct thread_dump *thread);
const char *capitalized(const char *text);

#endif
