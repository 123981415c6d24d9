/* What a node says of its ranks at one event, so that the job's verdict needs few of their dumps.
 * It has the layout of a dump. Only the release that wrote it reads it. */
#ifndef FORMAT_NODE_SUMMARY_H
#define FORMAT_NODE_SUMMARY_H

#include <stdint.h>

enum gist_flag {
    GIST_FAILED = 1 << 0,  /* it reported its own end */
    GIST_ABSENT = 1 << 1,  /* there is only its record */
    GIST_WAITS = 1 << 2,   /* one of its threads does */
    GIST_IN_MPI = 1 << 3,  /* likewise */
    GIST_MEETS = 1 << 4,   /* all its MPI calls are one blocking collective, or MPI_Finalize */
    GIST_IS_HELD = 1 << 5, /* and it cannot move before that ends, by the premises of a deadlock */
    GIST_HAS_SENDS = 1 << 6, /* open ones */
    GIST_IS_FREE = 1 << 7,   /* it waits for no other rank, or has only just begun to */
    GIST_IS_UNIQUE = 1 << 8, /* only in the merge: it can have no twin */
};

/* A gist's `behaviour` covers that many collectives, up to the one that it is in. */
enum { GIST_COLLECTIVES = 8 };

/* Times are by the wall clock. */
struct rank_gist {
    int32_t rank;
    uint32_t flags;
    uint64_t place;     /* a hash of its call sites, the kinds of its waits, and how it ended */
    uint64_t behaviour; /* with GIST_MEETS: a hash of its last collectives on that communicator */
    uint64_t identity;  /* of that communicator */
    uint32_t number;    /* of that collective */
    uint32_t reserved;
    uint64_t since_ns; /* when it failed, or else when its latest MPI call began */
    uint64_t still_ns; /* since when none of its threads has moved */
    uint64_t dump_ns;
};

/* No communicator that is listed has it. Its `collectives` are the ranks' enum mpi_state. */
#define STANDING_OF_STATES 0

/* The node's members of a communicator that have entered just so many collectives on it. */
struct standing {
    uint64_t identity;
    uint32_t collectives;
    uint32_t members;
    int32_t example; /* one of them */
    uint32_t reserved;
};

#endif
