/* Wave codes as people run them: with a clock, a source, probes and a sum. Each starts from a weak
 * ripple, because the front of a wave in silence is made of denormal numbers. */
#include "application.h"

#include <math.h>

#define SOURCE_AND_PROBES(array)                                                                   \
    "wavelet = sin(0.3*float(i))/(1 + 0.01*float(i));"                                             \
    "px = extent(" array ", 0)*(2*i + 1)/64;"                                                      \
    "py = extent(" array ", 1)/2 + i % 5;"                                                         \
    "n = 0;"
#define RIPPLE "0.01*sin(0.21*float(i) + 1)*sin(0.17*float(j) + 1)"
#define RECORD(array)                                                                              \
    array "[extent(" array ", 0)/2, extent(" array ", 1)/2] += wavelet[n];"                        \
          "traces[i,n] = " array "[px,py];"

const char wave_start[] =
    "u = " RIPPLE "; v = u; c = j < extent(u, 1)/2 + 3 ? 0.2 : 0.3;" SOURCE_AND_PROBES("u");

#define WAVE_STENCIL "v = 2*u - v + c*laplacian(u, 4);"
const char wave_step[] = WAVE_STENCIL RECORD("v") "energy[n] = sum(v*v); n++; swap(u, v);";

static inline float wave_row(float *restrict v, const float *restrict u, const float *restrict c,
                             int64_t n, int64_t sy)
{
    float sum = 0;
#pragma GCC ivdep
    for (int64_t i = 0; i < n; i++) {
        v[i] =
            2 * u[i] - v[i] +
            c[i] * (4.0f / 3 * (u[i - 1] + u[i + 1] + u[i - sy] + u[i + sy]) -
                    1.0f / 12 * (u[i - 2] + u[i + 2] + u[i - 2 * sy] + u[i + 2 * sy]) - 5 * u[i]);
        sum += v[i] * v[i];
    }
    return sum;
}

/* Both 2-D codes have these as variables 3 to 7. The sum was taken before the source. */
static void record(const model *m, float *field, int step, double sum)
{
    const float *wavelet = m->at[3];
    const int32_t *px = m->at[4], *py = m->at[5];
    float *traces = m->at[6], *energy = m->at[7], *source = field + m->n / 2 * (m->sy + 1);
    sum -= *source * *source;
    *source += wavelet[step];
    energy[step] = (float)(sum + *source * *source);
    for (int p = 0; p < PROBES; p++)
        traces[step * PROBES + p] = field[px[p] + py[p] * m->sy];
}

void wave_loop(const model *m)
{
    const float *c = m->at[2];
    const int64_t n = m->n, sy = m->sy;
    for (int step = 0; step < m->steps; step++) {
        float *u = m->at[step % 2], *v = m->at[1 - step % 2];
        double sum = 0;
        FOR_ROWS(m, 0, n, reduction(+ : sum), sum += wave_row(v + j * sy, u + j * sy, c + j * sy, n, sy));
        record(m, v, step, sum);
    }
}

#define YEE                                                                                        \
    "hx -= 0.5*(ez[i,j+1] - ez); hy += 0.5*(ez[i+1,j] - ez);"                                      \
    "ez += 0.5*(hy - hy[i-1,j] - hx + hx[i,j-1]);"

static void fdtd_loop(const model *m)
{
    float *restrict ez = m->at[0], *restrict hx = m->at[1], *restrict hy = m->at[2];
    const int64_t n = m->n, sy = m->sy;
    for (int step = 0; step < m->steps; step++) {
        double total = 0;
#pragma omp parallel for
        for (int64_t row = 0; row < n * sy; row += sy)
#pragma omp simd
            for (int64_t p = row; p < row + n; p++) {
                hx[p] -= 0.5f * (ez[p + sy] - ez[p]);
                hy[p] += 0.5f * (ez[p + 1] - ez[p]);
            }
#pragma omp parallel for reduction(+ : total)
        for (int64_t row = 0; row < n * sy; row += sy) {
            float sum = 0;
#pragma GCC ivdep
            for (int64_t p = row; p < row + n; p++) {
                ez[p] += 0.5f * (hy[p] - hy[p - 1] - hx[p] + hx[p - sy]);
                sum += ez[p] * ez[p] + hx[p] * hx[p] + hy[p] * hy[p];
            }
            total += sum;
        }
        record(m, ez, step, total);
    }
}

/* c is the squared Courant number, and d damps the rim. The source and the line of receivers lie
 * between cells; tests/bench/peers/with_devito.py has their places too. */
static const char seismic_start[] = "let last = extent(u, 0) - 1;"
                                    "let rim(x) = float(max(0, 8 - min(x, last - x)))**2;"
                                    "u = " RIPPLE "*sin(0.13*float(k) + 1); v = u;"
                                    "c = 0.05 + 0.1*float(k)/float(last);"
                                    "d = 0.001*(rim(i) + rim(j) + rim(k));"
                                    "wavelet = sin(0.3*float(i)); n = 0;";

static const char seismic_step[] =
    "v = (2*u - (1 - d)*v + c*laplacian(u, 8))/(1 + d);"
    "deposit(v, wavelet[n], extent(u, 0)/2 + 0.25, extent(u, 1)/2 + 0.5, 10.75);"
    "traces[i,n] = interpolate(u, (extent(u, 0) - 1)*(i + 0.5)/32, extent(u, 1)/2 + 0.25, 12.5);"
    "n++; swap(u, v);";

