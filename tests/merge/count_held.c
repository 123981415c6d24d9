/* usage: count-held RUN
 * Prints how many ranks `hybrid merge` would hold of that run if it were large, or "all". */
#include <stdio.h>

#include "merge/fold/folded_job.h"

int main(int count, char **arguments)
{
    if (count != 2)
        return 2;
    const struct run run = run_open(arguments[1]);
    const struct run_event *event = run_default_event(&run);
    const struct fold_request request = {1U << CENSUS_USER_STACKS | 1U << CENSUS_ACTIVITIES};
    const struct job *job = event ? folded_job_load(&run, event, request) : NULL;
    if (job && verdict_holds_for_twins(diagnose(job, NULL, VIEW_USER)))
        printf("%zu\n", job->ranks.count);
    else
        puts("all");
    return !event;
}
