#include "merge/nodes/summarize.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "format/calls.h"
#include "format/files.h"
#include "format/store.h"
#include "format/text.h"
#include "merge/evidence/endings.h"
#include "merge/evidence/premises.h"
#include "merge/link/blockage.h"
#include "merge/read/digest.h"
#include "merge/read/sections.h"
#include "merge/util/words.h"

/* The same on any node. */
static uint64_t hash_code(uint64_t hash, const struct rank_dump *rank, uint64_t address)
{
    if (address_is_python(address))
        return hash_number(hash_text(hash, rank_string(rank, python_address_text(address))),
                           python_address_line(address));
    const struct module *module = rank_module(rank, address);
    return module ? hash_number(hash_text(hash, rank_string(rank, module->path)),
                                address - module->bias)
                  : hash;
}

uint64_t rank_ending_hash(const struct rank_dump *rank)
{
    const struct cause *cause = &rank->cause;
    const struct process *process = &rank->process;
    const uint64_t parts[] = {cause->kind,
                              cause->flags,
                              (uint32_t)cause->signal,
                              (uint32_t)cause->code,
                              rank->origin.trigger,
                              rank->origin.absence,
                              process->mpi_state,
                              (uint32_t)process->asked_to_end,
                              process->end_status,
                              rank->python_endings.count,
                              rank->misuses.count,
                              rank->record_is_damaged};
    uint64_t hash = hash_bytes(hash_text(0, process->job), parts, sizeof parts);
    const struct thread_dump *failing = rank_thread(rank, cause->thread);
    return cause->kind == CAUSE_SIGNAL && failing && failing->frames.count
               ? hash_code(hash, rank, failing->frames.items[0].pc)
               : hash;
}

/* A running thread is somewhere else on each rank, so its place is left out. */
static uint64_t hash_place(const struct rank_dump *rank)
{
    uint64_t calls = 0;
    uint64_t waits = 0;
    list_each (thread, rank->threads) {
        const struct call *call = thread_call(thread);
        calls += call ? hash_code(call->id, rank, call->site) : 0;
        waits |= thread_doing(thread) == DOING_WAIT ? 1ULL << thread->state.wait % 64 : 0;
    }
    return hash_number(hash_number(rank_ending_hash(rank), calls), calls ? 0 : waits);
}

static uint64_t hash_last_collectives(const struct rank_dump *rank, const struct call *current)
{
    uint64_t hash = hash_number(0, current->share);
    list_each (series, rank_digest(rank)->series) {
        list_each (past, series->collectives) {
            if (series->comm != current->comm || current->number - past->number >= GIST_COLLECTIVES)
                continue;
            const uint64_t parts[] = {past->number, past->id, (uint32_t)past->root, past->op,
                                      past->bytes};
            hash += hash_bytes(0, parts, sizeof parts);
        }
    }
    return hash;
}

/* NULL unless it is the rank's only thread in MPI. */
static struct waiter *only_meeting_thread(const struct waits *waits)
{
    struct waiter *found = NULL;
    list_each (each, waits->waiters) {
        if (!(*each)->call)
            continue;
        enum call_class class = call_class((*each)->call->id);
        if (found || !(*each)->holdup->meeting ||
            (class != CLASS_COLLECTIVE && class != CLASS_FINALIZE))
            return NULL;
        found = *each;
    }
    return found;
}

/* `waits` is of that rank alone, and is spoilt. Suppose that the meeting never ends: if no other
 * node moves by itself, none is released. */
static bool is_held_by(struct waits *waits, const struct meeting *meeting)
{
    list_each (node, waits->graph.nodes) {
        if (((*node)->moves && *node != meeting->node) ||
            (node_waiter(*node) && node_waiter(*node)->doing == DOING_BLOCKED))
            return false;
        (*node)->released = false;
    }
    /* Nothing is proved of a job that has ended, so the graph is enough. */
    return waits->job->ranks.items[0]->cause.kind == CAUSE_TERMINATED || !premise_that_fails(waits);
}

static bool is_free(const struct waits *waits)
{
    list_each (each, waits->waiters) {
        const struct thread_dump *thread = (*each)->thread;
        const struct blockage *blockage = thread_blockage(thread);
        if (((*each)->call && thread_still_seconds(thread) >= LEAST_STILL_SECONDS) ||
            (blockage && (blockage->flags & BLOCKAGE_SHARED)) || thread->rank->file_locks.count)
            return false;
    }
    return waits->waiters.count && waits->stuck.count == 0;
}

