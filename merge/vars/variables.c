#include "merge/vars/variables.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "format/text.h"
#include "merge/link/threads.h"
#include "merge/link/trace.h"
#include "merge/symbolize/names.h"
#include "merge/symbolize/symbolize.h"
#include "merge/util/intern.h"
#include "merge/util/map.h"
#include "merge/util/words.h"
#include "merge/vars/sharing.h"
#include "merge/vars/value.h"

enum { DEEPEST_FRAME = 255 };

struct seen_thread {
    const struct thread_dump *dump;
    int id;                           /* gdb's */
    LIST(struct source_frame) frames; /* the program's own that have debug information */
};

struct inspection {
    struct gdb *gdb;
    const struct core_file *core;
    LIST(struct seen_thread) threads;
    bool has_debug_info;
};

static int number_at(const json_t *object, const char *key)
{
    return (int)strtol(gdb_text(object, key), NULL, 10);
}

static bool is_fortran_file(const char *file)
{
    const char *dot = strrchr(text_basename(file), '.');
    return dot && tolower((unsigned char)dot[1]) == 'f';
}

/* gdb names a body in a Fortran module "procedure::__module_MOD_procedure._omp_fn.0". */
static const char *function_name(const char *given)
{
    const char *symbol = strstr(given, "_MOD_") ? strstr(given, "::__") : NULL;
    return symbol ? name_demangle(symbol + strlen("::")) : given;
}

/* gdb lists a frame once for each function that is inlined into it, and `depth` counts those. */
static const struct place *place_of(const struct seen_thread *thread, uint64_t pc, bool is_top,
                                    size_t depth)
{
    struct frame frame = {.pc = pc, .interrupted = is_top};
    list_each (dumped, thread->dump->frames)
        frame.interrupted |= dumped->pc == pc && dumped->interrupted;
    const struct place *innermost = symbolize_frame(thread->dump->rank, &frame);
    const struct place *place = innermost;
    while (depth--)
        place = place->caller ? place->caller : innermost;
    return place;
}

static bool is_same_spot(const struct place *a, const struct place *b)
{
    return a->module == b->module && a->offset == b->offset && a->function == b->function;
}

/* So that a frame reads as in the report, which also mends the lines that gfortran has lost. */
static void name_as_reported(struct seen_thread *thread)
{
    struct trace trace = trace_of(thread->dump, VIEW_USER);
    const struct place *top = trace.frames.count ? trace_top(&trace) : NULL;
    list_each (frame, thread->frames) {
        list_each (shown, trace.frames)
            if (is_same_spot(shown->place, frame->place))
                frame->place = shown->place;
        if (frame->place->function && frame->place->line) {
            frame->function = frame->place->function;
            frame->file = frame->place->file;
            frame->line = frame->place->line;
        }
        frame->is_reported = top && is_same_spot(top, frame->place);
        top = frame->is_reported ? NULL : top;
    }
}

/* The index of the frame that a report names; failing that, of the author's innermost. */
static size_t first_of_author(const struct seen_thread *thread)
{
    list_each (frame, thread->frames)
        if (frame->is_reported)
            return (size_t)(frame - thread->frames.items);
    list_each (frame, thread->frames)
        if (place_is_authors(frame->place))
            return (size_t)(frame - thread->frames.items);
    return 0;
}

static struct source_frame *author_frame(const struct seen_thread *thread)
{
    return thread->frames.count ? &thread->frames.items[first_of_author(thread)] : NULL;
}

/* Beyond a library that is not the one that ran, gdb's frames are guesses. */
static void read_frames(struct inspection *inspection, struct seen_thread *thread)
{
    struct gdb_answer answer =
        gdb_ask(inspection->gdb, "-stack-list-frames --thread %d 0 %d", thread->id, DEEPEST_FRAME);
    const json_t *stack = json_object_get(answer.results, "stack");
    uint64_t previous_pc = 0;
    for (size_t i = 0, depth = 0; i < json_array_size(stack); i++) {
        const json_t *entry = json_array_get(stack, i);
        struct source_frame frame = {.level = number_at(entry, "level"),
                                     .pc = strtoull(gdb_text(entry, "addr"), NULL, 16),
                                     .function = function_name(gdb_text(entry, "func")),
                                     .file = gdb_text(entry, "file"),
                                     .line = number_at(entry, "line")};
        frame.is_fortran = is_fortran_file(frame.file);
        if (core_file_distrusts(inspection->core, frame.pc))
            break;
        depth = frame.pc == previous_pc ? depth + 1 : 0;
        previous_pc = frame.pc;
        if (!*frame.file || library_at(thread->dump->rank, frame.pc) != LIBRARY_PROGRAM)
            continue;
        frame.place = place_of(thread, frame.pc, depth == i, depth);
        list_add(thread->frames, frame);
    }
    name_as_reported(thread);
    inspection->has_debug_info |= thread->frames.count > 0;
}

