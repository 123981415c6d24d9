/* One MPI call on its way through us. It lives on the stack, and the thread points to it. */
#ifndef PMPI_INVOCATION_H
#define PMPI_INVOCATION_H

#include "pmpi/library.h"
#include "pmpi/targets.h"

enum { FEW_REQUESTS = 16 };

struct invocation {
    const struct target *target;
    word *arguments;
    struct thread *thread;
    struct call *call;
    struct object *object; /* NULL if the call has none, or one that we do not know */
    bool decoded;
    bool size_unknown;
    bool wildcard;
    bool any_live_request;
    uint32_t request_count;
    uint32_t *requests; /* their entries in the record; 0 for one that we do not follow */
    uint32_t few_requests[FEW_REQUESTS];
    word status[STATUS_WORDS];
};

static inline bool has(const struct invocation *invocation, enum parameter kind)
{
    return invocation->target->signature.at[kind] != 0;
}

static inline word *argument_slot(const struct invocation *invocation, enum parameter kind)
{
    return &invocation->arguments[invocation->target->signature.at[kind] - 1];
}

static inline word argument(const struct invocation *invocation, enum parameter kind)
{
    return *argument_slot(invocation, kind);
}

static inline int int_argument(const struct invocation *invocation, enum parameter kind)
{
    return (int)argument(invocation, kind);
}

static inline int64_t count_argument(const struct invocation *invocation, enum parameter kind)
{
    word count = argument(invocation, kind);
    return invocation->target->large ? (int64_t)count : (int)count;
}

static inline word handle_argument(const struct invocation *invocation, enum parameter kind)
{
    return argument(invocation, kind) & mpi.abi.handle_mask;
}

/* The handle that the argument points to; 0 for a null pointer. */
static inline word handle_behind(const struct invocation *invocation, enum parameter kind)
{
    word pointer = argument(invocation, kind);
    return pointer ? abi_handle_at(&mpi.abi, pointer, 0) : 0;
}

static inline int int_behind(const struct invocation *invocation, enum parameter kind)
{
    return *(const int *)argument(invocation, kind);
}

static inline enum call_class class_of(const struct invocation *invocation)
{
    return invocation->target->signature.class;
}

#endif
