#include "rank/track/scopes.h"

#include <string.h>

#include "rank/record/state.h"
#include "rank/track/creators.h"
#include "rank/track/paths.h"
#include "rank/unwind/callers.h"

/* A task that creates its successor and ends would otherwise keep all its forebears alive. */
enum { DEEPEST_ANCESTRY = 256, IDS_PER_BLOCK = 1000 };
/* Between note_callers() and the program. */
enum { RUNTIME_FRAMES = 12 };

static uint64_t id_blocks;

static inline uint64_t new_id(struct thread *thread)
{
    if (UNLIKELY(thread->next_scope_id % IDS_PER_BLOCK == 0))
        thread->next_scope_id = (ADD(id_blocks, 1) - 1) * IDS_PER_BLOCK + 1;
    return thread->next_scope_id++;
}

static inline bool is_runtime(uintptr_t pc)
{
    enum library library = caller_library(pc);
    return library == LIBRARY_OPENMP || library == LIBRARY_HYBRID;
}

/* From the site up to where the creator's own task or region began. */
COLD static void note_callers(const struct thread *thread, struct scope *scope,
                              const struct scope *sibling)
{
    uint64_t *callers = scope_callers(scope);
    uint32_t room = record_callers_kept(record);
    if (sibling) {
        memcpy(callers, scope_callers(sibling), room * sizeof *callers);
        return;
    }
    struct frame frames[RUNTIME_FRAMES + MOST_TASK_FRAMES];
    uint32_t found = callers_collect(thread, CALLER, frames, RUNTIME_FRAMES + 1 + room);
    uint32_t at = 0;
    while (at < found && is_runtime(frames[at].pc))
        at++;
    uint32_t count = 0;
    if (at < found && frames[at].pc == scope->site)
        while (count < room && ++at < found && !is_runtime(frames[at].pc))
            callers[count++] = frames[at].pc;
    if (count < room)
        callers[count] = 0;
}

/* Entries are filled in place, field by field. Copying one that was just built on the stack stalls
 * the processor, and cost more than all the rest of a task. */
ALWAYS_INLINE void describe(struct scope *scope, const struct thread *thread, enum scope_kind kind,
                            uint32_t parent, uintptr_t site, uintptr_t body)
{
    const struct thread_state *state = thread->state;
    memset(scope, 0, sizeof *scope);
    scope->kind = kind;
    scope->parent = parent;
    scope->team = parent ? state->team : 0;
    scope->thread_num = (int16_t)thread_number(state);
    scope->creator = scope->runner = state->id;
    scope->site = site;
    scope->body = body;
    if (UNLIKELY(rank.settings.trace))
        scope->born = machine_ticks();
}

/* The state is written last: the record may be read at any moment. */
ALWAYS_INLINE uint32_t publish(struct thread *thread, uint32_t index, struct scope *scope,
                               enum scope_state state, const struct scope *sibling)
{
    scope->refs = 1;
    scope->id = new_id(thread);
    if (UNLIKELY(rank.settings.task_frames > 1))
        note_callers(thread, scope, sibling);
    if (UNLIKELY(rank.settings.sample))
        sample_note_origin(thread, index, sibling);
    if (UNLIKELY(rank.settings.check))
        creator_note(thread, index);
    STORE(scope->state, state);
    return index;
}

ALWAYS_INLINE void release_into(struct pool_cache *cache, uint32_t index)
{
    while (index) {
        struct scope *scope = scope_at(index);
        /* The sole holder cannot race with anyone, and saves the atomic operation. */
        if (LOAD(scope->refs) != 1 && SUBTRACT(scope->refs, 1) != 0)
            return;
        uint32_t parent = scope->parent;
        STORE(scope->state, SCOPE_FREE);
        pool_give(&scope_pool, cache, index);
        index = parent;
    }
}

COLD static void release_untracked(uint32_t index)
{
    struct pool_cache cache = {0};
    release_into(&cache, index);
    pool_drain(&scope_pool, &cache, 0);
}

void scope_release(struct thread *thread, uint32_t index)
{
    if (LIKELY(thread))
        release_into(&thread->scopes, index);
    else
        release_untracked(index);
}

uint32_t region_open(struct thread *thread, uintptr_t site, uintptr_t body, uintptr_t frame)
{
    uint32_t index = pool_take(&scope_pool, &thread->scopes);
    if (UNLIKELY(!index))
        return 0;
    uint32_t parent = scope_current(thread->state);
    scope_hold(parent);
    struct scope *region = scope_at(index);
    describe(region, thread, SCOPE_PARALLEL, parent, site, body);
    region->frame = frame;
    return publish(thread, index, region, SCOPE_RUNNING, NULL);
}

