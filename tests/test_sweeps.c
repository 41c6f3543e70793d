/* Axes that run in order. The results are compared with plain loops, or with closed forms. */
#include "expect.h"

enum { NI = 37, NJ = 21, NK = 19 };

static kw_kernel *swept(const char *formula, int axis, int direction)
{
    kw_kernel *kernel = formula_kernel(formula);
    kw_kernel_sweep(kernel, axis, direction);
    return kernel;
}

START_TEST(each_axis_runs_up_and_down)
{
    kw_array *arrays[6];
    for (int n = 0; n < 6; n++)
        arrays[n] = filled((char[]){(char)('a' + n), 0}, KW_I32, kw_halo(kw_3d(NI, NJ, NK), 1), 1);
    /* Each adds the new value behind it and the old one ahead. */
    ASSERT_OK(kw_evaluate(ctx, "over (i up) a = a[i-1,j,k] + j*a[i+1,j,k];"
                               "over (i down) b = b[i+1,j,k] + k*b[i-1,j,k];"
                               "over (j up) c = c[i,j-1,k] + i*c[i,j+1,k];"
                               "over (j down) d = d[i,j+1,k] + k*d[i,j-1,k];"
                               "over (k up) e = e[i,j,k-1] + i*e[i,j,k+1];"
                               "over (k down) f = f[i,j,k+1] + j*f[i,j,k-1];"));
    ASSERT_EACH(arrays[0], 1 + j * (i + 1));
    ASSERT_EACH(arrays[1], 1 + k * (NI - i));
    ASSERT_EACH(arrays[2], 1 + i * (j + 1));
    ASSERT_EACH(arrays[3], 1 + k * (NJ - j));
    ASSERT_EACH(arrays[4], 1 + i * (k + 1));
    ASSERT_EACH(arrays[5], 1 + j * (NK - k));
}
END_TEST

static double line_value(int along, int across)
{
    return (along * 7 + across * 3) % 11 - 5;
}

START_TEST(tridiagonal_systems_are_solved_along_both_axes)
{
    const kw_shape grid = kw_halo(kw_2d(301, 203), 1);
    zeros("want", KW_F64, grid);
    kw_array_temporary(ctx, "c", KW_F64, grid);
    kw_array *x = zeros("x", KW_F64, grid), *y = zeros("y", KW_F64, grid);
    kw_sequence *solve = kw_sequence_new(ctx, "solve");
    kw_sequence_formula(
        solve, "want = (7*i + 3*j) % 11 - 5;"
               "x = 4*want - want[i-1,j] - want[i+1,j]; y = 4*want - want[i,j-1] - want[i,j+1];"
               "over (i up) { let w = 1/(4 + c[i-1,j]); c = -w; x = (x + x[i-1,j])*w; }"
               "over (i down) x -= c*x[i+1,j];"
               "over (j up) { let w = 1/(4 + c[i,j-1]); c = -w; y = (y + y[i,j-1])*w; }"
               "over (j down) y -= c*y[i,j+1];"
               "x = rint(1e12*x)/1e12 + 0; y = rint(1e12*y)/1e12 + 0;");
    ASSERT_OK(kw_sequence_run(solve, 2));
    ASSERT_EACH(x, line_value(i, j));
    ASSERT_EACH(y, line_value(i, j));
}
END_TEST

START_TEST(large_sweeps_along_the_same_lines_form_a_chain)
{
    enum { WIDE = 1203, TALL = 1101 };
    const kw_shape grid = kw_halo(kw_2d(WIDE, TALL), 1);
    kw_array *x = zeros("x", KW_F64, grid), *y = zeros("y", KW_F64, grid);
    kw_array *z = zeros("z", KW_F64, grid);
    kw_sequence *step = kw_sequence_new(ctx, NULL);
    /* The last reads the lines beside its own, and so has to wait for all of them. */
    kw_sequence_formula(step, "over (i up) x = x[i-1,j] + j/2.0*2;"
                              "over (i = -1 to 1201 down) x = x[i+1,j]/1.0 + (x > 0);"
                              "over (j up) y = y[i,j-1] + x/2*2;"
                              "over (j down) y = max(y, y[i,j+1]/2*2);"
                              "over (j up) z = z[i,j-1] + y[i+1,j]/2*2;");
    ASSERT_OK(kw_sequence_run(step, 1));
    const char *plan = kw_sequence_explain(step);
    ck_assert_msg(!has_cpu_schedule() || strstr(plan, "5 kernels in 3 launches"), "%s", plan);
    const double rows = TALL - 1;
#define COLUMN_SUM(i) ((i) < WIDE ? WIDE * rows * (rows + 1) / 2 + (WIDE - 1 - (i)) * rows : 0)
    ASSERT_EACH(x, j ? WIDE * j + WIDE - 1 - i : 0);
    ASSERT_EACH(y, COLUMN_SUM(i));
    ASSERT_EACH(z, (j + 1) * COLUMN_SUM(i + 1));
}
END_TEST

