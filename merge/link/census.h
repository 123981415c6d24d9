/* Counts the threads that look alike, rank by rank. A census has no pointer into a dump, and two of
 * them join, so processes can share the work and need not keep the ranks. */
#ifndef MERGE_LINK_CENSUS_H
#define MERGE_LINK_CENSUS_H

#include "merge/link/activity.h"
#include "merge/link/likeness.h"
#include "merge/util/rank_set.h"

enum census_kind {
    CENSUS_USER_STACKS = VIEW_USER, /* all threads, by their traces in that view */
    CENSUS_MACHINE_STACKS = VIEW_MACHINE,
    CENSUS_ACTIVITIES, /* a rank's threads in MPI, or else the one that says most; by their place */
    CENSUS_KINDS,
};

/* The threads with one look, whose activities read the same in that detail. */
struct headcount {
    struct headcount_figures {
        uint64_t look;
        uint64_t family; /* its look and bare words */
        uint64_t words;
        enum detail detail;
        uint32_t
            variants[DETAIL_BARE]; /* of a bare one: its family's counts in each other detail */
        bool is_in_any_detail;     /* a bare one that needs none */
        bool has_cpu_share;
        int first_rank;
        uint32_t first_thread;
        size_t threads;
        uint64_t stack_used; /* the most among them */
        double least_cpu_share;
        double most_cpu_share;
    } figures;
    struct rank_set ranks;
    struct rank_set thread_numbers;
};

/* All zeros is an empty one. */
struct census {
    LIST(struct headcount) counts;
    struct map positions; /* 1 + index into those */
    struct map texts;
    size_t idle_workers; /* these two are only counted, in the user view */
    size_t helpers;
};

/* What has been found out about traces so far, within a limit. All zeros is a new one. */
struct census_taker {
    struct heap *heap;
    struct likenesses likenesses;
};

void census_add(struct census *census, enum census_kind kind, const struct rank_dump *rank,
                struct census_taker *taker);
/* Valid until the taker's next use. */
const struct likeness *census_look_at(struct census_taker *taker, const struct thread_dump *thread,
                                      enum view view);
void census_taker_free(struct census_taker *taker);

/* `other` need not last, and needs no maps. Settle after the last. */
void census_join(struct census *census, const struct census *other);
void census_settle(struct census *census);

/* The one that counts the same threads as that of another census; NULL if there is none. */
const struct headcount *census_find(const struct census *census, const struct headcount *like);

/* Whether a bare one's family has more variants in that detail than a report would show. Those are
 * then not all counted. */
bool headcount_is_too_varied(const struct headcount *bare, enum detail detail);

#endif
