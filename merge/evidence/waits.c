#include "merge/evidence/waits.h"

#include "format/calls.h"
#include "merge/evidence/waits_locks.h"
#include "merge/read/crowd.h"
#include "merge/read/python.h"
#include "merge/read/twins.h"

static const struct holdup no_holdup;

static struct waiter *waiters_of(const struct waits *waits, const struct rank_dump *rank)
{
    ptrdiff_t position = job_position(waits->job, rank->process.rank);
    return position >= 0 && waits->job->ranks.items[position] == rank
               ? waits->ranks[position].waiters
               : NULL;
}

bool waits_has_rank(const struct waits *waits, const struct rank_dump *rank)
{
    return waiters_of(waits, rank) != NULL;
}

static struct waiter *place_of(const struct waits *waits, const struct thread_dump *thread)
{
    struct waiter *of_rank = waiters_of(waits, thread->rank);
    return of_rank ? &of_rank[thread - thread->rank->threads.items] : NULL;
}

struct waiter *waits_waiter(const struct waits *waits, const struct thread_dump *thread)
{
    struct waiter *waiter = thread ? place_of(waits, thread) : NULL;
    return waiter && waiter->thread ? waiter : NULL;
}

struct holdup *holdup_of(struct waiter *waiter)
{
    if (waiter->holdup == &no_holdup)
        waiter->holdup = NEW(struct holdup);
    return (struct holdup *)waiter->holdup;
}

struct node *waits_rank_node(struct waits *waits, int rank)
{
    ptrdiff_t position = job_position(waits->job, rank);
    struct node *node =
        position >= 0 ? waits->ranks[position].node : map_get(&waits->undumped, (uint64_t)rank, 0);
    if (node)
        return node;
    node = graph_add(&waits->graph, false);
    node->owner = rank;
    node->moves = position < 0 && !rank_set_has(&waits->job->finished, rank);
    if (position >= 0)
        waits->ranks[position].node = node;
    else
        *map_place(&waits->undumped, (uint64_t)rank, 0) = node;
    return node;
}

/* The environment can grant more than the program asked for, and a program may use what it asked
 * for without looking at what it got. */
bool thread_may_call_mpi(const struct thread_dump *thread)
{
    const struct process *process = &thread->rank->process;
    return process->mpi_state != MPI_ENDED &&
           (process->level_requested >= LEVEL_SERIALIZED ||
            process->level_provided >= LEVEL_SERIALIZED || process->mpi_state == MPI_UNUSED ||
            thread->state.id == process->mpi_thread || thread->state.calls);
}

static bool is_joined(const struct thread_dump *thread)
{
    list_each (other, thread->rank->threads)
        if (other->state.wait == WAIT_JOIN && other->state.wait_object == thread->state.id)
            return true;
    return false;
}

/* Such as a library's idle pool, or a logger. */
static bool is_bystander(const struct thread_dump *thread)
{
    return thread_number(thread) < 0 && !thread->state.calls && !thread->locks.count &&
           !thread_holds_gil(thread) && !is_joined(thread) &&
           (thread_only_computes(thread) || !awaits_generalized_request(thread->rank));
}

static struct waiter *add_waiter(struct waits *waits, const struct thread_dump *thread,
                                 enum doing doing)
{
    struct waiter *waiter = place_of(waits, thread);
    *waiter = (struct waiter){
        .doing = doing, .thread = thread, .call = thread_call(thread), .holdup = &no_holdup};
    graph_add_at(&waits->graph, waiter->node, true);
    waiter->node->is_thread = true;
    waiter->node->owner = thread->rank->process.rank;
    waiter->node->moves = doing == DOING_WORK;
    list_add(waits->waiters, waiter);
    if (thread_may_call_mpi(thread))
        node_needs(&waits->graph, waits_rank_node(waits, waiter_rank(waiter)), waiter->node);
    return waiter;
}

static void add_thread(struct waits *waits, const struct thread_dump *thread)
{
    enum doing doing = thread_doing(thread);
    if (doing == DOING_IDLE || doing == DOING_EXITED || thread_is_helper(thread))
        return;
    if (doing == DOING_WORK && is_bystander(thread))
        list_add(waits->bystanders, thread);
    else
        add_waiter(waits, thread, doing);
}

struct waiter *waits_add_bystander(struct waits *waits, const struct thread_dump *thread)
{
    return add_waiter(waits, thread, DOING_WORK);
}

