#include "merge/fold/variants.h"

#include <stdlib.h>

#include "merge/evidence/mismatches.h"
#include "merge/read/digest.h"

void variants_add(struct variants *variants, struct variant variant)
{
    if (map_add_key(&variants->known, variant.identity,
                    hash_number(variant.call, (uint64_t)variant.number << 1 | variant.is_open)))
        list_add(variants->all, variant);
}

/* The two groups of an intercommunicator differ in their arguments. */
static uint64_t hash_call(const struct past_collective *call, const struct comm *comm)
{
    const uint64_t parts[] = {call->id, (uint32_t)call->root, call->op, call->bytes};
    return hash_bytes(0, parts, comm->kind == COMM_INTER ? sizeof *parts : sizeof parts);
}

void variants_add_rank(struct variants *variants, const struct rank_dump *rank, struct map *seen)
{
    if (!counts_collectives_reliably(rank))
        return;
    list_each (series, rank->digest->series) {
        const struct comm *comm = rank_comm(rank, series->comm);
        if (!comm || comm->identity == UNKNOWN_IDENTITY || comm->size == 1 ||
            !map_add_key(seen, comm->identity, (uintptr_t)series->collectives.items))
            continue;
        list_each (call, series->collectives)
            variants_add(variants,
                         (struct variant){comm->identity, hash_call(call, comm), call->number,
                                          call->is_open, rank->process.rank});
    }
}

static int by_collective(const void *left, const void *right)
{
    const struct variant *a = left;
    const struct variant *b = right;
    return a->identity != b->identity ? COMPARE(a->identity, b->identity)
                                      : COMPARE(a->number, b->number);
}

void variants_find_dissent(struct variants *variants, struct rank_set *ranks)
{
    list_sort(variants->all, by_collective);
    const struct variant *all = variants->all.items;
    for (size_t first = 0, end; first < variants->all.count; first = end) {
        bool differ = false;
        for (end = first; end < variants->all.count && !by_collective(&all[first], &all[end]);
             end++)
            differ |= all[end].call != all[first].call;
        for (size_t i = first; differ && i < end; i++)
            rank_set_add(ranks, all[i].example);
    }
}
