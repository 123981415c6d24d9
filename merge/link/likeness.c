/* The key here must cover all that trace_of() looks at to choose places. */
#include "merge/link/likeness.h"

#include "merge/link/threads.h"

static uint64_t stack_key(uint64_t key, const struct thread_dump *thread)
{
    if (!thread)
        return hash_number(key, 0);
    /* The top differs from rank to rank; all that matters is which frames lie beyond it. */
    uint64_t high = thread->state.stack_high;
    list_each (frame, thread->frames)
        if (frame->sp > high && high)
            key = hash_number(key, (uintptr_t)frame);
    key = hash_number(key, (uintptr_t)thread->frames.items + thread->frames.count);
    return hash_number(key, thread->state.id);
}

static uint64_t scope_key(uint64_t key, const struct rank_dump *rank, const struct scope *scope)
{
    /* What differs from one instance of a construct to the next, and chooses no place, is left out.
     */
    struct scope same = *scope;
    same.id = same.born = 0;
    same.index = same.parent = same.team = same.beneath = same.creator = same.runner = 0;
    same.thread_num = 0;
    same.frame = scope->state == SCOPE_RUNNING ? scope->frame : 0;
    key = hash_bytes(key, &same, sizeof same);
    uint64_t pc;
    for (size_t depth = 0; (pc = rank_scope_caller(rank, scope->index, depth)); depth++)
        key = hash_number(key, pc);
    /* Which threads made and ran it shows only while it runs. */
    if (scope->state != SCOPE_RUNNING)
        return key;
    key = stack_key(key, rank_thread(rank, scope->creator));
    return scope->runner == scope->creator ? key : stack_key(key, rank_thread(rank, scope->runner));
}

static uint64_t trace_key(const struct thread_dump *thread)
{
    const struct rank_dump *rank = thread->rank;
    const struct call *call = thread_call(thread);
    const uint64_t fields[] = {rank->layout ? rank->layout : (uintptr_t)rank,
                               (uintptr_t)thread->throw_frames.items, call ? call->site : 0,
                               (call ? (uint64_t)(call->id + 1) << 32 | call->flags << 16 : 0) |
                                   rank->process.openmp << 8 |
                                   (thread->state.failed || thread_is_helper(thread))};
    uint64_t key = stack_key(hash_bytes(0, fields, sizeof fields), thread);
    const struct scope *scope = thread_scope(thread);
    for (size_t depth = 0;
         scope && depth < LONGEST_ANCESTRY && depth < rank->referents.scopes.count; depth++) {
        key = scope_key(key, rank, scope);
        scope = rank_scope(rank, scope->parent);
    }
    return key;
}

const struct likeness *likeness_of(struct map *known, const struct thread_dump *thread,
                                   enum view view)
{
    struct entry {
        struct likeness likeness;
        struct shown_frame frame;
        struct place place;
    };
    void **place = map_place(known, trace_key(thread), view);
    if (*place)
        return *place;
    struct entry *entry = *place = NEW(struct entry);
    void *mark = memory_mark();
    struct trace trace = trace_of(thread, view);
    entry->likeness.hash = trace_hash(&trace);
    if (trace_top(&trace)) {
        entry->place = *trace_top(&trace);
        entry->frame.place = &entry->place;
        entry->likeness.top.frames = (shown_frames){&entry->frame, 1, 1};
    }
    memory_release_to(mark);
    return &entry->likeness;
}
