#include "rank/order/code.h"

#include "rank/arch/instructions.h"
#include "rank/os/linkage.h"
#include "rank/os/system.h"
#include "rank/track/scopes.h"
#include "rank/unwind/walk.h"

enum { CACHE_BITS = 9, WAY_BITS = 2, LONGEST_FUNCTION = 1 << 18, MOST_FRAMES = 32 };
enum { MOST_BRANCHES = 4096, MOST_CALLEES = 256 };
enum { LONGEST_SEARCH = 600, MOST_TAKEN = 10, DEEPEST_HELPER = 4 };

struct cache {
    struct cached_word entries[1 << CACHE_BITS];
    uint32_t misses;
};

/* An answer can take milliseconds, so two that are often needed must not displace each other. */
static uint64_t remembered(struct cache *cache, uintptr_t one, uintptr_t other,
                           uint64_t (*find)(uintptr_t one, uintptr_t other))
{
    uint64_t key = hash_combine(code_key(one), other);
    size_t home = key >> (64 - CACHE_BITS);
    uint64_t answer;
    for (size_t way = 0; way < 1U << WAY_BITS; way++)
        if (cached_get(&cache->entries[home ^ way], key, &answer))
            return answer;
    answer = find(one, other);
    cached_put(&cache->entries[home ^ hash_index(ADD(cache->misses, 1), WAY_BITS)], key, answer);
    return answer;
}

static struct address_range function_around(uintptr_t return_address)
{
    struct address_range function = unwind_function_around(return_address);
    return function.end - function.start <= LONGEST_FUNCTION ? function
                                                             : (struct address_range){0, 0};
}

/* Whether control can get from `from` to the call that returns to `to`, but not past `barred`. */
static bool can_reach(struct address_range function, uintptr_t from, uintptr_t to, uintptr_t barred)
{
    static uint8_t seen[LONGEST_FUNCTION / 8];
    static uintptr_t pending[MOST_BRANCHES];
    memset(seen, 0, (function.end - function.start + 7) / 8);
    size_t count = 0;
    for (pending[count++] = from; count > 0;) {
        uintptr_t at = pending[--count];
        size_t offset = at - function.start;
        if (!is_within(at, function) || at == barred || (seen[offset / 8] >> offset % 8 & 1))
            continue;
        seen[offset / 8] |= 1U << offset % 8;
        struct machine_step step = machine_step_at(at);
        if ((step.effect == EFFECT_CALL && at + step.length == to) || count + 2 > MOST_BRANCHES)
            return true;
        if (step.effect == EFFECT_BRANCH || step.effect == EFFECT_JUMP)
            pending[count++] = step.target;
        if (step.effect != EFFECT_JUMP && step.effect != EFFECT_RETURN)
            pending[count++] = at + step.length;
    }
    return false;
}

/* The runtime's answer is tested at once. What only one outcome leads to is the block. */
static uint64_t find_if_in_block(uintptr_t single, uintptr_t call)
{
    struct address_range function = function_around(single);
    for (uintptr_t at = single; is_within(at, function) && is_within(call - 1, function);) {
        struct machine_step step = machine_step_at(at);
        at += step.length;
        if (step.effect >= EFFECT_BRANCH)
            return step.effect == EFFECT_BRANCH &&
                   can_reach(function, at, call, single) !=
                       can_reach(function, step.target, call, single);
    }
    return false;
}

bool code_is_in_single(const struct thread *thread, struct stack_place call,
                       struct stack_place single)
{
    static struct cache cache;
    struct walk walk = walk_from(thread, call, WALK_OWN);
    for (int depth = 0; depth < MOST_FRAMES && walk.place.sp <= single.sp; depth++) {
        uintptr_t pc = walk.place.pc;
        if (!walk_step(&walk))
            break;
        if (walk.place.sp > single.sp)
            return remembered(&cache, single.pc, pc, find_if_in_block);
    }
    return false;
}

/* What else an import can be, besides the bits of enum code_wait. A loop that waits may call one
 * that is idle. */
enum {
    IS_IDLE = 1 << 2,
    SLEEPS = 1 << 3,
    READS_CLOCK = 1 << 4,
    IS_INCIDENTAL = 1 << 5,
    IS_IMPORTED = 1 << 6,
    IS_POINTER = 1 << 7, /* no import at all */
};

