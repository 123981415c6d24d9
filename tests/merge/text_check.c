#include "tests/merge/text_check.h"

#include <jansson.h>
#include <stdbool.h>
#include <string.h>

#include "merge/util/words.h"

static const char *character_fault(const char *text, size_t size)
{
    for (size_t at = 0, length; at < size; at += length) {
        const unsigned char *bytes = (const unsigned char *)text + at;
        if (!(length = utf8_length(text + at, size - at)))
            return "it is not UTF-8";
        bool indents = bytes[0] == '\t' && at > 0 && text[at - 1] == '\n';
        if ((bytes[0] < ' ' && bytes[0] != '\n' && !indents) || bytes[0] == 0x7f ||
            (bytes[0] == 0xc2 && bytes[1] < 0xa0))
            return "it has a control character";
    }
    return NULL;
}

static const char *json_fault(const char *text, size_t size)
{
    for (size_t at = 0; at < size;) {
        json_error_t error;
        json_t *value = json_loadb(text + at, size - at,
                                   JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL, &error);
        if (!value)
            return words("it is not JSON: %s", error.text);
        json_decref(value);
        for (at += (size_t)error.position; at < size && text[at] == '\n';)
            at++;
    }
    return NULL;
}

static const char *csv_fault(const char *text, size_t size)
{
    size_t columns = 0;
    size_t commas = 0;
    bool quoted = false;
    bool at_start = true;
    for (size_t at = 0; at < size; at++) {
        if (at_start && strchr("=+@", text[at]))
            return "a field is a formula";
        quoted ^= text[at] == '"';
        commas += text[at] == ',' && !quoted;
        at_start = quoted ? at_start && text[at] == '"' : text[at] == ',' || text[at] == '\n';
        if (text[at] != '\n')
            continue;
        if (quoted || (columns && commas + 1 != columns))
            return "a row has too few or too many fields";
        columns = commas + 1;
        commas = 0;
    }
    return NULL;
}

static const char *html_fault(const char *text, size_t size)
{
    const char *tag = memmem(text, size, "application/json", strlen("application/json"));
    const char *start = tag ? memchr(tag, '>', (size_t)(text + size - tag)) : NULL;
    const char *end = start ? memchr(start, '<', (size_t)(text + size - start)) : NULL;
    return end ? json_fault(start + 1, (size_t)(end - start - 1)) : "it has no data";
}

const char *text_fault(const char *text, size_t size, enum syntax syntax)
{
    const char *fault = character_fault(text, size);
    if (fault || syntax == SYNTAX_LINES)
        return fault;
    return (syntax == SYNTAX_JSON  ? json_fault
            : syntax == SYNTAX_CSV ? csv_fault
                                   : html_fault)(text, size);
}
