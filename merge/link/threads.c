#include "merge/link/threads.h"

#include <string.h>

#include "format/calls.h"
#include "format/text.h"
#include "merge/link/blockage.h"
#include "merge/link/trace.h"
#include "merge/read/digest.h"
#include "merge/symbolize/symbolize.h"
#include "merge/util/words.h"

/* A poller that sleeps between its polls is still one. */
#define POLLING_PAUSE_SECONDS 2.0

/* An address in the code that the thread was started for; 0 if unknown. */
static uint64_t origin_of(const struct thread_dump *thread)
{
    if (thread->state.start_routine)
        return thread->state.start_routine;
    /* It started before we did, as UCX's does: judge by the bottom of its stack. */
    for (size_t i = thread->frames.count; i-- > 0;)
        if (library_at(thread->rank, thread->frames.items[i].pc) != LIBRARY_SYSTEM)
            return thread->frames.items[i].pc;
    return 0;
}

/* A library that we cannot name may as well be a part of the MPI, unless it has called MPI. */
static bool has_called_mpi(const struct thread_dump *thread, uint64_t address)
{
    const struct module *module = rank_module(thread->rank, address);
    return module && thread_has_called_from(thread, module);
}

/* During an MPI call, a callback of the program may start a thread too. */
static bool runs_the_program(const struct thread_dump *thread)
{
    const struct thread_dump *main = rank_thread(thread->rank, thread->rank->process.mpi_thread);
    enum library library = library_at(thread->rank, thread->state.start_routine);
    return library == LIBRARY_SYSTEM || library == LIBRARY_PYTHON ||
           (library == LIBRARY_PROGRAM && main &&
            has_called_mpi(main, thread->state.start_routine));
}

bool thread_is_helper(const struct thread_dump *thread)
{
    if (thread->state.role != ROLE_OTHER || thread->state.calls)
        return thread->state.role == ROLE_MPI_HELPER && !runs_the_program(thread);
    uint64_t origin = origin_of(thread);
    return origin && library_at(thread->rank, origin) == LIBRARY_MPI;
}

bool thread_is_new_worker(const struct thread_dump *thread)
{
    return thread->state.role == ROLE_OTHER && !thread->state.failed &&
           (thread->rank->process.openmp & (OPENMP_GOMP | OPENMP_OMPT)) &&
           library_at(thread->rank, thread->state.start_routine) == LIBRARY_OPENMP;
}

bool thread_only_computes(const struct thread_dump *thread)
{
    const struct module *module = rank_module(thread->rank, origin_of(thread));
    const char *file = module ? text_basename(rank_string(thread->rank, module->path)) : "";
    return text_starts(file, "lib") && strstr(file, "openblas");
}

const struct scope *thread_team(const struct thread_dump *thread)
{
    const struct scope *team = rank_scope(thread->rank, thread->state.team);
    bool open = team && team->state == SCOPE_RUNNING && team->id == thread->state.team_id;
    return open && thread->state.life == THREAD_ALIVE ? team : NULL;
}

const struct scope *thread_scope(const struct thread_dump *thread)
{
    return thread->state.team && !thread_team(thread)
               ? NULL
               : rank_scope(thread->rank, thread->state.scope);
}

int thread_member(const struct thread_dump *thread)
{
    /* libomp's threads for deferred target regions run tasks, but are in no team. */
    bool is_teamless = !thread->state.team && thread->state.scope;
    if (thread_team(thread) || (thread->state.role == ROLE_OPENMP && !is_teamless))
        return thread->state.thread_num < 0 ? 0 : thread->state.thread_num;
    return thread->state.role == ROLE_MAIN ? 0 : -1;
}

int thread_number(const struct thread_dump *thread)
{
    const struct scope *team = thread_team(thread);
    return team && team->construct == CONSTRUCT_TEAMS ? 0 : thread_member(thread);
}

static const char *label(int number, uint32_t id)
{
    return number >= 0 ? words("thread %d", number) : words("pthread %u", id);
}

const char *thread_label(const struct thread_dump *thread)
{
    int number = thread_number(thread);
    if (number < 0 && thread_is_helper(thread))
        return words("MPI's helper thread %u", thread->state.id);
    return label(number, thread->state.id);
}

const char *creator_label(const struct scope *scope)
{
    return label(scope->thread_num, scope->creator);
}

/* The record can be out of date: a longjmp leaves a call without telling us, and a runtime may
 * report a failed omp_test_lock as a wait that never ends. The backtrace settles it. */
static bool stack_denies_openmp(const struct thread_dump *thread)
{
    list_each (frame, thread->frames) {
        enum library library = library_at(thread->rank, frame->pc);
        if (library == LIBRARY_OPENMP ||
            (library == LIBRARY_HYBRID && frame != list_last(thread->frames)))
            return false;
        if (library == LIBRARY_PROGRAM)
            return true;
    }
    return false;
}

