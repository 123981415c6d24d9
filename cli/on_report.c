#include "cli/on_report.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/time_limit.h"
#include "format/files.h"
#include "format/settings.h"
#include "format/text.h"
#include "merge/util/dates.h"
#include "merge/util/words.h"

#define SETTING SETTING_PREFIX "ON_REPORT"

/* We must answer before the rank's patience ends. */
#define MARGIN_SECONDS 0.5
enum { LEAST_SECONDS = 1, MOST_SECONDS_WITHOUT_LIMIT = 10, LOOK_MS = 10 };
enum { MOST_OUTPUT = 2048, NOT_STARTED = 127 };

static bool is_of_a_failure(enum trigger trigger, const struct verdict *verdict)
{
    if (!verdict)
        return trigger != TRIGGER_REQUEST && trigger != TRIGGER_CLEAN_END;
    return verdict->kind == VERDICT_NONE ? verdict->findings.count > 0
                                         : verdict->kind != VERDICT_SNAPSHOT;
}

/* Once a run. But a stall may pass, and must not silence a failure that comes after it. */
static bool is_first_to_tell(const char *run, enum trigger trigger, const struct verdict *verdict)
{
    bool is_first = file_claim(words("%s/" RUN_TOLD, run));
    bool may_pass = verdict ? verdict->kind == VERDICT_STALL : trigger == TRIGGER_HANG;
    bool ends_a_stall =
        trigger == TRIGGER_SIGNAL ||
        (verdict && (verdict->kind == VERDICT_TERMINATED || verdict->kind == VERDICT_NONE));
    if (may_pass || (ends_a_stall && !is_first))
        return is_first;
    return file_claim(words("%s/" RUN_TOLD ".end", run));
}

static double take_time_limit(void)
{
    double left = time_limit_seconds_left();
    time_limit_lift();
    return isinf(left) ? MOST_SECONDS_WITHOUT_LIMIT : fmax(left - MARGIN_SECONDS, LEAST_SECONDS);
}

/* In a group of its own, to be ended with all that it has started. Its output goes to a file,
 * since a launcher waits for whoever holds the job's. */
static _Noreturn void become_program(const char *program, const char *run, int output)
{
    sigset_t none;
    sigemptyset(&none);
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigprocmask(SIG_SETMASK, &none, NULL);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    unsetenv(SETTING);
    execlp(program, program, run, NULL);
    dprintf(output, "%m%s\n",
            strchr(program, ' ') ? ". Name one program, without arguments: there is no shell" : "");
    _exit(NOT_STARTED);
}

/* Returns NULL, or what became of it. */
static const char *await_program(pid_t pid, double seconds)
{
    int status = 0;
    double deadline = monotonic_seconds() + seconds;
    while (waitpid(pid, &status, WNOHANG) == 0) {
        if (monotonic_seconds() >= deadline) {
            kill(-pid, SIGKILL);
            return words("was ended after %s; HYBRID_GRACE gives it more", words_duration(seconds));
        }
        usleep(LOOK_MS * 1000);
    }
    if (WIFSIGNALED(status))
        return words("died of signal %d", WTERMSIG(status));
    return WEXITSTATUS(status) ? words("failed with status %d", WEXITSTATUS(status)) : NULL;
}

static void pass_on(const char *program, int output)
{
    char text[MOST_OUTPUT + 1] = "";
    char *rest = pread(output, text, MOST_OUTPUT, 0) > 0 ? text : NULL;
    for (const char *line; (line = strsep(&rest, "\n"));)
        if (*line)
            remark("%s: %s", text_basename(program), line);
}

void on_report(const struct job *job, const struct run *run, const struct verdict *verdict)
{
    const char *program = getenv(SETTING); /* as the rank has resolved it */
    enum trigger trigger = job->ranks.count ? job->ranks.items[0]->origin.trigger : TRIGGER_FAILURE;
    if (!program || !is_of_a_failure(trigger, verdict) ||
        !is_first_to_tell(run->path, trigger, verdict))
        return;
    double seconds = take_time_limit();
    int output = file_open(words("%s/" RUN_TOLD, run->path), O_RDWR | O_TRUNC | O_APPEND);
    output = output < 0 ? file_open("/dev/null", O_RDWR) : output;
    pid_t pid = fork();
    if (pid == 0)
        become_program(program, run->path, output);
    const char *problem = pid < 0 ? words("cannot be started: %m") : await_program(pid, seconds);
    pass_on(program, output);
    close(output);
    if (problem)
        remark("warning: " SETTING ": %s %s", program, problem);
}
