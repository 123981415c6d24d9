#include "rank/capture.h"

#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "format/core.h"
#include "format/files.h"
#include "format/text.h"
#include "rank/errands.h"
#include "rank/monitor.h"
#include "rank/signal_stack.h"
#include "rank/system.h"

enum { POLLING_PAUSE_NS = 1000000, LIBC_SIGNAL = 32, LEAST_LOOKS = 3, SETTLING_CPU_NS = 20000000 };

static uint32_t capture_round; /* odd while threads are to stay parked */
static uint32_t asked;
static uint32_t answered;
static uint64_t patience_ends_ms;

struct kernel_view {
    bool runnable;
    bool blocked;
    bool restartable;
    bool dozing; /* in a sleep that is more than a polling loop's pause */
    uintptr_t sp;
    uintptr_t pc;
};

static char *task_file(char path[64], int tid, const char *name)
{
    return text_format(path, 64, "/proc/self/task/%d/%s", tid, name);
}

static bool is_long_sleep(uint64_t call, const uint64_t arguments[6])
{
    struct timespec length;
    return (call == SYS_nanosleep || call == SYS_clock_nanosleep) &&
           memory_read(&length, arguments[call == SYS_nanosleep ? 0 : 2], sizeof length) &&
           (length.tv_sec > 0 || length.tv_nsec > POLLING_PAUSE_NS);
}

/* The file holds "running", or a call's number and six arguments (or -1), then sp and pc. */
static struct kernel_view ask_kernel(int tid)
{
    char path[64];
    char line[256];
    struct kernel_view view = {.restartable = true};
    if (file_load(task_file(path, tid, "syscall"), line, sizeof line) <= 0) {
        /* Without that file we cannot tell what a sleeping thread is in. */
        file_load(task_file(path, tid, "stat"), line, sizeof line);
        view.restartable = !strstr(line, ") S ");
        return view;
    }
    view.runnable = line[0] == 'r';
    if (view.runnable)
        return view;
    const char *next = line + 2;
    if (line[0] != '-') {
        next = line;
        uint64_t call = text_number(&next, 10);
        uint64_t arguments[6];
        for (int i = 0; i < 6; i++)
            arguments[i] = text_number(&next, 16);
        view.restartable = call == SYS_futex && arguments[3] == 0;
        view.dozing = is_long_sleep(call, arguments);
    }
    view.sp = text_number(&next, 16);
    view.pc = text_number(&next, 16);
    view.blocked = view.pc != 0;
    return view;
}

uintptr_t capture_blocked_sp(int tid)
{
    return ask_kernel(tid).sp;
}

struct stack_place capture_blocked_place(int tid)
{
    struct kernel_view view = ask_kernel(tid);
    return (struct stack_place){.pc = view.pc + 1, .sp = view.blocked ? view.sp : 0};
}

void capture_defer(void)
{
    /* With libc's own signal, which would_answer() takes to mean "for a moment". */
    uint64_t mask = 1ULL << (ERRAND_SIGNAL - 1) | 1ULL << (LIBC_SIGNAL - 1);
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &mask, NULL, sizeof mask);
}

static bool would_answer(int tid, bool is_known)
{
    char path[64];
    char status[2048];
    file_load(task_file(path, tid, "status"), status, sizeof status);
    const char *mask = strstr(status, "SigBlk:");
    if (!mask)
        return true;
    mask += strlen("SigBlk:");
    uint64_t blocked = text_number(&mask, 16);
    /* libc blocks everything, its own signals too, for the moment in which it starts a thread.
     * The new one may then go on with all blocked, as our monitor does. */
    bool for_a_moment = is_known && (blocked >> (LIBC_SIGNAL - 1) & 1);
    return !strstr(status, "State:\tZ") && (for_a_moment || !(blocked >> (ERRAND_SIGNAL - 1) & 1));
}

static void ask(int tid, bool is_known, bool gently)
{
    if ((!gently || ask_kernel(tid).restartable) && would_answer(tid, is_known) &&
        errand_send(tid, ERRAND_PARK))
        asked++;
}

/* Threads from before the library was armed register themselves as they park. */
static bool ask_if_unknown(const char *name, void *context)
{
    (void)context;
    int tid = (int)text_number(&name, 10);
    for (uint32_t slot = 0; slot < threads_count(); slot++)
        if (thread_if_alive(slot) && thread_at(slot)->state->tid == tid)
            return true;
    if (tid != gettid() && tid != monitor_tid())
        ask(tid, false, true);
    return true;
}

static void offer(struct thread *thread, const struct registers *registers, uint32_t current)
{
    bool in_handler = fault_is_current(thread, registers->value[REGISTER_SP]);
    thread->parked = in_handler ? thread->fault->registers : *registers;
    STORE(thread->parking, current);
}

