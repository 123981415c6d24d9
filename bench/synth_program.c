#include "bench/synth_program.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "format/text.h"

static struct synth_program program;

__attribute__((noinline)) static void note_caller(uint64_t *address)
{
    *address = (uintptr_t)__builtin_return_address(0);
}

/* A real function, on a line of its own, that notes a return address inside itself. */
#define FUNCTION(name, field)                                     \
    __attribute__((constructor, noinline)) static void name(void) \
    {                                                             \
        note_caller(&program.field);                              \
        __asm__ volatile(""); /* no tail call */                  \
    }

FUNCTION(climate_model, main)
FUNCTION(split_by_node, split)
FUNCTION(post_receives, post)
FUNCTION(send_faces, send)
FUNCTION(finish_halo, wait)
FUNCTION(sum_on_node, node_sum)
FUNCTION(global_residual, global_sum)
FUNCTION(receive_correction, receive)
FUNCTION(await_residual, barrier)
FUNCTION(parallel_sweep, region_site)
FUNCTION(sweep_body, region_body)
FUNCTION(spawn_correction, task_site)
FUNCTION(correction_task, task_body)
FUNCTION(check_convergence, layers[0])
FUNCTION(residual_norm, layers[1])
FUNCTION(apply_operator, layers[2])
FUNCTION(smooth_level, layers[3])
FUNCTION(restrict_level, layers[4])
FUNCTION(coarse_solve, layers[5])
FUNCTION(v_cycle, layers[6])
FUNCTION(precondition, layers[7])
FUNCTION(krylov_step, layers[8])
FUNCTION(krylov_solve, layers[9])
FUNCTION(linear_solve, layers[10])
FUNCTION(newton_step, layers[11])
FUNCTION(newton_solve, layers[12])
FUNCTION(implicit_stage, layers[13])
FUNCTION(runge_kutta_stage, layers[14])
FUNCTION(advance_fields, layers[15])
FUNCTION(advance_patch, layers[16])
FUNCTION(advance_level, layers[17])
FUNCTION(subcycle, layers[18])
FUNCTION(advance_hierarchy, layers[19])
FUNCTION(couple_components, layers[20])
FUNCTION(take_step, layers[21])
FUNCTION(time_loop, layers[22])
FUNCTION(run_simulation, layers[23])
FUNCTION(update_ocean, physics[0])
FUNCTION(update_sea_ice, physics[1])
FUNCTION(update_land, physics[2])
FUNCTION(update_rivers, physics[3])
FUNCTION(update_glaciers, physics[4])
FUNCTION(update_aerosols, physics[5])
FUNCTION(update_clouds, physics[6])
FUNCTION(update_radiation, physics[7])
FUNCTION(update_chemistry, physics[8])
FUNCTION(update_convection, physics[9])
FUNCTION(update_turbulence, physics[10])
FUNCTION(update_waves, physics[11])
FUNCTION(update_soil, physics[12])
FUNCTION(update_vegetation, physics[13])
FUNCTION(update_snow, physics[14])
FUNCTION(update_tides, physics[15])

static uint32_t add_string(const char *text)
{
    size_t size = strlen(text) + 1;
    if (program.strings_size + size > sizeof program.strings)
        return 0;
    memcpy(program.strings + program.strings_size, text, size);
    program.strings_size += size;
    return (uint32_t)(program.strings_size - size);
}

static void find_build_id(struct module *module, const char *notes, size_t size)
{
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
        const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)(notes + at);
        at += sizeof *note + ((note->n_namesz + 3) & ~3U);
        if (note->n_type == NT_GNU_BUILD_ID && note->n_descsz <= BUILD_ID_SIZE) {
            module->build_id_size = (uint8_t)note->n_descsz;
            memcpy(module->build_id, notes + at, note->n_descsz);
        }
        at += (note->n_descsz + 3) & ~3U;
    }
}

