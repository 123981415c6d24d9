#include "merge/fold/memberships.h"

#include "merge/read/digest.h"

enum { MOST_MEMBERSHIPS = 1 << 22 };

void memberships_add(struct memberships *memberships, struct membership membership)
{
    if (memberships->all.count == MOST_MEMBERSHIPS)
        return;
    void **position = map_place(&memberships->latest, membership.identity, 0);
    struct membership *latest = *position ? &memberships->all.items[(size_t)*position - 1] : NULL;
    if (latest && latest->collectives == membership.collectives &&
        latest->ranks.last + 1 == membership.ranks.first) {
        latest->ranks.last = membership.ranks.last;
        latest->is_waiting |= membership.is_waiting;
        return;
    }
    list_add(memberships->all, membership);
    *position = (void *)memberships->all.count;
}

static bool waits_on(const struct rank_dump *rank, const struct comm *comm)
{
    list_each (series, rank->digest->series)
        if (series->comm == comm->serial && list_last(series->collectives)->is_open)
            return true;
    return false;
}

void memberships_add_rank(struct memberships *memberships, const struct rank_dump *rank,
                          bool may_wait)
{
    const int number = rank->process.rank;
    list_each (comm, rank->referents.comms)
        if (comm->identity != UNKNOWN_IDENTITY && comm->size > 1 &&
            comm->size != (uint32_t)rank->process.size)
            memberships_add(memberships, (struct membership){comm->identity,
                                                             comm->collectives,
                                                             may_wait && waits_on(rank, comm),
                                                             {number, number}});
}

struct rank_set memberships_awaited(const struct memberships *memberships)
{
    struct map furthest = {0}; /* the last collective that is waited in, by identity */
    list_each (each, memberships->all) {
        if (each->is_waiting &&
            each->collectives > (uintptr_t)map_get(&furthest, each->identity, 0))
            *map_place(&furthest, each->identity, 0) = (void *)(uintptr_t)each->collectives;
    }
    struct rank_set awaited = {0};
    list_each (each, memberships->all)
        if (each->collectives < (uintptr_t)map_get(&furthest, each->identity, 0))
            list_add(awaited.ranges, each->ranks);
    rank_set_settle(&awaited);
    return awaited;
}
