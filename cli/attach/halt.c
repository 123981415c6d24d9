#include "cli/attach/halt.h"

#include <elf.h>
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/attach/short_write.h"
#include "cli/attach/targets.h"
#include "format/files.h"
#include "format/processes.h"
#include "format/text.h"
#include "merge/util/words.h"

enum { CHECK_MICROSECONDS = 200, CHECKS = 10000, CALL_ARGUMENTS = 6 };

static bool reads_a_pipe(int tid, uint64_t fd)
{
    char target[PATH_MAX] = "";
    return readlink(words("/proc/%d/fd/%d", tid, (int)fd), target, sizeof target - 1) > 0 &&
           text_starts(target, "pipe:");
}

static bool is_taken_up_again(int tid, long call, uint64_t first_argument)
{
    static const long calls[] = {
        SYS_futex, SYS_nanosleep, SYS_clock_nanosleep, SYS_restart_syscall, SYS_ppoll, SYS_pselect6,
        SYS_wait4, SYS_waitid,    SYS_rt_sigsuspend,   SYS_flock,           SYS_fcntl,
#ifdef SYS_poll
        SYS_poll,  SYS_select,    SYS_pause,
#endif
    };
    for (size_t i = 0; i < LENGTH_OF(calls); i++)
        if (calls[i] == call)
            return true;
    return call == SYS_read && reads_a_pipe(tid, first_argument);
}

/* The file holds "running", or a call's number and its arguments (or -1), then sp and pc. */
struct glance glance_at(int tid)
{
    struct glance glance = {process_status(tid, NULL)};
    char line[256];
    const char *at = thread_text(tid, "syscall", line, sizeof line);
    if (!*at || *at == 'r') {
        glance.must_sleep_on = !*at && glance.status != 'R' && glance.status != 'T';
        return glance;
    }
    bool is_in_call = *at != '-';
    at += !is_in_call;
    long call = (long)text_number(&at, 10);
    uint64_t arguments[CALL_ARGUMENTS] = {0};
    for (int i = 0; is_in_call && i < CALL_ARGUMENTS; i++)
        arguments[i] = text_number(&at, 16);
    glance.registers.value[STACK_POINTER] = text_number(&at, 16);
    glance.registers.pc = text_number(&at, 16);
    glance.is_asleep = glance.registers.pc != 0;
    glance.is_writing = is_in_call && (call == SYS_write || call == SYS_writev ||
                                       call == SYS_sendto || call == SYS_sendmsg);
    glance.must_sleep_on = glance.status != 'T' && (glance.status == 'D' || !is_in_call ||
                                                    !is_taken_up_again(tid, call, arguments[0]));
    return glance;
}

static bool transfer_registers(int tid, bool sets, struct user_regs_struct *machine)
{
    struct iovec vector = {machine, sizeof *machine};
    return ptrace(sets ? PTRACE_SETREGSET : PTRACE_GETREGSET, tid, (long)NT_PRSTATUS, &vector) ==
               0 &&
           vector.iov_len == sizeof *machine;
}

#ifdef __aarch64__
static struct registers registers_of(const struct user_regs_struct *machine)
{
    struct registers registers = {.pc = machine->pc, .are_whole = true};
    memcpy(registers.value, machine->regs, sizeof machine->regs);
    registers.value[STACK_POINTER] = machine->sp;
    return registers;
}

/* These two need the call's first argument, which is overwritten by now. */
static bool repeat_interrupted_call(struct user_regs_struct *machine)
{
    (void)machine;
    return false;
}

static void complete_short_write(int tid, const struct user_regs_struct *machine)
{
    (void)tid, (void)machine;
}
#else
static struct registers registers_of(const struct user_regs_struct *machine)
{
    return (struct registers){machine->rip,
                              {machine->rax, machine->rdx, machine->rcx, machine->rbx, machine->rsi,
                               machine->rdi, machine->rbp, machine->rsp, machine->r8, machine->r9,
                               machine->r10, machine->r11, machine->r12, machine->r13, machine->r14,
                               machine->r15},
                              true};
}

