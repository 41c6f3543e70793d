/* heat.c on the ranks that mpirun starts. The formulas are the same; the arrays have the shape of a
 * rank's block, and the sequences come from the grid. */
#include "helper.h"

#include <inttypes.h>
#include <kernweave/mpi_io.h>
#include <math.h>
#include <stdlib.h>

static const double diffusion = 0.2; /* in cells squared per step */

typedef struct plate {
    int64_t n, steps;
    kw_mpi_grid *grid;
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
    p->grid = kw_mpi_grid_new(context, MPI_COMM_WORLD, kw_halo(kw_2d(p->n, p->n), 1), NULL, NULL);
    p->u = kw_array_new(context, "u", KW_F32, kw_mpi_shape(p->grid));
    scalar_of(context, "r", KW_F32, diffusion);
    p->step = kw_mpi_sequence_new(p->grid, "step");
    check(kw_sequence_formula(p->step, "u += r*laplacian(u)"));

    const double wavenumber = write_wave(context, p->n);
    p->decay = exp(-2 * diffusion * wavenumber * wavenumber * (double)p->steps);
    scalar_of(context, "decay", KW_F32, p->decay);
    p->error = kw_scalar_new(context, "error", KW_F32);
}

/* Returns steps per second. */
static double run_kernweave(const plate *p)
{
    check(kw_mpi_evaluate(p->grid, "u = wave[i]*wave[j]"));
    check(kw_sequence_setup(p->step));
    return run_with_progress(p->step, "sequence", p->steps);
}

/* The largest error, as a share of the temperature that was lost. */
static double decay_error(const plate *p)
{
    check(kw_mpi_evaluate(p->grid, "error = maximum(abs(u - decay*wave[i]*wave[j]))"));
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
    parse_options(argc, argv, "Solves 2-D heat flow over the ranks that mpirun starts.", NULL,
                  options);
    int level, rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        expect_output(output, ".png");
    else
        hide_progress();
    kw_context *context = kw_mpi_open(MPI_COMM_WORLD, NULL);
    set_up(context, &p);

    const double speed = run_kernweave(&p), error = decay_error(&p);
    check(kw_mpi_write_png(p.grid, output_path(output, ".png"), p.u, NULL, NULL));
    bool passed = true;
    if (rank == 0) {
        printf("%" PRId64 " x %" PRId64 " cells, %" PRId64 " steps, %.2f Gcell/s; ", p.n, p.n,
               p.steps, 1e-9 * (double)p.n * (double)p.n * speed);
        passed = within("error in the decay", error, 0.01);
    }
    kw_mpi_grid_free(p.grid);
    kw_close(context);
    MPI_Finalize();
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
