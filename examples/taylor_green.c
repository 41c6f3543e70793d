/* The decay of Taylor-Green vortices in a periodic box, by D3Q19 lattice Boltzmann in one array.
 *
 * Steps come in pairs. The first collides, and stores each population in the place of its opposite.
 * The second fetches them from the neighbours, collides, and sends them on to where it fetched
 * their opposites. So each point writes only cells that it alone reads, which setup can prove.
 * Populations are stored less their values at rest. */
#include "helper.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { Q = 19 };

/* Direction Q - 1 - q is the opposite of q. */
static const int direction[Q][3] = {{1, 1, 0},  {1, -1, 0},  {1, 0, 1},  {1, 0, -1}, {0, 1, 1},
                                    {0, 1, -1}, {1, 0, 0},   {0, 1, 0},  {0, 0, 1},  {0, 0, 0},
                                    {0, 0, -1}, {0, -1, 0},  {-1, 0, 0}, {0, -1, 1}, {0, -1, -1},
                                    {-1, 0, 1}, {-1, 0, -1}, {-1, 1, 0}, {-1, -1, 0}};

static const double viscosity = 0.05;

/* The exact flow, when `speed` is set for the time. */
static const char vortices[] = "let x = wavenumber*i; let y = wavenumber*j;\n"
                               "let exact = speed*{-cos(x)*sin(y), sin(x)*cos(y), 0};\n";

typedef struct flow {
    kw_context *context;
    kw_array *f, *velocity;
    kw_scalar *wavenumber, *speed, *error;
} flow;

/* Adds sign*term without multiplying: the library keeps 0*term, which could hide a NaN. */
static kw_expr add_signed(kw_expr sum, int sign, kw_expr term)
{
    return sign > 0 ? kw_add(sum, term) : sign < 0 ? kw_sub(sum, term) : sum;
}

static kw_expr density(kw_expr populations)
{
    kw_expr sum = kw_component(populations, 0);
    for (int q = 1; q < Q; q++)
        sum = kw_add(sum, kw_component(populations, q));
    return sum;
}

static kw_expr momentum(kw_context *context, kw_expr populations)
{
    kw_expr sum[3] = {kw_int(0), kw_int(0), kw_int(0)};
    for (int q = 0; q < Q; q++)
        for (int axis = 0; axis < 3; axis++)
            sum[axis] = add_signed(sum[axis], direction[q][axis], kw_component(populations, q));
    return kw_vector(context, sum, 3);
}

/* Declares the local `equilibrium`, for velocity u and the kernel's `rho`, the density less 1. */
static void let_equilibrium(kw_context *context, kw_kernel *kernel, kw_expr u)
{
    static const double weight_by_length[] = {1.0 / 3, 1.0 / 18, 1.0 / 36};
    kw_expr weights[Q], projections[Q];
    for (int q = 0; q < Q; q++) {
        const int *c = direction[q];
        weights[q] = kw_real(weight_by_length[abs(c[0]) + abs(c[1]) + abs(c[2])]);
        projections[q] = kw_int(0);
        for (int axis = 0; axis < 3; axis++)
            projections[q] = add_signed(projections[q], c[axis], kw_component(u, axis));
    }
    kw_kernel_bind(kernel, "w", kw_vector(context, weights, Q));
    kw_kernel_bind(kernel, "cu", kw_vector(context, projections, Q));
    kw_kernel_bind(kernel, "u", u);
    kw_kernel_formula(kernel, "let equilibrium = w*(rho - 1.5*dot(u, u) + cu*(3 + 4.5*cu));");
}

/* The first step of a pair, with `reach` 0, or the second, with `reach` 1. */
static kw_kernel *collision(const flow *box, int reach)
{
    kw_expr from[Q], to[Q];
    for (int q = 0; q < Q; q++) {
        const int *c = direction[q];
        from[q] = reach ? kw_shift(kw_component(box->f, Q - 1 - q), -c[0], -c[1], -c[2])
                        : kw_component(box->f, q);
        to[Q - 1 - q] = from[q];
    }
    kw_kernel *kernel = kw_kernel_new(box->context, reach ? "stream_and_collide" : "collide");
    const kw_expr p = kw_let(kernel, "p", kw_vector(box->context, from, Q));
    kw_let(kernel, "rho", density(p));
    let_equilibrium(box->context, kernel, momentum(box->context, p));
    kw_kernel_bind(kernel, "to", kw_vector(box->context, to, Q));
    kw_kernel_formula(kernel, "to = p + omega*(equilibrium - p);");

    /* The first layer of the halo runs too, and sends its populations into the box. */
    for (int axis = 0; axis < 3; axis++)
        kw_kernel_range(kernel, axis, -reach, kw_array_shape(box->f).extent[axis] + reach);
    return kernel;
}

