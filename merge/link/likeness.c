/* The key here must cover all that trace_of() looks at to choose places. */
#include "merge/link/likeness.h"

#include <string.h>

#include "merge/link/library_calls.h"
#include "merge/link/threads.h"
#include "merge/util/intern.h"

/* Gathers the words of a key, since to intern each by itself would slow a large merge down. A part
 * whose length varies ends in a 0. */
struct key {
    struct likenesses *known;
    uint64_t earlier; /* the number for the words that have left the buffer */
    size_t count;
    uint64_t words[128];
};

static uint64_t key_number(const struct key *key)
{
    return intern_in(&key->known->keys, key->earlier, key->words, key->count * sizeof *key->words);
}

/* Room for a few more words. */
static uint64_t *extend(struct key *key, size_t count)
{
    if (key->count + count > LENGTH_OF(key->words)) {
        key->earlier = key_number(key);
        key->count = 0;
    }
    key->count += count;
    return &key->words[key->count - count];
}

static void add_word(struct key *key, uint64_t word)
{
    *extend(key, 1) = word;
}

void likenesses_forget_threads(struct likenesses *known)
{
    memset(known->recent, 0, sizeof known->recent);
}

/* Every thread of a team has the backtrace of its master in its key. */
static void add_frames(struct key *key, const frame_list *frames)
{
    struct likenesses *known = key->known;
    struct recent_backtrace *recent =
        &known->recent[hash_number(0, (uintptr_t)frames->items) % LENGTH_OF(known->recent)];
    if (frames->count && recent->frames != frames->items)
        *recent = (struct recent_backtrace){
            frames->items,
            intern_in(&known->keys, 0, frames->items, frames->count * sizeof *frames->items)};
    add_word(key, frames->count ? recent->number : 0);
}

static void add_stack(struct key *key, const struct thread_dump *thread)
{
    if (thread) {
        add_word(key, (uint64_t)thread->state.id + 1);
        add_frames(key, &thread->frames);
        /* The top differs from rank to rank; all that matters is which frames lie beyond it. */
        uint64_t high = thread->state.stack_high;
        list_each (frame, thread->frames)
            if (frame->sp > high && high)
                add_word(key, (uint64_t)(frame - thread->frames.items) + 1);
    }
    add_word(key, 0);
}

static void add_scope(struct key *key, const struct rank_dump *rank, const struct scope *scope)
{
    /* What differs from one instance of a construct to the next, and chooses no place, is left out.
     */
    struct scope same = *scope;
    same.id = same.born = 0;
    same.index = same.parent = same.team = same.beneath = same.creator = same.runner = 0;
    same.thread_num = 0;
    same.frame = scope->state == SCOPE_RUNNING ? scope->frame : 0;
    memcpy(extend(key, sizeof same / sizeof(uint64_t)), &same, sizeof same);
    uint64_t pc;
    for (size_t depth = 0; (pc = rank_scope_caller(rank, scope->index, depth)); depth++)
        add_word(key, pc);
    add_word(key, 0);
    /* Which threads made and ran it shows only while it runs. */
    if (scope->state != SCOPE_RUNNING)
        return;
    add_stack(key, rank_thread(rank, scope->creator));
    add_word(key, scope->runner == scope->creator);
    if (scope->runner != scope->creator)
        add_stack(key, rank_thread(rank, scope->runner));
}

static uint64_t trace_key(struct likenesses *known, const struct thread_dump *thread)
{
    const struct rank_dump *rank = thread->rank;
    const struct call *call = thread_call(thread);
    struct key key;
    key.known = known;
    key.earlier = key.count = 0;
    add_word(&key, rank->layout ? rank->layout : (uintptr_t)rank);
    add_word(&key, rank->layout ? 0 : (uint64_t)rank->process.rank);
    add_frames(&key, &thread->throw_frames);
    add_word(&key, call ? call->site : 0);
    add_word(&key, (call ? (uint64_t)(call->id + 1) << 32 | call->flags << 16 : 0) |
                       rank->process.openmp << 8 | !rank->layout << 1 |
                       (thread->state.failed || thread_is_helper(thread)));
    add_stack(&key, thread);
    const struct scope *scope = thread_scope(thread);
    for (size_t depth = 0;
         scope && depth < LONGEST_ANCESTRY && depth < rank->referents.scopes.count; depth++) {
        add_scope(&key, rank, scope);
        scope = rank_scope(rank, scope->parent);
    }
    return key_number(&key);
}

const struct likeness *likeness_of(struct likenesses *known, const struct thread_dump *thread,
                                   enum view view)
{
    struct entry {
        struct likeness likeness;
        struct shown_frame frames[2];
        struct place places[2];
    };
    void **place = map_place(&known->answers, trace_key(known, thread), view);
    if (*place)
        return *place;
    struct entry *entry = *place = NEW(struct entry);
    void *mark = memory_mark();
    struct trace trace = trace_of(thread, view);
    entry->likeness.id = trace_id(&trace);
    const struct place *kept[] = {library_call_in(&trace.frames).entry, trace_top(&trace)};
    size_t count = 0;
    for (size_t i = 0; i < LENGTH_OF(kept); i++) {
        if (!kept[i])
            continue;
        entry->places[count] = *kept[i];
        entry->frames[count].place = &entry->places[count];
        count++;
    }
    entry->likeness.top.frames = (shown_frames){entry->frames, count, count};
    memory_release_to(mark);
    return &entry->likeness;
}