static int gdb_id_of(const json_t *threads, int tid)
{
    for (size_t i = 0; i < json_array_size(threads); i++) {
        const json_t *thread = json_array_get(threads, i);
        const char *lwp = strstr(gdb_text(thread, "target-id"), "LWP ");
        if (lwp && strtol(lwp + strlen("LWP "), NULL, 10) == tid)
            return number_at(thread, "id");
    }
    return 0;
}

struct inspection *inspection_start(struct gdb *gdb, const struct core_file *core)
{
    struct inspection *inspection = NEW(struct inspection);
    *inspection = (struct inspection){.gdb = gdb, .core = core};
    value_prepare(gdb);
    const json_t *threads = json_object_get(gdb_ask(gdb, "-thread-info").results, "threads");
    list_each (thread, core->rank->threads) {
        int id = thread->state.life == THREAD_ALIVE ? gdb_id_of(threads, thread->state.tid) : 0;
        if (id)
            list_add(inspection->threads, {.dump = thread, .id = id});
    }
    list_each (thread, inspection->threads)
        read_frames(inspection, thread);
    return inspection;
}

static struct viewpoint view_from(const struct inspection *inspection,
                                  const struct seen_thread *thread,
                                  const struct source_frame *frame)
{
    return (struct viewpoint){inspection->gdb, thread->id, frame ? frame->level : 0,
                              frame && frame->is_fortran ? "fortran" : NULL};
}

static local_list locals_of(struct viewpoint viewpoint, struct source_frame *frame)
{
    if (frame->is_listed)
        return frame->locals;
    frame->is_listed = true;
    struct gdb_answer answer =
        gdb_ask(viewpoint.gdb, "-stack-list-variables --thread %d --frame %d --no-values",
                viewpoint.thread, viewpoint.level);
    const json_t *variables = json_object_get(answer.results, "variables");
    struct map known = {0};
    for (size_t i = 0; i < json_array_size(variables); i++) {
        const json_t *variable = json_array_get(variables, i);
        struct local local = {gdb_text(variable, "name"), *gdb_text(variable, "arg") != '\0'};
        /* Those that the compiler made up have no name that a program could use. */
        if (!strpbrk(local.name, ".@") && map_add_key(&known, intern_text(0, local.name), 0))
            list_add(frame->locals, local);
    }
    return frame->locals;
}

/* As the frame spells it, or NULL. */
static const char *local_called(struct viewpoint viewpoint, struct source_frame *frame,
                                const char *name)
{
    local_list locals = locals_of(viewpoint, frame);
    list_each (local, locals)
        if ((frame->is_fortran ? strcasecmp : strcmp)(local->name, name) == 0)
            return local->name;
    return NULL;
}

/* libc's own variables, and its functions, have names such as `index` and `step`. */
static enum storage storage_in_program(const struct inspection *inspection,
                                       struct viewpoint viewpoint, const char *name)
{
    uint64_t address;
    enum storage storage = value_storage(viewpoint, name, &address);
    return storage == STORAGE_STATIC &&
                   library_at(inspection->core->rank, address) != LIBRARY_PROGRAM
               ? STORAGE_OTHER
               : storage;
}

static struct seen_variable sight(const struct inspection *inspection,
                                  const struct seen_thread *thread,
                                  const struct source_frame *frame, struct viewpoint viewpoint,
                                  const struct variable_name *name, const char *root)
{
    struct seen_variable sighting = {.name = name->typed, .thread = thread->dump, .frame = frame};
    value_read(viewpoint, name, root, &sighting);
    if (core_file_distrusts(inspection->core, sighting.address)) {
        sighting.state = VALUE_UNREADABLE;
        sighting.value = "its library is not the one that ran";
    }
    return sighting;
}

static const struct seen_thread *seen_as(const struct inspection *inspection, uint32_t id)
{
    list_each (thread, inspection->threads)
        if (thread->dump->state.id == id)
            return thread;
    return NULL;
}

