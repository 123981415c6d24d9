#include "rank/record/record.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "format/files.h"
#include "format/mapping.h"
#include "format/text.h"
#include "rank/os/namespaces.h"
#include "rank/os/own_memory.h"
#include "rank/os/system.h"
#include "rank/record/launch.h"
#include "rank/record/state.h"

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

/* A trace is written a ring at a time, and a write costs as much as tracing 2,000 calls. The short
 * ring is for a record that is under a limit, or that a SIGKILL takes along. */
enum { TRACE_RING = 4096, SHORT_TRACE_RING = 1024 };
/* Under `ulimit -v`, we stay out rather than take more than this part of it. */
enum { ADDRESS_SPACE_SHARE = 10 };

struct record *record;
struct request *record_requests;
char record_path[RECORD_PATH_SIZE];
size_t record_size;
bool record_has_namesake;

static size_t lay_out(struct record *layout, unsigned trace_ring)
{
    /* Capacity costs only address space, which is scarce under `ulimit -v`. */
    unsigned divisor = limit_soft(RLIMIT_AS) == RLIM_INFINITY ? 1 : 8;
    layout->history_length =
        (uint32_t)max_u64(rank.settings.history, rank.settings.trace ? trace_ring : 1);
    /* Each call in a ring may hold a task. */
    unsigned scope_factor = rank.settings.trace ? trace_ring / SHORT_TRACE_RING : 1;
    size_t history = sizeof(struct history) + layout->history_length * sizeof(struct call);
    size_t scope = sizeof(struct scope) + (rank.settings.task_frames - 1) * sizeof(uint64_t);
    const struct {
        size_t stride;
        uint32_t capacity;
    } tables[TABLE_COUNT] = {
        [TABLE_THREADS] = {sizeof(struct thread_slot), MOST_THREADS / divisor},
        [TABLE_HISTORIES] = {page_ceiling(history), MOST_THREADS / divisor},
        [TABLE_SCOPES] = {scope, 262144 * scope_factor / divisor},
        [TABLE_REQUESTS] = {sizeof(struct request), 32768 / divisor},
        [TABLE_COMMS] = {sizeof(struct comm), COMM_SLOTS},
        [TABLE_MODULES] = {sizeof(struct module), 2048},
        [TABLE_STRINGS] = {1, 256 << 10},
        [TABLE_MISUSES] = {sizeof(struct misuse), 64},
    };
    size_t offset = page_ceiling(sizeof *layout);
    for (int i = 0; i < TABLE_COUNT; i++) {
        layout->tables[i] = (struct record_table){
            .offset = offset, .stride = (uint32_t)tables[i].stride, .capacity = tables[i].capacity};
        offset += page_ceiling(tables[i].stride * tables[i].capacity);
    }
    layout->provenance =
        (struct record_table){.offset = offset, .stride = 1, .capacity = PROVENANCE_BYTES};
    offset += page_ceiling(PROVENANCE_BYTES);
    layout->looks = (struct record_table){
        .offset = offset, .stride = sizeof(struct thread_look), .capacity = MOST_THREADS / divisor};
    return offset + page_ceiling((size_t)layout->looks.stride * layout->looks.capacity);
}

static char *record_path_of(int pid, char path[RECORD_PATH_SIZE])
{
    return text_format(path, RECORD_PATH_SIZE, SHM_FOLDER "/" SHM_PREFIX "%u.%d" RECORD_SUFFIX,
                       geteuid(), pid);
}

static char *second_path_of(int pid, uint64_t suffix, char path[RECORD_PATH_SIZE])
{
    return text_format(path, RECORD_PATH_SIZE, SHM_FOLDER "/" SHM_PREFIX "%u.%d.%lx" RECORD_SUFFIX,
                       geteuid(), pid, suffix);
}

