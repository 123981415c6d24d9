#include "merge/evidence/mismatches.h"

#include <inttypes.h>

#include "format/calls.h"
#include "format/datatypes.h"
#include "merge/link/activity.h"
#include "merge/read/crowd.h"
#include "merge/read/twins.h"
#include "merge/symbolize/mpi_site.h"
#include "merge/util/map.h"
#include "merge/util/words.h"

enum { CAMPS_NAMED = 3, CAMPS_TRIED = 64 };

struct camp {
    struct participant example;
    struct rank_set ranks;
};

typedef LIST(struct camp) camp_list;

/* One thread's collectives on the communicator. */
struct account {
    const struct rank_dump *rank;
    const struct series *series;
};

struct survey {
    const struct comm *comm; /* as its first member has it */
    LIST(struct account) accounts;
};

typedef LIST(struct survey) survey_list;
typedef LIST(struct participant) participant_list;

/* On an intercommunicator, the two groups name the root differently. */
static bool agree(const struct past_collective *a, const struct past_collective *b,
                  const struct comm *comm)
{
    bool same_root = a->root == b->root || comm->kind == COMM_INTER || a->root < 0 || b->root < 0;
    return a->id == b->id && same_root && (a->op == b->op || comm->kind == COMM_INTER);
}

static bool has_size(const struct past_collective *call, const struct comm *comm)
{
    return call->bytes != BYTES_UNKNOWN && comm->kind != COMM_INTER;
}

bool counts_collectives_reliably(const struct rank_dump *rank)
{
    list_each (misuse, rank->misuses)
        if (misuse->kind == MISUSE_CONCURRENT_COLLECTIVES)
            return false;
    return !(rank->process.gaps & (GAP_THREADS | GAP_HISTORY));
}

static survey_list survey_communicators(const struct job *job)
{
    survey_list surveys = {0};
    struct map positions = {0}; /* 1 + index into `surveys`, by identity */
    list_each (rank, job->ranks) {
        if (!counts_collectives_reliably(*rank))
            continue;
        const struct digest *digest = rank_digest(*rank);
        list_each (series, digest->series) {
            const struct comm *comm = rank_comm(*rank, series->comm);
            if (!comm || comm->identity == UNKNOWN_IDENTITY || comm->size == 1)
                continue;
            void **position = map_place(&positions, comm->identity, 0);
            if (!*position) {
                list_add(surveys, {comm});
                *position = (void *)surveys.count;
            }
            list_add(surveys.items[(size_t)*position - 1].accounts, {*rank, series});
        }
    }
    map_clear(&positions);
    return surveys;
}

/* What is known so far of the collective with one number. */
struct tally {
    const struct past_collective *first;
    const struct past_collective *first_with_size;
    bool sizes_differ;
    bool is_open;
};

static void count_call(struct tally *tally, const struct past_collective *call,
                       const struct comm *comm)
{
    tally->first = tally->first ? tally->first : call;
    tally->is_open |= call->is_open;
    if (!has_size(call, comm))
        return;
    tally->first_with_size = tally->first_with_size ? tally->first_with_size : call;
    tally->sizes_differ |= tally->first_with_size->bytes != call->bytes;
}

/* Its number is 0 if they all agree. Ranks that made the same calls share their list, which is
 * compared once. */
static struct mismatch first_disagreement(const struct survey *survey)
{
    void *mark = memory_mark();
    struct map compared = {0};
    struct map tallies = {0}; /* by number */
    uint32_t of_calls = 0;
    uint32_t of_sizes = 0;
    list_each (account, survey->accounts) {
        if (!map_add_key(&compared, (uintptr_t)account->series->collectives.items, 0))
            continue;
        list_each (call, account->series->collectives) {
            void **place = map_place(&tallies, call->number, 0);
            struct tally *tally = *place = *place ? *place : NEW(struct tally);
            count_call(tally, call, survey->comm);
            if (!agree(tally->first, call, survey->comm) && (!of_calls || call->number < of_calls))
                of_calls = call->number;
            if (tally->sizes_differ && tally->is_open && (!of_sizes || call->number < of_sizes))
                of_sizes = call->number;
        }
    }
    memory_release_to(mark);
    return (struct mismatch){.identity = survey->comm->identity,
                             .number = of_calls ? of_calls : of_sizes,
                             .only_size = !of_calls};
}

static participant_list participants_in(const struct survey *survey,
                                        const struct mismatch *mismatch)
{
    participant_list all = {0};
    list_each (account, survey->accounts)
        list_each (call, account->series->collectives)
            if (call->number == mismatch->number &&
                (!mismatch->only_size || has_size(call, survey->comm)))
                list_add(all, {rank_thread(account->rank, account->series->thread_id), call,
                               call < list_last(account->series->collectives) ? call + 1 : NULL});
    return all;
}

static const struct place *place_of(const struct participant *one,
                                    const struct past_collective *call)
{
    return symbolize_mpi_site(one->thread->rank, call->site, call->id);
}

static bool is_one_call_ahead(const struct camp *camp, const struct camp *other)
{
    const struct participant *one = &camp->example;
    const struct past_collective *theirs = other->example.call;
    uint64_t their_place = place_id(place_of(&other->example, theirs));
    return one->next && one->next->id == theirs->id && one->next->bytes == theirs->bytes &&
           place_id(place_of(one, one->next)) == their_place &&
           place_id(place_of(one, one->call)) != their_place;
}

