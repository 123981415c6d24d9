#include "pmpi/operands.h"

#include <signal.h>

#include "pmpi/blocks.h"
#include "pmpi/objects.h"
#include "pmpi/sizes.h"
#include "rank/os/system.h"
#include "rank/track/requests.h"

enum { MOST_REQUESTS_EXAMINED = 64, NULL_PAGE = 4096 };

struct buffer_note request_notes[REQUEST_NOTES];
THREAD_LOCAL struct buffer_note recent_notes[RECENT_NOTES];

/* How a call uses one of its buffers. */
struct use {
    bool counts; /* on this rank */
    bool is_written;
    uint32_t shares;
};

#define EITHER(id, blocking, nonblocking) ((id) == CALL_##blocking || (id) == CALL_##nonblocking)

static struct use use_in_collective(const struct call *call, bool is_second)
{
    const struct object *object = object_by_serial(call->comm);
    if (!object || object->shape.inter)
        return (struct use){false};
    unsigned id = call->id;
    uint32_t all = (uint32_t)object->shape.size;
    bool is_root = call->peer == record->process.rank;
    if (EITHER(id, Bcast, Ibcast))
        return (struct use){true, !is_root, 1};
    if (EITHER(id, Gather, Igather) || EITHER(id, Gatherv, Igatherv))
        return (struct use){!is_second || is_root, is_second, is_second ? all : 1};
    if (EITHER(id, Scatter, Iscatter) || EITHER(id, Scatterv, Iscatterv))
        return (struct use){!is_second || is_root, !is_second, is_second ? all : 1};
    if (EITHER(id, Allgather, Iallgather) || EITHER(id, Allgatherv, Iallgatherv))
        return (struct use){true, is_second, is_second ? all : 1};
    if (EITHER(id, Alltoall, Ialltoall) || EITHER(id, Alltoallv, Ialltoallv))
        return (struct use){true, is_second, all};
    return (struct use){call->op && (is_root || call->peer == PEER_NONE) &&
                            !EITHER(id, Reduce_scatter, Ireduce_scatter),
                        true, 1};
}

/* `is_second` is for the buffer of COUNT2 or COUNTS2. */
static struct use use_in(const struct call *call, bool is_second)
{
    const struct signature *signature = &signature_table[call->id];
    if (signature->object == FILE_HANDLE)
        return (struct use){true, strstr(call_name(call->id, false), "read") != NULL, 1};
    if (class_is_collective(signature->class))
        return use_in_collective(call, is_second);
    if (signature->class == CLASS_RMA)
        return (struct use){!is_second && !EITHER(call->id, Get_accumulate, Rget_accumulate),
                            EITHER(call->id, Get, Rget), 1};
    return (struct use){(is_second ? call->source : call->peer) != PEER_NULL,
                        is_second || !class_sends(signature->class), 1};
}

static bool has_address(const struct cause *cause)
{
    return cause->kind == CAUSE_SIGNAL && (cause->signal == SIGSEGV || cause->signal == SIGBUS) &&
           cause->code > 0 && cause->code != SI_KERNEL;
}

/* False if the call touches no such buffer. */
static bool measure(struct operand *operand, const struct call *call, struct use use,
                    const struct buffer_note *note)
{
    if (!use.counts || note->count <= 0 || note->buffer == mpi.abi.in_place)
        return false;
    struct layout layout = size_layout(note->type & mpi.abi.handle_mask);
    *operand = (struct operand){.site = call->site,
                                .buffer = note->buffer,
                                .count = note->count,
                                .item_size = layout.size,
                                .shares = use.shares,
                                .peer = call->peer,
                                .call = call->id,
                                .type = layout.name,
                                .is_written = use.is_written};
    uint64_t items;
    if (layout.last_byte &&
        (__builtin_mul_overflow(note->count, use.shares, &items) ||
         __builtin_mul_overflow(items - 1, layout.extent, &operand->reach) ||
         __builtin_add_overflow(operand->reach, layout.last_byte, &operand->reach)))
        operand->reach = UINT64_MAX;
    /* With MPI_BOTTOM, the datatype holds the addresses. */
    if (note->buffer < NULL_PAGE && !layout.name)
        operand->reach = 0;
    operand->holds_fault =
        has_address(&record->cause) && record->cause.address - note->buffer < operand->reach;
    return true;
}

static void place_in(struct operand *operand, struct block block)
{
    operand->ground = block.ground;
    operand->room = block.ground == GROUND_UNKNOWN ? 0 : block.end - operand->buffer;
}

static void add_current(struct dump_writer *writer, const struct call *call, struct use use,
                        const struct buffer_note *note, bool is_vector)
{
    struct operand operand;
    if (!measure(&operand, call, use, note))
        return;
    operand.is_vector = is_vector;
    place_in(&operand, block_at(operand.buffer));
    dump_add(writer, &operand);
}

