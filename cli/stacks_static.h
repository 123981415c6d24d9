/* `hybrid stacks --static`. */
#ifndef CLI_STACKS_STATIC_H
#define CLI_STACKS_STATIC_H

#include <stdio.h>

/* `format` is "text", "json" or "csv". Returns the command's exit status. */
int stacks_static(const char *path, const char *format, FILE *out);

#endif
