// usage: tail_into_library region|task
// At -O2, the body's last call is a jump, so the program has no frame on the failing stack.
#include <omp.h>
#include <stdlib.h>

static void *volatile never_allocated = (void *)16;

int main(int argc, char **argv)
{
    (void)argc;
    if (argv[1][0] == 'r') {
#pragma omp parallel num_threads(2)
        if (omp_get_thread_num() == 1)
            free(never_allocated); // NOLINT(clang-analyzer-unix.Malloc)
    } else {
#pragma omp task
        free(never_allocated); // NOLINT(clang-analyzer-unix.Malloc)
    }
    return 0;
}