static void add_waits(struct rank_gist *gist, const struct rank_dump *rank)
{
    struct job alone = {0};
    list_add(alone.ranks, rank);
    job_settle(&alone);
    alone.missing = (struct rank_set){0};
    struct waits *waits = waits_build(&alone, false);
    list_each (each, waits->waiters) {
        uint64_t still = rank_wall_time_before(rank, thread_still_seconds((*each)->thread));
        gist->still_ns = still > gist->still_ns ? still : gist->still_ns;
        gist->flags |= waiter_is_waiting(*each) ? GIST_WAITS : 0;
    }
    gist->flags |= waits->messages.open.sends.count ? GIST_HAS_SENDS : 0;
    gist->flags |= is_free(waits) ? GIST_IS_FREE : 0;
    const struct waiter *waiter = only_meeting_thread(waits);
    if (waiter) {
        gist->flags |= GIST_MEETS | (is_held_by(waits, waiter->holdup->meeting) ? GIST_IS_HELD : 0);
        if (call_class(waiter->call->id) == CLASS_COLLECTIVE) {
            gist->identity = waiter->holdup->meeting->identity;
            gist->number = waiter->call->number;
            gist->behaviour = hash_last_collectives(rank, waiter->call);
        }
    }
    waits_free(waits);
}

struct rank_gist rank_gist_of(const struct rank_dump *rank)
{
    struct rank_gist gist = {.rank = rank->process.rank,
                             .flags = (reported_its_end(rank) ? GIST_FAILED : 0) |
                                      (rank->origin.absence ? GIST_ABSENT : 0),
                             .place = hash_place(rank),
                             .dump_ns = rank->process.now.wall_ns};
    list_each (thread, rank->threads) {
        gist.flags |= thread_call(thread) ? GIST_IN_MPI : 0;
        if (!thread->calls.count)
            continue;
        uint64_t since =
            rank_wall_time_before(rank, rank_seconds_since(rank, list_last(thread->calls)->start));
        gist.since_ns = since > gist.since_ns ? since : gist.since_ns;
    }
    if (gist.flags & GIST_FAILED)
        gist.since_ns = rank->cause.wall_ns;
    add_waits(&gist, rank);
    return gist;
}

void node_summary_add_standings(struct node_summary *summary, const struct rank_dump *rank,
                                struct map *positions)
{
    standing_list own = standings_of(rank);
    list_each (standing, own) {
        void **position = map_place(positions, standing->identity, standing->collectives);
        if (*position) {
            summary->standings.items[(size_t)*position - 1].members++;
            continue;
        }
        list_add(summary->standings, *standing);
        *position = (void *)summary->standings.count;
    }
}

struct node_summary node_summarize(string_list dumps)
{
    struct node_summary summary = {0};
    struct map positions = {0};
    const struct job *node = job_load_files(dumps, EXTENT_SUMMARY);
    list_each (rank, node->ranks) {
        list_add(summary.gists, rank_gist_of(*rank));
        node_summary_add_standings(&summary, *rank, &positions);
    }
    return summary;
}

int node_summary_write(const struct node_summary *summary, const char *folder)
{
    struct stored_file file;
    TEXT_FORMAT(file.path, "%s/" RUN_SUMMARY, folder);
    TEXT_FORMAT(file.draft, "%s/." RUN_SUMMARY ".%d", folder, getpid());
    file.fd = file_open(file.draft, O_WRONLY | O_CREAT | O_TRUNC);
    if (file.fd < 0)
        return errno;
    struct dump_writer *writer = NEW(struct dump_writer);
    dump_writer_start(writer, file.fd);
    dump_write_header(writer);
    dump_write_array(writer, SECTION_RANK_GISTS, 0, summary->gists.items, sizeof(struct rank_gist),
                     summary->gists.count);
    dump_write_array(writer, SECTION_STANDINGS, 0, summary->standings.items,
                     sizeof(struct standing), summary->standings.count);
    return store_close(&file, dump_finish(writer));
}

struct reading {
    struct node_summary *summary;
    bool has_end;
};

static void add_section(const struct section *section, void *context)
{
    struct reading *reading = context;
    const struct section_header *header = &section->header;
    if (header->type == SECTION_RANK_GISTS && header->entry_size == sizeof(struct rank_gist))
        section_append_to(reading->summary->gists, section);
    if (header->type == SECTION_STANDINGS && header->entry_size == sizeof(struct standing))
        section_append_to(reading->summary->standings, section);
    reading->has_end |= header->type == SECTION_END;
}

bool node_summary_read(struct node_summary *summary, const char *folder)
{
    const char *problem;
    FILE *file = sections_open(words("%s/" RUN_SUMMARY, folder), &problem);
    if (!file)
        return false;
    struct reading reading = {summary};
    problem = sections_each(file, add_section, &reading);
    fclose(file);
    return !problem && reading.has_end && summary->gists.count;
}
