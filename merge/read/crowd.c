#include "merge/read/crowd.h"

#include "merge/util/words.h"

/* Past the first limit, only the place tells cohorts apart. Past the second, only how they ended.
 */
enum { MOST_EXACT_COHORTS = 1 << 12, MOST_COARSE_COHORTS = 1 << 12 };
enum { MOST_STANDINGS = 1 << 17, MOST_STANDINGS_OF_ONE = 256, ROOMY = 8 };

static const struct rank_set nobody;

static size_t limit_in(const struct crowd *crowd, size_t limit)
{
    return crowd->is_roomy ? ROOMY * limit : limit;
}

static size_t cohort_for(struct crowd *crowd, struct rank_gist gist)
{
    const uint32_t endings = GIST_FAILED | GIST_ABSENT;
    uint64_t place = hash_number(gist.place, gist.flags & ~(GIST_HAS_SENDS | GIST_IS_FREE));
    uint64_t behaviour = hash_number(hash_number(gist.behaviour, gist.identity), gist.number);
    void *position = map_get(&crowd->cohort_positions, place, behaviour);
    if (position)
        return (size_t)position;
    if (crowd->cohorts.count >= limit_in(crowd, MOST_EXACT_COHORTS)) {
        crowd->is_coarse = true;
        gist.flags &= ~(GIST_MEETS | GIST_IS_HELD);
        behaviour = gist.identity = gist.number = 0;
    }
    if (crowd->cohorts.count >= limit_in(crowd, MOST_EXACT_COHORTS) + MOST_COARSE_COHORTS) {
        place = gist.flags &= endings;
        gist.place = 0;
    }
    void **known = map_place(&crowd->cohort_positions, place, behaviour);
    if (!*known) {
        list_add(crowd->cohorts, {.first = gist});
        *known = (void *)crowd->cohorts.count;
    }
    return (size_t)*known;
}

static void add_gist(struct crowd *crowd, const struct rank_gist *gist)
{
    if (gist->rank < 0 || gist->rank >= MOST_RANKS || crowd_cohort(crowd, gist->rank)) {
        crowd->has_gaps = true;
        return;
    }
    while (crowd->cohort_by_rank.count <= (size_t)gist->rank) {
        list_add(crowd->cohort_by_rank, 0);
        list_add(crowd->folder_by_rank, 0);
    }
    crowd->cohort_by_rank.items[gist->rank] = (uint16_t)cohort_for(crowd, *gist);
    crowd->folder_by_rank.items[gist->rank] = (uint32_t)crowd->folders.count;
    struct cohort *cohort = crowd_cohort(crowd, gist->rank);
    cohort->size++;
    cohort->has_sends |= gist->flags & GIST_HAS_SENDS;
    if (gist->still_ns > cohort->latest_still_ns)
        cohort->latest_still_ns = gist->still_ns;
    if (gist->since_ns < cohort->first.since_ns ||
        (gist->since_ns == cohort->first.since_ns && gist->rank < cohort->first.rank)) {
        cohort->first.rank = gist->rank;
        cohort->first.since_ns = gist->since_ns;
    }
    if (!crowd->earliest_dump_ns || gist->dump_ns < crowd->earliest_dump_ns)
        crowd->earliest_dump_ns = gist->dump_ns;
}

standing_list crowd_standings(const struct crowd *crowd, uint64_t identity)
{
    const standing_list *list = map_get(&crowd->standings, identity, 0);
    return list ? *list : (standing_list){0};
}

static struct standing *known_like(const struct crowd *crowd, const struct standing *standing)
{
    standing_list list = crowd_standings(crowd, standing->identity);
    list_each (known, list)
        if (known->collectives == standing->collectives)
            return known;
    return NULL;
}

static void add_standing(struct crowd *crowd, const struct standing *standing)
{
    struct standing *known = known_like(crowd, standing);
    if (known) {
        known->members += standing->members;
    } else if (crowd->standing_count == limit_in(crowd, MOST_STANDINGS) ||
               crowd_standings(crowd, standing->identity).count == MOST_STANDINGS_OF_ONE) {
        crowd->has_gaps = true;
    } else {
        void **list = map_place(&crowd->standings, standing->identity, 0);
        *list = *list ? *list : NEW(standing_list);
        list_add(*(standing_list *)*list, *standing);
        crowd->standing_count++;
    }
}