START_TEST(sweeps_take_ranges_strides_colours_and_each_other)
{
    static int64_t want[NJ + 2][NI + 2];
    const kw_shape grid = kw_halo(kw_2d(NI, NJ), 1);
    kw_array *both = filled("both", KW_I64, grid, 1), *zebra = filled("zebra", KW_I32, grid, 1);
    kw_array *line = filled("line", KW_I32, kw_1d(10), 1), *last = blank("last", KW_I32, kw_1d(NI));
    kw_array *ahead = blank("ahead", KW_I32, kw_1d(4));
    kw_array_temporary(ctx, "t", KW_I32, kw_1d(4));
    ASSERT_OK(kw_evaluate(
        ctx, "over (i down, j up) both = (both[i+1,j] + 2*both[i,j-1] + both[i-1,j+1]) % 1000;"
             "over (j up) if (i % 2 == 0) zebra = zebra[i,j-1] + zebra[i-1,j] + zebra[i+1,j];"
             "over (i = 1 to 7 by 2 down) line = 2*line[i+2];"
             "over (j down) last[i] = zebra + j;"
             "t = 5; over (i = 0 to 2 up) { t = 9; ahead = t[i+1]; }"));
    for (int j = 0; j < NJ + 2; j++)
        for (int i = NI + 1; i >= 0; i--)
            want[j][i] =
                i % (NI + 1) && j % (NJ + 1) ? (want[j][i + 1] + 2 * want[j - 1][i] + 1) % 1000 : 1;
    ASSERT_EACH(both, want[j + 1][i + 1]);
    ASSERT_EACH(zebra, i % 2 ? 1 : 3 + 2 * j);
    ASSERT_CELLS(line, 1, 16, 1, 8, 1, 4, 1, 2, 1, 1);
    ASSERT_EACH(last, i % 2 ? 1 : 3);
    ASSERT_CELLS(ahead, 5, 5, 5, UNSET);
}
END_TEST

START_TEST(a_kernel_follows_a_new_range_and_direction)
{
    kw_array *u = filled("u", KW_I32, kw_halo(kw_1d(5), 1), 1);
    kw_kernel *kernel = swept("u += u[i-1]", 0, 1);
    ASSERT_OK(kw_kernel_range(kernel, 0, 0, 5));
    ASSERT_OK(run_kernel(kernel));
    ASSERT_CELLS(u, 2, 3, 4, 5, 6);
    ASSERT_OK(kw_kernel_range(kernel, 0, 3, 5));
    ASSERT_OK(run_kernel(kernel));
    ASSERT_CELLS(u, 2, 3, 4, 9, 15);
    ASSERT_OK(kw_kernel_sweep(kernel, 0, -1));
    ASSERT_OK(run_kernel(kernel));
    ASSERT_CELLS(u, 2, 3, 4, 13, 24);
    ASSERT_OK(kw_kernel_sweep(kernel, 0, 0));
    ASSERT_FAILS(kw_kernel_setup(kernel), KW_ERROR_HAZARD, "kw_kernel_sweep(kernel, 0, 1)");
}
END_TEST

static void make_objects(void)
{
    letter_arrays("uv", kw_halo(kw_2d(2000, 2000), 1));
    zeros("r", KW_F32, kw_1d(2000));
    scalar_of("s", KW_F64, 0);
}

