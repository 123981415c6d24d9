/* Crashes in a template's method, through a function that is inlined into it. */
#include <vector>

namespace mesh
{
static inline __attribute__((always_inline)) void poke(volatile int *cell)
{
    *cell = 1; // CRASH
}

template <typename Value> struct Grid {
    int *volatile cells = nullptr;

    __attribute__((noinline)) Value smooth(const std::vector<Value> &weights) const
    {
        poke(cells); // INLINED_AT
        return weights[0];
    }
};
} // namespace mesh

int main()
{
    const std::vector<double> weights(1);
    double sum = 0;
#pragma omp parallel num_threads(1)
    sum = mesh::Grid<double>().smooth(weights);
    return sum > 0;
}
