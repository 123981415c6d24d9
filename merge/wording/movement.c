/* Says what has moved since the previous snapshot. */
#include "merge/evidence/movement.h"
#include "merge/util/words.h"
#include "merge/wording/verdict.h"

static const char *stacks_words(const struct rank_set *ranks, const char *fate)
{
    return ranks->ranges.count
               ? words("the stacks of %s have %s", rank_set_phrase(ranks, "rank"), fate)
               : NULL;
}

void describe_movement(struct verdict *verdict, const struct run_event *earlier,
                       const struct movement *movement)
{
    const struct rank_set still = movement->still;
    verdict->moved = movement->moved;
    if (verdict->moved.ranges.count == 0 && still.ranges.count == 0)
        return;
    verdict->has_earlier_snapshot = true;
    const char *since =
        words("Since snapshot %u, %s before", earlier->number, words_duration(movement->seconds));
    /* There, progress is a hash of a thread's frames. */
    if (verdict->job->ranks.items[0]->attachments.count)
        verdict_detail(verdict, "%s, %s.", since,
                       words_join(stacks_words(&verdict->moved, "changed"), "; ",
                                  stacks_words(&still, "stayed the same")));
    else if (verdict->moved.ranges.count == 0)
        verdict_detail(verdict, "%s, no rank has finished an MPI call, a region or a task.", since);
    else
        verdict_detail(
            verdict, "%s, %s moved (by up to %lu MPI calls, regions, barriers and tasks)%s.", since,
            rank_set_phrase(&verdict->moved, "rank"), movement->most_steps,
            still.ranges.count ? words("; %s did not", rank_set_phrase(&still, "rank")) : "");
}
