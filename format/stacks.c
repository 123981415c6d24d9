#include "format/stacks.h"

#include "format/text.h"

bool stack_is_critical(const struct thread_state *state, const struct process *process)
{
    uint64_t size = stack_size(state);
    return size && process->stack_critical && state->stack_used > state->stack_floor &&
           state->stack_used * 100 >= size * process->stack_critical;
}

bool stack_has_grown(const struct thread_state *state)
{
    return state->stack_given && state->stack_used > state->stack_given &&
           state->stack_used > state->stack_floor;
}

const char *stack_setting(enum stack_source source)
{
    static const char *const settings[STACK_SOURCES] = {
        [STACK_ULIMIT] = "ulimit -s",
        [STACK_OPENMP_DEFAULT] = "OMP_STACKSIZE",
        [STACK_OMP_STACKSIZE] = "OMP_STACKSIZE",
        [STACK_GOMP_STACKSIZE] = "GOMP_STACKSIZE",
        [STACK_KMP_STACKSIZE] = "KMP_STACKSIZE",
        [STACK_PTHREAD_DEFAULT] = "ulimit -s",
        [STACK_PTHREAD_ATTRIBUTE] = "pthread_attr_setstacksize",
        [STACK_SUPPLIED] = "pthread_attr_setstack",
    };
    return source < STACK_SOURCES ? settings[source] : NULL;
}

uint64_t stack_ample_size(uint64_t need, const struct process *process)
{
    uint64_t percent = process->stack_critical;
    percent = percent == 0 || percent > 50 ? 50 : percent;
    uint64_t size = 1 << 20;
    while (size < 1ULL << 50 && size * percent / 100 <= need)
        size *= 2;
    return size;
}

char *stack_advice(enum stack_source source, uint64_t size, char advice[STACK_ADVICE_SIZE])
{
    switch (source) {
    case STACK_ULIMIT:
    case STACK_PTHREAD_DEFAULT:
        return text_format(advice, STACK_ADVICE_SIZE, "ulimit -s %lu", size >> 10);
    case STACK_OPENMP_DEFAULT:
    case STACK_OMP_STACKSIZE:
    case STACK_GOMP_STACKSIZE:
    case STACK_KMP_STACKSIZE:
        return text_format(advice, STACK_ADVICE_SIZE, "%s=%luM", stack_setting(source), size >> 20);
    case STACK_PTHREAD_ATTRIBUTE:
    case STACK_SUPPLIED:
        return text_format(advice, STACK_ADVICE_SIZE, "%lu MiB in %s", size >> 20,
                           stack_setting(source));
    default:
        return text_format(advice, STACK_ADVICE_SIZE, "a stack of %lu MiB", size >> 20);
    }
}
