/* The rules for an error on a window. */
#include "format/calls.h"
#include "merge/read/twins.h"
#include "merge/rules/mpi_errors.h"
#include "merge/symbolize/mpi_site.h"

static bool opens_or_closes_epoch(unsigned id)
{
    return id == CALL_Win_fence || id == CALL_Win_start || id == CALL_Win_complete ||
           id == CALL_Win_lock || id == CALL_Win_unlock || id == CALL_Win_lock_all ||
           id == CALL_Win_unlock_all;
}

static void add_last_synchronization(struct facts *facts, const struct rank_dump *rank,
                                     const struct call *failing)
{
    const struct call *last = NULL;
    bool is_whole = true;
    list_each (thread, rank->threads) {
        list_each (call, thread->calls) {
            if (call->comm == failing->comm && (call->flags & CALL_RETURNED) &&
                opens_or_closes_epoch(call->id) && (!last || call->start >= last->start))
                last = call;
        }
        is_whole &= thread->first_call == 0;
    }
    fact_flag(facts, "never_opened", !last && is_whole);
    if (!last)
        return;
    fact_text(facts, "last_call", call_name(last->id, false));
    fact_place(facts, "last_at", symbolize_mpi_site(rank, last->site, last->id));
    bool is_for_other = last->peer >= 0 && failing->peer >= 0 && last->peer != failing->peer;
    if (is_for_other) {
        fact_number(facts, "last_target", last->peer);
        fact_number(facts, "target", failing->peer);
    }
    fact_flag(facts, "closed",
              !is_for_other && (last->id == CALL_Win_unlock || last->id == CALL_Win_unlock_all ||
                                last->id == CALL_Win_complete));
}

struct answer *rule_outside_epoch(const struct evidence *evidence)
{
    if (!mpi_error_says(evidence, "RMA_SYNC") &&
        !mpi_error_says(evidence, "synchronization of RMA"))
        return NULL;
    struct answer *answer = rule_mpi_error(evidence);
    const struct call *call = failing_call(evidence);
    const struct rank_dump *rank = job_full_rank(evidence->job, evidence->first->process.rank);
    fact_flag(&answer->facts, "accesses", call && call_class(call->id) == CLASS_RMA);
    if (call && call->comm && rank)
        add_last_synchronization(&answer->facts, rank, call);
    return answer;
}

/* The window as the call's target has it, if the call reaches outside it. */
static const struct comm *window_exceeded(const struct job *job, const struct rank_dump *origin,
                                          const struct call *call)
{
    const struct comm *own = rank_comm(origin, call->comm);
    const struct rank_dump *target = job_rank(job, call->peer);
    if (!own || !own->identity || !target || !call->bytes || call->bytes == BYTES_UNKNOWN)
        return NULL;
    list_each (window, target->referents.comms)
        if (window->identity == own->identity && window->unit &&
            (uint64_t)call->displacement * window->unit + call->bytes > window->window_bytes)
            return window;
    return NULL;
}

static void add_access(struct facts *facts, const struct rank_dump *origin, const struct call *call,
                       const struct comm *window)
{
    fact_number(facts, "origin", origin->process.rank);
    fact_number(facts, "target", call->peer);
    fact_text(facts, "access", call_name(call->id, false));
    fact_place(facts, "access_at", symbolize_mpi_site(origin, call->site, call->id));
    fact_text(facts, "accessed", amount_words(call->bytes, call->types[0]));
    fact_number(facts, "window_size", (int64_t)window->window_bytes);
    fact_bytes(facts, "unit", window->unit);
    if (call->displacement != UINT32_MAX)
        fact_number(facts, "displacement", call->displacement);
}

/* Either side may be the one that fails. False if no recent call reaches outside. */
static bool blame_origin(const struct evidence *evidence, struct answer *answer)
{
    list_each (comm, evidence->first->referents.comms)
        if (comm->kind == COMM_WINDOW)
            job_want_twins(evidence->job);
    list_each (rank, evidence->job->ranks) {
        list_each (thread, (*rank)->threads) {
            list_each (call, thread->calls) {
                bool is_involved =
                    *rank == evidence->first || call->peer == evidence->first->process.rank;
                const struct comm *window = is_involved && call_class(call->id) == CLASS_RMA
                                                ? window_exceeded(evidence->job, *rank, call)
                                                : NULL;
                if (!window)
                    continue;
                add_access(&answer->facts, *rank, call, window);
                if (*rank != evidence->first) {
                    blame_nobody_yet(answer);
                    blame_for_activity(answer, thread);
                }
                return true;
            }
        }
    }
    return false;
}

struct answer *rule_outside_window(const struct evidence *evidence)
{
    if (!mpi_error_says(evidence, "RMA_RANGE") && !mpi_error_says(evidence, "disp"))
        return NULL;
    struct answer *answer = rule_mpi_error(evidence);
    blame_origin(evidence, answer);
    return answer;
}

struct answer *rule_crash_outside_window(const struct evidence *evidence)
{
    struct answer *answer = failing_call(evidence) && !is_in_callback(evidence->failing)
                                ? signal_answer(evidence, LIKELY)
                                : NULL;
    return answer && blame_origin(evidence, answer) ? answer : NULL;
}
