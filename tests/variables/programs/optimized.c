/* At -O2: one variable in a vector register, and one that is gone. */
static int *volatile nowhere;

__attribute__((noinline)) static double scale(double factor, int spent)
{
    __asm__ volatile("" : "+r"(spent));
    __asm__ volatile("" ::: "rax", "rdi", "memory");
    *nowhere = 0;
    __asm__ volatile("" : "+x"(factor));
    return factor;
}

int main(int argc, char **argv)
{
    (void)argv;
    double sum = 0;
#pragma omp parallel num_threads(1) reduction(+ : sum)
    sum += scale(argc * 1.5, *(volatile int *)&argc);
    return (int)sum;
}
