/* The MPI library behind us, wherever and whenever it was loaded. */
#ifndef PMPI_LIBRARY_H
#define PMPI_LIBRARY_H

#include "pmpi/abi.h"

enum { LONGEST_ERROR_STRING = 1024 };

/* What we ask MPI ourselves. All are local calls, and all go straight to PMPI. */
#define MPI_QUERIES(X)                                                    \
    X(Initialized, (int *))                                               \
    X(Query_thread, (int *))                                              \
    X(Error_string, (int, char *, int *))                                 \
    X(Request_get_status, (word, int *, word))                            \
    X(Test_cancelled, (word, int *))                                      \
    X(Type_size_x, (word, int64_t *))                                     \
    X(Type_get_name, (word, char *, int *))                               \
    X(Type_get_extent_x, (word, int64_t *, int64_t *))                    \
    X(Type_get_true_extent_x, (word, int64_t *, int64_t *))               \
    X(Comm_rank, (word, int *))                                           \
    X(Comm_size, (word, int *))                                           \
    X(Comm_remote_size, (word, int *))                                    \
    X(Comm_test_inter, (word, int *))                                     \
    X(Comm_group, (word, word *))                                         \
    X(Comm_remote_group, (word, word *))                                  \
    X(Group_size, (word, int *))                                          \
    X(Group_translate_ranks, (word, int, const int *, word, int *))       \
    X(Group_free, (word *))                                               \
    X(Topo_test, (word, int *))                                           \
    X(Cartdim_get, (word, int *))                                         \
    X(Cart_shift, (word, int, int, int *, int *))                         \
    X(Dist_graph_neighbors, (word, int, int *, int *, int, int *, int *)) \
    X(Graph_neighbors_count, (word, int, int *))                          \
    X(Dist_graph_neighbors_count, (word, int *, int *, int *))

struct mpi_library {
    bool decodable;  /* we know its interface, and it has all the queries */
    bool running;    /* between MPI_Init and MPI_Finalize */
    bool decoding;   /* both */
    uint8_t level;   /* the enum thread_level in force */
    uint32_t funnel; /* the thread that needs no check outside regions, or NO_THREAD */
    struct abi abi;
#define AS_FIELD(name, parameters) int(*name) parameters;
    MPI_QUERIES(AS_FIELD)
#undef AS_FIELD
};

extern HIDDEN struct mpi_library mpi;

/* Whether the program started with an MPI, which then comes first for every module. */
bool mpi_is_for_all(void);

/* Fills `mpi`, once: from that MPI, or else from the one that `function` belongs to, which then
 * stays loaded. False if that is only a library of stubs. */
bool mpi_bind(const void *function);

/* That library's definition, or NULL. */
void *mpi_next(const char *name);

/* Notes in the record what the library calls itself, once. MPI need not have started. */
void mpi_note_version(void);

struct shape {
    int size;  /* of the local group */
    int peers; /* of the remote group, if there is one */
    int rank;
    bool inter;
};

struct shape mpi_shape(word comm);
void mpi_degrees(word comm, int *in, int *out);

#endif
