/* The live record: all that a verdict needs from a rank, besides its backtraces.
 *
 * It is one bounded, pointer-free mapping of a node-local file, so it outlives a SIGKILL. The
 * entries below are also the entries of a dump's sections (dump.h), which makes their layout a
 * promise: add fields at the end and enum values at the end, and change nothing else.
 */
#ifndef FORMAT_RECORD_H
#define FORMAT_RECORD_H

#include <stdint.h>

#include "format/blockage.h"
#include "format/pace.h"
#include "format/provenance.h"
#include "format/python.h"
#include "format/resources.h"

#define RECORD_MAGIC "HYBRECD"
#define RECORD_VERSION 1

enum { JOB_ID_SIZE = 64, HOST_SIZE = 72, LABEL_SIZE = 64, BUILD_ID_SIZE = 32 };

enum mpi_state { MPI_UNUSED, MPI_STARTING, MPI_RUNNING, MPI_ENDING, MPI_ENDED };
enum thread_level { LEVEL_SINGLE, LEVEL_FUNNELED, LEVEL_SERIALIZED, LEVEL_MULTIPLE };

/* What the record lacks, as bits of process.gaps. */
enum gap {
    GAP_THREADS = 1 << 0,
    GAP_SCOPES = 1 << 1,
    GAP_REQUESTS = 1 << 2,
    GAP_COMMS = 1 << 3,
    GAP_MODULES = 1 << 4,
    GAP_LOCKS = 1 << 5,
    GAP_HISTORY = 1 << 6,
    GAP_TRACE = 1 << 7,
    GAP_TRAFFIC = 1 << 8,
    GAP_UNKNOWN_MPI = 1 << 9,
    GAP_NO_UNWINDER = 1 << 10,
    GAP_NO_SHM = 1 << 11,
    GAP_RELEASES = 1 << 12,
    GAP_DEEP_TASKS = 1 << 13,
};

/* What a record has that not every one of this version does, as bits of process.features. */
enum feature {
    FEATURE_CARRIES = 1 << 0,
    FEATURE_OOM_KILLS = 1 << 1,
    FEATURE_END_STATUS = 1 << 2,
    FEATURE_WRAPPER = 1 << 3, /* a child of this process has turned out to be the rank */
};

/* Where OpenMP events come from, as bits of process.openmp. */
enum openmp_source { OPENMP_GOMP = 1 << 0, OPENMP_OMPT = 1 << 1, OPENMP_TOOL_STARTED = 1 << 2 };

/* What limits the library's sight of a process, as bits of process.blind_spots. */
enum blind_spot {
    BLIND_TOOLS_DISABLED = 1 << 0, /* by OMP_TOOL */
    BLIND_LOADED_LATE = 1 << 1,    /* after libc, so that it stands in front of nothing */
};

/* The call history reads only the processor's counter; two of these turn it into time. */
struct instant {
    uint64_t ticks;
    uint64_t monotonic_ns;
    uint64_t wall_ns;
};

struct process {
    char job[JOB_ID_SIZE];
    char host[HOST_SIZE];
    char phase[LABEL_SIZE];
    int32_t rank;
    int32_t size;
    int32_t local_size; /* ranks that the launcher put on this node; 0 if it does not tell */
    uint16_t features;
    uint16_t misuses_left_out;
    int32_t pid;
    uint32_t program; /* argv[0], as an offset into the strings */
    uint8_t mpi_state;
    uint8_t level_requested;
    uint8_t level_provided;
    uint8_t openmp;
    uint32_t mpi_thread; /* id of the thread that initialized MPI */
    uint32_t gaps;
    uint32_t threads_forgotten;
    struct instant start;
    struct instant now;
    uint64_t quiet_ms; /* how long no thread has made progress */
    uint64_t resident;
    uint64_t resident_peak;
    uint64_t memory_limit; /* of its cgroup, or else the node's memory */
    uint32_t memory_limit_is_cgroup;
    int32_t asked_to_end;      /* a signal such as SIGTERM that the program chose to handle */
    uint64_t stack_grow;       /* HYBRID_STACK_GROW, or 0 */
    uint64_t stack_hard_limit; /* of `ulimit -s`; 0 for none */
    uint32_t stack_critical;   /* percent */
    uint32_t stack_variable;   /* "OMP_STACKSIZE=1M" or the like, as an offset into the strings */
    uint64_t rival_tool;       /* an ompt_start_tool that the runtime finds before ours, or 0 */
    uint32_t blind_spots;
    uint16_t oom_kills;  /* the node's count as of `now`, modulo 2^16 */
    uint16_t end_status; /* as wait() gives it; a neighbour writes it into a dead rank's record */
};

