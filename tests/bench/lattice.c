/* D3Q19 lattice Boltzmann with BGK collision at the rate s. Each population is pulled from behind,
 * and opposite directions are neighbours in the tables. */
#include "problem.h"

#include <stdio.h>

enum { Q = 19, FORMULA_SIZE = 4096 };

#define CX 0, 1, -1, 0, 0, 0, 0, 1, -1, 1, -1, 1, -1, 1, -1, 0, 0, 0, 0
#define CY 0, 0, 0, 1, -1, 0, 0, 1, -1, -1, 1, 0, 0, 0, 0, 1, -1, 1, -1
#define CZ 0, 0, 0, 0, 0, 1, -1, 0, 0, 0, 0, 1, -1, -1, 1, 1, -1, -1, 1
#define SIX(w) w, w, w, w, w, w
#define WEIGHTS 1.0f / 3, SIX(1.0f / 18), SIX(1.0f / 36), SIX(1.0f / 36)

static const int directions[3][Q] = {{CX}, {CY}, {CZ}};
static const double weights[Q] = {WEIGHTS};

/* One cell, as C and as OpenCL C. Unrolling leaves only the terms that are not zero. */
/* clang-format off */
#define DOT(x, y, z) (cx[q] * (x) + cy[q] * (y) + cz[q] * (z))
#define CELL                                                                                       \
    float p[19], rho = -0.0f, ux = -0.0f, uy = -0.0f, uz = -0.0f;                                  \
    UNROLL for (int q = 0; q < 19; q++) {                                                          \
        p[q] = f[n + q * sc - DOT(1L, sy, sz)];                                                    \
        rho += p[q];                                                                               \
        if (cx[q]) ux += (float)cx[q] * p[q];                                                      \
        if (cy[q]) uy += (float)cy[q] * p[q];                                                      \
        if (cz[q]) uz += (float)cz[q] * p[q];                                                      \
    }                                                                                              \
    const float inverse = 1 / rho;                                                                 \
    ux *= inverse, uy *= inverse, uz *= inverse;                                                   \
    const float base = 1 - 1.5f * (ux * ux + uy * uy + uz * uz);                                   \
    UNROLL for (int q = 0; q < 19; q++) {                                                          \
        float cu = -0.0f;                                                                          \
        if (cx[q]) cu += (float)cx[q] * ux;                                                        \
        if (cy[q]) cu += (float)cy[q] * uy;                                                        \
        if (cz[q]) cu += (float)cz[q] * uz;                                                        \
        g[n + q * sc] = p[q] + s * (w[q] * rho * (base + cu * (3 + 4.5f * cu)) - p[q]);            \
    }
#define TABLES const int cx[] = {CX}, cy[] = {CY}, cz[] = {CZ}; const float w[] = {WEIGHTS};
#define OPENCL_CELL "#define UNROLL _Pragma(\"unroll\")\n" TEXT(TABLES CELL)
/* clang-format on */

static const char opencl_cell[] = OPENCL_CELL;

#define UNROLL _Pragma("GCC unroll 19")

static void update_row(const float *restrict f, float *restrict g, layout is, float s)
{
    static const int cx[] = {CX}, cy[] = {CY}, cz[] = {CZ};
    static const float w[] = {WEIGHTS};
    const int64_t sy = is.sy, sz = is.sz, sc = is.sc;
#pragma GCC ivdep
    for (int64_t n = 0; n < is.nx; n++) {
        CELL
    }
}

static void two_grids(const grid *g)
{
#pragma omp parallel for collapse(2)
    for (int64_t k = 0; k < g->is.nz; k++)
        for (int64_t j = 0; j < g->is.ny; j++) {
            const int64_t row = j * g->is.sy + k * g->is.sz;
            update_row((const float *)g->at[0] + row, (float *)g->at[1] + row, g->is, (float)g->s);
        }
}

static int opposite(int q)
{
    return q ? ((q - 1) ^ 1) + 1 : 0;
}

