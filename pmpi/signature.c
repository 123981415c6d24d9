#include "pmpi/signature.h"

static const struct {
    uint8_t arity;
    uint8_t kinds[MOST_PARAMETERS];
} rows[CALL_COUNT] = {
#define CALL(name, class, forms, ...) {sizeof((char[]){__VA_ARGS__}), {__VA_ARGS__}},
#include "format/calls.def"
};

struct signature signature_of(enum call_id id)
{
    struct signature signature = {.class = call_class(id), .arity = rows[id].arity};
    for (uint8_t position = 0; position < signature.arity; position++) {
        uint8_t kind = rows[id].kinds[position];
        if (kind != _)
            signature.at[kind] = position + 1;
        if (kind >= COMM && kind <= OLD_FILE)
            signature.object = kind;
        else if (kind >= NEW_COMM && kind <= NEW_FILE)
            signature.product = kind;
    }
    return signature;
}
