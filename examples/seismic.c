/* A seismic shot: sound from a point source under a free surface, recorded by a line of receivers.
 *
 * The square has side 1, sound has speed 1, and j is the depth. A rim along the other three sides
 * absorbs the wave, so the traces are those of a half plane, which are known exactly. */
#include "helper.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { RECEIVERS = 512, STEPS_PER_SAMPLE = 4, NODES = 400 };

static const double duration = 1.2, courant = 0.4, frequency = 12, source_x = 0.42, source_z = 0.25;
static const double first_receiver = 0.25, last_receiver = 0.75, receiver_z = 0.12;

/* The damping grows from nothing to the edge, over the outer quarter of the square. */
static const char start[] = "let into_rim(x) = max(0, 4*x - 3);\n"
                            "let x = i*dx, z = j*dx;\n"
                            "d = damping*courant*dx/2*(into_rim(x)**2 + into_rim(1 - x)**2 +\n"
                            "                          into_rim(z)**2);\n";

/* u is the pressure now, and v the one before, which becomes the next. A sample of the traces keeps
 * the last of its four steps, and the first sample is at the top of the picture. */
static const char step[] =
    "halo(u, j_low, mirror_node, -1);\n"
    "v = (2*u - (1 - d)*v + courant**2*laplacian(u, 8))/(1 + d);\n"
    "deposit(v, courant**2*wavelet[n], source_x/dx, source_z/dx);\n"
    "traces[i, extent(traces, 1) - 1 - (n >> 2)] = interpolate(u, receiver_x/dx, receiver_z/dx);\n"
    "n++;\n"
    "swap(u, v);\n";

static double ricker(double t)
{
    const double square = pow(PI * (frequency * t - 1.2), 2);
    return (1 - 2 * square) * exp(-square);
}

static double receiver_x(int64_t receiver)
{
    return first_receiver + (last_receiver - first_receiver) * (double)receiver / (RECEIVERS - 1);
}

/* The wavelet, convolved with the plane's Green's function 1/(2 pi sqrt(s^2 - r^2)). Putting
 * s = r cosh(a) removes its pole. */
static double wave_in_a_plane(double r, double t)
{
    const double width = t > r ? acosh(t / r) / NODES : 0;
    double sum = 0;
    for (int node = 0; node < NODES; node++)
        sum += ricker(t - r * cosh((node + 0.5) * width));
    return sum * width / (2 * PI);
}

/* The surface acts as an opposite source at the mirror image. */
static double exact(double x, double t)
{
    return wave_in_a_plane(hypot(x - source_x, receiver_z - source_z), t) -
           wave_in_a_plane(hypot(x - source_x, receiver_z + source_z), t);
}

/* The largest error of eight receivers, as a share of the largest pressure. */
static double error_of(kw_array *traces, double dt)
{
    const int64_t samples = kw_array_shape(traces).extent[1];
    float *values = allocate(RECEIVERS * (size_t)samples, sizeof *values);
    check(kw_array_read(traces, values, RECEIVERS * (size_t)samples * sizeof *values));
    double error = 0, largest = 0;
    for (int64_t n = 0; n < samples; n++)
        for (int64_t i = 0; i < RECEIVERS; i += (RECEIVERS - 1) / 7) {
            const double wanted =
                exact(receiver_x(i), (double)(STEPS_PER_SAMPLE * (n + 1) - 1) * dt);
            const double miss = fabs(values[(samples - 1 - n) * RECEIVERS + i] - wanted);
            error = miss > error || isnan(miss) ? miss : error;
            largest = fmax(largest, fabs(wanted));
        }
    free(values);
    return error / largest;
}

static void write_survey(kw_context *context, int64_t steps, double dt)
{
    double *wavelet = allocate((size_t)steps, sizeof *wavelet), places[RECEIVERS];
    for (int64_t n = 0; n < steps; n++)
        wavelet[n] = ricker((double)n * dt);
    for (int64_t i = 0; i < RECEIVERS; i++)
        places[i] = receiver_x(i);
    check(kw_array_write(kw_array_new(context, "wavelet", KW_F64, kw_1d(steps)), wavelet,
                         (size_t)steps * sizeof *wavelet));
    check(kw_array_write(kw_array_new(context, "receiver_x", KW_F64, kw_1d(RECEIVERS)), places,
                         sizeof places));
    free(wavelet);
    scalar_of(context, "receiver_z", KW_F64, receiver_z);
    scalar_of(context, "source_x", KW_F64, source_x);
    scalar_of(context, "source_z", KW_F64, source_z);
}

int main(int argc, char **argv)
{
    int64_t n = 768;
    double damping = 45;
    const char *output = argv[0];
    const example_option options[] = {
        {"n", "points along a side", .integer = &n, .least = 32, .most = 1e5},
        {"damping", "its rate at the edge of the rim", .real = &damping, .least = 0, .most = 1e4},
        {"output", "write the traces to FILE.png and FILE.vtkhdf", .file = &output},
        {0}};
    parse_options(argc, argv, "Records a seismic shot, and checks it against the exact traces.",
                  NULL, options);
    expect_output(output, ".png");

    const double dx = 1 / (double)(n - 1), dt = courant * dx;
    const int64_t samples = llround(duration / dt / STEPS_PER_SAMPLE);
    const int64_t steps = STEPS_PER_SAMPLE * samples;
    kw_context *context = kw_open(NULL);
    /* Ahead of the wave, the pressure is so small that a CPU would compute it slowly. */
    check(kw_context_flush_denormals(context, true));
    kw_array_new(context, "u", KW_F32, kw_halo(kw_2d(n, n), 4));
    kw_array_new(context, "v", KW_F32, kw_halo(kw_2d(n, n), 4));
    kw_array_new(context, "d", KW_F32, kw_2d(n, n));
    kw_array *traces = kw_array_new(context, "traces", KW_F32, kw_2d(RECEIVERS, samples));
    kw_scalar_new(context, "n", KW_I32);
    scalar_of(context, "dx", KW_F64, dx);
    scalar_of(context, "courant", KW_F32, courant);
    scalar_of(context, "damping", KW_F32, damping);
    write_survey(context, steps, dt);
    check(kw_evaluate(context, start));

    kw_sequence *shot = kw_sequence_new(context, "shot");
    kw_sequence_formula(shot, step);
    check(kw_sequence_setup(shot));
    const double speed = (double)(n * n) * run_with_progress(shot, "shot", steps);
    printf("%" PRId64 " x %" PRId64 " points, %" PRId64 " steps, %.1f Mcell/s\n", n, n, steps,
           1e-6 * speed);
    const bool passed = within("error in the traces", error_of(traces, dt), 0.03);
    save_png(output, traces);
    save_vtk(output, &traces, 1);
    kw_close(context);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
