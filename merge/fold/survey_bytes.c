/* One walk over a survey serves to write it and to read it back. */
#include <string.h>

#include "merge/fold/survey.h"

struct passage {
    const char *from; /* NULL while writing */
    byte_list bytes;
};

static void pass(struct passage *passage, void *piece, size_t size)
{
    if (size == 0)
        return;
    if (passage->from) {
        memcpy(piece, passage->from, size);
        passage->from += size;
    } else {
        list_reserve(passage->bytes, size);
        memcpy(passage->bytes.items + passage->bytes.count, piece, size);
        passage->bytes.count += size;
    }
}

#define PASS(value) pass(passage, &(value), sizeof(value))
#define PASS_COUNT(list)                                                 \
    (PASS((list).count), passage->from ? (list).capacity = (list).count, \
     (list).items = allocate((list).count * sizeof *(list).items) : NULL)
#define PASS_LIST(list) \
    (PASS_COUNT(list), pass(passage, (list).items, (list).count * sizeof *(list).items))

static void pass_set(struct passage *passage, struct rank_set *set)
{
    PASS_LIST(set->ranges);
}

static void pass_census(struct passage *passage, struct census *census)
{
    PASS(census->idle_workers);
    PASS(census->helpers);
    PASS_COUNT(census->counts);
    list_each (count, census->counts) {
        PASS(count->figures);
        pass_set(passage, &count->ranks);
        pass_set(passage, &count->thread_numbers);
    }
}

static void pass_survey(struct passage *passage, struct survey *survey)
{
    PASS(survey->head);
    PASS_LIST(survey->summary.gists);
    PASS_LIST(survey->summary.standings);
    PASS_LIST(survey->paces);
    PASS_LIST(survey->memberships.all);
    PASS_LIST(survey->extremes.all);
    PASS_LIST(survey->variants.all);
    for (size_t kind = 0; kind < CENSUS_KINDS; kind++)
        pass_census(passage, &survey->censuses[kind]);
    PASS(survey->movement.most_steps);
    PASS(survey->movement.seconds);
    struct rank_set *const sets[] = {&survey->needed,   &survey->movement.moved,
                                     &survey->finished, &survey->movement.still,
                                     &survey->cores,    &survey->on_rosters};
    for (size_t i = 0; i < LENGTH_OF(sets); i++)
        pass_set(passage, sets[i]);
}

byte_list survey_bytes(struct survey *survey)
{
    struct passage passage = {0};
    pass_survey(&passage, survey);
    return passage.bytes;
}

struct survey survey_from_bytes(const char *bytes)
{
    struct survey survey = {0};
    pass_survey(&(struct passage){bytes}, &survey);
    return survey;
}