static inline void join_team(struct thread_state *state, uint32_t team, int thread_num,
                             uint32_t scope)
{
    STORE(state->position,
          thread_position(team ? thread_num : thread_number_outside_regions(state), scope));
    state->team = team;
    state->team_id = team ? scope_at(team)->id : 0;
    state->wait = WAIT_NONE;
    state->waits++;
}

void region_enter(struct thread *thread, uint32_t region, int thread_num, int team_size)
{
    if (thread_num != 0)
        thread->state->role = ROLE_OPENMP;
    if (!region) {
        if (thread_num != 0)
            join_team(thread->state, 0, 0, 0);
        return;
    }
    if (LOAD(scope_at(region)->team_size) == 0)
        STORE(scope_at(region)->team_size, (uint16_t)team_size);
    join_team(thread->state, region, thread_num, region);
}

void region_close(struct thread *thread, uint32_t region)
{
    thread->state->progress++;
    thread->state->wait = WAIT_NONE;
    if (!region)
        return;
    struct scope *scope = scope_at(region);
    join_team(thread->state, scope->team, scope->thread_num, scope->parent);
    STORE(scope->state, SCOPE_FINISHED);
    scope_release(thread, region);
}

void region_drop_unstarted(struct thread *thread, uint32_t region)
{
    if (!region || LOAD(scope_at(region)->refs) == 1)
        return;
    for (uint32_t index = 1; index < record_used(record, TABLE_SCOPES); index++)
        if (LOAD(scope_at(index)->state) == SCOPE_CREATED && scope_at(index)->team == region)
            task_finish(thread, index);
}

uint32_t task_create(struct thread *thread, enum scope_kind kind, uint32_t parent, uintptr_t site,
                     uintptr_t body)
{
    uint32_t index = pool_take(&scope_pool, &thread->scopes);
    if (UNLIKELY(!index))
        return 0;
    const struct scope *above = scope_at(parent);
    bool is_in_task = parent && above->kind != SCOPE_PARALLEL;
    uint16_t depth = is_in_task ? above->depth + 1 : 0;
    uint32_t elided = is_in_task ? above->elided : 0;
    if (UNLIKELY(depth >= DEEPEST_ANCESTRY)) {
        elided += depth;
        depth = 0;
        parent = thread->state->team;
    }
    scope_hold(parent);
    struct scope *task = scope_at(index);
    describe(task, thread, kind, parent, site, body);
    task->depth = depth;
    task->elided = elided;
    return publish(thread, index, task, SCOPE_CREATED, NULL);
}

uint32_t task_create_sibling(struct thread *thread, uint32_t task)
{
    uint32_t index = task ? pool_take(&scope_pool, &thread->scopes) : 0;
    if (UNLIKELY(!index))
        return 0;
    struct scope copy = *scope_at(task);
    copy.state = SCOPE_FREE;
    copy.iterations = 0;
    scope_hold(copy.parent);
    *scope_at(index) = copy;
    return publish(thread, index, scope_at(index), SCOPE_CREATED, scope_at(task));
}

void task_start(struct thread *thread, uint32_t task, uintptr_t frame)
{
    struct thread_state *state = thread->state;
    uint8_t wait = state->wait;
    state->wait = WAIT_NONE;
    state->waits++;
    if (!task)
        return;
    struct scope *scope = scope_at(task);
    scope->beneath = state->scope;
    scope->beneath_wait = wait;
    scope->frame = frame;
    scope->runner = state->id;
    STORE(scope->state, SCOPE_RUNNING);
    state->scope = task;
}

void task_finish(struct thread *thread, uint32_t task)
{
    if (LIKELY(thread))
        thread->state->progress++;
    if (!task)
        return;
    STORE(scope_at(task)->state, SCOPE_FINISHED);
    scope_release(thread, task);
}

uint32_t target_begin(struct thread *thread, enum construct construct, int device, uintptr_t site,
                      uintptr_t body, uintptr_t frame)
{
    uint32_t target = task_create(thread, SCOPE_TASK, scope_current(thread->state), site, body);
    scope_mark(target, construct, device);
    if (target)
        task_start(thread, target, frame);
    return target;
}

void target_end(struct thread *thread, uint32_t target)
{
    if (target)
        scope_resume(thread, scope_at(target)->beneath, scope_at(target)->beneath_wait);
    task_finish(thread, target);
}
