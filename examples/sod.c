/* Sod's shock tube, by finite volumes: MUSCL-Hancock with an HLL flux.
 *
 * U holds density, momentum and energy; W holds density, velocity and pressure. The time step is
 * found and used on the device, and is zero once the end is reached. */
#include "helper.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { BATCH = 32 };

static const double end_time = 0.2;

static const char primitives[] = "let u = U.1/U.0; W = {U.0, u, (gamma - 1)*(U.2 - U.1*u/2)};";

static const char time_step[] =
    "dt = min(0.8*dx/maximum(abs(W.1) + sqrt(gamma*W.2/W.0)), end - t);\n"
    "t += dt;\n"
    "steps += dt > 0;\n";

static const char faces[] =
    "let a = W - W[i-1]; let b = W[i+1] - W;\n"
    "let s = a*b > 0 ? 2*a*b/(a + b) : 0; // van Leer's limited slope\n"
    "let halfway = W - dt/(2*dx)*(W.1*s + {W.0*s.1, s.2/W.0, gamma*W.2*s.1});\n"
    "low = halfway - s/2; high = halfway + s/2;\n";

static const char flux[] =
    "let l = high[i-1]; let r = low[i];\n"
    "let cl = sqrt(gamma*l.2/l.0); let cr = sqrt(gamma*r.2/r.0);\n"
    "let sl = min(min(l.1 - cl, r.1 - cr), 0); let sr = max(max(l.1 + cl, r.1 + cr), 0);\n"
    "let Ul = {l.0, l.0*l.1, l.2/(gamma - 1) + l.0*l.1**2/2};\n"
    "let Ur = {r.0, r.0*r.1, r.2/(gamma - 1) + r.0*r.1**2/2};\n"
    "let Fl = l.1*Ul + {0, l.2, l.2*l.1}; let Fr = r.1*Ur + {0, r.2, r.2*r.1};\n"
    "F = (sr*Fl - sl*Fr + sl*sr*(Ur - Ul))/(sr - sl);\n";

static const char update[] = "U -= dt/dx*(F[i+1] - F);";

/* The exact star state. The rarefaction ends at 0.486, the contact is at 0.685, the shock 0.850. */
static const struct {
    const char *name;
    int component;
    double from, to, value;
} plateaus[] = {{"error in pressure", 2, 0.55, 0.8, 0.30313017805},
                {"error in velocity", 1, 0.55, 0.8, 0.92745262005},
                {"error in density left of the contact", 0, 0.55, 0.62, 0.42631942818},
                {"error in density right of the contact", 0, 0.75, 0.8, 0.26557371171}};

static kw_kernel *kernel_over(kw_context *context, const char *name, const char *formula,
                              int64_t begin, int64_t end)
{
    kw_kernel *kernel = kernel_of(context, name, formula);
    kw_kernel_range(kernel, 0, begin, end);
    return kernel;
}

/* Makes U and the step that advances it. W then holds the state at the start of the last step. */
static kw_sequence *record_step(kw_context *context, int64_t n)
{
    const kw_shape cells = kw_components(kw_halo(kw_1d(n), 2), 3);
    kw_array *conserved = kw_array_new(context, "U", KW_F64, cells);
    kw_array_temporary(context, "low", KW_F64, cells);
    kw_array_temporary(context, "high", KW_F64, cells);
    kw_array_temporary(context, "F", KW_F64, kw_components(kw_1d(n + 1), 3));
    scalar_of(context, "gamma", KW_F64, 1.4);
    scalar_of(context, "dx", KW_F64, 1 / (double)n);
    scalar_of(context, "end", KW_F64, end_time);
    kw_scalar_new(context, "dt", KW_F64);

    kw_merger *ends = kw_merger_new(context, "ends");
    check(kw_merger_halo(ends, conserved, KW_COPY, 1));
    kw_sequence *step = kw_sequence_new(context, "step");
    check(kw_sequence_merger(step, ends));
    check(kw_sequence_kernel(step, kernel_over(context, "primitives", primitives, -2, n + 2)));
    check(kw_sequence_kernel(step, kernel_over(context, "time_step", time_step, -2, n + 2)));
    check(kw_sequence_kernel(step, kernel_over(context, "faces", faces, -1, n + 1)));
    check(kw_sequence_kernel(step, kernel_of(context, "flux", flux)));
    check(kw_sequence_kernel(step, kernel_of(context, "update", update)));
    check(kw_sequence_setup(step));
    return step;
}

static void run_to_the_end(kw_context *context, int64_t n)
{
    kw_scalar *time = kw_scalar_new(context, "t", KW_F64);
    kw_scalar *steps = kw_scalar_new(context, "steps", KW_I64);
    kw_sequence *step = record_step(context, n);
    check(kw_kernel_compute(
        kernel_of(context, "start",
                  "U = (i + 0.5)*dx < 0.5 ? {1, 0, 1/(gamma - 1)} : {0.125, 0, 0.1/(gamma - 1)}")));

    stopwatch watch = start_stopwatch();
    while (value_of(time) < end_time) {
        progress("t = %.4f of %g", value_of(time), end_time);
        check(kw_sequence_run(step, BATCH));
        lap(&watch, (double)n * value_of(steps));
    }
    progress_end();
    printf("%" PRId64 " cells, %.0f steps, %.1f Mcell/s\n", n, value_of(steps), 1e-6 * watch.speed);
    check(kw_sequence_run(step, 1)); /* with dt = 0, it only brings W up to date */
}

/* The largest relative error of any cell on each plateau. */
static bool agrees_with_star_state(kw_array *state, int64_t n)
{
    double *values = allocate(3 * (size_t)n, sizeof *values);
    check(kw_array_read(state, values, 3 * (size_t)n * sizeof *values));
    bool passed = true;
    for (size_t p = 0; p < sizeof plateaus / sizeof *plateaus; p++) {
        const double *row = values + plateaus[p].component * n;
        double error = 0;
        for (int64_t i = llround(plateaus[p].from * (double)n);
             (double)i < plateaus[p].to * (double)n; i++) {
            const double miss = fabs(row[i] / plateaus[p].value - 1);
            error = miss > error || isnan(miss) ? miss : error;
        }
        passed &= within(plateaus[p].name, error, 0.01);
    }
    free(values);
    return passed;
}

int main(int argc, char **argv)
{
    int64_t n = 4000;
    const char *output = argv[0];
    const example_option options[] = {{"n", "cells", .integer = &n, .least = 20, .most = 1e8},
                                      {"output", "write FILE.png and FILE.vtkhdf", .file = &output},
                                      {0}};
    parse_options(argc, argv, "Runs Sod's shock tube to t = 0.2, and checks the star state.", NULL,
                  options);
    expect_output(output, ".png");

    kw_context *context = kw_open(NULL);
    kw_array *state = kw_array_new(context, "W", KW_F64, kw_components(kw_halo(kw_1d(n), 2), 3));
    run_to_the_end(context, n);
    const bool passed = agrees_with_star_state(state, n);
    kw_array *const fields[] = {kw_array_component(state, "density", 0),
                                kw_array_component(state, "velocity", 1),
                                kw_array_component(state, "pressure", 2)};
    save_png(output, state);
    save_vtk(output, fields, 3);
    kw_close(context);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
