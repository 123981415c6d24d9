#include "cli/command.h"

#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "format/spelling.h"
#include "merge/render/terminal.h"
#include "merge/util/words.h"

enum { FIRST_FLAG = 256, HELP_COLUMN = 26 };

const struct command *current_command;

static void print_message(const char *format, va_list arguments)
{
    /* In one write, so that a launcher does not mix it with other ranks' output. */
    char *line = NULL;
    size_t length = 0;
    FILE *memory = open_memstream(&line, &length);
    terminal_line((struct terminal){memory ? memory : stderr}, STYLE_PLAIN, "hybrid: %s",
                  words_from(format, arguments));
    if (memory && fclose(memory) == 0)
        fwrite(line, 1, length, stderr);
    free(line);
}

#define PRINT_MESSAGE(format)             \
    do {                                  \
        va_list arguments;                \
        va_start(arguments, format);      \
        print_message(format, arguments); \
        va_end(arguments);                \
    } while (0)

void remark(const char *format, ...)
{
    PRINT_MESSAGE(format);
}

void fail(const char *format, ...)
{
    PRINT_MESSAGE(format);
    exit(STATUS_FAILED);
}

void fail_usage(const char *format, ...)
{
    PRINT_MESSAGE(format);
    fprintf(stderr, "See: hybrid %s--help\n",
            current_command ? words("%s ", current_command->name) : "");
    exit(STATUS_USAGE);
}

static _Noreturn void print_help(const struct flag *flags)
{
    const struct command *command = current_command;
    printf("Usage: hybrid %s %s%s\n\n%s.\n\n", command->name, flags->name ? "[OPTION...] " : "",
           command->operands, command->summary ? command->summary : "For the library's own use");
    for (const struct flag *flag = flags; flag->name; flag++) {
        const char *usage = words("  %s--%s %s", flag->letter ? words("-%c, ", flag->letter) : "",
                                  flag->name, flag->value ? flag->value : "");
        terminal_paragraph(terminal_on(stdout), STYLE_PLAIN,
                           words("%-*s %s", HELP_COLUMN, usage, flag->help), HELP_COLUMN + 1);
    }
    if (command->example)
        printf("%sExample:\n  %s\n", flags->name ? "\n" : "", command->example);
    exit(STATUS_DONE);
}

static _Noreturn void reject_flag(const char *typed, const struct flag *flags)
{
    const char *name = typed + strspn(typed, "-");
    struct spelling spelling = {.typed = words("%.*s", (int)strcspn(name, "="), name)};
    for (const struct flag *flag = flags; flag->name; flag++)
        spelling_consider(&spelling, flag->name);
    fail_usage("no option %s%s", typed,
               spelling.best ? words("; did you mean --%s?", spelling.best) : "");
}

/* A switch may have a value only after "=", as in --trace=off. */
static int takes(const struct flag *flag)
{
    return !flag->value            ? no_argument
           : flag->value[0] == '[' ? optional_argument
                                   : required_argument;
}

struct invocation parse_arguments(int count, char **arguments, const struct flag *flags,
                                  bool in_order)
{
    LIST(struct option) options = {0};
    const char *letters = in_order ? "+:h" : ":h";
    for (const struct flag *flag = flags; flag->name; flag++) {
        list_add(options, {flag->name, takes(flag), NULL, FIRST_FLAG + (int)(flag - flags)});
        if (flag->letter)
            letters = words("%s%c%s", letters, flag->letter, flag->value ? ":" : "");
    }
    struct invocation invocation = {.values = allocate(options.count * sizeof(string_list))};
    list_add(options, {"help", no_argument, NULL, 'h'});
    list_add(options, {0});

    for (int found; (found = getopt_long(count, arguments, letters, options.items, NULL)) != -1;) {
        for (const struct flag *flag = flags; flag->name; flag++)
            found = flag->letter == found ? FIRST_FLAG + (int)(flag - flags) : found;
        if (found == 'h')
            print_help(flags);
        if (found == ':')
            fail_usage("%s needs a value", arguments[optind - 1]);
        if (found < FIRST_FLAG)
            reject_flag(optopt && optopt < FIRST_FLAG ? words("-%c", optopt)
                                                      : arguments[optind - 1],
                        flags);
        list_add(invocation.values[found - FIRST_FLAG], optarg ? optarg : "on");
    }
    for (int i = optind; i < count; i++)
        list_add(invocation.operands, arguments[i]);
    return invocation;
}

const char *flag_value(const struct invocation *invocation, int flag, const char *fallback)
{
    return invocation->values[flag].count ? *list_last(invocation->values[flag]) : fallback;
}

size_t flag_choice(const struct invocation *invocation, const struct flag *flags, int flag,
                   const char *const *choices)
{
    const char *value = flag_value(invocation, flag, choices[0]);
    const char *all = NULL;
    for (size_t i = 0; choices[i]; i++) {
        if (strcasecmp(value, choices[i]) == 0)
            return i;
        all = words_join(all, choices[i + 1] ? ", " : " or ", choices[i]);
    }
    fail_usage("--%s takes %s, not \"%s\"", flags[flag].name, all, value);
}

const struct rank_set *flag_set(const struct invocation *invocation, const struct flag *flags,
                                int flag)
{
    struct rank_set *set = invocation->values[flag].count ? NEW(struct rank_set) : NULL;
    list_each (value, invocation->values[flag])
        if (!rank_set_parse(set, *value))
            fail_usage("--%s takes numbers such as 0-4,7, not \"%s\"", flags[flag].name, *value);
    return set;
}

FILE *output_open(const char *path)
{
    FILE *file = path && strcmp(path, "-") != 0 ? fopen(path, "we") : stdout;
    if (!file)
        fail("cannot write %s: %s", path, strerror(errno));
    return file;
}

void output_close(FILE *file, const char *path)
{
    if (fflush(file) != 0 || ferror(file) || (file != stdout && fclose(file) != 0))
        fail("cannot write %s: %s", path ? path : "the output", strerror(errno));
}
