/* The largest fixed frames, which is all that can be told without a call graph. */
#ifndef MERGE_STATIC_FRAMES_H
#define MERGE_STATIC_FRAMES_H

#include "merge/static/program.h"

struct largest_frames {
    function_list functions; /* the largest first */
    size_t unmeasured;       /* functions that keep a frame pointer, whose tables give no size */
};

struct largest_frames frames_of_program(const struct program *program);

/* From an executable's or a library's unwind tables. Returns NULL, or what is wrong. */
const char *frames_of_elf(const char *path, struct largest_frames *frames);

#endif
