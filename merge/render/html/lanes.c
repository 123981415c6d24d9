/* The time line: a lane for each thread that has called MPI, on a few ranks. */
#include <stdlib.h>

#include "format/calls.h"
#include "merge/link/threads.h"
#include "merge/read/twins.h"
#include "merge/render/calls.h"
#include "merge/render/html/page.h"
#include "merge/symbolize/mpi_site.h"
#include "merge/util/words.h"

enum { MOST_RANKS_DRAWN = 16, MOST_CULPRITS_DRAWN = 6, MOST_LANES = 40, MOST_CALLS = 256 };

#define LONGEST_SECONDS 1e8

struct choice {
    struct rank_set taken;
    LIST(int) ranks; /* the most telling first */
    const struct rank_set *allowed;
};

static void choose(struct choice *choice, const struct rank_dump *rank)
{
    if (choice->ranks.count == MOST_RANKS_DRAWN ||
        rank_set_has(&choice->taken, rank->process.rank) ||
        (choice->allowed && !rank_set_has(choice->allowed, rank->process.rank)))
        return;
    rank_set_add(&choice->taken, rank->process.rank);
    list_add(choice->ranks, rank->process.rank);
}

void page_choose_lanes(struct page_content *content)
{
    const struct verdict *verdict = content->report->verdict;
    const class_list *classes = &content->activities;
    struct choice choice = {.allowed = content->report->ranks};
    list_each (culprit, verdict->culprits)
        if (culprit->thread && choice.ranks.count < MOST_CULPRITS_DRAWN)
            choose(&choice, culprit->thread->rank);
    for (size_t i = 0; i < verdict->path.threads.count && i < MOST_CULPRITS_DRAWN; i++)
        choose(&choice, verdict->path.threads.items[i]->rank);
    if (classes->count)
        choose(&choice, list_last(*classes)->example->rank);
    list_each (class, *classes)
        choose(&choice, class->example->rank);
    rank_list more = choice.allowed ? verdict->job->ranks : (rank_list){0};
    if (verdict->job->size <= MOST_RANKS_DRAWN)
        more = job_sample(verdict->job, MOST_RANKS_DRAWN);
    list_each (rank, more)
        choose(&choice, *rank);
    list_each (number, choice.ranks) {
        const struct rank_dump *full = job_full_rank(verdict->job, *number);
        list_add(content->lane_ranks, full ? full : job_any_rank(verdict->job, *number));
    }
}

static const char *kind_of(const struct call *call)
{
    enum call_class class = call_class(call->id);
    if (class_is_collective(class) || class == CLASS_INIT || class == CLASS_FINALIZE)
        return "collective";
    if (class_polls(class) || class == CLASS_WAIT_ALL || class == CLASS_WAIT_ANY)
        return "wait";
    return class >= CLASS_SEND && class <= CLASS_START ? "message" : "other";
}

/* A damaged dump can give any number, or none. */
static json_int_t nanoseconds(double seconds)
{
    return seconds > 0 && seconds < LONGEST_SECONDS ? (json_int_t)(seconds * 1e9) : 0;
}

static json_t *describe_call(struct page *page, const struct thread_dump *thread, size_t index)
{
    const struct rank_dump *rank = thread->rank;
    const struct call *call = &thread->calls.items[index];
    struct listed_call listed = listed_call_of(
        page->job, &(struct past_call){rank, thread->state.id, thread->first_call + index, call,
                                       &rank->referents});
    const char *caller = listed_caller_words(&listed);
    return json_pack(
        "{so ss so so so sI sI sb sb}", "text", page_text(page, listed_call_words(&listed)), "kind",
        kind_of(call), "place", page_place(page, listed.site), "site",
        page_text(page, site_words(listed.site)), "caller", page_text(page, caller ? caller : ""),
        "start", nanoseconds(listed.time), "length", nanoseconds(listed.duration), "open",
        call == thread_call(thread), "failed", (call->flags & CALL_FAILED) != 0);
}

static json_t *describe_lane(struct page *page, const struct thread_dump *thread)
{
    const struct rank_dump *rank = thread->rank;
    size_t most = page->most < MOST_CALLS ? page->most : MOST_CALLS;
    size_t first = thread->calls.count > most ? thread->calls.count - most : 0;
    uint64_t earlier = thread->first_call + first;
    json_t *calls = json_array();
    for (size_t i = first; i < thread->calls.count; i++)
        json_array_append_new(calls, describe_call(page, thread, i));
    return json_pack("{so sI sI so}", "thread", page_thread(page, thread), "end",
                     nanoseconds(calls_time(page->job, rank, rank->process.now.ticks)), "earlier",
                     (json_int_t)earlier, "calls", calls);
}

static bool is_culprit(const struct verdict *verdict, const struct thread_dump *thread)
{
    list_each (culprit, verdict->culprits)
        if (culprit->thread && culprit->rank == thread->rank->process.rank &&
            culprit->thread->state.id == thread->state.id)
            return true;
    return false;
}

json_t *page_lanes(struct page *page, const struct page_content *content)
{
    json_t *lanes = json_array();
    for (int blamed = 1; blamed >= 0; blamed--)
        list_each (rank, content->lane_ranks)
            list_each (thread, (*rank)->threads)
                if (thread->calls.count && json_array_size(lanes) < MOST_LANES &&
                    is_culprit(content->report->verdict, thread) == blamed)
                    json_array_append_new(lanes, describe_lane(page, thread));
    return lanes;
}

size_t page_lanes_omitted(const struct page_content *content)
{
    size_t callers = 0;
    list_each (rank, content->lane_ranks)
        list_each (thread, (*rank)->threads)
            callers += thread->calls.count > 0;
    return callers > MOST_LANES ? callers - MOST_LANES : 0;
}
