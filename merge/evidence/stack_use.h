/* What a dump says of a thread's stack, and which settings would do for a job. */
#ifndef MERGE_EVIDENCE_STACK_USE_H
#define MERGE_EVIDENCE_STACK_USE_H

#include "format/stacks.h"
#include "merge/read/job.h"
#include "merge/symbolize/place.h"

struct stack_use {
    const struct thread_dump *thread;
    enum stack_source source;
    uint64_t size;    /* 0 if it is unlimited or unknown */
    uint64_t pointer; /* 0 if it left no frames */
    uint64_t used;    /* after an overflow, the least that it needed */
    bool critical;
    bool overflowed;
};

struct stack_use stack_use_of(const struct thread_dump *thread);

/* The same for threads that share a row of the table of stacks, and a remedy. */
uint64_t stack_kind_of(const struct thread_dump *thread);

struct deepest {
    const struct place *place; /* NULL if none was seen */
    uint64_t depth;
};

struct deepest stack_deepest(const struct stack_use *use);

/* "OMP_STACKSIZE=1M", "the OpenMP runtime's default"; NULL if that is not known. */
const char *stack_origin(const struct stack_use *use);

/* What one setting should be, for all the threads that it governs. */
struct stack_remedy {
    struct stack_use neediest;
    uint64_t size;
    const char *advice; /* "OMP_STACKSIZE=8M" */
    bool needed;        /* some thread overflowed, grew, or is critical */
};

typedef LIST(struct stack_remedy) stack_remedies;

/* Of those `ranks`, or of all if NULL. */
stack_remedies stack_remedies_for(const struct job *job, const struct rank_set *ranks);
/* The one that covers a thread of that source; NULL if there is none. */
const struct stack_remedy *stack_remedy_of(const stack_remedies *remedies,
                                           enum stack_source source);
/* A sentence if a hard limit stands in its way, else NULL. */
const char *stack_hard_limit_words(const struct stack_remedy *remedy);

#endif
