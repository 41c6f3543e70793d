/* first_result PROGRAM SIZE: reads an array from the file "start", takes one step, and writes it to
 * "start.result". It prints the seconds from kw_open to the end of kw_close.
 *
 * It keeps to the API of release 1.0.0, so that it can be built against any release since. */
#include <kernweave.h>

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static kw_context *context;
static kw_sequence *step;
static int64_t size;
static int replays = 1;

static void require(bool success, const char *what)
{
    if (!success) {
        fprintf(stderr, "first_result: %s\n", what);
        exit(EXIT_FAILURE);
    }
}

static void check(kw_status status)
{
    require(status == KW_OK, kw_error());
}

/* Records a kernel in whose formula a, b and c are these arrays. */
static __attribute__((format(printf, 4, 5))) kw_kernel *
record(kw_array *a, kw_array *b, kw_array *c, const char *pattern, ...)
{
    char formula[2048];
    va_list arguments;
    va_start(arguments, pattern);
    vsnprintf(formula, sizeof formula, pattern, arguments);
    va_end(arguments);
    kw_kernel *kernel = kw_kernel_new(context, "stage");
    check(kw_kernel_bind(kernel, "a", a));
    check(kw_kernel_bind(kernel, "b", b));
    if (c)
        check(kw_kernel_bind(kernel, "c", c));
    check(kw_kernel_formula(kernel, formula));
    check(kw_sequence_kernel(step, kernel));
    return kernel;
}

/* One V(2,2) cycle for Poisson's equation, with red-black Gauss-Seidel. */
#define NEIGHBOURS "(a[i-1,j,k] + a[i+1,j,k] + a[i,j-1,k] + a[i,j+1,k] + a[i,j,k-1] + a[i,j,k+1])"

static void relax(kw_array *u, kw_array *f, int colour, bool strided)
{
    if (!strided)
        check(kw_kernel_independent(
            record(u, f, NULL, "if (((i + j + k) & 1) == %d) a = (b + " NEIGHBOURS ")/6", colour),
            true));
    for (int corner = 0; strided && corner < 8; corner++) {
        if (__builtin_parity((unsigned)corner) != colour)
            continue;
        kw_kernel *kernel = record(u, f, NULL, "a = (b + " NEIGHBOURS ")/6");
        for (int axis = 0; axis < 3; axis++) {
            check(
                kw_kernel_range(kernel, axis, corner >> axis & 1, kw_array_shape(u).extent[axis]));
            check(kw_kernel_stride(kernel, axis, 2));
        }
    }
}

static void smooth(kw_array *u, kw_array *f, bool strided)
{
    for (int sweep = 0; sweep < 4; sweep++)
        relax(u, f, sweep % 2, strided);
}

#define ROW(y, z) "(b[2*i," y "," z "] + 2*b[2*i+1," y "," z "] + b[2*i+2," y "," z "])"
#define PLANE(z) "(" ROW("2*j", z) " + 2*" ROW("2*j+1", z) " + " ROW("2*j+2", z) ")"
#define PAIR(y, z) "b[(i-1)>>1," y "," z "] + b[i>>1," y "," z "]"
#define SQUARE(z) PAIR("(j-1)>>1", z) " + " PAIR("j>>1", z)

static void cycle(kw_array *u, kw_array *f, bool strided)
{
    const kw_shape fine = kw_array_shape(u);
    const int64_t n = (fine.extent[0] - 1) / 2;
    smooth(u, f, strided);
    if (!n)
        return;
    const kw_shape coarse = kw_halo(kw_3d(n, n, n), 1);
    kw_array *residual = kw_array_temporary(context, NULL, KW_F64, fine);
    kw_array *error = kw_array_new(context, NULL, KW_F64, coarse);
    kw_array *source = kw_array_new(context, NULL, KW_F64, coarse);
    record(u, f, residual, "c = b + " NEIGHBOURS " - 6*a");
    record(source, residual, error,
           "a = (" PLANE("2*k") " + 2*" PLANE("2*k+1") " + " PLANE("2*k+2") ")/16; c = 0");
    cycle(error, source, strided);
    record(u, error, NULL, "a += (" SQUARE("(k-1)>>1") " + " SQUARE("k>>1") ")/8");
    smooth(u, f, strided);
}