/* For a thread that entered such a call between our glance and the stop. */
static bool repeat_interrupted_call(struct user_regs_struct *machine)
{
    enum { RESTART_UNLESS_HANDLED = 514 }; /* the kernel's ERESTARTNOHAND */
    long call = (long)machine->orig_rax;
    if (call < 0 || (long)machine->rax != -EINTR || call == SYS_close || call == SYS_connect)
        return false;
    machine->rax = (uint64_t)-RESTART_UNLESS_HANDLED;
    return true;
}

static void store_result(const struct returned_call *call)
{
    ptrace(PTRACE_POKEUSER, call->tid, offsetof(struct user, regs.rax), call->result);
}

static void complete_short_write(int tid, const struct user_regs_struct *machine)
{
    short_write_complete((struct returned_call){tid,
                                                (long)machine->orig_rax,
                                                {machine->rdi, machine->rsi, machine->rdx},
                                                (int64_t)machine->rax},
                         store_result);
}
#endif

/* A signal of its own may have come before our stop, and must then be passed on. */
static bool receive(int tid, int status, struct registers *registers, int *signal)
{
    struct user_regs_struct machine;
    bool is_signal = status >> 16 == 0;
    *signal = is_signal ? WSTOPSIG(status) : 0;
    if (!WIFSTOPPED(status) || !transfer_registers(tid, false, &machine))
        return false;
    if ((is_signal || WSTOPSIG(status) == SIGTRAP) && repeat_interrupted_call(&machine))
        transfer_registers(tid, true, &machine);
    if (!is_signal && WSTOPSIG(status) == SIGTRAP)
        complete_short_write(tid, &machine);
    *registers = registers_of(&machine);
    return true;
}

bool halt_begin(int tid, struct registers *registers, int *signal)
{
    bool is_ours = ptrace(PTRACE_SEIZE, tid, NULL, NULL) == 0;
    ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
    for (int check = 0; check < (is_ours ? CHECKS : 1); check++) {
        int status;
        for (int stopped; (stopped = waitpid(-1, &status, __WALL | WNOHANG)) > 0;) {
            if (receive(stopped, status, registers, signal) && stopped == tid)
                return true;
            halt_end(stopped, *signal);
            if (stopped == tid)
                return false;
        }
        usleep(CHECK_MICROSECONDS);
    }
    return false;
}

void halt_end(int tid, int signal)
{
    ptrace(PTRACE_DETACH, tid, NULL, (long)signal);
}

static const char *yama_refusal(void)
{
    char scope[8];
    file_load("/proc/sys/kernel/yama/ptrace_scope", scope, sizeof scope);
    if (scope[0] == '3')
        return "kernel.yama.ptrace_scope is 3, which forbids it to all until the node is restarted";
    if (scope[0] == '1' || scope[0] == '2')
        return words("kernel.yama.ptrace_scope is %c. Run this as root, with the ranks' process "
                     "ids, or ask for `sysctl kernel.yama.ptrace_scope=0` on the job's nodes",
                     scope[0]);
    return NULL;
}

/* Reading its memory needs the same right as a stop, and does nothing to the process. */
const char *halt_refusal(int pid)
{
    const char *status = proc_text(pid, "status", NULL);
    int tracer = (int)text_field(status, "\nTracerPid:", 10);
    if (tracer)
        return words("process %d is tracing it already. End that debugger or tracer first", tracer);
    char byte;
    errno = 0;
    process_vm_readv(pid, &(struct iovec){&byte, 1}, 1, &(struct iovec){NULL, 1}, 1, 0);
    if (errno != EPERM && errno != ENOSYS) {
        ptrace(PTRACE_PEEKDATA, pid, NULL, NULL); /* ESRCH, unless the call itself is filtered */
        if (errno == ESRCH)
            return NULL;
    }
    if (text_field(status, "\nUid:", 10) != getuid())
        return "it is another user's. Run this as that user";
    return yama_refusal() ? yama_refusal()
                          : "the process has made itself undumpable or has privileges, or a "
                            "security policy is in the way. Run this as root, and in a container "
                            "with the capability SYS_PTRACE";
}