/* A name that ends in '*' is a prefix. */
static const struct {
    unsigned nature;
    const char *names;
} imports[] = {
    {WAITS_UNSEEN, "syscall pthread_once call_once __cxa_guard_acquire read poll ppoll select "
                   "epoll_wait eventfd_read recv sigwait sigwaitinfo mq_receive semop flock lockf "
                   "GOMP_doacross_wait GOMP_doacross_ull_wait __kmpc_doacross_wait _ZN3tbb* "
                   "_ZNSt28__atomic_futex_unsigned_base* _ZNSt3__117__assoc_sub_state* "
                   "_ZNSt3__120__libcpp_atomic_wait* _ZNSt3__111__call_once*"},
    {WAITS_FOR_CONDITION, "pthread_cond_wait pthread_cond_timedwait pthread_cond_clockwait "
                          "cnd_wait cnd_timedwait _ZNSt18condition_variable4wait* "
                          "_ZNSt3__118condition_variable4wait*"},
    {IS_IDLE | SLEEPS, "sched_yield thrd_yield sleep usleep nanosleep clock_nanosleep thrd_sleep "
                       "_gfortran_sleep* GOMP_taskyield __kmpc_omp_taskyield"},
    {IS_IDLE | READS_CLOCK,
     "time clock clock_gettime gettimeofday timespec_get omp_get_wtime* MPI_Wtime mpi_wtime* "
     "_gfortran_system_clock* _ZNSt6chrono3_V2* _ZNSt3__16chrono*"},
    {IS_INCIDENTAL, "__errno_location __stack_chk_fail"},
    {IS_IDLE, "__kmpc_flush __atomic_* "
              "GOMP_atomic_* GOMP_critical_* __kmpc_critical* __kmpc_end_critical omp_set_lock* "
              "omp_unset_lock* omp_get_thread_num* pthread_mutex_lock pthread_mutex_unlock "
              "pthread_spin_lock pthread_spin_unlock mtx_lock mtx_unlock omp_test_lock* "
              "pthread_mutex_trylock pthread_spin_trylock mtx_trylock pthread_rwlock_rdlock "
              "pthread_rwlock_unlock"},
};

static bool is_among(const char *name, const char *list)
{
    while (*list) {
        size_t length = strcspn(list, " *");
        if (strncmp(name, list, length) == 0 && (list[length] == '*' || !name[length]))
            return true;
        list += length + strspn(list + length, " *");
    }
    return false;
}

static uint64_t find_nature_of_import(uintptr_t target, uintptr_t slot)
{
    const struct module *module = module_at(target ? target : slot);
    if (module && target)
        slot = machine_stub_slot(target);
    if (module && !slot)
        return 0;
    const char *name = module ? import_name_at(module->start, module->bias, slot) : NULL;
    for (size_t i = 0; name && i < LENGTH_OF(imports); i++)
        if (is_among(name, imports[i].names))
            return IS_IMPORTED | imports[i].nature;
    return name || target ? IS_IMPORTED : IS_POINTER;
}

/* 0 for a function of the caller's own module. */
static unsigned nature_of_import(struct machine_step call)
{
    static struct cache cache;
    return (unsigned)remembered(&cache, call.target, call.slot, find_nature_of_import);
}

/* A search for a path that changes nothing, so that only another thread can end a loop over it.
 * A lenient one is for a loop that bides its time: that may count its tries, or do some work, as
 * long as it calls no library. */
struct idling {
    struct address_range function;
    uintptr_t goal; /* 0 for a return */
    int depth;      /* of calls */
    int *steps_left;
    bool is_lenient;
};

/* One pass through a loop. For each register: in which one its value began, and whether it has been
 * counted up since. */
struct pass {
    uint8_t from[STEP_REGISTERS];
    bool is_counted[STEP_REGISTERS];
    uint8_t branches;                /* taken; each costs us a frame */
    uint8_t clock_readings;          /* a time limit takes one, and a stopwatch two */
    int32_t spilled;                 /* the place of the latest store */
    bool has_looked;                 /* at memory, which another thread could have changed */
    bool has_slept, has_busy_helper; /* next to a sleep, a helper only prepares it or polls */
};

