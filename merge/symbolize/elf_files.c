#include "merge/symbolize/elf_files.h"

#include <string.h>

#include "format/text.h"
#include "merge/symbolize/kept.h"
#include "merge/symbolize/moved.h"
#include "merge/symbolize/rebuilt.h"
#include "merge/symbolize/symbolize.h"
#include "merge/util/words.h"

static struct {
    LIST(Dwfl *) sessions;
    string_list debug_folders;
    char *search_path;
} files;

static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_standard_find_debuginfo,
                                         .section_address = dwfl_offline_section_address,
                                         .debuginfo_path = &files.search_path};

void symbolize_add_debug_folder(const char *folder)
{
    list_add(files.debug_folders, folder);
    files.search_path =
        words("%s:%s", files.search_path ? files.search_path : ":.debug:/usr/lib/debug", folder);
}

static Dwfl_Module *open_elf(const char *path, struct stat *status)
{
    Dwfl *session =
        stat(path, status) == 0 && S_ISREG(status->st_mode) ? dwfl_begin(&callbacks) : NULL;
    if (!session)
        return NULL;
    Dwfl_Module *elf = dwfl_report_elf(session, text_basename(path), path, -1, 0, true);
    dwfl_report_end(session, NULL, NULL);
    if (elf)
        list_add(files.sessions, session);
    else
        dwfl_end(session);
    return elf;
}

static bool is_the_one_that_ran(Dwfl_Module *elf, const struct stat *status,
                                const struct module *module)
{
    const unsigned char *id;
    GElf_Addr address;
    size_t size = build_id_size(module);
    if (rebuilt_has_same_code(module, elf))
        return true;
    if (size)
        return dwfl_module_build_id(elf, &id, &address) >= (int)size &&
               memcmp(id, module->build_id, size) == 0;
    return (uint64_t)status->st_size == module->file_size &&
           (uint64_t)status->st_mtime == module->file_mtime_ns / 1000000000;
}

bool elf_file_is_of(const struct module *module, const char *path)
{
    struct stat status;
    size_t sessions = files.sessions.count;
    Dwfl_Module *elf = open_elf(path, &status);
    bool is_it = elf && is_the_one_that_ran(elf, &status, module);
    if (files.sessions.count > sessions)
        dwfl_end(files.sessions.items[--files.sessions.count]);
    return is_it;
}

/* A copy has another time, so one that has no build id is taken on the user's word and its size. */
static Dwfl_Module *open_moved(const struct rank_dump *rank, const struct module *module,
                               struct stat *status, bool *found_another)
{
    string_list candidates = binaries_elsewhere(rank, module);
    list_each (candidate, candidates) {
        Dwfl_Module *elf = open_elf(*candidate, status);
        if (elf && (build_id_size(module) ? is_the_one_that_ran(elf, status, module)
                                          : (uint64_t)status->st_size == module->file_size))
            return elf;
        *found_another |= elf != NULL;
    }
    return NULL;
}

/* The debug file alone has names and lines, if the binary is gone or was rebuilt. */
static Dwfl_Module *open_by_build_id(const struct module *module, struct stat *status)
{
    const char *name = "";
    for (size_t i = 0; i < build_id_size(module); i++)
        name = words("%s%02x%s", name, module->build_id[i], i == 0 ? "/" : "");
    for (size_t i = 0; *name && i <= files.debug_folders.count; i++) {
        const char *folder =
            i < files.debug_folders.count ? files.debug_folders.items[i] : "/usr/lib/debug";
        Dwfl_Module *elf = open_elf(words("%s/.build-id/%s.debug", folder, name), status);
        if (elf && is_the_one_that_ran(elf, status, module))
            return elf;
    }
    return NULL;
}

struct elf_file elf_file_find(const char *path, const struct rank_dump *rank,
                              const struct module *module)
{
    struct elf_file file = {0};
    file.elf = open_elf(path, &file.status);
    file.found_another = file.elf != NULL;
    if (module && (!file.elf || !is_the_one_that_ran(file.elf, &file.status, module))) {
        file.elf = open_moved(rank, module, &file.status, &file.found_another);
        file.elf = file.elf ? file.elf : open_by_build_id(module, &file.status);
    }
    return file;
}

bool elf_files_have_hints(void)
{
    return moved_binary_folders().count || files.debug_folders.count;
}

size_t symbolize_open_files(void)
{
    return files.sessions.count;
}

void elf_files_close(void)
{
    list_each (session, files.sessions)
        dwfl_end(*session);
    memset(&files, 0, sizeof files);
}
