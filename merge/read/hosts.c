#include "merge/read/hosts.h"

#include <string.h>

#include "merge/read/crowd.h"
#include "merge/read/twins.h"
#include "merge/util/intern.h"
#include "merge/util/words.h"

struct placing {
    placement hosts;
    struct map positions; /* 1 + index into those */
    size_t last;
};

static void place(struct placing *placing, int rank, struct node_host on)
{
    if (!placing->last || strcmp(placing->hosts.items[placing->last - 1].name, on.name) != 0) {
        void **position = map_place(&placing->positions, intern_text(0, on.name), 0);
        if (!*position) {
            list_add(placing->hosts, {words("%s", on.name)});
            *position = (void *)placing->hosts.count;
        }
        placing->last = (size_t)*position;
    }
    struct host *host = &placing->hosts.items[placing->last - 1];
    rank_set_add(&host->ranks, rank);
    host->local_size = on.local_size > host->local_size ? on.local_size : host->local_size;
}

static void place_twins(struct placing *placing, const struct job *job, int from, int to)
{
    for (int rank = from; job->twins && rank < to; rank++)
        if (crowd_cohort(job->crowd, rank))
            place(placing, rank,
                  job->twins->hosts.items[job->crowd->folder_by_rank.items[rank] - 1]);
}

placement job_placement(const struct job *job)
{
    struct placing placing = {0};
    int next = 0;
    list_each (each, job->ranks) {
        const struct process *process = &(*each)->process;
        place_twins(&placing, job, next, process->rank);
        place(&placing, process->rank, (struct node_host){process->host, process->local_size});
        next = process->rank + 1;
    }
    place_twins(&placing, job, next, job->size);
    map_clear(&placing.positions);
    return placing.hosts;
}
