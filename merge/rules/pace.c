/* The rules that judge a job by its whole run: who held it up, and whether it still moved. */
#include "merge/rules/pace.h"

#include "format/calls.h"
#include "merge/link/activity.h"
#include "merge/read/shelf.h"
#include "merge/read/twins.h"
#include "merge/symbolize/mpi_site.h"
#include "merge/util/words.h"

/* A stop that is longer than this is the news, whatever came before. */
#define BRIEF_STOP_SECONDS 30.0
/* For so long after a rank's last MPI call, its monitor may not yet count it as quiet. */
#define MONITOR_LAG_SECONDS 3.0
#define SAME_SHARE 0.02

enum { HOSTS_NAMED = 8, LEAST_RATE_SHOWN = 10, LEAST_REPEATS = 3 };

bool course_decides(const struct evidence *evidence)
{
    const struct course *course = evidence_course(evidence);
    if (!course->is_telling || has_lasting_deadlock(evidence))
        return false;
    const struct laggards *laggards = evidence_laggards(evidence);
    return !course->has_stopped ||
           (course->quiet < BRIEF_STOP_SECONDS &&
            course->quiet < laggards->held * (course->span - laggards->since));
}

static void fact_percent(struct facts *facts, const char *name, double share)
{
    fact_number(facts, name, (int64_t)(bounded(share, 1) * 100 + 0.5));
}

static void add_hosts(struct facts *facts, const char *name, string_list hosts)
{
    string_list named = {0};
    for (size_t i = 0; i < hosts.count && i < HOSTS_NAMED; i++)
        list_add(named, hosts.items[i]);
    if (hosts.count > HOSTS_NAMED)
        list_add(named, words("and %zu more", hosts.count - HOSTS_NAMED));
    fact_texts(facts, name, named);
}

static void add_tempo(struct facts *facts, const struct tempo *tempo)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"a second", 1}, {"a minute", 60}, {"an hour", 3600}};
    const double most = 1e15;
    size_t unit = 0;
    while (unit + 1 < LENGTH_OF(units) && tempo->overall * units[unit].seconds < LEAST_RATE_SHOWN)
        unit++;
    double scale = units[unit].seconds;
    fact_text(facts, "calls_per", units[unit].name);
    fact_number(facts, "calls", (int64_t)bounded(tempo->overall * scale + 0.5, most));
    fact_flag(facts, "steady", tempo->is_steady);
    if (!tempo->turn)
        return;
    fact_seconds(facts, tempo->after < tempo->before ? "slowed_after" : "sped_up_after",
                 tempo->turn);
    fact_number(facts, "calls_before", (int64_t)bounded(tempo->before * scale + 0.5, most));
    fact_number(facts, "calls_since", (int64_t)bounded(tempo->after * scale + 0.5, most));
}

static void add_long_wait(struct facts *facts, const struct long_wait *wait)
{
    if (!wait->thread)
        return;
    fact_ranks(facts, "long_waiting", wait->ranks);
    fact_seconds(facts, "long_wait", wait->seconds);
    fact_text(facts, "long_wait_in", activity_name(wait->thread));
    fact_text(facts, "long_wait_at", activity_where(wait->thread));
}

static void add_laggards(struct facts *facts, const struct job *job,
                         const struct laggards *laggards)
{
    fact_ranks(facts, "laggards", laggards->ranks);
    add_hosts(facts, "hosts", laggards->hosts);
    fact_number(facts, "slowest", laggards->worst->rank);
    fact_percent(facts, "held_percent", laggards->held);
    if (laggards->since)
        fact_seconds(facts, "held_after", laggards->since);
    fact_percent(facts, "work_percent", laggards->own_work);
    fact_percent(facts, "others_work_percent", laggards->others_work);
    const struct pace *typical = &laggards->typical->pace;
    const struct rank_dump *dump = job_any_rank(job, laggards->typical->rank);
    if (dump && typical->wait_site) {
        fact_text(facts, "waited_in", call_name(typical->wait_call, false));
        fact_place(facts, "waited_at",
                   symbolize_mpi_site(dump, typical->wait_site, typical->wait_call));
    }
}

/* Since MPI has gone quiet, only regions, barriers and tasks can have been its progress. */
static bool moves_in_openmp(const struct course *course, const struct rank_pace *rank)
{
    return course->has_stopped && course->quiet > MONITOR_LAG_SECONDS && rank->has_just_moved;
}

void add_course(struct facts *facts, const struct evidence *evidence)
{
    const struct course *course = evidence_course(evidence);
    fact_flag(facts, "lives", evidence->is_snapshot);
    if (course->has_stopped)
        fact_seconds(facts, "stopped_for", course->quiet);
    struct rank_set in_openmp = {0};
    list_each (rank, course->paces)
        if (moves_in_openmp(course, rank))
            rank_set_add(&in_openmp, rank->rank);
    fact_ranks(facts, "moving_in_openmp", in_openmp);
    if (!course->is_telling || (!course->has_stopped && has_lasting_deadlock(evidence)))
        return;
    fact_flag(facts, "progressing", !course->has_stopped);
    add_tempo(facts, &course->tempo);
    if (!course->has_stopped)
        add_long_wait(facts, &course->long_wait);
    if (!course_decides(evidence))
        return;
    const struct laggards *laggards = evidence_laggards(evidence);
    if (laggards->worst) {
        add_laggards(facts, evidence->job, laggards);
    } else if (course->paces.count > 1 && !evidence->job->missing.ranges.count &&
               !course->long_wait.thread) {
        if (laggards->most_wait - laggards->least_wait > SAME_SHARE)
            fact_percent(facts, "least_wait_percent", laggards->least_wait);
        fact_percent(facts, "most_wait_percent", laggards->most_wait);
    }
    double starved;
    string_list crowded = crowded_hosts(evidence->job, course, &starved);
    /* Those that wait for a laggard have no use for a processor. */
    const struct rank_pace *worst = laggards->worst;
    if (crowded.count &&
        (!worst || (!laggards->lacked_processor && worst->pace.starved >= starved / 2))) {
        add_hosts(facts, "crowded_hosts", crowded);
        fact_percent(facts, "crowded_percent", starved);
    }
}

