#include "merge/diagnose/verdict.h"

#include <ctype.h>

#include "merge/link/activity.h"
#include "merge/link/likeness.h"
#include "merge/link/threads.h"
#include "merge/util/words.h"

const char *verdict_kind_name(enum verdict_kind kind)
{
    static const char *const names[] = {"none",      "crash",      "stack-overflow", "mpi-abort",
                                        "mpi-error", "early-exit", "killed",         "terminated",
                                        "deadlock",  "stall",      "snapshot"};
    return names[kind];
}

void verdict_blame(struct verdict *verdict, int rank, const struct thread_dump *thread,
                   const char *deed)
{
    rank_set_add(&verdict->ranks, rank);
    const struct likeness *likeness =
        thread ? likeness_of(&verdict->likenesses, thread, verdict->view) : NULL;
    void **position = map_place(&verdict->culprit_positions, likeness ? likeness->hash : 0,
                                thread ? thread->state.wait : UINT64_MAX);
    if (!*position) {
        list_add(verdict->culprits, {.rank = rank, .thread = thread, .deed = deed});
        if (thread)
            list_last(verdict->culprits)->trace = trace_of(thread, verdict->view);
        *position = (void *)verdict->culprits.count;
    }
    rank_set_add(&verdict->culprits.items[(size_t)*position - 1].alike, rank);
}

void verdict_blame_for_activity(struct verdict *verdict, const struct thread_dump *thread)
{
    size_t known = verdict->culprits.count;
    verdict_blame(verdict, thread->rank->process.rank, thread, NULL);
    if (verdict->culprits.count == known)
        return;
    struct trace trace = trace_of(thread, VIEW_USER);
    list_last(verdict->culprits)->deed = activity_words(thread, &trace, DETAIL_EXACT);
}

void verdict_detail(struct verdict *verdict, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    list_add(verdict->details, words_from(format, arguments));
    va_end(arguments);
}

void verdict_find(struct verdict *verdict, const char *kind, const struct thread_dump *thread,
                  const struct place *place, const char *summary)
{
    void **position = map_place(&verdict->finding_positions, hash_text(hash_text(0, kind), summary),
                                place ? place_hash(0, place) : 0);
    if (!*position) {
        list_add(
            verdict->findings,
            {.kind = kind, .thread = thread_number(thread), .place = place, .summary = summary});
        *position = (void *)verdict->findings.count;
    }
    rank_set_add(&verdict->findings.items[(size_t)*position - 1].ranks, thread->rank->process.rank);
}

const char *ranks_words(const struct job *job, const struct rank_set *ranks)
{
    const struct rank_dump *only =
        rank_set_count(ranks) == 1 ? job_rank(job, ranks->ranges.items[0].first) : NULL;
    if (!only)
        return rank_set_phrase(ranks, "rank");
    return words("rank %d (%s)", only->process.rank, words_foreign(only->process.host, HOST_SIZE));
}

const char *thread_words(const struct thread_dump *thread)
{
    return words("rank %d, %s", thread->rank->process.rank, thread_label(thread));
}

const char *capitalized(const char *text)
{
    char *copy = words("%s", text);
    copy[0] = (char)toupper((unsigned char)copy[0]);
    return copy;
}
