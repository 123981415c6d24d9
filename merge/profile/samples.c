#include "merge/profile/samples.h"

#include "merge/read/sections.h"

struct reading {
    struct samples samples;
    enum section_type paths;
};

static bool is_of_samples(const struct section_header *header)
{
    return header->type == SECTION_THREAD_TIMES || header->type == SECTION_USER_PATHS ||
           header->type == SECTION_MACHINE_PATHS;
}

#define APPEND(list, section)                                      \
    do {                                                           \
        if ((section)->header.entry_size < sizeof *(list).items || \
            (section)->header.first != (list).count)               \
            break;                                                 \
        section_append_to(list, section);                          \
    } while (0)

static void add_section(const struct section *section, void *context)
{
    struct reading *reading = context;
    if (section->header.type == SECTION_THREAD_TIMES && section->count)
        APPEND(reading->samples.times, section);
    else if (section->header.type == reading->paths && section->count)
        APPEND(reading->samples.nodes, section);
}

/* What is wrong with the file has been said as the dump was read. */
struct samples samples_read(const struct rank_dump *rank, enum view view)
{
    struct reading reading = {.paths =
                                  view == VIEW_USER ? SECTION_USER_PATHS : SECTION_MACHINE_PATHS};
    const char *problem;
    FILE *file = sections_open(rank->path, &problem);
    if (file) {
        sections_each_wanted(file, is_of_samples, add_section, &reading);
        fclose(file);
    }
    return reading.samples;
}
