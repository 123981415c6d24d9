#include "rank/order/meetings.h"

#include "rank/os/own_memory.h"

enum { MEETING_BITS = 15, MOST_PROBES = 16 };

/* It is never given up, so the next object at that address inherits its clock. */
struct meeting {
    const struct strand *holder;
    uint32_t rounds; /* of a barrier */
    bool is_baton;
    struct clock clock;
};

static struct {
    uint64_t keys[1 << MEETING_BITS];
    struct meeting meetings[1 << MEETING_BITS];
} * table;

bool order_is_moot;
static bool has_overflowed;
static bool has_unseen_dependences;

bool meetings_prepare(void)
{
    table = memory_map(sizeof *table);
    return table != NULL;
}

bool meetings_overflowed(void)
{
    return LOAD(has_overflowed);
}

static struct meeting *find(uint64_t key, bool adds)
{
    if (LOAD(order_is_moot))
        return NULL;
    for (size_t i = 0, home = hash_word(key) >> (64 - MEETING_BITS); i < MOST_PROBES; i++) {
        size_t place = (home + i) % LENGTH_OF(table->keys);
        if (!LOAD(table->keys[place]) && (!adds || REPLACE(table->keys[place], 0, key)))
            return adds ? &table->meetings[place] : NULL;
        if (LOAD(table->keys[place]) == key)
            return &table->meetings[place];
    }
    STORE(has_overflowed, true);
    clock_forgive();
    return NULL;
}

static void post(const struct strand *strand, uint64_t key)
{
    struct meeting *meeting = LOAD(lanes_used) ? find(key, true) : NULL;
    if (meeting)
        strand_tell(strand, &meeting->clock);
}

static void await(struct strand *strand, uint64_t key)
{
    const struct meeting *meeting = LOAD(lanes_used) ? find(key, false) : NULL;
    if (meeting)
        strand_learn(strand, &meeting->clock, FIRM);
}

void order_post(const struct thread *thread, uint64_t key)
{
    struct strand *strand = strand_current(thread);
    strand_catch_up(strand);
    post(strand, key);
}

void order_await(const struct thread *thread, uint64_t key)
{
    await(strand_current(thread), key);
}

/* One may reach the next round before another has left the last, so the rounds take two keys. */
uint32_t order_arrive(const struct thread *thread, uint64_t key)
{
    const struct meeting *barrier = find(key, true);
    uint32_t round = barrier ? LOAD(barrier->rounds) : 0;
    order_locks_become_batons(strand_current(thread));
    order_post(thread, key + round % 2);
    return round;
}

void order_depart(const struct thread *thread, uint64_t key, uint32_t round)
{
    struct meeting *barrier = find(key, true);
    if (barrier)
        raise_to(&barrier->rounds, round + 1);
    order_await(thread, key + round % 2);
}

static void take(struct strand *strand, uint64_t key, enum lock_kind kind)
{
    struct meeting *meeting = find(key, true);
    if (!meeting)
        return;
    bool is_baton = LOAD(meeting->is_baton) && SWAP(meeting->is_baton, false);
    enum bond bond = kind == LOCK_IN_TURN || is_baton ? FIRM : LOOSE;
    /* libomp tells of a release only once it has happened. */
    const struct strand *holder = kind == LOCK_SHARED ? NULL : SWAP(meeting->holder, strand);
    if (holder)
        strand_learn(strand, &holder->known, bond);
    strand_learn(strand, &meeting->clock, bond);
    if (strand && kind != LOCK_SHARED && strand->held_count < MOST_HELD)
        strand->held[strand->held_count++] = meeting;
}

/* Whether that has left it with none. */
static bool let_go(struct strand *strand, const struct meeting *meeting)
{
    for (uint32_t i = 0, count = strand->held_count; i < count; i++) {
        if (strand->held[i] == meeting) {
            strand->held[i] = strand->held[count - 1];
            strand->held_count = count - 1;
            return count == 1;
        }
    }
    return false;
}

