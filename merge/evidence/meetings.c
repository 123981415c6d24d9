#include "merge/evidence/meetings.h"

#include "merge/read/crowd.h"
#include "merge/read/twins.h"

/* Kinds of shared node, in the high half of their key. */
#define STATE_KEY ((uint64_t)1 << 32)
#define ANY_PEER_KEY ((uint64_t)2 << 32)
#define ROUND_KEY ((uint64_t)1 << 63)

/* One of them is as good as all for the graph; the sets in `job` name the rest. */
enum { ABSENT_RANGES_LINKED = 64 };

static void index_members(struct waits *waits, bool of_lone_ones)
{
    list_each (rank, waits->job->ranks) {
        list_each (comm, (*rank)->referents.comms) {
            if ((comm->size == 1 && comm->identity > WORLD_IDENTITY) != of_lone_ones)
                continue;
            void **list = map_place(&waits->members, comm->identity, 0);
            if (!*list)
                *list = NEW(member_list);
            list_add(*(member_list *)*list,
                     {*rank, comm, (*rank)->process.rank, comm->collectives});
        }
    }
}

/* Every rank has a communicator of its own, in which hardly any waits. */
static const member_list *held_members_of(struct waits *waits, uint64_t identity)
{
    static const member_list nobody;
    if (!waits->has_members)
        index_members(waits, false);
    waits->has_members = true;
    if (!waits->has_lone_members && !map_get(&waits->members, identity, 0)) {
        index_members(waits, true);
        waits->has_lone_members = true;
    }
    const member_list *members = map_get(&waits->members, identity, 0);
    return members ? members : &nobody;
}

const member_list *members_of(struct waits *waits, uint64_t identity)
{
    if (unread_attendance(waits->job, identity, 0).entered)
        job_want_twins(waits->job);
    return held_members_of(waits, identity);
}

static void need_undumped(struct waits *waits, struct node *node, const struct rank_set *ranks)
{
    for (size_t i = 0; i < ranks->ranges.count && i < ABSENT_RANGES_LINKED; i++)
        node_needs(&waits->graph, node, waits_rank_node(waits, ranks->ranges.items[i].first));
}

/* Twins stand alike in such a one; in any other, they need not even be members. */
static bool is_of_all_ranks(const struct waits *waits, const struct meeting *meeting)
{
    return meeting->size == (uint32_t)waits->job->size;
}

static void note_absent(struct waits *waits, struct meeting *meeting, int rank)
{
    meeting->absent_count += !rank_set_has(&meeting->absent, rank);
    rank_set_add(&meeting->absent, rank);
    if (is_of_all_ranks(waits, meeting))
        rank_set_add_all(&meeting->absent, twins_of(waits->job, rank));
    node_needs(&waits->graph, meeting->node, waits_rank_node(waits, rank));
}

/* Returns how many they are. Without an absent member that was read, the meeting counts as moving.
 */
static uint32_t count_unread(const struct waits *waits, struct meeting *meeting, uint64_t identity,
                             uint32_t number)
{
    struct attendance unread = unread_attendance(waits->job, identity, number);
    meeting->entered += unread.entered;
    meeting->absent_count += unread.absent;
    if (unread.absent && !is_of_all_ranks(waits, meeting))
        job_want_twins(waits->job);
    return unread.entered + unread.absent;
}

static bool find_or_add(struct waits *waits, uint64_t identity, uint64_t key,
                        struct meeting **meeting)
{
    void **place = map_place(&waits->meetings, identity, key);
    bool found = *place != NULL;
    if (!found)
        *place = NEW(struct meeting);
    *meeting = *place;
    if (!found)
        **meeting = (struct meeting){.node = graph_add(&waits->graph, true), .identity = identity};
    return found;
}

static bool is_mismatched(const struct waits *waits, uint64_t identity, uint32_t number)
{
    const struct mismatch *mismatch = map_get(&waits->mismatch_on, identity, 0);
    return mismatch &&
           (mismatch->number == number || (mismatch->number < number && !mismatch->only_operation));
}

