/* What `hybrid vars` and `hybrid gdb` share: from the command line to one rank's core. */
#ifndef CLI_CORE_H
#define CLI_CORE_H

#include "cli/source.h"
#include "merge/vars/core_file.h"

/* Ends the command if there is no core that can be used. */
const struct core_file *core_load(const struct invocation *invocation, const struct flag *flags);

/* From errno. */
_Noreturn void fail_without_gdb(void);

#endif
