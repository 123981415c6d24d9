#include "rank/order/strands.h"

#include "rank/order/code.h"
#include "rank/order/meetings.h"
#include "rank/os/own_memory.h"
#include "rank/track/scopes.h"
#include "rank/unwind/walk.h"

enum { MOST_SCOPES = 1 << 16, DEEPEST_TEAM = 4 };

struct team {
    uint64_t scope_id;
    struct strand *opener;
    uint32_t depth;
    uint32_t barriers; /* that some member has left */
    /* A member may reach the next barrier before another has left the last. */
    struct clock arrived[2];
};

struct thread_strands {
    struct strand outside;
    struct member members[DEEPEST_TEAM];
};

bool order_is_on;

/* Indexed like the record's scopes and threads. An entry is current if it has the same id. */
static struct strand *tasks;
static struct team *teams;
static struct thread_strands *threads;
static bool has_overflowed;

bool strands_prepare(void)
{
    size_t scopes = min_u64(MOST_SCOPES, record->tables[TABLE_SCOPES].capacity);
    tasks = memory_map(scopes * sizeof *tasks);
    teams = memory_map(scopes * sizeof *teams);
    threads = memory_map(record->tables[TABLE_THREADS].capacity * sizeof *threads);
    return tasks && teams && threads;
}

bool strands_overflowed(void)
{
    return LOAD(has_overflowed);
}

static bool fits(uint32_t scope)
{
    if (UNLIKELY(scope >= MOST_SCOPES))
        STORE(has_overflowed, true);
    return scope && scope < MOST_SCOPES;
}

static struct team *team_of(uint32_t region)
{
    return fits(region) && teams[region].scope_id == scope_at(region)->id ? &teams[region] : NULL;
}

static bool has_several_threads(uint32_t region)
{
    return region && LOAD(scope_at(region)->team_size) > 1;
}

struct strand *strand_of_task(uint32_t scope)
{
    return fits(scope) && tasks[scope].scope_id == scope_at(scope)->id ? &tasks[scope] : NULL;
}

static void begin(struct strand *strand, uint64_t id, const struct clock *known)
{
    memset(&strand->scope_id, 0, offsetof(struct strand, held) - offsetof(struct strand, scope_id));
    strand->dependence_count = 0;
    strand->scope_id = id;
    strand->continues = strand;
    clock_set(&strand->known, known);
    clock_set(&strand->children, NULL);
    clock_set(&strand->descendants, NULL);
}

static struct strand *outside_regions(const struct thread *thread, const struct clock *at_birth)
{
    struct strand *strand = &threads[thread->slot].outside;
    uint64_t id = (uint64_t)thread->state->id + 1;
    if (UNLIKELY(strand->scope_id != id))
        begin(strand, id, at_birth);
    return strand;
}

struct strand *strand_innermost(const struct thread *thread)
{
    if (!thread)
        return NULL;
    uint32_t scope = scope_current(thread->state);
    if (!scope)
        return outside_regions(thread, &clock_now);
    if (scope_at(scope)->kind != SCOPE_PARALLEL)
        return strand_of_task(scope);
    struct team *team = team_of(scope);
    if (!team || !has_several_threads(scope))
        return team ? team->opener : NULL;
    struct strand *member = &threads[thread->slot].members[team->depth].strand;
    return member->scope_id == team->scope_id ? member : NULL;
}

struct member *strand_as_member(struct strand *strand)
{
    return strand && strand->is_member ? (struct member *)strand : NULL;
}

struct strand *strand_current(const struct thread *thread)
{
    struct strand *strand = strand_innermost(thread);
    return strand ? strand->continues : NULL;
}

struct member *member_current(const struct thread *thread)
{
    bool in_body = thread && thread->state->scope == thread->state->team &&
                   team_is_open(thread->state) && has_several_threads(thread->state->team);
    return in_body ? strand_as_member(strand_innermost(thread)) : NULL;
}

static void join_as(enum bond bond, struct clock *into, const struct clock *from)
{
    (bond == FIRM ? clock_join : clock_join_loosely)(into, from);
}

