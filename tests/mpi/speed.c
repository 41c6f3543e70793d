/* The speed of split sequences. On one rank, the same steps run in an ordinary sequence.
 *
 *     speed [heat] [euler] [by-hand] [latency]
 *
 * MPI's profiling interface counts the messages, and delays them as a network would: a message is
 * complete no sooner than the latency after it was posted, while the rank is free to compute. */
#include <kernweave/mpi.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HEAT_SIDE = 4096, HEAT_STEPS = 128, ROUNDS = 3 };

static const char heat[] = "u += 0.2f*laplacian(u);";

/* Rusanov's flux between MUSCL states. */
static const char euler[] =
    "let minmod(a, b) = max(min(a, b), 0) + min(max(a, b), 0);"
    "field p = 0.4f*(u.w - 0.5f*(u.y*u.y + u.z*u.z)/u.x);"
    "field w = {u.x, u.y/u.x, u.z/u.x, p};"
    "field sx = 0.5f*minmod(w - w[i-1,j], w[i+1,j] - w);"
    "field sy = 0.5f*minmod(w - w[i,j-1], w[i,j+1] - w);"
    "let state(a) = {a.x, a.x*a.y, a.x*a.z, 2.5f*a.w + 0.5f*a.x*(a.y*a.y + a.z*a.z)};"
    "let speed(a, v) = abs(v) + sqrt(1.4f*a.w/a.x);"
    "let fx(a) = a.y*state(a) + {0, a.w, 0, a.y*a.w};"
    "let fy(a) = a.z*state(a) + {0, 0, a.w, a.z*a.w};"
    "let across_x(l, r) = fx(l) + fx(r) - max(speed(l, l.y), speed(r, r.y))*(state(r) - state(l));"
    "let across_y(l, r) = fy(l) + fy(r) - max(speed(l, l.z), speed(r, r.z))*(state(r) - state(l));"
    "field f = across_x(w + sx, w[i+1,j] - sx[i+1,j]);"
    "field g = across_y(w + sy, w[i,j+1] - sy[i,j+1]);"
    "u -= 0.05f*(f - f[i-1,j] + g - g[i,j-1]);";

static kw_context *context;
static int rank, size;
static double latency, due;
static long messages, bytes_sent;

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    messages++;
    bytes_sent += count;
    due = MPI_Wtime() + latency;
    return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}

int MPI_Test(MPI_Request *request, int *flag, MPI_Status *status)
{
    const int code = PMPI_Test(request, flag, status);
    *flag = *flag && MPI_Wtime() >= due;
    return code;
}

static void check(kw_status status)
{
    if (!status)
        return;
    fprintf(stderr, "speed: %s\n", kw_error());
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

static void report(const char *name, double cells, double seconds, int64_t steps)
{
    if (rank == 0)
        printf(
            "%-22s %d rank(s): %8.1f Mcell/s; a rank sends %.3f messages and %.0f bytes a step\n",
            name, size, 1e-6 * cells * (double)steps / seconds, (double)messages / (double)steps,
            (double)bytes_sent / (double)steps);
}

static double best_time(kw_sequence *step, int64_t steps)
{
    double best = 1e9;
    for (int round = 0; round <= ROUNDS; round++) {
        messages = bytes_sent = 0;
        const double start = MPI_Wtime();
        check(kw_sequence_run(step, steps));
        best = MPI_Wtime() - start < best ? MPI_Wtime() - start : best;
    }
    return best;
}

static void measure(const char *name, kw_shape shape, const char *start, const char *formula,
                    int64_t steps, double delay)
{
    kw_mpi_grid *grid = kw_mpi_grid_new(context, MPI_COMM_WORLD, shape, NULL, NULL);
    kw_array *u = kw_array_new(context, "u", KW_F32, kw_mpi_shape(grid));
    kw_sequence *step = size > 1 ? kw_mpi_sequence_new(grid, name) : kw_sequence_new(context, name);
    check(kw_mpi_evaluate(grid, start));
    kw_sequence_formula(step, formula);
    const double cells = (double)shape.extent[0] * (double)shape.extent[1];
    report(name, cells, best_time(step, steps), steps);
    latency = delay;
    if (delay > 0)
        report("  100 us a message", cells, best_time(step, steps), steps);
    latency = 0;
    kw_sequence_free(step);
    kw_array_free(u);
    kw_mpi_grid_free(grid);
}

static void update_row(float *restrict to, const float *restrict from)
{
    enum { ROW = HEAT_SIDE + 2 };
    for (int i = 1; i <= HEAT_SIDE; i++)
        to[i] = from[i] +
                0.2F * (from[i - 1] + from[i + 1] + from[i - ROW] + from[i + ROW] - 4 * from[i]);
}

static void heat_by_hand(void)
{
    const size_t row = HEAT_SIDE + 2, rows = HEAT_SIDE / (size_t)size, cells = row * (rows + 2);
    float *both = malloc(2 * cells * sizeof *both);
    if (!both)
        return;
    for (size_t n = 0; n < 2 * cells; n++)
        both[n] = 1;
    const int below = rank ? rank - 1 : MPI_PROC_NULL;
    const int above = rank + 1 < size ? rank + 1 : MPI_PROC_NULL;
    double best = 1e9;
    for (int round = 0; round < ROUNDS; round++) {
        const double start = MPI_Wtime();
        for (size_t step = 0; step < HEAT_STEPS / 4; step++) {
            float *u = both + step % 2 * cells, *v = both + (1 - step % 2) * cells;
            MPI_Sendrecv(u + row, (int)row, MPI_FLOAT, below, 0, u + (rows + 1) * row, (int)row,
                         MPI_FLOAT, above, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            MPI_Sendrecv(u + rows * row, (int)row, MPI_FLOAT, above, 0, u, (int)row, MPI_FLOAT,
                         below, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            for (size_t j = 1; j <= rows; j++)
                update_row(v + j * row, u + j * row);
        }
        best = MPI_Wtime() - start < best ? MPI_Wtime() - start : best;
    }
    if (rank == 0)
        printf("%-22s %d rank(s): %8.1f Mcell/s\n", "heat in C and MPI", size,
               1e-6 * HEAT_SIDE * HEAT_SIDE * HEAT_STEPS / 4 / best);
    free(both);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    context = kw_mpi_open(MPI_COMM_WORLD, NULL);
    static const char warm[] = "u = 1 + uniform(1, 0)";
    static const char gas[] =
        "over (i = -2 to extent(u, 0) + 1, j = -2 to extent(u, 1) + 1) u = {1 + 0.1f*sin(0.1f*i), "
        "0.1f, 0.1f, 2.5f}";
    for (int n = 1; n < argc; n++) {
        if (!strcmp(argv[n], "heat"))
            measure("heat, 4096^2", kw_halo(kw_2d(HEAT_SIDE, HEAT_SIDE), 1), warm, heat, HEAT_STEPS,
                    0);
        else if (!strcmp(argv[n], "euler"))
            measure("Euler, 1024^2", kw_components(kw_halo(kw_2d(1024, 1024), 2), 4), gas, euler,
                    32, 0);
        else if (!strcmp(argv[n], "latency"))
            measure("heat, 512^2 a rank", kw_halo(kw_2d(512, 512 * (int64_t)size), 1), warm, heat,
                    2048, 100e-6);
        else
            heat_by_hand();
    }
    kw_close(context);
    return MPI_Finalize();
}
