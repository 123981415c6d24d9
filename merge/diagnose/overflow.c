/* Tells a stack overflow from other segmentation faults. */
#include <signal.h>

#include "merge/diagnose/diagnose.h"
#include "merge/util/words.h"

/* A call or a push faults while the stack pointer is still just inside. */
enum { EDGE_BYTES = 512, MEBIBYTE = 1 << 20 };

/* By the stack pointer: a large frame's first access can land anywhere below the guard page. */
static bool has_overflowed(const struct thread_state *state, const struct cause *cause, uint64_t sp)
{
    if (sp >= state->stack_high || cause->code <= 0)
        return false;
    bool touched_frame =
        cause->address + EDGE_BYTES >= sp && cause->address < state->stack_low + EDGE_BYTES;
    return sp < state->stack_low + EDGE_BYTES && touched_frame;
}

bool diagnose_overflow(struct verdict *verdict, const struct thread_dump *thread, const char *who)
{
    const struct thread_state *state = &thread->state;
    const struct cause *cause = &thread->rank->cause;
    if (cause->signal != SIGSEGV || thread->frames.count == 0 || state->stack_low == 0 ||
        state->stack_low >= state->stack_high)
        return false;
    uint64_t sp = thread->frames.items[0].sp;
    uint64_t size = state->stack_high - state->stack_low;
    /* A program that switches stacks is elsewhere for good reason, and its frames never lead here.
     */
    uint64_t outermost = list_last(thread->frames)->sp;
    bool on_own_stack = outermost >= state->stack_low && outermost <= state->stack_high;
    if (!on_own_stack || !has_overflowed(state, cause, sp)) {
        if (sp >= state->stack_low && sp < state->stack_high)
            verdict_detail(verdict, "Not a stack overflow: %s of %s in use.",
                           words_bytes(state->stack_high - sp), words_bytes(size));
        return false;
    }

    uint64_t need = state->stack_high - sp > size ? state->stack_high - sp : size;
    uint64_t mebibytes = 1;
    while (mebibytes < need / (MEBIBYTE / 2) + 1)
        mebibytes *= 2;
    verdict->kind = VERDICT_STACK_OVERFLOW;
    verdict->summary =
        words("%s: stack overflow. It needed %s %s and has %s.", who,
              need > size ? "at least" : "more than", words_bytes(need), words_bytes(size));
    if (state->role == ROLE_OPENMP) {
        verdict->setting = "OMP_STACKSIZE";
        verdict->advice = words("Try OMP_STACKSIZE=%luM", mebibytes);
    } else if (state->role == ROLE_MAIN) {
        verdict->setting = "ulimit -s";
        verdict->advice = words("Try `ulimit -s %lu` where the ranks start", mebibytes * 1024);
    } else {
        verdict->advice =
            words("Give that thread %lu MiB with pthread_attr_setstacksize", mebibytes);
    }
    verdict->advice = words("%s, unless this is a recursion without end.", verdict->advice);
    return true;
}
