/* What any verdict may need beside its reason: the program's own line, and which program it is. */

#include "merge/link/library_calls.h"
#include "merge/read/twins.h"
#include "merge/util/intern.h"
#include "merge/util/words.h"
#include "merge/wording/verdict.h"

enum { PROGRAMS_NAMED = 4 };

struct program {
    const char *name;
    struct rank_set ranks;
};

/* A worker in the library's own parallel region has the program's line only among its ancestors. */
static struct library_call library_call_of(const struct trace *trace)
{
    shown_frames frames = {0};
    list_each (frame, trace->frames)
        list_add(frames, *frame);
    list_each (link, trace->ancestry.links)
        list_each (frame, link->frames)
            list_add(frames, *frame);
    library_frames_fold(&frames);
    return library_call_in(&frames);
}

void describe_library_call(struct verdict *verdict)
{
    const struct culprit *culprit = verdict->culprits.items;
    if (verdict->culprits.count == 0 || fact_named(&verdict->answer->facts, "library_call"))
        return;
    struct library_call call = library_call_of(&culprit->trace);
    if (!call.entry)
        return;
    const char *package = library_call_package(call);
    const char *inside =
        call.entry->function ? words("%s (%s)", library_call_name(call), package) : package;
    verdict->summary = words("%s%s %s inside %s, which %s called at %s.", verdict->summary,
                             words_end_with(verdict->summary, ".") ? "" : ".",
                             verdict->cause && verdict->kind != VERDICT_TERMINATED
                                 ? "That was"
                                 : words("Rank %d is", culprit->rank),
                             inside, call.site->function ? place_name(call.site) : "the program",
                             place_where(call.site));
}

const char *program_of(const struct rank_dump *rank)
{
    return words_foreign(rank_string(rank, rank->process.program), SIZE_MAX);
}

static const char *program_words(const struct program *program)
{
    return words("%s run%s %s", rank_set_phrase(&program->ranks, "rank"),
                 rank_set_count(&program->ranks) == 1 ? "s" : "", program->name);
}

void describe_programs(struct verdict *verdict)
{
    LIST(struct program) programs = {0};
    struct map positions = {0}; /* 1 + index into `programs` */
    size_t culprits = 0;
    list_each (each, verdict->job->ranks) {
        const char *name = rank_string(*each, (*each)->process.program);
        if (!*name)
            continue;
        void **position = map_place(&positions, intern_text(0, name), 0);
        if (!*position) {
            list_add(programs, {program_of(*each)});
            *position = (void *)programs.count;
        }
        add_with_twins(&programs.items[(size_t)*position - 1].ranks, verdict->job, *each);
        if (verdict->culprits.count && verdict->culprits.items[0].rank == (*each)->process.rank)
            culprits = (size_t)*position - 1;
    }
    if (programs.count < 2)
        return;
    const char *text = program_words(&programs.items[culprits]);
    size_t named = 1;
    for (size_t i = 0; i < programs.count && named < PROGRAMS_NAMED; i++) {
        if (i == culprits)
            continue;
        text = words_join(text, "; ", program_words(&programs.items[i]));
        named++;
    }
    if (named < programs.count)
        text = words("%s; and %s", text, words_count(programs.count - named, "more program"));
    verdict_detail(verdict, "%s.", capitalized(text));
}

void describe_good_end(struct verdict *verdict)
{
    const struct run *run = verdict->job->run;
    if (run && run->ended_well &&
        (verdict->kind == VERDICT_STALL || verdict->kind == VERDICT_DEADLOCK))
        verdict_detail(verdict, GOOD_END_WORDS);
}
