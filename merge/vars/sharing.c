#include "merge/vars/sharing.h"

#include <string.h>

#include "merge/symbolize/symbolize.h"

enum { RED_ZONE = 128 };

/* The top of the frames that the region's or task's body has made; 0 for a frame outside all. */
static uint64_t top_of_body(const struct seen_variable *sighting)
{
    list_each (frame, sighting->thread->frames)
        if (sighting->frame && frame->sp > sighting->sp &&
            library_at(sighting->thread->rank, frame->pc) == LIBRARY_OPENMP)
            return frame->sp;
    return 0;
}

static bool is_on_a_stack(const struct rank_dump *rank, uint64_t address)
{
    list_each (thread, rank->threads)
        if (thread->state.life == THREAD_ALIVE && address >= thread->state.stack_low &&
            address < thread->state.stack_high)
            return true;
    return false;
}

static bool is_seen_by_another(const struct seen_variable *sighting, const sighting_list *all)
{
    list_each (other, *all)
        if (other != sighting && sighting->address && other->address == sighting->address)
            return true;
    return false;
}

static bool differs_from_another(const struct seen_variable *sighting, const sighting_list *all)
{
    list_each (other, *all)
        if (sighting->state == VALUE_KNOWN && other->state == VALUE_KNOWN && other->frame &&
            strcmp(other->frame->function, sighting->frame->function) == 0 &&
            strcmp(other->value, sighting->value) != 0)
            return true;
    return false;
}

static enum sharing sharing_of(const struct seen_variable *sighting, const sighting_list *all)
{
    const struct rank_dump *rank = sighting->thread->rank;
    uint64_t address = sighting->address;
    if (sighting->is_thread_local)
        return SHARING_THREADPRIVATE;
    if (is_seen_by_another(sighting, all) || (address && rank_module(rank, address)))
        return SHARING_SHARED;
    uint64_t top = top_of_body(sighting);
    if (!top)
        return SHARING_UNKNOWN;
    bool differs = differs_from_another(sighting, all);
    /* A register may as well hold a shared variable's value, or one that is passed by reference. */
    if (!address)
        return differs ? SHARING_PRIVATE : SHARING_UNKNOWN;
    if (address + RED_ZONE < sighting->sp || address >= top)
        return is_on_a_stack(rank, address) ? SHARING_SHARED : SHARING_UNKNOWN;
    if (differs || sighting->to_openers == SAMENESS_NONE)
        return SHARING_PRIVATE;
    return sighting->to_openers == SAMENESS_FULL ? SHARING_COPY : SHARING_UNKNOWN;
}

void sharing_judge(sighting_list *sightings)
{
    list_each (sighting, *sightings)
        sighting->sharing = sharing_of(sighting, sightings);
}