static struct pass new_pass(void)
{
    struct pass pass = {0};
    for (unsigned reg = 0; reg < STEP_REGISTERS; reg++)
        pass.from[reg] = reg;
    return pass;
}

/* Whether a count outlives the pass: it is back in its register, or in the frame. */
static bool advances(struct pass *pass, struct machine_step step)
{
    if (step.effect == EFFECT_SPILL)
        return pass->is_counted[step.reg] && pass->from[step.reg] == NO_REGISTER;
    if (step.effect != EFFECT_SET && step.effect != EFFECT_COUNT && step.effect != EFFECT_CALL)
        return false;
    unsigned source = step.effect == EFFECT_CALL ? NO_REGISTER : step.source;
    if (step.reg == NO_REGISTER)
        return false;
    pass->from[step.reg] = pass->from[source];
    pass->is_counted[step.reg] = pass->is_counted[source] || step.effect == EFFECT_COUNT;
    return pass->is_counted[step.reg] && pass->from[step.reg] == step.reg;
}

/* Such a function may work out for how long. */
static bool only_sleeps(struct address_range function)
{
    bool sleeps = false;
    for (uintptr_t at = function.start; at < function.end; at += machine_step_at(at).length) {
        struct machine_step step = machine_step_at(at);
        unsigned nature = step.effect == EFFECT_CALL ? nature_of_import(step) : 0;
        if (nature == IS_IMPORTED || nature == IS_POINTER)
            return false;
        sleeps |= nature & SLEEPS;
    }
    return sleeps;
}

static bool idles_from(const struct idling *search, uintptr_t at, struct pass pass);

/* Whether the path can go on through the call. */
// NOLINTNEXTLINE(misc-no-recursion): LONGEST_SEARCH bounds it
static bool pass_call(const struct idling *search, struct machine_step call, struct pass *pass)
{
    unsigned nature = nature_of_import(call);
    pass->has_slept |= nature & SLEEPS;
    pass->clock_readings += (nature & READS_CLOCK) != 0;
    pass->has_looked |= nature == IS_POINTER;
    if (nature || search->depth == DEEPEST_HELPER)
        return nature & (search->is_lenient ? IS_IDLE | IS_POINTER : IS_IDLE);
    struct idling inner = {function_around(call.target + 1), 0, search->depth + 1,
                           search->steps_left, search->is_lenient};
    if (only_sleeps(inner.function)) {
        pass->has_slept = true;
        return true;
    }
    pass->has_looked = true;
    pass->has_busy_helper |= !idles_from(&inner, call.target, new_pass());
    return true;
}

static bool is_wait(const struct idling *search, const struct pass *pass)
{
    if (search->is_lenient)
        return pass->has_looked && !pass->has_busy_helper &&
               (pass->has_slept || pass->clock_readings == 1);
    return pass->has_looked && (pass->has_slept || !pass->has_busy_helper);
}

// NOLINTNEXTLINE(misc-no-recursion)
static bool idles_from(const struct idling *search, uintptr_t at, struct pass pass)
{
    while (is_within(at, search->function) && (*search->steps_left)-- > 0) {
        if (at == search->goal)
            return is_wait(search, &pass);
        struct machine_step step = machine_step_at(at);
        at = step.effect == EFFECT_JUMP ? step.target : at + step.length;
        bool leaves = step.effect == EFFECT_JUMP && !is_within(at, search->function);
        bool changes = step.effect == EFFECT_WORK || advances(&pass, step);
        if ((changes && !search->is_lenient) ||
            ((step.effect == EFFECT_CALL || leaves) && !pass_call(search, step, &pass)))
            return false;
        if (step.effect == EFFECT_RETURN || leaves)
            return !search->goal && !pass.has_busy_helper;
        if (step.effect == EFFECT_SPILL)
            pass.spilled = step.offset;
        pass.has_looked |= step.reads_memory && (!pass.spilled || step.offset != pass.spilled);
        if (step.effect == EFFECT_BRANCH && pass.branches < MOST_TAKEN) {
            pass.branches++;
            if (idles_from(search, step.target, pass))
                return true;
            pass.branches--;
        }
    }
    return false;
}

