#include "merge/vars/gdb.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "format/text.h"
#include "merge/util/dates.h"
#include "merge/util/words.h"

enum { DEEPEST_RESULT = 32 };

/* gdb reads containers through libstdc++'s scripts. Only the system's are run, never one that a
 * dump names. */
static const char load_container_scripts[] =
    "python import glob, sys; found = sorted(glob.glob('/usr/share/gcc*/python'))[-1:]; "
    "sys.path[:0] = found; "
    "found = found and __import__('libstdcxx.v6').v6.register_libstdcxx_printers(None)";

struct gdb {
    pid_t pid;
    FILE *channel;
    json_t *results;
    const char *last_words;
    double deadline;
    bool dead;
};

/* For libraries that have moved, or that the program opened by a relative path. */
static const char *library_folders(const struct core_file *core)
{
    const char *folders = "";
    list_each (path, core->libraries) {
        const char *folder = words("%.*s", (int)(text_basename(*path) - *path), *path);
        if (!strpbrk(folder, ":\n") && !strstr(words(":%s:", folders), words(":%s:", folder)))
            folders = words_join(folders, ":", folder);
    }
    return folders ? folders : "";
}

string_list gdb_arguments(const struct core_file *core, string_list debug_folders)
{
    const char *debug_path = NULL;
    list_each (folder, debug_folders)
        debug_path = words_join(debug_path, ":", *folder);
    const char *const before[] = {
        "set auto-load off",
        "set debuginfod enabled off",
        "set libthread-db-search-path $sdir", /* the system's, never one beside the program's libc
                                               */
        "set print thread-events off",
        load_container_scripts,
        words("set solib-search-path %s", library_folders(core)),
        words("set debug-file-directory %s", words_join(debug_path, ":", "/usr/lib/debug")),
    };
    string_list arguments = {0};
    list_add(arguments, "gdb");
    list_add(arguments, "--nx");
    list_add(arguments, "--quiet");
    for (size_t i = 0; i < LENGTH_OF(before); i++)
        list_add(arguments, words("--init-eval-command=%s", before[i]));
    list_add(arguments, words("--se=%s", core->program));
    list_add(arguments, words("--core=%s", core->path));
    /* Marked write-only, what the core lacks cannot be mistaken for its initial value. */
    list_add(arguments, "--eval-command=set mem inaccessible-by-default off");
    list_each (range, core->left_out)
        list_add(arguments, words("--eval-command=mem %#" PRIx64 " %#" PRIx64 " wo", range->start,
                                  range->end));
    return arguments;
}

/* We go by gdb's messages; and an old gdb has no switch for debuginfod. */
static char **environment_for_gdb(void)
{
    string_list entries = {0};
    list_add(entries, "LANGUAGE=C");
    for (char **entry = environ; *entry; entry++)
        if (!text_starts(*entry, "LANGUAGE=") && !text_starts(*entry, "DEBUGINFOD_URLS="))
            list_add(entries, *entry);
    list_add(entries, NULL);
    return (char **)entries.items;
}

