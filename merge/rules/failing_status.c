/* The rule for ranks that finalized, and then ended with a status other than 0. */
#include <string.h>

#include "merge/link/activity.h"
#include "merge/read/twins.h"
#include "merge/rules/failure.h"

static void add_exit(struct facts *facts, const struct thread_dump *thread)
{
    struct trace trace = trace_of(thread, VIEW_USER);
    const struct place *top = trace_top(&trace);
    if (!top || !place_is_authors(top))
        return;
    fact_place(facts, "exit_at", top);
    fact_text(facts, "function", top->function ? place_name(top) : NULL);
    list_each (frame, trace.frames)
        if (frame->place == top && frame != list_last(trace.frames) && frame[1].place->line &&
            frame[1].place->function && strcmp(place_name(top), "main") != 0 &&
            !(top->is_fortran && strcmp(frame[1].place->function, "main") == 0))
            fact_place(facts, "called_at", frame[1].place);
}

struct answer *rule_failing_status(const struct evidence *evidence)
{
    const struct rank_dump *first = evidence->first;
    if (!failed_after_finalize(first))
        return NULL;
    struct answer *answer = answer_new(evidence, PROVED);
    answer->cause = &first->cause;
    struct rank_set others = {0};
    list_each (each, *job_every_rank(evidence->job)) {
        const struct rank_dump *rank = *each;
        if (!failed_after_finalize(rank))
            continue;
        blame(answer, rank->process.rank, rank_thread(rank, rank->cause.thread), NULL);
        if (rank->cause.code != first->cause.code)
            rank_set_add(&others, rank->process.rank);
    }
    struct facts *facts = &answer->facts;
    int size = evidence->job->size;
    fact_number(facts, "rank", first->process.rank);
    fact_number(facts, "status", first->cause.code);
    fact_flag(facts, "all_ranks", size > 1 && rank_set_count(&answer->ranks) == (uint64_t)size);
    fact_ranks(facts, "other_status", others);
    if (evidence->failing)
        add_exit(facts, evidence->failing);
    return answer;
}