static void release(struct strand *strand, uint64_t key)
{
    struct meeting *meeting = find(key, false);
    if (!meeting)
        return;
    strand_catch_up(strand);
    strand_tell(strand, &meeting->clock);
    REPLACE(meeting->holder, strand, NULL);
    if (!strand || !let_go(strand, meeting))
        return;
    /* With no call under the lock, it may have come to read that its turn has come. */
    if (!strand->hold) {
        struct member *member = strand_as_member(strand);
        clock_harden(&strand->known);
        if (member) {
            clock_harden(&member->inherited);
            clock_harden(&member->assured);
        }
    }
    strand->hold = 0;
}

void order_locks_become_batons(const struct strand *strand)
{
    for (uint32_t i = 0; strand && i < strand->held_count; i++)
        STORE(strand->held[i]->is_baton, true);
}

void order_lock_taken(const struct thread *thread, uint64_t key, enum lock_kind kind)
{
    take(strand_current(thread), key, kind);
}

void order_lock_released(const struct thread *thread, uint64_t key)
{
    release(strand_current(thread), key);
}

/* Only tasks of one parent depend on each other. */
static uint64_t key_of(const struct strand *parent, uintptr_t address, unsigned kind)
{
    return hash_combine(hash_combine((uintptr_t)parent, address), kind) | 1;
}

/* Those that come after it have not started, so all that the keys hold came before it. */
static void await_siblings(struct strand *strand, const struct strand *parent,
                           struct dependence dependence)
{
    if (!dependence.address)
        strand_learn(strand, &parent->children, FIRM);
    await(strand, key_of(parent, 0, DEPEND_OUT));
    for (unsigned kind = 0; kind < DEPEND_KINDS; kind++)
        if (kind != dependence.kind || kind == DEPEND_OUT)
            await(strand, key_of(parent, dependence.address, kind));
}

void order_depend(uint32_t task, uintptr_t address, enum dependence_kind kind)
{
    struct strand *strand = strand_of_task(task);
    if (!strand)
        return;
    if (strand->dependence_count == 0)
        clock_set(&strand->at_creation, &strand->known);
    if (strand->dependence_count == MOST_DEPENDENCES)
        strand->dependences[0] = (struct dependence){0, DEPEND_OUT};
    else
        strand->dependences[strand->dependence_count++] =
            (struct dependence){address, address ? kind : DEPEND_OUT};
}

void order_dependences_met(uint32_t task)
{
    struct strand *strand = strand_of_task(task);
    for (uint32_t i = 0; strand && i < strand->dependence_count; i++) {
        struct dependence dependence = strand->dependences[i];
        await_siblings(strand->continues, strand->parent, dependence);
        if (dependence.kind == DEPEND_MUTEX)
            take(strand->continues, key_of(strand->parent, dependence.address, DEPEND_MUTEX),
                 LOCK_EXCLUSIVE);
    }
}

void order_dependences_release(uint32_t task)
{
    const struct strand *strand = strand_of_task(task);
    /* Its successors were created later, and have the rest. So most tasks take no room here. */
    bool has_news =
        strand && strand->dependence_count && clock_exceeds(&strand->known, &strand->at_creation);
    for (uint32_t i = 0; strand && i < strand->dependence_count; i++) {
        struct dependence dependence = strand->dependences[i];
        uint64_t key = key_of(strand->parent, dependence.address, dependence.kind);
        if (dependence.kind == DEPEND_MUTEX)
            release(strand->continues, key);
        else if (has_news)
            post(strand->continues, key);
    }
    if (UNLIKELY(LOAD(has_unseen_dependences)))
        clock_forgive();
}

void order_await_dependence(const struct thread *thread, uintptr_t address,
                            enum dependence_kind kind)
{
    struct strand *strand = strand_current(thread);
    if (strand)
        await_siblings(strand, strand,
                       (struct dependence){address, kind == DEPEND_MUTEX ? DEPEND_OUT : kind});
}

void order_note_unseen_dependences(void)
{
    STORE(has_unseen_dependences, true);
    clock_forgive();
}
