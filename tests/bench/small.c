/* Grids so small that a step takes microseconds, and every launch or barrier shows. */
#include "application.h"

#include <math.h>

/* Burgers' equation, upwind, with a time step from the largest speed. No run reaches the end, but
 * each step tests for it. */
static const char adaptive_start[] =
    "over (i = -1 to extent(u, 0), j = -1 to extent(u, 1)) u = 1.5 + sin(0.2*i)*cos(0.13*j);"
    "top = 2.5; t = 0;";

static const char adaptive_step[] = "let dt = min(0.4/top, 1e6 - t);"
                                    "u -= 0.5*dt*(2*u*u - u[i-1,j]**2 - u[i,j-1]**2);"
                                    "top = maximum(u); t += dt;"
                                    "until (t >= 1e6);";

static inline double burgers_row(double *restrict v, const double *restrict u, int64_t n,
                                 int64_t sy, double dt, double top)
{
#pragma omp simd reduction(max : top)
    for (int64_t i = 0; i < n; i++) {
        v[i] = u[i] - 0.5 * dt * (2 * u[i] * u[i] - u[i - 1] * u[i - 1] - u[i - sy] * u[i - sy]);
        top = v[i] > top ? v[i] : top;
    }
    return top;
}

static void adaptive_loop(const model *m)
{
    const int64_t n = m->n, sy = m->sy;
    double *first = m->at[0], *second = m->at[1], *t = m->at[3], top = *(const double *)m->at[2];
    for (int64_t p = 0; p < n; p++) /* the inflow */
        second[p - sy] = first[p - sy], second[p * sy - 1] = first[p * sy - 1];
    for (int step = 0; step < m->steps && *t < 1e6; step++) {
        double *u = m->at[step % 2], *v = m->at[1 - step % 2];
        const double dt = fmin(0.4 / top, 1e6 - *t);
        top = 0;
        FOR_ROWS(m, 0, n,
                 reduction(max
                           : top),
                 top = burgers_row(v + j * sy, u + j * sy, n, sy, dt, top));
        *t += dt;
    }
}

/* Conjugate gradients for Poisson's equation, without a matrix. */
static const char cg_step[] = "q = -laplacian(p);"
                              "let alpha = rr/sum(p*q);"
                              "x += alpha*p; r -= alpha*q;"
                              "let next = sum(r*r);"
                              "p = r + next/rr*p; rr = next;"
                              "until (rr == 0);";

static inline double apply_row(double *restrict q, const double *restrict p, int64_t n, int64_t sy)
{
    double pq = 0;
#pragma GCC ivdep
    for (int64_t i = 0; i < n; i++) {
        q[i] = 4 * p[i] - p[i - 1] - p[i + 1] - p[i - sy] - p[i + sy];
        pq += p[i] * q[i];
    }
    return pq;
}

static inline double descend_row(const model *m, int64_t row, double alpha)
{
    double *restrict x = m->at[0], *restrict r = m->at[1], rr = 0;
    const double *restrict p = m->at[2], *restrict q = m->at[3];
#pragma GCC ivdep
    for (int64_t i = row; i < row + m->n; i++) {
        x[i] += alpha * p[i];
        r[i] -= alpha * q[i];
        rr += r[i] * r[i];
    }
    return rr;
}

static inline void turn_row(double *restrict p, const double *restrict r, int64_t n, double beta)
{
#pragma omp simd
    for (int64_t i = 0; i < n; i++)
        p[i] = r[i] + beta * p[i];
}

static double cg_iteration(const model *m, double rr)
{
    double *r = m->at[1], *p = m->at[2], *q = m->at[3], pq = 0, next = 0;
    const int64_t n = m->n, sy = m->sy;
    FOR_ROWS(m, 0, n, reduction(+ : pq), pq += apply_row(q + j * sy, p + j * sy, n, sy));
    const double alpha = rr / pq;
    FOR_ROWS(m, 0, n, reduction(+ : next), next += descend_row(m, j * sy, alpha));
    const double beta = next / rr;
    FOR_ROWS(m, 0, n, , turn_row(p + j * sy, r + j * sy, n, beta));
    return next;
}

static void cg_loop(const model *m)
{
    double rr = *(const double *)m->at[4];
    for (int step = 0; step < m->steps && rr != 0; step++)
        rr = cg_iteration(m, rr);
}

#define SMALL .sizes = {32, 64, 128, 256, 512}, .most_cells = 1 << 26

const application small_applications[] = {
    {"small-adaptive", "Burgers' equation with a CFL condition and `until`, f64", KW_F64, .rank = 2,
     .halo = 1, SMALL, .steps = 8000,
     .variables = {{"u", GRID, true}, {"v", SCRATCH}, {"top", REAL}, {"t", REAL, true}},
     .start = adaptive_start, .step = adaptive_step, .loop = adaptive_loop, .tolerance = 1e-10},
    {"small-wave", "the wave with its source, probes and sum, f32", WAVE, SMALL, .steps = 4000,
     .tolerance = 1e-3},
    {"small-cg", "conjugate gradients without a matrix, f64", KW_F64, .rank = 2, .halo = 1, SMALL,
     .steps = 600, .variables = {{"x", GRID, true}, {"r"}, {"p"}, {"q"}, {"rr", REAL}},
     .start = "x = 0; r = 1 + sin(0.7*i*j + i); p = r; rr = sum(r*r);", .step = cg_step,
     .loop = cg_loop, .tolerance = 1e-6},
    {NULL}};
