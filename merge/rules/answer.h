/* What a rule says when it applies. */
#ifndef MERGE_RULES_ANSWER_H
#define MERGE_RULES_ANSWER_H

#include "merge/link/likeness.h"
#include "merge/rules/facts.h"
#include "merge/util/map.h"

struct evidence;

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
    VERDICT_SNAPSHOT, /* in the table, for all three: the premises decide */
};

/* Of what the rule says. */
enum certainty {
    PROVED,  /* it was seen, or follows from what was */
    LIKELY,  /* the evidence points to it, and something else could explain it too */
    UNKNOWN, /* the cause is not known, and any culprit is a guess */
};

struct culprit {
    int rank;
    const struct thread_dump *thread; /* NULL if the rank left nothing */
    const char *deed;                 /* NULL if the summary says it */
    struct trace trace;
    struct rank_set alike; /* the ranks that it stands for, its own among them */
};

typedef LIST(struct culprit) culprit_list;

/* One of the calls that a finding is about. */
struct end {
    int rank;
    int thread; /* -1 for one that is not OpenMP's */
    uint32_t thread_id;
    const char *who; /* "rank 0, thread 1" */
    const char *call;
    const struct place *place;
    struct ancestry ancestry;
};

typedef LIST(struct end) end_list;

/* Its call, with what that is inlined into, and its ancestry. */
struct trace trace_of_end(const struct end *end);

/* One place where the rule's fault was seen. Each becomes a finding. */
struct sighting {
    const struct facts *facts;
    const struct place *place; /* NULL for none */
    int thread;                /* -1 for none */
    struct rank_set ranks;
    end_list ends;  /* as first seen; none if the rule does not tell */
    uint64_t times; /* 0 if they are not counted */
};

struct answer {
    const struct rule *rule; /* set by the table */
    enum verdict_kind kind;  /* the row's, unless the rule serves several endings and sets it */
    enum certainty certainty;
    struct facts facts;
    struct rank_set ranks;
    culprit_list culprits;
    LIST(struct sighting) sightings;
    const struct cause *cause; /* NULL unless it is known how a rank ended */
    const struct answer *hang; /* for a job that was ended: why it had hung, if it had */

    enum view view;
    struct map culprit_positions;
    struct map sighting_positions;
    struct likenesses likenesses;
};

struct answer *answer_new(const struct evidence *evidence, enum certainty certainty);

/* Adds the rank to those to look at. Culprits are listed in the order of these calls, and one that
 * is like an earlier one is folded into it. */
void blame(struct answer *answer, int rank, const struct thread_dump *thread, const char *deed);
/* For a deed that its twins have done too. */
void blame_with(struct answer *answer, int rank, const struct rank_set *twins,
                const struct thread_dump *thread, const char *deed);
/* With what the thread is doing as its deed. */
void blame_for_activity(struct answer *answer, const struct thread_dump *thread);
/* NULL if it blames nobody. */
struct answer *if_it_blames(struct answer *answer);

/* Sightings with the very same `facts` and `place` are folded. */
void add_sighting(struct answer *answer, const struct thread_dump *thread,
                  const struct place *place, const struct facts *facts);

#endif
