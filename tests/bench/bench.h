/* Timing two contenders in alternation, and the rows of the table. See docs/benchmarks.md. */
#ifndef KW_BENCH_H
#define KW_BENCH_H

#include <kernweave.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

KW_BEGIN

typedef struct bench_options {
    int repeats;  /* 0: as many as fit the time allowed */
    int width;    /* forced on the library's kernels, or 0 */
    int64_t size; /* replaces every extent, or 0 */
    int warm;     /* tenths of a second */
    bool peers, opencl_peers, widths, verbose;
    bool cpu; /* the device is one */
    const char *chart;
} bench_options;

extern bench_options options;

/* One side of a comparison. Only `run` is timed. Without a state, `note` says why, or is empty
 * where the contender does not apply. */
typedef struct contender {
    void *state;
    void (*prepare)(void *state);            /* optional: before each run */
    void (*run)(void *state);                /* returns when the work is done */
    void (*read)(void *state, void *result); /* optional */
    void (*close)(void *state);
    char note[64];               /* which of its variants this is */
    double (*time)(void *state); /* in place of `run`, for a side that has its own clock */

    /* A limit of the machine does other work than the case: `amount` of `unit`, of which the case
     * needs `needed`. */
    double amount, needed;
    const char *unit;
} contender;

typedef struct medians {
    double ours, theirs; /* seconds */
    double ratio;        /* of theirs to ours, pair by pair, so that a drift in speed cancels */
} medians;

double time_once(const contender *side);
medians time_in_turn(const contender *ours, const contender *theirs);

/* Runs for as long as the options say, so that a sequence settles on its schedule. */
void warm_up(const contender *side);

/* The largest difference as a share of our largest value: NaN if that is 0, or for a NaN. */
double relative_error(kw_type type, const void *ours, const void *theirs, size_t bytes);

void print_heading(void);

/* The title is printed in the case's first row. */
void begin_case(const char *title);
void print_ratio(const char *name, const char *against, medians time);
void print_value(const char *name, const char *what, double value);
void print_note(const char *name, const char *against, const char *note);

/* Prints a row, and makes the program fail in the end. */
void print_disagreement(const char *name, const char *against);
int exit_status(void);

/* Draws the ratios so far, as SVG. */
void draw_chart(const char *path, const char *device);

/* These end the program when they fail. */
void require(bool success, const char *what);
void check(kw_status status);
void *allocate(size_t bytes);
kw_context *open_device(void);
char *format(const char *pattern, ...) __attribute__((format(printf, 1, 2)));

/* A case with its own way to measure. A table of them ends with a NULL name. */
typedef struct special_case {
    const char *name, *title;
    void (*measure)(const char *name);
} special_case;

extern const special_case merging_cases[], startup_cases[], scale_cases[], cold_cases[],
    axis_cases[];

KW_END

#endif
