#include "merge/link/trace.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "format/calls.h"
#include "merge/link/library_calls.h"
#include "merge/link/threads.h"
#include "merge/symbolize/mpi_site.h"
#include "merge/symbolize/symbolize.h"
#include "merge/util/intern.h"
#include "merge/util/map.h"
#include "merge/util/words.h"

/* The record numbers the initial thread of each team of a league by its team. */
static struct link bare_link(const struct rank_dump *rank, const struct referents *referents,
                             const struct scope *scope)
{
    struct link link = {.scope = *scope, .site = symbolize_construct(rank, scope)};
    const struct scope *team = referents_scope(referents, scope->team);
    if (team && team->construct == CONSTRUCT_TEAMS)
        link.scope.thread_num = 0;
    return link;
}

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
        list_add(ancestry.links, bare_link(rank, referents, scope));
        if (scope->kind == SCOPE_PARALLEL) {
            list_add(inside_out, number);
            number = scope->thread_num;
        }
    }
    for (size_t i = inside_out.count; i-- > 0;)
        list_add(ancestry.thread_path, inside_out.items[i]);
    return ancestry;
}

struct ancestry ancestry_of_thread(const struct thread_dump *thread)
{
    const struct scope *scope = thread_scope(thread);
    return ancestry_of(thread->rank, &thread->rank->referents, scope ? scope->index : 0,
                       thread_number(thread));
}

const char *thread_path_words(const struct ancestry *ancestry)
{
    const char *text = NULL;
    list_each (number, ancestry->thread_path)
        text = words_join(text, ".", words("%d", *number));
    return text ? text : "0";
}

static unsigned depth_of(const struct place *place)
{
    unsigned depth = 0;
    for (; place->caller; place = place->caller)
        depth++;
    return depth;
}

static size_t next_program_frame(const struct rank_dump *rank, const frame_list *frames,
                                 size_t from)
{
    while (from < frames->count && library_at(rank, frames->items[from].pc) != LIBRARY_PROGRAM)
        from++;
    return from;
}

static bool is_at_site(const struct rank_dump *rank, const frame_list *frames, size_t from,
                       const struct scope *scope)
{
    from = next_program_frame(rank, frames, from);
    return from < frames->count && frames->items[from].pc == scope->site;
}

static bool is_undeferred(const struct scope *scope)
{
    return scope->construct == CONSTRUCT_PLAIN &&
           (scope->kind == SCOPE_PARALLEL || scope->is_undeferred);
}

/* clang's code calls the body of an if(0) construct itself, after the runtime has returned, or has
 * it inlined. The address that the runtime's callback noted then lies somewhere among the body's
 * frames, and the body ends in the function that holds the site. */
static struct cut end_of_direct_call(const struct rank_dump *rank, const frame_list *frames,
                                     struct cut noted, const struct scope *scope)
{
    const struct place *site = symbolize_call_site(rank, scope->site);
    const struct place *creator = place_outermost(site);
    for (size_t i = noted.frame; creator->entry && i < frames->count; i++) {
        const struct place *place = symbolize_frame(rank, &frames->items[i]);
        if (place_outermost(place)->entry == creator->entry && place->module == creator->module)
            return (struct cut){
                i, depth_of(place) > depth_of(site) ? depth_of(place) - depth_of(site) : 0};
    }
    return noted;
}

/* Where the frames that are older than `scope` begin; past all, if it began on another thread. */
static struct cut end_of_scope(const struct thread_dump *thread, const frame_list *frames,
                               const struct scope *scope)
{
    struct cut end = {frames->count};
    if (!scope || scope->state != SCOPE_RUNNING || scope->runner != thread->state.id)
        return end;
    /* From the outside, since a signal handler's frames are on another stack. */
    while (
        end.frame > 0 && frames->items[end.frame - 1].sp >= scope->frame &&
        (frames->items[end.frame - 1].sp <= thread->state.stack_high || !thread->state.stack_high))
        end.frame--;
    bool may_be_direct = (thread->rank->process.openmp & OPENMP_OMPT) && is_undeferred(scope);
    return may_be_direct && !is_at_site(thread->rank, frames, end.frame, scope)
               ? end_of_direct_call(thread->rank, frames, end, scope)
               : end;
}

