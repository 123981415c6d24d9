/* Crashes with awkward names everywhere. The test renames the function, in the built program. */
#include <hybrid.h>
#include <mpi.h>

#define AWKWARD "</script><img src=x>&amp;\"\\N;\n\033\xff\xc3\xa9"

static int *volatile nowhere;

__attribute__((noinline)) void function_name_that_the_test_will_overwrite(void);

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_set_name(MPI_COMM_WORLD, "comm" AWKWARD);
    hybrid_phase("phase" AWKWARD);
    MPI_Barrier(MPI_COMM_WORLD);
    function_name_that_the_test_will_overwrite(); /* </script><!-- <script> {{data}} */
    MPI_Finalize();
}

#line 7 "a<b>&lt;\";\377.c"
void function_name_that_the_test_will_overwrite(void)
{
    *nowhere = 1;
}
