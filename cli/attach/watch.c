#include "cli/attach/watch.h"

#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "cli/command.h"
#include "format/text.h"
#include "merge/util/dates.h"
#include "merge/util/map.h"
#include "merge/util/words.h"

enum { LEAST_LOOKS = 4, LOOK_MICROSECONDS = 125000, GLANCES = 8, GLANCE_MICROSECONDS = 2000 };
enum { FRAME_EDGE_BYTES = 2048, TEXT_BYTES = 512, USER_TIME_FIELD = 14, SYSTEM_TIME_FIELD = 15 };

#define LEAST_SECONDS 1.0
/* On a crowded node, a thread that has not moved may only have had no processor. */
#define LEAST_CPU_SECONDS 0.05
#define MOST_SECONDS 5.0

static double cpu_seconds_of(int tid)
{
    const char *stat = thread_text(tid, "stat", (char[TEXT_BYTES]){0}, TEXT_BYTES);
    return (double)(stat_field(stat, USER_TIME_FIELD) + stat_field(stat, SYSTEM_TIME_FIELD)) /
           (double)sysconf(_SC_CLK_TCK);
}

static void list_threads(struct watched *process)
{
    int pid = process->target->process.pid;
    pid_list tids = pids_in(words("/proc/%d/task", pid));
    /* Numbers below the main thread's were given after the kernel's count had wrapped. */
    for (int is_wrapped = 0; is_wrapped < 2; is_wrapped++) {
        list_each (tid, tids) {
            if (is_wrapped != (*tid < pid))
                continue;
            const char *counts = thread_text(*tid, "io", (char[TEXT_BYTES]){0}, TEXT_BYTES);
            list_add(process->threads, {.tid = *tid,
                                        .first_cpu_seconds = cpu_seconds_of(*tid),
                                        .first_bytes_written = text_field(counts, "wchar:", 10),
                                        .first_writes = text_field(counts, "syscw:", 10)});
        }
    }
}

/* It may be in the middle of a call even as it runs. */
static struct glance glance_for_writes(struct watched_thread *thread)
{
    const char *counts = thread_text(thread->tid, "io", (char[TEXT_BYTES]){0}, TEXT_BYTES);
    uint64_t bytes = text_field(counts, "wchar:", 10) - thread->first_bytes_written;
    uint64_t writes = text_field(counts, "syscw:", 10) - thread->first_writes;
    struct glance glance = glance_at(thread->tid);
    thread->may_be_writing |=
        (glance.is_writing && glance.status == 'S') || bytes > writes * PIPE_BUF;
    return glance;
}

/* A loop's counter is in the frames of the program, or in a register that its callee has saved. */
static uint64_t fingerprint_of(const struct image *image, const struct look *look)
{
    const frame_list *frames = &look->stack.frames;
    size_t own = look->meaning.own;
    uint64_t hash = own < frames->count ? look->stack.saved.items[own] : 0;
    for (size_t i = own; i < frames->count; i++)
        hash = hash_number(hash, frames->items[i].pc);
    /* On aarch64 a return address lies at the far end of the callee's frame. */
    for (size_t i = own + (OWN_PROCESSOR == PROCESSOR_AARCH64); i + 1 < frames->count; i++) {
        uint64_t start = frames->items[i].sp;
        uint64_t end = frames->items[i + 1].sp;
        enum library library = image_library(image, &frames->items[i]);
        if (end < start || library == LIBRARY_SYSTEM || library == LIBRARY_OPENMP)
            continue;
        uint64_t edge = end - start < FRAME_EDGE_BYTES ? end - start : FRAME_EDGE_BYTES;
        hash = image_hash(image, image_hash(image, hash, start, start + edge), end - edge, end);
    }
    return hash;
}

/* Its stack counts only if it was asleep in one place throughout. */
static struct stack unwind_in_place(struct image *image, int tid, struct glance before)
{
    struct stack stack =
        before.is_asleep ? image_unwind(image, tid, &before.registers) : (struct stack){0};
    struct registers after = glance_at(tid).registers;
    return after.pc == before.registers.pc &&
                   after.value[STACK_POINTER] == before.registers.value[STACK_POINTER]
               ? stack
               : (struct stack){0};
}

static bool may_be_stopped(const struct watched_thread *thread, struct glance glance)
{
    return !glance.must_sleep_on && (!thread->may_be_writing || glance.is_asleep);
}

/* Unwinding takes time, in which it may have entered another call. */
static struct stack take_stack(struct watched *process, struct watched_thread *thread,
                               struct glance glance)
{
    struct stack stack = unwind_in_place(process->image, thread->tid, glance);
    if (stack.is_whole || !may_be_stopped(thread, glance) ||
        !may_be_stopped(thread, glance_for_writes(thread)))
        return stack;
    struct registers registers;
    int signal;
    if (!halt_begin(thread->tid, &registers, &signal))
        return stack;
    stack = image_unwind(process->image, thread->tid, &registers);
    halt_end(thread->tid, signal);
    return stack;
}

static bool is_poll(const struct look *look)
{
    return class_polls(call_class((unsigned)look->meaning.call));
}