enum cause_kind {
    CAUSE_NONE,
    CAUSE_SIGNAL,
    CAUSE_MPI_ABORT,
    CAUSE_MPI_ERROR,
    CAUSE_EXIT,
    CAUSE_TERMINATED,
    CAUSE_EXEC,
    CAUSE_SANITIZER,
    CAUSE_KINDS,
};

enum cause_flag {
    CAUSE_PROVISIONAL = 1 << 0, /* a handler was still deciding whether this is fatal */
    CAUSE_LATE = 1 << 1,        /* the rank already knew of another rank's failure */
    CAUSE_HANDLER_STUCK = 1 << 2,
    CAUSE_EXCEPTION = 1 << 3,
    CAUSE_LAUNCHER_GONE = 1 << 4, /* terminated, by no signal */
};

enum access { ACCESS_UNKNOWN, ACCESS_READ, ACCESS_WRITE, ACCESS_EXECUTE };

#define NO_THREAD UINT32_MAX

struct cause {
    uint32_t kind;
    uint32_t flags;
    uint32_t thread;
    int32_t signal;
    int32_t code; /* si_code, exit status, or MPI error code */
    int32_t sender;
    uint32_t access;
    uint32_t reserved;
    uint64_t address; /* of a fault; for an exec, its call site */
    uint64_t wall_ns;
    char subject[192]; /* an exception's type, a call with its arguments, an exit function, a
                          file to execute, a sanitizer */
    char text[512];    /* what(), the C library's last words, or MPI's error string */
};

enum thread_life { THREAD_FREE, THREAD_CLAIMED, THREAD_ALIVE, THREAD_EXITED };
enum thread_role { ROLE_OTHER, ROLE_MAIN, ROLE_OPENMP, ROLE_MPI_HELPER };

enum wait_kind {
    WAIT_NONE,
    WAIT_BARRIER,
    WAIT_REGION_END,
    WAIT_TASKWAIT,
    WAIT_TASKGROUP,
    WAIT_DEPEND,
    WAIT_ORDERED,
    WAIT_CRITICAL,
    WAIT_LOCK,
    WAIT_NEST_LOCK,
    WAIT_JOIN,
    WAIT_WINDOW_SHARED, /* these two are only ever held: the waiter is in an MPI call */
    WAIT_WINDOW_EXCLUSIVE,
    WAIT_GIL, /* only in the merge, which takes it from a struct gil_wait */
};

enum capture { CAPTURE_NONE, CAPTURE_EXACT, CAPTURE_FROM_KERNEL, CAPTURE_NO_ANSWER };

/* What gave a thread's stack its size. */
enum stack_source {
    STACK_UNKNOWN,
    STACK_ULIMIT,
    STACK_OPENMP_DEFAULT,
    STACK_OMP_STACKSIZE,
    STACK_GOMP_STACKSIZE,
    STACK_KMP_STACKSIZE,
    STACK_PTHREAD_DEFAULT,
    STACK_PTHREAD_ATTRIBUTE,
    STACK_SUPPLIED,
    STACK_SOURCES,
};

/* A rise of the high-water mark, and when it was noticed. */
struct stack_step {
    float seconds;
    uint32_t kibibytes; /* 0 in an unused step */
};

enum { STACK_STEPS = 6 };

enum transfer { TRANSFER_NONE, TRANSFER_TO, TRANSFER_FROM, TRANSFER_ALLOCATE, TRANSFER_FREE };
enum { DEVICE_HOST = -1, DEVICE_UNKNOWN = -2 };

