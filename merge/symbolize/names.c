#include "merge/symbolize/names.h"

#include <stdlib.h>
#include <string.h>

#include "format/text.h"
#include "merge/util/words.h"

enum { LONGEST_NAME = 4096 };

char *__cxa_demangle(const char *mangled, char *buffer, size_t *length, int *status);

const char *name_demangle_type(const char *type)
{
    int status;
    char *demangled =
        strlen(type) < LONGEST_NAME ? __cxa_demangle(type, NULL, NULL, &status) : NULL;
    const char *name = words_foreign(demangled ? demangled : type, LONGEST_NAME);
    free(demangled);
    return name;
}

/* gfortran writes __module_MOD_procedure, and flang _QMmodulePprocedure. */
static const char *demangle_fortran(const char *symbol)
{
    const char *infix = text_starts(symbol, "__") ? strstr(symbol, "_MOD_") : NULL;
    if (infix && infix > symbol + 2)
        return words("%.*s::%s", (int)(infix - symbol - 2), symbol + 2, infix + strlen("_MOD_"));
    infix = text_starts(symbol, "_QM") ? strchr(symbol + 3, 'P') : NULL;
    if (infix)
        return words("%.*s::%s", (int)(infix - symbol - 3), symbol + 3, infix + 1);
    return symbol;
}

const char *name_demangle(const char *symbol)
{
    if (!text_starts(symbol, "_Z"))
        return words_foreign(demangle_fortran(symbol), LONGEST_NAME);
    /* A suffix such as ._omp_fn.0 or .cold reads better than the demangler's "[clone ...]". */
    size_t length = strcspn(symbol, ".");
    return words("%s%s", name_demangle_type(words("%.*s", (int)length, symbol)),
                 words_foreign(symbol + length, LONGEST_NAME));
}

const char *name_shorten(const char *name)
{
    static const char anonymous[] = "(anonymous namespace)::";
    static const char keyword[] = "operator";
    char *shortened = allocate(2 * strlen(name) + 4);
    char *start = shortened;
    char *end = shortened;
    int depth = 0;
    bool past_parameters = false;
    for (const char *next = name; *next;) {
        if (depth == 0 && text_starts(next, anonymous)) {
            next += strlen(anonymous);
        } else if (depth == 0 && text_starts(next, keyword)) {
            size_t length = strlen(keyword);
            length += text_starts(next + length, "()") ? 2 : strcspn(next + length, "(");
            end = mempcpy(end, next, length);
            next += length;
        } else if (*next == '<' || *next == '(') {
            past_parameters |= depth++ == 0 && *next == '(';
            next++;
        } else if ((*next == '>' || *next == ')') && depth > 0) {
            if (--depth == 0 && *next == '>')
                end = stpcpy(end, "<>");
            next++;
        } else if (depth == 0 && past_parameters && text_starts(next, " const")) {
            next += strlen(" const");
        } else if (depth == 0) {
            *end++ = *next;
            if (*next++ == ' ' && !past_parameters)
                start = end;
        } else {
            next++;
        }
    }
    return *start && depth == 0 ? start : name;
}
