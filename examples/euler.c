/* The Euler equations of a gas in a closed square box, by finite volumes: MUSCL-Hancock with HLL
 * fluxes. The whole time step is one formula, and its length comes from the CFL condition.
 *
 * U holds density, the two momenta and energy; W holds density, the two velocities and pressure. */
#include "helper.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { BATCH = 32 };

static const char gas[] =
    "let gamma = 1.4;\n"
    "let primitive(U) = {U.0, U.1/U.0, U.2/U.0, (gamma - 1)*(U.3 - (U.1**2 + U.2**2)/(2*U.0))};\n"
    "let conserved(W) = {W.0, W.0*W.1, W.0*W.2, W.3/(gamma - 1) + W.0*(W.1**2 + W.2**2)/2};\n"
    "let sound(W) = sqrt(gamma*W.3/W.0);\n"
    "let fastest(W) = abs(W.1) + abs(W.2) + 2*sound(W);\n"
    "let van_leer(a, b) = a*b > 0 ? 2*a*b/(a + b) : 0;\n"
    "\n"
    "// Through a face whose normal is component n of the velocity.\n"
    "let flux(W, n) = component(W, n)*(conserved(W) + {0, 0, 0, W.3})\n"
    "               + {0, n == 1 ? W.3 : 0, n == 2 ? W.3 : 0, 0};\n"
    "let speed(W, n, side) = component(W, n) + side*sound(W);\n"
    "let blend(L, R, n, a, b) =\n"
    "    (b*flux(L, n) - a*flux(R, n) + a*b*(conserved(R) - conserved(L)))/(b - a);\n"
    "let hll(L, R, n) = blend(L, R, n, min(speed(L, n, -1), speed(R, n, -1), 0),\n"
    "                                  max(speed(L, n, 1), speed(R, n, 1), 0));\n";

static const char step[] =
    "let dt = float(min(0.8*dx/maximum(fastest(primitive(U))), end - t));\n"
    "halo(U, i, mirror_cell, {1, -1, 1, 1});\n"
    "halo(U, j, mirror_cell, {1, 1, -1, 1});\n"
    "field W = primitive(U);\n"
    "field X = van_leer(W - W[i-1,j], W[i+1,j] - W), Y = van_leer(W - W[i,j-1], W[i,j+1] - W);\n"
    "field half = W - dt/(2*dx)*(W.1*X + W.2*Y +\n"
    "                            {W.0*(X.1 + Y.2), X.3/W.0, Y.3/W.0, gamma*W.3*(X.1 + Y.2)});\n"
    "field F = hll((half + X/2)[i-1,j], half - X/2, 1);\n"
    "field G = hll((half + Y/2)[i,j-1], half - Y/2, 2);\n"
    "U -= dt/dx*(F[i+1,j] - F + G[i,j+1] - G);\n"
    "t += dt;\n"
    "until (t >= end);\n";

/* Sod's two states: on either side of a diagonal, or inside and outside a circle. */
static const char start[] =
    "let x = (i + 0.5)*dx, y = (j + 0.5)*dx;\n"
    "let dense = round_blast ? hypot(x - 0.4, y - 0.4) < 0.2 : i + j < extent(U, 0) - 1;\n"
    "let cut = !round_blast && i + j == extent(U, 0) - 1;\n"
    "U = cut ? {0.5625, 0, 0, 1.375} : dense ? {1, 0, 0, 2.5} : {0.125, 0, 0, 0.25};\n"
    "t = 0;\n";

/* The exact star state of Sod's tube, and where it holds at t = 0.2, as a distance from the cut.
 * The rarefaction ends at -0.014, the contact is at 0.185, and the shock at 0.350. */
static const struct {
    const char *name;
    int component;
    double from, to, value;
} plateaus[] = {{"error in pressure", 3, 0.05, 0.3, 0.30313017805},
                {"error in velocity along x", 1, 0.05, 0.3, 0.92745262005 * M_SQRT1_2},
                {"error in velocity along y", 2, 0.05, 0.3, 0.92745262005 * M_SQRT1_2},
                {"error in density behind the contact", 0, 0.05, 0.12, 0.42631942818},
                {"error in density ahead of the contact", 0, 0.25, 0.3, 0.26557371171}};

typedef struct box {
    kw_context *context;
    int64_t n;
    kw_sequence *step;
    kw_scalar *time, *end, *round_blast;
} box;

static void begin(const box *b, bool round_blast)
{
    check(kw_scalar_set(b->round_blast, round_blast));
    check(kw_evaluate(b->context, start));
}

