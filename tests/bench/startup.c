/* What new sizes and scalar values cost a formula that is built already. */
#include "bench.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <time.h>

enum { VARIATIONS = 200 };

/* Its source holds the time, so that no cache knows a kernel that calls it. */
static void define_ceiling(kw_context *context)
{
    char *source = format("float ceiling(void) { return %lld.0f; }", (long long)time(NULL));
    require(kw_function_new(context, "ceiling", KW_F32, NULL, 0, source), kw_error());
    free(source);
}

/* Returns the seconds that the compute took, after its setup. */
static double compute_at_length(kw_context *context, kw_scalar *s, int n, bool *right)
{
    const int64_t last = 37 * (int64_t)n, end = last + 1;
    kw_array *y = kw_array_new(context, "y", KW_F32, kw_1d(end));
    kw_kernel *kernel = kw_kernel_new(context, "add");
    kw_kernel_formula(kernel, "y = min(y + 2*s, ceiling())");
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
    define_ceiling(context);
    double slowest = 0;
    bool right = true;
    for (int n = 0; n < VARIATIONS; n++) {
        const double seconds = compute_at_length(context, s, n, &right);
        slowest = n ? fmax(slowest, seconds) : 0;
    }
    print_value(name, "builds", (double)kw_context_count(context, KW_COUNT_BUILDS));
    print_value(name, "milliseconds of the slowest compute after the first", 1000 * slowest);
    if (!right)
        print_disagreement(name, "the exact value");
    kw_close(context);
}

const special_case startup_cases[] = {
    {"rebuilds", "200 lengths and scalar values through one formula", measure_rebuilds}, {NULL}};
