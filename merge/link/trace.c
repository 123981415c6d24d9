#include "merge/link/trace.h"

#include <string.h>

#include "format/calls.h"
#include "merge/link/threads.h"
#include "merge/symbolize/symbolize.h"
#include "merge/util/map.h"

struct ancestry ancestry_of(const struct rank_dump *rank, const struct referents *referents,
                            uint32_t scope_index, int thread_num)
{
    struct ancestry ancestry = {0};
    LIST(int) inside_out = {0};
    int number = thread_num;
    for (const struct scope *scope = referents_scope(referents, scope_index);
         scope && ancestry.links.count < LONGEST_ANCESTRY &&
         ancestry.links.count < referents->scopes.count;
         scope = referents_scope(referents, scope->parent)) {
        list_add(ancestry.links, {.scope = *scope, .site = symbolize_construct(rank, scope)});
        if (scope->kind == SCOPE_PARALLEL) {
            list_add(inside_out, number);
            number = scope->thread_num;
        }
    }
    for (size_t i = inside_out.count; i-- > 0;)
        list_add(ancestry.thread_path, inside_out.items[i]);
    return ancestry;
}

static const struct place *physical(const struct place *place)
{
    while (place->caller)
        place = place->caller;
    return place;
}

/* clang's code calls the body of an if(0) construct itself, after the runtime has returned, so
 * the address that the runtime's callback noted lies somewhere among the body's frames. */
static size_t past_outlined_body(const struct rank_dump *rank, const frame_list *frames,
                                 size_t from)
{
    for (size_t i = from ? from - 1 : 0; i < frames->count; i++)
        if (place_is_outlined(physical(symbolize_frame(rank, &frames->items[i]))))
            return i + 1;
    return frames->count;
}

/* The index of the first frame that is older than `scope`; all, if it began on another thread. */
static size_t end_of_scope(const struct thread_dump *thread, const frame_list *frames,
                           const struct scope *scope)
{
    if (!scope || scope->state != SCOPE_RUNNING || scope->runner != thread->state.id)
        return frames->count;
    /* From the outside, since a signal handler's frames are on another stack. */
    size_t end = frames->count;
    while (end > 0 && frames->items[end - 1].sp >= scope->frame &&
           (frames->items[end - 1].sp <= thread->state.stack_high || !thread->state.stack_high))
        end--;
    bool from_libomp = thread->rank->process.openmp & OPENMP_OMPT;
    if (!from_libomp || end == frames->count ||
        library_at(thread->rank, frames->items[end].pc) == LIBRARY_OPENMP)
        return end;
    return past_outlined_body(thread->rank, frames, end);
}

static bool is_still_at_site(const struct rank_dump *rank, const frame_list *frames, size_t first,
                             const struct scope *task)
{
    while (first < frames->count && library_at(rank, frames->items[first].pc) != LIBRARY_PROGRAM)
        first++;
    return first < frames->count && frames->items[first].pc == task->site;
}

/* A region's opener waits at its site. A task's creator does only if the task was not deferred. */
static void add_creator_frames(struct link *link, const struct rank_dump *rank, enum view view)
{
    const struct scope *scope = &link->scope;
    const struct thread_dump *creator = rank_thread(rank, scope->creator);
    if (!creator)
        return;
    const frame_list *frames = &creator->frames;
    size_t first = end_of_scope(creator, frames, scope);
    if (scope->kind != SCOPE_PARALLEL && !is_still_at_site(rank, frames, first, scope))
        return;
    size_t end = end_of_scope(creator, frames, rank_scope(rank, scope->parent));
    const struct place *call = symbolize_call_site(rank, scope->site);
    shown_frames shown = view_frames(rank, frames, first, end, view);
    list_each (frame, shown) {
        if (frame->place == call)
            list_add(link->frames, {.place = link->site, .number = frame->number});
        if (frame->place != call || link->site->caller == call)
            list_add(link->frames, *frame);
    }
}