static void add_plain(struct dump_writer *writer, const struct invocation *failing,
                      enum parameter count)
{
    if (!has(failing, count))
        return;
    struct buffer_note note = {buffer_before(failing, count), count_argument(failing, count),
                               argument_slot(failing, count)[1]};
    add_current(writer, failing->call, use_in(failing->call, count == COUNT2), &note, false);
    if (class_is_collective(class_of(failing)) && has(failing, OP) && failing->object &&
        !failing->object->shape.inter) {
        note.buffer = failing->arguments[0];
        add_current(writer, failing->call, (struct use){true, false, 1}, &note, false);
    }
}

bool operand_number_at(const struct invocation *invocation, word array, int index, int64_t *number)
{
    if (invocation->target->large)
        return memory_read(number, array + (size_t)index * sizeof *number, sizeof *number);
    int narrow = 0;
    bool is_readable = memory_read(&narrow, array + (size_t)index * sizeof narrow, sizeof narrow);
    *number = narrow;
    return is_readable;
}

int operand_parts(const struct invocation *invocation, enum parameter counts)
{
    if (!has(invocation, counts) || has(invocation, TYPES) || !has(invocation, BUFFER) ||
        buffer_before(invocation, counts) == mpi.abi.in_place)
        return 0;
    struct use use = use_in(invocation->call, counts == COUNTS2);
    return use.counts ? (int)use.shares : 0;
}

/* The displacements and the datatype follow the counts. */
static void add_vector(struct dump_writer *writer, const struct invocation *failing,
                       enum parameter counts)
{
    int parts = operand_parts(failing, counts);
    if (!parts)
        return;
    const word *slot = argument_slot(failing, counts);
    struct buffer_note note = {slot[-1], 0, slot[2]};
    for (int i = 0; i < parts; i++) {
        int64_t count, end;
        if (!operand_number_at(failing, slot[0], i, &count) ||
            !operand_number_at(failing, slot[1], i, &end) ||
            __builtin_add_overflow(end, count, &end))
            return;
        note.count = count > 0 && end > note.count ? end : note.count;
    }
    struct use use = use_in(failing->call, counts == COUNTS2);
    use.shares = 1;
    add_current(writer, failing->call, use, &note, true);
}

static bool measure_note(struct operand *operand, const struct call *call,
                         const struct buffer_note *note)
{
    if (call->id >= CALL_COUNT)
        return false;
    return measure(operand, call, use_in(call, notes_second_buffer(&signature_table[call->id])),
                   note);
}

static void add_pending(struct dump_writer *writer)
{
    unsigned examined = 0;
    for (uint32_t i = 0; i < REQUEST_NOTES; i++) {
        const struct buffer_note *note = &request_notes[i];
        if (!note->owner || note->owner >= record_used(record, TABLE_REQUESTS))
            continue;
        const struct request *request = request_at((uint32_t)note->owner);
        const struct call posted = {.site = request->site,
                                    .comm = request->comm,
                                    .peer = request->peer,
                                    .number = request->number,
                                    .id = request->call,
                                    .op = request->op};
        struct operand operand;
        if (request->state < REQUEST_PENDING || !measure_note(&operand, &posted, note) ||
            !operand.reach || (!operand.holds_fault && examined >= MOST_REQUESTS_EXAMINED))
            continue;
        examined++;
        operand.time = OPERAND_PENDING;
        place_in(&operand, block_at(operand.buffer));
        if (operand.holds_fault || operand.ground == GROUND_FREED_BLOCK ||
            operand.ground == GROUND_SPOILED_BLOCK || operand.ground == GROUND_GPU ||
            operand.reach > operand.room)
            dump_add(writer, &operand);
    }
}

/* A buffer that a call has finished with may since have become another. So it counts only if the
 * damage lies exactly where that call would have done it. */
static void add_past(struct dump_writer *writer, const struct thread *thread)
{
    const struct block overrun = block_overrun();
    uint64_t calls = thread->state->calls;
    for (uint32_t i = 0; i < RECENT_NOTES; i++) {
        const struct buffer_note *note = &recent_notes[i];
        if (!note->owner || calls - note->owner >= record->history_length)
            continue;
        const struct call *call =
            &thread->history->ring[(note->owner - 1) % record->history_length];
        struct operand operand;
        if (!measure_note(&operand, call, note) || !operand.is_written)
            continue;
        operand.time = OPERAND_PAST;
        if (note->buffer >= overrun.start && note->buffer < overrun.end)
            place_in(&operand, overrun);
        else if (call->id == CALL_Irecv)
            place_in(&operand, block_at(note->buffer));
        if (operand.ground == GROUND_SPOILED_BLOCK ||
            (operand.ground == GROUND_OVERRUN_BLOCK && operand.reach > operand.room))
            dump_add(writer, &operand);
    }
}

void operands_write(struct dump_writer *writer, const struct invocation *failing)
{
    blocks_prepare();
    dump_open_section(writer, SECTION_OPERANDS, sizeof(struct operand), 0, 0);
    if (failing) {
        add_plain(writer, failing, COUNT);
        add_plain(writer, failing, COUNT2);
        add_vector(writer, failing, COUNTS);
        add_vector(writer, failing, COUNTS2);
    }
    add_pending(writer);
    if (record->cause.kind == CAUSE_SIGNAL && this_thread && this_thread->history)
        add_past(writer, this_thread);
}
