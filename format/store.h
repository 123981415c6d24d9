/* Puts a node's dumps and roster into the run folder, each whole or not at all.
 * Async-signal-safe. The functions that can fail return 0 or an errno. */
#ifndef FORMAT_STORE_H
#define FORMAT_STORE_H

#include "format/dump.h"
#include "format/node_page.h"

struct stored_file {
    int fd;
    char path[RUN_PATH_SIZE];
    char draft[RUN_PATH_SIZE];
};

int store_open_dump(struct stored_file *file, const struct node_page *page, struct event event,
                    int rank);
int store_open_core(struct stored_file *file, const struct node_page *page, struct event event,
                    int rank);
/* Gives the file its name, unless `error` says that writing it failed. */
int store_close(struct stored_file *file, int error);

/* Saves the record of a rank that cannot do it. A dump that the rank did write is kept. */
int store_record(struct dump_writer *writer, const struct node_page *page, const struct seat *seat,
                 struct event event, struct origin origin);

int store_roster(const struct node_page *page, struct event event);
int store_finished_roster(const struct node_page *page);

#endif
