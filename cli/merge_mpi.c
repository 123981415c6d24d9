/* hybrid-merge-mpi: `hybrid merge`, with the dumps read by all processes of an MPI job.
 *
 * Process 0 runs the command as it is, and hands out the work on files. For a large job all are the
 * crew that surveys its nodes (merge/fold/). Of the dumps that are to be held, each process makes
 * the summaries of a share, and they are joined up a binomial tree. */
#include <errno.h>
#include <limits.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "cli/source.h"
#include "merge/fold/folded_job.h"
#include "merge/read/batch_transfer.h"
#include "merge/read/job.h"
#include "merge/util/words.h"

enum { TAG_SHARE, TAG_BATCH, TAG_SURVEY };
enum { MESSAGE_BYTES = 1 << 20, PAUSE_NANOSECONDS = 200000 };

static int self;
static int processes;
static bool is_reading; /* the others cannot be told to end in the middle of that */

static void send_bytes(const byte_list *bytes, int to, int tag)
{
    if (bytes->count > INT_MAX)
        fail("a message of %s is more than MPI can carry", words_bytes(bytes->count));
    MPI_Send(bytes->items, (int)bytes->count, MPI_BYTE, to, tag, MPI_COMM_WORLD);
}

/* It sleeps while it waits: a blocking call would spin on a core that a reader can use. */
static void receive_bytes(byte_list *bytes, int from, int tag)
{
    MPI_Status status;
    int size;
    for (int arrived = 0; MPI_Iprobe(from, tag, MPI_COMM_WORLD, &arrived, &status), !arrived;)
        nanosleep(&(struct timespec){0, PAUSE_NANOSECONDS}, NULL);
    MPI_Get_count(&status, MPI_BYTE, &size);
    bytes->count = 0;
    list_reserve(*bytes, (size_t)size);
    MPI_Recv(bytes->items, size, MPI_BYTE, from, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    bytes->count = (size_t)size;
}

static void receive_batch(struct batch *batch, struct shelf *shelf, int from)
{
    struct batch_receiver receiver = {batch, shelf};
    byte_list bytes = {0};
    while (receive_bytes(&bytes, from, TAG_BATCH), bytes.count)
        batch_unpack(&receiver, bytes.items, bytes.count);
    list_discard(bytes);
}

static void send_batch(const struct batch *batch, int to)
{
    struct batch_sender sender = {batch};
    do
        send_bytes(batch_pack_next(&sender, MESSAGE_BYTES), to, TAG_BATCH);
    while (sender.bytes.count);
}

/* Process 0 ends with the summaries of all. */
static void reduce(struct batch *batch)
{
    struct shelf shelf = {.packs = shelf_should_pack(batch->ranks.count * (size_t)processes)};
    int step = 1;
    for (; step < processes && !(self & step); step *= 2)
        if (self + step < processes)
            receive_batch(batch, &shelf, self + step);
    shelf_close(&shelf);
    if (self)
        send_batch(batch, self - step);
}

static string_list share_of(string_list paths, int process)
{
    size_t first = paths.count * (size_t)process / (size_t)processes;
    size_t end = paths.count * (size_t)(process + 1) / (size_t)processes;
    return (string_list){first < end ? paths.items + first : NULL, end - first, end - first};
}

static void add_text(byte_list *bytes, const char *text)
{
    do
        list_add(*bytes, *text);
    while (*text++);
}

/* A share begins with this. Texts follow: the folder that paths are relative to; for a survey, the
 * run and the earlier snapshot; and then the paths. */
struct task {
    bool is_survey;
    enum extent extent;
    struct survey_terms terms;
};

static byte_list share_for(struct task task, const char *folder)
{
    byte_list bytes = {duplicate(&task, sizeof task), sizeof task, sizeof task};
    add_text(&bytes, folder);
    return bytes;
}

static struct batch read_together(string_list paths, enum extent extent)
{
    char *folder = extent == EXTENT_FULL ? NULL : getcwd(NULL, 0);
    if (!folder)
        return batch_read(paths, extent, 0);
    is_reading = true;
    for (int process = 1; process < processes; process++) {
        string_list share = share_of(paths, process);
        byte_list bytes = share_for((struct task){.extent = extent}, folder);
        list_each (path, share)
            add_text(&bytes, *path);
        send_bytes(&bytes, process, TAG_SHARE);
        list_discard(bytes);
    }
    free(folder);
    struct batch batch = batch_read(share_of(paths, 0), extent, 1);
    reduce(&batch);
    is_reading = false;
    return batch;
}

static size_t start_surveys(const struct survey_order *order)
{
    char *folder = getcwd(NULL, 0);
    if (!folder)
        return 1;
    is_reading = true;
    for (int process = 1; process < processes; process++) {
        byte_list bytes = share_for((struct task){true, .terms = order->terms}, folder);
        add_text(&bytes, order->run);
        add_text(&bytes, order->earlier);
        for (size_t i = (size_t)process; i < order->folders.count; i += (size_t)processes)
            add_text(&bytes, order->folders.items[i]);
        send_bytes(&bytes, process, TAG_SHARE);
        list_discard(bytes);
    }
    free(folder);
    return (size_t)processes;
}

static byte_list receive_survey(size_t process)
{
    byte_list bytes = {0};
    if (process)
        receive_bytes(&bytes, (int)process, TAG_SURVEY);
    return bytes;
}

static void finish_surveys(void)
{
    is_reading = false;
}

static bool send_survey(const byte_list *bytes)
{
    send_bytes(bytes, 0, TAG_SURVEY);
    return true;
}

/* A node that does not see the files must not pass for damage: the report would be another. */
static void insist_on_sight(const char *folder, string_list paths)
{
    if (paths.count == 0)
        return;
    const char *first = paths.items[0];
    const char *slash = strrchr(first, '/');
    const char *parent = slash ? words("%.*s/", (int)(slash - first), first) : ".";
    const char *unseen = first[0] != '/' && chdir(folder) != 0 ? folder
                         : access(parent, F_OK) != 0           ? parent
                                                               : NULL;
    if (unseen)
        fail("process %d cannot read %s: %s. All processes must see the run folder", self, unseen,
             strerror(errno));
}

static const char *take_text(const char **next)
{
    const char *text = *next;
    *next += strlen(text) + 1;
    return text;
}

static void do_share(const byte_list *bytes)
{
    struct task task;
    memcpy(&task, bytes->items, sizeof task);
    const char *next = bytes->items + sizeof task;
    const char *folder = take_text(&next);
    const char *run = task.is_survey ? take_text(&next) : NULL;
    const char *earlier = task.is_survey ? take_text(&next) : NULL;
    string_list paths = {0};
    while (next < bytes->items + bytes->count)
        list_add(paths, take_text(&next));
    insist_on_sight(folder, paths);
    if (task.is_survey) {
        source_read_kept_names(run);
        crew_work(&(struct survey_order){run, earlier, paths, task.terms}, 0, 1, send_survey);
    } else {
        struct batch batch = batch_read(paths, task.extent, 1);
        reduce(&batch);
    }
}

/* Until an empty share comes. */
static void serve(void)
{
    for (;; memory_release_all()) {
        byte_list bytes = {0};
        receive_bytes(&bytes, 0, TAG_SHARE);
        if (bytes.count == 0)
            return;
        is_reading = true;
        do_share(&bytes);
        is_reading = false;
    }
}

/* The command ends by exit() as well: for --help, and when it fails. */
static void finish(void)
{
    fflush(stdout);
    if (is_reading)
        MPI_Abort(MPI_COMM_WORLD, STATUS_FAILED);
    for (int process = 1; self == 0 && process < processes; process++)
        send_bytes(&(byte_list){0}, process, TAG_SHARE);
    MPI_Finalize();
}

int main(int count, char **arguments)
{
    int level;
    MPI_Init_thread(&count, &arguments, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &self);
    MPI_Comm_size(MPI_COMM_WORLD, &processes);
    atexit(finish);
    if (self) {
        serve();
        return STATUS_DONE;
    }
    /* Open MPI gives its processes a terminal even when its own output goes to a file. */
    setenv("NO_COLOR", "1", 1);
    job_read_with(read_together);
    static const struct crew all_processes = {start_surveys, receive_survey, finish_surveys};
    folded_job_use_crew(&all_processes);
    current_command = &merge_command;
    return merge_command.run(count, arguments);
}
