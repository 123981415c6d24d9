/* A snapshot of a running job: a deadlock, a stall, or just where it is. */
#include <float.h>

#include "merge/diagnose/blame.h"
#include "merge/diagnose/diagnose.h"
#include "merge/link/activity.h"
#include "merge/util/words.h"

#define LEAST_STILL_SECONDS 0.4
enum { CYCLE_STEPS_SHOWN = 8, MEETINGS_SHOWN = 2, THREADS_SHOWN = 4 };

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

static void describe_cycle(struct verdict *verdict, const struct waits *waits)
{
    const struct thread_dump *first =
        verdict->culprits.count ? verdict->culprits.items[0].thread : NULL;
    const struct waiter *start = first ? waits_waiter(waits, first) : NULL;
    node_list cycle = start ? graph_cycle(&waits->graph, start->node) : (node_list){0};
    LIST(const struct thread_dump *) threads = {0};
    struct map ranks = {0};
    list_each (node, cycle) {
        if (!(*node)->waiter)
            continue;
        list_add(threads, (*node)->waiter->thread);
        *map_place(&ranks, (uintptr_t)(*node)->waiter->thread->rank, 0) = *node;
    }
    const char *text = NULL;
    for (size_t i = 0; threads.count > 1 && i <= threads.count; i++) {
        const struct thread_dump *thread = threads.items[i % threads.count];
        if (i < CYCLE_STEPS_SHOWN || i == threads.count)
            text = words_join(text, " -> ",
                              ranks.count == threads.count ? words("%d", thread->rank->process.rank)
                              : ranks.count == 1           ? thread_label(thread)
                                                 : words("%d (%s)", thread->rank->process.rank,
                                                         thread_label(thread)));
        else if (i == CYCLE_STEPS_SHOWN)
            text = words("%s -> (%zu more)", text, threads.count - i);
    }
    if (text)
        verdict_detail(verdict, "Cycle: %s%s.", ranks.count > 1 ? "rank " : "", text);
}

static void describe_meetings(struct verdict *verdict, const struct waits *waits)
{
    struct map seen = {0};
    list_each (each, waits->waiters) {
        const struct waiter *waiter = *each;
        const struct meeting *meeting = waiter->meeting;
        if (!meeting || meeting->absent.ranges.count == 0 || seen.count == MEETINGS_SHOWN ||
            map_get(&seen, (uintptr_t)meeting, 0))
            continue;
        *map_place(&seen, (uintptr_t)meeting, 0) = *each;
        struct trace trace = trace_of(waiter->thread, VIEW_USER);
        verdict_detail(verdict, "%s: %u of %u have entered, %s %s not.",
                       activity_words(waiter->thread, &trace, DETAIL_EXACT), meeting->entered,
                       meeting->size, rank_set_phrase(&meeting->absent, "rank"),
                       rank_set_count(&meeting->absent) == 1 ? "has" : "have");
    }
}

/* For the first rank to look at: who is at an OpenMP wait, and whom they lack. */
static void describe_team(struct verdict *verdict, const struct waits *waits)
{
    int rank = verdict->culprits.count ? verdict->culprits.items[0].rank : -1;
    struct map seen = {0};
    list_each (each, waits->waiters) {
        const struct waiter *waiter = *each;
        const struct thread_state *state = &waiter->thread->state;
        uint64_t object = waiter->lock_owner ? state->wait_object : state->team;
        if (waiter->thread->rank->process.rank != rank || waiter->doing != DOING_WAIT ||
            state->wait == WAIT_JOIN || seen.count == THREADS_SHOWN ||
            map_get(&seen, state->wait, object))
            continue;
        *map_place(&seen, state->wait, object) = *each;
        struct rank_set here = {0};
        struct rank_set needed = {0};
        list_each (other, waiter->thread->rank->threads)
            if (thread_doing(other) == DOING_WAIT && other->state.wait == state->wait &&
                (waiter->lock_owner ? other->state.wait_object : other->state.team) == object &&
                thread_number(other) >= 0)
                rank_set_add(&here, thread_number(other));
        list_each (node, waiter->node->needs)
            if ((*node)->waiter && thread_number((*node)->waiter->thread) >= 0)
                rank_set_add(&needed, thread_number((*node)->waiter->thread));
        struct trace trace = trace_of(waiter->thread, VIEW_USER);
        const struct place *place = activity_place(waiter->thread, &trace);
        if (here.ranges.count && needed.ranges.count)
            verdict_detail(verdict, "On rank %d, %s %s for %s at %s%s.", rank,
                           rank_set_phrase(&here, "thread"),
                           rank_set_count(&here) == 1 ? "waits" : "wait",
                           rank_set_phrase(&needed, "thread"), wait_words(state->wait),
                           place ? words(" (%s)", place_where(place)) : "");
    }
}

static void explain(struct verdict *verdict, const struct waits *waits, const char *reason)
{
    struct rank_set waiting = ranks_that_wait(verdict, waits);
    uint64_t count = rank_set_count(&waiting);
    verdict->summary = words(
        "Look at %s%s. %s", ranks_words(verdict->job, &verdict->ranks),
        count == 0 ? ""
                   : words(": %s wait%s for %s", words_count(count, "rank"), count == 1 ? "s" : "",
                           rank_set_count(&verdict->ranks) == 1 ? "it" : "them"),
        reason);
    describe_meetings(verdict, waits);
    describe_team(verdict, waits);
    describe_cycle(verdict, waits);
}

bool diagnose_hang(struct verdict *verdict)
{
    const struct job *job = verdict->job;
    bool is_hang = false;
    verdict->quiet_seconds = DBL_MAX;
    list_each (rank, job->ranks) {
        enum trigger trigger = (*rank)->origin.trigger;
        double quiet = (double)(*rank)->process.quiet_ms / 1000;
        if (trigger != TRIGGER_HANG && trigger != TRIGGER_REQUEST)
            return false;
        is_hang |= trigger == TRIGGER_HANG;
        if (!(*rank)->origin.absence && quiet < verdict->quiet_seconds)
            verdict->quiet_seconds = quiet;
    }
    verdict->quiet_seconds = verdict->quiet_seconds == DBL_MAX ? 0 : verdict->quiet_seconds;

    struct waits *waits = waits_build(job, false);
    bool settled = all_were_still_at_once(waits);
    bool nothing_moves = !anything_moves(waits);
    verdict->kind = nothing_moves && settled && !waits->doubt ? VERDICT_DEADLOCK
                    : is_hang                                 ? VERDICT_STALL
                                                              : VERDICT_SNAPSHOT;
    verdict->summary = "The job is running.";
    /* In a job that moves, who waits for whom at one moment says nothing. */
    if (verdict->kind == VERDICT_SNAPSHOT && verdict->quiet_seconds < LEAST_STILL_SECONDS &&
        !job->record_only.ranges.count)
        return true;

    const char *reason = job->record_only.ranges.count ? NULL : blame_the_stuck(verdict, waits);
    bool stuck = reason != NULL;
    reason = stuck ? reason : blame_the_slow(verdict, waits);
    if (!reason)
        return true;
    explain(verdict, waits, reason);
    if (stuck && verdict->kind != VERDICT_DEADLOCK)
        verdict_detail(verdict, "Not called a deadlock, because %s.",
                       !nothing_moves ? "other threads may still be moving"
                       : waits->doubt ? waits->doubt
                                      : "some of these waits have only just begun");
    return true;
}