static void add_rank(struct waits *waits, const struct rank_dump *rank, bool as_recorded)
{
    if (rank->record_is_damaged || (rank->origin.absence && !as_recorded) ||
        is_like_loose_twins(waits->job, rank->process.rank)) {
        waits_rank_node(waits, rank->process.rank)->moves = true;
        return;
    }
    waits->ranks[job_position(waits->job, rank->process.rank)].waiters =
        allocate(rank->threads.count * sizeof(struct waiter));
    list_each (thread, rank->threads)
        add_thread(waits, thread);
}

static bool is_stuck(const struct waiter *waiter)
{
    return !waiter->node->released;
}

static bool is_in_core(const struct waiter *waiter)
{
    return waiter->node->in_core;
}

/* Often it is all of them, and then no second list is needed. */
static waiter_list those_that(waiter_list all, bool (*holds)(const struct waiter *))
{
    size_t count = 0;
    list_each (waiter, all)
        count += holds(*waiter);
    if (count == all.count)
        return all;
    waiter_list some = {0};
    list_each (waiter, all)
        if (holds(*waiter))
            list_add(some, *waiter);
    return some;
}

struct waits *waits_build(const struct job *job, bool as_recorded)
{
    struct heap *heap = heap_new();
    struct heap *callers = heap_switch(heap);
    struct waits *waits = NEW(struct waits);
    waits->heap = heap;
    waits->job = job;
    waits->ranks = allocate(job->ranks.count * sizeof *waits->ranks);
    waits->doubt = NEW(struct doubt);
    waits->messages = messages_index(job);
    mismatch_list found = mismatches_find(job);
    list_each (mismatch, found) {
        mismatch_list *list = mismatch->only_size ? &waits->size_mismatches : &waits->mismatches;
        list_add(*list, *mismatch);
    }
    list_each (mismatch, waits->mismatches)
        *map_place(&waits->mismatch_on, mismatch->identity, 0) = mismatch;
    /* What runs on top of a call may then be the handler of the signal that ended the job. */
    bool interrupted = false;
    list_each (rank, job->ranks) {
        add_rank(waits, *rank, as_recorded);
        interrupted |= as_recorded && (*rank)->process.asked_to_end;
    }
    waits_add_lock_edges(waits);
    node_list finalizing = {0};
    list_each (each, waits->waiters) {
        struct waiter *waiter = *each;
        if (waiter->call && call_finalizes(waiter->call->id))
            list_add(finalizing, waiter->node);
        if (waiter->call && (interrupted || !thread_is_in_callback(waiter->thread)))
            waits_add_mpi_edges(waits, waiter);
        else if (waiter->doing == DOING_WAIT && waiter->thread->state.wait == WAIT_GIL)
            waits_add_gil_edge(waits, waiter);
        else if (waiter->doing == DOING_WAIT)
            waits_add_openmp_edges(waits, waiter);
        waiter->node->moves |= waiter->node->need_count == 0;
    }
    graph_solve(&waits->graph);
    /* MPI_Finalize waits for everyone, which would draw mere onlookers into a cycle. */
    graph_narrow_cores(&waits->graph, finalizing);
    list_each (waiter, waits->waiters)
        waits->anyone_runs |= !waiter_is_waiting(*waiter);
    waits->stuck = those_that(waits->waiters, is_stuck);
    waits->core = those_that(waits->stuck, is_in_core);
    heap_switch(callers);
    return waits;
}

void waits_free(struct waits *waits)
{
    heap_free(waits->heap);
}

node_list waits_needed(const struct waits *waits)
{
    node_list starts = {0};
    list_each (waiter, waits->waiters)
        if (waiter_is_waiting(*waiter) && (*waiter)->thread->state.wait != WAIT_JOIN)
            list_add(starts, (*waiter)->node);
    node_list needed = graph_needed_by(&waits->graph, starts);
    list_discard(starts);
    return needed;
}

waiter_list waits_needed_runners(const struct waits *waits)
{
    waiter_list found = {0};
    node_list needed = waits_needed(waits);
    list_each (node, needed)
        if (node_is_running(*node))
            list_add(found, node_waiter(*node));
    list_discard(needed);
    return found;
}

struct rank_set waits_waiting_ranks(const struct waits *waits, const struct rank_set *except)
{
    struct rank_set ranks = {0};
    if (waits->job->crowd)
        rank_set_add_all(&ranks, &waits->job->crowd->unread_waiting);
    list_each (waiter, waits->waiters)
        if (waiter_is_waiting(*waiter) && !rank_set_has(except, waiter_rank(*waiter)))
            rank_set_add(&ranks, waiter_rank(*waiter));
    return ranks;
}
