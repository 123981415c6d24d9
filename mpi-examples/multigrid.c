/* Poisson's equation on a periodic cube, by multigrid V-cycles. The problem and the operators are
 * those of the NAS MG benchmark, whose published residuals verify the result.
 *
 *   cc    -g -O2                    multigrid.c -lm    sequential
 *   cc    -g -O2 -fopenmp           multigrid.c -lm    OpenMP
 *   mpicc -g -O2          -DUSE_MPI multigrid.c -lm    MPI
 *   mpicc -g -O2 -fopenmp -DUSE_MPI multigrid.c -lm    hybrid
 *
 *   multigrid [--size 32|128|256] [--bug crash|hang|overflow]
 *
 * Ranks share the cube in slabs of planes, and threads share a rank's planes. Each bug is one `if`,
 * and strikes in the third cycle. The hang is a lost message, so it needs two ranks.
 */
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef USE_MPI
#include <mpi.h>
#endif

enum { CYCLES = 4, BAD_CYCLE = 3, CHARGES = 10, MOST_LEVELS = 9 };
enum bug { BUG_NONE, BUG_CRASH, BUG_HANG, BUG_OVERFLOW, BUGS };

/* The weights of a point and of its neighbours across a face, an edge and a corner. */
static const double laplacian[] = {-8.0 / 3, 0, 1.0 / 6, 1.0 / 12};
static const double smoother[] = {-3.0 / 8, 1.0 / 32, -1.0 / 64, 0};
static const double restriction[] = {1.0 / 2, 1.0 / 4, 1.0 / 8, 1.0 / 16};

static const struct problem {
    int size;
    double residual;
} problems[] = {{32, 5.307707005734e-05}, {128, 6.467329375339e-06}, {256, 2.433365309069e-06}};

/* A rank owns the planes from `first` up to `end`, and has a ghost plane on either side. Each plane
 * has a rim of ghost points. A grid with fewer planes than there are ranks is whole on each. */
struct grid {
    int n, first, end;
    double *values;
    double **plane; /* by z, from -1; NULL for the planes that this rank does not hold */
};

struct level {
    struct grid u, r; /* the solution, or below the top its correction; and the residual */
};

static int rank = 0, ranks = 1;
static int cycle;
static enum bug bug;

static bool strikes(enum bug kind)
{
    return bug == kind && cycle == BAD_CYCLE;
}

static void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory) {
        perror("multigrid");
        exit(1);
    }
    return memory;
}

static int area(const struct grid *grid)
{
    return (grid->n + 2) * (grid->n + 2);
}

static size_t volume(const struct grid *grid)
{
    return (size_t)(grid->end - grid->first + 2) * area(grid);
}

static double *row(const struct grid *grid, int z, int y)
{
    return grid->plane[z] + (y + 1) * (grid->n + 2) + 1;
}

static struct grid grid_create(int n)
{
    struct grid grid = {.n = n, .end = n};
    if (n >= ranks) {
        grid.first = rank * n / ranks;
        grid.end = (rank + 1) * n / ranks;
    }
    grid.values = allocate(volume(&grid), sizeof(double));
    grid.plane = (double **)allocate(n + 3, sizeof(double *)) + 1;
    for (int z = grid.first - 1; z <= grid.end; z++)
        grid.plane[z] = grid.values + (size_t)(z - grid.first + 1) * area(&grid);
    return grid;
}

static void grid_destroy(struct grid *grid)
{
    free(grid->values);
    free(grid->plane - 1);
}

