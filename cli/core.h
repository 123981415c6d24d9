/* What `hybrid vars` and `hybrid gdb` share: from the command line to one rank's core. */
#ifndef CLI_CORE_H
#define CLI_CORE_H

#include "cli/source.h"
#include "merge/vars/core_file.h"

/* These begin as SOURCE_FLAGS do, with one rank in place of a set. */
enum { FLAG_PROGRAM = SOURCE_FLAG_COUNT, CORE_FLAG_COUNT };
#define CORE_FLAGS                                                                                \
    {"event", "N", "which of the run's events; by default the fatal one, else the latest"},       \
        {"debug-dir", "DIR", "also look for debug files under DIR/.build-id"},                    \
        {"output", "FILE", "write to FILE", 'o'},                                                 \
        {"rank", "R", "this rank; by default the one that failed first among those with a core"}, \
    {                                                                                             \
        "program", "FILE", "a copy of the executable, if that has moved or was rebuilt"           \
    }

/* Ends the command if there is no core that can be used. */
const struct core_file *core_load(const struct invocation *invocation, const struct flag *flags);

/* From errno. */
_Noreturn void fail_without_gdb(void);

#endif
