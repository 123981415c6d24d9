#include <stdlib.h>
#include <string.h>

#include "cli/source.h"
#include "merge/render/profile.h"
#include "merge/util/words.h"

enum { FLAG_FORMAT = SOURCE_FLAG_COUNT, FLAG_VIEW, FLAG_THREAD, FLAG_STATE, FLAG_LEAST };

static const struct flag flags[] = {
    SOURCE_FLAGS,
    {"format", "FORMAT", "text (the default), or folded stacks in milliseconds, for a flame graph"},
    {"view", "VIEW",
     "user (the default) follows parent links and hides the runtimes; machine shows the stacks as "
     "they are"},
    {"thread", "SET", "only the threads with these ids"},
    {"state", "STATE", "only the paths of work, barrier, taskwait, lock, idle or MPI"},
    {"least", "PERCENT", "as text, leave out paths with less of the time; 1 by default"},
    {0},
};

static double least_share(const struct invocation *invocation)
{
    const char *typed = flag_value(invocation, FLAG_LEAST, "1");
    char *end;
    double percent = strtod(typed, &end);
    if (end == typed || (*end && strcmp(end, "%") != 0) || !(percent >= 0 && percent <= 100))
        fail_usage("--least takes a percentage, not \"%s\"", typed);
    return percent / 100;
}

/* Only one rank's dump and samples are in memory at a time. */
static void add_rank(struct profile *profile, const struct job *job, int number)
{
    struct heap *own = heap_new();
    struct heap *lasting = heap_switch(own);
    const struct rank_dump *rank = job_full_rank(job, number);
    struct samples samples = rank ? samples_read(rank, profile->view) : (struct samples){0};
    heap_switch(lasting);
    if (samples.times.count)
        profile_add_rank(profile, rank, &samples);
    heap_free(own);
}

static void remark_on_gaps(const struct profile *profile, const struct job *job,
                           const struct rank_set *without)
{
    if (profile->shortened_seconds > 0)
        remark("there were too many paths to keep: %.0f%% of the time is shown with less recursion "
               "than it had",
               100 * profile->shortened_seconds / profile->root.seconds);
    if (without->ranges.count)
        remark("no samples from %s", rank_set_phrase(without, "rank"));
    source_remark_on_gaps(job);
}

static int show_profile(int count, char **arguments)
{
    static const char *const formats[] = {"text", "folded", NULL};
    static const char *const views[] = {[VIEW_USER] = "user", [VIEW_MACHINE] = "machine", NULL};
    static void (*const renderers[])(const struct profile_listing *) = {profile_as_text,
                                                                        profile_as_folded};
    struct invocation invocation = parse_arguments(count, arguments, flags, false);
    size_t format = flag_choice(&invocation, flags, FLAG_FORMAT, formats);
    size_t state = flag_choice(&invocation, flags, FLAG_STATE, sample_state_names);
    struct profile profile = {.view = (enum view)flag_choice(&invocation, flags, FLAG_VIEW, views),
                              .threads = flag_set(&invocation, flags, FLAG_THREAD),
                              .states = invocation.values[FLAG_STATE].count ? 1U << state : ~0U};
    struct profile_listing listing = {.profile = &profile, .least_share = least_share(&invocation)};
    const struct rank_set *ranks = flag_set(&invocation, flags, FLAG_RANKS);
    const struct job *job = source_load_summaries(&invocation, flags);

    struct rank_set without = {0};
    list_each (rank, job->ranks) {
        int number = (*rank)->process.rank;
        if (ranks && !rank_set_has(ranks, number))
            continue;
        add_rank(&profile, job, number);
        if (!rank_set_has(&profile.ranks, number))
            rank_set_add(&without, number);
    }
    if (profile.ranks.ranges.count == 0)
        fail("the dumps have no samples. Run the job with HYBRID_SAMPLE=100; a rank that is killed "
             "outright loses them");
    if (profile.thread_profiles.count == 0)
        fail("no thread with such an id was sampled");
    profile_finish(&profile);

    const struct rank_dump *first = job->ranks.items[0];
    const char *path = flag_value(&invocation, FLAG_OUTPUT, NULL);
    listing.program = rank_string(first, first->process.program);
    listing.file = output_open(path);
    renderers[format](&listing);
    output_close(listing.file, path);
    remark_on_gaps(&profile, job, &without);
    return STATUS_DONE;
}

const struct command profile_command = {
    "profile", SOURCE_OPERANDS, "Show where a sampled job's threads spent their time",
    "mpirun -n 4 hybrid run --sample 100 ./app; hybrid profile", show_profile};