/* The directive's own line takes the place of the call that the compiler made of it. */
static void add_from_site(struct link *link, const struct rank_dump *rank, shown_frames shown)
{
    const struct place *call = symbolize_call_site(rank, link->scope.site);
    list_each (frame, shown) {
        if (frame->place == call)
            list_add(link->frames, {.place = link->site, .number = frame->number});
        if (frame->place != call || link->site->caller == call)
            list_add(link->frames, *frame);
    }
}

/* A region's opener waits at its site. A task's creator does only if the task was not deferred. */
static bool add_creator_frames(struct link *link, const struct rank_dump *rank, enum view view)
{
    const struct scope *scope = &link->scope;
    const struct thread_dump *creator = rank_thread(rank, scope->creator);
    if (!creator || scope->state != SCOPE_RUNNING)
        return false;
    const frame_list *frames = &creator->frames;
    struct cut first = end_of_scope(creator, frames, scope);
    if (scope->kind != SCOPE_PARALLEL && !is_undeferred(scope) &&
        !is_at_site(rank, frames, first.frame, scope))
        return false;
    struct cut end = end_of_scope(creator, frames, rank_scope(rank, scope->parent));
    add_from_site(link, rank, view_between(rank, frames, first, end, view));
    return link->frames.count > 0;
}

static void add_recorded_frames(struct link *link, const struct rank_dump *rank)
{
    frame_list frames = {0};
    list_add(frames, {.pc = link->scope.site});
    for (uint64_t pc; (pc = rank_scope_caller(rank, link->scope.index, frames.count - 1));) {
        /* clang calls the body of an if(0) construct itself, so no runtime ended the walk. */
        if (place_is_outlined(place_outermost(symbolize_frame(rank, list_last(frames)))) &&
            !place_is_outlined(place_outermost(symbolize_call_site(rank, pc))))
            break;
        list_add(frames, {.pc = pc});
    }
    if (frames.count == 1)
        return;
    add_from_site(link, rank, view_frames(rank, &frames, 0, frames.count, VIEW_USER));
    list_each (frame, link->frames)
        frame->number = NO_FRAME;
}

/* The call that launches a kernel has another line or none, but clang ends the kernel's name with
 * the directive's: __omp_offloading_fe00_a8_solve_l32. */
static void take_line_from_kernel(struct link *link, const struct place *kernel)
{
    const char *suffix = strrchr(kernel->function, '_');
    long line = suffix[1] == 'l' ? strtol(suffix + 2, NULL, 10) : 0;
    if (line <= 0 || line > INT_MAX || !kernel->file)
        return;
    struct place *site = NEW(struct place);
    *site = *link->site;
    site->file = kernel->file;
    site->source_path = kernel->source_path;
    site->line = (int)line;
    link->site = site;
}

/* libomp does not tell the body, and after a tail call its site is off or missing. But a thread
 * that runs the body has it on its stack. */
static void find_body(struct link *link, const struct thread_dump *thread)
{
    struct scope *scope = &link->scope;
    if (!thread || scope->body || scope->state != SCOPE_RUNNING)
        return;
    bool is_kernel = scope->construct == CONSTRUCT_TARGET;
    const char *mark = is_kernel                       ? "__omp_offloading_"
                       : scope->kind == SCOPE_PARALLEL ? ".omp_outlined"
                                                       : ".omp_task_entry.";
    for (size_t i = end_of_scope(thread, &thread->frames, scope).frame; i-- > 0;) {
        const struct frame *frame = &thread->frames.items[i];
        const struct place *place = place_outermost(symbolize_frame(thread->rank, frame));
        if (place->library != LIBRARY_PROGRAM)
            continue;
        if (!place->entry || !place->function || !strstr(place->function, mark))
            return;
        if (is_kernel) {
            take_line_from_kernel(link, place);
        } else {
            scope->body = frame->pc - place->offset + place->entry;
            link->site = symbolize_construct(thread->rank, scope);
        }
        return;
    }
}