void capture_park(const struct registers *registers)
{
    uint32_t current = LOAD(capture_round);
    struct thread *thread = thread_adopt();
    if (current % 2 == 0 || (thread && thread->parking == current))
        return;
    if (thread)
        offer(thread, registers, current);
    ADD(answered, 1);
    futex_wake_all(&answered);
    futex_wait_until(&capture_round, current, UINT64_MAX);
}

void capture_hold_newcomer(void)
{
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    uint32_t current = LOAD(capture_round);
    if (current % 2 == 1)
        futex_wait_until(&capture_round, current, UINT64_MAX);
}

static void describe(struct thread *thread)
{
    struct thread_state *state = thread->state;
    char path[64];
    file_load(task_file(path, state->tid, "comm"), state->name, sizeof state->name);
    state->name[strcspn(state->name, "\n")] = '\0';
    state->capture = LOAD(thread->parking) == capture_round ? CAPTURE_EXACT
                     : ask_kernel(state->tid).blocked       ? CAPTURE_FROM_KERNEL
                                                            : CAPTURE_NO_ANSWER;
    if (state->capture != CAPTURE_EXACT)
        thread->cpu_ns_at_capture = thread_cpu_ns(state->tid);
}

void capture_all(const struct registers *own, bool gently, uint64_t patience_ms)
{
    if (capture_round % 2 == 0) {
        asked = 0;
        STORE(answered, 0);
        ADD(capture_round, 1);
    }
    if (own && this_thread)
        offer(this_thread, own, capture_round);
    folder_each("/proc/self/task", ask_if_unknown, NULL);
    for (uint32_t slot = 0; slot < threads_count(); slot++) {
        const struct thread *thread = thread_if_alive(slot);
        if (!thread || LOAD(thread->parking) == capture_round)
            continue;
        /* The runtimes go back to waiting after a signal; a callback of the program's may not. */
        bool tolerant = (thread->mpi_call && !(gently && ask_kernel(thread->state->tid).dozing)) ||
                        thread->state->wait != WAIT_NONE || thread->fault ||
                        thread->expects_capture;
        ask(thread->state->tid, true,
            (gently && !tolerant) || thread->state->role == ROLE_MPI_HELPER);
    }

    patience_ends_ms = now_ms() + patience_ms;
    for (uint32_t seen = LOAD(answered); seen < asked; seen = LOAD(answered))
        if (!futex_wait_until(&answered, seen, patience_ends_ms))
            break;
    for (uint32_t slot = 0; slot < threads_count(); slot++)
        if (thread_if_alive(slot))
            describe(thread_at(slot));
}

/* The stack of a thread that is not held counts only if it was blocked in one place throughout.
 * Returns false if it was on the move. */
static bool unwind_in_place(int tid, struct backtrace *backtrace)
{
    struct kernel_view before = ask_kernel(tid);
    if (!before.blocked)
        return !before.runnable;
    struct registers registers = {.value = {[REGISTER_PC] = before.pc, [REGISTER_SP] = before.sp}};
    unwind_stack(&registers, true, backtrace);
    struct kernel_view after = ask_kernel(tid);
    if (after.sp == before.sp && after.pc == before.pc)
        return true;
    backtrace->count = 0;
    return false;
}

/* One that woke or started just now soon blocks, but on a busy node it first waits for a core. */
static bool may_yet_block(const struct thread *thread)
{
    return thread_cpu_ns(thread->state->tid) < thread->cpu_ns_at_capture + SETTLING_CPU_NS &&
           now_ms() < patience_ends_ms;
}

void capture_backtrace(const struct thread *thread, struct backtrace *backtrace)
{
    backtrace->count = 0;
    for (int look = 1; LOAD(thread->parking) != capture_round; look++) {
        if (unwind_in_place(thread->state->tid, backtrace) ||
            (look >= LEAST_LOOKS && !may_yet_block(thread)))
            return;
        pause_ms(1);
    }
    unwind_stack(&thread->parked, false, backtrace);
}

bool capture_registers(const struct thread *thread, struct registers *registers)
{
    if (LOAD(thread->parking) == capture_round) {
        *registers = thread->parked;
        return true;
    }
    struct kernel_view view = ask_kernel(thread->state->tid);
    registers->floating = 0;
    for (int i = 0; i < REGISTER_COUNT; i++)
        registers->value[i] = CORE_UNKNOWN_REGISTER;
    registers->value[REGISTER_PC] = view.pc;
    registers->value[REGISTER_SP] = view.sp;
    return view.blocked;
}

void capture_release(void)
{
    if (capture_round % 2 == 1) {
        ADD(capture_round, 1);
        futex_wake_all(&capture_round);
    }
}
