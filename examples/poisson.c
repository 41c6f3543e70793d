/* Poisson's equation on the unit square, by conjugate gradients with no matrix. The scalars of an
 * iteration stay on the device, and so does the test that ends the run. */
#include "helper.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { BATCH = 256 };

/* The source is made from a chosen solution, which is zero on the edges: the halo. */
static const char manufactured[] = "let a = 3*M_PI, b = 2*M_PI;\n"
                                   "let f(x, k) = exp(x)*sin(k*x);\n"
                                   "let fxx(x, k) = (1 - k*k)*f(x, k) + 2*k*exp(x)*cos(k*x);\n"
                                   "let x = (i + 1)*h, y = (j + 1)*h;\n"
                                   "exact = f(x, a)*f(y, b);\n"
                                   "r = -h*h*(fxx(x, a)*f(y, b) + f(x, a)*fxx(y, b));\n"
                                   "p = r; rr = sum(r*r); goal = 1e-20*rr;\n";

static const char iteration[] = "field Ap = -laplacian(p);\n"
                                "let alpha = rr/sum(p*Ap), before = rr;\n"
                                "u += alpha*p; r -= alpha*Ap; rr = sum(r*r);\n"
                                "p = r + rr/before*p;\n"
                                "until (rr <= goal);\n";

static void iterate(kw_context *context, int64_t n)
{
    kw_scalar *squares = kw_scalar_new(context, "rr", KW_F64);
    kw_scalar *goal = kw_scalar_new(context, "goal", KW_F64);
    check(kw_evaluate(context, manufactured));
    kw_sequence *solver = kw_sequence_new(context, "solver");
    kw_sequence_formula(solver, iteration);
    check(kw_sequence_setup(solver));

    stopwatch watch = start_stopwatch();
    int64_t iterations = 0;
    while (!(value_of(squares) <= value_of(goal))) {
        if (iterations > 100 * n)
            fail("the iteration did not converge");
        progress("residual %.1e, solved at %.1e", sqrt(value_of(squares)), sqrt(value_of(goal)));
        check(kw_sequence_run(solver, BATCH));
        iterations += kw_sequence_completed(solver);
        lap(&watch, (double)(n * n * iterations));
    }
    progress_end();
    printf("%" PRId64 " x %" PRId64 " unknowns, %" PRId64 " iterations, %.0f Mcell/s, ", n, n,
           iterations, 1e-6 * watch.speed);
}

/* Returns the largest error, as a share of the largest value. */
static double solve(int64_t n, const char *output)
{
    kw_context *context = kw_open(NULL);
    const kw_shape grid = kw_2d(n, n);
    kw_array *u = kw_array_new(context, "u", KW_F64, grid);
    kw_array_new(context, "exact", KW_F64, grid);
    kw_array_new(context, "r", KW_F64, grid);
    kw_array_new(context, "p", KW_F64, kw_halo(grid, 1));
    kw_scalar *largest = kw_scalar_new(context, "error", KW_F64);
    scalar_of(context, "h", KW_F64, 1 / (double)(n + 1));

    iterate(context, n);
    check(kw_evaluate(context, "error = maximum(abs(u - exact))/maximum(abs(exact))"));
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
