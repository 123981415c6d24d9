/* Finds and opens the file that ran as a module, wherever it is now. Call these in the heap of
 * binaries.h. */
#ifndef MERGE_SYMBOLIZE_ELF_FILES_H
#define MERGE_SYMBOLIZE_ELF_FILES_H

#include <elfutils/libdwfl.h>
#include <sys/stat.h>

#include "merge/read/rank_dump.h"

struct elf_file {
    Dwfl_Module *elf; /* NULL if it was not found */
    struct stat status;
    bool found_another; /* in its place */
};

/* Without a `module`, whatever is at that path. */
struct elf_file elf_file_find(const char *path, const struct rank_dump *rank,
                              const struct module *module);
bool elf_file_is_of(const struct module *module, const char *path);

/* Whether the user has said where else to look. */
bool elf_files_have_hints(void);
void elf_files_close(void);

static inline size_t build_id_size(const struct module *module)
{
    return module->build_id_size < BUILD_ID_SIZE ? module->build_id_size : BUILD_ID_SIZE;
}

#endif
