/* What the examples share: options, progress, and pictures. Each of these ends the program with a
 * message when it fails. */
#ifndef EXAMPLES_HELPER_H
#define EXAMPLES_HELPER_H

#include <kernweave/io.h>
#include <stdio.h>

#define PI 3.14159265358979323846

/* One of the four pointers is set, and holds the default. A list ends with a zeroed entry. */
typedef struct example_option {
    const char *name, *help;
    int64_t *integer;
    double *real;
    const char **file;
    bool *flag;
    double least, most;
} example_option;

/* Also answers --help. If `operand` names one, it is required and returned. */
const char *parse_options(int argc, char **argv, const char *about, const char *operand,
                          const example_option *options);

_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Fails with kw_error(). */
void check(kw_status status);

void *allocate(size_t count, size_t size);

/* Shorthands. As with the calls that they make, a failure shows at the kernel's setup. */
kw_kernel *kernel_of(kw_context *context, const char *name, const char *formula);
kw_scalar *scalar_of(kw_context *context, const char *name, kw_type type, double value);
double value_of(kw_scalar *scalar);

double seconds(void);

/* Work per second. A driver may compile at a kernel's first launch, so the first lap counts only
 * until there is a second. */
typedef struct stopwatch {
    double start, work_before, speed;
    int64_t laps;
} stopwatch;

stopwatch start_stopwatch(void);
void lap(stopwatch *watch, double work_so_far);

/* A line on stderr, renewed now and then, until progress_end. */
void progress(const char *format, ...) __attribute__((format(printf, 1, 2)));
void progress_end(void);
void hide_progress(void);

/* Replays a sequence that is set up, with a progress line, and returns replays per second. */
double run_with_progress(kw_sequence *sequence, const char *label, int64_t times);

/* Prints a line, and returns whether the error is within the limit. NaN is not. */
bool within(const char *what, double error, double limit);

/* The same for the order at which errors fall on a grid `refinement` times as fine. */
bool second_order(double coarse_error, double fine_error, double refinement);

/* The file `prefix` + `suffix`. The path holds until the next of these calls. */
const char *output_path(const char *prefix, const char *suffix);
FILE *open_output(const char *prefix, const char *suffix, const char *mode);
void close_output(FILE *file);

/* Fails before a long run, not after it, if the file cannot be written. */
void expect_output(const char *prefix, const char *suffix);

/* These write PREFIX.png and PREFIX.vtkhdf. */
void save_png(const char *prefix, kw_array *array);
void save_vtk(const char *prefix, kw_array *const *arrays, int count);

#endif
