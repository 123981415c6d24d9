#include <string.h>
#include <unistd.h>

#include "cli/command.h"
#include "merge/read/runs.h"
#include "merge/util/words.h"

static int collect(int count, char **arguments)
{
    struct invocation invocation = parse_arguments(count, arguments, &(struct flag){0}, false);
    if (invocation.operands.count > 1)
        fail_usage("give one folder, or none for all of your jobs");
    const char *folder = invocation.operands.count ? invocation.operands.items[0] : NULL;
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    if (folder && access(folder, F_OK) != 0)
        fail("%s has no folder %s", host, folder);
    struct rescue rescue = runs_rescue(folder);
    if (rescue.error)
        fail("%s cannot save all its records (%s); they stay in /dev/shm", host,
             strerror(rescue.error));
    remark("%s: %s saved%s", host, words_count(rescue.saved, "record"),
           rescue.running.count ? "; a job that is still running is left alone" : "");
    return STATUS_DONE;
}

const struct command collect_command = {
    "collect", "[FOLDER]", "Save the records that a killed job left on this node",
    "srun --ntasks-per-node 1 hybrid collect; hybrid merge", collect};
