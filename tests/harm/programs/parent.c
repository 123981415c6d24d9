/* usage: parent healthy|crash PROGRAM
 * Each rank has children of every kind, most of which end badly. PROGRAM is alone.c. */
#include <mpi.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void show(const char *child, int status)
{
    printf("%s: %s %d\n", child, WIFSIGNALED(status) ? "signal" : "status",
           WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status));
    fflush(stdout);
}

static void await(const char *child, pid_t pid)
{
    int status = 0;
    waitpid(pid, &status, 0);
    show(child, status);
}

static void have_children(char *program)
{
    pid_t pid = fork();
    if (pid == 0) {
        signal(SIGSEGV, SIG_DFL);
#pragma omp parallel num_threads(1)
        raise(SIGSEGV);
    }
    await("forked", pid);

    pid = fork();
    if (pid == 0)
        _exit(5);
    await("forked to exit", pid);

    pid = vfork();
    if (pid == 0)
        _exit(6);
    await("vforked", pid);

    pid = _Fork();
    if (pid == 0)
        raise(SIGTERM);
    await("forked without handlers", pid);

    posix_spawn(&pid, program, NULL, NULL, (char *[]){program, "crash", NULL}, environ);
    await("spawned", pid);

    setenv("PROGRAM", program, 1);
    show("through a shell", system("\"$PROGRAM\" exit-3; exit $?"));
}

int main(int argc, char **argv)
{
    int rank;
    have_children(argv[2]);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    have_children(argv[2]);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1 && strcmp(argv[1], "crash") == 0)
        *(volatile int *)NULL = 1; // CRASH
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
