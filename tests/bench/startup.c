/* The time from setup to a first result, with cold and warm caches. Each start has a new context.
 */
#include "bench.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <time.h>

enum { KERNELS = 20, LENGTH = 1000, VARIATIONS = 200 };

typedef struct program {
    bool cold, as_sequence, disk_cache;
    kw_context *context;
    kw_array *y;
    float result[LENGTH];
} program;

/* A number that no earlier source held, so that no cache knows the source that it is written in. */
static double novelty(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const int64_t milliseconds = now.tv_sec % 8000 * 1000 + now.tv_nsec / 1000000;
    return (double)milliseconds + 1e6;
}

static kw_kernel *formula_kernel(kw_context *context, char *formula)
{
    kw_kernel *kernel = kw_kernel_new(context, "start");
    check(kw_kernel_formula(kernel, formula));
    free(formula);
    return kernel;
}

static void reopen(void *state)
{
    program *p = state;
    kw_close(p->context);
    setenv("KW_CACHE", p->disk_cache ? "on" : "off", 1);
    p->context = open_device();
    unsetenv("KW_CACHE");
    p->y = kw_array_new(p->context, "y", KW_F32, kw_halo(kw_1d(LENGTH), 1));
    kw_array_new(p->context, "x", KW_F32, kw_halo(kw_1d(LENGTH), 1));
}

/* Each kernel reads its predecessor's result at a shift, so no two fuse. */
static void start(void *state)
{
    program *p = state;
    const double ceiling = p->cold ? novelty() : 1e6;
    kw_sequence *sequence = p->as_sequence ? kw_sequence_new(p->context, "start") : NULL;
    for (int n = 0; n < KERNELS; n++) {
        const char *to = n % 2 ? "y" : "x", *from = n % 2 ? "x" : "y";
        kw_kernel *kernel =
            formula_kernel(p->context, format("%s = min(0.25*(%s[i-1] + %s[i+1]) + %d, %.1f)", to,
                                              from, from, n, ceiling));
        check(sequence ? kw_sequence_kernel(sequence, kernel) : kw_kernel_compute(kernel));
    }
    if (sequence)
        check(kw_sequence_run(sequence, 1));
    check(kw_array_read(p->y, p->result, sizeof p->result));
}

static void race_starts(const char *name, const char *against, program *ours, program *theirs)
{
    const contender sides[] = {{ours, .prepare = reopen, .run = start},
                               {theirs, .prepare = reopen, .run = start}};
    for (size_t n = 0; n < COUNT(sides) && !ours->cold; n++)
        time_once(&sides[n]);
    print_ratio(name, against, time_in_turn(&sides[0], &sides[1]));
    bool same = true;
    for (int i = 0; i < LENGTH; i++)
        same &= ours->result[i] == theirs->result[i];
    if (!same)
        print_disagreement(name, against);
    kw_close(ours->context);
    kw_close(theirs->context);
}

static void measure_second_start(const char *name)
{
    race_starts(name, "the driver's warm cache", &(program){.disk_cache = true}, &(program){0});
}

static void measure_first_start(const char *name)
{
    race_starts(name, "20 separate builds",
                &(program){.cold = true, .as_sequence = true, .disk_cache = true},
                &(program){.cold = true, .disk_cache = true});
}

/* Returns the seconds that the compute took, after its setup. */
static double compute_at_length(kw_context *context, kw_scalar *s, double ceiling, int n,
                                bool *right)
{
    const int64_t last = 37 * (int64_t)n, end = last + 1;
    kw_array *y = kw_array_new(context, "y", KW_F32, kw_1d(end));
    kw_kernel *kernel = formula_kernel(context, format("y = min(y + 2*s, %.1f)", ceiling));
    check(kw_kernel_setup(kernel));
    check(kw_scalar_set(s, n));
    float value = NAN;
    const double begin = omp_get_wtime();
    check(kw_kernel_compute(kernel));
    check(kw_array_read_box(y, &last, &end, &value, sizeof value));
    const double seconds = omp_get_wtime() - begin;
    *right &= value == (float)(2 * n);
    kw_kernel_free(kernel);
    kw_array_free(y);
    return seconds;
}

/* A driver can also compile at a launch, which no counter shows, but which takes 50 ms or more. */
static void measure_rebuilds(const char *name)
{
    kw_context *context = open_device();
    kw_scalar *s = kw_scalar_new(context, "s", KW_F32);
    const double ceiling = novelty();
    double slowest = 0;
    bool right = true;
    for (int n = 0; n < VARIATIONS; n++) {
        const double seconds = compute_at_length(context, s, ceiling, n, &right);
        slowest = n ? fmax(slowest, seconds) : 0;
    }
    print_value(name, "builds", (double)kw_context_count(context, KW_COUNT_BUILDS));
    print_value(name, "milliseconds of the slowest compute after the first", 1000 * slowest);
    if (!right)
        print_disagreement(name, "the exact value");
    kw_close(context);
}

const special_case startup_cases[] = {
    {"second-start", "20 kernels from the disk cache", measure_second_start},
    {"first-start", "20 new kernels in one sequence", measure_first_start},
    {"rebuilds", "200 lengths and scalar values through one formula", measure_rebuilds},
    {NULL}};
