#include "merge/evidence/laggards.h"

#include <stdlib.h>

#include "format/calls.h"
#include "merge/read/hosts.h"
#include "merge/read/twins.h"
#include "merge/symbolize/symbolize.h"
#include "merge/util/intern.h"
#include "merge/util/map.h"
#include "merge/util/words.h"

/* By how much a rank's work must exceed the median: as a share of the time, and as a factor. */
struct lead {
    double share;
    double factor;
};

/* Where ranks compete for processors, the scheduler alone makes them differ by a quarter. */
static const struct lead clear_lead = {0.15, 1.25};
static const struct lead clear_lead_in_crowd = {0.15, 1.6};
/* These count if each part of the run shows them; the first needs a long and undisturbed one. */
static const struct lead slight_lead = {0.10, 1.15};
static const struct lead lead_in_little_work = {0.06, 1.75};

#define LONG_RUN_SECONDS 30.0
#define DISTURBED 0.1
/* With less work of its own, a rank only waits. */
#define LEAST_WORK 0.05
#define STARVED 0.25

enum { PARTS = 3, SLICES = 32, RANKS_COMPARED = 256 };

/* Shares of the time. A loop of polls may be a wait or work, so there are two bounds. */
struct load {
    const struct rank_pace *rank;
    double waited;
    double at_most;
    double from, to;
};

typedef LIST(struct load) load_list;

typedef LIST(load_list) host_list;

static struct load load_between(const struct rank_pace *rank, double from, double to)
{
    const struct pace *pace = &rank->pace;
    double waited = (pace_at(rank, to).waited - pace_at(rank, from).waited) / (to - from);
    double polled = bounded(pace->polled / pace->last.seconds, 1);
    double asleep = 1 - pace->running - pace->starved;
    bool slept_between = pace->running > 0 && pace->running < polled / 4 && pace->running < asleep;
    return (struct load){rank, bounded(waited + (slept_between ? polled : 0), 1),
                         bounded(waited + polled, 1), from, to};
}

static struct load part_of(struct load load, int part)
{
    double length = (load.to - load.from) / PARTS;
    return load_between(load.rank, load.from + part * length, load.from + (part + 1) * length);
}

static int by_wait(const void *left, const void *right)
{
    return COMPARE(((const struct load *)left)->waited, ((const struct load *)right)->waited);
}

static int by_rank(const void *left, const void *right)
{
    return COMPARE(((const struct load *)left)->rank->rank,
                   ((const struct load *)right)->rank->rank);
}

/* Sorts them, since a set is slow to take ranks in any other order. */
static struct rank_set ranks_of(load_list loads)
{
    struct rank_set ranks = {0};
    list_sort(loads, by_rank);
    list_each (load, loads)
        rank_set_add(&ranks, load->rank->rank);
    return ranks;
}

static const struct load *median_of(const load_list *sorted)
{
    return &sorted->items[sorted->count / 2];
}

static bool lacked_processor(const struct rank_pace *rank, const struct rank_pace *typical)
{
    return rank->pace.starved >= STARVED &&
           (rank->pace.starved >= 2 * typical->pace.starved ||
            (rank->threads_beyond_cores && !typical->threads_beyond_cores));
}

static bool leads_by(struct load load, struct load median, struct lead lead)
{
    return median.waited - load.at_most >= lead.share &&
           1 - load.at_most >= lead.factor * (1 - median.waited);
}

static bool always_leads_by(struct load load, struct load median, struct lead lead)
{
    for (int part = 0; part < PARTS; part++)
        if (!leads_by(part_of(load, part), part_of(median, part), lead))
            return false;
    return true;
}

static bool stands_out(struct load load, struct load median)
{
    bool is_in_crowd =
        load.rank->pace.starved > DISTURBED && !lacked_processor(load.rank, median.rank);
    return leads_by(load, median, is_in_crowd ? clear_lead_in_crowd : clear_lead) ||
           always_leads_by(load, median, lead_in_little_work) ||
           (!is_in_crowd && load.to - load.from >= LONG_RUN_SECONDS &&
            always_leads_by(load, median, slight_lead));
}

/* Those that waited far less than the median, the least first: at most half of all. */
static load_list standing_out(const load_list *sorted)
{
    load_list found = {0};
    if (sorted->count < 2)
        return found;
    const struct load *median = median_of(sorted);
    const struct load *least = sorted->items;
    list_each (load, *sorted)
        least = load->at_most < least->at_most ? load : least;
    if (!stands_out(*least, *median))
        return found;
    list_each (load, *sorted)
        if (load->at_most <= least->at_most + (median->waited - least->at_most) / 3)
            list_add(found, *load);
    return found;
}

static bool has_called_where_other_waits(const struct job *job, const struct rank_pace *rank,
                                         const struct rank_pace *other)
{
    const struct rank_dump *full = job_full_rank(job, rank->rank);
    const struct rank_dump *waiter = job_any_rank(job, other->rank);
    if (!waiter)
        return false;
    uint64_t wanted = place_id(symbolize_call_site(waiter, other->pace.wait_site));
    for (size_t i = 0; full && i < full->threads.count; i++)
        list_each (call, full->threads.items[i].calls)
            if (call->id == other->pace.wait_call &&
                place_id(symbolize_call_site(full, call->site)) == wanted)
                return true;
    return false;
}

/* Such as a master, or a server for output: to wait is all that it is there for. */
static bool only_serves(const struct job *job, const struct load *waiter,
                        const struct rank_pace *worker)
{
    bool is_idle = false;
    for (int part = 0; part < PARTS; part++)
        is_idle |= 1 - part_of(*waiter, part).waited < LEAST_WORK;
    return is_idle && waiter->rank->pace.wait_call != CALL_Allreduce &&
           !has_called_where_other_waits(job, worker, waiter->rank);
}

