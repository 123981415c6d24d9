/* mmap() and its relatives as system calls. UCX and Open MPI patch libc's to run hooks, which take
 * locks and follow pointers on the heap: neither will do after a crash. */
#ifndef FORMAT_MAPPING_H
#define FORMAT_MAPPING_H

#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static inline void *raw_mmap(void *address, size_t size, long protection, long flags, long fd)
{
    return (void *)syscall(SYS_mmap, address, size, protection, flags, fd, 0L);
}

static inline void raw_munmap(void *address, size_t size)
{
    syscall(SYS_munmap, address, size);
}

static inline int raw_madvise(void *address, size_t size, long advice)
{
    return (int)syscall(SYS_madvise, address, size, advice);
}

static inline uintptr_t raw_heap_end(void)
{
    return (uintptr_t)syscall(SYS_brk, 0L);
}

#endif
