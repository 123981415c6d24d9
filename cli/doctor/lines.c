/* Whether backtraces will be whole, and have names and lines. A sample of the functions is looked
 * up, just as the merge would. */
#include <stdlib.h>
#include <string.h>

#include "cli/doctor/doctor.h"
#include "format/text.h"
#include "merge/symbolize/symbolize.h"
#include "merge/symbolize/symbols.h"
#include "merge/util/words.h"

enum { SAMPLE = 48, LIBRARY_SAMPLE = 6, LIBRARIES_NAMED = 4 };

struct sample {
    size_t functions;
    size_t tried;
    size_t without_lines;
    size_t without_tables;
    const char *one_without_lines;
};

/* Not the start-up code that the compiler and the C library link in. */
static bool is_authors(const struct symbol *symbol)
{
    const char *name = symbol->name;
    if (symbol->size == 0 || strcmp(name, "atexit") == 0)
        return false;
    return name[0] != '_' || text_starts(name, "_Z") || strstr(name, "_MOD_");
}

static bool covers(Dwarf_CFI *table, Dwarf_Addr address)
{
    Dwarf_Frame *frame = NULL;
    bool is_there = table && dwarf_cfi_addrframe(table, address, &frame) == 0;
    free(frame);
    return is_there;
}

static struct sample sample_of(const struct binary *binary, size_t most)
{
    symbol_list all = symbols_read(binary->module);
    symbol_list own = {0};
    list_each (symbol, all)
        if (is_authors(symbol))
            list_add(own, *symbol);
    Dwarf_Addr bias = 0;
    Dwarf_CFI *table = dwfl_module_eh_cfi(binary->module, &bias);
    struct sample sample = {.functions = own.count, .tried = own.count < most ? own.count : most};
    for (size_t i = 0; i < sample.tried; i++) {
        const struct symbol *symbol = &own.items[i * own.count / sample.tried];
        const struct place *place = symbolize_live(binary->path, symbol->start + 1);
        sample.without_tables += !covers(table, symbol->start - bias);
        if (!place->file && sample.without_lines++ == 0)
            sample.one_without_lines = place_name(place);
    }
    return sample;
}

static void check_own_lines(struct checkup *checkup, const struct binary *program)
{
    struct sample sample = sample_of(program, SAMPLE);
    Dwarf_Addr bias;
    bool has_lines = dwfl_module_getdwarf(program->module, &bias);
    if (!has_lines && !binary_defines(program, "main") && binary_loader(program))
        found(checkup, GRADE_WARNING, "lines",
              "It is stripped, so frames will be addresses, without names or lines.",
              "Build with -g and do not strip; or keep its debug file, for hybrid merge "
              "--debug-dir.");
    else if (sample.without_lines == sample.tried)
        found(checkup, GRADE_WARNING, "lines",
              "No debug information, so frames will have names but no lines or variables.",
              "Compile and link with -g. Any optimization level will do.");
    else if (sample.without_lines)
        found(checkup, GRADE_WARNING, "lines",
              words("%zu of %s%s %s no debug information, such as %s.", sample.without_lines,
                    words_count(sample.tried, "function"),
                    sample.tried < sample.functions ? " tried" : "",
                    sample.without_lines == 1 ? "has" : "have", sample.one_without_lines),
              "Compile every file, and every static library of your own, with -g.");
    else
        found(checkup, GRADE_OK, "lines", "It has debug information.", NULL);
    if (sample.without_tables * 2 > sample.tried)
        found(checkup, GRADE_WARNING, "unwinding",
              "Its functions have no unwind tables, so backtraces may end early.",
              "Compile without -fno-asynchronous-unwind-tables.");
}

static bool is_users(const struct binary *library)
{
    return library_of(library->path) == LIBRARY_PROGRAM && !text_starts(library->path, "/lib") &&
           !text_starts(library->path, "/usr/lib");
}

void check_lines(struct checkup *checkup, const binary_list *binaries)
{
    check_own_lines(checkup, binaries->items[0]);
    const char *names = NULL;
    size_t count = 0;
    for (size_t i = 1; i < binaries->count; i++) {
        const struct binary *library = binaries->items[i];
        struct sample sample =
            is_users(library) ? sample_of(library, LIBRARY_SAMPLE) : (struct sample){0};
        if (sample.tried && sample.without_lines == sample.tried && count++ < LIBRARIES_NAMED)
            names = words_join(names, ", ", text_basename(library->path));
    }
    if (count)
        found(checkup, GRADE_NOTE, "lines",
              words("Frames in %s%s will have no lines.", names,
                    count > LIBRARIES_NAMED ? words(" and %zu more", count - LIBRARIES_NAMED) : ""),
              "Build the libraries that are your own with -g.");
}
