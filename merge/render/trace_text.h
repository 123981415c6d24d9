/* A backtrace and its parent links, as lines. */
#ifndef MERGE_RENDER_TRACE_TEXT_H
#define MERGE_RENDER_TRACE_TEXT_H

#include "merge/link/trace.h"
#include "merge/render/terminal.h"

/* Where there are more than `most_lines`, some from the middle are left out. 0 means all. */
void trace_print(struct terminal terminal, const struct trace *trace, enum view view,
                 size_t most_lines);

#endif
