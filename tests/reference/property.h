/* Runs a random program over many sizes and data, and compares it with what it should give: the
 * interpreter's result if the program is strict, else the library's at width 1, a kernel at a time.
 *
 * KW_TEST_SEED is the first seed, and KW_TEST_COUNT the number of programs in each case, which
 * KW_TEST_LONG multiplies by 10. With
 * KW_TEST_SHRINK set, a program that fails is cut down before it is printed. */
#ifndef REF_PROPERTY_H
#define REF_PROPERTY_H

#include "instance.h"

#include <check.h>

/* Adds `test` once for each seed, which it gets as _i. */
void ref_add_seeds(TCase *tests, const TTest *test, int usual_count);

/* Fails the test at the first difference. `size_count` sizes are tried; from 48 on, a 1-D program
 * gets every length up to 35. Returns the number of runs that had time tiles. */
int ref_check(kw_context *context, ref_program *program, ref_way way, int size_count);

/* Whether the values, and the reports of faults, are as expected. If not, the message says how. */
bool ref_agrees(const ref_state *expected, const ref_instance *got, char *message, size_t capacity);

void ref_print_run(const ref_program *program, ref_way way, const int64_t size[3],
                   const ref_run *run);

#endif
