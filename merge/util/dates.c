#include "merge/util/dates.h"

#include "merge/util/words.h"

enum { DATE_SIZE = 64, DAY_SECONDS = 86400 };

static const char *formatted(const struct tm *fields, bool is_for_people)
{
    char *text = allocate(DATE_SIZE);
    if (fields)
        strftime(text, DATE_SIZE, is_for_people ? "%F %T %Z" : "%FT%TZ", fields);
    return fields ? text : NULL;
}

const char *date_words(time_t time)
{
    struct tm fields;
    return formatted(time ? localtime_r(&time, &fields) : NULL, true);
}

const char *date_rfc3339(time_t time)
{
    struct tm fields;
    return formatted(time ? gmtime_r(&time, &fields) : NULL, false);
}

time_t date_from_rfc3339(const char *text)
{
    struct tm fields = {0};
    if (!text || !strptime(text, "%Y-%m-%dT%T%z", &fields))
        return 0;
    long offset = fields.tm_gmtoff;
    return timegm(&fields) - offset;
}

const char *age_words(time_t then)
{
    time_t seconds = time(NULL) - then;
    return seconds < 2L * DAY_SECONDS ? words_duration((double)seconds)
                                      : words_count((uint64_t)seconds / DAY_SECONDS, "day");
}

double monotonic_seconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}
