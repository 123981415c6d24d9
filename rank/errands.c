#include "rank/errands.h"

#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "rank/dispositions.h"
#include "rank/system.h"

/* An address in here, as the signal's value, tells ours from the program's. */
static char marks[ERRAND_COUNT];

bool errand_send(int tid, enum errand errand)
{
    siginfo_t info = {.si_signo = ERRAND_SIGNAL, .si_code = SI_QUEUE};
    info.si_pid = getpid();
    info.si_value.sival_ptr = &marks[errand];
    return syscall(SYS_rt_tgsigqueueinfo, info.si_pid, tid, info.si_signo, &info) == 0;
}

enum errand errand_of(const siginfo_t *info)
{
    if (info->si_signo != ERRAND_SIGNAL || (info->si_code != SI_QUEUE && info->si_code != SI_TIMER))
        return ERRAND_NONE;
    uintptr_t errand = (uintptr_t)info->si_value.sival_ptr - (uintptr_t)marks;
    return errand < ERRAND_COUNT ? (enum errand)errand : ERRAND_NONE;
}

struct pending_call {
    errand_function *function;
    void *context;
};

static THREAD_LOCAL const struct pending_call *pending;

void errand_call(errand_function *function, void *context)
{
    sigset_t old;
    dispositions_open_only_ours(&old);
    struct pending_call call = {function, context};
    STORE(pending, &call);
    errand_send(gettid(), ERRAND_CALL);
    STORE(pending, NULL);
    signal_mask(SIG_SETMASK, &old, NULL);
}

void errand_answer_call(const struct registers *registers)
{
    const struct pending_call *call = SWAP(pending, NULL);
    if (call)
        call->function(call->context, registers);
}

void errand_set_deadline(uint64_t delay_ms)
{
    static int timer = -1;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL,
                             .sigev_signo = ERRAND_SIGNAL,
                             .sigev_value.sival_ptr = &marks[ERRAND_DEADLINE]};
    /* The system calls, since some versions of timer_create() allocate. */
    if (timer < 0 && syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &timer) != 0)
        return;
    struct itimerspec when = {
        .it_value = {(time_t)(delay_ms / 1000), (long)(delay_ms % 1000) * 1000000}};
    syscall(SYS_timer_settime, timer, 0, &when, NULL);
}

int errand_repeat(int tid, enum errand errand, uint64_t period_ns)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = ERRAND_SIGNAL,
                             .sigev_value.sival_ptr = &marks[errand],
                             ._sigev_un._tid = tid};
    int timer;
    if (syscall(SYS_timer_create, thread_cpu_clock(tid), &event, &timer) != 0)
        return -1;
    struct timespec period = {(time_t)(period_ns / 1000000000), (long)(period_ns % 1000000000)};
    syscall(SYS_timer_settime, timer, 0, &(struct itimerspec){period, period}, NULL);
    return timer;
}

void errand_stop_repeating(int timer)
{
    syscall(SYS_timer_delete, timer);
}