static int spawn(pid_t *pid, string_list given, int channel)
{
    string_list arguments = {0};
    list_each (argument, given)
        list_add(arguments, *argument);
    list_add(arguments, "--interpreter=mi");
    list_add(arguments, NULL);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        posix_spawn_file_actions_adddup2(&actions, channel, fd);
    int error = posix_spawnp(pid, arguments.items[0], &actions, NULL, (char **)arguments.items,
                             environment_for_gdb());
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

struct gdb *gdb_start(string_list arguments, double seconds)
{
    struct gdb *gdb = NEW(struct gdb);
    gdb->deadline = monotonic_seconds() + seconds;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return NULL;
    int error = spawn(&gdb->pid, arguments, ends[1]);
    close(ends[1]);
    if (!error && (gdb->channel = fdopen(ends[0], "r")))
        return gdb;
    error = error ? error : errno;
    close(ends[0]);
    errno = error;
    return NULL;
}

void gdb_end(struct gdb *gdb)
{
    json_decref(gdb->results);
    fclose(gdb->channel);
    kill(gdb->pid, SIGKILL);
    waitpid(gdb->pid, NULL, 0);
}

static char read_escape(const char **text)
{
    static const char letters[] = "ntre";
    int code = 0;
    int digits = 0;
    for (; digits < 3 && **text >= '0' && **text <= '7'; digits++)
        code = 8 * code + *(*text)++ - '0';
    if (digits || !**text)
        return (char)code;
    const char *letter = strchr(letters, *(*text)++);
    return *(letter ? &"\n\t\r\033"[letter - letters] : *text - 1);
}

/* Moves *text past a string in C's syntax. */
static const char *read_string(const char **text)
{
    LIST(char) bytes = {0};
    for (++*text; **text && **text != '"';) {
        char byte = *(*text)++;
        if (byte == '\\')
            byte = read_escape(text);
        list_add(bytes, byte);
    }
    *text += **text == '"';
    list_add(bytes, '\0');
    return words_foreign(bytes.items, SIZE_MAX);
}

/* Items are VALUE or NAME=VALUE, and a value is a string, {items} or [items]. */
static json_t *read_items(const char **text, json_t *into, int depth)
{
    while (**text && !strchr("]}\n", **text) && depth < DEEPEST_RESULT) {
        *text += **text == ',';
        size_t length = strcspn(*text, "=\"[{]}");
        const char *name = words_foreign(*text, length);
        *text += length + ((*text)[length] == '=');
        char opener = **text;
        json_t *value;
        if (opener == '"') {
            value = json_string(read_string(text));
        } else if (opener == '{' || opener == '[') {
            ++*text;
            value = read_items(text, opener == '{' ? json_object() : json_array(), depth + 1);
            *text += **text != '\0';
        } else {
            break;
        }
        if (json_is_array(into))
            json_array_append_new(into, value);
        else
            json_object_set_new(into, name, value);
    }
    return into;
}

static bool read_line_in_time(struct gdb *gdb, char **line, size_t *size)
{
    int64_t left = (int64_t)((gdb->deadline - monotonic_seconds()) * 1e6);
    struct timeval limit = {left / 1000000, left % 1000000};
    return left > 0 &&
           setsockopt(fileno(gdb->channel), SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit) == 0 &&
           getline(line, size, gdb->channel) > 0;
}

struct gdb_answer gdb_ask(struct gdb *gdb, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *command = words("1%s\n", words_from(format, arguments));
    va_end(arguments);
    json_decref(gdb->results);
    gdb->results = NULL;
    if (gdb->dead)
        return (struct gdb_answer){.error = "gdb has ended", .printed = ""};
    send(fileno(gdb->channel), command, strlen(command), MSG_NOSIGNAL);

    /* The 1 comes back in front of the result, and tells it from those of gdb's own start. */
    struct gdb_answer answer = {.printed = ""};
    char *line = NULL;
    for (size_t size = 0; !gdb->results && read_line_in_time(gdb, &line, &size);) {
        const char *rest = line + 1;
        if (text_starts(line, "1^")) {
            rest = line + strcspn(line, ",");
            gdb->results = answer.results = read_items(&rest, json_object(), 0);
            answer.error = text_starts(line, "1^error") ? gdb_text(answer.results, "msg") : NULL;
        } else if (text_starts(line, "~\"")) {
            answer.printed = words("%s%s", answer.printed, read_string(&rest));
        } else if (!strchr("=*^(\n", line[0])) {
            const char *text = text_starts(line, "&\"") ? read_string(&rest) : line;
            gdb->last_words = words_foreign(text, strcspn(text, "\n"));
        }
    }
    free(line);
    gdb->dead |= !gdb->results;
    if (gdb->dead)
        answer.error = "gdb has ended";
    return answer;
}

const char *gdb_death(const struct gdb *gdb)
{
    return !gdb->dead ? NULL : gdb->last_words ? gdb->last_words : "it said nothing";
}

bool gdb_is_late(const struct gdb *gdb)
{
    return gdb->dead && !feof(gdb->channel) && monotonic_seconds() >= gdb->deadline - 1;
}

const char *gdb_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? words("%s", text) : "";
}
