/* A rank that starts us sets our alarm to the end of its patience. */
#ifndef CLI_TIME_LIMIT_H
#define CLI_TIME_LIMIT_H

/* INFINITY if there is no limit. */
double time_limit_seconds_left(void);
/* For a caller that keeps to it by itself. */
void time_limit_lift(void);

#endif