static enum sameness sameness_to_openers(const struct inspection *inspection,
                                         const struct seen_variable *sighting,
                                         const struct variable_name *name)
{
    const struct scope *team = thread_team(sighting->thread);
    if (!team || !strstr(sighting->frame->function, "._omp_fn."))
        return SAMENESS_NONE;
    const struct seen_thread *opener = seen_as(inspection, team->creator);
    for (size_t i = 0; opener && i < opener->frames.count; i++) {
        struct source_frame *frame = &opener->frames.items[i];
        if (frame->pc != team->site)
            continue;
        struct viewpoint viewpoint = view_from(inspection, opener, frame);
        const char *root = local_called(viewpoint, frame, name->root);
        /* After a tail call, this is not the function that has the directive. */
        if (!root)
            return strstr(sighting->frame->function, frame->function) ? SAMENESS_NONE
                                                                      : SAMENESS_UNKNOWN;
        struct seen_variable original = sight(inspection, opener, frame, viewpoint, name, root);
        if (original.state != VALUE_KNOWN || sighting->state != VALUE_KNOWN)
            return SAMENESS_UNKNOWN;
        return strcmp(original.value, sighting->value) == 0 ? SAMENESS_FULL : SAMENESS_NONE;
    }
    return SAMENESS_UNKNOWN;
}

/* The frames inside the author's, such as those of <vector>, come last. In a recursion, the frames
 * further out have nothing that the first one lacked. */
static void look_in_frames(const struct inspection *inspection, const struct seen_thread *thread,
                           const struct variable_name *name, sighting_list *found)
{
    struct map tried = {0};
    size_t first = first_of_author(thread);
    for (size_t i = 0; i < thread->frames.count; i++) {
        struct source_frame *frame = &thread->frames.items[(first + i) % thread->frames.count];
        void **before = map_place(&tried, frame->pc, intern_text(0, frame->function));
        if (*before)
            continue;
        *before = frame;
        struct viewpoint viewpoint = view_from(inspection, thread, frame);
        const char *local = local_called(viewpoint, frame, name->root);
        enum storage storage =
            local ? STORAGE_OTHER : storage_in_program(inspection, viewpoint, name->root);
        if (!local && storage == STORAGE_OTHER)
            continue;
        struct seen_variable sighting =
            sight(inspection, thread, frame, viewpoint, name, local ? local : name->root);
        sighting.is_local = local || storage == STORAGE_MEMBER;
        if (local)
            sighting.to_openers = sameness_to_openers(inspection, &sighting, name);
        list_add(*found, sighting);
        return;
    }
}

