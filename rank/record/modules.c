#include "rank/record/modules.h"

#include <elf.h>
#include <errno.h>
#include <link.h>
#include <string.h>
#include <sys/stat.h>

#include "format/text.h"
#include "rank/os/loader.h"
#include "rank/os/maps.h"
#include "rank/os/system.h"
#include "rank/record/module_exports.h"
#include "rank/record/record.h"

enum { MOST_SEGMENTS = 32, MOST_MODULES = 2048, REFRESH_PATIENCE_MS = 200 };

/* The loader is not asked, since a crashed thread may hold its locks: a module is a private
 * mapping that starts with an ELF header and has code. */
struct scan {
    bool seen[MOST_MODULES];
    struct module candidate;
    bool pending;
    char path[4096];
};

/* A bit for each 16 MiB that ever held a module, folded. Most addresses that are asked about are in
 * none, and so need no search. */
enum { ZONE_BITS = 24, ZONES = 1 << 12 };
static uint64_t zones[ZONES / 64];

static void mark_zones(const struct module *module)
{
    uint64_t first = module->start >> ZONE_BITS;
    for (uint64_t zone = first; zone <= module->end >> ZONE_BITS && zone < first + ZONES; zone++)
        STORE(zones[zone % ZONES / 64], zones[zone % ZONES / 64] | 1ULL << zone % 64);
}

static bool may_be_in_module(uintptr_t address)
{
    uint64_t zone = address >> ZONE_BITS;
    return LOAD(zones[zone % ZONES / 64]) >> zone % 64 & 1;
}

static uint32_t unloads_seen; /* as the last refresh began */

static struct module *entry(uint32_t index)
{
    return record_entry(record, TABLE_MODULES, index);
}

const char *module_path(const struct module *module)
{
    return record_entry(record, TABLE_STRINGS, module->path);
}

/* A refresh can come upon a library that is only half mapped, so this may take another try. */
static void learn_exports(struct module *module)
{
    if (LOAD(module->exports) != EXPORTS_UNREAD)
        return;
    int saved_errno = errno;
    bool name_tells = library_of(module_path(module)) != LIBRARY_PROGRAM;
    STORE(module->exports, name_tells ? EXPORTS_OTHER : module_read_exports(module));
    errno = saved_errno;
}

enum library module_library(const struct module *module)
{
    if (!module)
        return LIBRARY_PROGRAM;
    static uint8_t known[MOST_MODULES]; /* 1 + the answer */
    uint8_t *answer = &known[module - entry(0)];
    if (LOAD(*answer))
        return *answer - 1;
    learn_exports((struct module *)module);
    bool is_final = LOAD(module->exports) != EXPORTS_UNREAD;
    enum library library = library_of_module(module, module_path(module));
    if (is_final)
        STORE(*answer, library + 1);
    return library;
}

static void read_build_id(struct module *module, const Elf64_Phdr *notes)
{
    uintptr_t at = module->bias + notes->p_vaddr;
    uintptr_t end = at + notes->p_memsz;
    uintptr_t padding = notes->p_align == 8 ? 7 : 3;
    struct {
        Elf64_Nhdr header;
        char name[4];
    } note;
    while (at + sizeof note <= end && memory_read(&note, at, sizeof note)) {
        uintptr_t contents = (at + sizeof note.header + note.header.n_namesz + padding) & ~padding;
        size_t size = min_u64(note.header.n_descsz, BUILD_ID_SIZE);
        if (note.header.n_type == NT_GNU_BUILD_ID && memcmp(note.name, "GNU", 4) == 0 &&
            memory_read(module->build_id, contents, size))
            module->build_id_size = (uint8_t)size;
        at = (contents + note.header.n_descsz + padding) & ~padding;
    }
}

/* The kernel leaves the space before the loader's data free, and other libraries come to lie there.
 * With glibc 2.28 it is 2 MiB. So that the ranges stay apart, the loader's ends before it. */
static bool is_beyond_hole(const struct module *module, const Elf64_Phdr *segment)
{
    return module->start == _r_debug.r_ldbase && module->end && (segment->p_flags & PF_W) &&
           page_floor(module->bias + segment->p_vaddr) > page_ceiling(module->end) + PAGE_BYTES;
}

