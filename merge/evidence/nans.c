#include "merge/evidence/nans.h"

#include "merge/evidence/paces.h"

#define ROUNDS_MISSED 3
#define SLACK_SECONDS 0.5

/* A reduction that the program has left behind says nothing of what it does now. */
static bool goes_on(const struct rank_dump *rank, const struct nan_streak *streak)
{
    if (!streak->rounds || streak->latest < streak->began)
        return false;
    double period = streak->rounds == 1
                        ? 0
                        : rank_seconds(rank, (double)(streak->latest - streak->began)) /
                              (double)(streak->rounds - 1);
    return rank_seconds_since(rank, streak->latest) - rank_quiet_seconds(rank) <=
           ROUNDS_MISSED * period + SLACK_SECONDS;
}

static const struct nan_streak *earliest_of(const struct rank_dump *rank, bool only_received)
{
    const struct nan_streak *earliest = NULL;
    list_each (streak, rank->nan_streaks)
        if ((streak->received || !only_received) && goes_on(rank, streak) &&
            (!earliest || streak->began < earliest->began))
            earliest = streak;
    return earliest;
}

static double wall_seconds(struct streak_at at)
{
    return rank_dump_seconds(at.rank) - rank_seconds_since(at.rank, at.streak->began);
}

/* Clocks differ between hosts, so they decide only between communicators. */
static void keep_earlier(struct streak_at *kept, struct streak_at other)
{
    if (other.streak && (!kept->streak || (other.streak->identity == kept->streak->identity
                                               ? other.streak->number < kept->streak->number
                                               : wall_seconds(other) < wall_seconds(*kept))))
        *kept = other;
}

/* A rank is a source only if the first NaN that it met in a reduction was its own. */
struct nans nans_in(const struct job *job)
{
    struct nans nans = {0};
    list_each (rank, *job_ranks_with(job, TRAIT_NAN)) {
        const struct nan_streak *first = earliest_of(*rank, false);
        keep_earlier(&nans.result, (struct streak_at){*rank, earliest_of(*rank, true)});
        if (first && first->passed_in)
            keep_earlier(&nans.source, (struct streak_at){*rank, first});
    }
    const struct nan_streak *result = nans.result.streak;
    const struct nan_streak *source = nans.source.streak;
    if (!result || !source ||
        (result->identity == source->identity && result->number < source->number))
        return (struct nans){nans.result};
    list_each (rank, *job_ranks_with(job, TRAIT_NAN)) {
        const struct nan_streak *first = earliest_of(*rank, false);
        if (first && first->passed_in && first->identity == source->identity &&
            first->number == source->number)
            rank_set_add(&nans.ranks, (*rank)->process.rank);
    }
    return nans;
}