static void sum_over_ranks(double *values, size_t count)
{
#ifdef USE_MPI
    MPI_Allreduce(MPI_IN_PLACE, values, (int)count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
#else
    (void)values, (void)count;
#endif
}

/* Sends a plane `step` ranks up the ring, and fills a ghost plane from the other side. */
static void shift_plane(struct grid *grid, int from, int to, int step)
{
#ifdef USE_MPI
    if (grid->end - grid->first < grid->n) {
        int above = (rank + step + ranks) % ranks, below = (rank - step + ranks) % ranks;
        int tag = grid->n, wanted = tag;
        if (strikes(BUG_HANG) && rank == ranks - 1)
            wanted *= 2; /* the tag of the next finer grid */
        MPI_Sendrecv(grid->plane[from], area(grid), MPI_DOUBLE, above, tag, grid->plane[to],
                     area(grid), MPI_DOUBLE, below, wanted, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        return;
    }
#endif
    (void)step;
    memcpy(grid->plane[to], grid->plane[from], area(grid) * sizeof(double));
}

static void exchange_halo(struct grid *grid)
{
    int n = grid->n;
#pragma omp parallel for
    for (int z = grid->first; z < grid->end; z++) {
        for (int y = 0; y < n; y++) {
            double *points = row(grid, z, y);
            points[-1] = points[n - 1];
            points[n] = points[0];
        }
        memcpy(row(grid, z, -1) - 1, row(grid, z, n - 1) - 1, (n + 2) * sizeof(double));
        memcpy(row(grid, z, n) - 1, row(grid, z, 0) - 1, (n + 2) * sizeof(double));
    }
    shift_plane(grid, grid->end - 1, grid->first - 1, +1);
    shift_plane(grid, grid->first, grid->end, -1);
}

/* The 27-point stencil along one row. */
static void stencil(double *result, const double *weights, const struct grid *grid, int z, int y)
{
    memset(result, 0, grid->n * sizeof *result);
    for (int dz = -1; dz <= 1; dz++) {
        for (int dy = -1; dy <= 1; dy++) {
            const double *points = row(grid, z + dz, y + dy);
            const double *weight = &weights[abs(dz) + abs(dy)];
            for (int x = 0; x < grid->n; x++) {
                double sides = points[x - 1] + points[x + 1];
                result[x] += weight[0] * points[x] + weight[1] * sides;
            }
        }
    }
}

/* r = v - A u, where r may be v. */
static void residual(struct grid *r, const struct grid *v, const struct grid *u)
{
    int end = r->end;
    if (strikes(BUG_CRASH) && end == r->n)
        end++; /* takes the ghost plane at the cube's top for its own */
#pragma omp parallel for
    for (int z = r->first; z < end; z++) {
        double applied[r->n];
        for (int y = 0; y < r->n; y++) {
            stencil(applied, laplacian, u, z, y);
            for (int x = 0; x < r->n; x++)
                row(r, z, y)[x] = row(v, z, y)[x] - applied[x];
        }
    }
    exchange_halo(r);
}

/* u += S r */
static void smooth(struct grid *u, const struct grid *r)
{
    int length = u->n;
    if (strikes(BUG_OVERFLOW))
        length = 128 * 128 * 128; /* room for a whole grid, where one row would do */
#pragma omp parallel for
    for (int z = u->first; z < u->end; z++) {
        double change[length];
        for (int y = 0; y < u->n; y++) {
            stencil(change, smoother, r, z, y);
            for (int x = 0; x < u->n; x++)
                row(u, z, y)[x] += change[x];
        }
    }
    exchange_halo(u);
}

/* Coarse point i lies on fine point 2 i + 1. */
static void restrict_to(struct grid *coarse, const struct grid *fine)
{
    bool gathers = coarse->n < ranks && fine->n >= ranks;
    if (gathers)
        memset(coarse->values, 0, volume(coarse) * sizeof(double));
#pragma omp parallel for
    for (int z = fine->first / 2; z < fine->end / 2; z++) {
        double averaged[fine->n];
        for (int y = 0; y < coarse->n; y++) {
            stencil(averaged, restriction, fine, 2 * z + 1, 2 * y + 1);
            for (int x = 0; x < coarse->n; x++)
                row(coarse, z, y)[x] = averaged[2 * x + 1];
        }
    }
    if (gathers)
        sum_over_ranks(coarse->values, volume(coarse));
    exchange_halo(coarse);
}

/* fine += coarse, trilinearly. Fine point i lies between coarse points (i + 1) / 2 - 1 and i / 2,
 * which for an odd i are the same. */
static void interpolate(struct grid *fine, const struct grid *coarse)
{
#pragma omp parallel for
    for (int z = fine->first; z < fine->end; z++) {
        for (int y = 0; y < fine->n; y++) {
            for (int corner = 0; corner < 4; corner++) {
                const double *points = row(coarse, corner & 1 ? z / 2 : (z + 1) / 2 - 1,
                                           corner & 2 ? y / 2 : (y + 1) / 2 - 1);
                for (int x = 0; x < fine->n; x++)
                    row(fine, z, y)[x] += (points[(x + 1) / 2 - 1] + points[x / 2]) / 8;
            }
        }
    }
    exchange_halo(fine);
}

/* Improves level->u for the right-hand side v, given its residual in level->r. */
static void v_cycle(struct level *level, const struct grid *v)
{
    if (level->u.n > 2) {
        struct level *below = level - 1;
        restrict_to(&below->r, &level->r);
        memset(below->u.values, 0, volume(&below->u) * sizeof(double));
        v_cycle(below, &below->r);
        interpolate(&level->u, &below->u);
        residual(&level->r, v, &level->u);
    }
    smooth(&level->u, &level->r);
}

static double norm(const struct grid *grid)
{
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int z = grid->first; z < grid->end; z++)
        for (int y = 0; y < grid->n; y++)
            for (int x = 0; x < grid->n; x++)
                sum += row(grid, z, y)[x] * row(grid, z, y)[x];
    sum_over_ranks(&sum, 1);
    return sqrt(sum / grid->n / grid->n / grid->n);
}

struct draw {
    int64_t value;
    int point;
};

/* `best` is in falling order. */
static void keep_if_large(struct draw *best, struct draw draw)
{
    for (int i = CHARGES - 1; i >= 0 && draw.value > best[i].value; i--) {
        if (i + 1 < CHARGES)
            best[i + 1] = best[i];
        best[i] = draw;
    }
}

/* Draws a number for each point, and puts +1 at the largest and -1 at the smallest. */
static void place_charges(struct grid *v)
{
    const uint64_t modulus = UINT64_C(1) << 46;
    struct draw best[2][CHARGES] = {0};
    uint64_t random = 314159265;
    int n = v->n;
    for (int point = 0; point < n * n * n; point++) {
        random = random * 1220703125 % modulus;
        keep_if_large(best[0], (struct draw){(int64_t)random, point});
        keep_if_large(best[1], (struct draw){(int64_t)(modulus - random), point});
    }
    for (int side = 0; side < 2; side++) {
        for (int i = 0; i < CHARGES; i++) {
            int point = best[side][i].point, z = point / n / n;
            if (z >= v->first && z < v->end)
                row(v, z, point / n % n)[point % n] = side ? -1 : 1;
        }
    }
}

static double solve(int size)
{
    struct level levels[MOST_LEVELS];
    int count = 0;
    for (int n = 2; n <= size; n *= 2)
        levels[count++] = (struct level){grid_create(n), grid_create(n)};
    struct level *top = &levels[count - 1];
    struct grid v = grid_create(size);
    place_charges(&v);

    residual(&top->r, &v, &top->u);
    double left = 0;
    for (cycle = 1; cycle <= CYCLES; cycle++) {
        v_cycle(top, &v);
        residual(&top->r, &v, &top->u);
        left = norm(&top->r);
        if (rank == 0)
            printf("cycle %d: residual %.9e\n", cycle, left);
    }

    grid_destroy(&v);
    for (int i = 0; i < count; i++) {
        grid_destroy(&levels[i].u);
        grid_destroy(&levels[i].r);
    }
    return left;
}

/* Sets `bug`. NULL if the arguments are wrong. */
static const struct problem *read_arguments(char **arguments)
{
    static const char *const bugs[BUGS] = {"none", "crash", "hang", "overflow"};
    long size = problems[0].size;
    for (; arguments[0]; arguments += 2) {
        char *rest = NULL;
        if (arguments[1] && strcmp(arguments[0], "--size") == 0)
            size = strtol(arguments[1], &rest, 10);
        else if (arguments[1] && strcmp(arguments[0], "--bug") == 0)
            for (bug = BUG_NONE; bug < BUGS && strcmp(arguments[1], bugs[bug]) != 0;)
                bug++;
        else
            return NULL;
        if (bug == BUGS || (bug == BUG_HANG && ranks == 1) || (rest && *rest))
            return NULL;
    }
    for (size_t i = 0; i < sizeof problems / sizeof *problems; i++)
        if (problems[i].size == size && size >= ranks)
            return &problems[i];
    return NULL;
}

static int run(char **arguments)
{
    const struct problem *problem = read_arguments(arguments);
    if (!problem) {
        if (rank == 0)
            fputs("usage: multigrid [--size 32|128|256] [--bug crash|hang|overflow]\n"
                  "It takes at most as many ranks as the size, and for the hang at least two.\n",
                  stderr);
        return 2;
    }
    bool verified = fabs(solve(problem->size) / problem->residual - 1) < 1e-8;
    if (rank == 0)
        printf("%s: the reference is %.9e\n", verified ? "verified" : "WRONG", problem->residual);
    return !verified;
}

int main(int argc, char **argv)
{
#ifdef USE_MPI
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
#endif
    int status = run(argv + (argc > 0));
#ifdef USE_MPI
    MPI_Finalize();
#endif
    return status;
}