#define STAR(r)                                                                                    \
    (u[p - (r)] + u[p + (r)] + u[p - (r)*sy] + u[p + (r)*sy] + u[p - (r)*sz] + u[p + (r)*sz])

static void seismic_stencil(const model *m, float *restrict v, const float *restrict u)
{
    enum { BLOCK = 16 }; /* rows, so that nine planes of them stay in the cache */
    const float *restrict c = m->at[2], *restrict d = m->at[3];
    const int64_t n = m->n, sy = m->sy, sz = m->sz;
#pragma omp parallel for collapse(2)
    for (int64_t first = 0; first < n; first += BLOCK)
        for (int64_t k = 0; k < n; k++)
            for (int64_t j = first; j < (first + BLOCK < n ? first + BLOCK : n); j++)
#pragma omp simd
                for (int64_t p = k * sz + j * sy; p < k * sz + j * sy + n; p++)
                    v[p] = (2 * u[p] - (1 - d[p]) * v[p] +
                            c[p] * (8.0f / 5 * STAR(1) - 1.0f / 5 * STAR(2) + 8.0f / 315 * STAR(3) -
                                    1.0f / 560 * STAR(4) - 205.0f / 24 * u[p])) /
                           (1 + d[p]);
}

/* The cell at one of the eight corners round a position, and its weight. */
static int64_t corner_of(const model *m, const double position[3], int corner, float *weight)
{
    const int64_t strides[] = {1, m->sy, m->sz};
    int64_t cell = 0;
    *weight = 1;
    for (int axis = 0; axis < 3; axis++) {
        const int64_t at = (int64_t)position[axis] + (corner >> axis & 1);
        cell += at * strides[axis];
        *weight *= (float)(1 - fabs(position[axis] - (double)at));
    }
    return cell;
}

static void seismic_loop(const model *m)
{
    const float *wavelet = m->at[4];
    const double n = (double)m->n, source[] = {n / 2 + 0.25, n / 2 + 0.5, 10.75};
    for (int step = 0; step < m->steps; step++) {
        float *u = m->at[step % 2], *v = m->at[1 - step % 2], weight = 0;
        float *traces = (float *)m->at[5] + (int64_t)step * PROBES;
        seismic_stencil(m, v, u);
        for (int corner = 0; corner < 8; corner++) {
            const int64_t cell = corner_of(m, source, corner, &weight);
            v[cell] += weight * wavelet[step];
        }
        for (int p = 0; p < PROBES; p++) {
            const double receiver[] = {(n - 1) * (p + 0.5) / PROBES, n / 2 + 0.25, 12.5};
            traces[p] = 0;
            for (int corner = 0; corner < 8; corner++) {
                const int64_t cell = corner_of(m, receiver, corner, &weight);
                traces[p] += weight * u[cell];
            }
        }
    }
}

const application wave_applications[] = {
    {"seismic", "an acoustic shot of order 8, with a source and 32 receivers, f32, 256³", KW_F32,
     .rank = 3, .halo = 4, .sizes = {256}, .steps = 24,
     .variables = {{"u", GRID, true},
                   {"v"},
                   {"c"},
                   {"d"},
                   {"wavelet", SERIES},
                   {"traces", TRACES, true},
                   {"n", COUNTER}},
     .start = seismic_start, .step = seismic_step, .loop = seismic_loop, .tolerance = 1e-4,
     .peer = "devito", .peer_label = "Devito"},
    {"wave", "a wave of order 4, with a source, 32 probes and a sum, f32, 4096²", WAVE,
     .sizes = {4096}, .steps = 48, .tolerance = 1e-4, .bare = WAVE_STENCIL "swap(u, v);",
     .bare_label = "itself: the stencil alone"},
    {"fdtd", "Maxwell's equations with the same three, f32, 4096²", KW_F32, .rank = 2, .halo = 1,
     .sizes = {4096}, .steps = 48,
     .variables = {{"ez", GRID, true},
                   {"hx"},
                   {"hy"},
                   {"wavelet", SERIES},
                   {"px", PLACES},
                   {"py", PLACES},
                   {"traces", TRACES, true},
                   {"energy", SERIES, true},
                   {"n", COUNTER}},
     .start = "ez = " RIPPLE "; hx = 0; hy = 0;" SOURCE_AND_PROBES("ez"),
     .step = YEE RECORD("ez") "energy[n] = sum(ez*ez + hx*hx + hy*hy); n++;", .loop = fdtd_loop,
     .tolerance = 1e-4, .bare = YEE, .bare_label = "itself: the stencils alone",
     .mocks_caches = true},
    {"gpu-fdtd", "Maxwell's equations with a source and 32 probes, f32, 8192²", KW_F32, .rank = 2,
     .halo = 1, .sizes = {8192}, .steps = 96,
     .variables = {{"ez", GRID, true},
                   {"hx"},
                   {"hy"},
                   {"wavelet", SERIES},
                   {"px", PLACES},
                   {"py", PLACES},
                   {"traces", TRACES, true},
                   {"n", COUNTER}},
     .start = "ez = " RIPPLE "; hx = 0; hy = 0;" SOURCE_AND_PROBES("ez"),
     .step = YEE RECORD("ez") "n++;"},
    {NULL}};