/* Where population q lies: `shift` steps along its direction, and perhaps in its opposite's place.
 */
typedef struct place {
    const char *array;
    int shift;
    bool reversed;
} place;

static void print_place(FILE *out, place at, int q)
{
    fprintf(out, "%s[i%+d,j%+d,k%+d].%d", at.array, at.shift * directions[0][q],
            at.shift * directions[1][q], at.shift * directions[2][q],
            at.reversed ? opposite(q) : q);
}

static void print_term(FILE *out, int sign, const char *name, int number)
{
    if (sign)
        fprintf(out, " %c %s%d", sign > 0 ? '+' : '-', name, number);
}

static void print_moments(FILE *out)
{
    fputs("let rho = p0", out);
    for (int q = 1; q < Q; q++)
        print_term(out, 1, "p", q);
    fputs("; let inverse = 1/rho;", out);
    for (int axis = 0; axis < 3; axis++) {
        fprintf(out, "let u%d = inverse*(", axis);
        for (int q = 0; q < Q; q++)
            print_term(out, directions[axis][q], "p", q);
        fputs(");", out);
    }
    fputs("let base = 1 - 1.5*(u0*u0 + u1*u1 + u2*u2);", out);
}

static void print_collision(FILE *out, place to, int q)
{
    if (q) {
        fprintf(out, "let cu%d =", q);
        for (int axis = 0; axis < 3; axis++)
            print_term(out, directions[axis][q], "u", axis);
        fputs(";", out);
    }
    print_place(out, to, q);
    fprintf(out, " = p%d + s*(%.9g*rho*(base", q, weights[q]);
    if (q)
        fprintf(out, " + cu%d*(3 + 4.5*cu%d)", q, q);
    fprintf(out, ") - p%d);\n", q);
}

static void write_formula(char *formula, place from, place to)
{
    FILE *out = fmemopen(formula, FORMULA_SIZE, "w");
    require(out, "out of memory");
    for (int q = 0; q < Q; q++) {
        fprintf(out, "let p%d = ", q);
        print_place(out, from, q);
        fputs(";\n", out);
    }
    print_moments(out);
    for (int q = 0; q < Q; q++)
        print_collision(out, to, q);
    require(!fclose(out), "the formula is too long");
}

static char pull[FORMULA_SIZE], odd[FORMULA_SIZE], even[FORMULA_SIZE];

/* In place, an odd and an even step together leave what two steps between two grids do, except in
 * the cells next to the halo. */
static void compose(void)
{
    write_formula(pull, (place){"f", -1, false}, (place){"g", 0, false});
    write_formula(odd, (place){"f", -1, false}, (place){"f", 1, true});
    write_formula(even, (place){"f", 0, true}, (place){"f", 0, false});
}

#define D3Q19(n)                                                                                   \
    KW_F32, .halo = 1, .extent = {n, n, n}, .components = Q, .weights = weights, .s = 1.2,         \
            .arrays = {{"f", 0.95, 1.05}, {"g", .role = TWIN}}, .compose = compose,                \
            .bytes = 8 * Q, .opencl = {opencl_cell}

const problem lattice_problems[] = {
    {"lattice", "f32 D3Q19 between two grids, 160³", D3Q19(160), .steps = 8, .formulas = {pull},
     .form = SEQUENCE, .loops = {{"C", two_grids}}, .peers = LATTICE, .also_halves = true},
    {"lattice-in-place", "f32 D3Q19 in place, 160³", D3Q19(160), .steps = 2,
     .formulas = {odd, even}, .in_place = true, .margin = 1,
     .loops = {{"C with two grids", two_grids}}, .peers = LATTICE},
    {"gpu-lattice", "f32 D3Q19 between two grids, 256³", D3Q19(256), .steps = 10,
     .formulas = {pull}, .loops = {{"C", two_grids}}, .also_halves = true},
    {NULL}};
