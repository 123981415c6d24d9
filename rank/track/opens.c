/* Stands in front of fopen(), whose NULL is often used unchecked, to know the file and the reason.
 */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "format/text.h"
#include "rank/os/loader.h"
#include "rank/os/system.h"
#include "rank/record/record.h"
#include "rank/record/state.h"
#include "rank/threads/threads.h"
#include "rank/unwind/walk.h"

/* MPI_Init calls nothing of the program's, whatever the libraries that it loads are named. */
static bool is_the_programs(uintptr_t site)
{
    if (this_thread->is_in_mpi && LOAD(record->process.mpi_state) == MPI_STARTING)
        return false;
    enum library library = caller_library(site);
    return library == LIBRARY_PROGRAM || library == LIBRARY_PYTHON;
}

/* Runtimes try many files that need not exist. */
COLD static void note_refusal(const char *path, uintptr_t site)
{
    int error = errno;
    if (rank_is_armed_here() && this_thread && is_the_programs(site)) {
        char copy[512] = "";
        memory_read_text(copy, (uintptr_t)path, sizeof copy);
        struct shortage *shortage = &record->shortage;
        size_t length = strlen(copy);
        size_t room = sizeof shortage->open_name - sizeof "...";
        TEXT_FORMAT(shortage->open_name, "%s%s", length > room ? "..." : "",
                    copy + (length > room ? length - room : 0));
        shortage->open = (struct refusal){error, this_thread->state->id, site};
    }
    errno = error;
}

EXPORT FILE *fopen(const char *path, const char *mode)
{
    FILE *file = LIBC(fopen)(path, mode);
    if (UNLIKELY(!file))
        note_refusal(path, RETURN_ADDRESS);
    return file;
}

EXPORT FILE *fopen64(const char *path, const char *mode)
{
    FILE *file = LIBC(fopen64)(path, mode);
    if (UNLIKELY(!file))
        note_refusal(path, RETURN_ADDRESS);
    return file;
}
