#include "format/salvage.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "format/files.h"
#include "format/store.h"
#include "format/text.h"

/* A file that is being set up is neither locked nor filled for a moment. */
enum { SETUP_SECONDS = 60 };

static char *page_path_of(unsigned user, const char *job, const char *node,
                          char path[RUN_PATH_SIZE])
{
    return text_format(path, RUN_PATH_SIZE, SHM_FOLDER "/" SHM_PREFIX "%u.%s.%s" NODE_PAGE_SUFFIX,
                       user, job, node);
}

char *node_page_path(const char *job, const char *node, char path[RUN_PATH_SIZE])
{
    return page_path_of(geteuid(), job, node, path);
}

static bool names_a_record(const struct seat *seat)
{
    return memchr(seat->record, '\0', sizeof seat->record) &&
           text_starts(seat->record, SHM_FOLDER "/" SHM_PREFIX);
}

void node_page_unlink_records(const struct node_page *page)
{
    for (uint32_t i = 0; i < node_page_seats(page); i++)
        if (page->seats[i].state == SEAT_RUNNING && names_a_record(&page->seats[i]))
            unlink(page->seats[i].record);
}

/* Reads the start of a file; removes one that was never filled. */
static bool load_start(const char *path, void *start, size_t size)
{
    struct stat status;
    int fd = file_open_own(path, O_RDONLY, &status);
    if (fd < 0)
        return false;
    bool filled = file_read(fd, start, size) == (ssize_t)size && *(const char *)start != '\0';
    file_close(fd);
    if (!filled && time(NULL) - status.st_mtime > SETUP_SECONDS && !file_is_held(path))
        unlink(path);
    return filled;
}

/* A launcher's SIGKILL that follows its SIGTERM adds nothing to the dumps that were taken then. */
static bool has_told_all(const struct node_page *page)
{
    bool all = page->words[WORD_RAISED + EVENT_SIGNAL] && !page->words[WORD_RAISED + EVENT_FINAL];
    for (uint32_t i = 0; all && i < node_page_seats(page); i++) {
        const struct seat *seat = &page->seats[i];
        struct record record;
        all = seat->state != SEAT_RUNNING ||
              (seat->dumped[EVENT_SIGNAL] && names_a_record(seat) &&
               load_start(seat->record, &record, sizeof record) && record.process.asked_to_end);
    }
    return all;
}

/* Outside MPI's lifetime, an exec is a clean end, which the next program may not know to tidy. */
static bool has_left_a_record(const struct seat *seat)
{
    struct record record;
    if (seat->state != SEAT_RUNNING || !names_a_record(seat) ||
        !load_start(seat->record, &record, sizeof record) ||
        (record.process.features & FEATURE_WRAPPER))
        return false;
    return record.cause.kind != CAUSE_EXEC ||
           (record.process.mpi_state != MPI_UNUSED && record.process.mpi_state != MPI_ENDED);
}

static bool save_records(struct salvage *salvage, const struct node_page *page)
{
    if (has_told_all(page)) {
        request_write(node_page_run(page), WORD_ENDED, 1);
        return true;
    }
    struct dump_writer *writer = malloc(sizeof *writer);
    if (!writer)
        return false;
    const struct event final = {EVENT_FINAL, 1};
    unsigned saved = 0;
    bool all = true;
    for (uint32_t i = 0; i < node_page_seats(page); i++) {
        const struct seat *seat = &page->seats[i];
        if (!has_left_a_record(seat))
            continue;
        int error =
            store_record(writer, page, seat, final, (struct origin){TRIGGER_SALVAGE, ABSENCE_DEAD});
        saved += !error;
        if (error && error != EBADMSG) {
            salvage->error = error;
            all = false;
        }
    }
    if (saved) {
        store_roster(page, final);
        request_write(node_page_run(page), WORD_ENDED, 1);
    }
    salvage->saved += saved;
    free(writer);
    return all;
}

static void salvage_page(struct salvage *salvage, const char *path)
{
    /* After a free() of this size, glibc would put the program's larger blocks on the heap. */
    struct node_page *page =
        mmap(NULL, sizeof *page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED)
        return;
    if (load_start(path, page, offsetof(struct node_page, later_words)) &&
        page->magic == NODE_PAGE_MAGIC) {
        page->run[RUN_PATH_SIZE - 1] = page->refuge[RUN_PATH_SIZE - 1] = '\0';
        page->name[HOST_SIZE - 1] = '\0';
        bool alive = file_is_held(path);
        enum salvage_choice choice = salvage->choose(page, alive, salvage->context);
        if (!alive && choice == SALVAGE_SAVE && save_records(salvage, page)) {
            node_page_unlink_records(page);
            unlink(path);
        }
    }
    munmap(page, sizeof *page);
}

static void remove_if_orphan(const char *path, unsigned user)
{
    struct record record;
    if (!load_start(path, &record, sizeof record) || record.version != RECORD_VERSION ||
        file_is_held(path))
        return;
    record.process.job[JOB_ID_SIZE - 1] = record.process.host[HOST_SIZE - 1] = '\0';
    char page[RUN_PATH_SIZE];
    if (access(page_path_of(user, record.process.job, record.process.host, page), F_OK) != 0)
        unlink(path);
}

/* In a user namespace this user has another number, so only a file's owner tells whose it is. */
static bool visit_file(const char *name, void *context)
{
    if (!text_starts(name, SHM_PREFIX))
        return true;
    char path[RUN_PATH_SIZE];
    TEXT_FORMAT(path, SHM_FOLDER "/%s", name);
    if (strcmp(strrchr(name, '.'), NODE_PAGE_SUFFIX) == 0)
        salvage_page(context, path);
    else if (strcmp(strrchr(name, '.'), RECORD_SUFFIX) == 0)
        remove_if_orphan(path, (unsigned)text_field(name, SHM_PREFIX, 10));
    return true;
}

void salvage_node(struct salvage *salvage)
{
    folder_each(SHM_FOLDER, visit_file, salvage);
}