static kw_array *multigrid(bool strided)
{
    const kw_shape shape = kw_halo(kw_3d(size, size, size), 1);
    kw_array *u = kw_array_new(context, NULL, KW_F64, shape);
    kw_array *f = kw_array_new(context, NULL, KW_F64, shape);
    kw_scalar_new(context, "norm", KW_F64);
    cycle(u, f, strided);
    record(u, f, NULL, "norm = sum((b + " NEIGHBOURS " - 6*a)**2)");
    return u;
}

static kw_array *masked(void)
{
    return multigrid(false);
}

static kw_array *strided(void)
{
    return multigrid(true);
}

static kw_array *plane(int halo, int components, bool temporary)
{
    return (temporary ? kw_array_temporary : kw_array_new)(
        context, NULL, KW_F32, kw_components(kw_halo(kw_2d(size, size), halo), components));
}

/* From `before` cells ahead of the interior to `after` cells past it, along one axis. */
static kw_kernel *widen(kw_kernel *kernel, int axis, int before, int after)
{
    check(kw_kernel_range(kernel, axis, -before, size + after));
    return kernel;
}

static void fill_halo(kw_array *array)
{
    for (kw_face face = KW_I_LOW; face <= KW_J_HIGH; face++)
        check(kw_sequence_kernel(
            step, kw_halo_kernel(array, face, face < KW_J_LOW ? KW_PERIODIC : KW_COPY, 1)));
}

/* Shallow water in a rotating channel, by Shu and Osher's three stages of 16 kernels each. */
static kw_array *runge_kutta(void)
{
    static const char *const shifts[] = {"[i+1,j]", "[i,j+1]"};
    static const double kept[] = {0, 0.75, 1.0 / 3};
    kw_array *stages[] = {plane(1, 3, false), plane(1, 3, false), plane(1, 3, false)};
    for (int stage = 0; stage < 3; stage++) {
        kw_array *q = stages[stage], *velocity = plane(1, 2, false), *rate = plane(1, 3, true);
        kw_array *fluxes[] = {plane(1, 3, true), plane(1, 3, true)};
        fill_halo(q);
        record(velocity, q, NULL, "a = {b.1, b.2}/b.0");
        fill_halo(velocity);
        for (int axis = 0; axis < 2; axis++) {
            const char *push = axis ? "{0, 0, 1}" : "{0, 1, 0}", *next = shifts[axis];
            widen(record(fluxes[axis], q, velocity,
                         "let L = b, R = b%s, u = c.%d, v = c%s.%d;"
                         "let speed = max(abs(u) + sqrt(L.0), abs(v) + sqrt(R.0));"
                         "a = 0.5*(L*u + R*v + 0.5*(L.0**2 + R.0**2)*%s - speed*(R - L))",
                         next, axis, next, axis, push),
                  axis, 1, 0);
        }
        record(rate, fluxes[0], fluxes[1], "a = b[i-1,j] - b + c[i,j-1] - c");
        record(rate, q, NULL, "a += 0.01*{0, b.2, -b.1}");
        record(rate, velocity, NULL,
               "let d = b[i-1,j] + b[i+1,j] + b[i,j-1] + b[i,j+1] - 4*b;"
               "a += 0.02*{0, d.0, d.1} - 0.003*hypot(b.0, b.1)*{0, b.0, b.1}");
        record(rate, q, NULL, "a = b + 0.1*a");
        if (stage < 2)
            record(stages[stage + 1], stages[0], rate, "a = %.9f*b + %.9f*c", kept[stage],
                   1 - kept[stage]);
        else
            record(stages[0], rate, NULL, "a = %.9f*a + %.9f*b", kept[stage], 1 - kept[stage]);
    }
    return stages[0];
}

static kw_array *heat(int recorded)
{
    kw_array *u = plane(1, 1, false), *v = plane(1, 1, false);
    kw_kernel *kernel =
        record(v, u, NULL, "a = b + 0.01*(b[i-1,j] + b[i+1,j] + b[i,j-1] + b[i,j+1] - 4*b)");
    check(kw_sequence_swap(step, u, v));
    for (int n = 1; n < recorded; n++) {
        check(kw_sequence_kernel(step, kernel));
        check(kw_sequence_swap(step, u, v));
    }
    replays = 100 / recorded;
    return u;
}

