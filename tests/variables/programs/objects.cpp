// C++ names, in a task inside nested regions.
#include <omp.h>
#include <vector>

namespace mesh
{
thread_local int visits;
int cells = 1;
} // namespace mesh

namespace solver
{
int cells = 2;
}

static int *volatile nowhere;

struct Grid {
    int width = 12;
    void relax(const std::vector<int> &weights, int sweep) const
    {
        mesh::visits = 30 + sweep;
        *nowhere = width + weights[0] + mesh::cells + solver::cells;
    }
};

int main()
{
    Grid grid;
    std::vector<int> weights{5, 6};
    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1) {
#pragma omp parallel num_threads(2)
        if (omp_get_thread_num() == 1) {
            int ticket = 3;
#pragma omp task firstprivate(ticket) if (0)
            grid.relax(weights, ticket);
        }
    }
}