void crowd_add_node(struct crowd *crowd, const char *folder, const struct node_summary *summary)
{
    list_add(crowd->folders, folder);
    list_each (gist, summary->gists)
        add_gist(crowd, gist);
    list_each (standing, summary->standings)
        add_standing(crowd, standing);
}

standing_list standings_of(const struct rank_dump *rank)
{
    standing_list list = {0};
    int own = rank->process.rank;
    list_add(list, {STANDING_OF_STATES, rank->process.mpi_state, 1, own});
    list_each (comm, rank->referents.comms)
        if (comm->identity != UNKNOWN_IDENTITY && comm->size > 1)
            list_add(list, {comm->identity, comm->collectives, 1, own});
    return list;
}

void crowd_settle(struct crowd *crowd, const struct job *job)
{
    list_each (rank, job->ranks) {
        standing_list own = standings_of(*rank);
        list_each (standing, own) {
            struct standing *known = known_like(crowd, standing);
            if (known && known->members)
                known->members--;
        }
    }
    for (int rank = 0; (size_t)rank < crowd->cohort_by_rank.count; rank++) {
        struct cohort *cohort = crowd_cohort(crowd, rank);
        if (!cohort || job_rank(job, rank))
            continue;
        rank_set_add(&cohort->unread, rank);
        rank_set_add(&crowd->unread, rank);
        if (cohort->first.flags & GIST_WAITS)
            rank_set_add(&crowd->unread_waiting, rank);
        crowd->has_unread_sends |= cohort->has_sends;
    }
}

struct cohort *crowd_cohort(const struct crowd *crowd, int rank)
{
    size_t position =
        (size_t)rank < crowd->cohort_by_rank.count ? crowd->cohort_by_rank.items[rank] : 0;
    return position ? &crowd->cohorts.items[position - 1] : NULL;
}

const char *crowd_folder(const struct crowd *crowd, int rank)
{
    return crowd_cohort(crowd, rank) ? crowd->folders.items[crowd->folder_by_rank.items[rank] - 1]
                                     : NULL;
}

const char *crowd_path(const struct crowd *crowd, int rank)
{
    return words("%s/rank.%d" DUMP_SUFFIX, crowd_folder(crowd, rank), rank);
}

struct rank_set crowd_ranks(const struct crowd *crowd)
{
    struct rank_set ranks = {0};
    for (int rank = 0; (size_t)rank < crowd->cohort_by_rank.count; rank++)
        if (crowd_cohort(crowd, rank))
            rank_set_add(&ranks, rank);
    return ranks;
}

struct attendance unread_attendance(const struct job *job, uint64_t identity, uint32_t number)
{
    struct attendance attendance = {0};
    standing_list list = job->crowd ? crowd_standings(job->crowd, identity) : (standing_list){0};
    list_each (standing, list)
        *(standing->collectives < number ? &attendance.absent : &attendance.entered) +=
            standing->members;
    return attendance;
}

static bool is_member(const struct rank_dump *rank, uint64_t identity)
{
    list_each (comm, rank->referents.comms)
        if (comm->identity == identity)
            return comm->kind != COMM_INTER;
    return false;
}

uint32_t unread_that_cannot_send(const struct job *job, uint64_t identity)
{
    const struct crowd *crowd = job->crowd;
    if (!crowd || crowd->has_loose_ends || crowd->has_unread_sends)
        return 0;
    /* The graph has only the members that were read, and these must speak for all. */
    list_each (cohort, crowd->cohorts)
        if (cohort->unread.ranges.count && !is_member(job_rank(job, cohort->first.rank), identity))
            return 0;
    return unread_attendance(job, identity, 0).entered;
}

const struct rank_set *unread_behind(const struct job *job, int rank)
{
    const struct cohort *cohort = job->crowd ? crowd_cohort(job->crowd, rank) : NULL;
    return cohort && cohort->first.rank == rank ? &cohort->unread : &nobody;
}

const struct rank_set *unread_alike_in(const struct job *job, int rank, uint64_t identity,
                                       uint32_t number)
{
    const struct cohort *cohort = job->crowd ? crowd_cohort(job->crowd, rank) : NULL;
    return cohort && cohort->first.identity == identity &&
                   cohort->first.number - number < GIST_COLLECTIVES
               ? unread_behind(job, rank)
               : &nobody;
}
