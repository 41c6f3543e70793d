/* Heat flow in a square plate with cold edges, beside the same loop in C. */
#include "heat_loop.h"
#include "helper.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static const double diffusion = 0.2; /* in cells squared per step */

static const char first_values[] = "u = wave[i]*wave[j]";

typedef struct plate {
    int64_t n, steps;
    kw_array *u;
    kw_sequence *step;
    kw_scalar *error;
    double decay; /* what the heat equation leaves of the first temperature */
} plate;

/* The first temperature is a product of sines, which keeps its form as it decays. */
static double write_wave(kw_context *context, int64_t n)
{
    const double wavenumber = PI * ceil((double)n / 512) / (double)(n + 1);
    float *wave = allocate((size_t)n, sizeof *wave);
    for (int64_t i = 0; i < n; i++)
        wave[i] = (float)sin(wavenumber * (double)(i + 1));
    check(kw_array_write(kw_array_new(context, "wave", KW_F32, kw_1d(n)), wave,
                         (size_t)n * sizeof *wave));
    free(wave);
    return wavenumber;
}

static void set_up(kw_context *context, plate *p)
{
    p->u = kw_array_new(context, "u", KW_F32, kw_halo(kw_2d(p->n, p->n), 1));
    scalar_of(context, "r", KW_F32, diffusion);
    p->step = kw_sequence_new(context, "step");
    check(kw_sequence_formula(p->step, "u += r*laplacian(u)"));

    const double wavenumber = write_wave(context, p->n);
    p->decay = exp(-2 * diffusion * wavenumber * wavenumber * (double)p->steps);
    scalar_of(context, "decay", KW_F32, p->decay);
    p->error = kw_scalar_new(context, "error", KW_F32);
}

/* Like run_c, it returns steps per second. */
static double run_kernweave(const plate *p, const char *label, bool tile)
{
    check(kw_sequence_tiling(p->step, tile));
    check(kw_evaluate(kw_array_context(p->u), first_values));
    check(kw_sequence_setup(p->step));
    return run_with_progress(p->step, label, p->steps);
}

/* Starts from the same values, and leaves its result in the plate, to be checked alike. */
static double run_c(const plate *p)
{
    const int64_t begin[] = {-1, -1}, end[] = {p->n + 1, p->n + 1};
    const size_t cells = (size_t)((p->n + 2) * (p->n + 2)), bytes = cells * sizeof(float);
    float *grids[] = {allocate(cells, sizeof(float)), allocate(cells, sizeof(float))};
    check(kw_evaluate(kw_array_context(p->u), first_values));
    heat_loop(p->n, 0, grids[0], grids[1]); /* the loop's own threads touch the memory first */
    heat_loop(p->n, 0, grids[1], grids[0]);
    check(kw_array_read_box(p->u, begin, end, grids[0], bytes));

    const double start = seconds();
    for (int64_t t = 0; t < p->steps; t++) {
        progress("C loop: %" PRId64 "%%", 100 * t / p->steps);
        heat_loop(p->n, (float)diffusion, grids[t % 2], grids[1 - t % 2]);
    }
    const double elapsed = seconds() - start;
    progress_end();
    check(kw_array_write_box(p->u, begin, end, grids[p->steps % 2], bytes));
    free(grids[0]);
    free(grids[1]);
    return (double)p->steps / elapsed;
}

/* The largest error, as a share of the temperature that was lost. */
static double decay_error(const plate *p)
{
    check(kw_evaluate(kw_array_context(p->u), "error = maximum(abs(u - decay*wave[i]*wave[j]))"));
    return value_of(p->error) / (1 - p->decay);
}

int main(int argc, char **argv)
{
    plate p = {.n = 8192, .steps = 128};
    const char *output = argv[0];
    const example_option options[] = {
        {"n", "cells along a side", .integer = &p.n, .least = 32, .most = 1e6},
        {"steps", "time steps", .integer = &p.steps, .least = 1, .most = 1e9},
        {"output", "write FILE.png", .file = &output},
        {0}};
    parse_options(argc, argv, "Solves 2-D heat flow, and compares its speed with a loop in C.",
                  NULL, options);
    expect_output(output, ".png");
    kw_context *context = kw_open(NULL);
    set_up(context, &p);
    printf("%" PRId64 " x %" PRId64 " cells, %" PRId64 " steps, on %s\n", p.n, p.n, p.steps,
           kw_context_name(context));

    /* C runs last, because OpenMP's idle threads spin for a while. */
    static const char *const labels[] = {"sequence", "step by step", "C loop"};
    double speeds[3], errors[3];
    for (int run = 0; run < 3; run++) {
        speeds[run] = run == 2 ? run_c(&p) : run_kernweave(&p, labels[run], run == 0);
        errors[run] = decay_error(&p);
        if (run == 0)
            save_png(output, p.u);
    }

    bool passed = true;
    const double cells = (double)p.n * (double)p.n;
    for (int run = 0; run < 3; run++) {
        printf("%-13s%6.2f Gcell/s, %5.2f x C; ", labels[run], 1e-9 * cells * speeds[run],
               speeds[run] / speeds[2]);
        passed &= within("error in the decay", errors[run], 0.01);
    }
    kw_close(context);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
