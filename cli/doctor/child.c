#include "cli/doctor/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/command.h"
#include "merge/util/words.h"

enum { SECONDS_TO_END = 5, MOST_LINES = 4096 };

const char *command_path(const char *name)
{
    char *rest = words("%s", getenv("PATH") ? getenv("PATH") : "/usr/bin:/bin");
    for (const char *folder; (folder = strsep(&rest, ":"));) {
        const char *path = words("%s/%s", *folder ? folder : ".", name);
        struct stat status;
        if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0)
            return path;
    }
    return NULL;
}

static _Noreturn void become(string_list arguments, const char *assignment, int output,
                             const sigset_t *mask)
{
    setpgid(0, 0);
    sigprocmask(SIG_SETMASK, mask, NULL);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    if (assignment)
        putenv((char *)assignment);
    list_add(arguments, NULL);
    execv(arguments.items[0], (char *const *)arguments.items);
    dprintf(STDERR_FILENO, "cannot run %s: %s\n", arguments.items[0], strerror(errno));
    _exit(STATUS_FAILED);
}

/* SIGCHLD if it has ended; else the signal that came first, or -1 when the time is up. */
static int await(pid_t child, int *status, const sigset_t *signals, unsigned seconds)
{
    int got = SIGCHLD;
    while (got == SIGCHLD && waitpid(child, status, WNOHANG) == 0)
        do
            got = sigtimedwait(signals, NULL, &(struct timespec){.tv_sec = seconds});
        while (got < 0 && errno == EINTR);
    return got;
}

static string_list read_lines(int fd)
{
    string_list lines = {0};
    FILE *file = lseek(fd, 0, SEEK_SET) == 0 ? fdopen(fd, "r") : NULL;
    char *line = NULL;
    for (size_t size = 0; file && lines.count < MOST_LINES && getline(&line, &size, file) >= 0;)
        list_add(lines, words("%.*s", (int)strcspn(line, "\n"), line));
    free(line);
    if (file)
        fclose(file);
    return lines;
}

struct outcome child_run(string_list arguments, const char *assignment, unsigned seconds)
{
    sigset_t signals;
    sigset_t before;
    sigemptyset(&signals);
    static const int awaited[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < LENGTH_OF(awaited); i++)
        sigaddset(&signals, awaited[i]);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &signals, &before);
    int output = memfd_create("output", MFD_CLOEXEC);
    pid_t child = output < 0 ? -1 : fork();
    if (child < 0)
        fail("cannot start %s: %s", arguments.items[0], strerror(errno));
    if (child == 0)
        become(arguments, assignment, output, &before);
    setpgid(child, child);

    int status = -1;
    int got = await(child, &status, &signals, seconds);
    /* A launcher needs a moment to end its ranks. */
    if (got != SIGCHLD && kill(-child, SIGTERM) == 0 &&
        await(child, &status, &signals, SECONDS_TO_END) != SIGCHLD && kill(-child, SIGKILL) == 0)
        waitpid(child, &status, 0);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return (struct outcome){.lines = read_lines(output),
                            .succeeded = got == SIGCHLD && status == 0,
                            .timed_out = got<0, .interrupted = got> 0 && got != SIGCHLD};
}
