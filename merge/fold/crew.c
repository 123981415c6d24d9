#include "merge/fold/crew.h"

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

/* Each has the debug information in memory. */
enum { MOST_MEMBERS = 16 };

void crew_work(const struct survey_order *order, size_t member, size_t members,
               bool (*send)(const byte_list *bytes))
{
    struct census_taker taker = {0};
    bool is_heard = true;
    for (size_t i = member; is_heard && i < order->folders.count; i += members) {
        void *mark = memory_mark();
        struct survey survey = survey_node(order, order->folders.items[i], SIZE_MAX, &taker);
        const byte_list bytes = survey_bytes(&survey);
        is_heard = send(&bytes);
        memory_release_to(mark);
    }
    census_taker_free(&taker);
}

static struct {
    pid_t pid;
    FILE *pipe; /* NULL for one that could not be started, or has failed */
} forked[MOST_MEMBERS];

static FILE *to_parent;

static bool send_to_parent(const byte_list *bytes)
{
    return fwrite(&bytes->count, sizeof bytes->count, 1, to_parent) == 1 &&
           fwrite(bytes->items, bytes->count, 1, to_parent) == 1 && fflush(to_parent) == 0;
}

static void fork_member(const struct survey_order *order, size_t member, size_t members)
{
    int ends[2];
    if (pipe(ends) != 0)
        return;
    forked[member].pid = fork();
    if (forked[member].pid == 0) {
        /* Its writing fails only once nobody else holds the other end. */
        close(ends[0]);
        for (size_t i = 0; i < member; i++)
            if (forked[i].pipe)
                close(fileno(forked[i].pipe));
        to_parent = memory_or_exit(fdopen(ends[1], "wb"));
        crew_work(order, member, members, send_to_parent);
        _exit(0);
    }
    close(ends[1]);
    forked[member].pipe = memory_or_exit(fdopen(ends[0], "rb"));
}

static size_t start_forked(const struct survey_order *order)
{
    size_t members = usable_cores();
    members = members < MOST_MEMBERS ? members : MOST_MEMBERS;
    fflush(NULL);
    for (size_t member = 0; members > 1 && member < members; member++)
        fork_member(order, member, members);
    return members;
}

static void hang_up(size_t member)
{
    if (forked[member].pipe)
        fclose(forked[member].pipe);
    forked[member].pipe = NULL;
}

static byte_list receive_forked(size_t member)
{
    FILE *pipe = forked[member].pipe;
    size_t size;
    if (pipe && fread(&size, sizeof size, 1, pipe) == 1) {
        byte_list bytes = {allocate(size), size, size};
        if (fread(bytes.items, size, 1, pipe) == 1)
            return bytes;
    }
    hang_up(member);
    return (byte_list){0};
}

static void finish_forked(void)
{
    for (size_t member = 0; member < MOST_MEMBERS; member++) {
        hang_up(member);
        if (forked[member].pid > 0)
            waitpid(forked[member].pid, NULL, 0);
        forked[member].pid = 0;
    }
}

const struct crew forked_crew = {start_forked, receive_forked, finish_forked};
