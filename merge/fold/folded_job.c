#include "merge/fold/folded_job.h"

#include <stdlib.h>

#include "format/text.h"
#include "merge/fold/scouting.h"
#include "merge/read/twins.h"
#include "merge/util/intern.h"
#include "merge/util/words.h"

enum { MOST_VARIANTS = 1 << 20 };

static const struct crew *chosen_crew;

void folded_job_use_crew(const struct crew *crew)
{
    chosen_crew = crew;
}

struct gathering {
    struct survey_order order;
    struct census_taker taker;
    struct heap *scratch;
    struct job *job;
    struct crowd *crowd;
    struct survey all; /* the sum of the nodes' */
    string_list paths; /* to be read */
    struct rank_set in_irregular_nodes;
    struct map with_dumps; /* by the node's name */
};

static void add_sums(struct survey *all, const struct survey *survey)
{
    list_each (extreme, survey->extremes.all)
        extremes_add(&all->extremes, *extreme);
    list_each (variant, survey->variants.all)
        if (all->variants.all.count < MOST_VARIANTS)
            variants_add(&all->variants, *variant);
    for (size_t kind = 0; kind < CENSUS_KINDS; kind++)
        census_join(&all->censuses[kind], &survey->censuses[kind]);
    movement_join(&all->movement, &survey->movement);
    list_each (membership, survey->memberships.all)
        memberships_add(&all->memberships, *membership);
    list_each (pace, survey->paces)
        list_add(all->paces, *pace);
    rank_set_heap_up(&all->needed, &survey->needed);
}

static void add_survey(struct gathering *gathering, const char *folder, const struct survey *survey)
{
    struct job *job = gathering->job;
    add_sums(&gathering->all, survey);
    rank_set_heap_up(&job->finished, &survey->finished);
    rank_set_heap_up(&job->on_rosters, &survey->on_rosters);
    rank_set_heap_up(&job->cores, &survey->cores);
    crowd_add_node(gathering->crowd, folder, &survey->summary);
    list_add(job->twins->hosts, {words("%s", survey->head.host), survey->head.local_size});
    if (survey->head.has_dumps)
        map_add_key(&gathering->with_dumps, intern_text(0, text_basename(folder)), 0);
    else
        job_note_if_unreadable(job, folder);
    if (!survey->head.is_irregular)
        return;
    const string_list paths = files_matching(folder, "*" DUMP_SUFFIX);
    list_each (path, paths)
        list_add(gathering->paths, *path);
    list_each (gist, survey->summary.gists)
        rank_set_add(&gathering->in_irregular_nodes, gist->rank);
}

static void gather(struct gathering *gathering)
{
    const struct crew *crew = chosen_crew ? chosen_crew : &forked_crew;
    const struct survey_order *order = &gathering->order;
    const size_t members = crew->start(order);
    size_t dumps = 0;
    for (size_t i = 0; i < order->folders.count; i++) {
        struct heap *lasting = heap_switch(gathering->scratch);
        memory_release_all();
        const byte_list bytes = crew->receive(i % members);
        const struct survey survey =
            bytes.count ? survey_from_bytes(bytes.items)
                        : survey_node(order, order->folders.items[i], SIZE_MAX, &gathering->taker);
        heap_switch(lasting);
        add_survey(gathering, order->folders.items[i], &survey);
        dumps += survey.summary.gists.count;
        batch_tell_progress(dumps, dumps * order->folders.count / (i + 1));
    }
    crew->finish();

    struct survey *all = &gathering->all;
    for (size_t kind = 0; kind < CENSUS_KINDS; kind++)
        census_settle(&all->censuses[kind]);
    struct job *job = gathering->job;
    struct rank_set *const sets[] = {&all->needed,   &all->movement.moved, &all->movement.still,
                                     &job->finished, &job->on_rosters,     &job->cores};
    for (size_t i = 0; i < LENGTH_OF(sets); i++)
        rank_set_settle(sets[i]);
}

static struct rank_set ranks_of_interest(struct gathering *gathering, const struct rank_set *asked)
{
    struct survey *all = &gathering->all;
    struct rank_set ranks = memberships_awaited(&all->memberships);
    list_discard(all->memberships.all);
    rank_set_add_all(&ranks, &all->needed);
    variants_find_dissent(&all->variants, &ranks);
    list_each (extreme, all->extremes.all)
        rank_set_add(&ranks, extreme->rank);
    list_each (cohort, gathering->crowd->cohorts)
        rank_set_add(&ranks, cohort->first.rank);
    rank_set_add_all(&ranks, &gathering->job->cores);
    if (asked)
        rank_set_add_all(&ranks, asked);
    return ranks;
}

