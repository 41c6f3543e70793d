/* Heat flow in a plate with cold edges, split over MPI ranks. Each step sends the edges of a rank's
 * block, updates its inner part while they travel, and then updates its rim. */
#include "helper.h"

#include <inttypes.h>
#include <kernweave/mpi_io.h>
#include <math.h>
#include <stdlib.h>

static const double diffusion = 0.2;

static const char heat[] = "v = u + r*(u[i-1,j] + u[i+1,j] + u[i,j-1] + u[i,j+1] - 4*u)";

/* A long wave and a short one, each of which a step multiplies by a known factor. x and y are the
 * global coordinates. */
static const char waves[] = "let a = M_PI*(x + 1)/(n + 1); let b = M_PI*(y + 1)/(n + 1);\n"
                            "let exact = slow*sinf(2*a)*sinf(b) + fast*sinf(13*a)*sinf(14*b)/4;\n";

typedef struct plate {
    int64_t n, steps;
    MPI_Comm ranks;
    int rank, size;
    kw_context *context;
    kw_mpi_grid *grid;
    kw_array *u, *v;
    kw_scalar *slow, *fast;
} plate;

/* If any rank failed, all end, and one says why. */
static void check_all(const plate *p, kw_status status)
{
    if (kw_mpi_agree(p->ranks, status) == KW_OK)
        return;
    if (p->rank == 0)
        fprintf(stderr, "heat_mpi: %s\n", kw_error());
    MPI_Finalize();
    exit(EXIT_FAILURE);
}

static kw_kernel *wave_kernel(const plate *p, const char *name, const char *formula)
{
    kw_kernel *kernel = kw_kernel_new(p->context, name);
    kw_kernel_bind(kernel, "x", kw_mpi_coordinate(p->grid, 0));
    kw_kernel_bind(kernel, "y", kw_mpi_coordinate(p->grid, 1));
    kw_kernel_formula(kernel, waves);
    kw_kernel_formula(kernel, formula);
    return kernel;
}

static plate open_plate(MPI_Comm ranks, int64_t n, int64_t steps)
{
    plate p = {.n = n, .steps = steps, .ranks = ranks, .context = kw_mpi_open(ranks, NULL)};
    MPI_Comm_rank(ranks, &p.rank);
    MPI_Comm_size(ranks, &p.size);
    p.grid = kw_mpi_grid_new(p.context, ranks, kw_halo(kw_2d(n, n), 1), NULL, NULL);
    p.u = kw_array_new(p.context, "u", KW_F32, kw_mpi_shape(p.grid));
    p.v = kw_array_new(p.context, "v", KW_F32, kw_mpi_shape(p.grid));
    return p;
}

static void start(plate *p)
{
    scalar_of(p->context, "r", KW_F32, diffusion);
    scalar_of(p->context, "n", KW_I64, (double)p->n);
    p->slow = scalar_of(p->context, "slow", KW_F32, 1);
    p->fast = scalar_of(p->context, "fast", KW_F32, 1);
    check_all(p, kw_kernel_compute(wave_kernel(p, "start", "u = exact; v = 0;")));
}

static kw_sequence *record_step(const plate *p)
{
    kw_sequence *step = kw_sequence_new(p->context, "step");
    kw_kernel *inner = kernel_of(p->context, "inner", heat);
    kw_mpi_kernel_inner(inner, p->grid);
    check_all(p, kw_mpi_sequence_send(step, p->grid, p->u));
    check_all(p, kw_sequence_kernel(step, inner));
    check_all(p, kw_mpi_sequence_receive(step, p->grid));
    for (kw_face face = KW_I_LOW; face <= KW_J_HIGH; face++) {
        kw_kernel *rim = kernel_of(p->context, "rim", heat);
        kw_mpi_kernel_rim(rim, p->grid, face);
        check_all(p, kw_sequence_kernel(step, rim));
    }
    check_all(p, kw_sequence_swap(step, p->u, p->v));
    check_all(p, kw_sequence_setup(step));
    return step;
}

