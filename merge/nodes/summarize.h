/* A node's part in the verdict of a large job: see format/node_summary.h. */
#ifndef MERGE_NODES_SUMMARIZE_H
#define MERGE_NODES_SUMMARIZE_H

#include "merge/read/crowd.h"

struct node_summary node_summarize(string_list dumps);

/* Its parts. `positions` starts empty, and belongs to that summary. */
struct rank_gist rank_gist_of(const struct rank_dump *rank);
uint64_t rank_ending_hash(const struct rank_dump *rank);
void node_summary_add_standings(struct node_summary *summary, const struct rank_dump *rank,
                                struct map *positions);

/* In the node's folder of an event. Writing returns 0 or an errno; reading is false unless the file
 * is there and whole. */
int node_summary_write(const struct node_summary *summary, const char *folder);
bool node_summary_read(struct node_summary *summary, const char *folder);

#endif
