#include "pmpi/newer_calls.h"

#include <string.h>

#include "format/calls.h"
#include "format/text.h"
#include "rank/os/linkage.h"

enum { LARGE = 1, PROFILING = 2, FORMS = 4 };

static struct stand_in wrappers[FORMS * CALL_COUNT + 1];
static uintptr_t originals[FORMS * CALL_COUNT];

static uintptr_t take_over(const struct import *import, void *unused)
{
    (void)unused;
    if (!import->value || !text_starts(import->name + (import->name[0] == 'P'), "MPI_"))
        return import->value;
    for (size_t i = 0; wrappers[i].name; i++)
        if (import->value == originals[i] && wrappers[i].function &&
            strcmp(import->name, wrappers[i].name) == 0)
            return (uintptr_t)wrappers[i].function;
    return import->value;
}

void newer_calls_wake(void *(*next)(const char *name))
{
    enum { HAS_PLAIN, HAS_LARGE, HAS_NEWER, HAS_ADDED };
    static const uint8_t forms_of[CALL_COUNT] = {
#define CALL(name, class, forms, ...) HAS_##forms,
#include "format/calls.def"
    };
    /* Open MPI 5 has sessions, but no large counts. */
    if (!next("PMPI_Send_c") && !next("PMPI_Session_init"))
        return;
    size_t count = 0;
    for (unsigned i = 0; i < FORMS * CALL_COUNT; i++) {
        const char *name = call_symbol(i / FORMS, i & LARGE, i & PROFILING);
        unsigned forms = forms_of[i / FORMS];
        bool is_newer = forms == HAS_NEWER || forms == (i & LARGE ? HAS_LARGE : HAS_ADDED);
        if (is_newer && (originals[count] = (uintptr_t)next(name)))
            wrappers[count++].name = name;
    }
    exports_wake(wrappers);
    imports_each(take_over, NULL);
}
