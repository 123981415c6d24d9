#include "cli/doctor/doctor.h"

#include <string.h>

#include "cli/command.h"
#include "cli/doctor/child.h"
#include "merge/render/terminal.h"
#include "merge/util/words.h"

enum { FLAG_SELF_TEST, FLAG_LAUNCHER };
enum { TEXT_COLUMN = 22 };

static const struct flag flags[] = {
    {"self-test", NULL,
     "also crash a small process of our own on the program's OpenMP runtime, and check its report"},
    {"launcher", "COMMAND",
     "run the self-test as a job of the program's MPI, such as with 'mpirun -n 2'"},
    {0},
};

static void print_checkup(struct terminal terminal, const char *title,
                          const struct checkup *checkup, size_t counts[GRADES])
{
    static const char *const grades[] = {"ok", "note", "WARNING", "PROBLEM"};
    static const enum style styles[] = {STYLE_PLAIN, STYLE_PLAIN, STYLE_STRONG, STYLE_ALARM};
    terminal_line(terminal, STYLE_STRONG, "%s", title);
    list_each (check, checkup->checks) {
        terminal_paragraph(
            terminal, styles[check->grade],
            words("  %-8s %-10s %s", grades[check->grade], check->topic, check->text), TEXT_COLUMN);
        if (check->fix)
            terminal_paragraph(terminal, STYLE_PLAIN,
                               words("%*sFix: %s", TEXT_COLUMN, "", check->fix), TEXT_COLUMN);
        counts[check->grade]++;
    }
    terminal_gap(terminal);
    fflush(terminal.file);
}

static void print_summary(struct terminal terminal, const size_t counts[GRADES])
{
    const char *found = words_join(
        counts[GRADE_PROBLEM] ? words_count(counts[GRADE_PROBLEM], "problem") : NULL, " and ",
        counts[GRADE_WARNING] ? words_count(counts[GRADE_WARNING], "warning") : NULL);
    terminal_line(terminal, STYLE_STRONG, "Found %s.", *found ? found : "nothing in the way");
}

static int doctor(int count, char **arguments)
{
    struct invocation invocation = parse_arguments(count, arguments, flags, false);
    if (invocation.operands.count > 1)
        fail_usage("name one program, without its arguments");
    const char *name = invocation.operands.count ? invocation.operands.items[0] : NULL;
    /* As `hybrid run` would find it. */
    name = name && !strchr(name, '/') && command_path(name) ? command_path(name) : name;
    const char *launcher = flag_value(&invocation, FLAG_LAUNCHER, NULL);
    bool tests = launcher || invocation.values[FLAG_SELF_TEST].count;
    struct checkup of_program = {0};
    struct runtimes runtimes = name ? check_program(&of_program, name) : (struct runtimes){0};
    if (launcher && !runtimes.mpi)
        fail_usage("--launcher needs a program that loads an MPI library, to take that from");

    struct terminal terminal = terminal_on(stdout);
    size_t counts[GRADES] = {0};
    if (name)
        print_checkup(terminal, words("Program %s", name), &of_program, counts);
    struct checkup of_machine = {0};
    check_machine(&of_machine, &runtimes);
    print_checkup(terminal, "This machine and this shell", &of_machine, counts);
    if (tests) {
        struct checkup of_test = {0};
        check_by_self_test(&of_test, &runtimes, launcher);
        print_checkup(terminal, "Self-test", &of_test, counts);
    }
    print_summary(terminal, counts);
    if (!name)
        terminal_line(terminal, STYLE_PLAIN,
                      "For a program's MPI, OpenMP runtime and debug information: hybrid doctor "
                      "./app");
    output_close(stdout, NULL);
    return STATUS_DONE;
}

const struct command doctor_command = {"doctor", "[PROGRAM]",
                                       "Say what will and will not work here, and the fix",
                                       "hybrid doctor --launcher 'mpirun -n 2' ./app", doctor};
