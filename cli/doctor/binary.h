/* What can be told of an executable or a library without running it. */
#ifndef CLI_DOCTOR_BINARY_H
#define CLI_DOCTOR_BINARY_H

#include <elfutils/libdwfl.h>

#include "merge/util/memory.h"

struct binary {
    const char *path;
    Dwfl_Module *module;
    Elf *elf;
};

typedef LIST(const struct binary *) binary_list;

/* NULL unless it is an ELF file. It stays open. */
const struct binary *binary_open(const char *path);

/* The loader that it asks for; NULL if none. */
const char *binary_loader(const struct binary *binary);
bool binary_needs_libraries(const struct binary *binary);

/* Whether it has that symbol for other modules to find; and whether it has it at all. */
bool binary_exports(const struct binary *binary, const char *name);
bool binary_defines(const struct binary *binary, const char *name);
bool binary_contains(const struct binary *binary, const char *text);

#endif