void strand_learn(struct strand *strand, const struct clock *clock, enum bond bond)
{
    struct member *member = strand_as_member(strand);
    if (strand)
        join_as(bond, &strand->known, clock);
    else
        clock_forgive();
    if (member) {
        join_as(bond, &member->inherited, clock);
        join_as(bond, &member->assured, clock);
    }
}

/* What a piece has started and waited for is no more than a part of that piece. */
static void learn_from_offspring(struct strand *strand, const struct clock *clock)
{
    struct member *member = strand_as_member(strand);
    if (!member || strand->piece == PIECE_NONE || strand->piece == PIECE_OPEN_BLOCK) {
        strand_learn(strand, clock, FIRM);
        return;
    }
    clock_join(&strand->known, clock);
    clock_join(&member->assured, clock);
}

void strand_tell(const struct strand *strand, struct clock *clock)
{
    if (strand)
        clock_join(clock, &strand->known);
    else
        clock_forgive();
}

void strand_catch_up(struct strand *strand)
{
    if (strand && strand->waits_unseen)
        strand_learn(strand, &clock_now, FIRM);
}

static bool may_read_code(const struct thread *thread)
{
    return LOAD(record->process.mpi_state) == MPI_RUNNING && !LOAD(order_is_moot) &&
           !thread->is_in_mpi;
}

/* A wait may lie before a region or task, where the code around its calls does not show it. */
static void prepare_offspring(const struct thread *thread, struct strand *creator)
{
    if (may_read_code(thread) && !creator->waits_unseen &&
        clock_exceeds(&clock_now, &creator->known))
        creator->waits_unseen = code_waits_here(thread) & WAITS_UNSEEN;
    strand_catch_up(creator);
    order_locks_become_batons(creator);
}

/* The code of both is read now, since a later release or post may be in a signal handler. */
void order_thread_create(const struct thread *creator, const struct thread *child)
{
    struct strand *strand = strand_current(creator);
    bool reads = strand && may_read_code(creator) &&
                 caller_library(child->state->start_routine) != LIBRARY_OPENMP;
    if (reads) {
        strand->waits_unseen |= code_waits_here(creator) & WAITS_UNSEEN;
        prepare_offspring(creator, strand);
    }
    outside_regions(child, strand ? &strand->known : &clock_now)->waits_unseen =
        reads && code_waits_of_first(child) & WAITS_UNSEEN;
}

void order_region_open(const struct thread *thread, uint32_t region)
{
    struct strand *opener = strand_current(thread);
    if (!opener || !fits(region))
        return;
    prepare_offspring(thread, opener);
    struct team *team = &teams[region];
    team->depth = opener->team ? opener->team->depth + 1 : 0;
    if (team->depth == DEEPEST_TEAM) {
        STORE(has_overflowed, true);
        return;
    }
    team->scope_id = scope_at(region)->id;
    team->opener = opener;
    team->barriers = 0;
    clock_set(&team->arrived[0], NULL);
    clock_set(&team->arrived[1], NULL);
}

void order_region_enter(const struct thread *thread)
{
    uint32_t region = thread ? thread->state->team : 0;
    struct team *team = has_several_threads(region) ? team_of(region) : NULL;
    if (!team)
        return;
    struct member *member = &threads[thread->slot].members[team->depth];
    begin(&member->strand, team->scope_id, &team->opener->known);
    member->strand.is_member = true;
    member->strand.team = team;
    member->last_own_call.count = 0;
    clock_set(&member->inherited, &member->strand.known);
}

void order_region_close(const struct thread *thread, uint32_t region)
{
    struct team *team = has_several_threads(region) ? team_of(region) : NULL;
    if (!team)
        return;
    strand_tell(strand_current(thread), &team->arrived[0]);
    learn_from_offspring(team->opener, &team->arrived[0]);
    learn_from_offspring(team->opener, &team->arrived[1]);
}