struct thread_state {
    uint32_t id; /* unique in the rank; 0 is the main thread */
    int32_t tid;
    uint8_t life;
    uint8_t role;
    uint8_t wait;
    uint8_t capture;
    uint32_t team; /* the innermost region */
    union {
        struct {
            int32_t thread_num; /* in `team` */
            uint32_t scope;     /* the task or region that it runs; 0 outside all */
        };
        uint64_t position; /* to change both at once */
    };
    uint64_t team_id; /* a worker is idle once `team` no longer holds a region with this id */
    uint64_t wait_object;
    uint64_t calls;   /* history entries written so far */
    uint64_t current; /* 1 + the number of the entry for the call that it is in, or 0 */
    uint64_t progress;
    uint64_t waits; /* counts changes of `wait` */
    uint64_t polls; /* fruitless ones */
    uint32_t locks;
    int32_t failed; /* the fatal signal that this thread got */
    uint64_t start_routine;
    uint64_t stack_low;
    uint64_t stack_high;
    uint64_t stack_used;
    /* The monitor's last look, and the ticks at which it last saw a change. */
    uint64_t seen_activity;
    uint64_t seen_polls;
    uint64_t still_since;
    uint64_t polled_at;
    char name[16];
    uint64_t stack_given;   /* the size that it would have without growth; 0 if it has no other */
    uint64_t stack_guard;   /* inaccessible bytes below stack_low, as far as known */
    uint64_t stack_floor;   /* the mark that an earlier user of this memory left */
    uint64_t deepest_call;  /* the program's return address nearest to the mark */
    uint64_t deepest_depth; /* and where that lies */
    struct stack_step stack_course[STACK_STEPS];
    uint32_t stack_source;
    uint8_t transfer; /* what it is doing with a device's memory */
    uint8_t reserved;
    int16_t transfer_device;
    uint64_t transfer_bytes;
};

/* It changes whenever the thread does anything that is recorded, but for polling. */
static inline uint64_t state_activity(const struct thread_state *state)
{
    return __atomic_load_n(&state->progress, __ATOMIC_ACQUIRE) +
           __atomic_load_n(&state->waits, __ATOMIC_ACQUIRE) +
           __atomic_load_n(&state->calls, __ATOMIC_ACQUIRE);
}

static inline uint64_t thread_position(int32_t thread_num, uint32_t scope)
{
    return (uint64_t)scope << 32 | (uint32_t)thread_num; /* little-endian, as all here */
}

struct held_lock {
    uint64_t object; /* an address; for a window, its serial << 32 | the target's world rank */
    uint64_t site;
    uint32_t kind; /* enum wait_kind */
    uint32_t reserved;
};

enum { HELD_LOCKS = 24 };

struct thread_slot {
    _Alignas(64) struct thread_state state;
    struct held_lock held[HELD_LOCKS];
};

enum scope_kind { SCOPE_PARALLEL = 1, SCOPE_TASK, SCOPE_TASKLOOP };
enum scope_state { SCOPE_FREE, SCOPE_CREATED, SCOPE_RUNNING, SCOPE_FINISHED };

/* A league of teams is a region whose members are the teams. The device constructs are tasks. */
enum construct {
    CONSTRUCT_PLAIN,
    CONSTRUCT_TEAMS,
    CONSTRUCT_TARGET,
    CONSTRUCT_TARGET_ENTER,
    CONSTRUCT_TARGET_EXIT,
    CONSTRUCT_TARGET_UPDATE,
};

/* A parallel region or a task. It stays as long as a descendant or a history entry needs it. */
struct scope {
    uint32_t parent;
    uint8_t state;
    uint8_t kind;
    int16_t thread_num; /* of its creator; -1 for a thread that is not OpenMP's */
    union {
        uint32_t refs;  /* in the record */
        uint32_t index; /* in a dump */
    };
    uint32_t team; /* the region that its creator was in */
    uint64_t id;
    uint64_t site; /* return address of the call that created it */
    uint64_t body; /* the outlined function, where the runtime tells */
    union {
        uint64_t frame;      /* the runner's stack pointer as it began: its frames lie below */
        uint64_t iterations; /* of a taskloop whose tasks have not all started */
    };
    uint32_t creator; /* thread ids */
    uint32_t runner;
    uint16_t team_size;   /* of a region */
    uint16_t depth;       /* tasks between it and `team` */
    uint32_t elided;      /* ancestors left out between it and `parent` */
    uint64_t born;        /* ticks; kept only under HYBRID_TRACE */
    uint32_t beneath;     /* the scope that a running task's runner set aside for it */
    uint8_t beneath_wait; /* and what it was waiting for there */
    uint8_t construct;
    union {
        int16_t device;         /* of a device construct */
        uint16_t is_undeferred; /* of another task, where the runtime tells */
    };
};

enum { MOST_TASK_FRAMES = 32 };

