/* A place in the program. Text is valid UTF-8, and NULL where unknown. */
#ifndef MERGE_SYMBOLIZE_PLACE_H
#define MERGE_SYMBOLIZE_PLACE_H

#include "format/libraries.h"
#include "merge/util/memory.h"

struct place {
    const char *function;
    const char *file;
    int line; /* 0 where unknown */
    const char *module;
    uint64_t offset;
    uint64_t entry;   /* the offset at which its machine code starts; 0 if unknown or inlined */
    const char *near; /* the exported name before it, where the function itself has none */
    enum library library;
    bool exported;
    bool inlined;
    const struct place *caller; /* the function that it is inlined into */
    const char *source_path;    /* the file's name as it is, if it may still match the binary */
    const char *package;        /* "HDF5", if it is in a well-known library */
    bool is_in_called_library;  /* in a trace: see link/library_calls.h */
    bool is_fortran;
    bool is_python;
    const char *line_doubt; /* "or 27", "or later"; NULL if the line is certain */
};

typedef LIST(const struct place *) place_list;

/* "halo.c:10" or "halo.f90:25 or 27", or else "app+0x1234". */
const char *place_where(const struct place *place);
/* The function without its parameters; or the nearest name, marked as such; or "??". */
const char *place_name(const struct place *place);
/* The function that it is inlined into at last; else itself. */
const struct place *place_outermost(const struct place *place);
/* Whether the compiler made this function from the body of a region or task. */
bool place_is_outlined(const struct place *place);
/* Whether it is the program's own code, and not from a header such as <vector>. */
bool place_is_authors(const struct place *place);
/* The same only for places that a reader would not tell apart; 0 for NULL. */
uint64_t place_id(const struct place *place);

/* The text of its line, trimmed; NULL if the file is not at hand. */
const char *place_source(const struct place *place);

#endif
