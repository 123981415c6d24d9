/* A snapshot of a running job: a deadlock, a stall, or just where it is. */
#include <float.h>

#include "merge/diagnose/blame.h"
#include "merge/diagnose/diagnose.h"
#include "merge/diagnose/explain.h"

#define LEAST_STILL_SECONDS 0.4

/* Ranks dump at different moments. Each thread's wait must span them all. */
static bool all_were_still_at_once(const struct waits *waits)
{
    double earliest = DBL_MAX;
    list_each (rank, waits->job->ranks) {
        double time = (double)(*rank)->process.now.wall_ns / 1e9;
        earliest = time < earliest ? time : earliest;
    }
    list_each (each, waits->waiters) {
        const struct thread_dump *thread = (*each)->thread;
        double since_earliest = (double)thread->rank->process.now.wall_ns / 1e9 - earliest;
        if ((*each)->doing != DOING_POLLING &&
            thread_still_seconds(thread) < LEAST_STILL_SECONDS + since_earliest)
            return false;
    }
    return true;
}

static bool anything_moves(const struct waits *waits)
{
    list_each (waiter, waits->waiters)
        if ((*waiter)->node->released)
            return true;
    return waits->waiters.count == 0 || waits->job->record_only.ranges.count ||
           waits->job->missing.ranges.count;
}

static void judge(struct verdict *verdict, struct waits *waits, bool is_hang)
{
    const struct job *job = verdict->job;
    bool settled = all_were_still_at_once(waits);
    bool nothing_moves = !anything_moves(waits);
    verdict->kind = nothing_moves && settled && !waits->doubt ? VERDICT_DEADLOCK
                    : is_hang                                 ? VERDICT_STALL
                                                              : VERDICT_SNAPSHOT;
    verdict->summary = "The job is running.";
    /* In a job that moves, who waits for whom at one moment says nothing. */
    if (verdict->kind == VERDICT_SNAPSHOT && verdict->quiet_seconds < LEAST_STILL_SECONDS &&
        !job->record_only.ranges.count)
        return;

    const char *reason = job->record_only.ranges.count ? NULL : blame_the_stuck(verdict, waits);
    bool stuck = reason != NULL;
    reason = stuck ? reason : blame_the_slow(verdict, waits);
    if (!reason || verdict->culprits.count == 0)
        return;
    explain_hang(verdict, waits, reason);
    if (stuck && verdict->kind != VERDICT_DEADLOCK)
        verdict_detail(verdict, "Not called a deadlock, because %s.",
                       !nothing_moves ? "other threads may still be moving"
                       : waits->doubt ? waits->doubt
                                      : "some of these waits have only just begun");
}

bool diagnose_hang(struct verdict *verdict)
{
    const struct job *job = verdict->job;
    bool is_snapshot = false;
    bool is_hang = false;
    verdict->quiet_seconds = DBL_MAX;
    list_each (rank, job->ranks) {
        enum trigger trigger = (*rank)->origin.trigger;
        double quiet = (double)(*rank)->process.quiet_ms / 1000;
        if (!trigger && (*rank)->record_is_damaged)
            continue;
        if (trigger != TRIGGER_HANG && trigger != TRIGGER_REQUEST)
            return false;
        is_snapshot = true;
        is_hang |= trigger == TRIGGER_HANG;
        if (!(*rank)->origin.absence && quiet < verdict->quiet_seconds)
            verdict->quiet_seconds = quiet;
    }
    if (!is_snapshot)
        return false;
    verdict->quiet_seconds = verdict->quiet_seconds == DBL_MAX ? 0 : verdict->quiet_seconds;

    struct waits *waits = waits_build(job, false);
    judge(verdict, waits, is_hang);
    waits_free(waits);
    return true;
}