START_TEST(hazards_are_judged_across_the_other_axes)
{
    make_objects();
    ASSERT_REFUSED("u += u[i,j-1]", KW_ERROR_HAZARD,
                   "kw_kernel_sweep(kernel, 1, 1), or over (j up)");
    ASSERT_REFUSED("u += u[i+1,j]", KW_ERROR_HAZARD, "(kernel, 0, -1), or over (i down)");
    ASSERT_OK(kw_kernel_setup(swept("u += u[i,j-1]", 1, 1)));
    ASSERT_OK(kw_kernel_setup(swept("r[j] += u", 0, 1)));
    ASSERT_OK(kw_kernel_setup(swept("r[i] += u", 1, 1)));
    ASSERT_FAILS(kw_kernel_setup(swept("u += u[i,j-1]", 0, 1)), KW_ERROR_HAZARD, "over (j up)");
    ASSERT_FAILS(kw_kernel_setup(swept("u = u[i-1,j-1]", 1, 1)), KW_ERROR_HAZARD, "writes a cell");
    ASSERT_FAILS(kw_kernel_setup(swept("u = u[j,i]", 1, 1)), KW_ERROR_HAZARD, "writes a cell");
    ASSERT_FAILS(kw_kernel_setup(swept("r[j] += u", 1, 1)), KW_ERROR_HAZARD, "the same cell");
    kw_sequence *step = kw_sequence_new(ctx, NULL);
    kw_sequence_formula(step, "over (j up) u = u[i-1,j-1]");
    ASSERT_FAILS(kw_sequence_setup(step), KW_ERROR_HAZARD, "writes a cell");
}
END_TEST

START_TEST(what_cannot_be_swept_is_refused)
{
    make_objects();
    ASSERT_FAILS(kw_kernel_setup(swept("u = 1", 3, 1)), KW_ERROR_ARGUMENT, "no axis 3");
    ASSERT_FAILS(kw_kernel_setup(swept("u = 1", 0, 2)), KW_ERROR_ARGUMENT, "-1 for down");
    ASSERT_FAILS(kw_kernel_setup(swept("u = 1", 2, 1)), KW_ERROR_SHAPE, "sweeps along k");
    ASSERT_FAILS(kw_kernel_setup(swept("s = sum(u)", 0, 1)), KW_ERROR_EXPRESSION,
                 "a sweep cannot hold a reduction");
    kw_kernel *grouped = swept("r = 1", 0, 1);
    kw_kernel_groups(grouped, kw_1d(2), kw_1d(4));
    ASSERT_FAILS(kw_kernel_setup(grouped), KW_ERROR_ARGUMENT, "cannot be swept");
    ASSERT_FAILS(kw_sequence_formula(kw_sequence_new(ctx, NULL), "over (j = 9 to 1) u = 1"),
                 KW_ERROR_ARGUMENT, "write j = 1 to 9 down");
}
END_TEST

START_TEST(tiles_and_pipelines_leave_a_sweep_whole)
{
    make_objects();
    kw_sequence *step = kw_sequence_new(ctx, NULL);
    kw_sequence_formula(step, "field f = exp(sin(v))*log(cos(v))*erf(v);"
                              "over (j up) u = u[i,j-1] + f[i-1,j] + f[i+1,j] + f[i,j+1];");
    const char *plan = kw_sequence_explain(step);
    ck_assert_msg(plan, "%s", kw_error());
    ck_assert_msg(strstr(plan, "swept up j") && !strstr(plan, "into a ring") &&
                      (!has_cpu_schedule() || strstr(plan, "Time tiling: off, because u sweeps")),
                  "%s", plan);
}
END_TEST

Suite *kw_test_suite(void)
{
    Suite *suite = suite_create("sweeps");
    TCase *results = tagged_case(suite, "results", "quick");
    tcase_add_test(results, each_axis_runs_up_and_down);
    tcase_add_test(results, tridiagonal_systems_are_solved_along_both_axes);
    tcase_add_test(device_case(suite, "large"), large_sweeps_along_the_same_lines_form_a_chain);
    tcase_add_test(results, sweeps_take_ranges_strides_colours_and_each_other);
    tcase_add_test(results, a_kernel_follows_a_new_range_and_direction);
    TCase *plans = target_case(suite, "plans");
    tcase_set_tags(plans, "quick");
    tcase_add_test(plans, hazards_are_judged_across_the_other_axes);
    tcase_add_test(plans, what_cannot_be_swept_is_refused);
    tcase_add_test(plans, tiles_and_pipelines_leave_a_sweep_whole);
    return suite;
}
