/* What was seen of a job at one event. It has no opinion on the cause, and rules only read it. */
#ifndef MERGE_EVIDENCE_EVIDENCE_H
#define MERGE_EVIDENCE_EVIDENCE_H

#include "merge/evidence/endings.h"
#include "merge/evidence/laggards.h"
#include "merge/evidence/waits.h"
#include "merge/link/trace.h"

struct evidence {
    const struct job *job;
    enum view view;

    bool is_snapshot; /* of a job that lives */
    bool is_hang;     /* and taken because nothing moved */
    bool is_attached; /* or from outside, by `hybrid attach` */
    double quiet_seconds;

    const struct rank_dump *first;     /* to report its own end; NULL if none did */
    const struct thread_dump *failing; /* its thread; NULL if that is not known */
    struct deaths deaths;
    struct end_request request;

    struct waits **waits; /* for evidence_waits() */
    struct whole_run *whole_run;
};

/* `job` must have a rank. */
struct evidence evidence_gather(const struct job *job, enum view view);
void evidence_release(const struct evidence *evidence);

/* The wait-for graph, built at the first call: a crash does not pay for it. Once the job has ended,
 * each rank in it does what its record says. */
struct waits *evidence_waits(const struct evidence *evidence);

/* Whether all threads, or some, have been stuck for a while. Loose twins do not hinder these. */
bool is_proved_deadlock(const struct evidence *evidence);
bool has_lasting_deadlock(const struct evidence *evidence);

/* These are also worked out at the first call. There are laggards only if the course is telling. */
const struct course *evidence_course(const struct evidence *evidence);
const struct laggards *evidence_laggards(const struct evidence *evidence);
const struct replay_findings *evidence_replay(const struct evidence *evidence);

#endif
