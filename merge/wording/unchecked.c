/* What HYBRID_CHECK could not look at. */
#include <inttypes.h>
#include <string.h>

#include "merge/check/replay.h"
#include "merge/check/sightings.h"
#include "merge/util/words.h"
#include "merge/wording/verdict.h"

static const char *why_it_ended(const struct check_state *state)
{
    switch (state->end) {
    case LOG_HIT_LIMIT:
        return words("reached its limit of %d entries", MOST_LOG_ENTRIES);
    case LOG_WRITE_FAILED:
        return words("could not be written (%s)", strerror(state->error));
    case LOG_MISSED_CALLS:
        return "ends where a callback, an exception or another tool hid a call from it";
    default:
        return "ran out of room for open requests or call sites";
    }
}

static const char *last_call_words(const struct rank_dump *rank, const struct check_state *state)
{
    const struct place *place = witness_place((struct witness){rank, state->last_origin});
    return place ? words("; on rank %d, that was at %s", rank->process.rank, place_where(place))
                 : "";
}

static void note_logs_that_ended(struct verdict *verdict, enum log_end end)
{
    struct rank_set ranks = {0};
    const struct rank_dump *first = NULL;
    list_each (rank, *job_ranks_with(verdict->job, TRAIT_CHECK)) {
        if (!(*rank)->check_states.count || (*rank)->check_states.items->end != end)
            continue;
        rank_set_add(&ranks, (*rank)->process.rank);
        first = first ? first : *rank;
    }
    if (first)
        list_add(verdict->unchecked,
                 words("Not checked: the later messages and collectives of %s%s. The log %s%s.",
                       rank_set_phrase(&ranks, "rank"),
                       end == LOG_MISSED_CALLS ? ", and whether all requests were completed" : "",
                       why_it_ended(first->check_states.items),
                       last_call_words(first, first->check_states.items)));
}

void note_unchecked(struct verdict *verdict, const struct replay_findings *replay)
{
    struct rank_set checked = {0}, full = {0}, undecoded = {0};
    list_each (rank, *job_ranks_with(verdict->job, TRAIT_CHECK)) {
        list_each (state, (*rank)->check_states) {
            rank_set_add(&checked, (*rank)->process.rank);
            if (state->is_full || ((*rank)->process.gaps & GAP_COMMS))
                rank_set_add(&full, (*rank)->process.rank);
            if ((*rank)->process.gaps & GAP_UNKNOWN_MPI)
                rank_set_add(&undecoded, (*rank)->process.rank);
        }
    }
    verdict->was_checked = checked.ranges.count;
    if (verdict->was_checked && verdict->kind == VERDICT_NONE)
        verdict_detail(verdict, "HYBRID_CHECK found %s.",
                       verdict->findings.count
                           ? words("%s that this run happened to survive",
                                   words_count(verdict->findings.count, "error"))
                           : "no error");
    for (enum log_end end = LOG_HIT_LIMIT; end <= LOG_OUT_OF_ROOM; end++)
        note_logs_that_ended(verdict, end);
    if (replay->problems.count)
        list_add(verdict->unchecked,
                 words("Not checked: what is lost of %s. %s.",
                       words_count(replay->problems.count, "log"), replay->problems.items[0]));
    if (replay->is_put_off)
        list_add(verdict->unchecked, "Not checked yet: messages and collectives, whose logs are "
                                     "long. `hybrid merge` matches them.");
    if (replay->unfollowed.ranges.count)
        list_add(verdict->unchecked,
                 words("Not checked: whether some calls of %s could deadlock. Too many other calls "
                       "were open at the time.",
                       rank_set_phrase(&replay->unfollowed, "rank")));
    if (full.ranges.count)
        list_add(verdict->unchecked,
                 words("Not checked: some calls of %s, where the checker's tables were full.",
                       rank_set_phrase(&full, "rank")));
    if (undecoded.ranges.count)
        list_add(verdict->unchecked,
                 "Not checked: any call, since this MPI's interface is unknown.");
    struct rank_set others = rank_set_complement(&checked, verdict->job->size);
    if (verdict->was_checked && others.ranges.count && verdict->kind == VERDICT_NONE)
        list_add(verdict->unchecked,
                 words("Not checked: the calls of %s, which left no log. Do all ranks have "
                       "HYBRID_CHECK and the same HYBRID_DIR?",
                       rank_set_phrase(&others, "rank")));
}
