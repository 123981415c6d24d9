#include "pmpi/library.h"

#include <dlfcn.h>
#include <pthread.h>

#include "rank/loader.h"

struct mpi_library mpi;

static void *handle; /* a library that Python loads is in no global scope */
static uint32_t bound;

void *mpi_next(const char *name)
{
    void *symbol = symbol_find(RTLD_NEXT, name);
    return symbol || !handle ? symbol : symbol_find(handle, name);
}

/* The executable may hold the live copy of the library's data. */
static void *find_for_abi(const char *name)
{
    void *symbol = name[0] == 'P' ? NULL : symbol_find(RTLD_DEFAULT, name);
    return symbol ? symbol : mpi_next(name);
}

static void bind_library(void)
{
    mpi.decodable = abi_detect(&mpi.abi, find_for_abi);
#define LOOK_UP(name, parameters) mpi.decodable &= (mpi.name = mpi_next("PMPI_" #name)) != NULL;
    MPI_QUERIES(LOOK_UP)
}

bool mpi_bind(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (LOAD(bound))
        return true;
    pthread_mutex_lock(&lock);
    if (!bound && !mpi_next("MPI_Init"))
        handle = library_find("PMPI_Init");
    if (!bound && mpi_next("MPI_Init")) {
        bind_library();
        STORE(bound, true);
    }
    pthread_mutex_unlock(&lock);
    return LOAD(bound);
}

struct shape mpi_shape(word comm)
{
    struct shape shape = {0};
    int inter = 0;
    mpi.Comm_size(comm, &shape.size);
    mpi.Comm_rank(comm, &shape.rank);
    mpi.Comm_test_inter(comm, &inter);
    shape.inter = inter;
    shape.peers = shape.size;
    if (inter)
        mpi.Comm_remote_size(comm, &shape.peers);
    return shape;
}

void mpi_degrees(word comm, int *in, int *out)
{
    int topology = 0;
    int value = 0;
    *in = *out = 0;
    mpi.Topo_test(comm, &topology);
    if (topology == mpi.abi.cartesian) {
        mpi.Cartdim_get(comm, &value);
        *in = *out = 2 * value;
    } else if (topology == mpi.abi.graph) {
        mpi.Comm_rank(comm, &value);
        mpi.Graph_neighbors_count(comm, value, in);
        *out = *in;
    } else if (topology == mpi.abi.distributed_graph) {
        mpi.Dist_graph_neighbors_count(comm, in, out, &value);
    }
}