static kw_array *hundred(void)
{
    return heat(100);
}

static kw_array *once(void)
{
    return heat(1);
}

/* The step of tests/bench/pipelines.c, as kernels. */
#define CONSERVED(W)                                                                               \
    "{" W ".0, " W ".0*" W ".1, " W ".0*" W ".2, 2.5*" W ".3 + 0.5*" W ".0*(" W ".1**2 + " W       \
    ".2**2)}"

static kw_array *euler(void)
{
    static const char *const behind[] = {"[i-1,j]", "[i,j-1]"}, *const ahead[] = {"[i+1,j]",
                                                                                  "[i,j+1]"};
    kw_array *u = plane(2, 4, false), *w = plane(2, 4, true), *fluxes[2];
    widen(
        widen(record(w, u, NULL,
                     "let s = 1/b.0; a = {b.0, b.1*s, b.2*s, 0.4*(b.3 - 0.5*(b.1**2 + b.2**2)*s)}"),
              0, 2, 2),
        1, 2, 2);
    for (int axis = 0; axis < 2; axis++) {
        kw_array *slope = plane(2, 4, true);
        fluxes[axis] = plane(2, 4, true);
        widen(record(slope, w, NULL,
                     "let l = b - b%s, r = b%s - b; a = max(min(l, r), 0) + min(max(l, r), 0)",
                     behind[axis], ahead[axis]),
              axis, 1, 1);
        widen(
            record(
                fluxes[axis], w, slope,
                "let L = b + 0.5*c, R = (b - 0.5*c)%s, u = L.%d, v = R.%d, p = L.3 + R.3;"
                "let l = " CONSERVED("L") ", r = " CONSERVED(
                    "R") ";"
                         "let speed = max(abs(u) + sqrt(1.4*L.3/L.0), abs(v) + sqrt(1.4*R.3/R.0));"
                         "a = 0.5*(l*u + r*v + {0, %s, L.3*u + R.3*v} - speed*(r - l))",
                ahead[axis], axis + 1, axis + 1, axis ? "0, p" : "p, 0"),
            axis, 1, 0);
    }
    record(u, fluxes[0], fluxes[1], "a -= 0.1*(b - b[i-1,j] + c - c[i,j-1])");
    return u;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void *read_start(size_t *bytes)
{
    FILE *file = fopen("start", "r");
    require(file && !fseek(file, 0, SEEK_END), "cannot read the file 'start'");
    *bytes = (size_t)ftell(file);
    void *values = malloc(*bytes);
    rewind(file);
    require(values && fread(values, *bytes, 1, file) && !fclose(file),
            "cannot read the file 'start'");
    return values;
}

static void take_step(kw_array *(*make)(void), void *values, size_t bytes)
{
    context = kw_open(NULL);
    step = kw_sequence_new(context, "step");
    require(step, kw_error());
    kw_array *state = make();
    const kw_shape shape = kw_array_shape(state);
    int64_t begin[3], end[3];
    for (int axis = 0; axis < 3; axis++)
        begin[axis] = -shape.halo[axis], end[axis] = shape.extent[axis] + shape.halo[axis];
    check(kw_array_write_box(state, begin, end, values, bytes));
    check(kw_sequence_run(step, replays));
    check(kw_array_read_box(state, begin, end, values, bytes));
    kw_close(context);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        kw_array *(*make)(void);
    } programs[] = {{"masked", masked},   {"strided", strided}, {"runge-kutta", runge_kutta},
                    {"hundred", hundred}, {"once", once},       {"euler", euler}};
    kw_array *(*make)(void) = NULL;
    for (size_t n = 0; argc == 3 && n < sizeof programs / sizeof *programs; n++)
        make = strcmp(argv[1], programs[n].name) ? make : programs[n].make;
    require(make, "usage: first_result PROGRAM SIZE");
    size = strtoll(argv[2], NULL, 10);

    size_t bytes = 0;
    void *values = read_start(&bytes);
    const double begin = now();
    take_step(make, values, bytes);
    const double seconds = now() - begin;
    FILE *file = fopen("start.result", "w");
    require(file && fwrite(values, bytes, 1, file) && !fclose(file), "cannot write the result");
    free(values);
    printf("%.6f\n", seconds);
    return 0;
}