/* The name can be taken: by a killed process that had our pid, or in another pid namespace. */
static int create_file(void)
{
    const int flags = O_RDWR | O_CREAT | O_EXCL;
    int fd = file_open(record_path_of(rank.pid, record_path), flags);
    record_has_namesake = fd < 0 && errno == EEXIST;
    if (record_has_namesake)
        fd = file_open(second_path_of(rank.pid, pid_space(), record_path), flags);
    if (fd < 0 && errno == EEXIST)
        fd = file_open(second_path_of(rank.pid, instant_now().wall_ns, record_path), flags);
    return fd;
}

/* A record in private memory is of more use than one that /dev/shm cuts short of these. */
static bool reserve_essentials(int fd, const struct record *layout)
{
    static const uint32_t entries[TABLE_COUNT] = {
        [TABLE_THREADS] = 8,        [TABLE_HISTORIES] = 1, [TABLE_SCOPES] = 256,
        [TABLE_REQUESTS] = 64,      [TABLE_COMMS] = 32,    [TABLE_MODULES] = 180,
        [TABLE_STRINGS] = 12 << 10, [TABLE_MISUSES] = 1};
    bool done = syscall(SYS_fallocate, fd, 0, 0, sizeof *layout) == 0;
    for (int i = 0; i < TABLE_COUNT && done; i++)
        done = syscall(SYS_fallocate, fd, 0, layout->tables[i].offset,
                       (uint64_t)entries[i] * layout->tables[i].stride) == 0;
    return done;
}

static struct record *map_file(const struct record *layout)
{
    int fd = file_size_is_allowed(record_size) ? create_file() : -1;
    if (fd < 0) {
        record_path[0] = '\0';
        return NULL;
    }
    void *mapping = NULL;
    if (flock(fd, LOCK_EX) == 0 && ftruncate(fd, (off_t)record_size) == 0 &&
        reserve_essentials(fd, layout))
        mapping = memory_map_file(fd, record_size);
    file_close(fd);
    if (mapping)
        return mapping;
    record_unlink();
    record_path[0] = '\0';
    return NULL;
}

bool record_create(void)
{
    struct record fresh = {.magic = RECORD_MAGIC, .version = RECORD_VERSION};
    bool is_limited =
        limit_soft(RLIMIT_AS) != RLIM_INFINITY || !file_size_is_allowed(RLIM_INFINITY);
    record_size = lay_out(&fresh, is_limited ? SHORT_TRACE_RING : TRACE_RING);
    if (record_size > limit_soft(RLIMIT_AS) / ADDRESS_SPACE_SHARE)
        return false;
    record = map_file(&fresh);
    if (!record) {
        record_size = lay_out(&fresh, SHORT_TRACE_RING);
        record = memory_map(record_size);
        fresh.process.gaps = GAP_NO_SHM;
    }
    if (!record)
        return false;
    raw_madvise(record, record_size, MADV_DONTDUMP);
    fresh.process.features = FEATURE_CARRIES;
    fresh.process.pid = rank.pid;
    fresh.pid_space = pid_space();
    fresh.process.rank = launch.rank;
    fresh.process.size = launch.size;
    fresh.process.start = fresh.process.now = instant_now();
    TEXT_FORMAT(fresh.process.job, "%s", launch.job);
    *record = fresh;
    record_requests = record_entry(record, TABLE_REQUESTS, 0);
    record_add_string("");
    record->process.program = record_add_string(program_invocation_name);
    return true;
}

static bool peek(const char *path, uint32_t space, struct record *header)
{
    struct stat status;
    int fd = file_open_own(path, O_RDONLY, &status);
    if (fd < 0)
        return false;
    bool whole = file_read(fd, header, sizeof *header) == sizeof *header;
    file_close(fd);
    header->process.job[JOB_ID_SIZE - 1] = header->process.host[HOST_SIZE - 1] = '\0';
    if (!whole || header->version != RECORD_VERSION)
        return false;
    bool tells_space = header->tables[TABLE_THREADS].offset >= sizeof *header && header->pid_space;
    return !tells_space || !space || header->pid_space == space;
}

bool record_peek(int pid, struct record *header, char path[RECORD_PATH_SIZE])
{
    uint32_t space = pid_space();
    return peek(second_path_of(pid, space, path), space, header) ||
           peek(record_path_of(pid, path), space, header);
}

