/* An MPI may give one handle to all requests that are complete as they are posted. Those get no
 * entry, since nothing tells them apart and none can hold a wait up. */
#ifndef PMPI_SHARED_HANDLES_H
#define PMPI_SHARED_HANDLES_H

#include "pmpi/invocation.h"

enum { SHARED_HANDLE_BITS = 5 };

/* Beyond those of the interface: handles that were given out twice at once, as UCX's for sends. */
extern HIDDEN word learned_handles[1 << SHARED_HANDLE_BITS];

/* A bit for the hash of each of those, of the interface's single ones, and of MPI_REQUEST_NULL. */
extern HIDDEN uint64_t special_handle_bits;

ALWAYS_INLINE bool may_be_special_handle(word handle)
{
    return PEEK(special_handle_bits) >> hash_index(handle, 6) & 1;
}

ALWAYS_INLINE word *learned_place(word handle)
{
    return &learned_handles[hash_index(handle, SHARED_HANDLE_BITS)];
}

ALWAYS_INLINE bool is_learned_handle(word handle)
{
    return LOAD(*learned_place(handle)) == handle;
}

ALWAYS_INLINE bool is_born_complete(word handle)
{
    return abi_request_is_shared(&mpi.abi, handle) || is_learned_handle(handle);
}

/* Once the interface is known, and again when more of it is. */
void shared_handles_note_interface(void);

/* For a new request whose handle is learned, or is an open request's. That is no proof, since the
 * other may have ended where we did not see it, so MPI is asked each time. */
bool shared_handle_confirm(const struct invocation *invocation, word handle);

#endif
