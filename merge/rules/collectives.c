#include "merge/rules/collectives.h"

#include "format/calls.h"
#include "merge/link/activity.h"
#include "merge/read/twins.h"
#include "merge/rules/mpi_errors.h"
#include "merge/symbolize/mpi_site.h"

static void add_sides(struct facts *facts, const struct mismatch *mismatch)
{
    fact_number(facts, "collective", mismatch->number);
    fact_text(facts, "communicator", mismatch->communicator);
    fact_text(facts, "minority_calls", mismatch->minority_calls);
    fact_text(facts, "majority_call", mismatch->majority_call);
    fact_flag(facts, "one_place", mismatch->is_at_one_place);
    fact_ranks(facts, "ahead", mismatch->ahead);
    fact_place(facts, "extra_at", mismatch->extra_at);
}

struct answer *blame_minority(const struct evidence *evidence, const struct mismatch *mismatch)
{
    struct answer *answer = answer_new(evidence, LIKELY);
    list_each (one, mismatch->minority)
        blame_for_activity(answer, one->thread);
    add_sides(&answer->facts, mismatch);
    return answer;
}

struct answer *rule_collective_mismatch(const struct evidence *evidence)
{
    /* The logs reach further than the histories, and know the datatypes. */
    if (evidence->job->ranks.items[0]->check_states.count && rule_clean_end(evidence))
        return NULL;
    struct answer *answer = answer_new(evidence, PROVED);
    mismatch_list mismatches = mismatches_find(evidence->job);
    list_each (mismatch, mismatches) {
        const struct participant *first = mismatch->minority.items;
        struct facts *facts = NEW(struct facts);
        add_sides(facts, mismatch);
        list_each (one, mismatch->minority)
            add_sighting(
                answer, one->thread,
                symbolize_mpi_site(first->thread->rank, first->call->site, first->call->id), facts);
    }
    return answer;
}

/* The collective that the failing thread is in, or waits for; its number is 0 if there is none. */
static struct call failing_collective(const struct evidence *evidence)
{
    const struct call *call = failing_call(evidence);
    if (!call || class_is_collective(call_class(call->id)))
        return call ? *call : (struct call){0};
    list_each (request, evidence->first->requests)
        if (request_holds_up(request, evidence->failing) &&
            class_is_collective(call_class(request->call)))
            return request_as_call(request);
    return (struct call){0};
}

/* MPICH reports what went wrong within a collective as some other error, or just exits. */
static bool may_come_of_sizes(const struct evidence *evidence)
{
    return mpi_error_says(evidence, "truncat") || mpi_error_says(evidence, "other") ||
           mpi_error_says(evidence, "status") ||
           (evidence->first->cause.kind == CAUSE_EXIT && rule_mpi_error(evidence));
}

struct answer *rule_error_in_mismatch(const struct evidence *evidence)
{
    struct call call = failing_collective(evidence);
    const struct comm *comm = rank_comm(evidence->first, call.comm);
    if (!call.number || !comm || !may_come_of_sizes(evidence))
        return NULL;
    mismatch_list mismatches = mismatches_find(evidence->job);
    list_each (mismatch, mismatches) {
        if (mismatch->identity != comm->identity || mismatch->number > call.number ||
            !mismatch->minority.count ||
            (mismatch->number < call.number && !mpi_error_says(evidence, "truncat")))
            continue;
        struct answer *answer = rule_mpi_error(evidence);
        answer->certainty = LIKELY;
        add_sides(&answer->facts, mismatch);
        if (!mismatch->has_majority)
            return answer;
        blame_nobody_yet(answer);
        list_each (one, mismatch->minority)
            blame_for_activity(answer, one->thread);
        return answer;
    }
    return NULL;
}

/* The thread's part in that collective, if its own two sides differ. */
static const struct call *unequal_shares_of(const struct thread_dump *thread, uint64_t identity,
                                            uint32_t number)
{
    list_each (call, thread->calls) {
        const struct comm *comm = rank_comm(thread->rank, call->comm);
        if (class_is_collective(call_class(call->id)) && call->number == number && comm &&
            comm->identity == identity && call->share && call->bytes != BYTES_UNKNOWN &&
            call->share - 1 != call->bytes)
            return call;
    }
    return NULL;
}

/* Blames the ranks whose part in that collective has two sides that differ. */
static struct answer *blame_shares(const struct evidence *evidence, struct answer *answer,
                                   const struct rank_dump *member, const struct call *collective)
{
    const struct comm *comm = rank_comm(member, collective->comm);
    if (!comm || !collective->number)
        return NULL;
    list_each (rank, *job_every_rank(evidence->job)) {
        list_each (thread, (*rank)->threads) {
            const struct call *call = unequal_shares_of(thread, comm->identity, collective->number);
            if (!call)
                continue;
            if (!if_it_blames(answer)) {
                struct facts *facts = &answer->facts;
                fact_text(facts, "share_call", call_name(call->id, false));
                fact_place(facts, "share_at", symbolize_mpi_site(*rank, call->site, call->id));
                fact_flag(facts, "scatters", call->id == CALL_Scatter || call->id == CALL_Iscatter);
                fact_text(facts, "own", amount_words(call->bytes, call->types[0]));
                fact_text(facts, "share", amount_words(call->share - 1, call->types[1]));
            }
            blame_for_activity(answer, thread);
        }
    }
    return if_it_blames(answer);
}

struct answer *rule_error_in_shares(const struct evidence *evidence)
{
    if (!may_come_of_sizes(evidence))
        return NULL;
    struct call call = failing_collective(evidence);
    struct answer *answer = rule_mpi_error(evidence);
    blame_nobody_yet(answer);
    return blame_shares(evidence, answer, evidence->first, &call);
}

struct answer *rule_unequal_shares(const struct evidence *evidence)
{
    enum { MOST_TRIED = 8 };
    struct map tried = {0};
    list_each (each, evidence_waits(evidence)->waiters) {
        const struct waiter *waiter = *each;
        if (!waiter->holdup->under_way || !class_is_collective(call_class(waiter->call->id)) ||
            tried.count >= MOST_TRIED ||
            !map_add_key(&tried, (uintptr_t)waiter->holdup->under_way, 0))
            continue;
        struct answer *answer = blame_shares(evidence, answer_new(evidence, LIKELY),
                                             waiter->thread->rank, waiter->call);
        if (answer)
            return answer;
    }
    return NULL;
}
