#include "merge/rules/answer.h"

#include "merge/evidence/evidence.h"
#include "merge/link/activity.h"

struct answer *answer_new(const struct evidence *evidence, enum certainty certainty)
{
    struct answer *answer = NEW(struct answer);
    answer->certainty = certainty;
    answer->view = evidence->view;
    return answer;
}

void blame(struct answer *answer, int rank, const struct thread_dump *thread, const char *deed)
{
    blame_with(answer, rank, &(struct rank_set){0}, thread, deed);
}

void blame_with(struct answer *answer, int rank, const struct rank_set *twins,
                const struct thread_dump *thread, const char *deed)
{
    rank_set_add(&answer->ranks, rank);
    rank_set_add_all(&answer->ranks, twins);
    const struct likeness *likeness =
        thread ? likeness_of(&answer->likenesses, thread, answer->view) : NULL;
    void **position = map_place(&answer->culprit_positions, likeness ? likeness->id : 0,
                                thread ? thread->state.wait : UINT64_MAX);
    if (!*position) {
        list_add(answer->culprits, {.rank = rank, .thread = thread, .deed = deed});
        if (thread)
            list_last(answer->culprits)->trace = trace_of(thread, answer->view);
        *position = (void *)answer->culprits.count;
    }
    struct rank_set *alike = &answer->culprits.items[(size_t)*position - 1].alike;
    rank_set_add(alike, rank);
    rank_set_add_all(alike, twins);
}

void blame_for_activity(struct answer *answer, const struct thread_dump *thread)
{
    size_t known = answer->culprits.count;
    blame(answer, thread->rank->process.rank, thread, NULL);
    if (answer->culprits.count == known)
        return;
    struct trace trace = trace_of(thread, VIEW_USER);
    list_last(answer->culprits)->deed = activity_words(thread, &trace, DETAIL_EXACT);
}

struct answer *if_it_blames(struct answer *answer)
{
    return answer->culprits.count ? answer : NULL;
}

void add_sighting(struct answer *answer, const struct thread_dump *thread,
                  const struct place *place, const struct facts *facts)
{
    void **position = map_place(&answer->sighting_positions, (uintptr_t)facts, (uintptr_t)place);
    if (!*position) {
        list_add(answer->sightings, {facts, place, thread_number(thread)});
        *position = (void *)answer->sightings.count;
    }
    rank_set_add(&answer->sightings.items[(size_t)*position - 1].ranks, thread->rank->process.rank);
}

struct trace trace_of_end(const struct end *end)
{
    struct trace trace = {.ancestry = end->ancestry};
    for (const struct place *place = end->place; place; place = place->caller)
        list_add(trace.frames, {.place = place, .number = NO_FRAME});
    return trace;
}