/* Under HYBRID_TASK_FRAMES, each scope of the record is followed by the return addresses beyond its
 * site, up to the first 0. */
static inline uint64_t *scope_callers(const struct scope *scope)
{
    return (uint64_t *)(scope + 1);
}

enum { PEER_NONE = -1, PEER_ANY = -2, PEER_NULL = -3, PEER_UNKNOWN = -4 };
enum { TAG_ANY = -1, TAG_NONE = -2 };
#define BYTES_UNKNOWN UINT64_MAX

enum call_flag {
    CALL_RETURNED = 1 << 0,
    CALL_FAILED = 1 << 1,
    CALL_FRUITLESS = 1 << 2,
    CALL_LARGE_COUNT = 1 << 3,
    CALL_VARIED = 1 << 4,          /* collapsed polls that did not all ask for the same thing */
    CALL_OUTGOING = 1 << 5,        /* the request that it completes is a send */
    CALL_UNKNOWN_REQUEST = 1 << 6, /* among its requests is one that we did not see posted */
    CALL_EXCLUSIVE = 1 << 7,       /* of a window lock */
};

/* One MPI call, in one cache line. */
struct call {
    uint64_t site;
    uint64_t start; /* ticks */
    uint64_t bytes;
    float duration; /* ticks */
    uint32_t scope;
    uint32_t comm; /* serial of a communicator, window or file; 0 for none */
    int32_t peer;  /* world rank of the destination, source, root or target */
    int32_t tag;
    union {
        uint32_t number; /* of a collective on `comm`, from 1 */
        int32_t source;  /* of a send-receive */
    };
    union {
        uint32_t repeats;      /* of a fruitless poll */
        int32_t source_tag;    /* of a send-receive */
        uint32_t displacement; /* of a one-sided call, up to UINT32_MAX; also that if negative */
        uint32_t share; /* of a gather, scatter or all-to-all: 1 + the bytes for each member, on
                           the side that `bytes` is not of; or 0 */
    };
    uint32_t stack_depth;
    uint16_t id; /* row of calls.def */
    int16_t thread_num;
    uint8_t op;
    uint8_t flags;
    union {
        uint16_t requests; /* how many it starts, tests or waits for */
        uint8_t
            types[2]; /* of another call, as in datatypes.h: of `bytes`, and of its other side */
    };
};

enum { TRAFFIC_PEERS = 64, TRAFFIC_LANES = 15 };

/* Added to a peer, for the entry that counts how often its counts have wrapped. */
enum { TRAFFIC_CARRIES = 1 << 30 };

/* Messages sent to and asked from one peer, modulo 2^16. MPI does not say which requests of an
 * MPI_Waitall are complete; the two sides' counts do. */
struct traffic {
    uint32_t peer; /* 1 + world rank; 0 when unused */
    uint16_t sent[TRAFFIC_LANES];
    uint16_t asked[TRAFFIC_LANES];
};

/* The sum modulo 15, which is the hexadecimal digit that repeats after the point of sum / 15. */
static inline unsigned traffic_lane(uint64_t comm_identity, int32_t tag)
{
    _Static_assert(TRAFFIC_LANES == 0xf, "a digit's largest value");
    uint32_t sum = (uint32_t)(comm_identity >> 40) + (uint32_t)tag;
    return (unsigned)(sum * (UINT64_MAX / TRAFFIC_LANES + 1) >> 60);
}

struct history {
    struct traffic traffic[TRAFFIC_PEERS];
    struct call ring[]; /* record.history_length entries */
};

enum request_state {
    REQUEST_FREE,
    REQUEST_INACTIVE,
    REQUEST_PENDING,
    REQUEST_POLLED,
    REQUEST_WAITED
};

struct request {
    uint32_t waiter; /* id of the thread that waits for it, or last polled it */
    uint8_t state;
    uint8_t op;
    uint16_t call;
    uint64_t handle;
    uint64_t site;
    uint64_t bytes;
    uint32_t scope;
    uint32_t comm;
    int32_t peer;
    int32_t tag;
    uint32_t number; /* as a call's; of a generalized request, 1 once it is declared complete */
    uint32_t poster; /* thread id */
    int16_t thread_num;
    uint16_t reserved;
    union {
        int32_t source_tag; /* of a send-receive, whose `number` is the source */
        uint32_t starts;    /* of a persistent collective */
    };
};

