/* The program that synthetic dumps pretend to come from: this very process, with an MPI and an
 * OpenMP runtime loaded, so that every address lies in a real binary. */
#ifndef BENCH_SYNTH_PROGRAM_H
#define BENCH_SYNTH_PROGRAM_H

#include <stddef.h>

#include "format/record.h"

enum { MOST_MODULES = 256, PHYSICS_KINDS = 16, LAYERS = 24, LIBRARY_DEPTH = 4, BOTTOM_DEPTH = 3 };

struct synth_program {
    struct module modules[MOST_MODULES];
    size_t module_count;
    char strings[1 << 15];
    size_t strings_size;
    uint32_t name;

    /* Return addresses; the arrays run from the inside out. */
    uint64_t process_bottom[BOTTOM_DEPTH], thread_bottom[BOTTOM_DEPTH];
    uint64_t in_allreduce[LIBRARY_DEPTH], in_recv[LIBRARY_DEPTH], in_barrier[LIBRARY_DEPTH];
    uint64_t in_parallel;
    uint64_t layers[LAYERS];
    uint64_t physics[PHYSICS_KINDS];
    uint64_t main, region_site, region_body, task_site, task_body;
    uint64_t split, post, send, wait, node_sum, global_sum, receive, barrier;
};

/* Call it from the main thread. A library that is not installed is left out of the stacks. */
const struct synth_program *synth_program_load(void);

#endif
