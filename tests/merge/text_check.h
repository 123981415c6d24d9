/* What "names stay text" means for a report, whatever the dumps held. */
#ifndef TESTS_MERGE_TEXT_CHECK_H
#define TESTS_MERGE_TEXT_CHECK_H

#include <stddef.h>

enum syntax {
    SYNTAX_LINES, /* UTF-8, with no control character but the ends of lines */
    SYNTAX_JSON,  /* one or more values */
    SYNTAX_CSV,   /* as many fields in each row as in the first, and none a formula */
    SYNTAX_HTML,  /* one end of the data's script, which is JSON */
};

/* NULL if the text is sound, or else what is wrong with it. */
const char *text_fault(const char *text, size_t size, enum syntax syntax);

#endif
