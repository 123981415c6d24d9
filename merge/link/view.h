/* Which frames a reader sees. */
#ifndef MERGE_LINK_VIEW_H
#define MERGE_LINK_VIEW_H

#include "merge/read/rank_dump.h"
#include "merge/symbolize/place.h"

/* The user view has the program's frames, and of each excursion into a library only the function
 * that the program called. The machine view has all. */
enum view { VIEW_USER, VIEW_MACHINE };

#define NO_FRAME UINT32_MAX /* the number of a frame that is no longer on any stack */

struct shown_frame {
    const struct place *place;
    uint32_t number;  /* in its thread's machine view, inlined frames not counted */
    uint64_t repeats; /* further frames, left out after this one, of a recursion or a deep stack */
};

typedef LIST(struct shown_frame) shown_frames;

/* Of frames->items[first] up to [end], from the inside out. */
shown_frames view_frames(const struct rank_dump *rank, const frame_list *frames, size_t first,
                         size_t end, enum view view);

/* A boundary that may lie within a frame, after its innermost `inlined` functions. */
struct cut {
    size_t frame;
    unsigned inlined;
};

shown_frames view_between(const struct rank_dump *rank, const frame_list *frames, struct cut first,
                          struct cut end, enum view view);

#endif
