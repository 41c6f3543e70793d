/* Reductions along axes, means, places of extremes and running sums. The terms are whole numbers,
 * so plain loops give the same bits in any order. */
#include "expect.h"

#include "context/context.h"

static int term(int i, int j, int k)
{
    return (7 * i + 13 * j + 5 * k) % 23 - 9;
}

/* Over the box with these first and last points. */
static double sum_of(int i0, int i1, int j0, int j1, int k0, int k1)
{
    double sum = 0;
    for (int k = k0; k <= k1; k++)
        for (int j = j0; j <= j1; j++)
            for (int i = i0; i <= i1; i++)
                sum += term(i, j, k);
    return sum;
}

static kw_array *terms(const char *name, kw_type type, kw_shape shape)
{
    const int64_t *n = shape.extent;
    double *cells = malloc(sizeof *cells * (size_t)(n[0] * n[1] * n[2]));
    for (int at = 0; at < n[0] * n[1] * n[2]; at++)
        cells[at] = term((int)(at % n[0]), (int)(at / n[0] % n[1]), (int)(at / n[0] / n[1]));
    kw_array *array = kw_array_new(ctx, name, type, shape);
    for (int at = 0; type == KW_I32 && at < n[0] * n[1] * n[2]; at++)
        memcpy((char *)cells + 4 * (size_t)at, &(int32_t){(int32_t)cells[at]}, 4);
    ASSERT_OK(
        kw_array_write(array, cells, (size_t)(n[0] * n[1] * n[2]) * (type == KW_I32 ? 4 : 8)));
    free(cells);
    return array;
}

START_TEST(a_target_keeps_the_axes_that_it_names)
{
    terms("u", KW_I32, kw_3d(19, 18, 5));
    kw_array *a = blank("a", KW_I32, kw_1d(19)), *b = blank("b", KW_F32, kw_2d(5, 18));
    kw_array *planes = filled("c", KW_F64, kw_1d(5), 1), *d = blank("d", KW_I32, kw_2d(19, 3));
    kw_array *e = blank("e", KW_I32, kw_components(kw_1d(18), 3));
    scalar_of("n", KW_I32, 2);
    ASSERT_OK(kw_evaluate(ctx, "a[i] = sum(u); b[k,j] = sum(u); c[k] += mean(u) + k;"
                               "field f = 2*u; over (i = 3 to 9 by 3, j = 1 to 4) d[i,n] = sum(f);"
                               "over (i = 0 to 1, k = 0) e[j] = {minimum(u), maximum(u), "
                               "product(u)};"));
    ASSERT_EACH(a, sum_of(i, i, 0, 17, 0, 4));
    ASSERT_EACH(b, sum_of(0, 18, j, j, i, i));
    ASSERT_EACH(planes, 1 + (sum_of(0, 18, 0, 17, i, i) / (19 * 18) + i));
    ASSERT_EACH(d, j == 2 && i && i <= 9 && i % 3 == 0 ? 2 * sum_of(i, i, 1, 4, 0, 4) : UNSET);
    ASSERT_EACH(e, c == 2 ? term(0, i, 0) * term(1, i, 0)
                          : (c ? fmax : fmin)(term(0, i, 0), term(1, i, 0)));
}
END_TEST

START_TEST(long_axes_are_split)
{
    enum { LONG = 40013 };
    terms("wide", KW_F64, kw_2d(1003, 37));
    terms("tall", KW_F64, kw_2d(3, LONG));
    kw_array *line = terms("line", KW_I32, kw_1d(LONG));
    kw_array *rows = blank("rows", KW_F64, kw_1d(37)),
             *columns = blank("columns", KW_F64, kw_1d(3));
    kw_array *down = blank("down", KW_F64, kw_2d(3, LONG));
    kw_scalar *at = scalar_of("at", KW_I32, UNSET);
    ASSERT_OK(kw_evaluate(ctx, "rows[j] = mean(wide); columns[i] = sum(tall);"
                               "at = argmin(i == 20000 || i == 20001 || i == 40012 ? -99 : line);"
                               "line = cumsum(line, 0); down = cumsum(tall, 1);"));
    ASSERT_EACH(rows, sum_of(0, 1002, i, i, 0, 0) / 1003);
    ASSERT_EACH(columns, sum_of(i, i, 0, LONG - 1, 0, 0));
    ASSERT_VALUE(at, 20000);
    double running[4] = {0};
    ASSERT_EACH(line, running[3] += term(i, 0, 0));
    ASSERT_EACH(down, running[i] += term(i, j, 0));
}
END_TEST

