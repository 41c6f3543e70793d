/* Arrays with known contents, and exact checks of results, for the suites of the core. All work on
 * `ctx`. Values pass through doubles, and a NaN matches any NaN. */
#ifndef KW_TEST_EXPECT_H
#define KW_TEST_EXPECT_H

#include "reference/dice.h"
#include "support.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* What a blank array of integers holds. One of floats holds NaN. */
enum { UNSET = 77 };

/* A case whose `ctx` describes a CPU, and builds nothing. */
TCase *target_case(Suite *suite, const char *name);

/* A device case with the tags that choose it for further runs. */
TCase *tagged_case(Suite *suite, const char *name, const char *tags);

bool has_cpu_schedule(void);
int64_t counted(kw_counter counter);

/* These set the halo too. A ramp holds i + 100 j + 10000 k + 1000000 c. */
kw_array *zeros(const char *name, kw_type type, kw_shape shape);
kw_array *filled(const char *name, kw_type type, kw_shape shape, double value);
kw_array *blank(const char *name, kw_type type, kw_shape shape);
kw_array *ramp(const char *name, kw_type type, kw_shape shape);

/* Whole numbers from 0 to 99, in no pattern that a stencil could cancel. */
kw_array *noise(const char *name, kw_type type, kw_shape shape);

/* Zeroed arrays of floats, one for each letter. */
void letter_arrays(const char *letters, kw_shape shape);

#define LIST(type, ...) (const type[]){__VA_ARGS__}, COUNT_OF(((const type[]){__VA_ARGS__}))
#define ARRAY_OF(name, type, ...) array_of(name, type, LIST(double, __VA_ARGS__))
kw_array *array_of(const char *name, kw_type type, const double *values, int count);

kw_scalar *scalar_of(const char *name, kw_type type, double value);
double value_of(kw_scalar *scalar);

kw_kernel *named_kernel(const char *name, const char *formula);

/* Its members are named member0, member1 and so on. */
typedef const char *formula_text;
#define MERGER_OF(...) merger_of(LIST(formula_text, __VA_ARGS__))
kw_merger *merger_of(const formula_text *formulas, int count);

/* Computes and waits: the status of the first of the two that fails. */
kw_status run_kernel(kw_kernel *kernel);

#define RUN(formula) ASSERT_OK(run_kernel(formula_kernel(formula)))
#define ASSERT_ACCEPTED(formula) ASSERT_OK(kw_kernel_setup(formula_kernel(formula)))
#define ASSERT_REFUSED(formula, status, words)                                                     \
    ASSERT_FAILS(kw_kernel_setup(formula_kernel(formula)), status, words)
#define ASSERT_NULL(call, words)                                                                   \
    do {                                                                                           \
        ck_assert_msg(!(call), "%s is not NULL", #call);                                           \
        ASSERT_ERROR_HAS(words);                                                                   \
    } while (0)

kw_sequence *formula_sequence(const char *formula);

/* Runs a sequence, and then again from the same values with no tiles, rings or shared launches.
 * Every named array and scalar must end with the same bits. Returns the first run's launches. */
int64_t expect_plain_results(kw_sequence *sequence, int64_t times);

#define ASSERT_HAS(text, words) expect_words(text, words, true, __LINE__)
#define ASSERT_LACKS(text, words) expect_words(text, words, false, __LINE__)
void expect_words(const char *text, const char *words, bool present, int line);

/* A walk over a copy of an array's cells, in the order of host data. */
typedef struct cell_walk {
    int line;
    kw_type type;
    int64_t begin[4], end[4], at[4];
    int64_t place, count;
    void *cells;
} cell_walk;

cell_walk walk_cells(kw_array *array, bool halo, int line);
bool next_cell(cell_walk *walk);
void expect_cell(const cell_walk *walk, double expected);
void expect_cells(cell_walk walk, const double *expected, int count);

#define ASSERT_CELLS(array, ...)                                                                   \
    expect_cells(walk_cells(array, false, __LINE__), LIST(double, __VA_ARGS__))
#define ASSERT_PADDED(array, ...)                                                                  \
    expect_cells(walk_cells(array, true, __LINE__), LIST(double, __VA_ARGS__))

/* `expected` is a C expression in the cell's i, j, k and component c. */
#define ASSERT_EACH(array, expected) ASSERT_WALK(array, false, expected)
#define ASSERT_EACH_PADDED(array, expected) ASSERT_WALK(array, true, expected)
#define ASSERT_WALK(array, halo, expected)                                                         \
    for (cell_walk walk_ = walk_cells(array, halo, __LINE__); next_cell(&walk_);) {                \
        const int i = (int)walk_.at[0], j = (int)walk_.at[1];                                      \
        const int k = (int)walk_.at[2], c = (int)walk_.at[3];                                      \
        (void)i, (void)j, (void)k, (void)c;                                                        \
        expect_cell(&walk_, (double)(expected));                                                   \
    }

/* The same bits, or two NaNs. */
bool same_real(double a, double b);

#define ASSERT_VALUE(scalar, expected)                                                             \
    do {                                                                                           \
        const double value_ = value_of(scalar);                                                    \
        ck_assert_msg(same_real(value_, (double)(expected)), "%s is %.17g, not %s", #scalar,       \
                      value_, #expected);                                                          \
    } while (0)

/* Expressions and their values as doubles, checked at each of a few points in one kernel. */
typedef struct known_value {
    const char *expression;
    double value;
} known_value;

void expect_values(kw_kernel *kernel, const known_value *values, int count);

#endif
