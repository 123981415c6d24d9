/* The two paths of a sample: the stack as it is, and the program's frames joined through parent
 * links. For the links, each region and task keeps the frames that created it. Async-signal-safe.
 */
#ifndef RANK_SAMPLE_PATHS_H
#define RANK_SAMPLE_PATHS_H

#include "rank/sample_tree.h"
#include "rank/sample_walk.h"

/* Before the first region or task. Without its memory, links have only their sites. */
void sample_paths_prepare(void);

/* By the thread that creates scope `index`, before it publishes it. `sibling` may be NULL. */
void sample_note_origin(const struct thread *thread, uint32_t index, const struct scope *sibling);

/* `walk` is NULL if the thread's stack cannot be read. */
void sample_machine_path(struct path *path, const struct walk *walk);
void sample_user_path(struct path *path, const struct thread *thread, const struct walk *walk);

#endif
