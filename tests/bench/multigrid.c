/* V(2,2) cycles for Poisson's equation on a cube: red-black Gauss-Seidel, full weighting and
 * trilinear interpolation, with the residual's norm after each. A coarse point i is the fine point
 * 2*i + 1, and f holds the source times the square of the spacing. */
#include "solvers.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_LEVELS = 10, CYCLES = 8, LEAST_PARALLEL = 16 };

static const char functions[] = "let along_i(a) = a[i-1,j,k] + 2*a + a[i+1,j,k];"
                                "let along_j(a) = a[i,j-1,k] + 2*a + a[i,j+1,k];"
                                "let along_k(a) = a[i,j,k-1] + 2*a + a[i,j,k+1];"
                                "let around(a) = a[i-1,j,k] + a[i+1,j,k] + a[i,j-1,k] +"
                                "                a[i,j+1,k] + a[i,j,k-1] + a[i,j,k+1];"
                                "let pair(a, y, z) = a[i-1 >> 1,y,z] + a[i >> 1,y,z];";
static const char smooth[] = "if ((i + j + k) % 2 == 0) u = (f + around(u))*(1/6);"
                             "if ((i + j + k) % 2 == 1) u = (f + around(u))*(1/6);";
static const char descend[] = "field r = f + around(u) - 6*u;"
                              "g = along_k(along_j(along_i(r)))[2*i + 1, 2*j + 1, 2*k + 1]/16;"
                              "e = 0;";
static const char ascend[] = "u += (pair(e, j-1 >> 1, k-1 >> 1) + pair(e, j >> 1, k-1 >> 1) +"
                             "      pair(e, j-1 >> 1, k >> 1) + pair(e, j >> 1, k >> 1))/8;";

/* The last level has n = 0. */
typedef struct level {
    int64_t n;
    double *u, *f, *r, norm; /* dense, with a halo */
    kw_array *solution, *source;
} level;

static int64_t at(int64_t n, int64_t i, int64_t j, int64_t k)
{
    return ((k + 1) * (n + 2) + j + 1) * (n + 2) + i + 1;
}

static size_t bytes_of(const level *l)
{
    return (size_t)((l->n + 2) * (l->n + 2) * (l->n + 2)) * sizeof(double);
}

#define AROUND(u, p)                                                                               \
    ((u)[(p)-1] + (u)[(p) + 1] + (u)[(p)-sj] + (u)[(p) + sj] + (u)[(p)-sk] + (u)[(p) + sk])

static void smooth_twice(const level *l)
{
    const int64_t n = l->n, sj = n + 2, sk = sj * sj;
    double *restrict u = l->u, *restrict f = l->f;
    for (int colour = 0; colour < 4; colour++)
#pragma omp parallel for if (n >= LEAST_PARALLEL)
        for (int64_t k = 0; k < n; k++)
            for (int64_t j = 0; j < n; j++)
                for (int64_t p = at(n, (j + k + colour) & 1, j, k); p < at(n, n, j, k); p += 2)
                    u[p] = (f[p] + AROUND(u, p)) * (1.0 / 6);
}

static void descend_from(const level *l)
{
    const int64_t n = l->n, m = l[1].n, sj = n + 2, sk = sj * sj;
    double *restrict u = l->u, *restrict f = l->f, *restrict r = l->r;
    double *restrict e = l[1].u, *restrict g = l[1].f;
#pragma omp parallel for if (n >= LEAST_PARALLEL)
    for (int64_t k = 0; k < n; k++)
        for (int64_t j = 0; j < n; j++)
            for (int64_t p = at(n, 0, j, k); p < at(n, n, j, k); p++)
                r[p] = f[p] + AROUND(u, p) - 6 * u[p];
#define ROW(p) (r[(p)-1] + 2 * r[p] + r[(p) + 1])
#define PLANE(p) (ROW((p)-sj) + 2 * ROW(p) + ROW((p) + sj))
#pragma omp parallel for if (n >= LEAST_PARALLEL)
    for (int64_t k = 0; k < m; k++)
        for (int64_t j = 0; j < m; j++)
            for (int64_t i = 0; i < m; i++) {
                const int64_t p = at(n, 2 * i + 1, 2 * j + 1, 2 * k + 1);
                g[at(m, i, j, k)] = (PLANE(p - sk) + 2 * PLANE(p) + PLANE(p + sk)) / 16;
                e[at(m, i, j, k)] = 0;
            }
}

