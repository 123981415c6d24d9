#include "merge/symbolize/place.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "format/text.h"
#include "merge/read/sections.h"
#include "merge/symbolize/names.h"
#include "merge/symbolize/python.h"
#include "merge/util/intern.h"
#include "merge/util/words.h"

enum { LONGEST_SOURCE_LINE = 200 };

const char *place_where(const struct place *place)
{
    if (place->file && place->line)
        return words_join(words("%s:%d", text_basename(place->file), place->line), " ",
                          place->line_doubt);
    if (place->file && place->is_python)
        return text_basename(place->file);
    if (!place->module && !place->offset)
        return "an unknown place";
    return words("%s%s0x%" PRIx64, place->module ? place->module : "", place->module ? "+" : "",
                 place->offset);
}

const char *place_name(const struct place *place)
{
    if (place->function)
        return place->is_python ? place->function : name_shorten(place->function);
    return place->near ? words("?? (near %s)", name_shorten(place->near)) : "??";
}

const struct place *place_outermost(const struct place *place)
{
    while (place->caller)
        place = place->caller;
    return place;
}

bool place_is_outlined(const struct place *place)
{
    const char *name = place->function;
    return name && (strstr(name, "._omp_fn.") || strstr(name, ".omp_outlined") ||
                    strstr(name, ".omp_task_entry.") || text_starts(name, "__omp_offloading_"));
}

static bool is_in_system_header(const struct place *place)
{
    const char *file = place->file;
    if (place->is_python)
        return file && python_file_is_standard(file);
    return file && (text_starts(file, "/usr/include/") || strstr(file, "/include/c++/") ||
                    strstr(file, "/lib/gcc/") || strstr(file, "/lib/clang/"));
}

bool place_is_authors(const struct place *place)
{
    return place->library == LIBRARY_PROGRAM && place->module && !place->is_in_called_library &&
           !is_in_system_header(place);
}

uint64_t place_id(const struct place *place)
{
    if (!place)
        return 0;
    uint64_t spot = 0; /* all of a library's function is one place */
    if (place->line)
        spot = intern_text((uint64_t)place->line, place->file);
    else if (!place->function || place->library == LIBRARY_PROGRAM)
        spot = intern_number(0, place->offset);
    return intern_text(intern_text(spot, place->module), place->function);
}

const char *place_source(const struct place *place)
{
    const char *problem;
    FILE *file = place->source_path && place->line && !place->line_doubt
                     ? sections_open(place->source_path, &problem)
                     : NULL;
    if (!file)
        return NULL;
    char *line = NULL;
    size_t size = 0;
    int number = 0;
    while (number < place->line && getline(&line, &size, file) >= 0)
        number++;
    char *text = NULL;
    if (number == place->line && line) {
        text = words_foreign(line + strspn(line, " \t"), LONGEST_SOURCE_LINE);
        for (size_t end = strlen(text); end > 0 && strchr(" \t\r\n", text[end - 1]); end--)
            text[end - 1] = '\0';
        for (char *tab = strchr(text, '\t'); tab; tab = strchr(tab, '\t'))
            *tab = ' ';
    }
    free(line);
    fclose(file);
    return text;
}
