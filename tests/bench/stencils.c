/* Stencils: a step at a time, and as sequences that the library may tile in time. */
#include "problem.h"

static void heat_1d_serial(const grid *g)
{
    float *u = g->at[0], *v = g->at[1];
    const float s = (float)g->s;
    const int64_t n = g->is.nx;
    for (int step = 0; step < g->steps; step++) {
#pragma omp simd
        for (int64_t i = 0; i < n; i++)
            v[i] = u[i] + s * (u[i - 1] + u[i + 1] - 2 * u[i]);
        float *old = u;
        u = v;
        v = old;
    }
}

static void heat_1d_parallel(const grid *g)
{
    float *u = g->at[0], *v = g->at[1];
    const float s = (float)g->s;
    const int64_t n = g->is.nx;
#pragma omp parallel firstprivate(u, v)
    for (int step = 0; step < g->steps; step++) {
#pragma omp for simd
        for (int64_t i = 0; i < n; i++)
            v[i] = u[i] + s * (u[i - 1] + u[i + 1] - 2 * u[i]);
        float *old = u;
        u = v;
        v = old;
    }
}

/* v[i] = value, for each row of the second array v and the first array u. */
#define STENCIL(name, real, value)                                                                 \
    static void name(const grid *g)                                                                \
    {                                                                                              \
        typedef real element;                                                                      \
        const int64_t nx = g->is.nx, ny = g->is.ny, nz = g->is.nz, sy = g->is.sy, sz = g->is.sz;   \
        const element s = (element)g->s;                                                           \
        _Pragma("omp parallel for collapse(2)") for (int64_t k = 0; k < nz;                        \
                                                     k++) for (int64_t j = 0; j < ny; j++)         \
        {                                                                                          \
            const element *restrict u = (const element *)g->at[0] + j * sy + k * sz;               \
            element *restrict v = (element *)g->at[1] + j * sy + k * sz;                           \
            _Pragma("omp simd") for (int64_t i = 0; i < nx; i++) v[i] = (value);                   \
        }                                                                                          \
    }

#define STAR(r)                                                                                    \
    (u[i - (r)] + u[i + (r)] + u[i - (r)*sy] + u[i + (r)*sy] + u[i - (r)*sz] + u[i + (r)*sz])

STENCIL(heat_5, float, u[i] + s * (u[i - 1] + u[i + 1] + u[i - sy] + u[i + sy] - 4 * u[i]))
STENCIL(heat_7_f32, float, u[i] + s * (STAR(1) - 6 * u[i]))
STENCIL(heat_7_f64, double, u[i] + s * (STAR(1) - 6 * u[i]))
STENCIL(heat_25, float,
        u[i] + s * (8.0f / 5 * STAR(1) - 1.0f / 5 * STAR(2) + 8.0f / 315 * STAR(3) -
                    1.0f / 560 * STAR(4) - 205.0f / 24 * u[i]))

static void fdtd(const grid *g)
{
    float *restrict ez = g->at[0], *restrict hx = g->at[1], *restrict hy = g->at[2];
    const int64_t nx = g->is.nx, ny = g->is.ny, sy = g->is.sy;
    const float s = (float)g->s;
#pragma omp parallel for
    for (int64_t j = 0; j < ny; j++)
#pragma omp simd
        for (int64_t n = j * sy; n < j * sy + nx; n++) {
            hx[n] -= s * (ez[n + sy] - ez[n]);
            hy[n] += s * (ez[n + 1] - ez[n]);
        }
#pragma omp parallel for
    for (int64_t j = 0; j < ny; j++)
#pragma omp simd
        for (int64_t n = j * sy; n < j * sy + nx; n++)
            ez[n] += s * (hy[n] - hy[n - 1] - hx[n] + hx[n - sy]);
}

#define HEAT(rate, laplacian)                                                                      \
    .arrays = {{"u", 0, 1}, {"v", .role = TWIN}}, .s = (rate),                                     \
    .formulas = {"v = u + s*(" laplacian ")"}, .peers = EXPRESSION