static void ascend_to(const level *l)
{
    const int64_t n = l->n, m = l[1].n;
    double *restrict u = l->u, *restrict e = l[1].u;
#define PAIR(y, z)                                                                                 \
    (e[at(m, (i - 1) >> 1, (y) >> 1, (z) >> 1)] + e[at(m, i >> 1, (y) >> 1, (z) >> 1)])
#pragma omp parallel for if (n >= LEAST_PARALLEL)
    for (int64_t k = 0; k < n; k++)
        for (int64_t j = 0; j < n; j++)
            for (int64_t i = 0; i < n; i++)
                u[at(n, i, j, k)] +=
                    (PAIR(j - 1, k - 1) + PAIR(j, k - 1) + PAIR(j - 1, k) + PAIR(j, k)) / 8;
}

static void cycle(const level *l)
{
    smooth_twice(l);
    if (!l[1].n)
        return;
    descend_from(l);
    cycle(l + 1);
    ascend_to(l);
    smooth_twice(l);
}

static void solve(void *state)
{
    level *l = state;
    const int64_t n = l->n, sj = n + 2, sk = sj * sj;
    const double *u = l->u, *f = l->f;
    for (int step = 0; step < CYCLES; step++) {
        double norm = 0;
        cycle(l);
#pragma omp parallel for reduction(+ : norm) if (n >= LEAST_PARALLEL)
        for (int64_t k = 0; k < n; k++)
            for (int64_t j = 0; j < n; j++)
                for (int64_t p = at(n, 0, j, k); p < at(n, n, j, k); p++) {
                    const double r = f[p] + AROUND(u, p) - 6 * u[p];
                    norm += r * r;
                }
        l->norm = norm;
    }
}

static void start(void *state)
{
    const level *l = state;
    memset(l->u, 0, bytes_of(l));
}

static void read_solution(void *state, void *result)
{
    const level *l = state;
    for (int64_t row = 0; row < l->n * l->n; row++)
        memcpy((double *)result + row * l->n, l->u + at(l->n, 0, row % l->n, row / l->n),
               (size_t)l->n * sizeof(double));
}

static void append(kw_sequence *sequence, const level *l, const char *formula, int times)
{
    kw_sequence_bind(sequence, "u", l->solution);
    kw_sequence_bind(sequence, "f", l->source);
    if (l[1].n) {
        kw_sequence_bind(sequence, "e", l[1].solution);
        kw_sequence_bind(sequence, "g", l[1].source);
    }
    while (times--)
        check(kw_sequence_formula(sequence, formula));
}

static void append_cycle(kw_sequence *sequence, const level *l)
{
    append(sequence, l, smooth, 2);
    if (!l[1].n)
        return;
    append(sequence, l, descend, 1);
    append_cycle(sequence, l + 1);
    append(sequence, l, ascend, 1);
    append(sequence, l, smooth, 2);
}

static void measure(const char *name, int count)
{
    level levels[MAX_LEVELS + 1] = {{0}};
    kw_context *context = open_device();
    while (options.size && count > 1 && 1 << count > options.size)
        count--;
    for (level *l = levels; l < levels + count; l++) {
        l->n = (1 << (levels + count - l)) - 1;
        l->u = allocate(bytes_of(l));
        l->f = allocate(bytes_of(l));
        l->r = allocate(bytes_of(l));
        const kw_shape shape = kw_halo(kw_3d(l->n, l->n, l->n), 1);
        l->solution = kw_array_new(context, l == levels ? "u" : NULL, KW_F64, shape);
        l->source = kw_array_new(context, l == levels ? "f" : NULL, KW_F64, shape);
    }
    const int64_t n = levels->n, begin[] = {-1, -1, -1}, end[] = {n + 1, n + 1, n + 1};
    check(kw_evaluate(context, "f = uniform(1, 0) - 0.3"));
    check(kw_array_read_box(levels->source, begin, end, levels->f, bytes_of(levels)));
    kw_scalar_new(context, "norm", KW_F64);

    solver ours = {context, "u = 0",          kw_sequence_new(context, name),
                   CYCLES,  levels->solution, (size_t)(n * n * n) * sizeof(double)};
    check(kw_sequence_formula(ours.step, functions));
    append_cycle(ours.step, levels);
    append(ours.step, levels, "norm = sum((f + around(u) - 6*u)**2)", 1);
    measure_solver(name, &ours, &(contender){levels, start, solve, read_solution}, 1e-11);
    for (const level *l = levels; l->n; l++) {
        free(l->u);
        free(l->f);
        free(l->r);
    }
}

static void large(const char *name)
{
    measure(name, 7);
}

static void small(const char *name)
{
    measure(name, 5);
}

const special_case multigrid_cases[] = {{"multigrid", "f64 V(2,2) cycles, 127³", large},
                                        {"multigrid-small", "the same on 31³", small},
                                        {NULL}};
