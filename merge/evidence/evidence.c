#include "merge/evidence/evidence.h"

#include <float.h>

#include "merge/check/replay.h"
#include "merge/evidence/premises.h"
#include "merge/read/crowd.h"
#include "merge/read/twins.h"

struct whole_run {
    bool is_known;
    struct course course;
    struct laggards laggards;
    const struct replay_findings *replay;
};

static void note_snapshot(struct evidence *evidence)
{
    bool is_snapshot = false;
    bool is_hang = false;
    double least_quiet = DBL_MAX;
    list_each (rank, evidence->job->ranks) {
        enum trigger trigger = (*rank)->origin.trigger;
        double quiet = (double)(*rank)->process.quiet_ms / 1000;
        if (!trigger && (*rank)->record_is_damaged)
            continue;
        if (trigger != TRIGGER_HANG && trigger != TRIGGER_REQUEST)
            return;
        is_snapshot = true;
        is_hang |= trigger == TRIGGER_HANG;
        if (!(*rank)->origin.absence && quiet < least_quiet)
            least_quiet = quiet;
    }
    evidence->is_snapshot = is_snapshot;
    evidence->is_hang = is_hang;
    evidence->quiet_seconds = least_quiet == DBL_MAX ? 0 : least_quiet;
}

struct evidence evidence_gather(const struct job *job, enum view view)
{
    const struct rank_dump *first = first_to_fail(job);
    struct evidence evidence = {.job = job,
                                .view = view,
                                .first = first,
                                .failing = first ? rank_thread(first, first->cause.thread) : NULL,
                                .deaths = deaths_in(job, first),
                                .request = end_request_in(job, first),
                                .waits = allocate(sizeof(void *))};
    evidence.whole_run = NEW(struct whole_run);
    note_snapshot(&evidence);
    list_each (rank, job->ranks)
        evidence.is_attached |= (*rank)->attachments.count > 0;
    return evidence;
}

void evidence_release(const struct evidence *evidence)
{
    if (*evidence->waits)
        waits_free(*evidence->waits);
    *evidence->waits = NULL;
}

static struct waits *graph_of(const struct evidence *evidence)
{
    if (!*evidence->waits)
        *evidence->waits = waits_build(evidence->job, !evidence->is_snapshot);
    return *evidence->waits;
}

struct waits *evidence_waits(const struct evidence *evidence)
{
    if (job_has_loose_twins(evidence->job))
        job_want_twins(evidence->job);
    return graph_of(evidence);
}

bool is_proved_deadlock(const struct evidence *evidence)
{
    return evidence->is_snapshot && !evidence->is_attached &&
           !premise_that_fails(graph_of(evidence));
}

bool has_lasting_deadlock(const struct evidence *evidence)
{
    const struct waits *waits = graph_of(evidence);
    bool lasts = waits->core.count > 0;
    list_each (waiter, waits->core)
        lasts &= thread_still_seconds((*waiter)->thread) > 1;
    if (lasts && job_has_loose_twins(evidence->job))
        job_want_twins(evidence->job);
    return lasts || is_proved_deadlock(evidence);
}

const struct course *evidence_course(const struct evidence *evidence)
{
    struct whole_run *run = evidence->whole_run;
    if (!run->is_known && !job_has_unread(evidence->job)) {
        run->is_known = true;
        run->course = course_of(evidence->job);
        if (run->course.is_telling)
            run->laggards = laggards_of(evidence->job, &run->course);
    }
    return &run->course;
}

const struct laggards *evidence_laggards(const struct evidence *evidence)
{
    evidence_course(evidence);
    return &evidence->whole_run->laggards;
}

const struct replay_findings *evidence_replay(const struct evidence *evidence)
{
    struct whole_run *run = evidence->whole_run;
    return run->replay = run->replay ? run->replay : replay_logs(evidence);
}