/* Behind a tail call the site is no return address, but the depth of the stack still tells. */
bool thread_stack_shows(const struct thread_dump *thread, const struct call *call)
{
    const struct frame *frames = thread->frames.items;
    for (size_t i = 1; i < thread->frames.count; i++)
        if (frames[i].pc == call->site ||
            (frames[i].sp == thread->state.stack_high - call->stack_depth &&
             thread->state.wait == WAIT_NONE &&
             library_at(thread->rank, frames[i - 1].pc) == LIBRARY_HYBRID))
            return true;
    return false;
}

/* A trace that broke off proves nothing. */
static bool stack_denies_call(const struct thread_dump *thread, const struct call *call)
{
    const struct frame *frames = thread->frames.items;
    size_t count = thread->frames.count;
    return count > 2 && library_at(thread->rank, frames[count - 2].pc) == LIBRARY_SYSTEM &&
           frames[count - 1].sp > thread->state.stack_high - call->stack_depth &&
           !thread_stack_shows(thread, call);
}

static const struct call *current_call(const struct thread_dump *thread)
{
    uint64_t index = thread->state.current - 1 - thread->first_call;
    const struct call *call =
        thread->state.current && index < thread->calls.count ? &thread->calls.items[index] : NULL;
    return call && !stack_denies_call(thread, call) ? call : NULL;
}

static bool is_between_polls(const struct thread_dump *thread)
{
    const struct thread_state *state = &thread->state;
    const struct call *last = thread->calls.count ? list_last(thread->calls) : NULL;
    if (!last || !(last->flags & CALL_FRUITLESS) || last->repeats < 2)
        return false;
    double pause = POLLING_PAUSE_SECONDS + (double)thread->rank->process.quiet_ms / 1000 / 4;
    return state->polls != state->seen_polls ||
           rank_seconds_since(thread->rank, state->polled_at) < pause;
}

static bool is_waiting(const struct thread_dump *thread)
{
    enum wait_kind wait = thread->state.wait;
    if (wait == WAIT_GIL)
        return true;
    return wait != WAIT_NONE && wait <= WAIT_JOIN &&
           (wait != WAIT_REGION_END || thread_team(thread)) &&
           (wait == WAIT_JOIN || !stack_denies_openmp(thread));
}

enum doing thread_doing(const struct thread_dump *thread)
{
    if (thread->state.life != THREAD_ALIVE)
        return DOING_EXITED;
    const struct call *call = current_call(thread);
    if (call)
        return class_polls(call_class(call->id)) ? DOING_POLLING : DOING_MPI;
    if (thread->state.role == ROLE_OPENMP && !thread_team(thread) && !thread_scope(thread) &&
        !thread->state.failed &&
        (thread->state.wait == WAIT_REGION_END || !(thread->rank->process.gaps & GAP_SCOPES)))
        return DOING_IDLE;
    if (is_waiting(thread))
        return DOING_WAIT;
    return is_between_polls(thread) ? DOING_POLLING : DOING_WORK;
}

const char *wait_name(enum wait_kind kind)
{
    static const char *const names[] = {
        [WAIT_BARRIER] = "barrier",
        [WAIT_REGION_END] = "region-end",
        [WAIT_TASKWAIT] = "taskwait",
        [WAIT_TASKGROUP] = "taskgroup",
        [WAIT_DEPEND] = "depend",
        [WAIT_ORDERED] = "ordered",
        [WAIT_CRITICAL] = "critical",
        [WAIT_LOCK] = "lock",
        [WAIT_NEST_LOCK] = "lock",
        [WAIT_JOIN] = "join",
        [WAIT_WINDOW_SHARED] = "window-shared",
        [WAIT_WINDOW_EXCLUSIVE] = "window-exclusive",
        [WAIT_GIL] = "gil",
    };
    return kind < LENGTH_OF(names) ? names[kind] : NULL;
}

const char *thread_state_name(const struct thread_dump *thread)
{
    static const char *const names[] = {[DOING_MPI] = "mpi",
                                        [DOING_POLLING] = "polling",
                                        [DOING_IDLE] = "idle",
                                        [DOING_EXITED] = "exited"};
    enum doing doing = thread_doing(thread);
    const struct scope *scope = thread_scope(thread);
    if (doing == DOING_WORK && thread->state.transfer)
        return "transfer";
    if (doing == DOING_WORK && scope && scope_is_for_device(scope))
        return "target";
    if (doing == DOING_WORK)
        return work_state_name(thread);
    return doing == DOING_WAIT ? wait_name(thread->state.wait) : names[doing];
}

