/* The kinds of parameter in format/calls.def, and where each call has them. */
#ifndef PMPI_SIGNATURE_H
#define PMPI_SIGNATURE_H

#include "format/calls.h"
#include "rank/arch/base.h"

enum parameter {
    _,
    /* What this rank contributes; the second set counts if BUFFER is MPI_IN_PLACE. In the
     * large-count forms, counts are 64 bits wide. */
    BUFFER,
    COUNT,
    COUNTS,
    TYPE,
    TYPES,
    COUNT2,
    COUNTS2,
    TYPE2,
    TYPES2,
    /* Who and how */
    DEST,
    SOURCE,
    ROOT,
    TARGET,
    TAG,
    TAG2,
    OP,
    GROUP,
    LOCK_TYPE,
    /* Handles; OLD_ ones are freed through a pointer, NEW_ ones returned through one */
    COMM,
    TOPOLOGY, /* a communicator whose neighbours take part */
    WIN,
    FILE_HANDLE,
    OLD_COMM,
    OLD_WIN,
    OLD_FILE,
    NEW_COMM,
    NEW_WIN,
    NEW_FILE,
    NEW_TYPE,
    MESSAGE,
    NEW_MESSAGE,
    /* Requests */
    LENGTH,
    REQUESTS,
    REQUEST_VALUE,
    NEW_REQUEST,
    FLAG,
    DONE,
    INDEX,
    STATUS,
    STATUSES,
    /* Others */
    NAME,
    LEVEL,
    CODE,
    SESSION, /* a pointer to its handle */
    PARAMETER_COUNT,
};

enum { MOST_PARAMETERS = 13, REGISTER_PARAMETERS = 6, FEW_PARAMETERS = 3 };

struct signature {
    uint16_t id;
    uint8_t class;
    uint8_t arity;
    uint8_t object;              /* the kind of the handle that the call acts on, or _ */
    uint8_t product;             /* the kind of the NEW_ handle, or _ */
    uint8_t at[PARAMETER_COUNT]; /* 1 + position; 0 where the call has none */
};

/* For an id that is not a constant: each file that reads signatures.h gets a copy of the table. */
extern HIDDEN const struct signature *const signature_table;

#endif
