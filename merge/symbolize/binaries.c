#include "merge/symbolize/binaries.h"

#include <string.h>

#include "format/text.h"
#include "merge/symbolize/elf_files.h"
#include "merge/symbolize/packages.h"
#include "merge/symbolize/rebuilt.h"
#include "merge/symbolize/symbolize.h"
#include "merge/util/intern.h"
#include "merge/util/words.h"

/* What is known of each module of the ranks that have one layout. */
struct slot {
    enum library library;
    struct binary *binary; /* NULL until it is needed */
};

static struct {
    struct heap *heap;
    struct map layouts;
    uint64_t recent_layout;
    struct slot *recent_slots;
    struct map binaries;
    string_list notes;
    string_list without_lines;
    bool has_lost_program;
} cache;

struct heap *binaries_enter_heap(void)
{
    if (!cache.heap)
        cache.heap = heap_new();
    return heap_switch(cache.heap);
}

/* The pack's answers stand, unless they have no lines and the user has said where to look. */
static bool prefers_answers(const json_t *recalled)
{
    return recalled && (answers_have_lines(recalled) || !elf_files_have_hints());
}

static struct binary *recall_binary(struct binary *binary, const char *path,
                                    const struct module *module, const json_t *recalled)
{
    bool has_lines = answers_have_lines(recalled);
    binary->answers = (struct answers){recalled, answers_begin(path, module, has_lines)};
    if (binary->library == LIBRARY_PROGRAM && !has_lines && !binary->package)
        list_add(cache.without_lines, binary->name);
    return binary;
}

/* Only the program's own code gets lines: reading libc's would take most of the merge's time. */
static struct binary *open_binary(const char *path, const struct rank_dump *rank,
                                  const struct module *module)
{
    struct binary *binary = NEW(struct binary);
    binary->name = words_foreign(text_basename(path), SIZE_MAX);
    binary->library = module ? library_of_module(module, path) : library_of(path);
    binary->package = package_of_file(path);
    const json_t *recalled = module ? answers_recall(path, module) : NULL;
    if (prefers_answers(recalled))
        return recall_binary(binary, path, module, recalled);
    struct elf_file file = elf_file_find(path, rank, module);
    Dwfl_Module *elf = file.elf;
    if (!elf && recalled)
        return recall_binary(binary, path, module, recalled);
    if (!elf && path[0] == '/')
        list_add(cache.notes, words("%s %s, so its frames have no names or lines.",
                                    words_foreign(path, SIZE_MAX),
                                    file.found_another ? "has changed since the run"
                                                       : "is not there, or cannot be read"));
    cache.has_lost_program |= !elf && path[0] == '/' && binary->library == LIBRARY_PROGRAM;
    if (!elf)
        return binary;
    binary->elf = elf;
    binary->symbols = symbols_read(elf);
    time_t built = module ? (time_t)(module->file_mtime_ns / 1000000000) : 0;
    if (binary->library == LIBRARY_PROGRAM)
        binary->debug_info = debug_info_open(elf, built ? built : file.status.st_mtime);
    binary->answers.kept = answers_begin(path, module, binary->debug_info != NULL);
    if (binary->library != LIBRARY_PROGRAM || binary->debug_info || binary->package)
        return binary;
    list_add(cache.without_lines, binary->name);
    if (module)
        rebuilt_expect(module, elf);
    return binary;
}

static struct slot *slot_of(const struct rank_dump *rank, const struct module *module)
{
    if (rank->layout != cache.recent_layout) {
        struct heap *callers = binaries_enter_heap();
        void **known = map_place(&cache.layouts, rank->layout, rank->modules.count);
        if (!*known) {
            struct slot *slots = *known = allocate(rank->modules.count * sizeof *slots);
            list_each (each, rank->modules)
                slots++->library = library_of_module(each, rank_string(rank, each->path));
        }
        cache.recent_layout = rank->layout;
        cache.recent_slots = *known;
        heap_switch(callers);
    }
    return &cache.recent_slots[module - rank->modules.items];
}

static struct binary *find_binary(const struct rank_dump *rank, const struct module *module)
{
    const char *path = rank_string(rank, module->path);
    uint64_t version = intern_bytes(intern_number(module->file_size, module->file_mtime_ns),
                                    module->build_id, build_id_size(module));
    void **binary = map_place(&cache.binaries, intern_text(0, path), version);
    if (!*binary)
        *binary = open_binary(path, rank, module);
    return *binary;
}

struct binary *binary_of(const struct rank_dump *rank, const struct module *module)
{
    if (!rank->layout)
        return find_binary(rank, module);
    struct slot *slot = slot_of(rank, module);
    if (!slot->binary)
        slot->binary = find_binary(rank, module);
    return slot->binary;
}

struct binary *binary_at_path(const char *path)
{
    void **binary = map_place(&cache.binaries, intern_text(0, path), 0);
    if (!*binary)
        *binary = open_binary(path, NULL, NULL);
    return *binary;
}

enum library library_at(const struct rank_dump *rank, uint64_t address)
{
    const struct module *module = rank_module(rank, address);
    if (!module)
        return LIBRARY_PROGRAM;
    return rank->layout ? slot_of(rank, module)->library
                        : library_of_module(module, rank_string(rank, module->path));
}

bool symbolize_has_lost_program(void)
{
    return cache.has_lost_program;
}

string_list symbolize_notes(void)
{
    string_list notes = {0};
    list_each (note, cache.notes)
        list_add(notes, *note);
    if (cache.notes.count)
        list_add(notes, "If the files that ran are elsewhere now, say where with --binary-dir.");
    const char *names = NULL;
    for (size_t i = 0; i < cache.without_lines.count && i < 4; i++)
        names = words_join(names, ", ", i < 3 ? cache.without_lines.items[i] : "and others");
    if (names)
        list_add(notes,
                 words("No lines for %s: build with -g, or install the debug files.", names));
    return notes;
}

void binaries_forget(void)
{
    heap_free(cache.heap);
    memset(&cache, 0, sizeof cache);
}
