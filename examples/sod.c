/* Sod's shock tube, by finite volumes: MUSCL-Hancock with an HLL flux.
 *
 * U holds density, momentum and energy; W holds density, velocity and pressure. The time step is
 * found and used on the device. */
#include "helper.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { BATCH = 32 };

static const double end_time = 0.2;

static const char gas[] = "let gamma = 1.4;\n"
                          "let primitive(U) = {U.0, U.1/U.0, (gamma - 1)*(U.2 - U.1**2/(2*U.0))};\n"
                          "let conserved(W) = {W.0, W.0*W.1, W.2/(gamma - 1) + W.0*W.1**2/2};\n"
                          "let flux(W) = W.1*conserved(W) + {0, W.2, W.2*W.1};\n"
                          "let sound(W) = sqrt(gamma*W.2/W.0);\n"
                          "let van_leer(a, b) = a*b > 0 ? 2*a*b/(a + b) : 0;\n";

/* It leaves W up to date, for the next step and for the caller. */
static const char advance[] =
    "halo(W, copy);\n"
    "let dt = min(0.8*dx/maximum(abs(W.1) + sound(W)), end - t);\n"
    "field s = van_leer(W - W[i-1], W[i+1] - W);\n"
    "field halfway = W - dt/(2*dx)*(W.1*s + {W.0*s.1, s.2/W.0, gamma*W.2*s.1});\n"
    "field L = (halfway + s/2)[i-1], R = halfway - s/2;\n"
    "field a = min(L.1 - sound(L), R.1 - sound(R), 0), b = max(L.1 + sound(L), R.1 + sound(R), "
    "0);\n"
    "field F = (b*flux(L) - a*flux(R) + a*b*(conserved(R) - conserved(L)))/(b - a);\n"
    "U -= dt/dx*(F[i+1] - F);\n"
    "W = primitive(U);\n"
    "t += dt;\n"
    "until (t >= end);\n";

static const char start[] = "W = (i + 0.5)*dx < 0.5 ? {1, 0, 1} : {0.125, 0, 0.1};\n"
                            "U = {W.0, 0, W.2/0.4};\n";

/* The exact star state. The rarefaction ends at 0.486, the contact is at 0.685, the shock 0.850. */
static const struct {
    const char *name;
    int component;
    double from, to, value;
} plateaus[] = {{"error in pressure", 2, 0.55, 0.8, 0.30313017805},
                {"error in velocity", 1, 0.55, 0.8, 0.92745262005},
                {"error in density left of the contact", 0, 0.55, 0.62, 0.42631942818},
                {"error in density right of the contact", 0, 0.75, 0.8, 0.26557371171}};

static void run_to_the_end(kw_context *context, int64_t n)
{
    kw_array_new(context, "U", KW_F64, kw_components(kw_1d(n), 3));
    kw_scalar *time = kw_scalar_new(context, "t", KW_F64);
    scalar_of(context, "dx", KW_F64, 1 / (double)n);
    scalar_of(context, "end", KW_F64, end_time);
    check(kw_evaluate(context, start));
    kw_sequence *step = kw_sequence_new(context, "step");
    kw_sequence_formula(step, gas);
    kw_sequence_formula(step, advance);
    check(kw_sequence_setup(step));

    stopwatch watch = start_stopwatch();
    int64_t steps = 0;
    while (value_of(time) < end_time) {
        progress("t = %.4f of %g", value_of(time), end_time);
        check(kw_sequence_run(step, BATCH));
        steps += kw_sequence_completed(step);
        lap(&watch, (double)(n * steps));
    }
    progress_end();
    printf("%" PRId64 " cells, %" PRId64 " steps, %.1f Mcell/s\n", n, steps, 1e-6 * watch.speed);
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
