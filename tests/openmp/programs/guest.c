/* An OMPT tool that labels every thread, region and task, checks that each later event and inquiry
 * gives the label back, and prints what it counted. GUEST says how else to behave. */
#include <dlfcn.h>
#include <omp-tools.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum label { UNLABELLED, REGION = 0x5e610000, TASK = 0x7a5c0000, IMPLICIT_TASK = 0x1a9c0000 };

static atomic_int regions, tasks, ended, edges, locks, targets, transfers, wrong;
static ompt_get_callback_t get_callback;
static ompt_get_task_info_t get_task_info;
static ompt_get_parallel_info_t get_parallel_info;

static bool behaves(const char *how)
{
    return getenv("GUEST") && strcmp(getenv("GUEST"), how) == 0;
}

static void expect(const ompt_data_t *data, enum label label)
{
    wrong += data && data->value >> 16 != (uint64_t)label >> 16;
}

static void expect_task(const ompt_data_t *data)
{
    if (data && data->value)
        expect(data, data->value == IMPLICIT_TASK ? IMPLICIT_TASK : TASK);
}

static void on_parallel_begin(ompt_data_t *task, const ompt_frame_t *frame, ompt_data_t *parallel,
                              unsigned threads, int flags, const void *address)
{
    expect_task(task);
    expect(parallel, UNLABELLED);
    parallel->value = REGION + regions++ % 0x10000;
}

static void on_implicit_task(ompt_scope_endpoint_t endpoint, ompt_data_t *parallel,
                             ompt_data_t *task, unsigned size, unsigned number, int flags)
{
    if (endpoint != ompt_scope_begin || (flags & ompt_task_initial))
        return;
    ompt_data_t *asked;
    int team_size;
    expect(parallel, REGION);
    wrong += get_parallel_info(0, &asked, &team_size) != 2 || asked->value != parallel->value;
    task->value = IMPLICIT_TASK;
}

static void on_task_create(ompt_data_t *parent, const ompt_frame_t *frame, ompt_data_t *task,
                           int flags, int has_dependences, const void *address)
{
    ompt_data_t *asked;
    ompt_data_t *parallel;
    expect_task(parent);
    expect(task, UNLABELLED);
    wrong += get_task_info(0, NULL, &asked, NULL, &parallel, NULL) != 2;
    expect_task(asked);
    if (parallel->value)
        expect(parallel, REGION);
    task->value = TASK + tasks++ % 0x10000;
}

static void on_task_schedule(ompt_data_t *prior, ompt_task_status_t status, ompt_data_t *next)
{
    expect_task(next);
    if (status == ompt_task_switch || status == ompt_task_yield)
        expect_task(prior);
    else
        expect(prior, TASK);
    ended += status == ompt_task_complete || status == ompt_task_late_fulfill;
}

static void on_task_dependence(ompt_data_t *source, ompt_data_t *sink)
{
    expect(source, TASK);
    expect(sink, TASK);
    edges++;
}

static void on_sync(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint, ompt_data_t *parallel,
                    ompt_data_t *task, const void *address)
{
    expect_task(task);
    if (endpoint == ompt_scope_begin && parallel->value)
        expect(parallel, REGION);
}

static void on_acquired(ompt_mutex_t kind, ompt_wait_id_t lock, const void *address)
{
    locks++;
}

static void on_target(ompt_target_t kind, ompt_scope_endpoint_t endpoint)
{
    targets += endpoint == ompt_scope_begin;
}

static void on_transfer(void)
{
    transfers++;
}

static void on_lock_destroy(ompt_mutex_t kind, ompt_wait_id_t lock, const void *address)
{
    ompt_callback_t registered;
    wrong += get_callback(ompt_callback_task_schedule, &registered) != 1 ||
             registered != (ompt_callback_t)on_task_schedule ||
             get_callback(ompt_callback_parallel_end, &registered) != 0;
    printf("guest: %d regions, %d tasks, %d ended, %d edges, %d locks, %d wrong\n", regions, tasks,
           ended, edges, locks, wrong);
    if (targets)
        printf("guest: %d targets, %d transfers\n", targets, transfers);
    fflush(stdout);
}

static int initialize(ompt_function_lookup_t lookup, int device, ompt_data_t *data)
{
    ompt_set_callback_t set = (ompt_set_callback_t)lookup("ompt_set_callback");
    get_callback = (ompt_get_callback_t)lookup("ompt_get_callback");
    get_task_info = (ompt_get_task_info_t)lookup("ompt_get_task_info");
    get_parallel_info = (ompt_get_parallel_info_t)lookup("ompt_get_parallel_info");
    wrong += data->value != 42;
#define SET(event, handler) set(ompt_callback_##event, (ompt_callback_t)(handler))
    SET(parallel_begin, on_parallel_begin);
    SET(implicit_task, on_implicit_task);
    SET(task_create, on_task_create);
    SET(task_schedule, on_task_schedule);
    SET(task_dependence, on_task_dependence);
    SET(sync_region, on_sync);
    SET(mutex_acquired, on_acquired);
    SET(lock_destroy, on_lock_destroy);
    SET(target, on_target);
    SET(target_data_op, on_transfer);
    fputs("guest: initialized\n", stdout);
    return !behaves("withdraws");
}

static void finalize(ompt_data_t *data)
{
    fputs("guest: finalized\n", stdout);
}

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime)
{
    static ompt_start_tool_result_t tool = {initialize, finalize, {.value = 42}};
    if (behaves("asks-back")) {
        void *hybrid = dlopen("libhybrid.so", RTLD_LAZY | RTLD_NOLOAD);
        __typeof__(&ompt_start_tool) start = dlsym(hybrid, "ompt_start_tool");
        wrong += start(version, runtime) != NULL;
    }
    return behaves("declines") ? NULL : &tool;
}