static int add_module(struct dl_phdr_info *info, size_t size, void *executable)
{
    (void)size;
    const char *path = program.module_count ? info->dlpi_name : executable;
    struct stat status;
    if (stat(path, &status) != 0)
        return 0;
    struct module *module = &program.modules[program.module_count++];
    *module = (struct module){.start = UINT64_MAX,
                              .bias = info->dlpi_addr,
                              .file_size = (uint64_t)status.st_size,
                              .file_mtime_ns = (uint64_t)status.st_mtime * 1000000000,
                              .path = add_string(path)};
    for (const ElfW(Phdr) *part = info->dlpi_phdr; part < info->dlpi_phdr + info->dlpi_phnum;
         part++) {
        uint64_t start = info->dlpi_addr + part->p_vaddr;
        if (part->p_type == PT_NOTE)
            find_build_id(module, (const char *)start, part->p_memsz);
        if (part->p_type == PT_LOAD && start < module->start)
            module->start = start;
        if (part->p_type == PT_LOAD && start + part->p_memsz > module->end)
            module->end = start + part->p_memsz;
    }
    return program.module_count == MOST_MODULES;
}

static void *note_bottom(void *bottom)
{
    void *frames[64];
    int count = backtrace(frames, 64);
    for (int i = 0; i < BOTTOM_DEPTH && i < count; i++)
        ((uint64_t *)bottom)[BOTTOM_DEPTH - 1 - i] = (uintptr_t)frames[count - 1 - i];
    return NULL;
}

/* 0 if there is no such function. */
static uint64_t inside(void *library, const char *function)
{
    void *start = library ? dlsym(library, function) : NULL;
    return start ? (uintptr_t)start + 5 : 0;
}

const struct synth_program *synth_program_load(void)
{
    char executable[PATH_MAX];
    char path[PATH_MAX];
    char ours[PATH_MAX];
    if (!realpath("/proc/self/exe", executable))
        executable[0] = '\0';
    setenv("HYBRID_DISABLE", "on", 1);
    snprintf(path, sizeof path, "%.*s../.libs/libhybrid.so",
             (int)(text_basename(executable) - executable), executable);
    void *hybrid = realpath(path, ours) ? dlopen(ours, RTLD_LAZY) : NULL;
    void *openmp = dlopen("libgomp.so.1", RTLD_LAZY);
    void *libc = dlopen("libc.so.6", RTLD_LAZY);
    /* Both MPIs, and more, since a real application has some dozens of libraries. */
    void *mpich = dlopen("libmpich.so.12", RTLD_LAZY);
    void *mpi = dlopen("libmpi.so.40", RTLD_LAZY);
    mpi = mpi ? mpi : mpich;
    static const char *const others[] = {"libgfortran.so.5", "libstdc++.so.6", "libpmix.so.2",
                                         "libfabric.so.1", "libdw.so.1"};
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        dlopen(others[i], RTLD_LAZY);

    program.in_allreduce[0] = program.in_recv[0] = inside(libc, "sched_yield");
    program.in_allreduce[1] = program.in_recv[1] = inside(mpi, "PMPI_Wait");
    program.in_allreduce[2] = inside(mpi, "PMPI_Allreduce");
    program.in_allreduce[3] = inside(hybrid, "MPI_Allreduce");
    program.in_recv[2] = inside(mpi, "PMPI_Recv");
    program.in_recv[3] = inside(hybrid, "MPI_Recv");
    program.in_barrier[0] = inside(libc, "syscall");
    program.in_barrier[1] = inside(openmp, "GOMP_barrier_cancel");
    program.in_barrier[2] = inside(openmp, "GOMP_barrier");
    program.in_barrier[3] = inside(hybrid, "GOMP_barrier");
    program.in_parallel = inside(openmp, "GOMP_parallel");

    pthread_t thread;
    note_bottom(program.process_bottom);
    if (pthread_create(&thread, NULL, note_bottom, program.thread_bottom) == 0)
        pthread_join(thread, NULL);
    program.thread_bottom[0] = program.in_parallel;

    add_string("");
    program.name = add_string("./climate");
    dl_iterate_phdr(add_module, executable);
    return &program;
}
