#include "pmpi/large_count.h"

#include <limits.h>
#include <stdlib.h>

#include "pmpi/invocation.h"

enum { ERROR_COUNT = 2, VECTORS = 4 };

/* A nonblocking collective reads its arrays until it completes. That is certain once MPI gives
 * out its request's handle again, so these are as many as the handles that MPI uses. */
struct kept {
    struct kept *next;
    word request;
    int values[];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct kept *kept_arrays;

static void keep_until_reused(struct kept *arrays, word request)
{
    pthread_mutex_lock(&lock);
    struct kept **link = &kept_arrays;
    while (*link && (*link)->request != request)
        link = &(*link)->next;
    struct kept *done = *link;
    arrays->request = request;
    arrays->next = done ? done->next : NULL;
    *link = arrays;
    pthread_mutex_unlock(&lock);
    free(done);
}

static bool fits(int64_t value)
{
    return value >= INT_MIN && value <= INT_MAX;
}

static int raise_count_error(const struct invocation *call)
{
    enum parameter object = call->signature->object;
    int (*on_file)(word, int) = mpi_next("PMPI_File_call_errhandler");
    if (object == FILE_HANDLE && on_file)
        on_file(argument(call, object), ERROR_COUNT);
    else if (object == WIN)
        mpi.Win_call_errhandler(argument(call, object), ERROR_COUNT);
    else
        mpi.Comm_call_errhandler(object == COMM || object == TOPOLOGY ? argument(call, object)
                                                                      : mpi.abi.comm_world,
                                 ERROR_COUNT);
    return ERROR_COUNT;
}

static bool is_in_place(const struct invocation *call)
{
    return has(call, BUFFER) && argument(call, BUFFER) == mpi.abi.in_place;
}

/* Whether the second set of counts means anything on this rank. */
static bool reads_second_set(const struct invocation *call)
{
    if (!has(call, ROOT))
        return true;
    struct shape shape = mpi_shape(argument(call, COMM));
    return int_argument(call, ROOT) == (shape.inter ? mpi.abi.root : shape.rank);
}

static bool scalars_fit(const struct invocation *call)
{
    bool reads_first = !is_in_place(call) &&
                       !(has(call, BUFFER) && has(call, ROOT) && int_argument(call, ROOT) < 0);
    return (!has(call, COUNT) || fits(count_argument(call, COUNT)) || !reads_first) &&
           (!has(call, COUNT2) || fits(count_argument(call, COUNT2)) || !reads_second_set(call)) &&
           (!has(call, COUNT3) || fits(count_argument(call, COUNT3))) &&
           (!has(call, UNIT) || fits(count_argument(call, UNIT)));
}

static const enum parameter vectors[VECTORS] = {COUNTS, OFFSETS, COUNTS2, OFFSETS2};

static size_t measure_vectors(const struct invocation *call, int lengths[VECTORS])
{
    int first;
    int second;
    if (has(call, TOPOLOGY)) {
        mpi_degrees(argument(call, TOPOLOGY), &second, &first);
    } else {
        struct shape shape = mpi_shape(argument(call, COMM));
        first = is_in_place(call) ? 0 : has(call, BUFFER) ? shape.peers : shape.size;
        second = reads_second_set(call) ? shape.peers : 0;
    }
    size_t total = 0;
    for (int i = 0; i < VECTORS; i++) {
        bool present = has(call, vectors[i]) && argument(call, vectors[i]);
        lengths[i] = !present ? 0 : i < 2 ? first : second;
        total += (size_t)lengths[i];
    }
    return total;
}

static bool narrow_vectors(const struct invocation *call, const int lengths[VECTORS], int *next)
{
    for (int i = 0; i < VECTORS; i++) {
        if (lengths[i] == 0)
            continue;
        const int64_t *wide = (const int64_t *)argument(call, vectors[i]);
        *argument_slot(call, vectors[i]) = (word)next;
        for (int j = 0; j < lengths[i]; j++) {
            if (!fits(wide[j]))
                return false;
            *next++ = (int)wide[j];
        }
    }
    return true;
}

static int call_with_vectors(const struct invocation *call)
{
    int lengths[VECTORS];
    struct kept *arrays = malloc(sizeof *arrays + measure_vectors(call, lengths) * sizeof(int));
    int result = arrays && narrow_vectors(call, lengths, arrays->values) ? call_onward(call)
                                                                         : raise_count_error(call);
    if (arrays && result == 0 && has(call, NEW_REQUEST))
        keep_until_reused(arrays, handle_behind(call, NEW_REQUEST));
    else
        free(arrays);
    return result;
}

int large_count_narrow(const struct target *target, const word *arguments)
{
    word copy[MOST_PARAMETERS] = {0};
    memcpy(copy, arguments, target->signature->arity * sizeof *copy);
    const struct invocation call = invocation_of(target, copy);
    if (!scalars_fit(&call))
        return raise_count_error(&call);
    if (has(&call, COUNTS) || has(&call, COUNTS2))
        return call_with_vectors(&call);
    if (!has(&call, COUNT_OUT))
        return call_onward(&call);

    int64_t *wide = (int64_t *)argument(&call, COUNT_OUT);
    int narrow = 0;
    *argument_slot(&call, COUNT_OUT) = (word)&narrow;
    int result = call_onward(&call);
    if (wide)
        *wide = narrow;
    return result;
}
