#include "merge/diagnose/mismatches.h"

#include "format/calls.h"
#include "merge/link/activity.h"
#include "merge/symbolize/symbolize.h"
#include "merge/util/words.h"

enum { CAMPS_NAMED = 3 };

struct camp {
    struct participant example;
    struct rank_set ranks;
};

struct survey {
    const struct job *job;
    struct map first_seen; /* a call for each (identity, number) */
    struct map positions;  /* 1 + index into `mismatches`, by identity */
    mismatch_list mismatches;
    struct map participants; /* a list for each mismatch */
};

typedef LIST(struct participant) participant_list;

/* On an intercommunicator, the two groups name the root differently. */
static bool agree(const struct call *a, const struct call *b, const struct comm *comm)
{
    bool same_root = a->peer == b->peer || comm->kind == COMM_INTER || a->peer < 0 || b->peer < 0;
    return a->id == b->id && same_root && (a->op == b->op || comm->kind == COMM_INTER);
}

/* Numbers mean nothing on a rank where calls went unseen, or raced. */
static bool counts_reliably(const struct rank_dump *rank)
{
    list_each (misuse, rank->misuses)
        if (misuse->kind == MISUSE_CONCURRENT_COLLECTIVES)
            return false;
    return !(rank->process.gaps & (GAP_THREADS | GAP_HISTORY));
}

static void each_collective(struct survey *survey,
                            void (*visit)(struct survey *, struct participant, const struct comm *))
{
    list_each (rank, survey->job->ranks) {
        for (size_t i = 0; i < (*rank)->threads.count && counts_reliably(*rank); i++) {
            const struct thread_dump *thread = &(*rank)->threads.items[i];
            list_each (call, thread->calls) {
                const struct comm *comm = class_is_collective(call_class(call->id)) && call->number
                                              ? rank_comm(*rank, call->comm)
                                              : NULL;
                if (comm && comm->identity != UNKNOWN_IDENTITY)
                    visit(survey, (struct participant){thread, call}, comm);
            }
        }
    }
}

static void compare_with_first(struct survey *survey, struct participant one,
                               const struct comm *comm)
{
    void **first = map_place(&survey->first_seen, comm->identity, one.call->number);
    if (!*first)
        *first = (void *)one.call;
    if (agree(*first, one.call, comm))
        return;
    void **position = map_place(&survey->positions, comm->identity, 0);
    if (!*position) {
        list_add(survey->mismatches, {.identity = comm->identity, .number = UINT32_MAX});
        *position = (void *)survey->mismatches.count;
    }
    struct mismatch *mismatch = &survey->mismatches.items[(size_t)*position - 1];
    if (one.call->number < mismatch->number)
        mismatch->number = one.call->number;
}

static void enlist(struct survey *survey, struct participant one, const struct comm *comm)
{
    participant_list *list = map_get(&survey->participants, comm->identity, one.call->number);
    if (list)
        list_add(*list, one);
}

static const char *camp_words(const struct camp *camp)
{
    const struct call *call = camp->example.call;
    const char *arguments =
        words_join(call->peer >= 0 ? words("root %d", call->peer) : NULL, ", ", op_name(call->op));
    return words("%s called %s%s at %s", rank_set_phrase(&camp->ranks, "rank"),
                 call_name(call->id, false), *arguments ? words(" (%s)", arguments) : "",
                 place_where(symbolize_call_site(camp->example.thread->rank, call->site)));
}

static void take_sides(struct mismatch *mismatch, const participant_list *all)
{
    const struct rank_dump *any = all->items[0].thread->rank;
    const struct comm *comm = rank_comm(any, all->items[0].call->comm);
    LIST(struct camp) camps = {0};
    list_each (one, *all) {
        size_t i = 0;
        while (i < camps.count && !agree(camps.items[i].example.call, one->call, comm))
            i++;
        if (i == camps.count)
            list_add(camps, {.example = *one});
        rank_set_add(&camps.items[i].ranks, one->thread->rank->process.rank);
    }

    const struct camp *largest = camps.items;
    list_each (camp, camps)
        largest = rank_set_count(&camp->ranks) > rank_set_count(&largest->ranks) ? camp : largest;
    const char *text = NULL;
    mismatch->has_majority = mismatch->only_operation = true;
    list_each (camp, camps) {
        if (camp == largest)
            continue;
        mismatch->has_majority &= rank_set_count(&camp->ranks) < rank_set_count(&largest->ranks);
        mismatch->only_operation &= camp->example.call->id == largest->example.call->id &&
                                    camp->example.call->peer == largest->example.call->peer;
        if (camp - camps.items < CAMPS_NAMED)
            text = words_join(text, ", ", camp_words(camp));
    }
    mismatch->summary =
        words("As collective #%u on %s, %s, but %s.", mismatch->number, comm_words(any, comm),
              text ? text : "others differ", camp_words(largest));
    list_each (one, *all)
        if (!mismatch->has_majority ||
            !rank_set_has(&largest->ranks, one->thread->rank->process.rank))
            list_add(mismatch->minority, *one);
}

mismatch_list mismatches_find(const struct job *job)
{
    struct survey survey = {.job = job};
    each_collective(&survey, compare_with_first);
    list_each (mismatch, survey.mismatches)
        *map_place(&survey.participants, mismatch->identity, mismatch->number) =
            NEW(participant_list);
    if (survey.mismatches.count)
        each_collective(&survey, enlist);
    list_each (mismatch, survey.mismatches)
        take_sides(mismatch, map_get(&survey.participants, mismatch->identity, mismatch->number));
    return survey.mismatches;
}

void mismatches_report(struct verdict *verdict)
{
    mismatch_list mismatches = mismatches_find(verdict->job);
    list_each (mismatch, mismatches) {
        const struct participant *first = mismatch->minority.items;
        list_each (one, mismatch->minority)
            verdict_find(verdict, "collective-mismatch", one->thread,
                         symbolize_call_site(first->thread->rank, first->call->site),
                         mismatch->summary);
    }
}