static const struct place *entry_of(const struct call *call)
{
    struct place *entry = NEW(struct place);
    *entry = (struct place){.function = call_name(call->id, call->flags & CALL_LARGE_COUNT),
                            .library = LIBRARY_HYBRID};
    return entry;
}

/* Without the library's wrapper, the frame has the name of a binding, or none. */
static void name_attached_call(shown_frames *frames, const struct thread_dump *thread)
{
    const struct call *call = thread->observations.count ? thread_call(thread) : NULL;
    const struct place *site = call ? symbolize_call_site(thread->rank, call->site) : NULL;
    for (size_t i = 1; call && call->id < CALL_COUNT && i < frames->count; i++) {
        if (frames->items[i].place != site)
            continue;
        frames->items[i - 1].place = entry_of(call);
        frames->count -= i - 1;
        memmove(frames->items, frames->items + i - 1, frames->count * sizeof *frames->items);
        return;
    }
}

/* A rank that was killed has no frames, but its record has the call that it was in. */
static void add_recorded_call(shown_frames *frames, const struct thread_dump *thread)
{
    const struct call *call = thread_call(thread);
    if (!call)
        return;
    list_add(*frames, {.place = entry_of(call)});
    for (const struct place *place = symbolize_mpi_site(thread->rank, call->site, call->id); place;
         place = place->caller)
        list_add(*frames, {.place = place, .number = 1});
}

/* The line table may have lost the line of the MPI call that the thread is in. */
static void mend_line_of_call(shown_frames frames, const struct thread_dump *thread)
{
    const struct call *call = thread_call(thread);
    const struct place *listed = call ? symbolize_call_site(thread->rank, call->site) : NULL;
    list_each (frame, frames) {
        if (!call || frame->place != listed)
            continue;
        const struct place *site = symbolize_mpi_site(thread->rank, call->site, call->id);
        if (site->function == listed->function)
            frame->place = site;
    }
}

static void complete_link(struct link *link, const struct rank_dump *rank,
                          const struct thread_dump *member, enum view view)
{
    bool is_region = link->scope.kind == SCOPE_PARALLEL;
    find_body(link, is_region ? member : rank_thread(rank, link->scope.runner));
    link->creator_is_there = add_creator_frames(link, rank, view);
    if (!link->creator_is_there)
        add_recorded_frames(link, rank);
}

struct link link_of(const struct rank_dump *rank, const struct scope *scope,
                    const struct thread_dump *thread, enum view view)
{
    struct link link = bare_link(rank, &rank->referents, scope);
    complete_link(&link, rank, thread, view);
    return link;
}

struct trace trace_of(const struct thread_dump *thread, enum view view)
{
    const struct rank_dump *rank = thread->rank;
    const struct scope *scope = thread_scope(thread);
    const frame_list *frames =
        view == VIEW_USER && thread->throw_frames.count ? &thread->throw_frames : &thread->frames;
    struct cut end = end_of_scope(thread, frames, view == VIEW_USER ? scope : NULL);
    struct trace trace = {
        .frames = view_between(rank, frames, (struct cut){0}, end, view),
        .ancestry =
            ancestry_of(rank, &rank->referents, scope ? scope->index : 0, thread_member(thread)),
    };
    /* It failed where the program has no frame at all. */
    if (trace.frames.count == 0 && (thread->state.failed || thread_is_helper(thread)))
        trace.frames = view_between(rank, frames, (struct cut){0}, end, VIEW_MACHINE);
    if (frames->count == 0)
        add_recorded_call(&trace.frames, thread);
    if (view == VIEW_USER)
        name_attached_call(&trace.frames, thread);
    mend_line_of_call(trace.frames, thread);
    if (view == VIEW_USER)
        library_frames_fold(&trace.frames);
    const struct thread_dump *member = thread;
    list_each (link, trace.ancestry.links) {
        complete_link(link, rank, member, view);
        member = rank_thread(rank, link->scope.creator);
    }
    return trace;
}

