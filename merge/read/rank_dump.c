#include "merge/read/rank_dump.h"

#include <stdlib.h>
#include <string.h>

#include "merge/read/python.h"
#include "merge/read/relocate.h"
#include "merge/read/sections.h"

#define END_TEXT(field) ((field)[sizeof(field) - 1] = '\0')

/* An entry far smaller than ours is not ours, and would blow a small file up in memory. */
#define APPEND(list, section)                                                \
    do {                                                                     \
        if ((size_t)(section)->header.entry_size * 2 < sizeof *(list).items) \
            break;                                                           \
        section_append_to(list, section);                                    \
    } while (0)

struct reading {
    struct rank_dump *rank;
    bool has_process;
    bool has_threads; /* all of them, sorted */
    bool has_record;  /* all that comes before the backtraces */
    bool has_end;
};

void referents_add(struct referents *referents, const struct section *section)
{
    if (section->count == 0)
        return;
#define REFERENT_LIST(name, number, type_, field, sharing, code) \
    if (section->header.type == SECTION_##name)                  \
        APPEND(referents->field, section);
#include "format/sections.def"
}

static int by_index(const void *a, const void *b)
{
    return COMPARE(((const struct scope *)a)->index, ((const struct scope *)b)->index);
}

static int by_serial(const void *a, const void *b)
{
    return COMPARE(((const struct comm *)a)->serial, ((const struct comm *)b)->serial);
}

static int by_id(const void *a, const void *b)
{
    return COMPARE(((const struct thread_state *)a)->id, ((const struct thread_state *)b)->id);
}

void referents_sort(struct referents *referents)
{
    list_sort(referents->scopes, by_index);
    list_sort(referents->comms, by_serial);
    list_each (comm, referents->comms)
        END_TEXT(comm->name);
}

#define FIND(list, key, compare) \
    ((list).count ? bsearch(key, (list).items, (list).count, sizeof *(list).items, compare) : NULL)

const struct scope *referents_scope(const struct referents *referents, uint32_t index)
{
    return index ? FIND(referents->scopes, &(struct scope){.index = index}, by_index) : NULL;
}

const struct comm *referents_comm(const struct referents *referents, uint32_t serial)
{
    return serial ? FIND(referents->comms, &(struct comm){.serial = serial}, by_serial) : NULL;
}

static int by_scope_and_depth(const void *left, const void *right)
{
    const struct scope_caller *a = left;
    const struct scope_caller *b = right;
    return a->scope != b->scope ? COMPARE(a->scope, b->scope) : COMPARE(a->depth, b->depth);
}

uint64_t rank_scope_caller(const struct rank_dump *rank, uint32_t index, size_t depth)
{
    struct scope_caller key = {.scope = index, .depth = (uint32_t)depth};
    const struct scope_caller *caller = FIND(rank->scope_callers, &key, by_scope_and_depth);
    return caller ? caller->pc : 0;
}

const struct thread_dump *rank_thread(const struct rank_dump *rank, uint32_t id)
{
    if (id < rank->threads.count && rank->threads.items[id].state.id == id)
        return &rank->threads.items[id];
    return FIND(rank->threads, &(struct thread_state){.id = id}, by_id);
}

static void add_threads(struct rank_dump *rank, const struct section *section)
{
    if (section->header.entry_size * 2U < sizeof(struct thread_state))
        return;
    list_reserve(rank->threads, section->count);
    for (size_t i = 0; i < section->count; i++) {
        list_add(rank->threads, {.rank = rank});
        struct thread_state *state = &list_last(rank->threads)->state;
        section_entry(section, i, state, sizeof *state);
        END_TEXT(state->name);
    }
}

static void settle_threads(struct reading *reading)
{
    struct rank_dump *rank = reading->rank;
    reading->has_threads = true;
    for (size_t i = 1; i < rank->threads.count; i++) {
        if (by_id(&rank->threads.items[i - 1], &rank->threads.items[i]) > 0) {
            list_sort(rank->threads, by_id);
            return;
        }
    }
}

static void add_to_thread(struct thread_dump *thread, const struct section *section)
{
    if (section->header.type == SECTION_CALLS &&
        section->header.first != thread->first_call + thread->calls.count) {
        thread->first_call = section->header.first; /* what came before a hole is dropped */
        thread->calls.count = 0;
    }
    switch (section->header.type) {
#define THREAD_LIST(name, number, type, field, sharing, code) \
    case SECTION_##name:                                      \
        APPEND(thread->field, section);                       \
        break;
#include "format/sections.def"
    default: /* the rank's, or from a later version */
        break;
    }
}

static void add_to_rank(struct rank_dump *rank, const struct section *section)
{
    if (section->header.type == SECTION_STRINGS && section->header.first != rank->strings.count)
        return; /* after a hole, offsets would lead to the wrong text */
    switch (section->header.type) {
#define RANK_VALUE(name, number, type, field, code)                  \
    case SECTION_##name:                                             \
        section_entry(section, 0, &rank->field, sizeof rank->field); \
        break;
#define RANK_LIST(name, number, type, field, sharing, code) \
    case SECTION_##name:                                    \
        APPEND(rank->field, section);                       \
        break;
#include "format/sections.def"
    default: /* a thread's, or from a later version */
        break;
    }
}

static void add_section(const struct section *section, void *context)
{
    struct reading *reading = context;
    struct rank_dump *rank = reading->rank;
    if (section->count == 0 || reading->has_end)
        return;
    if (rank->threads.count && !reading->has_threads && section->header.type != SECTION_THREADS)
        settle_threads(reading);
    if (section->header.type == SECTION_FRAMES || section->header.type == SECTION_END)
        reading->has_record |= !section->follows_damage;
    reading->has_process |= section->header.type == SECTION_PROCESS;
    reading->has_end |= section->header.type == SECTION_END;
    if (section->header.type == SECTION_THREADS && !reading->has_threads)
        add_threads(rank, section);
    add_to_rank(rank, section);
    const struct thread_dump *owner =
        reading->has_threads ? rank_thread(rank, section->header.owner) : NULL;
    if (owner)
        add_to_thread((struct thread_dump *)owner, section);
}

/* A type that is unknown is read, since it may be a damaged one that is needed. */
static bool is_needed_for_summary(const struct section_header *header)
{
    switch (header->type) {
#define ON_DEMAND(name, number) case SECTION_##name:
#include "format/sections.def"
        return false;
    default:
        return true;
    }
}

static bool is_needed_for_progress(const struct section_header *header)
{
    return header->type == SECTION_PROCESS || header->type == SECTION_THREADS ||
           header->type == SECTION_END;
}

static bool (*const filters[])(const struct section_header *) = {
    [EXTENT_SUMMARY] = is_needed_for_summary, [EXTENT_PROGRESS] = is_needed_for_progress};

struct rank_dump *rank_dump_read(FILE *file, const char *path, const char **problem)
{
    return rank_dump_read_part(file, path, EXTENT_FULL, problem);
}

struct rank_dump *rank_dump_load(const char *path)
{
    const char *problem;
    FILE *file = sections_open(path, &problem);
    if (!file)
        return NULL;
    struct rank_dump *rank = rank_dump_read(file, path, &problem);
    fclose(file);
    return rank;
}

struct rank_dump *rank_dump_read_part(FILE *file, const char *path, enum extent extent,
                                      const char **problem)
{
    struct rank_dump *rank = NEW(struct rank_dump);
    struct reading reading = {.rank = rank};
    rank->path = path;
    *problem = sections_each_wanted(file, filters[extent], add_section, &reading);
    if (!*problem && !reading.has_end)
        *problem = "the file is cut short";
    struct process *process = &rank->process;
    if (!reading.has_process || process->rank < 0 || process->rank >= MOST_RANKS ||
        process->size > MOST_RANKS) {
        *problem = *problem ? *problem : "it does not say which rank it is";
        return NULL;
    }
    rank->whole = !*problem;
    rank->record_is_damaged = !reading.has_record;
    settle_threads(&reading);
    END_TEXT(process->job);
    END_TEXT(process->host);
    END_TEXT(process->phase);
    END_TEXT(rank->cause.subject);
    END_TEXT(rank->cause.text);
    list_each (shortage, rank->shortages) {
        END_TEXT(shortage->open_name);
        END_TEXT(shortage->commonest_name);
    }
    list_each (bad, rank->bad_arguments)
        END_TEXT(bad->name);
    python_settle(rank);
    list_add(rank->strings, '\0');
    referents_sort(&rank->referents);
    return rank;
}

/* Where a library has taken the place of one that was unloaded, the address is the newer one's. */
const struct module *rank_module(const struct rank_dump *rank, uint64_t address)
{
    if (rank->is_relocated) {
        uint64_t slot = module_slot(address);
        const struct module *module =
            slot < rank->modules.count ? &rank->modules.items[slot] : NULL;
        return module && address < module->end ? module : NULL;
    }
    const struct module *found = NULL;
    list_each (module, rank->modules) {
        if (address < module->start || address >= module->end)
            continue;
        if (!module->unloaded)
            return module;
        found = module;
    }
    return found;
}

const char *rank_string(const struct rank_dump *rank, uint32_t offset)
{
    return offset < rank->strings.count ? rank->strings.items + offset : "";
}

double rank_seconds(const struct rank_dump *rank, double ticks)
{
    const struct instant *start = &rank->process.start;
    const struct instant *now = &rank->process.now;
    if (now->ticks <= start->ticks || now->monotonic_ns <= start->monotonic_ns ||
        !(ticks > -1e19 && ticks < 1e19))
        return 0;
    return ticks * (double)(now->monotonic_ns - start->monotonic_ns) /
           (double)(now->ticks - start->ticks) / 1e9;
}

double rank_seconds_since(const struct rank_dump *rank, uint64_t ticks)
{
    uint64_t now = rank->process.now.ticks;
    return now > ticks ? rank_seconds(rank, (double)(now - ticks)) : 0;
}

uint64_t rank_wall_time_before(const struct rank_dump *rank, double seconds)
{
    double before = seconds * 1e9;
    uint64_t now = rank->process.now.wall_ns;
    return before >= 0 && before < (double)now ? now - (uint64_t)before : 0;
}
