/* The rules for a job that was asked to end: by SIGTERM, Ctrl-C or a scheduler. */
#include <signal.h>

#include "format/signals.h"
#include "merge/rules/failure.h"
#include "merge/rules/pace.h"

/* A snapshot is not simultaneous, so a cycle counts only if it had been there for a while. */
static bool has_settled(const struct waits *waits)
{
    list_each (waiter, waits->waiters)
        if ((*waiter)->doing != DOING_POLLING && thread_still_seconds((*waiter)->thread) <= 1)
            return false;
    return true;
}

static struct answer *blame_hang(const struct evidence *evidence, struct answer *answer)
{
    answer->hang = rules_hang_before_end(evidence);
    if (!answer->hang)
        return NULL;
    answer->ranks = answer->hang->ranks;
    answer->culprits = answer->hang->culprits;
    return answer;
}

/* In a job that moved, only those who held it up over the run. Otherwise those whom the rest were
 * waiting for; or those that had hung; or else everybody. */
static struct answer *blame_where_it_stood(const struct evidence *evidence, struct answer *answer)
{
    if (course_decides(evidence)) {
        blame_laggards(answer, evidence);
        return answer;
    }
    const struct waits *waits = evidence_waits(evidence);
    if (evidence_course(evidence)->is_telling && has_lasting_deadlock(evidence) &&
        blame_hang(evidence, answer))
        return answer;
    waiter_list needed = waits_needed_runners(waits);
    list_each (waiter, needed)
        blame_for_activity(answer, (*waiter)->thread);
    if (if_it_blames(answer)) {
        struct rank_set waiting = waits_waiting_ranks(waits, &answer->ranks);
        fact_ranks(&answer->facts, "waiting", waiting);
        if (waiting.ranges.count)
            return answer;
    } else if (has_settled(waits) && blame_hang(evidence, answer)) {
        return answer;
    }
    list_each (waiter, waits->waiters)
        if ((*waiter)->thread->state.id == (*waiter)->thread->rank->process.mpi_thread)
            blame_for_activity(answer, (*waiter)->thread);
    return answer;
}

struct answer *rule_launcher_lost(const struct evidence *evidence)
{
    if (!(evidence->first->cause.flags & CAUSE_LAUNCHER_GONE))
        return NULL;
    struct answer *answer = answer_new(evidence, PROVED);
    fact_text(&answer->facts, "launcher", evidence->first->cause.subject);
    add_course(&answer->facts, evidence);
    return blame_where_it_stood(evidence, answer);
}

static void add_compliance(struct facts *facts, const struct rank_dump *rank)
{
    const struct cause *cause = &rank->cause;
    fact_number(facts, "rank", rank->process.rank);
    if (cause->kind != CAUSE_EXIT && cause->kind != CAUSE_MPI_ABORT)
        return;
    fact_text(facts, "function", cause->kind == CAUSE_MPI_ABORT ? "MPI_Abort" : cause->subject);
    fact_number(facts, "status", cause->code);
}

static struct answer *request_answer(const struct evidence *evidence, enum certainty certainty)
{
    const struct rank_dump *first = evidence->first;
    struct answer *answer = answer_new(evidence, certainty);
    answer->cause = first && !evidence->request.complied ? &first->cause : NULL;
    fact_text(&answer->facts, "signal",
              answer->cause ? signal_words(first) : signal_name(evidence->request.signal));
    fact_flag(&answer->facts, "handled", !answer->cause);
    if (first && evidence->request.complied)
        add_compliance(&answer->facts, first);
    return answer;
}

struct answer *rule_signal_to_some(const struct evidence *evidence)
{
    if (evidence->request.to_all)
        return NULL;
    struct answer *answer = request_answer(evidence, PROVED);
    list_each (rank, evidence->job->ranks)
        if (rank_set_has(&evidence->request.ranks, (*rank)->process.rank))
            blame(answer, (*rank)->process.rank, rank_thread(*rank, (*rank)->process.mpi_thread),
                  NULL);
    return answer;
}

struct answer *interruption_answer(const struct evidence *evidence, enum certainty certainty)
{
    struct answer *answer = evidence->is_snapshot ? answer_new(evidence, certainty)
                                                  : request_answer(evidence, certainty);
    if (evidence->is_snapshot)
        answer->kind = VERDICT_SNAPSHOT;
    add_course(&answer->facts, evidence);
    return answer;
}

static struct answer *ended_by(const struct evidence *evidence, enum certainty certainty)
{
    return blame_where_it_stood(evidence, interruption_answer(evidence, certainty));
}

struct answer *rule_hangup(const struct evidence *evidence)
{
    return evidence->request.signal == SIGHUP ? ended_by(evidence, LIKELY) : NULL;
}

struct answer *rule_cpu_limit(const struct evidence *evidence)
{
    return evidence->request.signal == SIGXCPU ? ended_by(evidence, PROVED) : NULL;
}

struct answer *rule_time_limit(const struct evidence *evidence)
{
    int signal = evidence->request.signal;
    return signal == SIGTERM || signal == SIGUSR2 || signal == SIGALRM ? ended_by(evidence, LIKELY)
                                                                       : NULL;
}

struct answer *rule_interrupted(const struct evidence *evidence)
{
    return ended_by(evidence, PROVED);
}
