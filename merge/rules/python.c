/* The rules for a Python script or thread that has died, and for the GIL. */
#include <float.h>
#include <string.h>

#include "format/calls.h"
#include "merge/evidence/frames.h"
#include "merge/evidence/last_words.h"
#include "merge/link/activity.h"
#include "merge/read/python.h"
#include "merge/read/twins.h"
#include "merge/rules/stuck.h"
#include "merge/symbolize/symbolize.h"
#include "merge/util/intern.h"
#include "merge/util/words.h"

static const char *type_of(const struct python_ending *ending)
{
    return words_foreign(ending->type, sizeof ending->type);
}

/* What the class's own __str__ made of it is in the traceback that Python has printed. */
static const char *printed_message(const struct rank_dump *rank, const struct python_ending *ending)
{
    struct last_words said = last_words_of(rank);
    const char *heading = words("%s: ", type_of(ending));
    const char *message = NULL;
    list_each (line, said.lines) {
        const char *found = strstr(*line, heading);
        if (found && found < *line + strcspn(*line, " "))
            message = found + strlen(heading);
    }
    return message;
}

static const char *message_of(const struct rank_dump *rank, const struct python_ending *ending)
{
    const char *printed = ending->message_is_partial ? printed_message(rank, ending) : NULL;
    char *message = words_foreign(printed ? printed : ending->message, sizeof ending->message);
    message[strcspn(message, "\n")] = '\0';
    if (words_end_with(message, ".") && !words_end_with(message, ".."))
        message[strlen(message) - 1] = '\0';
    return *message ? message : NULL;
}

static bool is_cython(const char *file)
{
    return words_end_with(file, ".pyx") || words_end_with(file, ".pxi");
}

/* The innermost line that is in no installed package; NULL if there is none. */
static const struct place *own_line(const struct thread_dump *thread)
{
    for (size_t i = 0; thread && i < thread->throw_frames.count; i++) {
        const struct place *place = symbolize_frame(thread->rank, &thread->throw_frames.items[i]);
        if (place_is_authors(place) && place->file && !strstr(place->file, "-packages/") &&
            !is_cython(place->file))
            return place;
    }
    return NULL;
}

static const struct place *add_ending(struct facts *facts, const struct rank_dump *rank,
                                      const struct python_ending *ending)
{
    const struct place *own = own_line(rank_thread(rank, ending->thread));
    const struct place *raised = ending->site ? symbolize_call_site(rank, ending->site) : NULL;
    const struct place *line = own ? own : raised;
    fact_number(facts, "rank", rank->process.rank);
    if (ending->kind == ENDED_BY_EXIT)
        fact_number(facts, "status", ending->status);
    else
        fact_text(facts, "exception", type_of(ending));
    fact_text(facts, "message", message_of(rank, ending));
    fact_place(facts, "line", line);
    fact_text(facts, "function",
              line && line->function && line->function[0] != '<' ? line->function : NULL);
    fact_place(facts, "raised_at", raised != line && ending->kind != ENDED_BY_EXIT ? raised : NULL);
    return line;
}

static const char *deed_of(const struct rank_dump *rank, const struct python_ending *ending)
{
    return ending->kind == ENDED_BY_EXIT
               ? words("sys.exit with status %d", ending->status)
               : words_join(type_of(ending), ": ", message_of(rank, ending));
}

static double wall_seconds_of(const struct rank_dump *rank, const struct python_ending *ending)
{
    return rank_dump_seconds(rank) - rank_seconds_since(rank, ending->ticks);
}

static bool has_failed(const struct rank_dump *rank)
{
    const struct python_ending *ending = script_ending(rank);
    return ending && (ending->kind == ENDED_BY_EXCEPTION || ending->status != 0);
}

/* Adds them all to `ranks`. */
static const struct rank_dump *first_failed_script(const struct job *job, struct rank_set *ranks)
{
    const struct rank_dump *first = NULL;
    double earliest = DBL_MAX;
    list_each (rank, *job_ranks_with(job, TRAIT_PYTHON)) {
        if (!has_failed(*rank))
            continue;
        rank_set_add(ranks, (*rank)->process.rank);
        double time = wall_seconds_of(*rank, script_ending(*rank));
        first = time < earliest ? *rank : first;
        earliest = time < earliest ? time : earliest;
    }
    return first;
}

static bool ended_alike(const struct rank_dump *one, const struct rank_dump *other)
{
    const struct python_ending *a = script_ending(one);
    const struct python_ending *b = script_ending(other);
    return a->kind == b->kind && a->status == b->status && strcmp(a->type, b->type) == 0 &&
           symbolize_call_site(one, a->site) == symbolize_call_site(other, b->site);
}

static void blame_script(struct answer *answer, const struct rank_dump *rank, bool is_told)
{
    const struct python_ending *ending = script_ending(rank);
    blame(answer, rank->process.rank, rank_thread(rank, ending->thread), NULL);
    struct culprit *last = list_last(answer->culprits);
    if (!is_told && last->rank == rank->process.rank)
        last->deed = deed_of(rank, ending);
}

