/* Points in time, mostly as text. 0 is an unknown time, and gives NULL. */
#ifndef MERGE_UTIL_DATES_H
#define MERGE_UTIL_DATES_H

#include <time.h>

const char *date_words(time_t time);        /* "2026-03-01 14:05:09 CET", in the reader's zone */
const char *date_rfc3339(time_t time);      /* "2026-03-01T13:05:09Z" */
time_t date_from_rfc3339(const char *text); /* accepts NULL */

/* From then until now: "41 min", "3 days". */
const char *age_words(time_t then);

/* From an arbitrary start, for time limits. */
double monotonic_seconds(void);

#endif
