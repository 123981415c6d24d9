#include "merge/evidence/course.h"

#include "merge/read/twins.h"

#define LEAST_SPAN 1.0
#define LEAST_CALLS 6
/* The monitor sees a pause as up to this much shorter than it was. */
#define PAUSE_ERROR 2.0
#define LONGER_PAUSE 1.25
#define LONG_WAIT_SHARE 0.25
#define LONG_WAIT_SECONDS 300.0
/* Of a change of pace: the part of the run on each side, the calls before it, and its factor. */
#define LEAST_SIDE 0.15
#define LEAST_CALLS_BEFORE 20
#define CHANGED 1.5
#define STEADY 1.25

enum { RANKS_TIMED = 256 };

static double mean_calls_at(const pace_list *paces, double second)
{
    double sum = 0;
    double count = 0;
    for (size_t i = 0; i < paces->count; i += paces->count / RANKS_TIMED + 1) {
        sum += pace_at(&paces->items[i], second).calls;
        count++;
    }
    return sum / count;
}

static bool differ_by(double a, double b, double factor)
{
    return a > factor * b || b > factor * a;
}

/* The turn is the sample at which two steady paces fit the run best. */
static struct tempo tempo_of(const pace_list *paces, double span, double pause)
{
    const struct rank_pace *clock = paces->items;
    double calls = mean_calls_at(paces, span);
    struct tempo tempo = {.overall = calls / span};
    double best_fit = -1;
    for (size_t i = 0; i < clock->sample_count; i++) {
        double turn = clock->samples[i].seconds;
        double shorter = turn < span - turn ? turn : span - turn;
        double earlier = mean_calls_at(paces, turn);
        if (shorter < LEAST_SIDE * span || shorter < 2 * pause || earlier > calls ||
            calls < LEAST_CALLS_BEFORE)
            continue;
        double before = earlier / turn;
        double after = (calls - earlier) / (span - turn);
        double fit = (before - after) * (before - after) * turn * (span - turn);
        if (fit <= best_fit)
            continue;
        best_fit = fit;
        tempo = (struct tempo){tempo.overall, before, after,
                               differ_by(before, after, CHANGED) ? turn : 0,
                               !differ_by(before, after, STEADY)};
    }
    return tempo;
}

static struct long_wait long_wait_in(const struct job *job, const pace_list *paces, double least)
{
    struct long_wait wait = {0};
    const struct rank_pace *latest = NULL;
    list_each (rank, *paces) {
        if (!rank->is_in_last_call || rank->quiet < least)
            continue;
        rank_set_add(&wait.ranks, rank->rank);
        latest = latest && latest->quiet <= rank->quiet ? latest : rank;
    }
    const struct rank_dump *dump = latest ? job_any_rank(job, latest->rank) : NULL;
    if (dump) {
        wait.thread = last_caller(dump);
        wait.seconds = latest->quiet;
    }
    return wait;
}

/* Between two samples, the waits of the stop would be spread over the time before it. */
static double last_sample_before(const struct rank_pace *rank, double second)
{
    double last = 0;
    for (size_t i = 0; i < rank->sample_count; i++) {
        double time = rank->samples[i].seconds;
        last = time <= second && time > last ? time : last;
    }
    return last;
}

struct course course_of(const struct job *job)
{
    struct course course = {job_paces(job), .seconds = LONGEST_RUN, .quiet = LONGEST_RUN};
    const pace_list *paces = &course.paces;
    double pause = LONGEST_RUN;
    list_each (rank, *paces) {
        if (!rank->is_known)
            return (struct course){0};
        course.seconds = bounded(rank->pace.last.seconds, course.seconds);
        course.quiet = bounded(rank->quiet, course.quiet);
        pause = bounded(rank->pace.longest_pause, pause);
    }
    double unusual = LONGER_PAUSE * pause + PAUSE_ERROR;
    course.quiet = bounded(course.quiet, course.seconds);
    course.has_stopped = course.quiet > unusual;
    course.pause = pause;
    double active = course.seconds - course.quiet;
    course.span = course.has_stopped ? last_sample_before(paces->items, active) : course.seconds;
    course.is_telling = course.span >= LEAST_SPAN &&
                        (course.has_stopped || active > course.quiet) &&
                        mean_calls_at(paces, course.span) >= LEAST_CALLS;
    if (!course.is_telling)
        return course;
    course.tempo = tempo_of(paces, course.span, pause);
    double least = bounded(LONG_WAIT_SHARE * course.seconds, LONG_WAIT_SECONDS);
    course.long_wait =
        long_wait_in(job, paces, course.has_stopped || least < unusual ? unusual : least);
    return course;
}
