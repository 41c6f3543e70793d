/* Operations along an axis of a square grid of doubles, each against the natural C with OpenMP. */
#include "bench.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* C's arrays are dense. Those that a solve writes have a row of zeros before the first. */
typedef struct grids {
    int64_t n;
    double *u, *c, *d, *m;
} grids;

/* (1 + 2 u[q]) d[q] - u[q] (d[q-1] + d[q+1]) = u[q], by the Thomas algorithm. */
static void solve_along_i(void *state)
{
    const grids *g = state;
    const int64_t n = g->n;
#pragma omp parallel for
    for (int64_t j = 0; j < n; j++) {
        const double *u = g->u + j * n;
        double *c = g->c + omp_get_thread_num() * n, *d = g->d + j * n, last_c = 0, last_d = 0;
        for (int64_t i = 0; i < n; i++) {
            const double w = 1 / (1 + 2 * u[i] + u[i] * last_c);
            c[i] = last_c = -u[i] * w;
            d[i] = last_d = (u[i] + u[i] * last_d) * w;
        }
        for (int64_t i = n - 2; i >= 0; i--)
            d[i] -= c[i] * d[i + 1];
    }
}

static void solve_along_j(void *state)
{
    const grids *g = state;
    const int64_t n = g->n;
    double *const u = g->u, *const c = g->c, *const d = g->d;
#pragma omp parallel
    {
        const int64_t from = n * omp_get_thread_num() / omp_get_num_threads();
        const int64_t to = n * (omp_get_thread_num() + 1) / omp_get_num_threads();
        for (int64_t row = 0; row < n * n; row += n)
#pragma omp simd
            for (int64_t p = row + from; p < row + to; p++) {
                const double w = 1 / (1 + 2 * u[p] + u[p] * c[p - n]);
                c[p] = -u[p] * w;
                d[p] = (u[p] + u[p] * d[p - n]) * w;
            }
        for (int64_t row = (n - 2) * n; row >= 0; row -= n)
#pragma omp simd
            for (int64_t p = row + from; p < row + to; p++)
                d[p] -= c[p] * d[p + n];
    }
}

static void mean_along_i(void *state)
{
    const grids *g = state;
#pragma omp parallel for
    for (int64_t j = 0; j < g->n; j++) {
        double sum = 0;
#pragma omp simd reduction(+ : sum)
        for (int64_t i = 0; i < g->n; i++)
            sum += g->u[j * g->n + i];
        g->m[j] = sum / (double)g->n;
    }
}

static void mean_along_j(void *state)
{
    const grids *g = state;
    const int64_t n = g->n;
    const double *u = g->u, share = 1 / (double)n;
    double *m = memset(g->m, 0, (size_t)n * sizeof *m);
#pragma omp parallel for reduction(+ : m[:n])
    for (int64_t j = 0; j < n; j++)
        for (int64_t i = 0; i < n; i++)
            m[i] += u[j * n + i] * share;
}

static void find_largest(void *state)
{
    const grids *g = state;
    const double *u = g->u;
    int64_t at = 0;
#pragma omp parallel
    {
        int64_t own = 0;
        double top = u[0];
#pragma omp for
        for (int64_t p = 0; p < g->n * g->n; p++)
            if (u[p] > top)
                top = u[p], own = p;
#pragma omp critical
        if (top > u[at] || (top == u[at] && own < at))
            at = own;
    }
    const int64_t row = at / g->n;
    g->m[0] = (double)(at % g->n);
    g->m[1] = (double)row;
}

static void sum_along_i(void *state)
{
    const grids *g = state;
#pragma omp parallel for
    for (int64_t j = 0; j < g->n; j++) {
        double sum = 0;
        for (int64_t p = j * g->n; p < (j + 1) * g->n; p++)
            g->d[p] = sum += g->u[p];
    }
}

static const struct operation {
    const char *name, *formula;
    void (*loop)(void *state);
    bool fills_grid; /* its result is d, and not m */
} operations[] = {
    {"tridiagonal-i",
     "over (i up) { let w = 1/(1 + 2*u + u*c[i-1,j]); c = -u*w; d = (u + u*d[i-1,j])*w; }"
     "over (i down) d -= c*d[i+1,j];",
     solve_along_i, true},
    {"tridiagonal-j",
     "over (j up) { let w = 1/(1 + 2*u + u*c[i,j-1]); c = -u*w; d = (u + u*d[i,j-1])*w; }"
     "over (j down) d -= c*d[i,j+1];",
     solve_along_j, true},
    {"mean-i", "m[j] = mean(u)", mean_along_i, false},
    {"mean-j", "m[i] = mean(u)", mean_along_j, false},
    {"argmax", "{m[0], m[1]} = argmax(u)", find_largest, false},
    {"cumsum-i", "d = cumsum(u, 0)", sum_along_i, true}};

static void run_step(void *state)
{
    check(kw_sequence_run(state, 1));
}

static double *zeros(size_t count)
{
    return memset(allocate(count * sizeof(double)), 0, count * sizeof(double));
}

static void measure(const char *name)
{
    const struct operation *of = operations;
    while (strcmp(of->name, name) != 0)
        of++;
    const int64_t n = options.size > 1 ? options.size : 2048;
    const size_t cells = (size_t)(n * n), rows = (size_t)(n + 1 + omp_get_max_threads());
    double *c = zeros(rows * (size_t)n), *d = zeros(rows * (size_t)n), *result = zeros(cells);
    grids g = {n, zeros(cells), c + n, d + n, zeros((size_t)n)};

    kw_context *context = open_device();
    const kw_shape grid = kw_halo(kw_2d(n, n), 1);
    kw_array *u = kw_array_new(context, "u", KW_F64, kw_2d(n, n));
    kw_array *solved = kw_array_new(context, "d", KW_F64, grid);
    kw_array *line = kw_array_new(context, "m", KW_F64, kw_1d(n));
    kw_array_new(context, "c", KW_F64, grid);
    check(kw_evaluate(context, "u = uniform(1, 0)"));
    check(kw_array_read(u, g.u, cells * sizeof *g.u));
    kw_sequence *step = kw_sequence_new(context, name);
    check(kw_sequence_formula(step, of->formula));

    const contender ours = {step, .run = run_step}, theirs = {&g, .run = of->loop};
    time_once(&ours);
    time_once(&theirs);
    warm_up(&ours);
    if (options.verbose)
        puts(kw_sequence_explain(step));
    const size_t bytes = (of->fills_grid ? cells : (size_t)n) * sizeof *result;
    check(kw_array_read(of->fills_grid ? solved : line, result, bytes));
    if (relative_error(KW_F64, result, of->fills_grid ? g.d : g.m, bytes) <= 1e-12)
        print_ratio(name, "C: OpenMP", time_in_turn(&ours, &theirs));
    else
        print_disagreement(name, "C: OpenMP");
    kw_close(context);
    free(c), free(d), free(result), free(g.u), free(g.m);
}

const special_case axis_cases[] = {
    {"tridiagonal-i", "Tridiagonal solves along i, 2048², f64", measure},
    {"tridiagonal-j", "Tridiagonal solves along j, 2048², f64", measure},
    {"mean-i", "Means along i, 2048², f64", measure},
    {"mean-j", "Means along j, 2048², f64", measure},
    {"argmax", "Place of the largest value, 2048², f64", measure},
    {"cumsum-i", "Running sums along i, 2048², f64", measure},
    {NULL}};
