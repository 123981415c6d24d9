/* A write to a pipe returns early if its thread is stopped. While the thread runs, or waits for a
 * processor, nothing tells that it is in one.
 *
 * So we write the rest ourselves before we let it go. To have it repeat the call would leave it
 * with a wrong count if we were killed meanwhile. */
#ifndef CLI_ATTACH_SHORT_WRITE_H
#define CLI_ATTACH_SHORT_WRITE_H

#include <stdint.h>

/* A system call that has returned, in a thread that is stopped. */
struct returned_call {
    int tid;
    long number;
    uint64_t arguments[3];
    int64_t result;
};

/* Does nothing unless it is such a write. `store_result` hears of each step. */
void short_write_complete(struct returned_call call,
                          void (*store_result)(const struct returned_call *call));

#endif