/* gdb does not see a Fortran module's variables from every procedure that does. */
static string_list qualified_names(struct gdb *gdb, const char *name)
{
    char *lower = words("%s", name);
    for (char *letter = lower; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    string_list names = {0};
    /* Until this makes it read the file, gdb knows the variable only without its module. */
    gdb_ask(gdb, "-symbol-info-variables --name ^%s$", lower);
    for (int pass = 0; pass < 2 && names.count == 0; pass++) {
        const json_t *results =
            gdb_ask(gdb, "-symbol-info-variables --name ::%s$", pass ? lower : name).results;
        const json_t *files = json_object_get(json_object_get(results, "symbols"), "debug");
        for (size_t i = 0; i < json_array_size(files); i++) {
            const json_t *symbols = json_object_get(json_array_get(files, i), "symbols");
            for (size_t j = 0; j < json_array_size(symbols); j++) {
                struct variable_name parsed;
                bool is_new =
                    variable_name_parse(&parsed, gdb_text(json_array_get(symbols, j), "name"));
                list_each (known, names)
                    is_new = is_new && strcmp(*known, parsed.root) != 0;
                if (is_new)
                    list_add(names, parsed.root);
            }
        }
    }
    return names;
}

static bool has_sighting(const sighting_list *found, const struct seen_thread *thread)
{
    list_each (sighting, *found)
        if (sighting->thread == thread->dump)
            return true;
    return false;
}

/* An idle worker has no frame of the program's, and still has its threadprivate variables. */
static void look_from_outside(const struct inspection *inspection, const struct variable_name *name,
                              const char *root, bool only_idle, sighting_list *found)
{
    const char *language = strstr(root, "::") ? "c++" : NULL;
    list_each (thread, inspection->threads)
        list_each (frame, thread->frames)
            language = frame->is_fortran && language ? "fortran" : language;
    list_each (thread, inspection->threads) {
        const struct source_frame *frame = author_frame(thread);
        if (has_sighting(found, thread) || (frame ? only_idle : thread_number(thread->dump) < 0))
            continue;
        struct viewpoint viewpoint = view_from(inspection, thread, frame);
        viewpoint.language = language;
        enum storage storage = storage_in_program(inspection, viewpoint, root);
        if (storage == STORAGE_THREAD || (storage == STORAGE_STATIC && frame))
            list_add(*found, sight(inspection, thread, frame, viewpoint, name, root));
    }
}

static int by_thread(const void *a, const void *b)
{
    return COMPARE(((const struct seen_variable *)a)->thread->state.id,
                   ((const struct seen_variable *)b)->thread->state.id);
}

static const char *why_unseen(const struct inspection *inspection, const char *name,
                              string_list candidates)
{
    const char *all = NULL;
    list_each (candidate, candidates)
        all = words_join(all, ", ", *candidate);
    if (candidates.count > 1)
        return words("there are several variables %s; name one of %s", name, all);
    return words("no thread has a variable %s in reach%s", name,
                 inspection->has_debug_info ? "" : ": build the program with -g");
}

sighting_list variables_named(struct inspection *inspection, const struct variable_name *name,
                              const char **problem)
{
    sighting_list found = {0};
    list_each (thread, inspection->threads)
        look_in_frames(inspection, thread, name, &found);
    bool is_global = found.count == 0;
    list_each (sighting, found)
        is_global |= !sighting->is_local;
    if (is_global)
        look_from_outside(inspection, name, name->root, found.count > 0, &found);
    string_list candidates = {0};
    if (is_global && (found.count == 0 || strstr(name->root, "::") == NULL))
        candidates = qualified_names(inspection->gdb, name->root);
    if (candidates.count == 1)
        look_from_outside(inspection, name, candidates.items[0], false, &found);
    *problem = found.count ? NULL : why_unseen(inspection, name->root, candidates);
    list_sort(found, by_thread);
    sharing_judge(&found);
    return found;
}

sighting_list variables_local(struct inspection *inspection, const struct thread_dump *dump,
                              const char **problem)
{
    sighting_list locals = {0};
    const struct seen_thread *thread = seen_as(inspection, dump->state.id);
    if (!thread || thread->frames.count == 0) {
        *problem =
            words("%s has no frame in the program%s", thread_label(dump),
                  inspection->has_debug_info ? "" : " with debug information: build with -g");
        return locals;
    }
    struct source_frame *frame = author_frame(thread);
    local_list names = locals_of(view_from(inspection, thread, frame), frame);
    list_each (local, names) {
        struct variable_name name;
        if (!variable_name_parse(&name, local->name) || strcmp(name.root, local->name) != 0)
            continue;
        sighting_list alike = {0};
        list_each (other, inspection->threads)
            if (other == thread || (other->frames.count && thread_team(other->dump) &&
                                    strcmp(author_frame(other)->function, frame->function) == 0))
                look_in_frames(inspection, other, &name, &alike);
        sharing_judge(&alike);
        list_each (sighting, alike)
            if (sighting->thread == dump)
                list_add(locals, *sighting);
    }
    *problem = locals.count ? NULL
                            : words("%s, where %s is, has no variables", frame->function,
                                    thread_label(dump));
    return locals;
}

/* Where the frames of the thread that opened a region go on outside it. */
static size_t first_outside(const struct seen_thread *opener, const struct scope *team)
{
    size_t first = 0;
    while (first < opener->frames.count && opener->frames.items[first].pc != team->site)
        first++;
    return first;
}

vantage_list inspection_path(const struct inspection *inspection, const struct thread_dump *dump)
{
    vantage_list path = {0};
    const struct seen_thread *thread = seen_as(inspection, dump->state.id);
    size_t first = thread ? first_of_author(thread) : 0;
    const struct scope *team = thread_team(dump);
    for (size_t step = 0; thread && step < inspection->threads.count; step++) {
        for (size_t i = first; i < thread->frames.count; i++)
            if (place_is_authors(thread->frames.items[i].place))
                list_add(path, {inspection, thread, &thread->frames.items[i]});
        for (size_t level = 0; team && team->creator == thread->dump->state.id; level++)
            team = level < LONGEST_ANCESTRY ? rank_scope(dump->rank, team->team) : NULL;
        thread = team ? seen_as(inspection, team->creator) : NULL;
        first = thread ? first_outside(thread, team) : 0;
    }
    return path;
}

static struct viewpoint view_of(struct vantage vantage)
{
    return view_from(vantage.inspection, vantage.thread, vantage.frame);
}

local_list vantage_locals(struct vantage vantage)
{
    return locals_of(view_of(vantage), vantage.frame);
}

const char *vantage_find(struct vantage vantage, const char *root)
{
    const char *local = local_called(view_of(vantage), vantage.frame, root);
    if (local || storage_in_program(vantage.inspection, view_of(vantage), root) == STORAGE_OTHER)
        return local;
    return vantage.frame->is_fortran ? value_full_name(view_of(vantage), root) : root;
}

const char *vantage_type(struct vantage vantage, const struct variable_name *name, const char *root)
{
    return value_type(view_of(vantage), name, root);
}

struct seen_variable vantage_read(struct vantage vantage, const struct variable_name *name,
                                  const char *root)
{
    return sight(vantage.inspection, vantage.thread, vantage.frame, view_of(vantage), name, root);
}