START_TEST(running_sums_read_before_they_write)
{
    kw_array *u = terms("u", KW_F64, kw_2d(21, 19)), *s = blank("s", KW_F32, kw_2d(21, 19));
    kw_array *v = filled("v", KW_I32, kw_halo(kw_1d(4), 1), 1);
    ASSERT_OK(kw_evaluate(ctx, "s = cumsum(u, 0) - u; u = cumsum(u, 1); v = cumsum(v[i-1], 0);"));
    ASSERT_EACH(s, sum_of(0, i - 1, j, j, 0, 0));
    ASSERT_EACH(u, sum_of(i, i, 0, j, 0, 0));
    ASSERT_PADDED(v, 1, 1, 2, 3, 4, 1);
}
END_TEST

START_TEST(the_first_extreme_in_memory_order_wins)
{
    kw_array *u = zeros("u", KW_F32, kw_2d(40, 9));
    kw_scalar *x = scalar_of("x", KW_I32, UNSET), *y = scalar_of("y", KW_I32, UNSET);
    kw_kernel *find = kw_kernel_new(ctx, "find");
    const kw_expr place[] = {kw_of_scalar(x), kw_of_scalar(y)};
    kw_kernel_add(find, kw_assign(kw_vector(ctx, place, 2), kw_argmax(u)));
    static const struct {
        float rest, first, second;
        int x, y;
    } cases[] = {{0, 1, 1, 33, 2},     {0, 1, 2, 4, 6},    {0, NAN, NAN, 33, 2},
                 {0, 9, NAN, 4, 6},    {0, NAN, 9, 33, 2}, {-INFINITY, -INFINITY, -INFINITY, 0, 0},
                 {-1, -0.0F, 0, 33, 2}};
    for (int n = 0; n < COUNT_OF(cases); n++) {
        float cells[9][40];
        for (int at = 0; at < 360; at++)
            cells[at / 40][at % 40] = cases[n].rest;
        cells[2][33] = cases[n].first;
        cells[6][4] = cells[8][33] = cases[n].second;
        ASSERT_OK(kw_array_write(u, cells, sizeof cells));
        ASSERT_OK(run_kernel(find));
        ASSERT_VALUE(x, cases[n].x);
        ASSERT_VALUE(y, cases[n].y);
    }
    ASSERT_OK(kw_kernel_range(find, 1, 0, 0));
    ASSERT_OK(run_kernel(find));
    ASSERT_VALUE(x, -1);
    ASSERT_VALUE(y, -1);
}
END_TEST

START_TEST(lines_without_points_and_nan_have_their_values)
{
    ramp("u", KW_F32, kw_2d(4, 3));
    kw_array *m = blank("m", KW_F64, kw_components(kw_1d(3), 5));
    kw_scalar *all = scalar_of("all", KW_F64, 0);
    kw_merger *both = MERGER_OF("if (j == 0 || i == 3) return; let v = j == 2 && i == 1 ? NAN : u;"
                                "m[j] = {sum(v), product(v), minimum(v), maximum(v), mean(v)}",
                                "all = mean((int)u)");
    ASSERT_OK(kw_merger_compute(both));
    ASSERT_CELLS(m, 0, 303, NAN, 1, 1030200, NAN, INFINITY, 100, NAN, -INFINITY, 102, NAN, NAN, 101,
                 NAN);
    ASSERT_VALUE(all, 101.5);
}
END_TEST