/* Returns how many ranks they are. */
static size_t choose_dumps(struct gathering *gathering, const struct rank_set *asked)
{
    const struct crowd *crowd = gathering->crowd;
    const struct rank_set of_interest = ranks_of_interest(gathering, asked);
    size_t *seen = allocate(crowd->cohorts.count * sizeof *seen);
    size_t chosen = 0;
    for (int rank = 0; (size_t)rank < crowd->cohort_by_rank.count; rank++) {
        const struct cohort *cohort = crowd_cohort(crowd, rank);
        if (!cohort)
            continue;
        if (seen[cohort - crowd->cohorts.items]++ < HELD_OF_A_BEHAVIOUR)
            rank_set_add(&gathering->job->twins->lowest, rank);
        else if (!(cohort->first.flags & GIST_IS_UNIQUE) && !rank_set_has(&of_interest, rank))
            continue;
        chosen++;
        if (!rank_set_has(&gathering->in_irregular_nodes, rank))
            list_add(gathering->paths, crowd_path(crowd, rank));
    }
    return chosen;
}

/* The crew must have seen the binaries as this process does, which alone may have been told where
 * they are. The report needs these examples anyway. */
static bool is_census_reproduced(struct gathering *gathering, enum census_kind kind)
{
    bool is_reproduced = true;
    list_each (count, gathering->all.censuses[kind].counts) {
        if (!is_reproduced || count->figures.detail != DETAIL_BARE)
            continue;
        const struct rank_dump *example = job_any_rank(gathering->job, count->figures.first_rank);
        void *mark = memory_mark();
        struct census own = {0};
        if (example)
            census_add(&own, kind, example, &gathering->taker);
        is_reproduced = census_find(&own, count) != NULL;
        memory_release_to(mark);
    }
    return is_reproduced;
}

/* Strays and clocks are judged by all ranks together. */
static bool read_chosen(struct gathering *gathering, const struct rank_set *asked)
{
    struct job *job = gathering->job;
    const size_t chosen = choose_dumps(gathering, asked);
    const struct rank_set finished = job->finished;
    if (!job_read_files(job, gathering->paths, EXTENT_SUMMARY) || job->ranks.count != chosen)
        return false;
    list_each (rank, job->ranks)
        if ((*rank)->clock_lead_ns)
            return false;
    list_each (cohort, gathering->crowd->cohorts)
        if (!job_rank(job, cohort->first.rank))
            return false;

    crowd_settle(gathering->crowd, job);
    list_each (cohort, gathering->crowd->cohorts)
        job->twins->are_some_loose |=
            cohort->unread.ranges.count && !(cohort->first.flags & GIST_IS_HELD);
    rank_set_add_all(&job->dumped, &gathering->crowd->unread);
    if ((size_t)job->size < gathering->crowd->cohort_by_rank.count)
        job->size = (int)gathering->crowd->cohort_by_rank.count;
    job->finished = finished;
    job_note_missing(job, crowd_ranks(gathering->crowd));
    for (enum census_kind kind = 0; kind < CENSUS_KINDS; kind++)
        if (!is_census_reproduced(gathering, kind))
            return false;
    return true;
}

static int by_rank(const void *a, const void *b)
{
    return COMPARE(((const struct rank_pace *)a)->rank, ((const struct rank_pace *)b)->rank);
}

static bool load(struct gathering *gathering, const struct rank_set *asked)
{
    if (!scout(&gathering->order, &gathering->taker))
        return false;
    gather(gathering);
    struct job *job = gathering->job;
    const struct crowd *crowd = gathering->crowd;
    if (crowd->has_gaps || crowd->is_coarse || crowd->cohorts.count == 0 ||
        gathering->all.variants.all.count == MOST_VARIANTS)
        return false;
    job_note_finished_nodes(job, job->run->path);
    job_note_silent_nodes(job, &gathering->with_dumps);
    job->twins->censuses = duplicate(gathering->all.censuses, sizeof gathering->all.censuses);
    list_sort(gathering->all.paces, by_rank);
    job->twins->paces = gathering->all.paces.items;
    job->twins->movement = duplicate(&gathering->all.movement, sizeof gathering->all.movement);
    return read_chosen(gathering, asked);
}

struct job *folded_job_load(const struct run *run, const struct run_event *event,
                            struct fold_request request)
{
    const struct run_event *earlier = run_previous_snapshot(run, event);
    struct heap *heap = heap_new();
    struct heap *callers = heap_switch(heap);
    struct gathering gathering = {.order = {run->path,
                                            earlier ? earlier->path : "",
                                            files_matching(event->path, "*"),
                                            {request.censuses}},
                                  .scratch = heap_new(),
                                  .job = NEW(struct job),
                                  .crowd = NEW(struct crowd)};
    gathering.crowd->is_roomy = true;
    *gathering.job = (struct job){
        .run = run, .event = event, .crowd = gathering.crowd, .twins = NEW(struct twins)};
    gathering.job->twins->heap = heap_new();
    bool is_loaded = load(&gathering, request.ranks);
    census_taker_free(&gathering.taker);
    heap_free(gathering.scratch);
    heap_switch(callers);
    if (!is_loaded) {
        heap_free(gathering.job->twins->heap);
        heap_free(heap);
        return NULL;
    }
    heap_adopt(heap);
    return gathering.job;
}