static const char *camp_words(const struct camp *camp, bool by_size, bool with_type)
{
    const struct past_collective *call = camp->example.call;
    const char *arguments =
        by_size ? words("%" PRIu64 " byte%s", call->bytes, call->bytes == 1 ? "" : "s")
                : words_join(call->root >= 0 ? words("root %d", call->root) : NULL, ", ",
                             op_name(call->op));
    if (with_type && datatype_name(call->type))
        arguments = words("%s of %s", arguments, datatype_name(call->type));
    return words("%s called %s%s at %s", rank_set_phrase(&camp->ranks, "rank"),
                 call_name(call->id, false), *arguments ? words(" (%s)", arguments) : "",
                 place_where(symbolize_mpi_site(camp->example.thread->rank, call->site, call->id)));
}

/* There can be as many as ranks, if each names itself as the root. */
static camp_list form_camps(const struct job *job, const participant_list *all,
                            const struct comm *comm, bool by_size)
{
    camp_list camps = {0};
    struct map positions = {0}; /* 1 + index into `camps`, by call and arguments */
    list_each (one, *all) {
        const struct past_collective *call = one->call;
        void **position = by_size ? map_place(&positions, call->bytes, 0)
                                  : map_place(&positions, (uint64_t)call->id << 32 | call->op,
                                              (uint32_t)call->root);
        for (size_t i = 0; !by_size && !*position && i < camps.count && i < CAMPS_TRIED; i++)
            if (agree(camps.items[i].example.call, call, comm))
                *position = (void *)(i + 1);
        if (!*position) {
            list_add(camps, {.example = *one});
            *position = (void *)camps.count;
        }
        struct rank_set *ranks = &camps.items[(size_t)*position - 1].ranks;
        int rank = one->thread->rank->process.rank;
        rank_set_add(ranks, rank);
        rank_set_add_all(ranks, unread_alike_in(job, rank, comm->identity, call->number));
    }
    return camps;
}

static bool have_all_twins(const struct job *job, const participant_list *all,
                           const struct mismatch *mismatch)
{
    uint64_t twins = 0;
    list_each (one, *all)
        twins += rank_set_count(unread_alike_in(job, one->thread->rank->process.rank,
                                                mismatch->identity, mismatch->number));
    return crowd_standings(job->crowd, mismatch->identity).count &&
           twins == unread_attendance(job, mismatch->identity, mismatch->number).entered;
}

static void take_sides(const struct job *job, struct mismatch *mismatch,
                       const struct survey *survey)
{
    const participant_list all = participants_in(survey, mismatch);
    const camp_list camps = form_camps(job, &all, survey->comm, mismatch->only_size);
    if (job->twins && !have_all_twins(job, &all, mismatch))
        job_want_twins(job);
    if (camps.count == 0)
        return;
    const struct camp *largest = camps.items;
    uint64_t most = 0;
    list_each (camp, camps) {
        largest = rank_set_count(&camp->ranks) > most ? camp : largest;
        most = camp == largest ? rank_set_count(&camp->ranks) : most;
    }
    bool with_types = false;
    mismatch->is_at_one_place = true;
    for (size_t i = 0; i < camps.count && i < CAMPS_TRIED; i++) {
        const struct participant *one = &camps.items[i].example;
        with_types |= mismatch->only_size && one->call->type && largest->example.call->type &&
                      one->call->type != largest->example.call->type;
        mismatch->is_at_one_place &=
            mismatch->only_size && place_id(place_of(one, one->call)) ==
                                       place_id(place_of(&largest->example, largest->example.call));
    }
    /* Of two equal camps, the one with a call too many deviates. */
    bool is_decided = false;
    for (size_t i = 0; mismatch->only_size && camps.count == 2 && i < 2; i++) {
        const struct camp *camp = &camps.items[i];
        const struct camp *other = &camps.items[1 - i];
        if (rank_set_count(&other->ranks) < most || !is_one_call_ahead(camp, other))
            continue;
        mismatch->ahead = camp->ranks;
        mismatch->extra_at = place_of(&camp->example, camp->example.call);
        largest = other;
        is_decided = true;
    }
    const char *text = NULL;
    mismatch->has_majority = mismatch->only_operation = true;
    list_each (camp, camps) {
        if (camp == largest)
            continue;
        mismatch->has_majority &= is_decided || rank_set_count(&camp->ranks) < most;
        mismatch->only_operation &= camp->example.call->id == largest->example.call->id &&
                                    camp->example.call->root == largest->example.call->root;
        if (camp - camps.items < CAMPS_NAMED)
            text = words_join(text, ", ", camp_words(camp, mismatch->only_size, with_types));
    }
    mismatch->communicator = comm_words(survey->accounts.items[0].rank, survey->comm);
    mismatch->minority_calls = text;
    mismatch->majority_call = camp_words(largest, mismatch->only_size, with_types);
    list_each (one, all)
        if (!mismatch->has_majority ||
            !rank_set_has(&largest->ranks, one->thread->rank->process.rank))
            list_add(mismatch->minority, *one);
}

mismatch_list mismatches_find(const struct job *job)
{
    mismatch_list mismatches = {0};
    survey_list surveys = survey_communicators(job);
    list_each (survey, surveys) {
        struct mismatch mismatch =
            survey->accounts.count > 1 ? first_disagreement(survey) : (struct mismatch){0};
        if (mismatch.number) {
            take_sides(job, &mismatch, survey);
            list_add(mismatches, mismatch);
        }
        list_discard(survey->accounts);
    }
    return mismatches;
}
