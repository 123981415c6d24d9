#include "merge/fold/twin_key.h"

#include "merge/evidence/endings.h"
#include "merge/evidence/last_words.h"
#include "merge/evidence/stack_use.h"
#include "merge/link/threads.h"
#include "merge/nodes/summarize.h"
#include "merge/read/traits.h"

enum outlook outlook_of(const struct rank_dump *rank)
{
    if (rank->origin.trigger == TRIGGER_HANG)
        return OUTLOOK_HANG;
    return rank->origin.trigger != TRIGGER_FAILURE || rank->cause.kind == CAUSE_TERMINATED ||
                   rank->process.asked_to_end
               ? OUTLOOK_INTERRUPTION
               : OUTLOOK_FAILURE;
}

static bool is_unique(const struct rank_dump *rank)
{
    /* Rules look at the details of any other trait, rank by rank. */
    const uint32_t common = TRAIT_ENDING | TRAIT_BLINDNESS | TRAIT_OUTPUT | TRAIT_SPLIT_TEAM;
    if ((~rank->lacks & ~common) || !rank->whole || rank->record_is_damaged ||
        rank->attachments.count || rank->lone_world.count)
        return true;
    list_each (thread, rank->threads)
        if (stack_use_of(thread).critical)
            return true;
    return false;
}

static uint64_t hash_start(const struct rank_dump *rank)
{
    const struct process *process = &rank->process;
    const uint64_t parts[] = {(uint32_t)process->size, process->gaps, process->blind_spots,
                              process->openmp,         rank->lacks,   has_printed_alarm(rank),
                              rank->pace.began != 0};
    uint64_t hash = hash_bytes(0, parts, sizeof parts);
    hash = hash_bytes(hash, rank->provenance.items, rank->provenance.count);
    return hash_text(hash_text(hash, rank_string(rank, process->program)),
                     why_ancestry_is_missing(rank));
}

static uint64_t hash_stacks(uint64_t hash, const struct rank_dump *rank)
{
    list_each (thread, rank->threads) {
        int number = thread_number(thread);
        hash = hash_number(hash_number(hash, stack_kind_of(thread)),
                           number >= 0 ? (uint64_t)number : ~(uint64_t)thread->state.id);
    }
    return hash;
}

/* Culprits are told apart by this much. */
static uint64_t hash_failed_threads(uint64_t hash, const struct rank_dump *rank,
                                    struct census_taker *taker)
{
    list_each (thread, rank->threads) {
        bool is_cause = rank->cause.kind != CAUSE_NONE && rank->cause.kind != CAUSE_TERMINATED &&
                        rank->cause.thread == thread->state.id;
        if (!is_cause && !thread->state.failed)
            continue;
        const uint64_t parts[] = {census_look_at(taker, thread, VIEW_USER)->id,
                                  census_look_at(taker, thread, VIEW_MACHINE)->id,
                                  thread->state.wait, (uint32_t)thread->state.failed, is_cause};
        hash = hash_bytes(hash, parts, sizeof parts);
    }
    return hash;
}

/* So that a collective of all ranks knows which twins it lacks. */
static uint64_t hash_standings(uint64_t hash, const struct rank_dump *rank)
{
    list_each (comm, rank->referents.comms)
        if (comm->size == (uint32_t)rank->process.size)
            hash += hash_number(hash_number(0, comm->identity), comm->collectives);
    return hash;
}

/* The rules for OpenMP must see a rank whose other threads are stuck in some other way. */
static uint64_t hash_waits(uint64_t hash, const struct rank_dump *rank)
{
    uint64_t waits = 0;
    bool holds_locks = false;
    list_each (thread, rank->threads) {
        waits |= 1ULL << thread->state.wait % 64;
        holds_locks |= thread->locks.count > 0;
    }
    return hash_number(hash_number(hash, waits), holds_locks);
}

struct rank_gist twin_gist_of(const struct rank_dump *rank, enum outlook outlook,
                              struct census_taker *taker)
{
    const int number = rank->process.rank;
    if (is_unique(rank))
        return unique_gist(number);
    const uint64_t hash = hash_failed_threads(hash_stacks(hash_start(rank), rank), rank, taker);
    struct rank_gist gist = outlook == OUTLOOK_FAILURE ? (struct rank_gist){0} : rank_gist_of(rank);
    /* Where such a rank stands is only counted, by the census. */
    if (outlook == OUTLOOK_FAILURE ||
        (outlook == OUTLOOK_INTERRUPTION && (gist.flags & GIST_IS_FREE)))
        return (struct rank_gist){.rank = number,
                                  .flags = reported_its_end(rank) ? GIST_FAILED : 0,
                                  .place = hash_number(hash, rank_ending_hash(rank)),
                                  .since_ns = rank->cause.wall_ns};
    /* Of the others, only one that a collective holds has no part of its own. */
    if (!(gist.flags & GIST_IS_HELD) || !(rank->lacks & TRAIT_SPLIT_TEAM))
        return unique_gist(number);
    gist.place = hash_waits(hash_standings(hash_number(hash, gist.place), rank), rank);
    return gist;
}