static bool read_headers(uintptr_t start, struct module *module)
{
    Elf64_Ehdr header;
    Elf64_Phdr segments[MOST_SEGMENTS];
    if (!memory_read(&header, start, sizeof header) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return false;
    size_t count = min_u64(header.e_phnum, MOST_SEGMENTS);
    if (!memory_read(segments, start + header.e_phoff, count * sizeof *segments))
        return false;
    *module = (struct module){.start = start};
    for (size_t i = 0; i < count; i++) {
        if (segments[i].p_type != PT_LOAD || is_beyond_hole(module, &segments[i]))
            continue;
        if (module->end == 0)
            module->bias = start - page_floor(segments[i].p_vaddr);
        module->end = module->bias + segments[i].p_vaddr + segments[i].p_memsz;
    }
    for (size_t i = 0; i < count; i++) {
        if (segments[i].p_type == PT_GNU_EH_FRAME)
            module->eh_frame_hdr = module->bias + segments[i].p_vaddr;
        else if (segments[i].p_type == PT_NOTE)
            read_build_id(module, &segments[i]);
    }
    return module->end > start;
}

static bool is_known(struct scan *scan, const struct mapping *mapping)
{
    for (uint32_t i = 0; i < record_used(record, TABLE_MODULES); i++) {
        if (entry(i)->start == mapping->start &&
            strcmp(module_path(entry(i)), mapping->path) == 0) {
            scan->seen[i] = true;
            learn_exports(entry(i));
            return true;
        }
    }
    return false;
}

static void note_libgomp(const struct module *module)
{
    char version[32];
    bool is_libgomp = module->exports == EXPORTS_GNU_OPENMP ||
                      text_starts(text_basename(module_path(module)), "libgomp");
    if (is_libgomp && module_newest_version(module, "GOMP_", version, sizeof version))
        record_add_provenance(PROVENANCE_GOMP, version);
}

static void add_candidate(struct scan *scan)
{
    struct module module = scan->candidate;
    struct stat status;
    if (module.build_id_size == 0 && stat(scan->path, &status) == 0) {
        module.file_size = (uint64_t)status.st_size;
        module.file_mtime_ns =
            (uint64_t)status.st_mtim.tv_sec * 1000000000 + (uint64_t)status.st_mtim.tv_nsec;
    }
    module.path = record_add_string(scan->path);
    int64_t index = module.path ? record_grow(TABLE_MODULES, 1) : -1;
    if (index < 0 || index >= MOST_MODULES) {
        record_note_gap(GAP_MODULES);
        return;
    }
    learn_exports(&module);
    note_libgomp(&module);
    mark_zones(&module);
    module.end = 0; /* readers take no lock, and find nothing in an empty range */
    *entry((uint32_t)index) = module;
    STORE(entry((uint32_t)index)->end, scan->candidate.end);
    scan->seen[index] = true;
}

static bool visit_mapping(const struct mapping *mapping, void *context)
{
    struct scan *scan = context;
    bool is_file = (mapping->path[0] == '/' && (!text_starts(mapping->path, "/dev/") ||
                                                text_starts(mapping->path, "/dev/shm/"))) ||
                   strcmp(mapping->path, "[vdso]") == 0;
    if (!is_file || mapping->shared)
        return true;
    /* In a small file, several segments can start in the first page. */
    bool continues = mapping->start < scan->candidate.end && strcmp(mapping->path, scan->path) == 0;
    if (mapping->offset == 0 && mapping->readable && !(continues && scan->pending)) {
        scan->pending = !is_known(scan, mapping) && read_headers(mapping->start, &scan->candidate);
        TEXT_FORMAT(scan->path, "%s", mapping->path);
        continues = true;
    }
    if (scan->pending && continues && mapping->executable) {
        add_candidate(scan);
        scan->pending = false;
    }
    return true;
}

void modules_refresh(void)
{
    static struct scan scan;
    static uint32_t busy;
    /* Whoever is at it may be the thread that crashed. */
    for (uint64_t deadline = now_ms() + REFRESH_PATIENCE_MS; SWAP(busy, true);)
        if (!futex_wait_until(&busy, true, deadline))
            return;
    int saved_errno = errno;
    memset(scan.seen, 0, sizeof scan.seen);
    scan.pending = false;
    uint32_t unloads = LOAD(modules_unloads);
    if (maps_each(visit_mapping, &scan))
        for (uint32_t i = 0; i < record_used(record, TABLE_MODULES); i++)
            entry(i)->unloaded = !scan.seen[i];
    STORE(unloads_seen, unloads);
    STORE(busy, false);
    futex_wake_all(&busy);
    errno = saved_errno;
}

void modules_follow(uint64_t library_bytes)
{
    static uint64_t seen;
    if (library_bytes && LOAD(seen) == library_bytes)
        return;
    modules_refresh();
    STORE(seen, library_bytes);
}

const struct module *module_at(uintptr_t address)
{
    uint32_t count = may_be_in_module(address) ? record_used(record, TABLE_MODULES) : 0;
    for (uint32_t i = 0; i < count; i++)
        if (address < LOAD(entry(i)->end) && address >= entry(i)->start && !entry(i)->unloaded)
            return entry(i);
    return NULL;
}

const struct module *module_search(uintptr_t address)
{
    const struct module *module = module_at(address);
    if (module && LOAD(unloads_seen) == LOAD(modules_unloads))
        return module;
    modules_refresh();
    return module_at(address);
}
