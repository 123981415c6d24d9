#include "merge/evidence/stack_contents.h"

#include <stdlib.h>
#include <string.h>

#include "merge/evidence/frames.h"

static int by_bytes(const void *a, const void *b)
{
    return COMPARE(((const struct frames_of_function *)b)->bytes,
                   ((const struct frames_of_function *)a)->bytes);
}

static bool is_same_function(const struct place *a, const struct place *b)
{
    return a == b || (a->function && b->function && strcmp(a->function, b->function) == 0);
}

static void add_frame(struct stack_contents *contents, const struct place *place, uint64_t bytes)
{
    place = place_outermost(place);
    list_each (function, contents->functions) {
        if (is_same_function(function->place, place)) {
            function->calls++;
            function->bytes += bytes;
            return;
        }
    }
    list_add(contents->functions, {place, 1, bytes});
}

struct stack_contents stack_contents_of(const struct thread_dump *thread)
{
    struct stack_contents contents = {0};
    struct frames_of_function *recursion = &contents.recursion;
    for (size_t i = 0; i + 1 < thread->frames.count; i++) {
        const struct frame *frame = &thread->frames.items[i];
        if (frame[1].sp <= frame->sp || frame[1].sp > thread->state.stack_high)
            continue;
        uint64_t bytes = frame[1].sp - frame->sp;
        if (frame->omitted) {
            recursion->calls += frame->omitted + 1ULL;
            recursion->bytes += bytes;
        } else {
            add_frame(&contents, frame_at(thread, i).place, bytes);
        }
        contents.outermost_sp = frame[1].sp;
    }
    list_sort(contents.functions, by_bytes);
    list_each (function, contents.functions) {
        if (function->calls > 1) {
            recursion->place = recursion->place ? recursion->place : function->place;
            recursion->calls += function->calls;
            recursion->bytes += function->bytes;
        }
    }
    return contents;
}
