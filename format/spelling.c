#include "format/spelling.h"

#include <string.h>

enum { LONGEST = 63 };

static unsigned smaller(unsigned a, unsigned b)
{
    return a < b ? a : b;
}

/* Levenshtein's, blind to the case of letters. */
static unsigned distance(const char *from, const char *to)
{
    unsigned row[LONGEST + 1];
    unsigned width = (unsigned)strnlen(to, LONGEST);
    for (unsigned j = 0; j <= width; j++)
        row[j] = j;
    for (unsigned i = 0; from[i]; i++) {
        unsigned diagonal = row[0]++;
        for (unsigned j = 1; j <= width; j++) {
            unsigned replaced = diagonal + ((from[i] | 0x20) != (to[j - 1] | 0x20));
            diagonal = row[j];
            row[j] = smaller(replaced, smaller(row[j], row[j - 1]) + 1);
        }
    }
    return row[width];
}

void spelling_consider(struct spelling *spelling, const char *candidate)
{
    unsigned found = distance(spelling->typed, candidate);
    if (strlen(spelling->typed) >= 3 && strstr(candidate, spelling->typed))
        found = smaller(found, 2);
    if (found <= 2 + strlen(candidate) / 8 && (!spelling->best || found < spelling->distance)) {
        spelling->best = candidate;
        spelling->distance = found;
    }
}
