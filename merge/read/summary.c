#include "merge/read/summary.h"

#include <string.h>

#include "merge/read/digest.h"
#include "merge/read/relocate.h"

/* The call that it is in can be older than the last few, if a callback has made those. */
static void keep_last_calls(struct thread_dump *thread)
{
    size_t dropped = thread->calls.count > SUMMARY_CALLS ? thread->calls.count - SUMMARY_CALLS : 0;
    uint64_t current = thread->state.current - 1 - thread->first_call;
    if (thread->state.current && current < dropped)
        dropped = current;
    if (dropped == 0)
        return;
    thread->calls.items += dropped;
    thread->calls.count -= dropped;
    thread->first_call += dropped;
}

void summary_make(struct rank_dump *rank)
{
    relocate_code(rank);
    relocate_stacks(rank);
    rank->digest = (struct digest *)rank_digest(rank);
    list_each (thread, rank->threads)
        keep_last_calls(thread);
}

enum { OWN = false, SHAREABLE = true };

#define MOVE(list, is_shareable)                                                           \
    ((list).capacity = (list).count,                                                       \
     (list).items = (list).count ? move((list).items, (list).count * sizeof *(list).items, \
                                        is_shareable, context)                             \
                                 : NULL)

void summary_move(struct rank_dump *summary, piece_mover *move, void *context)
{
    MOVE(summary->strings, SHAREABLE);
    MOVE(summary->modules, SHAREABLE);
    MOVE(summary->requests, OWN);
    MOVE(summary->misuses, SHAREABLE);
    MOVE(summary->scope_callers, SHAREABLE);
    MOVE(summary->referents.scopes, OWN);
    MOVE(summary->referents.comms, OWN);
    MOVE(summary->threads, OWN);
    list_each (thread, summary->threads) {
        thread->rank = summary;
        MOVE(thread->locks, OWN);
        MOVE(thread->calls, OWN);
        MOVE(thread->traffic, OWN);
        MOVE(thread->frames, SHAREABLE);
        MOVE(thread->throw_frames, SHAREABLE);
    }
    struct digest *digest = summary->digest = move(summary->digest, sizeof *digest, OWN, context);
    MOVE(digest->sends, SHAREABLE);
    MOVE(digest->callers, SHAREABLE);
    MOVE(digest->series, OWN);
    list_each (series, digest->series)
        MOVE(series->collectives, SHAREABLE);
}

void *shelf_share(struct shelf *shelf, const void *bytes, size_t size)
{
    void **known = map_place(&shelf->pieces, hash_bytes(0, bytes, size), size);
    if (!*known || memcmp(*known, bytes, size) != 0)
        *known = duplicate(bytes, size);
    return *known;
}

static void *copy_piece(void *piece, size_t size, bool is_shareable, void *shelf)
{
    return is_shareable ? shelf_share(shelf, piece, size) : duplicate(piece, size);
}

struct rank_dump *shelf_keep(struct shelf *shelf, const struct rank_dump *summary)
{
    struct rank_dump *copy = duplicate(summary, sizeof *summary);
    summary_move(copy, copy_piece, shelf);
    return copy;
}