stretch_list stretches_of(const struct thread_dump *thread, enum view view)
{
    const struct rank_dump *rank = thread->rank;
    const frame_list *frames = &thread->frames;
    stretch_list stretches = {0};
    struct stretch next = {.scope = thread_scope(thread), .member = thread_member(thread)};
    struct map seen = {0}; /* in a damaged dump, scopes can lie beneath each other */
    for (struct cut first = {0}; !map_get(&seen, (uintptr_t)next.scope, 0);) {
        const struct scope *scope = next.scope;
        *map_place(&seen, (uintptr_t)scope, 0) = &seen;
        struct cut end = end_of_scope(thread, frames, scope);
        end = end.frame < first.frame ? first : end;
        next.frames = view_between(rank, frames, first, end, view);
        if (stretches.count == 0 && next.frames.count == 0 &&
            (thread->state.failed || thread_is_helper(thread)))
            next.frames = view_between(rank, frames, first, end, VIEW_MACHINE);
        if (stretches.count == 0 && frames->count == 0)
            add_recorded_call(&next.frames, thread);
        list_add(stretches, next);
        if (!scope || scope->state != SCOPE_RUNNING || scope->runner != thread->state.id)
            break;
        first = end;
        next = scope->kind == SCOPE_PARALLEL
                   ? (struct stretch){rank_scope(rank, scope->parent), scope->thread_num}
                   : (struct stretch){rank_scope(rank, scope->beneath), next.member,
                                      scope->beneath_wait};
    }
    return stretches;
}

static const struct {
    const char *name;
    const char *noun;
} constructs[] = {
    [CONSTRUCT_TEAMS] = {"teams", "teams region"},
    [CONSTRUCT_TARGET] = {"target", "target region"},
    [CONSTRUCT_TARGET_ENTER] = {"target-enter-data", "target enter data"},
    [CONSTRUCT_TARGET_EXIT] = {"target-exit-data", "target exit data"},
    [CONSTRUCT_TARGET_UPDATE] = {"target-update", "target update"},
};

static bool is_plain(const struct scope *scope)
{
    return scope->construct == CONSTRUCT_PLAIN || scope->construct >= LENGTH_OF(constructs);
}

const char *scope_kind_name(const struct scope *scope)
{
    if (!is_plain(scope))
        return constructs[scope->construct].name;
    return scope->kind == SCOPE_PARALLEL ? "parallel" : "task";
}

const char *scope_noun(const struct scope *scope)
{
    if (!is_plain(scope))
        return constructs[scope->construct].noun;
    return scope->kind == SCOPE_PARALLEL   ? "parallel region"
           : scope->kind == SCOPE_TASKLOOP ? "taskloop task"
                                           : "task";
}

bool scope_is_for_device(const struct scope *scope)
{
    return !is_plain(scope) && scope->construct != CONSTRUCT_TEAMS;
}

const char *device_words(int device)
{
    return device == DEVICE_HOST ? "the host"
           : device < 0          ? "a device"
                                 : words("device %d", device);
}

static uint64_t frames_id(const shown_frames *frames)
{
    uint64_t id = 0;
    list_each (frame, *frames)
        id = intern_number(id, place_id(frame->place));
    return id;
}

uint64_t ancestry_id(const struct ancestry *ancestry)
{
    uint64_t id = 0;
    list_each (link, ancestry->links) {
        const uint64_t parts[] = {link->scope.kind, place_id(link->site), frames_id(&link->frames)};
        id = intern_bytes(id, parts, sizeof parts);
    }
    return id;
}

uint64_t trace_id(const struct trace *trace)
{
    return intern_number(frames_id(&trace->frames), ancestry_id(&trace->ancestry));
}

const struct place *trace_top(const struct trace *trace)
{
    list_each (frame, trace->frames)
        if (place_is_authors(frame->place))
            return frame->place;
    if (trace->frames.count)
        return trace->frames.items[0].place;
    return trace->ancestry.links.count ? trace->ancestry.links.items[0].site : NULL;
}