START_TEST(a_replayed_step_reduces_arrays_that_swap)
{
    filled("u", KW_F32, kw_halo(kw_2d(20, 3), 1), 1);
    kw_array *history = blank("history", KW_F64, kw_2d(3, 40));
    kw_array *none = blank("none", KW_F64, kw_1d(3));
    zeros("empty", KW_F32, kw_2d(0, 3));
    scalar_of("n", KW_I32, 0);
    kw_sequence *step = kw_sequence_new(ctx, NULL);
    kw_sequence_formula(step, "u = u + j + 0*u[i-1,j]; history[j,n] = mean(u); n++;"
                              "none[j] = sum(empty); empty = cumsum(empty, 0); until (n == 33);");
    ASSERT_OK(kw_sequence_run(step, 40));
    ASSERT_EACH(history, j < 33 ? 1.0 + i * (j + 1) : NAN);
    ASSERT_CELLS(none, 0, 0, 0);
}
END_TEST

START_TEST(without_doubles_a_sum_keeps_its_small_terms)
{
    ctx->device.target.property[KW_PROPERTY_FP64] = 0;
    kw_array *u = ARRAY_OF("u", KW_F32, 0x1p24, 1, 1, -0x1p24);
    kw_kernel *kernel = formula_kernel("u = cumsum(u, 0)");
    ASSERT_OK(run_kernel(kernel));
    ck_assert(!strstr(kw_kernel_source(kernel), "double"));
    ASSERT_CELLS(u, 0x1p24, 0x1p24, 0x1p24 + 2, 2);
}
END_TEST

START_TEST(an_integer_total_that_does_not_fit_is_reported)
{
    filled("u", KW_I32, kw_1d(3), 1 << 30);
    ASSERT_FAILS(run_kernel(formula_kernel("u = cumsum(u, 0)")), KW_ERROR_BOUNDS, "i32");
}
END_TEST

static void make_objects(void)
{
    letter_arrays("uv", kw_halo(kw_2d(64, 40), 1));
    zeros("r", KW_F32, kw_1d(40));
    zeros("c", KW_F32, kw_1d(64));
    scalar_of("s", KW_F64, 0);
}

START_TEST(a_wrong_form_is_told_the_right_one)
{
    static const struct {
        const char *formula;
        kw_status status;
        const char *words;
    } cases[] = {
        {"r = sum(u)", KW_ERROR_HAZARD, "as in m[j] = sum(u)"},
        {"r[j] += u", KW_ERROR_HAZARD, "r[j] = sum(u)"},
        {"c += u", KW_ERROR_SHAPE, "r[i] = sum(u)"},
        {"c[i] += u[i,j]", KW_ERROR_SHAPE, "r[i] = sum(u)"},
        {"r = sum(u, 0)", KW_ERROR_EXPRESSION, "as in m[j] = sum(u)"},
        {"u[i,j] = u/sum(u)", KW_ERROR_HAZARD, "leaves none to reduce"},
        {"c[j] = sum(u)", KW_ERROR_SHAPE, "has 40 results along j"},
        {"r[j] = sum(u) + u", KW_ERROR_SHAPE, "varies along i"},
        {"r[j] = sum(c)", KW_ERROR_SHAPE, "no such axis"},
        {"r[j] = sum(u[i+2,j])", KW_ERROR_BOUNDS, "widen its halo"},
        {"v = 1; r[j] = sum(u)", KW_ERROR_EXPRESSION, "the others may only set locals"},
        {"if (s > 0) r[j] = sum(u)", KW_ERROR_EXPRESSION, "outside any condition"},
        {"let w = u; r[j] = w*sum(u)", KW_ERROR_EXPRESSION, "only inside the reduction"},
        {"let p = argmax(c); s = p", KW_ERROR_EXPRESSION, "{x, y} = argmax(u)"},
        {"s = argmax(u)", KW_ERROR_SHAPE, "2x1 cannot be assigned"},
        {"s = argmax(s)", KW_ERROR_EXPRESSION, "this one has none"},
        {"s = cumsum(u, 0)", KW_ERROR_EXPRESSION, "assign it to an array"},
        {"v = cumsum(u, 2)", KW_ERROR_SHAPE, "no such axis"},
        {"v = cumsum(u, 3)", KW_ERROR_ARGUMENT, "no axis 3"},
        {"v = cumsum(u, 0)/sum(u)", KW_ERROR_EXPRESSION, "compute that first"},
        {"u = cumsum(u[i-1,j], 0)", KW_ERROR_HAZARD, "writes a cell"},
    };
    make_objects();
    for (int n = 0; n < COUNT_OF(cases); n++) {
        const kw_status status = kw_kernel_setup(formula_kernel(cases[n].formula));
        ck_assert_msg(status == cases[n].status && strstr(kw_error(), cases[n].words), "%s: %d, %s",
                      cases[n].formula, status, kw_error());
    }
}
END_TEST

