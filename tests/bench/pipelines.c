/* Steps that are chains of stencils. C has a loop for each stage. */
#include "application.h"

#include <math.h>
#include <string.h>

static void exchange(void **a, void **b)
{
    void *old = *a;
    *a = *b;
    *b = old;
}

/* Gives the second buffer the halo of the first, which no step changes. */
static void copy_halo(const model *m, void *to, const void *from, int halo, size_t element)
{
    for (int64_t j = -halo; j < m->n + halo; j++) {
        const size_t cells = (size_t)(j < 0 || j >= m->n ? m->sy : halo);
        const int64_t left = (j * m->sy - halo) * (int64_t)element;
        const int64_t right = (j * m->sy + m->n) * (int64_t)element;
        memcpy((char *)to + left, (const char *)from + left, cells * element);
        memcpy((char *)to + right, (const char *)from + right, (size_t)halo * element);
    }
}

/* Gas dynamics: MUSCL with the minmod limiter and Rusanov's flux. U is density, momenta and energy;
 * W is density, velocities and pressure; r is the time step over the cell's size. */
#define GAS                                                                                        \
    "let moving(U, s) = {U.0, U.1*s, U.2*s, 0.4*(U.3 - 0.5*(U.1*U.1 + U.2*U.2)*s)};"               \
    "let primitive(U) = moving(U, 1/U.0);"                                                         \
    "let conserved(W) = {W.0, W.0*W.1, W.0*W.2, 2.5*W.3 + 0.5*W.0*(W.1*W.1 + W.2*W.2)};"           \
    "let sound(W) = sqrt(1.4*W.3/W.0);"                                                            \
    "let fastest(W) = abs(W.1) + abs(W.2) + 2*sound(W);"                                           \
    "let minmod(a, b) = max(min(a, b), 0) + min(max(a, b), 0);"                                    \
    "let along_x(W) = conserved(W)*W.1 + {0, W.3, 0, W.3*W.1};"                                    \
    "let along_y(W) = conserved(W)*W.2 + {0, 0, W.3, W.3*W.2};"                                    \
    "let jump(L, R, n) = max(abs(component(L, n)) + sound(L), abs(component(R, n)) + sound(R))*"   \
    "                    (conserved(R) - conserved(L));"                                           \
    "let flux_x(L, R) = 0.5*(along_x(L) + along_x(R) - jump(L, R, 1));"                            \
    "let flux_y(L, R) = 0.5*(along_y(L) + along_y(R) - jump(L, R, 2));"
#define EULER_STEP                                                                                 \
    GAS "field W = primitive(U);"                                                                  \
        "field X = minmod(W - W[i-1,j], W[i+1,j] - W);"                                            \
        "field Y = minmod(W - W[i,j-1], W[i,j+1] - W);"                                            \
        "field F = flux_x(W + 0.5*X, (W - 0.5*X)[i+1,j]);"                                         \
        "field G = flux_y(W + 0.5*Y, (W - 0.5*Y)[i,j+1]);"                                         \
        "U -= r*(F - F[i-1,j] + G - G[i,j-1]);"
#define WITH_HALO(array)                                                                           \
    "over (i = -2 to extent(" array ", 0) + 1, j = -2 to extent(" array ", 1) + 1)"

static const char euler_start[] = GAS "let x = float(i), y = float(j);" WITH_HALO(
    "U") "U = conserved({1.5 + 0.3*sin(0.11*x + 0.07*y) + ((i + 2*j) & 64)/128, 0.4*sin(0.05*y),"
         "               0.3*cos(0.09*x), 1.2 + ((i - j) & 128)/256});"
         "r = 0.1;";

static inline float lesser(float a, float b)
{
    return a < b ? a : b;
}

static inline float greater(float a, float b)
{
    return a > b ? a : b;
}

static void primitives(const model *m, float *restrict w, const float *restrict u)
{
    const int64_t sc = m->sc;
#pragma omp simd
    for (int64_t i = -2; i < m->n + 2; i++) {
        const float s = 1 / u[i], x = u[i + sc], y = u[i + 2 * sc];
        w[i] = u[i];
        w[i + sc] = x * s;
        w[i + 2 * sc] = y * s;
        w[i + 3 * sc] = 0.4f * (u[i + 3 * sc] - 0.5f * (x * x + y * y) * s);
    }
}