/* Blames those of `ranks` whose script has ended, beginning with the ones that are like `first`. */
static struct answer *script_answer(const struct evidence *evidence, const struct rank_dump *first,
                                    const struct rank_set *ranks)
{
    struct answer *answer = answer_new(evidence, PROVED);
    struct rank_set alike = {0};
    struct rank_set others = {0};
    const struct rank_dump *lowest = NULL;
    list_each (rank, *job_every_rank(evidence->job)) {
        if (!rank_set_has(ranks, (*rank)->process.rank) || !ended_alike(*rank, first))
            continue;
        lowest = lowest ? lowest : *rank;
        rank_set_add(&alike, (*rank)->process.rank);
        blame_script(answer, *rank, true);
    }
    list_each (rank, *job_every_rank(evidence->job)) {
        if (!rank_set_has(ranks, (*rank)->process.rank) || ended_alike(*rank, first))
            continue;
        rank_set_add(&others, (*rank)->process.rank);
        blame_script(answer, *rank, false);
    }
    struct facts *facts = &answer->facts;
    add_ending(facts, lowest ? lowest : first, script_ending(lowest ? lowest : first));
    fact_ranks(facts, "ended", alike);
    fact_ranks(facts, "ended_otherwise", others);
    fact_flag(facts, "all_ranks",
              evidence->job->size > 1 && rank_set_count(&alike) == (uint64_t)evidence->job->size);
    fact_flag(facts, "waits_in_finalize", first->process.mpi_state == MPI_ENDING);
    fact_flag(facts, "aborted", first->cause.kind == CAUSE_MPI_ABORT);
    return answer;
}

/* Whether the job's end followed from what happened to the script of `failed`. */
static bool explains_end(const struct evidence *evidence, const struct rank_dump *failed)
{
    const struct rank_dump *first = evidence->first;
    if (script_ending(failed)->follows_signal ||
        (evidence->deaths.came_first && evidence->deaths.witnessed.ranges.count))
        return false;
    if (evidence->request.came_first)
        return true;
    return first && script_ending(first) &&
           (first->cause.kind == CAUSE_EXIT || first->cause.kind == CAUSE_MPI_ABORT);
}

static struct answer *failed_script_answer(const struct evidence *evidence,
                                           enum python_ending_kind kind)
{
    struct rank_set ranks = {0};
    const struct rank_dump *failed = first_failed_script(evidence->job, &ranks);
    if (!failed || script_ending(failed)->kind != kind ||
        (!evidence->is_snapshot && !explains_end(evidence, failed)))
        return NULL;
    struct answer *answer = script_answer(evidence, failed, &ranks);
    if (evidence->is_snapshot)
        return answer;
    answer->cause = evidence->first ? &evidence->first->cause : NULL;
    if (evidence->request.came_first)
        answer->kind = VERDICT_TERMINATED;
    else if (evidence->first->cause.kind == CAUSE_MPI_ABORT)
        answer->kind = VERDICT_MPI_ABORT;
    fact_flag(&answer->facts, "terminated", evidence->request.came_first);
    return answer;
}

struct answer *rule_python_exception(const struct evidence *evidence)
{
    return failed_script_answer(evidence, ENDED_BY_EXCEPTION);
}

struct answer *rule_python_exit(const struct evidence *evidence)
{
    return failed_script_answer(evidence, ENDED_BY_EXIT);
}

static bool has_python_endings(const struct job *job)
{
    list_each (rank, *job_ranks_with(job, TRAIT_PYTHON))
        if ((*rank)->python_endings.count)
            return true;
    return false;
}

/* Many scripts end in sys.exit(main()), so by itself that is no sign of leaving early. */
struct answer *rule_python_early_exit(const struct evidence *evidence)
{
    if (!has_python_endings(evidence->job) || rule_hang_in_mismatch(evidence) ||
        rule_extra_collective(evidence))
        return NULL;
    const struct answer *finalized = rule_early_finalize(evidence);
    const struct rank_dump *first = NULL;
    struct rank_set ranks = {0};
    list_each (rank, *job_every_rank(evidence->job)) {
        if (!finalized || !rank_set_has(&finalized->ranks, (*rank)->process.rank) ||
            !script_ending(*rank))
            continue;
        first = first ? first : *rank;
        rank_set_add(&ranks, (*rank)->process.rank);
    }
    return first ? stuck_answer(evidence, script_answer(evidence, first, &ranks)) : NULL;
}

/* A thread that has had no part in MPI matters only if its rank has got no further since. */
static bool may_be_missed(const struct rank_dump *rank, const struct python_ending *ending)
{
    const struct thread_dump *dead = rank_thread(rank, ending->thread);
    if (dead && dead->state.calls)
        return true;
    list_each (thread, rank->threads)
        list_each (call, thread->calls)
            if (call->start > ending->ticks && (call->flags & CALL_RETURNED) &&
                !(call->flags & CALL_FRUITLESS))
                return false;
    return true;
}

