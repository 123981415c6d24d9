/* One rank's dump in memory. Its text fields end in a NUL; every index and id in it is untrusted,
 * so go through the look-ups below, which give NULL for what is not there. */
#ifndef MERGE_READ_RANK_DUMP_H
#define MERGE_READ_RANK_DUMP_H

#include <stdio.h>

#include "format/buffer_use.h"
#include "format/dump.h"
#include "format/last_words.h"
#include "merge/util/memory.h"

enum { MOST_RANKS = 1 << 26, LONGEST_ANCESTRY = 2048 };

typedef LIST(struct frame) frame_list;

/* In these three, format/sections.def gives a field for each section. */

/* Its calls are oldest first. */
struct thread_dump {
    struct thread_state state;
    const struct rank_dump *rank;
    uint64_t first_call;  /* the number of calls.items[0] */
    uint64_t stack_shift; /* what a summary has added to its stack's addresses */
#define THREAD_LIST(name, number, type, field, sharing, code) LIST(type) field;
#define BACKTRACE(name, number, field) frame_list field;
#include "format/sections.def"
};

/* What history entries refer to: scopes by index, and communicators by serial. A trace has its own
 * for each batch. */
struct referents {
#define REFERENT_LIST(name, number, type, field, sharing, code) LIST(type) field;
#include "format/sections.def"
};

/* Its scope_callers are by scope and depth. */
struct rank_dump {
    const char *path;
    bool whole;
    bool record_is_damaged; /* and not only its backtraces: what it waits for may be lost */
    bool is_relocated;      /* its addresses of code are those of relocate.h */
    uint32_t lacks;         /* the traits (traits.h) that a summary does not have */
    uint64_t layout;        /* the same for a job's ranks with the same relocated modules; else 0 */
    int64_t clock_lead_ns;  /* of its host over the lowest rank's, where that is plain */
    struct digest *digest;  /* NULL unless it is a summary */
    LIST(struct thread_dump) threads; /* by id */
    struct referents referents;
#define RANK_VALUE(name, number, type, field, code) type field;
#define RANK_LIST(name, number, type, field, sharing, code) LIST(type) field;
#define REFERENT_LIST(...)
#include "format/sections.def"
};

/* What is intact, or NULL if that does not even tell the rank. *problem says what was wrong. */
struct rank_dump *rank_dump_read(FILE *file, const char *path, const char **problem);
/* The same for the file at `path`, where the problem is of no interest. */
struct rank_dump *rank_dump_load(const char *path);

/* How much of a dump is wanted: all; its summary (summary.h); or a summary without threads, that
 * only says how far they had come. Of a job, it can also be only an index (dump_index.h). */
enum extent { EXTENT_FULL, EXTENT_SUMMARY, EXTENT_PROGRESS, EXTENT_INDEX };

/* The same, less sections that are not needed for that. */
struct rank_dump *rank_dump_read_part(FILE *file, const char *path, enum extent extent,
                                      const char **problem);

struct section;
/* Takes a section of scopes or communicators. Sort before looking anything up. */
void referents_add(struct referents *referents, const struct section *section);
void referents_sort(struct referents *referents);
const struct scope *referents_scope(const struct referents *referents, uint32_t index);
const struct comm *referents_comm(const struct referents *referents, uint32_t serial);

static inline const struct scope *rank_scope(const struct rank_dump *rank, uint32_t index)
{
    return referents_scope(&rank->referents, index);
}

static inline const struct comm *rank_comm(const struct rank_dump *rank, uint32_t serial)
{
    return referents_comm(&rank->referents, serial);
}

/* A return address beyond that scope's site; 0 past the last that was kept. */
uint64_t rank_scope_caller(const struct rank_dump *rank, uint32_t index, size_t depth);
const struct thread_dump *rank_thread(const struct rank_dump *rank, uint32_t id);
/* Whether those counts are for that peer. A summary counts peers from its own rank, so that the
 * ranks of a regular grid can share them. */
static inline bool traffic_is_with(const struct rank_dump *rank, const struct traffic *traffic,
                                   int peer)
{
    return traffic->peer == (uint32_t)peer + 1 - (rank->digest ? (uint32_t)rank->process.rank : 0);
}

/* An address in its stack, as the program saw it. 0 stays 0. */
static inline uint64_t thread_real_address(const struct thread_dump *thread, uint64_t address)
{
    return address ? address - thread->stack_shift : 0;
}

const struct module *rank_module(const struct rank_dump *rank, uint64_t address);
const char *rank_string(const struct rank_dump *rank, uint32_t offset); /* "" if not there */

/* One of its wall times, by the clock that the job's ranks are compared on. */
static inline uint64_t rank_job_time(const struct rank_dump *rank, uint64_t wall_ns)
{
    return wall_ns - (uint64_t)rank->clock_lead_ns;
}

/* Of its dump, likewise. */
static inline double rank_dump_seconds(const struct rank_dump *rank)
{
    return (double)rank_job_time(rank, rank->process.now.wall_ns) / 1e9;
}

double rank_seconds(const struct rank_dump *rank, double ticks);
/* From then until the dump. */
double rank_seconds_since(const struct rank_dump *rank, uint64_t ticks);
/* By its wall clock; 0 if there was no such time. */
uint64_t rank_wall_time_before(const struct rank_dump *rank, double seconds);

#endif
