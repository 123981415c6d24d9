#include "merge/evidence/stack_use.h"

#include <signal.h>
#include <string.h>

#include "merge/link/threads.h"
#include "merge/link/trace.h"
#include "merge/symbolize/symbolize.h"
#include "merge/util/words.h"

enum {
    /* An overflow shows only the least that was needed, and stack that is not used costs nothing.
     */
    LEAST_SIZE_AFTER_OVERFLOW = 8 << 20,
};

/* A program that switches stacks is elsewhere for good reason, and its frames never lead here. */
static bool is_on_own_stack(const struct thread_dump *thread, uint64_t sp)
{
    const struct thread_state *state = &thread->state;
    uint64_t low = state->stack_low ? state->stack_low : state->stack_high - state->stack_used;
    if (sp >= state->stack_high)
        return false;
    bool leads_here = sp + state->stack_guard >= low;
    list_each (frame, thread->frames) {
        if (frame->interrupted && frame != thread->frames.items) /* beyond a signal stack */
            break;
        leads_here |= frame->sp >= low && frame->sp <= state->stack_high;
    }
    return leads_here;
}

/* By the stack pointer: a large frame's first access can land anywhere below the guard page.
 * Returns how deep the thread was, or 0 if it did not overflow. */
static uint64_t depth_of_overflow(const struct thread_dump *thread, uint64_t sp)
{
    const struct thread_state *state = &thread->state;
    const struct cause *cause = &thread->rank->cause;
    bool is_cause = cause->kind == CAUSE_SIGNAL && cause->thread == state->id;
    if (is_cause ? cause->signal != SIGSEGV || cause->code <= 0 : state->failed != SIGSEGV)
        return 0;
    uint64_t touched = cause->address + thread->stack_shift;
    sp = sp || !is_cause ? sp : touched;
    /* An unlimited stack ends where the system stopped extending it. */
    uint64_t end = state->stack_low ? state->stack_low : state->stack_high - state->stack_used;
    bool touched_frame =
        is_cause ? touched + STACK_EDGE_BYTES >= sp && touched < end : state->stack_low && sp < end;
    return sp && touched_frame && is_on_own_stack(thread, sp) ? state->stack_high - sp : 0;
}

struct stack_use stack_use_of(const struct thread_dump *thread)
{
    const struct thread_state *state = &thread->state;
    struct stack_use use = {.thread = thread,
                            .source = state->stack_source < STACK_SOURCES ? state->stack_source
                                                                          : STACK_UNKNOWN,
                            .size = stack_size(state),
                            .pointer = thread->frames.count ? thread->frames.items[0].sp : 0,
                            .used = state->stack_used,
                            .critical = stack_is_critical(state, &thread->rank->process)};
    /* The runtime is part of the executable, so the rank took it for the program. */
    if (state->role == ROLE_OPENMP &&
        (use.source == STACK_UNKNOWN || use.source >= STACK_PTHREAD_DEFAULT))
        use.source = STACK_OPENMP_DEFAULT;
    uint64_t depth = depth_of_overflow(thread, use.pointer);
    if (depth) {
        use.overflowed = use.critical = true;
        use.used = depth > use.size ? depth : use.size;
    }
    return use;
}

uint64_t stack_kind_of(const struct thread_dump *thread)
{
    const struct thread_state *state = &thread->state;
    const struct stack_use use = stack_use_of(thread);
    const uint64_t parts[] = {use.source,
                              use.size,
                              state->life,
                              state->role,
                              stack_has_grown(state),
                              thread_is_helper(thread)};
    return hash_bytes(0, parts, sizeof parts);
}

struct deepest stack_deepest(const struct stack_use *use)
{
    const struct thread_dump *thread = use->thread;
    const struct thread_state *state = &thread->state;
    struct deepest deepest = {0};
    /* On a stack that was used before, the call may be an earlier thread's. */
    if (state->deepest_call && (use->used > state->stack_floor || !state->stack_floor))
        deepest = (struct deepest){symbolize_call_site(thread->rank, state->deepest_call),
                                   state->deepest_depth};
    list_each (frame, thread->frames) {
        uint64_t depth = state->stack_high - frame->sp;
        if (library_at(thread->rank, frame->pc) != LIBRARY_PROGRAM)
            continue;
        if (frame->sp < state->stack_high && depth <= use->used && depth > deepest.depth)
            deepest = (struct deepest){symbolize_frame(thread->rank, frame), depth};
        break;
    }
    return deepest;
}

