#include "merge/nodes/choice.h"

#include <stdlib.h>

#include "format/calls.h"
#include "merge/evidence/endings.h"
#include "merge/evidence/messages.h"
#include "merge/link/activity.h"
#include "merge/link/threads.h"
#include "merge/read/sections.h"
#include "merge/read/shelf.h"
#include "merge/util/dates.h"
#include "merge/util/words.h"

enum {
    READ_AT_ANY_TIME = 16,
    MOST_COHORTS_READ = MOST_DUMPS_READ / 2,
    MOST_PEERS_AT_FIRST = 64,
    READ_OF_A_COHORT = 3,
    SMALL_COHORT = 32,
};

struct choice {
    const struct crowd *crowd;
    double deadline;
    struct heap *scratch;
    struct shelf shelf;
    struct batch batch;
    struct map read;     /* by number; `choice` itself for one that could not be */
    struct map followed; /* by number */
    rank_list owing;     /* a stack of those that owe a message to one that was followed */
    size_t next;         /* in the batch: all before it are followed */
    bool has_left_out;   /* a rank that was wanted */
};

static bool may_read(const struct choice *choice)
{
    size_t count = choice->read.count;
    return count < READ_AT_ANY_TIME ||
           (count < MOST_DUMPS_READ && monotonic_seconds() < choice->deadline);
}

static const struct rank_dump *read_summary(struct choice *choice, const char *path)
{
    const char *problem = NULL;
    struct heap *kept = heap_switch(choice->scratch);
    memory_release_all();
    FILE *file = sections_open(path, &problem);
    struct rank_dump *rank =
        file ? rank_dump_read_part(file, path, EXTENT_SUMMARY, &problem) : NULL;
    if (file)
        fclose(file);
    if (rank)
        summary_make(rank, EXTENT_SUMMARY);
    heap_switch(kept);
    if (problem)
        list_add(choice->batch.problems, {path, words("%s", problem)});
    return rank ? shelf_add(&choice->shelf, rank) : NULL;
}

/* NULL also for a rank that is in no summary. */
static const struct rank_dump *read_rank(struct choice *choice, int number)
{
    const char *folder = crowd_folder(choice->crowd, number);
    const void *known = map_get(&choice->read, (uint64_t)number, 0);
    if (!folder || known)
        return known == choice ? NULL : known;
    const struct rank_dump *rank = NULL;
    if (may_read(choice)) {
        rank = read_summary(choice, crowd_path(choice->crowd, number));
        *map_place(&choice->read, (uint64_t)number, 0) = rank ? (void *)rank : choice;
    }
    if (rank)
        list_add(choice->batch.ranks, rank);
    choice->has_left_out |= !rank;
    return rank;
}

static void follow_message(struct choice *choice, const struct message *message)
{
    const struct rank_dump *peer = read_rank(choice, message->peer);
    int surplus;
    if (messages_surplus(message->sends ? message->rank : peer,
                         message->sends ? peer : message->rank, message->identity, message->tag,
                         &surplus) &&
        (message->sends ? surplus > 0 : surplus < 0))
        list_add(choice->owing, peer);
}

static void follow_meeting(struct choice *choice, uint64_t identity, uint32_t number)
{
    standing_list standings = crowd_standings(choice->crowd, identity);
    list_each (standing, standings)
        if (standing->collectives < number)
            read_rank(choice, standing->example);
}

static void follow_call(struct choice *choice, const struct rank_dump *rank,
                        const struct call *call)
{
    enum call_class class = call_class(call->id);
    const struct comm *comm = rank_comm(rank, call->comm);
    struct call_messages messages = messages_of(rank, call, NO_THREAD);
    for (size_t i = 0; i < messages.count; i++)
        follow_message(choice, &messages.items[i]);
    if (class == CLASS_INIT || class == CLASS_FINALIZE)
        follow_meeting(choice, STANDING_OF_STATES, class == CLASS_INIT ? MPI_STARTING : MPI_ENDING);
    else if (class_is_collective(class) && comm && comm->identity != UNKNOWN_IDENTITY)
        follow_meeting(choice, comm->identity, call->number);
    if (!class_takes_requests(class))
        read_rank(choice, call->peer); /* a root or a target */
}

static void follow(struct choice *choice, const struct rank_dump *rank, size_t most_requests)
{
    list_each (thread, rank->threads) {
        if (thread_call(thread))
            follow_call(choice, rank, thread_call(thread));
        else if (reported_its_end(rank) && thread->calls.count)
            follow_call(choice, rank, list_last(thread->calls));
    }
    size_t count = 0;
    list_each (request, rank->requests) {
        const struct thread_dump *waiter = rank_thread(rank, request->waiter);
        struct call posted = request_as_call(request);
        if (waiter && request_holds_up(request, waiter) && count++ < most_requests)
            follow_call(choice, rank, &posted);
    }
}