const char *thread_device_words(const struct thread_dump *thread)
{
    const struct thread_state *state = &thread->state;
    const struct scope *scope = thread_scope(thread);
    if (!state->transfer)
        return scope && scope_is_for_device(scope)
                   ? words("in a %s for %s", scope_noun(scope), device_words(scope->device))
                   : NULL;
    const char *bytes = words_bytes(state->transfer_bytes);
    const char *device = device_words(state->transfer_device);
    switch (state->transfer) {
    case TRANSFER_TO:
        return words("copying %s to %s", bytes, device);
    case TRANSFER_FROM:
        return words("copying %s from %s", bytes, device);
    case TRANSFER_ALLOCATE:
        return words("allocating %s on %s", bytes, device);
    default:
        return words("freeing memory on %s", device);
    }
}

bool thread_waits_at(const struct thread_dump *thread, enum wait_kind kind)
{
    return thread->state.wait == kind && thread_doing(thread) == DOING_WAIT;
}

struct rank_set teammates_at(const struct thread_dump *thread)
{
    const struct thread_state *state = &thread->state;
    bool is_shared = state->wait <= WAIT_REGION_END || state->wait == WAIT_ORDERED;
    bool is_lock = state->wait >= WAIT_CRITICAL;
    struct rank_set numbers = {0};
    list_each (other, thread->rank->threads)
        if (thread_number(other) >= 0 && thread_team(other) == thread_team(thread) &&
            thread_waits_at(other, state->wait) &&
            (other == thread || is_shared ||
             (is_lock && other->state.wait_object == state->wait_object)))
            rank_set_add(&numbers, thread_number(other));
    return numbers;
}

const struct call *thread_call(const struct thread_dump *thread)
{
    const struct call *call = thread->state.life == THREAD_ALIVE ? current_call(thread) : NULL;
    return call || thread_doing(thread) != DOING_POLLING ? call : list_last(thread->calls);
}

bool thread_is_in_callback(const struct thread_dump *thread)
{
    bool below_mpi = false;
    for (size_t i = thread->frames.count; i-- > 0;) {
        uint64_t pc = thread->frames.items[i].pc;
        enum library library = library_at(thread->rank, pc);
        if (below_mpi && library == LIBRARY_PROGRAM &&
            (address_is_python(pc) || has_called_mpi(thread, pc)))
            return true;
        below_mpi |= library == LIBRARY_MPI;
    }
    return false;
}

double thread_still_seconds(const struct thread_dump *thread)
{
    const struct thread_state *state = &thread->state;
    if (state_activity(state) != state->seen_activity)
        return 0;
    return rank_seconds_since(thread->rank, state->still_since);
}

static bool has_used_openmp(const struct rank_dump *rank)
{
    bool is_suspect = rank->process.blind_spots || rank->process.rival_tool;
    list_each (thread, rank->threads) {
        if (library_at(rank, thread->state.start_routine) == LIBRARY_OPENMP)
            return true;
        for (size_t i = 0; is_suspect && i < thread->frames.count; i++)
            if (library_at(rank, thread->frames.items[i].pc) == LIBRARY_OPENMP)
                return true;
    }
    return false;
}

unsigned rank_live_openmp_threads(const struct rank_dump *rank)
{
    unsigned threads = 1;
    list_each (thread, rank->threads)
        threads += thread->state.role == ROLE_OPENMP && thread->state.life == THREAD_ALIVE;
    return threads;
}

unsigned rank_openmp_threads(const struct rank_dump *rank)
{
    unsigned threads = rank_live_openmp_threads(rank);
    list_each (scope, rank->referents.scopes)
        if (scope->state == SCOPE_RUNNING && scope->construct != CONSTRUCT_TEAMS &&
            scope->team_size > threads)
            threads = scope->team_size; /* some may not have entered yet */
    return threads;
}

const char *why_ancestry_is_missing(const struct rank_dump *rank)
{
    const struct process *process = &rank->process;
    const struct module *rival = rank_module(rank, process->rival_tool);
    if (process->openmp || !has_used_openmp(rank))
        return NULL;
    if (process->blind_spots & BLIND_TOOLS_DISABLED)
        return "OMP_TOOL forbids the runtime to start any tool. Unset it";
    if (rival)
        return words("the OMPT tool in %s comes before libhybrid, and the runtime takes only one. "
                     "Preload that tool after libhybrid, or name it in OMP_TOOL_LIBRARIES, and "
                     "both will run",
                     words_foreign(text_basename(rank_string(rank, rival->path)), SIZE_MAX));
    if (process->blind_spots & BLIND_LOADED_LATE)
        return "libhybrid was loaded after the OpenMP runtime. Preload it";
    list_each (module, rank->modules)
        if (library_is_nvidias_openmp(rank_string(rank, module->path)))
            return "NVIDIA's runtime did not start libhybrid's OMPT tool. Link with -mp=ompt";
    return "the runtime did not start libhybrid's OMPT tool. It may have been built without OMPT";
}