static void slopes(const model *m, float *restrict slope, const float *restrict w, int64_t next)
{
    for (int64_t q = 0; q < 4 * m->sc; q += m->sc)
#pragma omp simd
        for (int64_t i = q - 1; i < q + m->n + 1; i++) {
            const float a = w[i] - w[i - next], b = w[i + next] - w[i];
            slope[i] = greater(lesser(a, b), 0) + lesser(greater(a, b), 0);
        }
}

/* One side of a face. Its velocity is along the normal, then across it. */
typedef struct gas {
    float density, along, across, pressure, energy, speed;
} gas;

static inline gas gas_at(const float *w, const float *slope, float side, int64_t along,
                         int64_t across, int64_t sc)
{
    gas g = {w[0] + side * slope[0], w[along] + side * slope[along],
             w[across] + side * slope[across], w[3 * sc] + side * slope[3 * sc]};
    g.energy = 2.5f * g.pressure + 0.5f * g.density * (g.along * g.along + g.across * g.across);
    g.speed = fabsf(g.along) + sqrtf(1.4f * g.pressure / g.density);
    return g;
}

static void fluxes(const model *m, float *restrict f, const float *restrict w,
                   const float *restrict slope, int64_t next)
{
    const int64_t sc = m->sc, along = next == 1 ? sc : 2 * sc, across = 3 * sc - along, n = m->n;
#pragma GCC ivdep
    for (int64_t i = -1; i < n; i++) {
        const gas l = gas_at(w + i, slope + i, 0.5f, along, across, sc);
        const gas r = gas_at(w + i + next, slope + i + next, -0.5f, along, across, sc);
        const float a = greater(l.speed, r.speed), from_l = l.along + a, from_r = r.along - a;
        f[i] = 0.5f * (l.density * from_l + r.density * from_r);
        f[i + along] = 0.5f * (l.density * l.along * from_l + r.density * r.along * from_r +
                               l.pressure + r.pressure);
        f[i + across] = 0.5f * (l.density * l.across * from_l + r.density * r.across * from_r);
        f[i + 3 * sc] = 0.5f * (l.energy * from_l + r.energy * from_r + l.pressure * l.along +
                                r.pressure * r.along);
    }
}

static void advance(const model *m, float *restrict u, const float *restrict f,
                    const float *restrict g, float r)
{
    for (int64_t q = 0; q < 4 * m->sc; q += m->sc)
#pragma omp simd
        for (int64_t i = q; i < q + m->n; i++)
            u[i] -= r * (f[i] - f[i - 1] + g[i] - g[i - m->sy]);
}

static float fastest(const model *m, const float *u)
{
    const int64_t sc = m->sc;
    float most = 0;
#pragma omp simd reduction(max : most)
    for (int64_t i = 0; i < m->n; i++) {
        const float s = 1 / u[i], x = u[i + sc], y = u[i + 2 * sc];
        const float pressure = 0.4f * (u[i + 3 * sc] - 0.5f * (x * x + y * y) * s);
        most = greater(most, fabsf(x * s) + fabsf(y * s) + 2 * sqrtf(1.4f * pressure * s));
    }
    return most;
}

static void euler_step(const model *m, float r)
{
    float *u = m->at[0], *w = m->at[2], *x = m->at[3], *y = m->at[4], *f = m->at[5], *g = m->at[6];
    const int64_t sy = m->sy;
#pragma omp parallel for
    for (int64_t row = -2 * sy; row < (m->n + 2) * sy; row += sy)
        primitives(m, w + row, u + row);
#pragma omp parallel for
    for (int64_t row = -sy; row < (m->n + 1) * sy; row += sy) {
        slopes(m, x + row, w + row, 1);
        slopes(m, y + row, w + row, sy);
    }
#pragma omp parallel for
    for (int64_t row = -sy; row < m->n * sy; row += sy) {
        fluxes(m, f + row, w + row, x + row, 1);
        fluxes(m, g + row, w + row, y + row, sy);
    }
#pragma omp parallel for
    for (int64_t row = 0; row < m->n * sy; row += sy)
        advance(m, u + row, f + row, g + row, r);
}

