/* Finds the name that a mistyped one was meant to be. */
#ifndef FORMAT_SPELLING_H
#define FORMAT_SPELLING_H

struct spelling {
    const char *typed;
    const char *best; /* NULL while no candidate is close */
    unsigned distance;
};

/* `candidate` must outlive `spelling`. */
void spelling_consider(struct spelling *spelling, const char *candidate);

#endif
