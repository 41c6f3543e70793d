#include "bench.h"

#include <math.h>
#include <omp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { FEWEST_REPEATS = 3, USUAL_REPEATS = 9, PAUSE_MICROSECONDS = 25000 };
static const double seconds_allowed = 1.5;

void require(bool success, const char *what)
{
    if (!success) {
        fprintf(stderr, "bench: %s\n", what);
        exit(EXIT_FAILURE);
    }
}

void check(kw_status status)
{
    require(status == KW_OK, kw_error());
}

void *allocate(size_t bytes)
{
    void *memory = calloc(1, bytes);
    require(memory, "out of memory");
    return memory;
}

kw_context *open_device(void)
{
    kw_context *context = kw_open(NULL);
    require(context, kw_error());
    return context;
}

char *format(const char *pattern, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, pattern);
    require(vasprintf(&text, pattern, arguments) >= 0, "out of memory");
    va_end(arguments);
    return text;
}

double time_once(const contender *side)
{
    if (side->prepare)
        side->prepare(side->state);
    /* OpenMP's threads spin for a while after a loop, on the cores that the other side needs. */
    usleep(PAUSE_MICROSECONDS);
    if (side->time)
        return side->time(side->state);
    const double start = omp_get_wtime();
    side->run(side->state);
    const double seconds = omp_get_wtime() - start;
    return side->unit ? seconds * side->needed / side->amount : seconds;
}

static int by_value(const void *a, const void *b)
{
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static double median(double *values, int count)
{
    qsort(values, (size_t)count, sizeof *values, by_value);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

medians time_in_turn(const contender *ours, const contender *theirs)
{
    const int most = options.repeats ? options.repeats : USUAL_REPEATS;
    const int fewest = options.repeats ? options.repeats : FEWEST_REPEATS;
    double *our_times = allocate(3 * sizeof(double) * (size_t)most);
    double *their_times = our_times + most, *ratios = their_times + most;
    const double deadline = omp_get_wtime() + seconds_allowed;
    int count = 0;
    for (; count < fewest || (count < most && omp_get_wtime() < deadline); count++) {
        our_times[count] = time_once(ours);
        their_times[count] = time_once(theirs);
        ratios[count] = their_times[count] / our_times[count];
    }
    const medians result = {median(our_times, count), median(their_times, count),
                            median(ratios, count)};
    free(our_times);
    return result;
}

void warm_up(const contender *side)
{
    for (double spent = 0; spent < 0.1 * options.warm;) {
        if (side->prepare)
            side->prepare(side->state);
        const double start = omp_get_wtime();
        side->run(side->state);
        spent += omp_get_wtime() - start;
    }
}

double relative_error(kw_type type, const void *ours, const void *theirs, size_t bytes)
{
    double largest = 0, error = 0;
    for (size_t n = 0, count = bytes / kw_type_size(type); n < count; n++) {
        const double a = type == KW_F32 ? ((const float *)ours)[n] : ((const double *)ours)[n];
        const double b = type == KW_F32 ? ((const float *)theirs)[n] : ((const double *)theirs)[n];
        if (isnan(a - b))
            return NAN;
        largest = fabs(a) > largest ? fabs(a) : largest;
        error = fabs(a - b) > error ? fabs(a - b) : error;
    }
    return largest > 0 ? error / largest : NAN;
}