static host_list by_host(const load_list *loads)
{
    host_list hosts = {0};
    struct map positions = {0}; /* 1 + index into `hosts` */
    list_each (load, *loads) {
        void **position = map_place(&positions, load->rank->host, 0);
        if (!*position) {
            list_add(hosts, {0});
            *position = (void *)hosts.count;
        }
        list_add(hosts.items[(size_t)*position - 1], *load);
    }
    return hosts;
}

/* By their interned names. */
static struct map host_names_of(const struct job *job)
{
    struct map names = {0};
    const placement hosts = job_placement(job);
    list_each (host, hosts)
        *map_place(&names, intern_text(0, host->name), 0) =
            (void *)words_foreign(host->name, HOST_SIZE);
    return names;
}

/* A host stands out if most of its ranks do. With one rank, only the lack of a processor tells the
 * host from the rank. Every rank that stands out must be on such a host. */
static void find_hosts(const struct job *job, struct laggards *found, const load_list *sorted)
{
    host_list hosts = by_host(sorted);
    load_list medians = {0};
    struct map hosts_by_rank = {0};
    list_each (host, hosts) {
        list_add(medians, *median_of(host));
        *map_place(&hosts_by_rank, (uintptr_t)median_of(host)->rank, 0) = host;
    }
    list_sort(medians, by_wait);
    load_list slow = standing_out(&medians);
    const struct map host_names = host_names_of(job);
    string_list names = {0};
    load_list there = {0};
    uint64_t covered = 0;
    list_each (median, slow) {
        const load_list *host = map_get(&hosts_by_rank, (uintptr_t)median->rank, 0);
        if (host->count == 1 && !lacked_processor(median->rank, found->typical))
            return;
        list_add(names, map_get(&host_names, median->rank->host, 0));
        list_each (load, *host) {
            covered += rank_set_has(&found->ranks, load->rank->rank);
            list_add(there, *load);
        }
    }
    if (covered == rank_set_count(&found->ranks)) {
        found->hosts = names;
        found->ranks = ranks_of(there);
    }
}

/* Slice by slice, so that a time in which it waited for another does not cancel out. */
static double share_held(const pace_list *paces, const struct laggards *found, double to)
{
    double held = 0;
    double length = (to - found->since) / SLICES;
    load_list others = {0};
    for (int slice = 0; slice < SLICES; slice++) {
        double from = found->since + slice * length;
        others.count = 0;
        for (size_t i = 0; i < paces->count; i += paces->count / RANKS_COMPARED + 1)
            if (!rank_set_has(&found->ranks, paces->items[i].rank))
                list_add(others, load_between(&paces->items[i], from, from + length));
        if (others.count == 0)
            list_add(others, load_between(found->typical, from, from + length));
        list_sort(others, by_wait);
        held += bounded(others.items[(others.count - 1) / 2].waited -
                            load_between(found->worst, from, from + length).at_most,
                        1);
    }
    return held / SLICES;
}

static struct laggards laggards_among(const struct job *job, load_list loads, double from)
{
    struct laggards found = {
        .since = from, .least_wait = loads.items->waited, .most_wait = list_last(loads)->waited};
    load_list late = standing_out(&loads);
    const struct load *median = median_of(&loads);
    if (late.count == 0 ||
        (2 * late.count == loads.count && only_serves(job, median, late.items->rank)))
        return found;
    found.worst = late.items->rank;
    found.typical = median->rank;
    found.own_work = 1 - late.items->at_most;
    found.others_work = 1 - median->waited;
    found.lacked_processor = lacked_processor(found.worst, found.typical);
    found.ranks = ranks_of(late);
    if (!found.lacked_processor || !found.worst->threads_beyond_cores)
        find_hosts(job, &found, &loads);
    return found;
}

static struct laggards laggards_between(const struct job *job, const pace_list *paces, double from,
                                        double to)
{
    load_list loads = {0};
    list_reserve(loads, paces->count);
    list_each (rank, *paces)
        list_add(loads, load_between(rank, from, to));
    list_sort(loads, by_wait);
    struct laggards found = laggards_among(job, loads, from);
    found.held = found.worst ? share_held(paces, &found, to) : 0;
    list_discard(loads);
    return found;
}

struct laggards laggards_of(const struct job *job, const struct course *course)
{
    const struct tempo *tempo = &course->tempo;
    if (tempo->turn && tempo->after < tempo->before) {
        struct laggards lately = laggards_between(job, &course->paces, tempo->turn, course->span);
        if (lately.worst)
            return lately;
    }
    return laggards_between(job, &course->paces, 0, course->span);
}

string_list crowded_hosts(const struct job *job, const struct course *course, double *share)
{
    struct crowd {
        uint64_t host;
        double ranks;
        double starved; /* the sum of their shares */
    };
    LIST(struct crowd *) crowds = {0};
    struct map known = {0};
    list_each (rank, course->paces) {
        void **place = map_place(&known, rank->host, 0);
        if (!*place) {
            *place = duplicate(&(struct crowd){rank->host}, sizeof(struct crowd));
            list_add(crowds, *place);
        }
        struct crowd *crowd = *place;
        crowd->ranks++;
        crowd->starved += bounded(rank->pace.starved, 1);
    }
    const struct map host_names = host_names_of(job);
    string_list names = {0};
    *share = 1;
    list_each (crowd, crowds) {
        double starved = (*crowd)->starved / (*crowd)->ranks;
        if (starved < STARVED)
            continue;
        list_add(names, map_get(&host_names, (*crowd)->host, 0));
        *share = bounded(starved, *share);
    }
    return names;
}