/* The time from one call's return to the next call, summed over the history. */
struct stretch_of_work {
    const struct call *from, *to;
    double ticks;
    unsigned repeats;
};

static struct stretch_of_work longest_work(const struct thread_dump *thread)
{
    struct map stretches = {0};
    struct stretch_of_work longest = {0};
    for (size_t i = 1; i < thread->calls.count; i++) {
        const struct call *to = &thread->calls.items[i];
        const struct call *from = to - 1;
        void **place = map_place(&stretches, from->site, to->site);
        struct stretch_of_work *work = *place = *place ? *place : NEW(struct stretch_of_work);
        double ticks = bounded((double)to->start - (double)from->start - from->duration, 1e19);
        *work = (struct stretch_of_work){from, to, work->ticks + ticks, work->repeats + 1};
        longest = work->ticks > longest.ticks ? *work : longest;
    }
    return longest;
}

static void add_where_it_works(struct facts *facts, const struct job *job, int number)
{
    const struct rank_dump *rank = job_full_rank(job, number);
    const struct thread_dump *thread = rank ? rank_thread(rank, rank->process.mpi_thread) : NULL;
    struct stretch_of_work work = thread ? longest_work(thread) : (struct stretch_of_work){0};
    if (work.repeats < LEAST_REPEATS)
        return;
    double all = (double)list_last(thread->calls)->start - (double)thread->calls.items->start;
    if (work.ticks < all / 3)
        return;
    fact_percent(facts, "stretch_percent", work.ticks / all);
    fact_text(facts, "stretch_from", call_name(work.from->id, false));
    fact_place(facts, "stretch_from_at", symbolize_mpi_site(rank, work.from->site, work.from->id));
    fact_text(facts, "stretch_to", call_name(work.to->id, false));
    fact_place(facts, "stretch_to_at", symbolize_mpi_site(rank, work.to->site, work.to->id));
}

/* A twin is read again for this, unless they are so many that the whole job is cheaper. */
static void blame_ranks(struct answer *answer, const struct job *job, const struct rank_set *ranks)
{
    if (job->twins && rank_set_count(ranks) > MOST_UNPACKED_RANKS) {
        job_want_twins(job);
        return;
    }
    list_each (range, ranks->ranges) {
        for (int number = range->first; number <= range->last; number++) {
            const struct rank_dump *rank = job_any_rank(job, number);
            const struct thread_dump *thread =
                rank ? rank_thread(rank, rank->process.mpi_thread) : NULL;
            if (thread)
                blame_for_activity(answer, thread);
            else
                blame(answer, number, NULL, NULL);
        }
    }
}

void blame_laggards(struct answer *answer, const struct evidence *evidence)
{
    const struct laggards *laggards = evidence_laggards(evidence);
    const struct rank_pace *worst = laggards->worst;
    struct facts *facts = &answer->facts;
    if (!worst)
        return;
    struct rank_set first = {0};
    rank_set_add(&first, worst->rank);
    blame_ranks(answer, evidence->job, &first);
    blame_ranks(answer, evidence->job, &laggards->ranks);
    if (!laggards->lacked_processor) {
        add_where_it_works(facts, evidence->job, worst->rank);
        return;
    }
    fact_percent(facts, "starved_percent", worst->pace.starved);
    if (worst->threads_beyond_cores) {
        fact_number(facts, "threads", worst->threads_beyond_cores);
        fact_number(facts, "cores", worst->pace.cores);
    }
}

static struct answer *laggards_answer(const struct evidence *evidence, bool are_hosts)
{
    if (!course_decides(evidence))
        return NULL;
    const struct laggards *laggards = evidence_laggards(evidence);
    if (!laggards->worst || (laggards->hosts.count > 0) != are_hosts)
        return NULL;
    struct answer *answer = interruption_answer(evidence, LIKELY);
    blame_laggards(answer, evidence);
    return answer;
}

struct answer *rule_slow_node(const struct evidence *evidence)
{
    return laggards_answer(evidence, true);
}

struct answer *rule_slow_rank(const struct evidence *evidence)
{
    return laggards_answer(evidence, false);
}

/* A few that wait may be a master and its servers. */
struct answer *rule_some_go_on(const struct evidence *evidence)
{
    const struct course *course = evidence_course(evidence);
    const struct long_wait *wait = &course->long_wait;
    if (!wait->thread || has_lasting_deadlock(evidence) ||
        (!course->has_stopped && 2 * rank_set_count(&wait->ranks) <= course->paces.count))
        return NULL;
    struct answer *answer = interruption_answer(evidence, LIKELY);
    struct rank_set moving = {0};
    list_each (rank, course->paces)
        if (course->has_stopped ? moves_in_openmp(course, rank) : rank->quiet < wait->seconds / 2)
            rank_set_add(&moving, rank->rank);
    blame_ranks(answer, evidence->job, &moving);
    if (course->has_stopped)
        add_long_wait(&answer->facts, wait);
    return if_it_blames(answer);
}

struct answer *rule_running(const struct evidence *evidence)
{
    return interruption_answer(evidence, PROVED);
}
