/* Crashes in the device construct that argv[1] names, or runs them all and checks the results. */
#include <link.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define FRAME __attribute__((noinline)) static void

enum { MEBIBYTE = 1 << 20 };

static volatile int after; /* written after a construct, so that it is no tail call */
static long good[1];

/* Device code gets an address as a number, which nothing maps. */
#define STORE(address, value) (*(volatile long *)(address) = (value))

FRAME target(long address)
{
#pragma omp target     // TARGET
    STORE(address, 1); // IN_TARGET
    after++;
}

FRAME deferred(long address)
{
    int values[3] = {1, 2, 3};
    int sum = 0;
#pragma omp parallel num_threads(2) // REGION
#pragma omp single
    {
#pragma omp target nowait firstprivate(values) map(sum) // DEFERRED
        STORE(address, sum = values[0] + values[2]);    // IN_DEFERRED
#pragma omp taskwait
    }
    good[0] += sum;
}

FRAME target_teams(long address)
{
#pragma omp target // OUTER_TARGET
#pragma omp teams num_teams(2) thread_limit(2)
#pragma omp parallel num_threads(2) // TEAM_REGION
    if (omp_get_team_num() == 1 && omp_get_thread_num() == 1)
        STORE(address, 1);
    after++;
}

FRAME host_teams(long address)
{
#pragma omp teams num_teams(2) thread_limit(2) // TEAMS
#pragma omp parallel num_threads(2)            // HOST_TEAM_REGION
    if (omp_get_team_num() == 1 && omp_get_thread_num() == 1)
        STORE(address, 1);
    after++;
}

/* A device's runtime faults as it copies. Without a device nothing is copied, so the crash is in a
 * task that the update has to wait for. */
FRAME update(long address)
{
    char *data = mmap(NULL, MEBIBYTE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
#pragma omp parallel num_threads(1)
    {
#pragma omp target enter data map(alloc : data [0:MEBIBYTE])
        if (omp_get_num_devices() > 0) {
            mprotect(data, MEBIBYTE, address ? PROT_READ : PROT_NONE);
#pragma omp target update to(data [0:MEBIBYTE]) // COPY
        } else {
#pragma omp task depend(out : data)
            STORE(address, 1);
#pragma omp target update to(data [0:MEBIBYTE]) depend(in : data) // UPDATE
        }
#pragma omp target exit data map(delete : data [0:MEBIBYTE])
    }
#pragma omp target data map(good)
    after++;
}

/* libomptarget leaves the image for the host in a file, which the test then removes. */
static int name_image(struct dl_phdr_info *module, size_t size, void *context)
{
    if (strstr(module->dlpi_name, "/tmpfile_"))
        printf("image %s\n", module->dlpi_name);
    return 0;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(long address);
    } ways[] = {{"target", target},
                {"deferred", deferred},
                {"target-teams", target_teams},
                {"teams", host_teams},
                {"update", update}};
    omp_lock_t lock;
    omp_init_lock(&lock);
    target((long)good);
    dl_iterate_phdr(name_image, NULL);
    fflush(stdout);
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++) {
        good[0] = 0;
        if (argc == 1 || strcmp(argv[1], ways[i].name) == 0) {
            ways[i].run(argc == 1 ? (long)good : 0);
            printf("%s %ld\n", ways[i].name, good[0]);
        }
    }
    omp_destroy_lock(&lock);
    return 0;
}
