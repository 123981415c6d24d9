/* Each row of format/calls.def as a constant, so that the compiler can fold what is asked of it. */
#ifndef PMPI_SIGNATURES_H
#define PMPI_SIGNATURES_H

#include "pmpi/signature.h"

#define OVER_PADDED(F, a, b, c, d, e, f, g, h, i, j, k, l, m, ...) \
    F(a, 1)                                                        \
    F(b, 2)                                                        \
    F(c, 3) F(d, 4) F(e, 5) F(f, 6) F(g, 7) F(h, 8) F(i, 9) F(j, 10) F(k, 11) F(l, 12) F(m, 13)
#define OVER_KINDS(F, ...) OVER_PADDED(F, __VA_ARGS__, _, _, _, _, _, _, _, _, _, _, _, _, _)

#define AS_POSITION(kind, position) [kind] = (kind) == _ ? 0 : (position),
#define OR_OBJECT(kind, position) | ((kind) >= COMM && (kind) <= OLD_FILE ? (kind) : _)
#define OR_PRODUCT(kind, position) | ((kind) >= NEW_COMM && (kind) <= NEW_FILE ? (kind) : _)

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Woverride-init" /* of at[_] */
static const struct signature signatures[CALL_COUNT] = {
#define CALL(name, its_class, forms, ...)              \
    {.id = CALL_##name,                                \
     .class = CLASS_##its_class,                       \
     .arity = sizeof((char[]){__VA_ARGS__}),           \
     .object = _ OVER_KINDS(OR_OBJECT, __VA_ARGS__),   \
     .product = _ OVER_KINDS(OR_PRODUCT, __VA_ARGS__), \
     .at = {OVER_KINDS(AS_POSITION, __VA_ARGS__)}},
#include "format/calls.def"
};
#pragma GCC diagnostic pop

#endif