const char *stack_origin(const struct stack_use *use)
{
    const struct rank_dump *rank = use->thread->rank;
    uint64_t given = use->thread->state.stack_given ? use->thread->state.stack_given : use->size;
    const char *variable = rank_string(rank, rank->process.stack_variable);
    switch (use->source) {
    case STACK_ULIMIT:
        return given ? words("ulimit -s %lu", given >> 10) : "ulimit -s unlimited";
    case STACK_OPENMP_DEFAULT:
        return use->thread->state.stack_source == STACK_OPENMP_DEFAULT ? "the OpenMP default"
                                                                       : "the OpenMP runtime";
    case STACK_OMP_STACKSIZE:
    case STACK_GOMP_STACKSIZE:
    case STACK_KMP_STACKSIZE:
        return *variable ? words_foreign(variable, LABEL_SIZE) : stack_setting(use->source);
    case STACK_PTHREAD_DEFAULT:
        return "the pthread default";
    default:
        return stack_setting(use->source);
    }
}

static struct stack_remedy *find_remedy(const stack_remedies *remedies, enum stack_source source)
{
    const char *setting = stack_setting(source);
    list_each (remedy, *remedies) {
        const char *other = stack_setting(remedy->neediest.source);
        if (setting && other ? strcmp(setting, other) == 0 : setting == other)
            return remedy;
    }
    return NULL;
}

const struct stack_remedy *stack_remedy_of(const stack_remedies *remedies, enum stack_source source)
{
    return find_remedy(remedies, source);
}

static void take_into_account(stack_remedies *remedies, struct stack_use use)
{
    const struct thread_dump *thread = use.thread;
    bool needed = use.critical || stack_has_grown(&thread->state);
    bool is_users = use.source == STACK_ULIMIT || thread->state.role == ROLE_OPENMP;
    if (!needed && !is_users && use.source != STACK_PTHREAD_DEFAULT)
        return;
    struct stack_remedy *remedy = find_remedy(remedies, use.source);
    if (!remedy) {
        list_add(*remedies, {.neediest = use});
        remedy = list_last(*remedies);
    }
    uint64_t size = stack_ample_size(use.used, &thread->rank->process);
    if (use.overflowed && size < LEAST_SIZE_AFTER_OVERFLOW)
        size = LEAST_SIZE_AFTER_OVERFLOW;
    remedy->size = size > remedy->size ? size : remedy->size;
    remedy->neediest = use.used > remedy->neediest.used ? use : remedy->neediest;
    remedy->needed |= needed;
}

stack_remedies stack_remedies_for(const struct job *job, const struct rank_set *ranks)
{
    stack_remedies remedies = {0};
    list_each (rank, job->ranks)
        if (!ranks || rank_set_has(ranks, (*rank)->process.rank))
            list_each (thread, (*rank)->threads)
                take_into_account(&remedies, stack_use_of(thread));
    list_each (remedy, remedies)
        remedy->advice =
            stack_advice(remedy->neediest.source, remedy->size, allocate(STACK_ADVICE_SIZE));
    return remedies;
}

const char *stack_hard_limit_words(const struct stack_remedy *remedy)
{
    uint64_t limit = remedy->neediest.thread->rank->process.stack_hard_limit;
    enum stack_source source = remedy->neediest.source;
    if ((source != STACK_ULIMIT && source != STACK_PTHREAD_DEFAULT) || !limit ||
        limit >= remedy->size)
        return NULL;
    return words(
        "The hard limit of %s forbids that%s: it comes from the system, or from an earlier "
        "`ulimit -s` without -S.",
        words_bytes(limit), source == STACK_ULIMIT ? ", and growth too" : "");
}