static bool closes_idle_loop(struct address_range function, uintptr_t at, struct machine_step step)
{
    bool loops = (step.effect == EFFECT_BRANCH || step.effect == EFFECT_JUMP) && step.target <= at;
    for (int is_lenient = 0; loops && is_lenient < 2; is_lenient++)
        if (idles_from(&(struct idling){function, at, 0, &(int){LONGEST_SEARCH}, is_lenient},
                       step.target, new_pass()))
            return true;
    return false;
}

struct callees {
    size_t count;
    uintptr_t starts[MOST_CALLEES];
};

static void add_callee(struct callees *callees, uintptr_t start)
{
    for (size_t i = 0; i < callees->count; i++)
        if (callees->starts[i] == start)
            return;
    if (callees->count < MOST_CALLEES)
        callees->starts[callees->count++] = start;
}

static unsigned waits_within(struct address_range function, struct callees *callees)
{
    enum { STEPS_OF_UPDATE = 6 };
    unsigned waits = 0;
    unsigned since_work = STEPS_OF_UPDATE;
    for (uintptr_t at = function.start; at < function.end && !(waits & WAITS_UNSEEN);) {
        struct machine_step step = machine_step_at(at);
        since_work = step.effect == EFFECT_WORK ? 0 : since_work + 1;
        /* An exchange of what has just been computed is a reduction. */
        if (step.effect == EFFECT_PAUSE ||
            (step.effect == EFFECT_EXCHANGE && since_work > STEPS_OF_UPDATE) ||
            closes_idle_loop(function, at, step))
            waits |= WAITS_UNSEEN;
        if (step.effect == EFFECT_CALL ||
            (step.effect == EFFECT_JUMP && !is_within(step.target, function))) {
            unsigned nature = nature_of_import(step);
            waits |= nature & (WAITS_UNSEEN | WAITS_FOR_CONDITION);
            if (!nature)
                add_callee(callees, step.target);
        }
        at += step.length;
    }
    return waits;
}

static uint64_t find_waits(uintptr_t return_address, uintptr_t unused)
{
    (void)unused;
    struct callees callees;
    struct address_range function = function_around(return_address);
    callees.count = 0;
    add_callee(&callees, function.start);
    unsigned waits = waits_within(function, &callees);
    for (size_t i = 1; i < callees.count && !(waits & WAITS_UNSEEN); i++)
        waits |= waits_within(function_around(callees.starts[i] + 1), &callees);
    return waits;
}

/* The function that the task, region or thread began with, if we know. It may have left no frame.
 */
static uintptr_t first_function(const struct thread *thread)
{
    enum { RUN_METHOD = 2 }; /* of std::thread::_State */
    uintptr_t start = thread->state->start_routine;
    if (scope_current(thread->state))
        return scope_at(scope_current(thread->state))->body;
    if (start && caller_library(start) == LIBRARY_SYSTEM &&
        !(memory_read(&start, (uintptr_t)thread->argument, sizeof start) &&
          memory_read(&start, start + RUN_METHOD * sizeof start, sizeof start)))
        return 0;
    return module_at(start) ? start : 0;
}

static struct cache waits_cache;

unsigned code_waits_of_first(const struct thread *thread)
{
    uintptr_t first = first_function(thread);
    return first && caller_library(first) == LIBRARY_PROGRAM
               ? remembered(&waits_cache, first + 1, 0, find_waits)
               : 0;
}

unsigned code_waits(const struct thread *thread, struct stack_place call)
{
    unsigned waits = code_waits_of_first(thread);
    struct walk walk = walk_from(thread, call, WALK_OWN);
    for (int depth = 0; depth < MOST_FRAMES && walk.rule.library != LIBRARY_OPENMP; depth++) {
        if (walk.rule.library == LIBRARY_PYTHON)
            return WAITS_UNSEEN;
        if (walk.rule.library == LIBRARY_PROGRAM)
            waits |= remembered(&waits_cache, walk.place.pc, 0, find_waits);
        if (!walk_step(&walk))
            break;
    }
    return waits;
}

unsigned code_waits_here(const struct thread *thread)
{
    struct walk walk = walk_from(thread, CALLER, WALK_OWN);
    for (int depth = 0; depth < MOST_FRAMES; depth++)
        if (walk.rule.library == LIBRARY_PROGRAM || walk.rule.library == LIBRARY_PYTHON ||
            !walk_step(&walk))
            break;
    return code_waits(thread, walk.place);
}