static void euler(const model *m)
{
    for (int step = 0; step < m->steps; step++)
        euler_step(m, (float)*(const double *)m->at[1]);
}

static void euler_cfl(const model *m)
{
    double *r = m->at[1];
    for (int step = 0; step < m->steps; step++) {
        euler_step(m, (float)*r);
        float most = 0;
#pragma omp parallel for reduction(max : most)
        for (int64_t j = 0; j < m->n; j++)
            most = greater(most, fastest(m, (const float *)m->at[0] + j * m->sy));
        *r = 0.4f / most;
    }
}

#define EULER                                                                                      \
    KW_F32, .rank = 2, .halo = 2, .components = 4, .sizes = {2048}, .steps = 6, .tolerance = 1e-5, \
            .start = euler_start,                                                                  \
            .variables = {{"U", GRID, true}, {"r", REAL},    {"W", SCRATCH}, {"X", SCRATCH},       \
                          {"Y", SCRATCH},    {"F", SCRATCH}, {"G", SCRATCH}}

/* A weather model's horizontal diffusion: fourth order, with fluxes that may not run uphill. It is
 * light, so C keeps only the Laplacian. */
#define DIFFUSION_LOOP(name, real)                                                                 \
    static void name(const model *m)                                                               \
    {                                                                                              \
        typedef real element;                                                                      \
        void *from = m->at[0], *to = m->at[2];                                                     \
        const element *k = m->at[1];                                                               \
        element *l = m->at[3];                                                                     \
        const int64_t n = m->n, sy = m->sy;                                                        \
        copy_halo(m, to, from, 2, sizeof(element));                                                \
        for (int step = 0; step < m->steps; step++, exchange(&from, &to)) {                        \
            const element *u = from;                                                               \
            element *v = to;                                                                       \
            PRAGMA(omp parallel for)                                                               \
            for (int64_t row = -sy; row <= n * sy; row += sy) {                                    \
                PRAGMA(omp simd)                                                                   \
                for (int64_t p = row - 1; p <= row + n; p++)                                       \
                    l[p] = 4 * u[p] - (u[p - 1] + u[p + 1] + u[p - sy] + u[p + sy]);               \
            }                                                                                      \
            PRAGMA(omp parallel for)                                                               \
            for (int64_t row = 0; row < n * sy; row += sy) {                                       \
                PRAGMA(omp simd)                                                                   \
                for (int64_t p = row; p < row + n; p++)                                            \
                    v[p] = u[p] - k[p] * (DOWNHILL(p, p + 1) - DOWNHILL(p - 1, p) +                \
                                          DOWNHILL(p, p + sy) - DOWNHILL(p - sy, p));              \
            }                                                                                      \
        }                                                                                          \
    }
#define DOWNHILL(a, b) ((l[b] - l[a]) * (u[b] - u[a]) > 0 ? 0 : l[b] - l[a])

DIFFUSION_LOOP(diffusion_f32, float)
DIFFUSION_LOOP(diffusion_f64, double)

/* The limiter jumps where two neighbours are equal, so the start is steep everywhere. */
#define DIFFUSION                                                                                  \
    .rank = 2, .halo = 2, .sizes = {4096}, .steps = 4, .singly = true, .weighs_stages = true,      \
    .variables = {{"u", GRID, true}, {"nu"}, {"v", SCRATCH}, {"l", SCRATCH}},                      \
    .start = WITH_HALO("u") "u = ((i + j) & 1) + 0.2*sin(0.7*float(i))*cos(0.4*float(j)) +"        \
                            "    1.5*(i & 2);"                                                     \
                            "nu = 0.002 + 0.001*sin(0.01*float(i + j));",                          \
    .step = "let downhill(flux, rise) = flux*rise > 0 ? 0 : flux;"                                 \
            "field l = 4*u - (u[i-1,j] + u[i+1,j] + u[i,j-1] + u[i,j+1]);"                         \
            "field f = downhill(l[i+1,j] - l, u[i+1,j] - u);"                                      \
            "field g = downhill(l[i,j+1] - l, u[i,j+1] - u);"                                      \
            "u -= nu*(f - f[i-1,j] + g - g[i,j-1]);",                                              \
    .peer = "halide", .peer_label = "Halide"

