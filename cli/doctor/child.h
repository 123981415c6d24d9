/* Finds and runs other commands. */
#ifndef CLI_DOCTOR_CHILD_H
#define CLI_DOCTOR_CHILD_H

#include "merge/util/memory.h"

/* As the shell would find it; NULL if it would not. */
const char *command_path(const char *name);

struct outcome {
    string_list lines; /* of its stdout and stderr */
    bool succeeded;
    bool timed_out;
    bool interrupted; /* we were asked to end, and have ended it */
};

/* `assignment` is NULL, or "NAME=value" for its environment. */
struct outcome child_run(string_list arguments, const char *assignment, unsigned seconds);

#endif