static struct rank_set ranks_waited_for(const struct waits *waits)
{
    struct rank_set ranks = {0};
    node_list needed = waits_needed(waits);
    list_each (node, needed)
        if (node_rank(*node) >= 0)
            rank_set_add(&ranks, node_rank(*node));
    return ranks;
}

/* libc exports no name for the place where a lock sleeps, but does for all input and output. */
static bool sleeps_on_lock(const struct thread_dump *thread)
{
    const struct place *top = frame_at(thread, 0).place;
    return thread->state.capture == CAPTURE_FROM_KERNEL && top && top->library == LIBRARY_SYSTEM &&
           (!top->function || strstr(top->function, "futex") || strstr(top->function, "sem_"));
}

/* In a stall, a thread of that rank may be at honest work. */
static bool works(const struct waits *waits, const struct rank_dump *rank)
{
    list_each (thread, rank->threads) {
        const struct waiter *waiter = waits_waiter(waits, thread);
        if (waiter && waiter->doing == DOING_WORK && !sleeps_on_lock(thread))
            return true;
    }
    return false;
}

struct answer *rule_python_thread_died(const struct evidence *evidence)
{
    if (!has_python_endings(evidence->job))
        return NULL;
    const struct waits *waits = evidence_waits(evidence);
    struct rank_set needed = ranks_waited_for(waits);
    struct answer *answer = answer_new(evidence, LIKELY);
    list_each (each, *job_every_rank(evidence->job)) {
        const struct rank_dump *rank = *each;
        const struct python_ending *ending = python_thread_ending(rank);
        if (!ending || !rank_set_has(&needed, rank->process.rank) || !may_be_missed(rank, ending) ||
            works(waits, rank))
            continue;
        if (!if_it_blames(answer))
            add_ending(&answer->facts, rank, ending);
        blame(answer, rank->process.rank, rank_thread(rank, ending->thread), NULL);
    }
    return if_it_blames(answer);
}

struct answer *rule_python_thread_exception(const struct evidence *evidence)
{
    struct answer *answer = answer_new(evidence, PROVED);
    struct map known = {0}; /* the first message speaks for all of its type and line */
    list_each (each, *job_ranks_with(evidence->job, TRAIT_PYTHON)) {
        const struct rank_dump *rank = *each;
        const struct python_ending *ending = python_thread_ending(rank);
        if (!ending)
            continue;
        const struct place *raised = symbolize_call_site(rank, ending->site);
        void **facts = map_place(&known, (uintptr_t)raised, intern_text(0, ending->type));
        if (!*facts)
            add_ending(*facts = NEW(struct facts), rank, ending);
        const struct thread_dump *thread = rank_thread(rank, ending->thread);
        const struct thread_dump gone = {.rank = rank};
        add_sighting(answer, thread ? thread : &gone, raised, *facts);
    }
    return answer->sightings.count ? answer : NULL;
}

static const struct facts *gil_facts(const struct thread_dump *waiter,
                                     const struct thread_dump *holder)
{
    struct facts *facts = NEW(struct facts);
    enum doing doing = thread_doing(holder);
    fact_text(facts, "holder", thread_label(holder));
    fact_text(facts, "waiter", thread_label(waiter));
    fact_place(facts, "wanted_at", activity_site(waiter));
    fact_flag(facts, "never_released", doing == DOING_IDLE);
    fact_flag(facts, "holder_in_team", doing == DOING_WAIT && thread_team(holder));
    if (doing != DOING_IDLE) {
        fact_text(facts, thread_call(holder) ? "holder_call" : "holder_waits_at",
                  activity_name(holder));
        fact_place(facts, "held_at", activity_site(holder));
    }
    return facts;
}

struct answer *rule_gil_held(const struct evidence *evidence)
{
    if (evidence->job->lacks & TRAIT_PYTHON)
        return NULL;
    const struct waits *waits = evidence_waits(evidence);
    struct answer *answer = answer_new(evidence, LIKELY);
    list_each (each, waits->stuck) {
        const struct thread_dump *waiter = (*each)->thread;
        if (waiter->state.wait != WAIT_GIL || rank_set_has(&answer->ranks, waiter_rank(*each)))
            continue;
        const struct thread_dump *holder =
            rank_thread(waiter->rank, (uint32_t)waiter->state.wait_object);
        const struct waiter *holding = waits_waiter(waits, holder);
        /* A call that would fail with or without the GIL has rules of its own. */
        if (!holder || (holding && !(*each)->node->in_core) ||
            (holding && holding->call && (waits->mismatches.count || hint_for(waits, holding))))
            continue;
        const struct facts *facts = gil_facts(waiter, holder);
        if (!if_it_blames(answer))
            list_each (fact, facts->all)
                list_add(answer->facts.all, *fact);
        add_sighting(answer, holder, activity_site(holding ? holder : waiter), facts);
        if (holding)
            blame_waiter(answer, holding);
        blame_waiter(answer, *each);
    }
    return stuck_answer(evidence, answer);
}
