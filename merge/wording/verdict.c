#include "merge/wording/verdict.h"

#include <string.h>

#include "merge/evidence/evidence.h"
#include "merge/evidence/movement.h"
#include "merge/util/intern.h"
#include "merge/util/words.h"
#include "merge/wording/template.h"

void verdict_detail(struct verdict *verdict, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    list_add(verdict->details, words_from(format, arguments));
    va_end(arguments);
}

const char *thread_words(const struct thread_dump *thread)
{
    return words("rank %d, %s", thread->rank->process.rank, thread_label(thread));
}

/* Sightings that read the same are one finding. */
static void add_findings(struct verdict *verdict, const struct answer *answer, const char *reason)
{
    struct map positions = {0}; /* 1 + index into the findings */
    list_each (sighting, answer->sightings) {
        const char *summary = template_fill(answer->rule->summary, sighting->facts, verdict->job);
        if (!summary)
            continue;
        void **position = map_place(&positions, intern_text(0, summary), place_id(sighting->place));
        if (!*position) {
            list_add(verdict->findings,
                     {.rule = answer->rule,
                      .thread = sighting->thread,
                      .place = sighting->place,
                      .summary = summary,
                      .advice = sighting->ends.count ? template_fill(answer->rule->advice,
                                                                     sighting->facts, verdict->job)
                                                     : NULL,
                      .ends = sighting->ends,
                      .is_in_verdict = strcmp(summary, reason) == 0});
            *position = (void *)verdict->findings.count;
        }
        struct finding *finding = &verdict->findings.items[(size_t)*position - 1];
        rank_set_add_all(&finding->ranks, &sighting->ranks);
        finding->times += sighting->times;
    }
}

static void promote_findings(struct verdict *verdict)
{
    list_each (finding, verdict->findings) {
        if (!finding->rule->leads || finding->is_in_verdict || verdict->culprits.count == 0 ||
            !rank_set_has(&finding->ranks, verdict->culprits.items[0].rank))
            continue;
        finding->is_in_verdict = true;
        if (strstr(verdict->summary, finding->summary))
            continue;
        const char *stop = words_end_with(verdict->summary, ".") ? " " : ". ";
        verdict->summary = words_join(verdict->summary, stop, finding->summary);
        verdict->advice = words_join(finding->rule->advice, " ", verdict->advice);
    }
}

/* A damaged dump may lack a fact that the summary needs. */
static const char *reason_of(const struct answer *answer, const struct job *job)
{
    const char *reason = template_fill(answer->rule->summary, &answer->facts, job);
    return reason ? reason : answer->rule->means;
}

static const char *with_hint(const struct answer *answer, const struct job *job)
{
    return words_join(reason_of(answer, job), " ",
                      template_fill("Hint: {hint}.", &answer->facts, job));
}

static void word_answer(struct verdict *verdict, const struct answer *answer)
{
    const struct job *job = verdict->job;
    struct facts facts = {0};
    list_each (fact, answer->facts.all)
        list_add(facts.all, *fact);
    fact_text(&facts, "hang_reason", answer->hang ? with_hint(answer->hang, job) : NULL);
    verdict->summary = with_hint(answer, job);
    verdict->details = template_fill_lines(answer->rule->details, &facts, job);
    /* Of a job that had hung when it was ended, the hang is what needs mending. */
    fact_flag(&facts, "said_why", verdict->output_has_alarm);
    verdict->advice = answer->hang
                          ? template_fill(answer->hang->rule->advice, &answer->hang->facts, job)
                          : template_fill(answer->rule->advice, &facts, job);
    verdict->setting = template_fill("{setting}", &facts, job);
}

static enum verdict_kind kind_of_snapshot(const struct evidence *evidence,
                                          const struct answer *answer)
{
    if (is_proved_deadlock(evidence))
        return VERDICT_DEADLOCK;
    /* The row's own kind, which differs only where a rank has failed and the job still lives. */
    return evidence->is_hang ? VERDICT_STALL : answer->kind;
}

struct verdict *diagnose(const struct job *job, const struct job *earlier, enum view view)
{
    const struct evidence evidence = evidence_gather(job, view);
    /* Before the wait-for graph is built, so that their memory does not add up. */
    answer_list findings = rules_findings(&evidence);
    const struct answer *answer = rules_verdict(&evidence);
    struct verdict *verdict = NEW(struct verdict);
    *verdict = (struct verdict){.job = job,
                                .view = view,
                                .answer = answer,
                                .kind = evidence.is_snapshot ? kind_of_snapshot(&evidence, answer)
                                                             : answer->kind,
                                .ranks = answer->ranks,
                                .culprits = answer->culprits,
                                .cause = answer->cause,
                                .quiet_seconds = evidence.quiet_seconds};
    quote_last_words(verdict);
    word_answer(verdict, answer);
    if (evidence.is_snapshot && !evidence.is_attached && answer->culprits.count &&
        answer->rule->occasion != ON_INTERRUPTION)
        describe_hang(verdict, evidence_waits(&evidence));
    evidence_release(&evidence);
    describe_library_call(verdict);
    describe_programs(verdict);
    describe_good_end(verdict);

    list_add(findings, answer->hang ? answer->hang : answer);
    list_each (each, findings)
        add_findings(verdict, *each, reason_of(answer, job));
    promote_findings(verdict);
    if (earlier) {
        const struct movement movement = movement_between(earlier, job);
        describe_movement(verdict, earlier->event, &movement);
    }
    note_unchecked(verdict, evidence_replay(&evidence));
    note_what_is_missing(verdict);
    return verdict;
}

bool verdict_is_failure(const struct verdict *verdict)
{
    const struct run *run = verdict->job->run;
    bool is_hang = verdict->kind == VERDICT_STALL || verdict->kind == VERDICT_DEADLOCK;
    return verdict->kind != VERDICT_NONE && verdict->kind != VERDICT_SNAPSHOT &&
           !(is_hang && run && run->ended_well);
}