/* Cahn and Hilliard's equation, with a mobility that depends on the phase. */
static const char phase_step[] = "let flux(a, b, rise) = (1 - 0.25*(a + b)**2)*rise;"
                                 "field mu = u*u*u - u - laplacian(u);"
                                 "field f = flux(u, u[i+1,j,k], mu[i+1,j,k] - mu);"
                                 "field g = flux(u, u[i,j+1,k], mu[i,j+1,k] - mu);"
                                 "field h = flux(u, u[i,j,k+1], mu[i,j,k+1] - mu);"
                                 "u += 0.005*(f - f[i-1,j,k] + g - g[i,j-1,k] + h - h[i,j,k-1]);";

static inline float phase_flux(const float *u, const float *mu, int64_t next)
{
    return (1 - 0.25f * (u[0] + u[next]) * (u[0] + u[next])) * (mu[next] - mu[0]);
}

/* The statement at each cell p from `begin` up to `end` along every axis. */
#define FOR_CUBE(begin, end, ...)                                                                  \
    PRAGMA(omp parallel for collapse(2))                                                           \
    for (int64_t k = (begin); k < (end); k++)                                                      \
        for (int64_t j = (begin); j < (end); j++) {                                                \
            PRAGMA(omp simd)                                                                       \
            for (int64_t p = k * sz + j * sy + (begin); p < k * sz + j * sy + (end); p++)          \
                __VA_ARGS__;                                                                       \
        }

static void phase_field(const model *m)
{
    float *u = m->at[0], *mu = m->at[1], *f = m->at[2], *g = m->at[3], *h = m->at[4];
    const int64_t n = m->n, sy = m->sy, sz = m->sz;
    for (int step = 0; step < m->steps; step++) {
        FOR_CUBE(-1, n + 1,
                 mu[p] = u[p] * u[p] * u[p] + 5 * u[p] -
                         (u[p - 1] + u[p + 1] + u[p - sy] + u[p + sy] + u[p - sz] + u[p + sz]))
        FOR_CUBE(-1, n, f[p] = phase_flux(u + p, mu + p, 1), g[p] = phase_flux(u + p, mu + p, sy),
                 h[p] = phase_flux(u + p, mu + p, sz))
        FOR_CUBE(0, n, u[p] += 0.005f * (f[p] - f[p - 1] + g[p] - g[p - sy] + h[p] - h[p - sz]))
    }
}

const application pipeline_applications[] = {
    {"euler", "gas dynamics by MUSCL, f32, 2048²", EULER, .step = EULER_STEP, .loop = euler,
     .peer = "halide", .peer_label = "Halide", .weighs_stages = true},
    {"euler-cfl", "the same with a CFL condition", EULER,
     .step = EULER_STEP "r = 0.4/maximum(fastest(primitive(U)));", .loop = euler_cfl,
     .bare = EULER_STEP, .bare_label = "itself: with a fixed time step"},
    {"hdiff", "horizontal diffusion, f32, 4096², a step at a time", KW_F32, DIFFUSION,
     .loop = diffusion_f32, .tolerance = 1e-5},
    {"hdiff-f64", "the same in f64", KW_F64, DIFFUSION, .loop = diffusion_f64, .tolerance = 1e-13},
    {"phase-field", "Cahn-Hilliard in three stages, f32, 256³", KW_F32, .rank = 3, .halo = 2,
     .sizes = {256}, .steps = 8,
     .variables =
         {{"u", GRID, true}, {"mu", SCRATCH}, {"f", SCRATCH}, {"g", SCRATCH}, {"h", SCRATCH}},
     .start = "u = 0.6*sin(0.9*float(i) + 0.5*float(j))*cos(0.7*float(k) - 0.3*float(j))",
     .step = phase_step, .loop = phase_field, .tolerance = 1e-5, .weighs_stages = true},
    {NULL}};