static kw_sequence *pair_of_steps(const flow *box)
{
    kw_merger *halo = kw_merger_new(box->context, "halo");
    check(kw_merger_halo(halo, box->f, KW_PERIODIC, 1));
    kw_sequence *pair = kw_sequence_new(box->context, "pair");
    check(kw_sequence_kernel(pair, collision(box, 0)));
    check(kw_sequence_merger(pair, halo));
    check(kw_sequence_kernel(pair, collision(box, 1)));
    check(kw_sequence_setup(pair));
    return pair;
}

static flow open_flow(int64_t n, int64_t depth)
{
    kw_context *context = kw_open(NULL);
    const kw_shape grid = kw_3d(n, n, depth);
    scalar_of(context, "omega", KW_F32, 1 / (3 * viscosity + 0.5));
    return (flow){.context = context,
                  .f = kw_array_new(context, "f", KW_F32, kw_components(kw_halo(grid, 2), Q)),
                  .velocity = kw_array_new(context, "velocity", KW_F32, kw_components(grid, 3)),
                  .wavenumber = scalar_of(context, "wavenumber", KW_F32, 2 * PI / (double)n),
                  .speed = scalar_of(context, "speed", KW_F32, 0.8 / (double)n),
                  .error = kw_scalar_new(context, "error", KW_F64)};
}

static void start(const flow *box)
{
    kw_kernel *kernel = kernel_of(box->context, "start", vortices);
    kw_kernel_formula(kernel, "velocity = exact; let rho = -0.75*speed**2*(cos(2*x) + cos(2*y));");
    let_equilibrium(box->context, kernel, kw_of_array(box->velocity));
    kw_kernel_formula(kernel, "f = equilibrium;");
    check(kw_kernel_compute(kernel));
}

static double relative_error(const flow *box, int64_t steps)
{
    const double decay = exp(-2 * viscosity * pow(value_of(box->wavenumber), 2) * (double)steps);
    check(kw_scalar_set(box->speed, decay * value_of(box->speed)));
    kw_kernel *kernel = kernel_of(box->context, "compare", vortices);
    kw_kernel_add(kernel, kw_assign(box->velocity, momentum(box->context, kw_of_array(box->f))));
    kw_kernel_formula(kernel, "let miss = velocity - exact;\n"
                              "error = sqrt(sum(dot(miss, miss))/sum(dot(exact, exact)));");
    check(kw_kernel_compute(kernel));
    return value_of(box->error);
}

/* Runs until the speed has fallen to about 1/e. Every n has the same Reynolds number. */
static double simulate(int64_t n, int64_t depth, const char *output)
{
    const flow box = open_flow(n, depth);
    const int64_t pairs = n * n / 8;
    start(&box);
    const double speed = run_with_progress(pair_of_steps(&box), "decaying", pairs);
    const double error = relative_error(&box, 2 * pairs);
    printf("%" PRId64 " x %" PRId64 " x %" PRId64 " cells, %" PRId64 " steps, %.0f Mcell/s, "
           "error %.3g\n",
           n, n, depth, 2 * pairs, 2e-6 * (double)(n * n * depth) * speed, error);
    if (output) {
        save_png(output, box.velocity);
        save_vtk(output, &box.velocity, 1);
    }
    kw_close(box.context);
    return error;
}

int main(int argc, char **argv)
{
    int64_t n = 64, depth = 64;
    const char *output = argv[0];
    const example_option options[] = {
        {"n", "cells along x and y", .integer = &n, .least = 16, .most = 1e4},
        {"depth", "cells along z", .integer = &depth, .least = 2, .most = 1e4},
        {"output", "write FILE.png and FILE.vtkhdf", .file = &output},
        {0}};
    parse_options(
        argc, argv,
        "Runs Taylor-Green vortices at N/2 and at N, and compares them with the exact decay.", NULL,
        options);
    expect_output(output, ".png");

    const int64_t half = n / 2;
    const double coarse = simulate(half, depth, NULL), fine = simulate(n, depth, output);
    bool passed = within("error in the velocity", fine, 10 / (double)(n * n));
    passed &= second_order(coarse, fine, (double)n / (double)half);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
