#include "pmpi/lifetime.h"

#include "pmpi/checks.h"
#include "pmpi/holdings.h"
#include "pmpi/host_memory.h"
#include "pmpi/objects.h"
#include "pmpi/sessions.h"
#include "pmpi/shared_handles.h"
#include "pmpi/sizes.h"
#include "pmpi/testimony.h"
#include "rank/failure/failure.h"
#include "rank/job/job.h"
#include "rank/rank.h"
#include "rank/record/modules.h"
#include "rank/record/usage.h"
#include "rank/track/pace.h"
#include "rank/track/resources.h"

static void set_state(enum mpi_state state)
{
    mpi.level = record->process.level_provided;
    mpi.funnel = mpi.level == LEVEL_SERIALIZED ? NO_THREAD : record->process.mpi_thread;
    shared_handles_note_interface();
    mpi.running = state == MPI_RUNNING;
    mpi.decoding = mpi.running && mpi.decodable;
    job_set_mpi_state(state);
}

static uint8_t level_of(int level)
{
    for (int known = LEVEL_SINGLE; known < LEVEL_MULTIPLE; known++)
        if (mpi.abi.thread_levels[known] == level)
            return known;
    return LEVEL_MULTIPLE;
}

/* Whether MPI_Init has returned. From then on, sessions neither begin nor end MPI's lifetime. */
static bool has_world;

static bool learn_interface(const struct invocation *invocation)
{
    struct process *process = &record->process;
    process->mpi_thread = invocation->thread->state->id;
    process->level_requested = process->level_provided = LEVEL_MULTIPLE;
    modules_follow(usage_measure().library_bytes);
    mpi.decodable = mpi.decodable && abi_confirm(&mpi.abi, mpi_next);
    if (!mpi.decodable)
        record_note_gap(GAP_UNKNOWN_MPI);
    return mpi.decodable;
}

static void learn_about_job(const struct invocation *invocation)
{
    struct process *process = &record->process;
    if (!learn_interface(invocation))
        return;
    int provided = 0;
    mpi.Query_thread(&provided);
    if (!sessions_were_used()) {
        process->level_provided = level_of(provided);
        process->level_requested =
            has(invocation, LEVEL) ? level_of(int_argument(invocation, LEVEL)) : LEVEL_SINGLE;
    }
    struct shape world = mpi_shape(mpi.abi.comm_world);
    job_set_identity(world.rank, world.size);
    abi_learn_shared_requests(&mpi.abi, mpi_next);
    objects_start();
    testimony_start(world.size);
}

static int initialize(const struct invocation *invocation)
{
    enum mpi_state before = record->process.mpi_state;
    if (has_world || before == MPI_STARTING)
        return call_onward(invocation);
    mpi_note_version();
    if (before != MPI_RUNNING)
        set_state(MPI_STARTING);
    int result = call_onward(invocation);
    if (result == 0) {
        has_world = true;
        learn_about_job(invocation);
        resources_note_start();
        host_memory_start();
        pace_start();
    }
    set_state(result == 0 ? MPI_RUNNING : before);
    return result;
}

static void learn_about_job_from_session(const struct invocation *invocation)
{
    struct shape world = {0};
    word group = learn_interface(invocation) ? sessions_world(&world) : 0;
    if (!group) {
        mpi.decodable = false;
        record_note_gap(GAP_UNKNOWN_MPI);
        return;
    }
    job_set_identity(world.rank, world.size);
    objects_count_ranks_in(group);
    testimony_start(world.size);
}

/* Each session has a thread level of its own, so any thread may call MPI from here on. */
static int open_session(const struct invocation *invocation)
{
    uint8_t before = LOAD(record->process.mpi_state);
    bool is_first = !has_world && (before == MPI_UNUSED || before == MPI_ENDED) &&
                    REPLACE(record->process.mpi_state, before, MPI_STARTING);
    mpi_note_version();
    if (is_first)
        set_state(MPI_STARTING);
    int result = call_onward(invocation);
    if (result == 0) {
        sessions_add(invocation);
        mpi.level = record->process.level_provided = record->process.level_requested =
            LEVEL_MULTIPLE;
    }
    if (is_first && result == 0) {
        learn_about_job_from_session(invocation);
        resources_note_start();
    }
    if (is_first)
        set_state(result == 0 ? MPI_RUNNING : before);
    return result;
}

static int end_mpi(const struct invocation *invocation)
{
    set_state(MPI_ENDING);
    if (mpi.decodable)
        objects_stop();
    int result = call_onward(invocation);
    set_state(MPI_ENDED);
    return result;
}

static int close_session(const struct invocation *invocation)
{
    bool is_last = sessions_remove(invocation);
    if (has_world || record->process.mpi_state != MPI_RUNNING)
        return call_onward(invocation);
    if (is_last)
        return end_mpi(invocation);
    /* A group must not outlive its session. */
    word group = mpi.decodable ? sessions_world(&(struct shape){0}) : 0;
    if (group)
        objects_count_ranks_in(group);
    return call_onward(invocation);
}

static int finalize(const struct invocation *invocation)
{
    if (record->process.mpi_state != MPI_RUNNING) {
        checks_outside_mpi(invocation, invocation->call->site);
        return call_onward(invocation);
    }
    checks_finalize(invocation);
    return end_mpi(invocation);
}

static void report_abort(const struct invocation *invocation)
{
    failure_report(
        &(struct cause){.kind = CAUSE_MPI_ABORT, .code = int_argument(invocation, CODE)});
}

int lifetime_run(const struct invocation *invocation)
{
    if (class_of(invocation) == CLASS_INIT)
        return has(invocation, SESSION) ? open_session(invocation) : initialize(invocation);
    if (class_of(invocation) == CLASS_FINALIZE)
        return has(invocation, SESSION) ? close_session(invocation) : finalize(invocation);
    report_abort(invocation);
    return call_onward(invocation);
}

void lifetime_before_unrecorded(const struct invocation *invocation)
{
    if (LOAD(rank.phase) != RANK_ARMED)
        return;
    if (class_of(invocation) == CLASS_ABORT)
        report_abort(invocation);
    if (invocation->signature->id == CALL_Session_finalize)
        sessions_remove(invocation);
    if (!mpi.decoding)
        return;
    if (frees_holding(invocation))
        holdings_note_freed(invocation);
    struct object *freed = invocation->signature->object >= OLD_COMM ? object_of(invocation) : NULL;
    if (freed)
        object_drop(freed);
    if (invocation->signature->id == CALL_Type_free)
        size_forget_type(invocation->arguments[0]);
}

int lifetime_after_unrecorded(const struct invocation *invocation, int result)
{
    if (class_of(invocation) == CLASS_FINALIZE && LOAD(rank.phase) == RANK_ARMED &&
        record->process.mpi_state == MPI_RUNNING &&
        (!has(invocation, SESSION) || (!has_world && !sessions_are_open())))
        set_state(MPI_ENDED);
    return result;
}
