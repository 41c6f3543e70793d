/* Flow in a square box under a sliding lid, by D2Q9 lattice Boltzmann.
 *
 * The equilibrium is the incompressible one, and populations are stored less their values at rest,
 * so a new array is still fluid and floats keep their digits. The even and odd parts of the
 * populations relax at two rates, which keeps the walls in place at any viscosity. */
#include "helper.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { Q = 9, MOST_ROUNDS = 1000 };

/* What hit a wall is turned round and put in the halo, where the next step looks for it. The side
 * walls, being at rest, take the corners. Populations 1 to 4 move east, north, west and south, and
 * 5 to 8 north-east, north-west, south-west and south-east. */
static const char walls[] =
    "let n = extent(f, 0);\n"
    "over (i = 0) {f[i-1,j].1, f[i-1,j-1].5, f[i-1,j+1].8} = {f.3, f.7, f.6};\n"
    "over (i = n - 1) {f[i+1,j].3, f[i+1,j-1].6, f[i+1,j+1].7} = {f.1, f.8, f.5};\n"
    "over (j = 0) f[i,j-1].2 = f.4;\n"
    "over (j = 0, i = 1 to n - 1) f[i-1,j-1].5 = f.7;\n"
    "over (j = 0, i = 0 to n - 2) f[i+1,j-1].6 = f.8;\n"
    "over (j = n - 1) f[i,j+1].4 = f.2;\n"
    "over (j = n - 1, i = 1 to n - 1) f[i-1,j+1].8 = f.6 + lid/6;\n"
    "over (j = n - 1, i = 0 to n - 2) f[i+1,j+1].7 = f.5 - lid/6;\n";

static const char collision[] =
    "let p = {f.0, f[i-1,j].1, f[i,j-1].2, f[i+1,j].3, f[i,j+1].4,\n"
    "         f[i-1,j-1].5, f[i+1,j-1].6, f[i+1,j+1].7, f[i-1,j+1].8};\n"
    "let rho = p.0 + p.1 + p.2 + p.3 + p.4 + p.5 + p.6 + p.7 + p.8;\n"
    "let ux = p.1 - p.3 + p.5 - p.6 - p.7 + p.8;\n"
    "let uy = p.2 - p.4 + p.5 + p.6 - p.7 - p.8;\n"
    "let cu = {0, ux, uy, -ux, -uy, ux + uy, uy - ux, -ux - uy, ux - uy};\n"
    "let w = {4/9, 1/9, 1/9, 1/9, 1/9, 1/36, 1/36, 1/36, 1/36};\n"
    "let back = {p.0, p.3, p.4, p.1, p.2, p.7, p.8, p.5, p.6};\n"
    "next = p + even*(w*(rho - 1.5*(ux*ux + uy*uy) + 4.5*cu*cu) - (p + back)/2)\n"
    "         + odd*(3*w*cu - (p - back)/2);\n";

static const char measurement[] =
    "let now = {f.1 - f.3 + f.5 - f.6 - f.7 + f.8, f.2 - f.4 + f.5 + f.6 - f.7 - f.8}/lid;\n"
    "change = maximum(norm(now - velocity));\n"
    "velocity = now;\n";

/* u along the vertical centre line, from Table I of Ghia, Ghia and Shin, J. Comput. Phys. 48. */
static const double ghia_reynolds[] = {100, 400, 1000};
static const struct {
    double y, u[3];
} ghia[] = {{0.0547, {-0.03717, -0.08186, -0.18109}}, {0.0625, {-0.04192, -0.09266, -0.20196}},
            {0.0703, {-0.04775, -0.10338, -0.22220}}, {0.1016, {-0.06434, -0.14612, -0.29730}},
            {0.1719, {-0.10150, -0.24299, -0.38289}}, {0.2813, {-0.15662, -0.32726, -0.27805}},
            {0.4531, {-0.21090, -0.17119, -0.10648}}, {0.5000, {-0.20581, -0.11477, -0.06080}},
            {0.6172, {-0.13641, 0.02135, 0.05702}},   {0.7344, {0.00332, 0.16256, 0.18719}},
            {0.8516, {0.23151, 0.29093, 0.33304}},    {0.9531, {0.68717, 0.55892, 0.46604}},
            {0.9609, {0.73722, 0.61756, 0.51117}},    {0.9688, {0.78871, 0.68439, 0.57492}},
            {0.9766, {0.84123, 0.75837, 0.65928}}};

typedef struct cavity {
    int64_t n;
    double reynolds, lid_speed;
    kw_array *f, *velocity;
    kw_scalar *change;
    kw_sequence *step;
    kw_kernel *measure;
} cavity;

typedef struct profile_point {
    double y, u;
} profile_point;

