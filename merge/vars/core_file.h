/* A rank's small core, and the binaries that go with it. Every byte of the file is untrusted. */
#ifndef MERGE_VARS_CORE_FILE_H
#define MERGE_VARS_CORE_FILE_H

#include "format/core.h"
#include "merge/read/rank_dump.h"

typedef LIST(struct core_range) range_list;

struct core_file {
    const struct rank_dump *rank;
    const char *path;
    const char *program;
    string_list libraries;                  /* where they are now */
    range_list left_out;                    /* of the modules' writable data */
    LIST(const struct module *) unreliable; /* libraries that are gone, or have changed */
};

/* Where the rank's core would be; NULL if it is not there. */
const char *core_path_of(const struct rank_dump *rank);

/* NULL if the core is damaged, or the executable that ran is not at hand; *problem says which. */
struct core_file *core_file_open(const struct rank_dump *rank, const char **problem);

bool core_file_distrusts(const struct core_file *core, uint64_t address);

#endif