static void run(const box *b, const char *name, double end)
{
    check(kw_scalar_set(b->end, end));
    stopwatch watch = start_stopwatch();
    int64_t steps = 0;
    while (value_of(b->time) < end) {
        progress("t = %.3f of %g", value_of(b->time), end);
        check(kw_sequence_run(b->step, BATCH));
        steps += kw_sequence_completed(b->step);
        lap(&watch, (double)(b->n * b->n * steps));
    }
    progress_end();
    printf("%s: %" PRId64 " x %" PRId64 " cells, %" PRId64 " steps, %.1f Mcell/s\n", name, b->n,
           b->n, steps, 1e-6 * watch.speed);
}

/* The largest relative errors along the other diagonal, which the walls have not yet disturbed. */
static bool agrees_with_sod(const box *b)
{
    const int64_t n = b->n;
    kw_array *line = kw_array_new(b->context, "line", KW_F32, kw_components(kw_1d(n), 4));
    kw_sequence *sample = kw_sequence_new(b->context, "sample");
    float *values = allocate(4 * (size_t)n, sizeof *values);
    kw_sequence_formula(sample, gas);
    kw_sequence_formula(sample, "line = primitive(U[i,i])");
    kw_sequence_read(sample, line, values, 4 * (size_t)n * sizeof *values);
    check(kw_sequence_run(sample, 1));
    bool passed = true;
    for (size_t p = 0; p < sizeof plateaus / sizeof *plateaus; p++) {
        double error = 0;
        for (int64_t i = 0; i < n; i++) {
            const double distance = M_SQRT2 * (((double)i + 0.5) / (double)n - 0.5);
            const double miss = fabs(values[plateaus[p].component * n + i] / plateaus[p].value - 1);
            if (distance >= plateaus[p].from && distance <= plateaus[p].to)
                error = miss > error || isnan(miss) ? miss : error;
        }
        passed &= within(plateaus[p].name, error, 0.01);
    }
    free(values);
    return passed;
}

/* Nothing passes the walls, so the box keeps its mass and energy. */
static bool blast_conserves(const box *b, double end)
{
    static const char totals[] = "{mass, energy} = sum({U.0, U.3})";
    kw_scalar *mass = kw_scalar_new(b->context, "mass", KW_F64);
    kw_scalar *energy = kw_scalar_new(b->context, "energy", KW_F64);
    begin(b, true);
    check(kw_evaluate(b->context, totals));
    const double first_mass = value_of(mass), first_energy = value_of(energy);
    run(b, "blast", end);
    check(kw_evaluate(b->context, totals));
    const bool keeps_mass = within("change in mass", fabs(value_of(mass) / first_mass - 1), 1e-5);
    return within("change in energy", fabs(value_of(energy) / first_energy - 1), 1e-5) &&
           keeps_mass;
}

int main(int argc, char **argv)
{
    box b = {.n = 512};
    double end = 0.6;
    const char *output = argv[0];
    const example_option options[] = {
        {"n", "cells along a side", .integer = &b.n, .least = 32, .most = 1e5},
        {"time", "at which the blast ends", .real = &end, .least = 0.001, .most = 1e3},
        {"output", "write FILE.png and FILE.vtkhdf", .file = &output},
        {0}};
    parse_options(
        argc, argv,
        "Checks a diagonal shock tube against Sod's star state, and runs a blast in a box.", NULL,
        options);
    expect_output(output, ".png");

    b.context = kw_open(NULL);
    kw_array *state =
        kw_array_new(b.context, "U", KW_F32, kw_components(kw_halo(kw_2d(b.n, b.n), 2), 4));
    scalar_of(b.context, "dx", KW_F32, 1 / (double)b.n);
    b.time = kw_scalar_new(b.context, "t", KW_F64);
    b.end = kw_scalar_new(b.context, "end", KW_F64);
    b.round_blast = kw_scalar_new(b.context, "round_blast", KW_I32);
    b.step = kw_sequence_new(b.context, "step");
    kw_sequence_formula(b.step, gas);
    kw_sequence_formula(b.step, step);
    check(kw_sequence_setup(b.step));

    begin(&b, false);
    run(&b, "tube", 0.2);
    bool passed = agrees_with_sod(&b);
    passed &= blast_conserves(&b, end);
    kw_array *const fields[] = {
        kw_array_component(state, "density", 0), kw_array_component(state, "momentum_x", 1),
        kw_array_component(state, "momentum_y", 2), kw_array_component(state, "total_energy", 3)};
    save_png(output, fields[0]);
    save_vtk(output, fields, 4);
    kw_close(b.context);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