enum comm_kind { COMM_INTRA = 1, COMM_INTER, COMM_WINDOW, COMM_FILE };
enum { COMM_SLOT_BITS = 12, COMM_SLOTS = 1 << COMM_SLOT_BITS };
enum { UNKNOWN_IDENTITY = 0, WORLD_IDENTITY = 1 };

/* A communicator, window or file: whatever has members and collectives. */
struct comm {
    uint32_t serial; /* its low bits are its slot */
    uint8_t kind;
    uint8_t freed;
    uint16_t made_by;  /* row of calls.def */
    uint64_t identity; /* the same on all members */
    uint64_t site;
    uint32_t size;        /* members, of both groups */
    uint32_t collectives; /* how many this rank has entered */
    uint64_t unsynced_bytes;
    uint32_t side; /* tells the two groups of an intercommunicator apart */
    uint32_t unit; /* of a window's displacements; 0 if it has no fixed size */
    uint64_t window_bytes;
    uint32_t reserved[2];
    char name[LABEL_SIZE];
};

/* What a library is whose name does not tell. */
enum module_exports { EXPORTS_UNREAD, EXPORTS_OTHER, EXPORTS_GNU_OPENMP, EXPORTS_LLVM_OPENMP };

struct module {
    uint64_t start;
    uint64_t end;
    uint64_t bias;
    uint64_t eh_frame_hdr;
    uint64_t file_size; /* with mtime, identifies a file that has no build id */
    uint64_t file_mtime_ns;
    uint32_t path; /* offset into the strings */
    uint8_t unloaded;
    uint8_t build_id_size;
    uint8_t exports;
    uint8_t reserved;
    uint8_t build_id[BUILD_ID_SIZE];
};

enum misuse_kind {
    MISUSE_WRONG_THREAD = 1,
    MISUSE_IN_REGION,
    MISUSE_OVERLAP,
    MISUSE_CONCURRENT_COLLECTIVES,
    MISUSE_SHARED_REQUEST,
    MISUSE_FINALIZE_THREAD,
    MISUSE_FINALIZE_BUSY,
    MISUSE_BEFORE_INIT,
    MISUSE_AFTER_FINALIZE,
};

struct misuse {
    uint16_t kind;
    uint16_t call;
    int32_t thread_num;
    uint32_t thread;
    uint32_t other_thread;
    uint64_t site;
};

enum table {
    TABLE_THREADS,
    TABLE_HISTORIES, /* indexed like the threads; an entry exists once its thread has `calls` */
    TABLE_SCOPES,
    TABLE_REQUESTS,
    TABLE_COMMS,
    TABLE_MODULES,
    TABLE_STRINGS,
    TABLE_MISUSES,
    TABLE_COUNT,
};

/* Only the first `used` entries have memory behind them. */
struct record_table {
    uint64_t offset;
    uint32_t stride;
    uint32_t capacity;
    uint32_t used;
    uint32_t reserved;
};

struct record {
    char magic[8];
    uint32_t version;
    uint32_t history_length;
    struct record_table tables[TABLE_COUNT];
    struct process process;
    struct cause cause;
    /* The record of release 0.1 ends here. */
    struct resources resources;
    struct usage_history history;
    struct shortage shortage;
    struct holding holdings[HOLDINGS];
    struct pace pace;
    struct pace_course pace_course;
    struct nan_streak nan_streaks[NAN_STREAKS];
    struct record_table looks; /* of struct thread_look */
    struct file_lock file_locks[HELD_FILE_LOCKS];
    struct python_record python;
    uint32_t pid_space;             /* the namespace of process.pid; 0 if unknown */
    struct record_table provenance; /* of bytes */
};

_Static_assert(sizeof(struct call) == 64 && sizeof(struct request) == 64 &&
                   sizeof(struct traffic) == 64 && sizeof(struct comm) == 128,
               "entries that threads write do not share cache lines");

static inline void *record_entry(const struct record *record, enum table table, uint32_t index)
{
    const struct record_table *layout = &record->tables[table];
    return (char *)record + layout->offset + (uint64_t)index * layout->stride;
}

static inline uint32_t record_callers_kept(const struct record *record)
{
    return (record->tables[TABLE_SCOPES].stride - sizeof(struct scope)) / sizeof(uint64_t);
}

static inline uint32_t record_used(const struct record *record, enum table table)
{
    return __atomic_load_n(&record->tables[table].used, __ATOMIC_ACQUIRE);
}

#endif
