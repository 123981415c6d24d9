/* What a dumped thread is, and what it is doing. */
#ifndef MERGE_LINK_THREADS_H
#define MERGE_LINK_THREADS_H

#include "merge/read/rank_dump.h"
#include "merge/util/rank_set.h"

enum doing {
    DOING_WORK,
    DOING_MPI,
    DOING_POLLING,
    DOING_WAIT, /* state.wait says for what */
    DOING_IDLE,
    DOING_EXITED,
    DOING_BLOCKED, /* only of a waiter in the graph: see evidence/waits_locks.h */
};

/* One that the MPI library started for itself. */
bool thread_is_helper(const struct thread_dump *thread);
/* The runtime has started it, but it has not reached its first region. */
bool thread_is_new_worker(const struct thread_dump *thread);
/* One of a numerical library's pool, which runs no code of the program. */
bool thread_only_computes(const struct thread_dump *thread);

/* The open region that it belongs to, and the task or region that it runs; NULL outside all. */
const struct scope *thread_team(const struct thread_dump *thread);
const struct scope *thread_scope(const struct thread_dump *thread);

/* Its number in the innermost team, 0 outside a region; -1 if it is not OpenMP's. */
int thread_number(const struct thread_dump *thread);
/* The same, but in a league it is the number of its team. */
int thread_member(const struct thread_dump *thread);
/* "thread 2", or "pthread 7" by its id. */
const char *thread_label(const struct thread_dump *thread);
/* The same for the thread that made the scope, as it was numbered then. */
const char *creator_label(const struct scope *scope);

enum doing thread_doing(const struct thread_dump *thread);
/* As JSON has it: "running", "mpi", "barrier" and so on. */
const char *thread_state_name(const struct thread_dump *thread);
const char *wait_name(enum wait_kind kind); /* NULL for none */
/* "copying 8 MiB to device 0", "in a target region for the host"; NULL if it is doing neither. */
const char *thread_device_words(const struct thread_dump *thread);
bool thread_waits_at(const struct thread_dump *thread, enum wait_kind kind);
/* The numbers of the threads in its team that are at the same OpenMP wait, its own among them. */
struct rank_set teammates_at(const struct thread_dump *thread);

/* The call that it is in, or is polling with; NULL otherwise. */
const struct call *thread_call(const struct thread_dump *thread);
/* Whether its backtrace passes through that call. */
bool thread_stack_shows(const struct thread_dump *thread, const struct call *call);
/* Whether that call is running code of the program, such as a reduction's operation. */
bool thread_is_in_callback(const struct thread_dump *thread);

/* For how long it has begun and finished nothing, as far as the monitor saw. */
double thread_still_seconds(const struct thread_dump *thread);

/* Its workers and the main thread. */
unsigned rank_live_openmp_threads(const struct rank_dump *rank);
/* The same, or the size of its largest team if that is more. */
unsigned rank_openmp_threads(const struct rank_dump *rank);

/* NULL if the rank's threads have their ancestry, or it has not used OpenMP. */
const char *why_ancestry_is_missing(const struct rank_dump *rank);

#endif