/* libomp does not tell the body, and after a tail call its site is off or missing. But a thread
 * that runs the body has it on its stack. */
static void find_body(struct link *link, const struct thread_dump *thread)
{
    struct scope *scope = &link->scope;
    if (!thread || scope->body || scope->state != SCOPE_RUNNING)
        return;
    for (size_t i = end_of_scope(thread, &thread->frames, scope); i-- > 0;) {
        const struct frame *frame = &thread->frames.items[i];
        const struct place *place = physical(symbolize_frame(thread->rank, frame));
        if (place->library != LIBRARY_PROGRAM)
            continue;
        if (place->entry &&
            strstr(place->function ? place->function : "",
                   scope->kind == SCOPE_PARALLEL ? ".omp_outlined" : ".omp_task_entry.")) {
            scope->body = frame->pc - place->offset + place->entry;
            link->site = symbolize_construct(thread->rank, scope);
        }
        return;
    }
}

/* A rank that was killed has no frames, but its record has the call that it was in. */
static void add_recorded_call(struct trace *trace, const struct thread_dump *thread)
{
    const struct call *call = thread_call(thread);
    if (!call)
        return;
    struct place *entry = NEW(struct place);
    *entry = (struct place){.function = call_name(call->id, call->flags & CALL_LARGE_COUNT),
                            .library = LIBRARY_HYBRID};
    list_add(trace->frames, {.place = entry});
    for (const struct place *place = symbolize_call_site(thread->rank, call->site); place;
         place = place->caller)
        list_add(trace->frames, {.place = place, .number = 1});
}

struct trace trace_of(const struct thread_dump *thread, enum view view)
{
    const struct rank_dump *rank = thread->rank;
    const struct scope *scope = thread_scope(thread);
    const frame_list *frames =
        view == VIEW_USER && thread->throw_frames.count ? &thread->throw_frames : &thread->frames;
    size_t end = view == VIEW_USER ? end_of_scope(thread, frames, scope) : frames->count;
    struct trace trace = {
        .frames = view_frames(rank, frames, 0, end, view),
        .ancestry =
            ancestry_of(rank, &rank->referents, scope ? scope->index : 0, thread_number(thread)),
    };
    /* It failed where the program has no frame at all. */
    if (trace.frames.count == 0 && (thread->state.failed || thread_is_helper(thread)))
        trace.frames = view_frames(rank, frames, 0, end, VIEW_MACHINE);
    if (frames->count == 0)
        add_recorded_call(&trace, thread);
    const struct thread_dump *member = thread;
    list_each (link, trace.ancestry.links) {
        bool is_region = link->scope.kind == SCOPE_PARALLEL;
        find_body(link, is_region ? member : rank_thread(rank, link->scope.runner));
        add_creator_frames(link, rank, view);
        member = rank_thread(rank, link->scope.creator);
    }
    return trace;
}

static uint64_t frames_hash(uint64_t hash, const shown_frames *frames)
{
    list_each (frame, *frames)
        hash = place_hash(hash, frame->place);
    return hash_number(hash, frames->count);
}

uint64_t ancestry_hash(uint64_t hash, const struct ancestry *ancestry)
{
    list_each (link, ancestry->links)
        hash =
            frames_hash(place_hash(hash_number(hash, link->scope.kind), link->site), &link->frames);
    return hash;
}

uint64_t trace_hash(const struct trace *trace)
{
    return ancestry_hash(frames_hash(0, &trace->frames), &trace->ancestry);
}

const struct place *trace_top(const struct trace *trace)
{
    list_each (frame, trace->frames)
        if (frame->place->library == LIBRARY_PROGRAM && frame->place->module)
            return frame->place;
    if (trace->frames.count)
        return trace->frames.items[0].place;
    return trace->ancestry.links.count ? trace->ancestry.links.items[0].site : NULL;
}
