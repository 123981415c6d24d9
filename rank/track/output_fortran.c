/* libgfortran buffers what goes to a file, and MPI_Abort never flushes that. So each formatted
 * WRITE is copied from the buffer as it ends. */
#include <dlfcn.h>
#include <errno.h>

#include "rank/os/loader.h"
#include "rank/os/system.h"
#include "rank/track/output.h"

/* As libgfortran 5 lays them out. They are private to it, so they are checked before use. */
struct stream {
    const void *methods;
    int64_t buffer_offset;
    int64_t physical_offset;
    int64_t logical_offset;
    int64_t file_length;
    const char *buffer; /* NULL if each write goes straight out */
    size_t buffer_size;
    int fd;
    int active;
    int dirty;
};

struct unit {
    int number;
    const struct stream *stream;
};

struct statement {
    uint32_t flags;
    int unit_number;
    char specifiers[264];
    const void *transfer;
    const struct unit *unit;
};

enum { FAILED = 3, LIST_DIRECTED = 1 << 7, HAS_FORMAT = 1 << 12, INTERNAL = 1 << 14 };
enum { SMALLEST_BUFFER = 512, LARGEST_BUFFER = 1 << 30 };

static const char name[] = "_gfortran_st_write_done";
static void *start_up_function;

/* A runtime that the program starts with comes first for every module that is ever loaded. */
__attribute__((constructor)) static void note_start_up_runtime(void)
{
    int saved_errno = errno;
    start_up_function = symbol_find(RTLD_NEXT, name);
    errno = saved_errno;
}

static bool has_known_layout(const struct statement *statement, void *runtime)
{
    struct unit unit;
    struct stream stream;
    char first;
    return symbol_near((uintptr_t)runtime, "_gfortran_findloc0_i4") && /* from gcc 9 */
           memory_read(&unit, (uintptr_t)statement->unit, sizeof unit) &&
           unit.number == statement->unit_number &&
           memory_read(&stream, (uintptr_t)unit.stream, sizeof stream) &&
           (unsigned)stream.fd < 1 << 24 &&
           (!stream.buffer ||
            (stream.buffer_size >= SMALLEST_BUFFER && stream.buffer_size <= LARGEST_BUFFER &&
             (size_t)stream.dirty <= stream.buffer_size &&
             memory_read(&first, (uintptr_t)stream.buffer, 1)));
}

/* Several copies of the runtime can be loaded. */
static bool can_be_read(const struct statement *statement, void *runtime)
{
    static struct cached_word answers[8];
    uint64_t key = code_key((uintptr_t)runtime);
    struct cached_word *entry = &answers[hash_word(key) >> 61];
    uint64_t known;
    if (UNLIKELY(!cached_get(entry, key, &known))) {
        int saved_errno = errno;
        known = has_known_layout(statement, runtime);
        cached_put(entry, key, known);
        errno = saved_errno;
    }
    return known;
}

static const struct stream *buffered_stream(const struct statement *statement, void *runtime)
{
    if ((statement->flags & (FAILED | INTERNAL)) ||
        !(statement->flags & (LIST_DIRECTED | HAS_FORMAT)) || LOAD(rank.phase) != RANK_ARMED ||
        !statement->unit || !can_be_read(statement, runtime))
        return NULL;
    const struct stream *stream = statement->unit->stream;
    return stream && stream->buffer && output_is_wanted(stream->fd) ? stream : NULL;
}

void _gfortran_st_write_done(struct statement *statement);
EXPORT void _gfortran_st_write_done(struct statement *statement)
{
    __typeof__(&_gfortran_st_write_done) next =
        LIKELY(start_up_function) ? start_up_function : symbol_for(RETURN_ADDRESS, name);
    if (!next)
        next = symbol_anywhere(name);
    const struct stream *stream = buffered_stream(statement, next);
    struct output_channel *channel = stream ? output_channel_for(stream->fd, RETURN_ADDRESS) : NULL;
    if (!channel) {
        next(statement);
        return;
    }
    /* The call unlocks the unit, and another thread may then close it. */
    const char *buffer = stream->buffer;
    size_t size = stream->buffer_size;
    int fd = stream->fd;
    if (channel->buffer != buffer) {
        channel->buffer = buffer;
        channel->buffer_taken = 0;
    }
    next(statement);
    if (LOAD(output_routes[fd]) != ROUTE_CHANNELS + (channel - output_channels))
        return;
    size_t dirty = min_u64((size_t)stream->dirty, size);
    size_t taken = SWAP(channel->buffer_taken, dirty);
    if (taken < dirty)
        output_add(channel, buffer + taken, dirty - taken);
}
