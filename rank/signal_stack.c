#include "rank/signal_stack.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "rank/rank.h"
#include "rank/system.h"

/* Room for the program's own handlers, which run above ours. Untouched until a signal comes. */
enum { SIGNAL_STACK_BYTES = 256 << 10 };

static int set_stack(const stack_t *stack, stack_t *old)
{
    return (int)syscall(SYS_sigaltstack, stack, old);
}

static bool is_ample(const stack_t *stack)
{
    return !(stack->ss_flags & SS_DISABLE) && stack->ss_size >= SIGNAL_STACK_BYTES;
}

void signal_stack_install(struct thread *thread)
{
    set_stack(NULL, &thread->program_signal_stack);
    if (!thread->signal_stack.ss_sp) {
        char *memory = memory_map(SIGNAL_STACK_BYTES);
        if (!memory)
            return;
        thread->signal_stack = (stack_t){.ss_sp = memory, .ss_size = SIGNAL_STACK_BYTES};
    }
    if (!is_ample(&thread->program_signal_stack))
        set_stack(&thread->signal_stack, NULL);
}

void signal_stack_remove(struct thread *thread)
{
    stack_t current;
    if (set_stack(NULL, &current) == 0 && current.ss_sp == thread->signal_stack.ss_sp)
        set_stack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
}

bool fault_is_current(const struct thread *thread, uintptr_t sp)
{
    uintptr_t handler = (uintptr_t)LOAD(thread->fault);
    const stack_t *stack = is_ample(&thread->program_signal_stack) ? &thread->program_signal_stack
                                                                   : &thread->signal_stack;
    uintptr_t base = (uintptr_t)stack->ss_sp;
    return handler - base < stack->ss_size && sp >= base && sp < handler;
}

/* Runtimes ask for 8 KiB or so, in which a backtrace cannot be taken. They keep ours instead. */
EXPORT int sigaltstack(const stack_t *stack, stack_t *old)
{
    struct thread *thread = this_thread;
    if (!thread || !thread->signal_stack.ss_sp || !rank_is_armed_here())
        return set_stack(stack, old);
    stack_t actual;
    if (set_stack(stack, &actual) != 0)
        return -1;
    stack_t believed = thread->program_signal_stack;
    if (stack) {
        thread->program_signal_stack =
            stack->ss_flags & SS_DISABLE ? (stack_t){.ss_flags = SS_DISABLE} : *stack;
        if (!is_ample(stack))
            set_stack(&thread->signal_stack, NULL);
    }
    if (!(believed.ss_flags & SS_DISABLE))
        believed.ss_flags |= actual.ss_flags & SS_ONSTACK;
    if (old)
        *old = actual.ss_sp == thread->signal_stack.ss_sp ? believed : actual;
    return 0;
}
