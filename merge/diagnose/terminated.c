/* A job that was asked to end: by SIGTERM, Ctrl-C or a scheduler. */
#include <signal.h>

#include "format/signals.h"
#include "merge/diagnose/blame.h"
#include "merge/diagnose/diagnose.h"
#include "merge/util/words.h"

static int signal_to_end(const struct rank_dump *rank)
{
    if (rank->process.asked_to_end)
        return rank->process.asked_to_end;
    return rank->cause.kind == CAUSE_TERMINATED ? rank->cause.signal : 0;
}

static const char *usual_sender(int signal)
{
    switch (signal) {
    case SIGINT:
        return "Ctrl-C";
    case SIGHUP:
        return "a closed terminal";
    case SIGXCPU:
        return "the CPU time limit";
    case SIGTERM:
    case SIGUSR2:
    case SIGALRM:
        return "a time limit, a cancelled job or Ctrl-C";
    default:
        return "kill";
    }
}

bool diagnose_terminated(struct verdict *verdict)
{
    const struct job *job = verdict->job;
    const struct rank_dump *first = first_to_fail(job);
    struct rank_set signalled = {0};
    int signal = 0;
    bool handled = false;
    bool clean = true;
    list_each (rank, job->ranks) {
        clean &= (*rank)->origin.trigger == TRIGGER_CLEAN_END;
        if (!signal_to_end(*rank))
            continue;
        rank_set_add(&signalled, (*rank)->process.rank);
        signal = signal ? signal : signal_to_end(*rank);
        handled |= (*rank)->process.asked_to_end != 0;
    }
    /* Leaving by exit or MPI_Abort is how a handler complies; a crash is a failure of its own. */
    bool complied = first && first->process.asked_to_end &&
                    (first->cause.kind == CAUSE_EXIT || first->cause.kind == CAUSE_MPI_ABORT);
    if (!signal || clean || (first && first->cause.kind != CAUSE_TERMINATED && !complied))
        return false;

    verdict->kind = VERDICT_TERMINATED;
    verdict->cause = first && !complied ? &first->cause : NULL;
    /* A handler's dump is taken at once, before all ranks need have got the signal. */
    bool to_all = handled || rank_set_count(&signalled) >= rank_set_count(&job->dumped);
    verdict->summary = words("%s got %s, as from %s%s.",
                             to_all ? "The job" : capitalized(ranks_words(job, &signalled)),
                             signal_name(signal), to_all ? usual_sender(signal) : "kill",
                             handled ? ", and the program has a handler for it" : "");
    verdict->advice =
        "If that was a time limit, compare where the ranks were with where they should have been.";
    if (to_all) {
        blame_if_waited_for(verdict);
        return true;
    }
    verdict->advice = "Find out who sent it: the other ranks got none.";
    list_each (rank, job->ranks)
        if (rank_set_has(&signalled, (*rank)->process.rank))
            verdict_blame(verdict, (*rank)->process.rank,
                          rank_thread(*rank, (*rank)->process.mpi_thread), NULL);
    return true;
}