/* A job at work can spend most of its time in polls too. At a call's edge, registers are unsaved.
 */
static void compare_polls(struct watched_thread *thread, const struct look *look)
{
    if (look->meaning.own < 2)
        return;
    uint64_t site = look->stack.frames.items[look->meaning.own].pc;
    thread->polls_differ |=
        site == thread->poll_site && look->fingerprint != thread->poll_fingerprint;
    thread->poll_site = site;
    thread->poll_fingerprint = look->fingerprint;
}

static void look_at(struct watched *process, struct watched_thread *thread)
{
    struct glance glance = glance_for_writes(thread);
    thread->is_gone |= !glance.status || glance.status == 'Z' || glance.status == 'X';
    if (thread->is_gone)
        return;
    process->is_stopped |= glance.status == 'T';
    thread->cpu_seconds = cpu_seconds_of(thread->tid);
    struct look look = {take_stack(process, thread, glance), .is_asleep = glance.is_asleep};
    if (look.stack.frames.count == 0) {
        thread->has_moved |= glance.status == 'R';
        return;
    }
    /* A stack that breaks off now and then is no sign of movement. */
    if (thread->looks && thread->look.stack.is_whole != look.stack.is_whole) {
        if (!look.stack.is_whole)
            return;
        thread->looks = thread->polls = thread->naps = 0;
        thread->has_moved = thread->has_changed_region = false;
    }
    look.meaning = meaning_of(process->image, &look.stack.frames);
    look.fingerprint = fingerprint_of(process->image, &look);
    thread->has_moved |= thread->looks && look.fingerprint != thread->look.fingerprint;
    thread->has_changed_region |=
        thread->looks && look.meaning.region.pc != thread->look.meaning.region.pc;
    if (is_poll(&look))
        compare_polls(thread, &look);
    thread->looks++;
    thread->polls += is_poll(&look);
    thread->naps += !is_poll(&look) && look.is_asleep;
    if (is_poll(&look) || conduct_of(thread) != CONDUCT_POLLS)
        thread->look = look;
}

enum conduct conduct_of(const struct watched_thread *thread)
{
    if (thread->polls && !thread->polls_differ &&
        2 * (thread->polls + thread->naps) >= thread->looks)
        return CONDUCT_POLLS;
    return thread->has_moved ? CONDUCT_MOVES : thread->looks > 1 ? CONDUCT_STILL : CONDUCT_UNSEEN;
}

static bool has_had_no_chance(const struct watched_thread *thread)
{
    return !thread->is_gone && thread->looks && !thread->has_moved && !thread->naps &&
           thread->cpu_seconds - thread->first_cpu_seconds < LEAST_CPU_SECONDS;
}

/* Returns whether some thread needs more time. */
static bool look_at_all(watched_list *all)
{
    bool needs_more = false;
    list_each (process, *all) {
        list_each (thread, process->threads) {
            look_at(process, thread);
            needs_more |= has_had_no_chance(thread);
        }
    }
    return needs_more;
}

struct watching {
    struct heap *heap;
    watched_list all;
};

static void *take_looks(void *context)
{
    struct watching *watching = context;
    heap_switch(watching->heap);
    double began = monotonic_seconds();
    list_each (process, watching->all)
        list_threads(process);
    for (int i = 0; i < GLANCES; i++, usleep(GLANCE_MICROSECONDS))
        list_each (process, watching->all)
            list_each (thread, process->threads)
                glance_for_writes(thread);
    for (int looks = 1;; looks++, usleep(LOOK_MICROSECONDS)) {
        double seconds = look_at_all(&watching->all) ? MOST_SECONDS : LEAST_SECONDS;
        if (looks >= LEAST_LOOKS && monotonic_seconds() - began >= seconds)
            break;
    }
    list_each (process, watching->all)
        process->seconds = monotonic_seconds() - began;
    return NULL;
}

watched_list watch(target_list targets)
{
    struct watching watching = {heap_new()};
    struct heap *callers = heap_switch(watching.heap);
    list_each (target, targets) {
        struct image *image = image_open(target->process.pid);
        if (image)
            list_add(watching.all, {target, image});
        else
            remark("process %d has ended, or its stacks cannot be read", target->process.pid);
    }
    /* A thread that we hold must not be held for as long as a Ctrl-Z lasts. And the tracer is a
     * thread of its own, since only its end frees one that would not stop. */
    sigset_t blocked, before;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGTSTP);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    pthread_t tracer;
    if (pthread_create(&tracer, NULL, take_looks, &watching) != 0)
        fail("cannot start a thread");
    /* Only the tracer knows when a signal may end us. */
    sigfillset(&blocked);
    pthread_sigmask(SIG_BLOCK, &blocked, NULL);
    pthread_join(tracer, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    watched_list alive = {0};
    list_each (process, watching.all) {
        image_close(process->image);
        if (process->threads.count && !process->threads.items->is_gone)
            list_add(alive, *process);
        else
            remark("process %d has ended", process->target->process.pid);
    }
    heap_switch(callers);
    heap_adopt(watching.heap);
    return alive;
}
