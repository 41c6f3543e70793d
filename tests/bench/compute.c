/* Cases that arithmetic limits. */
#include "math_loops.h"

#include <stdio.h>

enum { DEGREE = 64 };

static float coefficients[DEGREE + 1];
static char horner[32 * DEGREE];

static void compose_polynomial(void)
{
    FILE *nested = fmemopen(horner, sizeof horner, "w");
    require(nested, "out of memory");
    fputs("y = ", nested);
    for (int n = 0; n <= DEGREE; n++) {
        coefficients[n] = 1 / (float)(n + 2);
        fprintf(nested, n < DEGREE ? "%.9g + x*(" : "%.9g", coefficients[n]);
    }
    for (int n = 0; n < DEGREE; n++)
        fputc(')', nested);
    require(!fclose(nested), "the formula is too long");
}

static void polynomial(const grid *g)
{
    float *restrict y = g->at[0];
    const float *restrict x = g->at[1];
    const int64_t n = g->is.nx;
#pragma omp parallel for simd
    for (int64_t i = 0; i < n; i++) {
        float sum = coefficients[DEGREE];
#pragma GCC unroll 64
        for (int power = DEGREE - 1; power >= 0; power--)
            sum = sum * x[i] + coefficients[power];
        y[i] = sum;
    }
}

/* The same text is C, a formula and OpenCL C. It leaves the count in `trips`. */
/* clang-format off */
#define ESCAPE                                                                                     \
    float cx = s * (float)i - 2, cy = s * (float)j - 1.25f; float x = 0, y = 0; int trips = 0;     \
    while (trips < 256 && x * x + y * y <= 4) {                                                    \
        float next = x * x - y * y + cx; y = 2 * x * y + cy; x = next; trips += 1;                 \
    }
/* clang-format on */

static void mandelbrot(const grid *g)
{
    float *restrict count = g->at[0];
    const float s = (float)g->s;
#pragma omp parallel for schedule(dynamic)
    for (int64_t j = 0; j < g->is.ny; j++)
        for (int64_t i = 0; i < g->is.nx; i++) {
            ESCAPE
            count[i + j * g->is.sy] = (float)trips;
        }
}

#define MATH(type, size) type, .extent = {1 << 22}, .peers = EXPRESSION, .bytes = (size)
#define MIX .arrays = {{"y"}, {"x", 0.1, 10}}, .formulas = {"y = sin(x)*exp(x) + log(x)"}
#define BLACK_SCHOLES                                                                              \
    .arrays = {{"call"}, {"spot", 50, 150}, {"strike", 50, 150}, {"years", 0.25, 5}}, .s = 0.3,    \
    .formulas = {"let spread = s*sqrt(years);"                                                     \
                 "let d = (log(spot/strike) + (0.02 + s*s/2)*years)/spread;"                       \
                 "call = (spot*erfc(-0.70710678118654752*d) -"                                     \
                 "    strike*exp(-0.02*years)*erfc(0.70710678118654752*(spread - d)))/2"}
const problem compute_problems[] = {
    {"math", "f32 sin(x)*exp(x) + log(x), 2^22", MATH(KW_F32, 8), .steps = 4, MIX,
     .loops = {{"C", mix_float}, {"C with -Ofast", fast_mix_float}}},
    {"math-f64", "f64 sin(x)*exp(x) + log(x), 2^22", MATH(KW_F64, 16), .steps = 2, MIX,
     .loops = {{"C", mix_double}, {"C with -Ofast", fast_mix_double}}},
    {"black-scholes", "f32 Black-Scholes, 2^22", MATH(KW_F32, 16), .steps = 2, BLACK_SCHOLES,
     .loops = {{"C", black_scholes_float}, {"C with -Ofast", fast_black_scholes_float}}},
    {"black-scholes-f64", "f64 Black-Scholes, 2^22", MATH(KW_F64, 32), BLACK_SCHOLES,
     .loops = {{"C", black_scholes_double}, {"C with -Ofast", fast_black_scholes_double}}},
    {"polynomial", "f32 polynomial of degree 64, 2^20", KW_F32, .extent = {1 << 20}, .steps = 25,
     .arrays = {{"y"}, {"x", -1, 1}}, .compose = compose_polynomial, .formulas = {horner},
     .loops = {{"C", polynomial}}, .flops = 2 * DEGREE, .peers = EXPRESSION},
    /* Near the set's edge, a difference in rounding changes the count. */
    {"mandelbrot", "f32 Mandelbrot set, 1024², up to 256 trips", KW_F32, .extent = {1024, 1024},
     .arrays = {{"count"}}, .s = 2.5 / 1024, .formulas = {TEXT(ESCAPE) "count = trips"},
     .loops = {{"C", mandelbrot}}, .outliers = 0.01, .opencl = {TEXT(ESCAPE) "count[n] = trips;"}},
    {NULL}};