START_TEST(a_field_is_computed_inside_the_reduction_that_reads_it)
{
    make_objects();
    kw_sequence *step = kw_sequence_new(ctx, NULL);
    kw_sequence_formula(step, "field energy = u*u + v*v; r[j] = mean(energy);");
    const char *plan = kw_sequence_explain(step);
    ck_assert_msg(plan, "%s", kw_error());
    ck_assert_msg(!strstr(plan, "energy over"), "%s", plan);
}
END_TEST

START_TEST(builders_make_what_formulas_do)
{
    kw_array *u = zeros("u", KW_F32, kw_2d(8, 8)), *r = zeros("r", KW_F32, kw_1d(8));
    const kw_expr cell = kw_at1(r, kw_coordinate(ctx, 1));
    const kw_expr built[] = {kw_assign(cell, kw_mean(u)), kw_assign(u, kw_cumsum(u, 1)),
                             kw_assign(cell, kw_component(kw_argmin(u), 0))};
    const char *const written[] = {"r[j] = mean(u)", "u = cumsum(u, 1)", "r[j] = argmin(u).x"};
    for (int n = 0; n < COUNT_OF(built); n++) {
        kw_kernel *ours = kw_kernel_new(ctx, "k"), *theirs = named_kernel("k", written[n]);
        ASSERT_OK(kw_kernel_add(ours, built[n]));
        ASSERT_OK(kw_kernel_setup(ours));
        ASSERT_OK(kw_kernel_setup(theirs));
        ck_assert_str_eq(kw_kernel_source(ours), kw_kernel_source(theirs));
    }
}
END_TEST

Suite *kw_test_suite(void)
{
    Suite *suite = suite_create("folds");
    TCase *results = tagged_case(suite, "results", "quick");
    tcase_add_test(results, a_target_keeps_the_axes_that_it_names);
    tcase_add_test(results, long_axes_are_split);
    tcase_add_test(results, running_sums_read_before_they_write);
    tcase_add_test(results, the_first_extreme_in_memory_order_wins);
    tcase_add_test(results, lines_without_points_and_nan_have_their_values);
    tcase_add_test(results, a_replayed_step_reduces_arrays_that_swap);
    tcase_add_test(device_case(suite, "floats"), without_doubles_a_sum_keeps_its_small_terms);
    tcase_add_test(results, an_integer_total_that_does_not_fit_is_reported);
    TCase *plans = target_case(suite, "plans");
    tcase_set_tags(plans, "quick");
    tcase_add_test(plans, a_wrong_form_is_told_the_right_one);
    tcase_add_test(plans, a_field_is_computed_inside_the_reduction_that_reads_it);
    tcase_add_test(plans, builders_make_what_formulas_do);
    return suite;
}
