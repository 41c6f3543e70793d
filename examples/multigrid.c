/* Poisson's equation on a square, by multigrid. A V-cycle with one red-black sweep on the way down
 * and one on the way up cuts the residual about tenfold, however fine the grid. */
#include "helper.h"

#include <math.h>
#include <stdlib.h>

/* On each level -laplacian(u) = f, at unit spacing and with zeros in the halo. The next coarser
 * level has e and g in their place, and its point i is the fine point 2*i + 1. */
static const char smooth[] = "if ((i + j) % 2 == 0) u += (f + laplacian(u))/4;"
                             "if ((i + j) % 2 == 1) u += (f + laplacian(u))/4;";

static const char descend[] = "field r = f + laplacian(u);"
                              "g = (along_j(along_i(r)))[2*i + 1, 2*j + 1]/4;"
                              "e = 0;";

static const char ascend[] = "u += (e[i-1 >> 1, j-1 >> 1] + e[i >> 1, j-1 >> 1] +"
                             "      e[i-1 >> 1, j >> 1] + e[i >> 1, j >> 1])/4;";

static const char weights[] = "let along_i(a) = a[i-1,j] + 2*a + a[i+1,j];"
                              "let along_j(a) = a[i,j-1] + 2*a + a[i,j+1];";

enum { CYCLES = 8, MAX_LEVELS = 16 };

static void append(kw_sequence *cycle, kw_array *level[][2], const char *formula)
{
    static const char *const names[] = {"u", "f", "e", "g"};
    for (int n = 0; n < 4 && level[n / 2][0]; n++)
        kw_sequence_bind(cycle, names[n], level[n / 2][n % 2]);
    kw_sequence_formula(cycle, formula);
}

static void append_cycle(kw_sequence *cycle, kw_array *level[][2])
{
    append(cycle, level, smooth);
    if (!level[1][0])
        return;
    append(cycle, level, descend);
    append_cycle(cycle, level + 1);
    append(cycle, level, ascend);
    append(cycle, level, smooth);
}

/* Returns the factor by which a cycle multiplies the residual, once the first has smoothed it. */
static double solve(int levels)
{
    kw_context *context = kw_open(NULL);
    kw_array *level[MAX_LEVELS + 1][2] = {{NULL}};
    for (int l = 0; l < levels; l++) {
        const int64_t n = (1 << (levels - l)) - 1;
        level[l][0] = kw_array_new(context, l ? NULL : "u", KW_F64, kw_halo(kw_2d(n, n), 1));
        level[l][1] = kw_array_new(context, l ? NULL : "f", KW_F64, kw_2d(n, n));
    }
    kw_scalar *residual = kw_scalar_new(context, "residual", KW_F64);
    check(kw_evaluate(context, "f = uniform(1, 0)"));

    kw_sequence *cycle = kw_sequence_new(context, "cycle");
    kw_sequence_formula(cycle, weights);
    append_cycle(cycle, level);
    append(cycle, level, "residual = sqrt(sum((f + laplacian(u))**2))");
    check(kw_sequence_run(cycle, 1));
    const double first = value_of(residual);
    check(kw_sequence_run(cycle, CYCLES));
    const double rate = pow(value_of(residual) / first, 1.0 / CYCLES);
    kw_close(context);
    return rate;
}

int main(int argc, char **argv)
{
    int64_t levels = 10;
    const example_option options[] = {
        {"levels", "of the finest grid", .integer = &levels, .least = 7, .most = 14}, {0}};
    parse_options(argc, argv, "Shows that multigrid converges as fast on three sizes of grid.",
                  NULL, options);
    bool passed = true;
    for (int l = (int)levels - 4; l <= levels; l += 2) {
        char what[64];
        snprintf(what, sizeof what, "residual left by a cycle, %d x %d", (1 << l) - 1,
                 (1 << l) - 1);
        passed &= within(what, solve(l), 0.13);
    }
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
