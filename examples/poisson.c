/* Poisson's equation on the unit square, by conjugate gradients with no matrix. The scalars of an
 * iteration stay on the device; the host only looks at the residual, to end the run. */
#include "helper.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* The source is made from a chosen solution, which is zero on the edges: the halo. */
static const char manufactured[] =
    "let x = (i + 1)*h; let y = (j + 1)*h; let a = 3*M_PI; let b = 2*M_PI;\n"
    "let X = exp(x)*sin(a*x); let Xxx = (1 - a*a)*X + 2*a*exp(x)*cos(a*x);\n"
    "let Y = exp(y)*sin(b*y); let Yyy = (1 - b*b)*Y + 2*b*exp(y)*cos(b*y);\n"
    "exact = X*Y;\n"
    "r = -h*h*(Xxx*Y + X*Yyy); p = r; rr = sum(r*r);\n";

static const struct {
    const char *name, *formula;
} iteration[] = {
    {"apply", "Ap = 4*p - p[i-1,j] - p[i+1,j] - p[i,j-1] - p[i,j+1]; alpha = rr/sum(p*Ap)"},
    {"descend", "u += alpha*p; r -= alpha*Ap; beta = sum(r*r)/rr; rr = sum(r*r)"},
    {"turn", "p = r + beta*p"}};

typedef struct stopping_rule {
    kw_scalar *squared_residual;
    double first, latest, tolerance;
    stopwatch watch;
} stopping_rule;

static kw_status stop_when_converged(void *data)
{
    stopping_rule *rule = data;
    const kw_status status = kw_scalar_get(rule->squared_residual, &rule->latest);
    if (status)
        return status;
    lap(&rule->watch, (double)rule->watch.laps + 1);
    const double residual = sqrt(rule->latest / rule->first);
    progress("residual %.1e, solved at %.0e", residual, rule->tolerance);
    return residual > rule->tolerance ? KW_OK : KW_STOP;
}

static void iterate(kw_context *context, int64_t n, kw_scalar *squared_residual)
{
    stopping_rule rule = {squared_residual, value_of(squared_residual), .tolerance = 1e-10};
    kw_sequence *solver = kw_sequence_new(context, "solver");
    for (size_t k = 0; k < sizeof iteration / sizeof *iteration; k++)
        check(kw_sequence_kernel(solver,
                                 kernel_of(context, iteration[k].name, iteration[k].formula)));
    check(kw_sequence_call(solver, stop_when_converged, &rule));
    check(kw_sequence_setup(solver));

    rule.watch = start_stopwatch();
    check(kw_sequence_run(solver, 100 * n));
    progress_end();
    if (!(sqrt(rule.latest / rule.first) <= rule.tolerance))
        fail("the iteration did not converge");
    printf("%" PRId64 " x %" PRId64 " unknowns, %" PRId64 " iterations, %.0f Mcell/s, ", n, n,
           kw_sequence_completed(solver), 1e-6 * (double)(n * n) * rule.watch.speed);
    kw_sequence_free(solver);
}

/* Returns the largest error, as a share of the largest value. */
static double solve(int64_t n, const char *output)
{
    kw_context *context = kw_open(NULL);
    const kw_shape grid = kw_2d(n, n);
    kw_array *u = kw_array_new(context, "u", KW_F64, grid);
    kw_array_new(context, "exact", KW_F64, grid);
    kw_array_new(context, "r", KW_F64, grid);
    kw_array_new(context, "Ap", KW_F64, grid);
    kw_array_new(context, "p", KW_F64, kw_halo(grid, 1));
    kw_scalar_new(context, "alpha", KW_F64);
    kw_scalar_new(context, "beta", KW_F64);
    kw_scalar *squared_residual = kw_scalar_new(context, "rr", KW_F64);
    kw_scalar *largest = kw_scalar_new(context, "error", KW_F64);
    scalar_of(context, "h", KW_F64, 1 / (double)(n + 1));

    check(kw_kernel_compute(kernel_of(context, "start", manufactured)));
    iterate(context, n, squared_residual);
    check(kw_kernel_compute(
        kernel_of(context, "compare", "error = maximum(abs(u - exact))/maximum(abs(exact))")));
    const double error = value_of(largest);
    printf("error %.3g\n", error);
    if (output) {
        save_png(output, u);
        save_vtk(output, &u, 1);
    }
    kw_close(context);
    return error;
}

int main(int argc, char **argv)
{
    int64_t n = 512;
    const char *output = argv[0];
    const example_option options[] = {
        {"n", "unknowns along a side", .integer = &n, .least = 24, .most = 1e5},
        {"output", "write FILE.png and FILE.vtkhdf", .file = &output},
        {0}};
    parse_options(
        argc, argv,
        "Solves Poisson's equation at N/2 and at N, and compares with the exact solution.", NULL,
        options);
    expect_output(output, ".png");

    const int64_t half = n / 2;
    const double coarse = solve(half, NULL), fine = solve(n, output);
    bool passed = within("error in the solution", fine, 10 / (double)(n * n));
    passed &= second_order(coarse, fine, (double)(n + 1) / (double)(half + 1));
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
