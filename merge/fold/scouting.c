#include "merge/fold/scouting.h"

#include <sys/stat.h>
#include <unistd.h>

enum { NODES_SCOUTED = 8, DUMPS_SCOUTED = 256 };

static size_t scouting_step(const string_list *folders)
{
    return folders->count / NODES_SCOUTED + 1;
}

static bool outgrows_cache(const struct rank_dump *rank)
{
    struct stat status;
    return stat(rank->path, &status) == 0 &&
           (double)status.st_size * rank->process.size >
               (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE) / 2;
}

/* From several ranks, since one may have dumped before the signal that ended the job came to it. */
static void choose_terms(struct survey_terms *terms, const string_list *folders)
{
    for (size_t i = 0; i < folders->count; i += scouting_step(folders)) {
        void *mark = memory_mark();
        const string_list dumps = files_matching(folders->items[i], "*" DUMP_SUFFIX);
        const struct rank_dump *rank = dumps.count ? rank_dump_load(dumps.items[0]) : NULL;
        if (rank && outlook_of(rank) > terms->outlook)
            terms->outlook = outlook_of(rank);
        terms->spares_cache |= rank && outgrows_cache(rank);
        memory_release_to(mark);
    }
}

bool scout(struct survey_order *order, struct census_taker *taker)
{
    const string_list *folders = &order->folders;
    choose_terms(&order->terms, folders);
    const struct survey_order brief = {.earlier = "", .terms.outlook = order->terms.outlook};
    size_t ranks = 0;
    size_t unique = 0;
    for (size_t i = 0; i < folders->count; i += scouting_step(folders)) {
        void *mark = memory_mark();
        struct survey survey = survey_node(&brief, folders->items[i], DUMPS_SCOUTED, taker);
        ranks += survey.summary.gists.count;
        list_each (gist, survey.summary.gists)
            unique += (gist->flags & GIST_IS_UNIQUE) != 0;
        memory_release_to(mark);
    }
    return 2 * unique <= ranks;
}
