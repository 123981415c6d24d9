#include "merge/render/steps.h"

#include "merge/util/words.h"

static void add_frames(step_list *steps, const shown_frames *frames)
{
    list_each (frame, *frames)
        list_add(*steps, {.place = frame->place, .frame = frame});
}

step_list steps_of(const struct trace *trace)
{
    step_list steps = {0};
    add_frames(&steps, &trace->frames);
    list_each (link, trace->ancestry.links) {
        list_add(steps, {.place = link->site, .link = link});
        add_frames(&steps, &link->frames);
    }
    return steps;
}

static const char *step_label(const struct step *step, bool with_lines)
{
    const struct place *place = step->place;
    if (step->link)
        return words(with_lines ? "[%s]@%s" : "[%s at %s]", scope_noun(&step->link->scope),
                     place_where(place));
    if (!place->function)
        return place->library == LIBRARY_PROGRAM || !place->module ? place_where(place)
                                                                   : words("[%s]", place->module);
    return with_lines && place->file && place->line
               ? words("%s@%s", place_name(place), place_where(place))
               : place_name(place);
}

string_list call_path_of(const struct thread_class *class, enum view view, bool with_lines)
{
    string_list path = {0};
    step_list steps = steps_of(&class->trace);
    for (size_t i = steps.count; i-- > 0;) {
        if (view == VIEW_MACHINE && i >= class->trace.frames.count)
            continue;
        if (steps.items[i].frame && steps.items[i].frame->repeats)
            list_add(path, "[more frames]");
        list_add(path, step_label(&steps.items[i], with_lines));
    }
    if (path.count == 0)
        list_add(path, "[no frames]");
    return path;
}
