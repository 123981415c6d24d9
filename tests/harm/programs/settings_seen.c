/* Prints what a program can learn about its own signals, as it changes them. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

static volatile int calls;
static sigset_t mask_in_handler;

static void handler(int number)
{
    calls += number;
    sigprocmask(SIG_BLOCK, NULL, &mask_in_handler);
}

static const char *name_of(void (*function)(int))
{
    return function == SIG_DFL   ? "default"
           : function == SIG_IGN ? "ignore"
           : function == handler ? "own"
                                 : "other";
}

static void show_action(int number)
{
    struct sigaction now;
    sigaction(number, NULL, &now);
    int flags = SA_RESTART | SA_NODEFER | SA_ONSTACK | SA_SIGINFO;
    printf(" %s/%x/%d", name_of(now.sa_handler),
           now.sa_handler == SIG_DFL ? 0 : now.sa_flags & (flags | SA_RESETHAND),
           sigismember(&now.sa_mask, SIGCHLD));
}

static void deliver(int number)
{
    raise(number);
    printf(" calls=%d", calls);
    if (number != SIGRTMAX - 9) /* the library's, whose handler runs under the library's mask */
        printf(" blocked=%d%d%d", sigismember(&mask_in_handler, number),
               sigismember(&mask_in_handler, SIGCHLD), sigismember(&mask_in_handler, SIGWINCH));
    show_action(number);
}

static void try_signal(int number)
{
    printf("signal %d:", number);
    show_action(number);
    printf(" %s", name_of(signal(number, handler)));
    deliver(number);
    printf(" %s", name_of(signal(number, SIG_IGN)));
    deliver(number);
    printf(" %s", name_of(sysv_signal(number, handler)));
    deliver(number);
    printf(" %s", name_of(sigset(number, handler)));
    deliver(number);
    printf(" %s", name_of(ssignal(number, SIG_DFL)));

    struct sigaction once = {.sa_handler = handler, .sa_flags = SA_RESETHAND};
    sigaddset(&once.sa_mask, SIGCHLD);
    sigaction(number, &once, NULL);
    show_action(number);
    deliver(number);
    putchar('\n');
}

static void try_stack(size_t size, int flags)
{
    stack_t old;
    errno = 0;
    int result = sigaltstack(&(stack_t){malloc(size), flags, size}, NULL);
    printf("stack of %zu: %d, errno %d;", size, result, errno);
    sigaltstack(NULL, &old);
    printf(" now %zu, flags %d\n", old.ss_size, old.ss_flags);
}

int main(void)
{
    printf("errno %d\n", errno);
    setlinebuf(stdout);
#pragma omp parallel
    calls = 0;
    for (int number = 1; number <= SIGRTMAX; number++)
        if (number != SIGKILL && number != SIGSTOP && (number <= SIGSYS || number >= SIGRTMIN))
            try_signal(number);
    try_stack(1, 0);
    try_stack(64 << 10, 0);
    try_stack(4 << 20, 0);
    try_stack(64 << 10, SS_DISABLE);
    return 0;
}
