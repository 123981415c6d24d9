/* From what the user named (a run folder, a folder of runs, a pack, dumps, or nothing) to a job. */
#ifndef CLI_SOURCE_H
#define CLI_SOURCE_H

#include "cli/command.h"
#include "merge/read/job.h"

#define SOURCE_OPERANDS "[FOLDER | PACK | DUMP...]"

/* Every command that reads dumps has these as its first flags. */
enum {
    FLAG_EVENT,
    FLAG_DEBUG_DIR,
    FLAG_BINARY_DIR,
    FLAG_SOURCE_DIR,
    FLAG_OUTPUT,
    FLAG_RANKS,
    SOURCE_FLAG_COUNT
};
enum { SOURCE_FOLDER_FLAG_COUNT = FLAG_OUTPUT - FLAG_DEBUG_DIR };
#define SOURCE_FOLDER_FLAGS                                                                       \
    {"debug-dir", "DIR", "also look for debug files under DIR/.build-id"},                        \
        {"binary-dir", "DIR", "where the program and its libraries are now, if they have moved"}, \
    {                                                                                             \
        "source-dir", "DIR", "where the sources are now, if they have moved"                      \
    }
#define SOURCE_FLAGS                                                                        \
    {"event", "N", "which of the run's events; by default the fatal one, else the latest"}, \
        SOURCE_FOLDER_FLAGS, {"output", "FILE", "write to FILE", 'o'},                      \
    {                                                                                       \
        "ranks", "SET", "only these ranks, such as 0-4,7"                                   \
    }

/* The current folder, or HYBRID_DIR if that is set; of that, what comes before %j. */
const char *default_folder(void);

/* For a command that takes a run whole. `first` is where SOURCE_FOLDER_FLAGS are in its flags. */
void source_add_folders(const struct invocation *invocation, const struct flag *flags, int first);
/* A run folder, a folder of runs, a pack, or NULL for the default. Ends the command without one. */
const struct run *source_open_run(const char *name);
/* A part of that: what the run folder knows of the binaries. Returns NULL, or what is wrong. */
const char *source_read_kept_names(const char *run);

/* For dump_index_each(). Ends the command if there is no dump to read. */
const struct job *source_load_index(const struct invocation *invocation, const struct flag *flags);
/* The same with summaries only, which are enough for a verdict. */
const struct job *source_load_summaries(const struct invocation *invocation,
                                        const struct flag *flags);
/* The same, but a large job is folded if it can be (merge/read/twins.h), with a bit for each census
 * that will be shown. */
const struct job *source_load_folded(const struct invocation *invocation, const struct flag *flags,
                                     unsigned censuses);
/* The whole of such a job. */
const struct job *source_unfold(const struct job *folded);

/* Whether a folder is named, or meant, that holds neither runs nor dumps. */
bool source_has_no_run(const struct invocation *invocation);

/* The snapshot before the job's event, or NULL. EXTENT_PROGRESS is enough for diagnose(). */
const struct job *source_load_earlier(const struct job *job, enum extent extent);

/* On stderr: missing ranks, damaged files, and binaries that gave no lines. */
void source_remark_on_gaps(const struct job *job);

#endif
