#include "cli/attach/short_write.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "cli/command.h"
#include "format/files.h"
#include "format/text.h"
#include "merge/util/dates.h"
#include "merge/util/words.h"

enum { STEP_BYTES = 1 << 16, PATIENCE_SECONDS = 10, POLL_MS = 100 };
/* The kernel writes no more in one call. */
enum { MOST_BYTES = INT_MAX - (1 << 16) };

/* The program's buffers. */
struct source {
    struct iovec pieces[IOV_MAX];
    size_t count;
};

static ssize_t read_memory(int tid, void *into, struct iovec from)
{
    return process_vm_readv(tid, &(struct iovec){into, from.iov_len}, 1, &from, 1, 0);
}

static bool find_source(const struct returned_call *call, struct source *source)
{
    struct iovec given = {(void *)call->arguments[1], call->arguments[2]};
    source->pieces[0] = given;
    source->count = call->number == SYS_writev ? given.iov_len : 1;
    given.iov_len *= sizeof *source->pieces;
    return call->number == SYS_write ||
           (call->number == SYS_writev && source->count <= IOV_MAX &&
            read_memory(call->tid, source->pieces, given) == (ssize_t)given.iov_len);
}

/* Empty at the end. */
static struct iovec step_after(const struct source *source, size_t done)
{
    for (size_t i = 0; i < source->count; done -= source->pieces[i++].iov_len) {
        struct iovec piece = source->pieces[i];
        if (done < piece.iov_len)
            return (struct iovec){(char *)piece.iov_base + done, piece.iov_len - done < STEP_BYTES
                                                                     ? piece.iov_len - done
                                                                     : STEP_BYTES};
    }
    return (struct iovec){0};
}

/* -1 unless it is a pipe that blocks, and carries a stream and not packets. */
static int open_pipe(int tid, int fd)
{
    const char *path = words("/proc/%d/fd/%d", tid, fd);
    char info[256];
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISFIFO(status.st_mode) ||
        file_load(words("/proc/%d/fdinfo/%d", tid, fd), info, sizeof info) <= 0 ||
        text_field(info, "flags:", 8) & (O_NONBLOCK | O_DIRECT))
        return -1;
    return open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
}

/* No signal may end us between a write and its count. False where the thread's own call would have
 * ended too: at a bad address, or with no reader. */
static bool take_step(struct returned_call *call, int fd, struct iovec step,
                      void (*store_result)(const struct returned_call *call))
{
    static char bytes[STEP_BYTES];
    ssize_t size = read_memory(call->tid, bytes, step);
    if (size <= 0)
        return false;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    ssize_t written = write(fd, bytes, (size_t)size);
    bool can_go_on = written > 0 || errno == EAGAIN;
    if (written > 0) {
        call->result += written;
        store_result(call);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return can_go_on;
}

void short_write_complete(struct returned_call call,
                          void (*store_result)(const struct returned_call *call))
{
    static struct source source;
    if (call.result <= 0 || !find_source(&call, &source))
        return;
    struct iovec step = step_after(&source, (size_t)call.result);
    int fd = step.iov_len ? open_pipe(call.tid, (int)call.arguments[0]) : -1;
    if (fd < 0)
        return;
    sighandler_t at_broken_pipe = signal(SIGPIPE, SIG_IGN);
    double deadline = monotonic_seconds() + PATIENCE_SECONDS;
    while (step.iov_len && call.result < MOST_BYTES && take_step(&call, fd, step, store_result)) {
        step = step_after(&source, (size_t)call.result);
        if (step.iov_len && monotonic_seconds() > deadline) {
            remark("warning: thread %d has had a write cut short: its pipe is read too slowly",
                   call.tid);
            break;
        }
        poll(&(struct pollfd){fd, POLLOUT}, 1, step.iov_len ? POLL_MS : 0);
    }
    signal(SIGPIPE, at_broken_pipe);
    close(fd);
}
