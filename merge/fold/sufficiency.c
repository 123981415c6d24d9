/* A rule that names the held ranks of a behaviour, and not their twins, has not thought of those.
 */
#include "merge/fold/folded_job.h"
#include "merge/read/twins.h"

static bool leaves_out_twins(const struct job *job, const struct rank_set *ranks)
{
    const struct crowd *crowd = job->crowd;
    size_t *named = allocate(crowd->cohorts.count * sizeof *named);
    const struct rank_set lowest = rank_set_common(&job->twins->lowest, ranks);
    list_each (range, lowest.ranges)
        for (int rank = range->first; rank <= range->last; rank++)
            named[crowd_cohort(crowd, rank) - crowd->cohorts.items]++;
    list_each (cohort, crowd->cohorts) {
        size_t count = named[cohort - crowd->cohorts.items];
        /* One of them may be a culprit, which other lists leave out. */
        if (cohort->unread.ranges.count && count >= HELD_OF_A_BEHAVIOUR - 1 &&
            !rank_set_has(ranks, cohort->unread.ranges.items[0].first))
            return true;
    }
    return false;
}

static bool answer_leaves_out_twins(const struct job *job, const struct answer *answer)
{
    list_each (fact, answer->facts.all)
        if (fact->type == FACT_RANKS && leaves_out_twins(job, &fact->set))
            return true;
    return leaves_out_twins(job, &answer->ranks);
}

bool verdict_holds_for_twins(const struct verdict *verdict)
{
    const struct job *job = verdict->job;
    if (!job->twins)
        return true;
    list_each (finding, verdict->findings)
        if (leaves_out_twins(job, &finding->ranks))
            return false;
    return !job->twins->are_wanted && !answer_leaves_out_twins(job, verdict->answer);
}
