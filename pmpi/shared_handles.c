#include "pmpi/shared_handles.h"

word learned_handles[1 << SHARED_HANDLE_BITS];
uint64_t special_handle_bits;

static void note_special(word handle)
{
    __atomic_or_fetch(&special_handle_bits, 1ULL << hash_index(handle, 6), __ATOMIC_RELEASE);
}

void shared_handles_note_interface(void)
{
    note_special(mpi.abi.request_null);
    note_special(mpi.abi.shared_send);
    note_special(mpi.abi.shared_receive);
}

/* Asking would raise a receive's error early, or call the program about a request of its own. */
static bool may_ask_about(enum call_class class)
{
    return class == CLASS_ISEND || class == CLASS_ICOLLECTIVE || class == CLASS_RMA;
}

bool shared_handle_confirm(const struct invocation *invocation, word handle)
{
    int is_complete = 0;
    if (may_ask_about(class_of(invocation)))
        mpi.Request_get_status(handle, &is_complete, mpi.abi.status_ignore);
    word *place = learned_place(handle);
    if (is_complete && LOAD(*place) != handle) {
        note_special(handle);
        STORE(*place, handle);
    } else if (!is_complete) {
        REPLACE(*place, handle, 0);
    }
    return is_complete;
}
