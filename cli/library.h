/* Where this command and its library are. */
#ifndef CLI_LIBRARY_H
#define CLI_LIBRARY_H

#define LIBRARY "libhybrid.so"

const char *own_path(void); /* "" if unknown */

/* NULL if it cannot be preloaded, and *problem says why and what to do. */
const char *find_library(const char **problem);

#endif