static void set_up(kw_context *context, cavity *box)
{
    /* In cells and steps: slow enough to be incompressible, and to keep `even` at 1 or more. */
    box->lid_speed = fmin(0.1, box->reynolds / (6 * (double)box->n));
    const double viscosity = box->lid_speed * (double)box->n / box->reynolds;
    scalar_of(context, "even", KW_F32, 1 / (3 * viscosity + 0.5));
    scalar_of(context, "odd", KW_F32, 1 / (1 / (16 * viscosity) + 0.5));
    scalar_of(context, "lid", KW_F32, box->lid_speed);
    box->change = kw_scalar_new(context, "change", KW_F32);

    const kw_shape grid = kw_2d(box->n, box->n), lattice = kw_components(kw_halo(grid, 1), Q);
    box->f = kw_array_new(context, "f", KW_F32, lattice);
    kw_array *next = kw_array_new(context, "next", KW_F32, lattice);
    box->velocity = kw_array_new(context, "velocity", KW_F32, kw_components(grid, 2));
    box->measure = kernel_of(context, "measure", measurement);

    box->step = kw_sequence_new(context, "step");
    check(kw_sequence_formula(box->step, walls));
    check(kw_sequence_kernel(box->step, kernel_of(context, "collide", collision)));
    check(kw_sequence_swap(box->step, box->f, next));
    check(kw_sequence_setup(box->step));
    check(kw_kernel_setup(box->measure));
}

/* A round lasts while the lid moves by one side, or viscosity acts across the box if that is
 * sooner. Its steps are even in number, since a lattice can keep a small flicker of period two. */
static bool run_until_steady(const cavity *box)
{
    const double steady = 2e-5, n = (double)box->n;
    const int64_t round = 2 * (int64_t)ceil(fmin(1, box->reynolds / 10) * n / box->lid_speed / 2);
    stopwatch watch = start_stopwatch();
    int64_t steps = 0;
    double change = 1;
    while (change > steady && change < 10 && steps < MOST_ROUNDS * round) {
        progress("step %" PRId64 ": change %.1e, steady at %.0e", steps, change, steady);
        check(kw_sequence_run(box->step, round));
        check(kw_kernel_compute(box->measure));
        change = value_of(box->change);
        steps += round;
        lap(&watch, n * n * (double)steps);
    }
    progress_end();
    if (!(change < 10))
        fail("the flow blew up: Re = %g needs a larger --n", box->reynolds);
    printf("Re = %g, %" PRId64 " x %" PRId64 " cells, %" PRId64 " steps, %.0f Mcell/s\n",
           box->reynolds, box->n, box->n, steps, 1e-6 * watch.speed);
    return within("change in the last round", change, steady);
}

/* n + 2 points: the bottom wall, the cells' centres, and the lid. */
static profile_point *centre_line(const cavity *box)
{
    const int64_t n = box->n;
    profile_point *line = allocate((size_t)n + 2, sizeof *line);
    int64_t stride[4];
    const float *u = kw_array_map(box->velocity, stride);
    if (!u)
        fail("%s", kw_error());
    for (int64_t j = 0; j < n; j++, u += stride[1])
        line[j + 1] =
            (profile_point){((double)j + 0.5) / (double)n, (u[(n - 1) / 2] + u[n / 2]) / 2};
    line[n + 1] = (profile_point){1, 1};
    check(kw_array_unmap(box->velocity));
    return line;
}

static void write_profile(const char *path, const profile_point *line, int64_t count)
{
    FILE *file = open_output(path, "", "w");
    for (int64_t n = 0; n < count; n++)
        fprintf(file, "%.6f,%.6f\n", line[n].y, line[n].u);
    close_output(file);
    printf("wrote %s\n", path);
}

static double interpolate(const profile_point *line, double y)
{
    while (line[1].y < y)
        line++;
    return line[0].u + (line[1].u - line[0].u) * (y - line[0].y) / (line[1].y - line[0].y);
}

static bool agrees_with_ghia(double reynolds, const profile_point *line)
{
    for (size_t column = 0; column < sizeof ghia_reynolds / sizeof *ghia_reynolds; column++) {
        if (reynolds != ghia_reynolds[column])
            continue;
        double error = 0;
        for (size_t row = 0; row < sizeof ghia / sizeof *ghia; row++)
            error = fmax(error, fabs(interpolate(line, ghia[row].y) - ghia[row].u[column]));
        return within("error against Ghia's table", error, 0.015);
    }
    puts("no reference: Ghia's table is here for Re = 100, 400 and 1000");
    return true;
}

int main(int argc, char **argv)
{
    cavity box = {.n = 128, .reynolds = 100};
    const char *output = argv[0], *profile = NULL;
    const example_option options[] = {
        {"re", "Reynolds number", .real = &box.reynolds, .least = 0.001, .most = 1e5},
        {"n", "cells along a side", .integer = &box.n, .least = 4, .most = 1e5},
        {"profile", "write y,u rows for the vertical centre line", .file = &profile},
        {"output", "write FILE.png and FILE.vtkhdf", .file = &output},
        {0}};
    parse_options(argc, argv, "Runs the lid-driven cavity to a steady state.", NULL, options);
    expect_output(output, ".png");
    if (profile)
        expect_output(profile, "");

    kw_context *context = kw_open(NULL);
    set_up(context, &box);
    bool passed = run_until_steady(&box);
    profile_point *line = centre_line(&box);
    passed &= agrees_with_ghia(box.reynolds, line);
    if (profile)
        write_profile(profile, line, box.n + 2);
    save_png(output, box.velocity);
    save_vtk(output, &box.velocity, 1);
    free(line);
    kw_close(context);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