/* Where all ranks wait for their neighbours, only the debts lead to the cause before the limit. */
static void follow_debts(struct choice *choice)
{
    while (choice->owing.count) {
        const struct rank_dump *rank = choice->owing.items[--choice->owing.count];
        if (map_add_key(&choice->followed, (uint64_t)rank->process.rank, 0))
            follow(choice, rank, MOST_PEERS_AT_FIRST);
    }
}

static void follow_all(struct choice *choice)
{
    while (choice->next < choice->batch.ranks.count) {
        follow(choice, choice->batch.ranks.items[choice->next++], SIZE_MAX);
        follow_debts(choice);
    }
}

static int most_telling_first(const void *left, const void *right)
{
    const struct cohort *a = left;
    const struct cohort *b = right;
    const uint32_t endings = GIST_FAILED | GIST_ABSENT;
    if (!(a->first.flags & endings) != !(b->first.flags & endings))
        return a->first.flags & endings ? -1 : 1;
    if (a->first.flags & endings || a->size == b->size)
        return COMPARE(a->first.since_ns, b->first.since_ns);
    return COMPARE(a->size, b->size);
}

static void read_first_of_cohorts(struct choice *choice)
{
    LIST(struct cohort) cohorts = {0};
    const struct cohort *largest = choice->crowd->cohorts.items;
    list_each (cohort, choice->crowd->cohorts) {
        list_add(cohorts, *cohort);
        largest = cohort->size > largest->size ? cohort : largest;
    }
    list_sort(cohorts, most_telling_first);
    for (size_t i = 0; i < cohorts.count && i < MOST_COHORTS_READ; i++) {
        read_rank(choice, cohorts.items[i].first.rank);
        if (i == 0)
            read_rank(choice, largest->first.rank);
    }
}

static void read_node_of(struct choice *choice, const struct rank_dump *rank)
{
    const char *folder = rank ? crowd_folder(choice->crowd, rank->process.rank) : NULL;
    for (int other = 0; folder && (size_t)other < choice->crowd->cohort_by_rank.count; other++)
        if (crowd_folder(choice->crowd, other) == folder)
            read_rank(choice, other);
}

/* What a node has run out of shows in the sum of its ranks. */
static void read_failing_nodes(struct choice *choice)
{
    struct job so_far = {0};
    const struct rank_dump *dead = NULL;
    list_each (rank, choice->batch.ranks) {
        list_add(so_far.ranks, *rank);
        dead = !dead && (*rank)->origin.absence == ABSENCE_DEAD ? *rank : dead;
    }
    const struct rank_dump *first = first_to_fail(&so_far);
    if (first)
        follow(choice, first, MOST_PEERS_AT_FIRST);
    read_node_of(choice, dead);
    read_node_of(choice, first);
}

static bool is_held(const struct cohort *cohort)
{
    return cohort->first.flags & GIST_IS_HELD;
}

/* A few of each, and all of a small one that stands out, so that a list of culprits is whole. It
 * leaves room for whom they wait for. */
static void read_more_of_cohorts(struct choice *choice)
{
    const struct crowd *crowd = choice->crowd;
    const size_t ranks = crowd->cohort_by_rank.count;
    uint32_t *counts = allocate(crowd->cohorts.count * sizeof *counts);
    for (int rank = 0; (size_t)rank < ranks && choice->read.count < MOST_COHORTS_READ; rank++) {
        const struct cohort *cohort = crowd_cohort(crowd, rank);
        if (cohort && (counts[cohort - crowd->cohorts.items]++ < READ_OF_A_COHORT ||
                       (cohort->size <= SMALL_COHORT && 2 * cohort->size < ranks)))
            read_rank(choice, rank);
    }
}

/* All of them, or there is no proof anyway. */
static void read_those_not_held(struct choice *choice)
{
    const struct crowd *crowd = choice->crowd;
    uint64_t count = 0;
    list_each (cohort, crowd->cohorts)
        count += is_held(cohort) ? 0 : cohort->size;
    for (int rank = 0; count < MOST_DUMPS_READ && (size_t)rank < crowd->cohort_by_rank.count;
         rank++)
        if (crowd_cohort(crowd, rank) && !is_held(crowd_cohort(crowd, rank)))
            read_rank(choice, rank);
}

bool read_telling_ranks(struct job *job, double deadline)
{
    struct choice choice = {.crowd = job->crowd, .deadline = deadline, .scratch = heap_new()};
    read_first_of_cohorts(&choice);
    for (size_t i = choice.batch.ranks.count; i-- > 0;)
        list_add(choice.owing, choice.batch.ranks.items[i]);
    read_failing_nodes(&choice);
    follow_debts(&choice);
    read_more_of_cohorts(&choice);
    read_those_not_held(&choice);
    follow_all(&choice);
    heap_free(choice.scratch);

    list_each (rank, choice.batch.ranks)
        list_add(job->ranks, *rank);
    job_note_problems(job, &choice.batch);
    job_settle(job);
    return !choice.has_left_out && job->ranks.count == choice.batch.ranks.count;
}