struct meeting *meeting_of_collective(struct waits *waits, const struct comm *comm, uint32_t number)
{
    struct meeting *meeting;
    if (find_or_add(waits, comm->identity, number, &meeting))
        return meeting;
    meeting->size = comm->size;
    const member_list *members = held_members_of(waits, comm->identity);
    list_each (member, *members) {
        /* A stopped rank holds up a collective whether or not it has entered. */
        if (member->collectives < number)
            note_absent(waits, meeting, member->number);
        else if (rank_set_has(&waits->job->record_only, member->number) &&
                 waits_rank_node(waits, member->number)->moves)
            node_needs(&waits->graph, meeting->node, waits_rank_node(waits, member->number));
        meeting->entered += member->collectives >= number;
    }
    if (members->count + count_unread(waits, meeting, comm->identity, number) < comm->size) {
        need_undumped(waits, meeting->node, &waits->job->missing);
        need_undumped(waits, meeting->node, &waits->job->damaged);
    }
    if (comm->identity == WORLD_IDENTITY && meeting->node->need_count == 0)
        need_undumped(waits, meeting->node, &waits->job->finished);
    meeting->node->moves =
        meeting->node->need_count == 0 && !is_mismatched(waits, comm->identity, number);
    return meeting;
}

/* One that has freed its request may have started it before. */
static bool is_behind(const struct member *member, const struct request *request)
{
    list_each (own, member->rank->collective_starts)
        if (own->comm == member->comm->serial && own->number == request->number)
            return (int32_t)(own->starts - request->starts) < 0;
    return member->collectives < request->number;
}

struct meeting *meeting_of_round(struct waits *waits, const struct comm *comm,
                                 const struct request *request)
{
    struct meeting *meeting;
    if (find_or_add(waits, comm->identity,
                    ROUND_KEY | (uint64_t)request->number << 32 | request->starts, &meeting))
        return meeting;
    meeting->size = comm->size;
    const member_list *members = members_of(waits, comm->identity);
    list_each (member, *members) {
        int rank = member->number;
        bool is_absent = is_behind(member, request);
        if (is_absent)
            note_absent(waits, meeting, rank);
        else if (rank_set_has(&waits->job->record_only, member->number) &&
                 waits_rank_node(waits, rank)->moves)
            node_needs(&waits->graph, meeting->node, waits_rank_node(waits, rank));
        meeting->entered += !is_absent;
    }
    if (members->count < comm->size) {
        need_undumped(waits, meeting->node, &waits->job->missing);
        need_undumped(waits, meeting->node, &waits->job->damaged);
    }
    meeting->node->moves = meeting->node->need_count == 0;
    return meeting;
}

bool somebody_waits_in(const struct waits *waits, uint64_t identity, uint32_t number)
{
    return map_get(&waits->meetings, identity, number) != NULL;
}

struct meeting *meeting_of_state(struct waits *waits, enum mpi_state state)
{
    struct meeting *meeting;
    if (find_or_add(waits, WORLD_IDENTITY, STATE_KEY | state, &meeting))
        return meeting;
    meeting->size = (uint32_t)waits->job->size;
    meeting->entered = (uint32_t)rank_set_count(&waits->job->finished);
    list_each (rank, waits->job->ranks) {
        if ((*rank)->process.mpi_state < state)
            note_absent(waits, meeting, (*rank)->process.rank);
        else
            meeting->entered++;
    }
    count_unread(waits, meeting, STANDING_OF_STATES, state);
    need_undumped(waits, meeting->node, &waits->job->missing);
    meeting->node->moves = meeting->node->need_count == 0;
    return meeting;
}

struct node *any_peer_of(struct waits *waits, const struct comm *comm)
{
    struct meeting *shared;
    if (find_or_add(waits, comm->identity, ANY_PEER_KEY | comm->side, &shared))
        return shared->node;
    shared->node->needs_all = false;
    const uint32_t mute = unread_that_cannot_send(waits->job, comm->identity);
    const member_list *members = (mute ? held_members_of : members_of)(waits, comm->identity);
    list_each (member, *members)
        if (comm->kind != COMM_INTER || member->comm->side != comm->side)
            node_needs(&waits->graph, shared->node, waits_rank_node(waits, member->number));
    /* The others are missing, or belong to another job. */
    if (members->count + mute + rank_set_count(&waits->job->finished) < comm->size) {
        need_undumped(waits, shared->node, &waits->job->missing);
        need_undumped(waits, shared->node, &waits->job->damaged);
        shared->node->moves =
            waits->job->missing.ranges.count == 0 && waits->job->damaged.ranges.count == 0;
    }
    return shared->node;
}