static void set_piece(struct member *member, enum piece piece)
{
    if (piece != PIECE_NONE)
        clock_set(&member->assured, &member->inherited);
    if (piece != PIECE_NONE || member->strand.piece != PIECE_NONE)
        member->strand.number = 0;
    member->strand.piece = piece;
    member->strand.keeps_to_thread = false;
    member->strand.last_call.count = 0;
}

void order_barrier_arrive(const struct thread *thread)
{
    struct member *member = member_current(thread);
    if (!member)
        return;
    set_piece(member, PIECE_NONE);
    order_locks_become_batons(&member->strand);
    member->barrier = LOAD(member->strand.team->barriers);
    strand_tell(&member->strand, &member->strand.team->arrived[member->barrier % 2]);
}

void order_barrier_leave(const struct thread *thread)
{
    struct member *member = member_current(thread);
    if (!member)
        return;
    struct team *team = member->strand.team;
    raise_to(&team->barriers, member->barrier + 1);
    strand_learn(&member->strand, &team->arrived[member->barrier % 2], FIRM);
}

void order_piece(const struct thread *thread, enum piece piece)
{
    struct member *member = member_current(thread);
    if (member)
        set_piece(member, piece);
}

void order_open_single(const struct thread *thread, struct stack_place place)
{
    struct member *member = member_current(thread);
    if (member) {
        set_piece(member, PIECE_OPEN_BLOCK);
        member->single = place;
    }
}

void order_master(const struct thread *thread, bool begins)
{
    struct member *member = member_current(thread);
    if (member)
        member->strand.is_in_master = begins;
}

void order_note_thread_asked(const struct thread *thread)
{
    struct strand *strand = strand_current(thread);
    if (strand)
        strand->knows_thread = true;
}

void order_task_create(const struct thread *thread, uint32_t task, bool is_undeferred,
                       bool is_final)
{
    const struct strand *innermost = strand_innermost(thread);
    if (!innermost || !fits(task))
        return;
    struct strand *creator = innermost->continues;
    prepare_offspring(thread, creator);
    struct strand *strand = &tasks[task];
    begin(strand, scope_at(task)->id, &creator->known);
    strand->parent = creator;
    strand->group = creator->open_groups ? creator : creator->group;
    strand->team = creator->team;
    strand->is_final = is_final || innermost->is_final;
    if (is_undeferred || innermost->is_final || !creator->team ||
        !has_several_threads(thread->state->team))
        strand->continues = creator;
}

void order_task_create_sibling(uint32_t task, uint32_t model)
{
    const struct strand *sibling = strand_of_task(model);
    if (!sibling || !fits(task))
        return;
    struct strand *strand = &tasks[task];
    begin(strand, scope_at(task)->id, &sibling->known);
    strand->parent = sibling->parent;
    strand->group = sibling->group;
    strand->team = sibling->team;
    strand->is_final = sibling->is_final;
    if (sibling->continues != sibling)
        strand->continues = sibling->continues;
}

void order_task_end(uint32_t task)
{
    const struct strand *strand = strand_of_task(task);
    if (!strand) {
        clock_forgive();
    } else if (strand->continues == strand) {
        strand_tell(strand, &strand->parent->children);
        strand_tell(strand, &strand->team->arrived[LOAD(strand->team->barriers) % 2]);
        if (strand->group)
            strand_tell(strand, &strand->group->descendants);
    }
}

void order_taskwait(const struct thread *thread)
{
    struct strand *strand = strand_current(thread);
    if (strand)
        learn_from_offspring(strand, &strand->children);
}

void order_taskgroup_begin(const struct thread *thread)
{
    struct strand *strand = strand_current(thread);
    if (strand)
        strand->open_groups++;
}

void order_taskgroup_end(const struct thread *thread)
{
    struct strand *strand = strand_current(thread);
    if (!strand)
        return;
    learn_from_offspring(strand, &strand->descendants);
    /* Where we missed its beginning, its tasks have not told us. */
    if (strand->open_groups)
        strand->open_groups--;
    else
        clock_forgive();
}
