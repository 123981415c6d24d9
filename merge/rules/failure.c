#include "merge/rules/failure.h"

#include <string.h>

#include "format/signals.h"
#include "format/text.h"
#include "merge/evidence/frames.h"
#include "merge/link/activity.h"
#include "merge/read/crowd.h"
#include "merge/read/twins.h"
#include "merge/util/words.h"

const char *signal_words(const struct rank_dump *rank)
{
    char what[256];
    return words_foreign(signal_describe(&rank->cause, rank->process.pid, what, sizeof what),
                         sizeof what);
}

const char *failed_call(const struct rank_dump *rank)
{
    if (rank->cause.subject[0])
        return words_foreign(rank->cause.subject, SIZE_MAX);
    const char *call = "MPI";
    frames_each (at, rank_thread(rank, rank->cause.thread)) {
        const char *function = at.place->function;
        if (function && (text_starts(function, "MPI_") || text_starts(function, "PMPI_")))
            call = strchr(function, 'M');
    }
    return call;
}

/* Without a source line, a frame may as well be in a network driver that we do not know. */
bool is_in_callback(const struct thread_dump *thread)
{
    if (!thread || !thread_call(thread))
        return false;
    bool in_program = false;
    frames_each (at, thread) {
        if (in_program && at.place->library == LIBRARY_MPI)
            return true;
        in_program |= at.place->library == LIBRARY_PROGRAM && at.place->line;
    }
    return false;
}

bool is_before_init(const struct rank_dump *rank)
{
    return rank->process.mpi_state == MPI_UNUSED && rank->process.size > 1;
}

static void add_who(struct facts *facts, const struct rank_dump *rank,
                    const struct thread_dump *thread)
{
    fact_number(facts, "rank", rank->process.rank);
    fact_text(facts, "host", words_foreign(rank->process.host, HOST_SIZE));
    const struct scope *team = thread ? thread_team(thread) : NULL;
    if (team) {
        fact_number(facts, "thread", thread_number(thread));
        fact_number(facts, "team_size", team->team_size);
    } else if (thread) {
        fact_text(facts, "thread_name",
                  thread->state.role == ROLE_MAIN ? "main thread" : thread_label(thread));
    }
}

static void add_moment(struct facts *facts, const struct rank_dump *rank,
                       const struct thread_dump *thread)
{
    fact_flag(facts, "before_init", is_before_init(rank));
    fact_flag(facts, "after_finalize", rank->process.mpi_state == MPI_ENDED);
    if (is_in_callback(thread))
        fact_text(facts, "callback_of",
                  call_words(rank, &rank->referents, thread_call(thread), DETAIL_BARE));
}

static const char *deed_of(const struct rank_dump *rank)
{
    switch (rank->cause.kind) {
    case CAUSE_SIGNAL:
        return signal_words(rank);
    case CAUSE_MPI_ABORT:
        return words("MPI_Abort with code %d", rank->cause.code);
    case CAUSE_MPI_ERROR:
        return words("fatal error in %s", failed_call(rank));
    case CAUSE_EXEC:
        return "exec";
    case CAUSE_SANITIZER:
        return words("ended by %s", words_foreign(rank->cause.subject, SIZE_MAX));
    default:
        return words("exit with status %d", rank->cause.code);
    }
}

static void blame_failed_threads(struct answer *answer, const struct job *job,
                                 const struct rank_dump *rank, bool is_first)
{
    const int number = rank->process.rank;
    const struct rank_set *twins =
        twins_of(job, rank->cause.kind == CAUSE_TERMINATED ? -1 : number);
    const struct thread_dump *failing = rank_thread(rank, rank->cause.thread);
    blame_with(answer, number, twins, failing, is_first ? NULL : deed_of(rank));
    list_each (thread, rank->threads)
        if (thread != failing && thread->state.failed && rank->cause.kind == CAUSE_SIGNAL)
            blame_with(answer, number, twins, thread, signal_name(thread->state.failed));
}

/* The first rank is still alive while the others dump, so one that fails in the same way has done
 * so by itself. One that fails in another way may be a victim of it. */
static bool failed_alike(const struct cause *a, const struct cause *b)
{
    return a->kind == b->kind && a->signal == b->signal;
}

static void add_other_failures(struct answer *answer, const struct job *job,
                               const struct rank_dump *first)
{
    int64_t threads = 0;
    list_each (thread, first->threads)
        threads += thread->state.failed && thread->state.id != first->cause.thread;
    if (threads && first->cause.kind == CAUSE_SIGNAL)
        fact_number(&answer->facts, "more_threads", threads);

    struct rank_set alike = {0};
    struct rank_set later = {0};
    list_each (each, job->ranks) {
        const struct rank_dump *rank = *each;
        if (!reported_its_end(rank) || rank->cause.kind == CAUSE_TERMINATED)
            continue;
        bool same = failed_alike(&rank->cause, &first->cause);
        if (same)
            rank_set_add_all(&alike, unread_behind(job, rank->process.rank));
        if (rank == first)
            continue;
        add_with_twins(same ? &alike : &later, job, rank);
        if (same)
            blame_failed_threads(answer, job, rank, false);
    }
    fact_ranks(&answer->facts, "failed_alike", alike);
    fact_ranks(&answer->facts, "failed_later", later);
    if (later.ranges.count)
        fact_text(&answer->facts, "later_failure",
                  deed_of(job_rank(job, later.ranges.items[0].first)));
}

struct answer *failure_answer(const struct evidence *evidence, enum certainty certainty)
{
    const struct rank_dump *first = evidence->first;
    struct answer *answer = answer_new(evidence, certainty);
    answer->cause = &first->cause;
    add_who(&answer->facts, first, evidence->failing);
    add_moment(&answer->facts, first, evidence->failing);
    blame_failed_threads(answer, evidence->job, first, true);
    add_other_failures(answer, evidence->job, first);
    return answer;
}
