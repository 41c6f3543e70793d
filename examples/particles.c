/* A puff of particles is carried half way round a rotating flow, and spreads by Brownian motion.
 * The particles are the program's own structs; the flow and the density are on a grid. */
#include "helper.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

typedef struct particle {
    double position[2]; /* from the middle of the grid, whose side is 2 */
    float mass;
} particle;

static const double diffusivity = 0.005, duration = 1, orbit = 0.4;

/* How far the flow moves each node in a step: a turn about the middle. */
static const char rotation[] = "let x = i*h - 1, y = j*h - 1;\n"
                               "drift = (cos(angle) - 1)*{x, y} + sin(angle)*{-y, x};\n";

/* A particle's place in cells, or the nearest on the grid. */
#define PLACE "clamp((position + 1)/h, 0, extent(density, 0) - 1)"

static const char move[] = "position += interpolate(drift, " PLACE ")\n"
                           "          + kick*normalf(seed, 2*step + {0, 1});\n"
                           "step += 1;\n";

static const char weigh[] = "deposit(density, mass/(h*h), " PLACE ");\n"
                            "deposited = sum(density)*h*h;\n";

typedef struct puff {
    int64_t count, n, steps, seed;
    particle *particles;
} puff;

static void release(kw_context *context, puff *cloud)
{
    particle *all = cloud->particles = allocate((size_t)cloud->count, sizeof *all);
    for (int64_t n = 0; n < cloud->count; n++)
        all[n] = (particle){{orbit, 0}, (float)(1 + n % 3) / (float)(2 * cloud->count)};
    const kw_shape list = kw_1d(cloud->count);
    kw_array_wrap_strided(context, "position", KW_F64, kw_components(list, 2), all->position,
                          sizeof *all);
    kw_array_wrap_strided(context, "mass", KW_F32, list, &all->mass, sizeof *all);
}

static void advance(kw_context *context, const puff *cloud)
{
    const double steps = (double)cloud->steps;
    scalar_of(context, "h", KW_F64, 2 / (double)(cloud->n - 1));
    scalar_of(context, "angle", KW_F64, PI / steps);
    scalar_of(context, "kick", KW_F64, sqrt(2 * diffusivity * duration / steps));
    scalar_of(context, "seed", KW_I64, (double)cloud->seed);
    kw_scalar_new(context, "step", KW_I64);
    kw_array_new(context, "drift", KW_F64, kw_components(kw_2d(cloud->n, cloud->n), 2));
    check(kw_evaluate(context, rotation));

    kw_sequence *step = kw_sequence_new(context, "step");
    kw_sequence_formula(step, move);
    check(kw_sequence_setup(step));
    const double speed = run_with_progress(step, "moving", cloud->steps);
    printf("%" PRId64 " particles, %" PRId64 " steps, %.1f million moves/s\n", cloud->count,
           cloud->steps, 1e-6 * (double)cloud->count * speed);
}

static bool mass_is_conserved(kw_context *context, const puff *cloud)
{
    kw_scalar *deposited = kw_scalar_new(context, "deposited", KW_F64);
    check(kw_evaluate(context, weigh));
    double mass = 0;
    for (int64_t n = 0; n < cloud->count; n++)
        mass += (double)cloud->particles[n].mass;
    return within("error in the mass on the grid", fabs(value_of(deposited) / mass - 1), 1e-10);
}

/* Reads the structs directly. The limits are five standard errors of a sample of this size. */
static bool spread_is_right(const puff *cloud, int axis)
{
    const double count = (double)cloud->count, variance = 2 * diffusivity * duration;
    double sum = 0, squares = 0;
    for (int64_t n = 0; n < cloud->count; n++) {
        const double offset = cloud->particles[n].position[axis] - (axis == 0 ? -orbit : 0);
        sum += offset;
        squares += offset * offset;
    }
    const bool centred = within(axis == 0 ? "error in the mean of x" : "error in the mean of y",
                                fabs(sum / count), 5 * sqrt(variance / count));
    return within(axis == 0 ? "variance of x against 2Dt" : "variance of y against 2Dt",
                  fabs(squares / count / variance - 1), 5 * sqrt(2 / count)) &&
           centred;
}

int main(int argc, char **argv)
{
    puff cloud = {.count = 1000000, .n = 128, .steps = 100, .seed = 1};
    const char *output = argv[0];
    const example_option options[] = {
        {"particles", "how many", .integer = &cloud.count, .least = 100, .most = 1e10},
        {"n", "grid nodes along a side", .integer = &cloud.n, .least = 2, .most = 1e5},
        {"steps", "time steps", .integer = &cloud.steps, .least = 1, .most = 1e9},
        {"seed", "for the random numbers", .integer = &cloud.seed, .least = 0, .most = UINT32_MAX},
        {"output", "write FILE.png and FILE.vtkhdf", .file = &output},
        {0}};
    parse_options(argc, argv, "Follows Brownian particles in a rotating flow.", NULL, options);
    expect_output(output, ".png");

    kw_context *context = kw_open(NULL);
    kw_array *density = kw_array_new(context, "density", KW_F64, kw_2d(cloud.n, cloud.n));
    release(context, &cloud);
    advance(context, &cloud);
    bool passed = mass_is_conserved(context, &cloud);
    for (int axis = 0; axis < 2; axis++)
        passed &= spread_is_right(&cloud, axis);
    save_png(output, density);
    save_vtk(output, &density, 1);
    kw_close(context);
    free(cloud.particles);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
