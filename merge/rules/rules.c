#include "merge/rules/rules.h"

#include <signal.h>

#include "merge/evidence/premises.h"
#include "merge/read/crowd.h"
#include "merge/read/twins.h"
#include "merge/rules/pace.h"

const struct rule rules[] = {
#define RULE(name, function, when, what, ...) \
    {.id = name, .ask = function, .occasion = when, .kind = VERDICT_##what, __VA_ARGS__},
#include "merge/rules/rules.def"
#undef RULE
};

const size_t rule_count = LENGTH_OF(rules);

static bool is_interruption(const struct evidence *evidence)
{
    const struct end_request *request = &evidence->request;
    if (evidence->is_snapshot)
        return !evidence->is_hang && !evidence->job->record_only.ranges.count &&
               !evidence->job->missing.ranges.count;
    return request->came_first && request->to_all && request->signal != SIGHUP &&
           !evidence->deaths.came_first;
}

/* As in a job whose every step takes long. */
static bool pauses_as_usual(const struct evidence *evidence)
{
    return is_interruption(evidence) && evidence_course(evidence)->pause >= 1 &&
           course_decides(evidence);
}

/* In a job that moves, who waits for whom at one moment says nothing. */
static bool is_still(const struct evidence *evidence)
{
    return evidence->is_snapshot && !pauses_as_usual(evidence) &&
           (evidence->is_hang || evidence->quiet_seconds >= LEAST_STILL_SECONDS ||
            evidence->job->record_only.ranges.count || is_proved_deadlock(evidence));
}

/* A call beyond the thread level can hang MPI where the graph sees nothing wrong. */
static bool may_be_stuck(const struct waits *waits)
{
    return waits->stuck.count || !waits->anyone_runs;
}

static unsigned occasions_of(const struct evidence *evidence)
{
    if (evidence->is_attached)
        return 1U << ON_ATTACHMENT;
    const struct rank_dump *first = evidence->first;
    bool still = is_still(evidence);
    bool stuck =
        still && !evidence->job->record_only.ranges.count && may_be_stuck(evidence_waits(evidence));
    const bool holds[] = {[ON_SNAPSHOT] = evidence->is_snapshot,
                          [ON_STILLNESS] = still,
                          [ON_STUCK] = stuck,
                          [ON_DEATH] = evidence->deaths.came_first,
                          [ON_REQUEST] = evidence->request.came_first,
                          [ON_INTERRUPTION] = is_interruption(evidence),
                          [ON_FAILURE] = first != NULL,
                          [ON_SIGNAL] = first && first->cause.kind == CAUSE_SIGNAL,
                          [ON_ANY] = true};
    unsigned occasions = 0;
    for (unsigned i = 0; i < LENGTH_OF(holds); i++)
        occasions |= holds[i] ? 1U << i : 0;
    return occasions;
}

static const struct answer *ask(const struct rule *rule, const struct evidence *evidence)
{
    bool is_blind = rule->compares_all && job_has_unread(evidence->job);
    struct answer *answer = is_blind ? NULL : rule->ask(evidence);
    if (answer && rule->compares_all)
        job_want_twins(evidence->job);
    if (answer) {
        answer->rule = rule;
        answer->kind = answer->kind ? answer->kind : rule->kind;
        fact_ranks(&answer->facts, "ranks", answer->ranks);
    }
    return answer;
}

static const struct answer *first_answer(const struct evidence *evidence, unsigned occasions)
{
    const struct answer *answer = NULL;
    for (size_t i = 0; !answer && i < rule_count; i++)
        if (occasions >> rules[i].occasion & 1)
            answer = ask(&rules[i], evidence);
    return answer;
}

const struct answer *rules_verdict(const struct evidence *evidence)
{
    return first_answer(evidence, occasions_of(evidence));
}

const struct answer *rules_hang_before_end(const struct evidence *evidence)
{
    return may_be_stuck(evidence_waits(evidence)) ? first_answer(evidence, 1U << ON_STUCK) : NULL;
}

answer_list rules_findings(const struct evidence *evidence)
{
    answer_list answers = {0};
    for (size_t i = 0; i < rule_count; i++) {
        const struct answer *answer =
            rules[i].occasion == FOR_FINDINGS ? ask(&rules[i], evidence) : NULL;
        if (answer)
            list_add(answers, answer);
    }
    return answers;
}

const char *verdict_kind_name(enum verdict_kind kind)
{
    static const char *const names[] = {"none",      "crash",      "stack-overflow", "mpi-abort",
                                        "mpi-error", "early-exit", "killed",         "terminated",
                                        "deadlock",  "stall",      "snapshot"};
    return names[kind];
}

const char *certainty_name(enum certainty certainty)
{
    static const char *const names[] = {
        [PROVED] = "proved", [LIKELY] = "likely", [UNKNOWN] = "unknown"};
    return names[certainty];
}
