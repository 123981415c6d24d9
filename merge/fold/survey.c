#include "merge/fold/survey.h"

#include <string.h>

#include "format/calls.h"
#include "format/text.h"
#include "merge/link/threads.h"
#include "merge/nodes/summarize.h"
#include "merge/util/words.h"

enum { DUMPS_AT_A_TIME = 256 };

struct surveyor {
    const struct survey_order *order;
    struct census_taker *taker;
    struct survey survey;
    struct heap *scratch;
    struct map standings;
    struct map absent_members; /* of each communicator, 1 + how many have not been seen */
};

static void need(struct survey *survey, int rank)
{
    if (rank >= 0 && rank < MOST_RANKS)
        rank_set_add(&survey->needed, rank);
}

/* A message is judged by both of its ends. */
static void need_peers(struct survey *survey, const struct rank_dump *rank)
{
    list_each (thread, rank->threads) {
        const struct call *call = thread_call(thread);
        if (call)
            need(survey, call->peer);
        if (call && call_class(call->id) == CLASS_SENDRECV)
            need(survey, call->source);
    }
    list_each (request, rank->requests)
        if (request->waiter != NO_THREAD)
            need(survey, request->peer);
}

static void count_member(struct surveyor *surveyor, const struct rank_dump *rank)
{
    list_each (comm, rank->referents.comms) {
        if (comm->size < 2 || comm->kind == COMM_INTER)
            continue;
        void **absent = map_place(&surveyor->absent_members, comm->identity, 0);
        uintptr_t before = *absent ? (uintptr_t)*absent : (uintptr_t)comm->size + 1;
        *absent = (void *)(before > 1 ? before - 1 : before);
    }
}

/* What a node has run out of shows in the sum of its ranks, so one that is dead makes all count. */
static bool is_regular(const struct survey_head *head, const struct rank_dump *rank)
{
    char name[32];
    TEXT_FORMAT(name, "rank.%d" DUMP_SUFFIX, rank->process.rank);
    return !rank->origin.absence && strcmp(head->host, rank->process.host) == 0 &&
           strcmp(text_basename(rank->path), name) == 0;
}

static void add_rank(struct surveyor *surveyor, const struct rank_dump *rank, struct map *seen)
{
    struct survey *survey = &surveyor->survey;
    struct survey_head *head = &survey->head;
    if (survey->summary.gists.count == 0)
        memcpy(head->host, rank->process.host, sizeof head->host);
    if (rank->process.local_size > head->local_size)
        head->local_size = rank->process.local_size;
    head->is_irregular |= !is_regular(head, rank);

    const enum outlook outlook = surveyor->order->terms.outlook;
    void *mark = memory_mark();
    const struct rank_gist gist = twin_gist_of(rank, outlook, surveyor->taker);
    memory_release_to(mark);
    list_add(survey->summary.gists, gist);
    if (outlook == OUTLOOK_INTERRUPTION)
        list_add(survey->paces, pace_of(rank));
    if (outlook != OUTLOOK_FAILURE) {
        node_summary_add_standings(&survey->summary, rank, &surveyor->standings);
        memberships_add_rank(&survey->memberships, rank,
                             gist.flags & (GIST_IS_UNIQUE | GIST_IS_HELD));
        if (gist.flags & GIST_IS_UNIQUE)
            need_peers(survey, rank);
    }
    extremes_add_rank(&survey->extremes, rank, &gist);
    variants_add_rank(&survey->variants, rank, seen);
    count_member(surveyor, rank);
    for (enum census_kind kind = 0; kind < CENSUS_KINDS; kind++)
        if (surveyor->order->terms.censuses >> kind & 1)
            census_add(&survey->censuses[kind], kind, rank, surveyor->taker);
}

static struct movement movement_of(const rank_list *ranks, const char *earlier_folder,
                                   bool spares_cache)
{
    string_list paths = {0};
    list_each (rank, *ranks)
        list_add(paths, words("%s/%s", earlier_folder, text_basename((*rank)->path)));
    struct job now = {.ranks = *ranks};
    struct job earlier = {.ranks = batch_read_few(paths, EXTENT_PROGRESS, spares_cache).ranks};
    job_settle(&earlier);
    return movement_between(&earlier, &now);
}

static void add_dumps(struct surveyor *surveyor, const char *folder, string_list paths)
{
    struct survey *survey = &surveyor->survey;
    const char *earlier = surveyor->order->earlier;
    const bool spares_cache = surveyor->order->terms.spares_cache;
    struct heap *lasting = heap_switch(surveyor->scratch);
    memory_release_all();
    const struct batch batch = batch_read_few(paths, EXTENT_SUMMARY, spares_cache);
    const struct movement movement =
        *earlier ? movement_of(&batch.ranks, words("%s/%s", earlier, text_basename(folder)),
                               spares_cache)
                 : (struct movement){0};
    heap_switch(lasting);
    movement_join(&survey->movement, &movement);
    survey->head.is_irregular |= batch.problems.count > 0;
    struct map seen = {0};
    list_each (rank, batch.ranks)
        add_rank(surveyor, *rank, &seen);
    likenesses_forget_threads(&surveyor->taker->likenesses);
}

/* What concerns this node alone is settled here. */
static void drop_own_variants(struct surveyor *surveyor)
{
    struct survey *survey = &surveyor->survey;
    variants_find_dissent(&survey->variants, &survey->needed);
    size_t count = 0;
    list_each (variant, survey->variants.all)
        if ((uintptr_t)map_get(&surveyor->absent_members, variant->identity, 0) != 1)
            survey->variants.all.items[count++] = *variant;
    survey->variants.all.count = count;
}

struct survey survey_node(const struct survey_order *order, const char *folder, size_t most_dumps,
                          struct census_taker *taker)
{
    struct surveyor surveyor = {order, taker, .scratch = heap_new()};
    struct survey *survey = &surveyor.survey;
    const string_list paths = dumps_in_order(files_matching(folder, "*" DUMP_SUFFIX));
    for (size_t first = 0; first < paths.count && first < most_dumps; first += DUMPS_AT_A_TIME) {
        size_t count =
            paths.count - first < DUMPS_AT_A_TIME ? paths.count - first : DUMPS_AT_A_TIME;
        add_dumps(&surveyor, folder, (string_list){paths.items + first, count, count});
    }
    heap_free(surveyor.scratch);
    drop_own_variants(&surveyor);
    survey->head.has_dumps = paths.count > 0;
    list_each (gist, survey->summary.gists)
        *gist = survey->head.is_irregular ? unique_gist(gist->rank) : *gist;

    struct job notes = {0};
    job_note_node(&notes, folder, true);
    survey->finished = notes.finished;
    survey->on_rosters = notes.on_rosters;
    survey->cores = notes.cores;
    return *survey;
}
