/* What happened, who is to blame, and what to do. Renderers only lay it out. */
#ifndef MERGE_WORDING_VERDICT_H
#define MERGE_WORDING_VERDICT_H

#include "merge/read/job.h"
#include "merge/rules/rules.h"

struct movement;
struct replay_findings;
struct waits;

struct finding {
    const struct rule *rule;
    struct rank_set ranks;
    int thread;                /* -1 for none */
    const struct place *place; /* NULL for none */
    const char *summary;
    const char *advice; /* NULL for none */
    end_list ends;
    uint64_t times;     /* 0 if not counted */
    bool is_in_verdict; /* whose summary says the same */
};

/* Threads of a hang, of which each waits for the next. */
struct wait_path {
    LIST(const struct thread_dump *) threads;
    bool is_cycle;       /* the last waits for the first */
    size_t first_detail; /* the verdict's details that say the same in words */
    size_t end_detail;
};

struct verdict {
    const struct job *job;
    enum view view;
    const struct answer *answer;
    enum verdict_kind kind;
    struct rank_set ranks;
    culprit_list culprits;
    const char *summary;
    string_list details;
    string_list output; /* a rank's last lines */
    int output_rank;
    bool output_has_alarm;    /* a line reads like an error message */
    const char *output_title; /* NULL without lines */
    const char *advice;
    const char *setting;
    const struct cause *cause; /* NULL unless a rank reported its own end */
    double quiet_seconds;      /* of a hang */
    struct wait_path path;
    LIST(struct finding) findings;
    string_list notes; /* on what is missing or cut short */
    bool was_checked;
    string_list unchecked; /* notes on what HYBRID_CHECK could not look at */
    bool has_earlier_snapshot;
    struct rank_set moved; /* since that one */
};

/* `job` must have a rank. `earlier` is its previous snapshot, or NULL. */
struct verdict *diagnose(const struct job *job, const struct job *earlier, enum view view);

/* Not for a snapshot, nor for a stall that the job outlived. */
bool verdict_is_failure(const struct verdict *verdict);

/* Parts of that, a file each. */
void describe_hang(struct verdict *verdict, const struct waits *waits);
void describe_movement(struct verdict *verdict, const struct run_event *earlier,
                       const struct movement *movement);
void quote_last_words(struct verdict *verdict);
void describe_library_call(struct verdict *verdict);
void describe_programs(struct verdict *verdict);
void describe_good_end(struct verdict *verdict);
void note_attachment(struct verdict *verdict);
void note_python_limits(struct verdict *verdict);
void note_unchecked(struct verdict *verdict, const struct replay_findings *replay);
void note_what_is_missing(struct verdict *verdict);

#define GOOD_END_WORDS "The job moved again after this stall, and ended well."

/* As the rank was started: "./ocean". */
const char *program_of(const struct rank_dump *rank);

/* "rank 5, thread 1" */
const char *thread_words(const struct thread_dump *thread);

__attribute__((format(printf, 2, 3))) void verdict_detail(struct verdict *verdict,
                                                          const char *format, ...);

#endif