void record_amend(const char *path, enum feature feature, uint16_t end_status)
{
    struct stat status;
    int fd = file_open_own(path, O_RDWR, &status);
    if (fd < 0)
        return;
    struct record *theirs =
        status.st_size >= (off_t)sizeof *theirs ? memory_map_file(fd, sizeof *theirs) : NULL;
    file_close(fd);
    if (!theirs)
        return;
    theirs->process.end_status = end_status;
    __atomic_or_fetch(&theirs->process.features, feature, __ATOMIC_RELEASE);
    memory_unmap(theirs, sizeof *theirs);
}

void record_unlink(void)
{
    if (record_path[0])
        unlink(record_path);
}

void record_abandon(void)
{
    struct record header = *record;
    void *blank = raw_mmap(record, record_size, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1);
    if (blank != MAP_FAILED)
        *record = header;
    record_path[0] = '\0';
}

/* Touching a page that a full /dev/shm cannot back would raise SIGBUS. */
static bool commit(const struct record_table *table, uint32_t first, uint32_t count)
{
    if (!record_path[0])
        return true;
    int saved_errno = errno;
    uintptr_t entries = (uintptr_t)record + table->offset + (uint64_t)first * table->stride;
    uintptr_t start = page_floor(entries);
    size_t size = page_ceiling(entries + (uint64_t)count * table->stride) - start;
    bool done = raw_madvise((void *)start, size, MADV_POPULATE_WRITE) == 0;
    if (!done && errno == EINVAL) { /* before Linux 5.14 */
        int fd = file_open(record_path, O_RDWR);
        done = fd >= 0 && syscall(SYS_fallocate, fd, 0, start - (uintptr_t)record, size) == 0;
        if (fd >= 0)
            file_close(fd);
    }
    errno = saved_errno;
    return done;
}

bool record_commit(enum table table, uint32_t first, uint32_t count)
{
    bool done = commit(&record->tables[table], first, count);
    if (!done)
        record_note_gap(GAP_HISTORY);
    return done;
}

bool record_grow_looks(uint32_t count)
{
    if (count <= record->looks.used)
        return true;
    if (count > record->looks.capacity || !commit(&record->looks, 0, count))
        return false;
    STORE(record->looks.used, count);
    return true;
}

int64_t record_grow(enum table table, uint32_t count)
{
    struct record_table *layout = &record->tables[table];
    for (;;) {
        uint32_t used = LOAD(layout->used);
        uint64_t backed = page_ceiling((uint64_t)used * layout->stride);
        if (count > layout->capacity - used ||
            ((uint64_t)(used + count) * layout->stride > backed &&
             !record_commit(table, used, count)))
            return -1;
        if (REPLACE(layout->used, used, used + count))
            return used;
    }
}

uint32_t record_add_string(const char *text)
{
    size_t size = strlen(text) + 1;
    int64_t offset = record_grow(TABLE_STRINGS, (uint32_t)size);
    if (offset < 0)
        return 0;
    memcpy(record_entry(record, TABLE_STRINGS, (uint32_t)offset), text, size);
    return (uint32_t)offset;
}

void record_add_provenance(enum provenance_kind kind, const char *text)
{
    struct record_table *table = &record->provenance;
    uint32_t size = (uint32_t)strlen(text) + 2;
    uint32_t used;
    do {
        used = LOAD(table->used);
        bool is_backed = used + size <= page_ceiling(used);
        if (size > table->capacity - used || !(is_backed || commit(table, used, size)))
            return;
    } while (!REPLACE(table->used, used, used + size));
    char *entry = (char *)record + table->offset + used;
    entry[0] = (char)kind;
    memcpy(entry + 1, text, size - 1);
}

void record_note_gap(enum gap gap)
{
    if (!(LOAD(record->process.gaps) & gap))
        __atomic_or_fetch(&record->process.gaps, gap, __ATOMIC_RELAXED);
}
