/* Cases of one axis that memory or launching limits. */
#include "problem.h"

#define TRIAD(name, real)                                                                          \
    static void name(const grid *g)                                                                \
    {                                                                                              \
        typedef real element;                                                                      \
        element *restrict a = g->at[0];                                                            \
        const element *restrict b = g->at[1], *restrict c = g->at[2], s = (element)g->s;           \
        const int64_t n = g->is.nx;                                                                \
        _Pragma("omp parallel for simd") for (int64_t i = 0; i < n; i++) a[i] = b[i] + s * c[i];   \
    }

TRIAD(triad_f32, float)
TRIAD(triad_f64, double)

#define SUM(name, real, term)                                                                      \
    static void name(const grid *g)                                                                \
    {                                                                                              \
        const float *restrict a = g->at[0], *restrict b = g->at[1];                                \
        const int64_t n = g->is.nx;                                                                \
        real total = 0;                                                                            \
        _Pragma("omp parallel for simd reduction(+ : total)") for (int64_t i = 0; i < n; i++)      \
            total += (term);                                                                       \
        *g->total = total;                                                                         \
        (void)b;                                                                                   \
    }

SUM(sum, float, a[i])
SUM(sum_in_double, double, a[i])
SUM(dot, float, a[i] * b[i])
SUM(dot_in_double, double, (double)a[i] * b[i])

static void gather(const grid *g)
{
    float *restrict a = g->at[0];
    const float *restrict b = g->at[1];
    const int32_t *restrict index = g->at[2];
    const int64_t n = g->is.nx;
#pragma omp parallel for
    for (int64_t i = 0; i < n; i++)
        a[i] = b[index[i]];
}

static void chain_of_loops(const grid *g)
{
    float *restrict y = g->at[0], *restrict t1 = g->at[3], *restrict t2 = g->at[4];
    float *restrict t3 = g->at[5], *restrict t4 = g->at[6], *restrict t5 = g->at[7];
    const float *restrict a = g->at[1], *restrict b = g->at[2], s = (float)g->s;
    const int64_t n = g->is.nx;
#pragma omp parallel for simd
    for (int64_t i = 0; i < n; i++)
        t1[i] = a[i] + b[i];
#pragma omp parallel for simd
    for (int64_t i = 0; i < n; i++)
        t2[i] = s * t1[i];
#pragma omp parallel for simd
    for (int64_t i = 0; i < n; i++)
        t3[i] = t2[i] - a[i];
#pragma omp parallel for simd
    for (int64_t i = 0; i < n; i++)
        t4[i] = t3[i] * t3[i];
#pragma omp parallel for simd
    for (int64_t i = 0; i < n; i++)
        t5[i] = t4[i] + b[i];
#pragma omp parallel for simd
    for (int64_t i = 0; i < n; i++)
        y[i] = s * t5[i] + 1;
}

static void chain_fused(const grid *g)
{
    float *restrict y = g->at[0];
    const float *restrict a = g->at[1], *restrict b = g->at[2], s = (float)g->s;
    const int64_t n = g->is.nx;
#pragma omp parallel for simd
    for (int64_t i = 0; i < n; i++) {
        const float t = s * (a[i] + b[i]) - a[i];
        y[i] = s * (t * t + b[i]) + 1;
    }
}

#define TRIAD_FORMULA                                                                              \
    .arrays = {{"a"}, {"b", 0, 1}, {"c", 0, 1}}, .s = 3, .formulas = {"a = b + s*c"},              \
    .peers = EXPRESSION

#define CHAIN_FORMULAS                                                                             \
    .arrays = {{"y"},                                                                              \
               {"a", 0, 1},                                                                        \
               {"b", 0, 1},                                                                        \
               {"t1", .role = TEMPORARY},                                                          \
               {"t2", .role = TEMPORARY},                                                          \
               {"t3", .role = TEMPORARY},                                                          \
               {"t4", .role = TEMPORARY},                                                          \
               {"t5", .role = TEMPORARY}},                                                         \
    .formulas = {"t1 = a + b", "t2 = s*t1",   "t3 = t2 - a",                                       \
                 "t4 = t3*t3", "t5 = t4 + b", "y = s*t5 + 1"},                                     \
    .s = 0.75, .form = MERGER, .peers = EXPRESSION, .bytes = 12

/* A sum in floats loses digits. The one in doubles shows that the library's has them all. */
#define SUM_OF(term)                                                                               \
    .formulas = {"total = sum(" term ")"}, .scalars = {"total"}, .sums = true, .tolerance = 1e-2,  \
    .peers = EXPRESSION
#define LAST_DIGIT 0x1p-24

const problem stream_problems[] = {
    {"triad", "f64 triad, 2^25", KW_F64, .extent = {1 << 25}, TRIAD_FORMULA,
     .loops = {{"C", triad_f64}}, .bytes = 24},
    {"triad-cache", "f64 triad, 2^19", KW_F64, .extent = {1 << 19}, .steps = 200, TRIAD_FORMULA,
     .loops = {{"C", triad_f64}}, .bytes = 24},
    {"triad-prime", "f64 triad, 1,000,003", KW_F64, .extent = {1000003}, .steps = 50, TRIAD_FORMULA,
     .loops = {{"C", triad_f64}}, .round_extent = 1000000, .bytes = 24},
    {"launch", "10,000 computes of an f64 triad of 64", KW_F64, .extent = {64}, .steps = 10000,
     TRIAD_FORMULA, .against_plain = true},
    {"sum", "f32 sum, 2^25", KW_F32, .extent = {1 << 25}, .steps = 4, .arrays = {{"a", 0, 1}},
     SUM_OF("a"), .loops = {{"C", sum}, {"C in doubles", sum_in_double, LAST_DIGIT}}, .bytes = 4},
    {"dot", "f32 dot product, 2^25", KW_F32, .extent = {1 << 25}, .steps = 4,
     .arrays = {{"a", 0, 1}, {"b", 0, 1}}, SUM_OF("a*b"),
     .loops = {{"C", dot}, {"C in doubles", dot_in_double, LAST_DIGIT}}, .bytes = 8},
    {"gather", "f32 checked random gather, 2^22", KW_F32, .extent = {1 << 22}, .steps = 4,
     .arrays = {{"a"}, {"b", 0, 1}, {"index", .role = INDICES}}, .formulas = {"a = b[index]"},
     .loops = {{"C", gather}}, .opencl = {"a[n] = b[index[n]];"}, .bytes = 12},
    {"chain", "6 merged f32 kernels, 2^25", KW_F32, .extent = {1 << 25}, .steps = 2, CHAIN_FORMULAS,
     .loops = {{"six C loops", chain_of_loops}, {"one C loop", chain_fused}}},
    {"gpu-triad", "f32 triad, 2^28", KW_F32, .extent = {1 << 28}, .steps = 10, TRIAD_FORMULA,
     .loops = {{"C", triad_f32}}, .bytes = 12},
    {"gpu-chain", "6 merged f32 kernels, 2^28", KW_F32, .extent = {1 << 28}, .steps = 10,
     CHAIN_FORMULAS, .loops = {{"one C loop", chain_fused}}},
    {"gpu-sum", "f32 sum, 2^28", KW_F32, .extent = {1 << 28}, .steps = 10, .arrays = {{"a", 0, 1}},
     SUM_OF("a"), .loops = {{"C in doubles", sum_in_double, LAST_DIGIT}}, .bytes = 4},
    {NULL}};
