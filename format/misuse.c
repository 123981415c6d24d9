#include "format/misuse.h"

#include "format/calls.h"
#include "format/text.h"

static const struct {
    const char *finding;
    const char *deed;
    bool about_level;
} misuses[] = {
    {"misuse", "in a way that MPI forbids", false},
    [MISUSE_WRONG_THREAD] = {"thread-level", "although it did not initialize MPI", true},
    [MISUSE_IN_REGION] = {"thread-level", "inside a parallel region", true},
    [MISUSE_OVERLAP] = {"thread-level", "while another thread is inside MPI", true},
    [MISUSE_CONCURRENT_COLLECTIVES] = {"concurrent-collectives",
                                       "while another thread is in a collective on the same "
                                       "communicator; give each thread its own (MPI_Comm_dup)",
                                       false},
    [MISUSE_SHARED_REQUEST] = {"shared-request",
                               "on a request that another thread is already waiting for", false},
    [MISUSE_FINALIZE_THREAD] = {"finalize-misuse", "although another thread initialized MPI",
                                false},
    [MISUSE_FINALIZE_BUSY] = {"finalize-misuse", "while another thread is inside MPI", false},
    [MISUSE_BEFORE_INIT] = {"before-init", "before MPI_Init", false},
    [MISUSE_AFTER_FINALIZE] = {"finalize-misuse", "after MPI_Finalize", false},
};

static unsigned known(unsigned kind)
{
    return kind < sizeof misuses / sizeof *misuses ? kind : 0;
}

const char *misuse_finding_kind(unsigned kind)
{
    return misuses[known(kind)].finding;
}

char *misuse_describe(const struct misuse *misuse, const struct process *process, char *buffer,
                      size_t size)
{
    unsigned kind = known(misuse->kind);
    text_format(buffer, size, "calls %s %s", call_name(misuse->call, false), misuses[kind].deed);
    if (!misuses[kind].about_level)
        return buffer;
    unsigned needed = kind == MISUSE_IN_REGION      ? LEVEL_FUNNELED
                      : kind == MISUSE_WRONG_THREAD ? LEVEL_SERIALIZED
                                                    : LEVEL_MULTIPLE;
    return text_append(buffer, size, ", which needs %s%s; the program asked for %s and got %s",
                       thread_level_name(needed), needed == LEVEL_MULTIPLE ? "" : " or more",
                       thread_level_name(process->level_requested),
                       thread_level_name(process->level_provided));
}