/* A rank that fails while running exits alone, and mpirun then ends the others. */
static void advance(const plate *p)
{
    kw_sequence *step = record_step(p);
    check_all(p, kw_finish(p->context));
    if (p->rank > 0)
        hide_progress();
    const double speed = run_with_progress(step, "heat", p->steps);
    if (p->rank == 0)
        printf("%" PRId64 " x %" PRId64 " cells, %" PRId64 " steps, %d rank(s) of %" PRId64
               " thread(s), %.2f Gcell/s\n",
               p->n, p->n, p->steps, p->size, kw_context_property(p->context, KW_PROPERTY_CORES),
               1e-9 * (double)(p->n * p->n) * speed);
}

static double decay(const plate *p, int along_x, int along_y)
{
    const double angle = PI / (double)(p->n + 1);
    const double factor = 1 - 2 * diffusion * (2 - cos(along_x * angle) - cos(along_y * angle));
    return pow(factor, (double)p->steps);
}

static double error_in_the_decay(const plate *p)
{
    kw_scalar *error = kw_scalar_new(p->context, "error", KW_F32);
    check(kw_scalar_set(p->slow, decay(p, 2, 1)));
    check(kw_scalar_set(p->fast, decay(p, 13, 14)));
    check_all(p, kw_kernel_compute(wave_kernel(p, "compare", "error = maximum(abs(u - exact))")));
    check_all(p, kw_mpi_reduce(p->grid, error, MPI_MAX));
    return value_of(error);
}

/* 64-bit FNV-1a. */
static uint64_t checksum(const void *data, size_t bytes)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t n = 0; n < bytes; n++)
        hash = (hash ^ ((const unsigned char *)data)[n]) * 0x100000001b3;
    return hash;
}

static void write_field(const plate *p, const char *output)
{
    check_all(p, kw_mpi_write_png(p->grid, output_path(output, ".png"), p->u, NULL, NULL));
    check_all(p, kw_mpi_write_vtk(p->grid, output_path(output, ".vtkhdf"), &p->u, 1, NULL, NULL,
                                  (double)p->steps));
    if (p->rank == 0)
        printf("wrote %s.png and %s.vtkhdf\n", output, output);
}

/* Rank 0 gets the checksum of the final field. */
static uint64_t gather(const plate *p)
{
    const size_t bytes = p->rank == 0 ? (size_t)(p->n * p->n) * sizeof(float) : 0;
    float *whole = p->rank == 0 ? allocate(1, bytes) : NULL;
    check_all(p, kw_mpi_gather(p->grid, p->u, 0, whole, bytes));
    const uint64_t hash = whole ? checksum(whole, bytes) : 0;
    free(whole);
    return hash;
}

typedef struct result {
    double error;
    uint64_t checksum;
} result;

static result simulate(MPI_Comm ranks, int64_t n, int64_t steps, const char *output)
{
    plate p = open_plate(ranks, n, steps);
    check_all(&p, p.u && p.v ? KW_OK : KW_ERROR_STATE);
    start(&p);
    advance(&p);
    const double error = error_in_the_decay(&p);
    const uint64_t hash = gather(&p);
    if (output)
        write_field(&p, output);
    kw_mpi_grid_free(p.grid);
    kw_close(p.context);
    return (result){error, hash};
}

int main(int argc, char **argv)
{
    int64_t n = 4096, steps = 200;
    const char *output = argv[0];
    const example_option options[] = {
        {"n", "cells along a side", .integer = &n, .least = 1, .most = 1e6},
        {"steps", "time steps", .integer = &steps, .least = 0, .most = 1e9},
        {"output", "write FILE.png and FILE.vtkhdf", .file = &output},
        {0}};
    parse_options(argc, argv,
                  "Solves 2-D heat flow over the ranks that mpirun starts, then again on one rank.",
                  NULL, options);
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (rank == 0)
        expect_output(output, ".png");

    const result shared = simulate(MPI_COMM_WORLD, n, steps, output);
    bool passed = true;
    if (rank == 0) {
        printf("checksum: %016" PRIx64 "\n", shared.checksum);
        passed = within("error in the decay", shared.error, 1e-5 + 1e-7 * (double)steps);
    }
    if (rank == 0 && size > 1) {
        const bool same = simulate(MPI_COMM_SELF, n, steps, NULL).checksum == shared.checksum;
        puts(same ? "one rank gives the same bits" : "one rank gives other bits: FAILED");
        passed &= same;
    }
    MPI_Finalize();
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