#define SIDES(r)                                                                                   \
    "(u[i-" r ",j,k] + u[i+" r ",j,k] + u[i,j-" r ",k] + u[i,j+" r ",k] + u[i,j,k-" r              \
    "] + u[i,j,k+" r "])"
#define HEAT_5 .halo = 1, HEAT(0.2, "u[i-1,j] + u[i+1,j] + u[i,j-1] + u[i,j+1] - 4*u")
#define HEAT_7 .halo = 1, HEAT(0.1, SIDES("1") " - 6*u")
#define HEAT_25                                                                                    \
    .halo = 4, HEAT(0.05, "8/5*" SIDES("1") " - 1/5*" SIDES("2") " + 8/315*" SIDES(                \
                              "3") " - 1/560*" SIDES("4") " - 205/24*u")

const problem stencil_problems[] = {
    {"heat", "f32 5-point heat step, 8192²", KW_F32, .extent = {8192, 8192}, HEAT_5,
     .loops = {{"C", heat_5}}, .bytes = 8},
    {"stencil-7", "f32 7-point stencil, 384³", KW_F32, .extent = {384, 384, 384}, HEAT_7,
     .loops = {{"C", heat_7_f32}}, .bytes = 8},
    {"stencil-25", "f32 25-point stencil, 384³", KW_F32, .extent = {384, 384, 384}, HEAT_25,
     .loops = {{"C", heat_25}}, .bytes = 8},
    {"tiled-heat", "f32 5-point heat, 8192², 64 steps", KW_F32, .extent = {8192, 8192}, .steps = 64,
     HEAT_5, .form = SEQUENCE, .loops = {{"C", heat_5}}, .bytes = 8},
    {"tiled-heat-3d", "f64 7-point heat, 384³, 64 steps", KW_F64, .extent = {384, 384, 384},
     .steps = 64, HEAT_7, .form = SEQUENCE, .loops = {{"C", heat_7_f64}}, .bytes = 16},
    {"tiled-fdtd", "f32 FDTD of three fields, 4096², 64 steps", KW_F32, .halo = 1,
     .extent = {4096, 4096}, .steps = 64, .arrays = {{"ez", -1, 1}, {"hx"}, {"hy"}}, .s = 0.5,
     .formulas = {"hx -= s*(ez[i,j+1] - ez); hy += s*(ez[i+1,j] - ez)",
                  "ez += s*(hy - hy[i-1,j] - hx + hx[i,j-1])"},
     .form = SEQUENCE, .loops = {{"C", fdtd}},
     .opencl = {"hx[n] -= s * (ez[n + sy] - ez[n]); hy[n] += s * (ez[n + 1] - ez[n]);",
                "ez[n] += s * (hy[n] - hy[n - 1] - hx[n] + hx[n - sy]);"},
     .bytes = 24},
    {"tiled-heat-1d", "f32 heat, 1,000 cells, 100,000 steps", KW_F32, .halo = 1, .extent = {1000},
     .steps = 100000, HEAT(0.4, "u[i-1] + u[i+1] - 2*u"), .form = SEQUENCE, .tolerance = 1e-3,
     .loops = {{"serial C", heat_1d_serial, .all_steps = true},
               {"OpenMP C", heat_1d_parallel, .all_steps = true}}},
    {"gpu-heat", "f32 5-point heat step, 16384²", KW_F32, .extent = {16384, 16384}, .steps = 10,
     HEAT_5, .loops = {{"C", heat_5}}, .bytes = 8},
    {"gpu-tiled-heat", "the same as a sequence, 96 steps", KW_F32, .extent = {16384, 16384},
     .steps = 96, HEAT_5, .form = SEQUENCE},
    {"gpu-tiled-heat-3d", "f32 7-point heat, 512³, 96 steps", KW_F32, .extent = {512, 512, 512},
     .steps = 96, HEAT_7, .form = SEQUENCE},
    {"gpu-small-heat", "f32 5-point heat, 128², 9,600 steps", KW_F32, .extent = {128, 128},
     .steps = 9600, HEAT_5, .form = SEQUENCE},
    {NULL}};
