#include "rank/stack.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "rank/maps.h"
#include "rank/system.h"

enum { PAGES_PER_LOOK = 1024, HUGE_PAGE_BYTES = 2 << 20 };

void stack_find_of(pthread_t handle, struct thread_state *state)
{
    pthread_attr_t attributes;
    if (pthread_getattr_np(handle, &attributes) != 0)
        return;
    void *low;
    size_t size;
    if (pthread_attr_getstack(&attributes, &low, &size) == 0) {
        state->stack_low = (uintptr_t)low;
        state->stack_high = (uintptr_t)low + size;
    }
    pthread_attr_destroy(&attributes);
}

struct search {
    uintptr_t inside;
    struct thread_state *state;
};

static bool take_if_it_holds(const struct mapping *mapping, void *context)
{
    struct search *search = context;
    if (search->inside < mapping->start || search->inside >= mapping->end)
        return true;
    search->state->stack_low = mapping->start;
    search->state->stack_high = mapping->end;
    return false;
}

/* The program may raise the limit at any time. stack_low is 0 for an unlimited stack. */
static void follow_limit(struct thread_state *state)
{
    struct rlimit limit;
    getrlimit(RLIMIT_STACK, &limit);
    state->stack_low = limit.rlim_cur < state->stack_high ? state->stack_high - limit.rlim_cur : 0;
}

void stack_find_own(struct thread_state *state)
{
    /* Not by our own frame, which may be on a signal stack: the kernel puts these bytes on the
     * main thread's stack, and glibc puts any other thread's descriptor at the top of its own. */
    bool is_main = state->role == ROLE_MAIN;
    struct search search = {is_main ? getauxval(AT_RANDOM) : (uintptr_t)pthread_self(), state};
    maps_each(take_if_it_holds, &search);
    if (is_main)
        follow_limit(state);
    else if (state->stack_high)
        state->stack_high = min_u64(state->stack_high, page_ceiling(search.inside + 1));
}

static bool is_mapped(uintptr_t low, uintptr_t high)
{
    return syscall(SYS_msync, low, high - low, MS_ASYNC) == 0;
}

/* The main thread's stack is mapped only as far as it has grown, with a gap below. */
static uintptr_t lowest_mapped(uintptr_t limit, uintptr_t known)
{
    for (uintptr_t step = PAGE_BYTES; step >= PAGE_BYTES;) {
        if (known - limit >= step && is_mapped(known - step, known)) {
            known -= step;
            step *= 2;
        } else {
            step /= 2;
        }
    }
    return known;
}

static uintptr_t lowest_resident(uintptr_t low, uintptr_t high)
{
    unsigned char resident[PAGES_PER_LOOK];
    while (low < high) {
        size_t pages = min_u64(PAGES_PER_LOOK, (high - low) / PAGE_BYTES);
        if (mincore((void *)low, pages * PAGE_BYTES, resident) != 0)
            break;
        for (size_t i = 0; i < pages; i++)
            if (resident[i] & 1)
                return low + i * PAGE_BYTES;
        low += pages * PAGE_BYTES;
    }
    return high;
}

/* One touch makes a whole huge page resident, so there the contents must tell. */
static uintptr_t skip_untouched(uintptr_t low, uintptr_t high)
{
    static const char zeros[512];
    char bytes[sizeof zeros];
    for (uintptr_t at = low; at < min_u64(high, low + HUGE_PAGE_BYTES); at += sizeof bytes)
        if (!memory_read(bytes, at, sizeof bytes) || memcmp(bytes, zeros, sizeof bytes) != 0)
            return page_floor(at);
    return min_u64(high, low + HUGE_PAGE_BYTES);
}

void stack_measure(struct thread_state *state)
{
    if (state->stack_high == 0)
        return;
    if (state->role == ROLE_MAIN)
        follow_limit(state);
    uint64_t used = LOAD(state->stack_used);
    uintptr_t mark = page_floor(state->stack_high - used);
    uintptr_t low = page_ceiling(state->stack_low);
    if (low >= mark)
        return;
    if (state->role == ROLE_MAIN)
        low = lowest_mapped(low, mark);
    uintptr_t deepest = lowest_resident(low, mark);
    if (deepest < mark && deepest % HUGE_PAGE_BYTES == 0)
        deepest = skip_untouched(deepest, mark);
    if (deepest < mark)
        REPLACE(state->stack_used, used, state->stack_high - deepest);
}
