/* What kernels check while they run, besides bounds: divisors, totals, and which points reach a
 * function. */
#include "expect.h"

static bool reports(const char *formula)
{
    kw_kernel *kernel = formula_kernel(formula);
    ASSERT_OK(kw_kernel_setup(kernel));
    return strstr(kw_kernel_source(kernel), "kw_report");
}

START_TEST(kernels_that_cannot_fail_have_no_check)
{
    zeros("n", KW_I32, kw_1d(8));
    zeros("u", KW_F32, kw_1d(8));
    scalar_of("wide", KW_I64, 0);
    scalar_of("real", KW_F32, 0);
    kw_scalar *divisor = scalar_of("divisor", KW_I32, 3);
    ck_assert(reports("n = n/divisor"));
    ASSERT_OK(kw_scalar_constant(divisor, true));
    ck_assert(!reports("n = n/divisor + n%7 + mod(n, -5) + floordiv(n, 2); u = 1/u"));
    ck_assert(!reports("wide = sum(n); real = sum(n) + sum(u)"));
    ck_assert(!reports("let unused = 1000000000*i%n; n = 1"));
}
END_TEST

START_TEST(a_division_by_zero_is_reported_where_its_result_is_used)
{
    ARRAY_OF("d", KW_I32, 2, 0, -3, 5, 0, 7, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 4);
    kw_array *n = zeros("n", KW_I32, kw_1d(17));
    kw_scalar *which = scalar_of("which", KW_I32, 0);
    kw_kernel *kernel = formula_kernel("let q = 60/d; n = d != 0 ? q : -1;\n"
                                       "if (which == 1) n = q;\n"
                                       "if (which == 2) n = 60%d;\n"
                                       "if (which == 3 && mod(60, d) > 0) n = 0;\n"
                                       "if (which == 4) n = floordiv(n, which - 4);\n"
                                       "if (which == 5) n = n/d[i + 17];");
    ASSERT_OK(run_kernel(kernel));
    ASSERT_CELLS(n, 30, -1, -20, 12, -1, 8, 60, 60, 60, 60, 60, 60, 60, 60, 60, 60, 15);
    static const char *const PLACES[] = {"line 1 (let q", "line 3", "line 4", "line 5"};
    for (int at = 0; at < COUNT_OF(PLACES); at++) {
        ASSERT_OK(kw_scalar_set(which, at + 1));
        ASSERT_FAILS(run_kernel(kernel), KW_ERROR_BOUNDS, "by zero");
        ASSERT_ERROR_HAS(PLACES[at]);
    }
    ASSERT_EACH(n, 0);
    ASSERT_OK(kw_scalar_set(which, 5));
    ASSERT_FAILS(run_kernel(kernel), KW_ERROR_BOUNDS, "bounds of 'd'");
}
END_TEST

START_TEST(a_report_gives_the_statement_and_the_subscript)
{
    ramp("grid", KW_F32, kw_halo(kw_2d(5, 3), 1));
    zeros("v", KW_F32, kw_1d(37));
    kw_scalar *x = scalar_of("x", KW_I64, 0), *y = scalar_of("y", KW_I64, 0);
    kw_scalar *late = scalar_of("late", KW_I64, 0);
    kw_kernel *kernel =
        formula_kernel("v = i == 3 ? 0 : grid[i == 3 ? 99 : x*(i == 21), y];\n"
                       "float total = 0;\n"
                       "for (int q = 0; q < 4; q++)\n"
                       "    total += q == 3 ? 0 : grid[q == 3 ? 77 : late*(q == 1 && i == 9), 0];\n"
                       "v += total");
    ASSERT_OK(run_kernel(kernel));
    ASSERT_OK(kw_scalar_set_i64(x, INT64_MIN));
    ASSERT_FAILS(run_kernel(kernel), KW_ERROR_BOUNDS, "line 1 (v = ");
    ASSERT_ERROR_HAS("at -9223372036854775808 along i, where that has only -1 to 5");
    ASSERT_OK(kw_scalar_set(x, 5) || kw_scalar_set(y, 4));
    ASSERT_FAILS(run_kernel(kernel), KW_ERROR_BOUNDS, "at 4 along j, where that has only -1 to 3");
    ASSERT_OK(kw_scalar_set(y, 3) || kw_scalar_set(late, 6));
    ASSERT_FAILS(run_kernel(kernel), KW_ERROR_BOUNDS, "line 4 (total += ");
    ASSERT_ERROR_HAS("at 6 along i");
}
END_TEST

START_TEST(a_total_must_fit_its_scalar)
{
    kw_array *n = filled("n", KW_I32, kw_1d(10000), -214748);
    kw_scalar *total = scalar_of("total", KW_I32, 0), *natural = scalar_of("natural", KW_U64, 0);
    kw_scalar *which = scalar_of("which", KW_I32, 0);
    kw_kernel *kernel = formula_kernel("if (which == 0) total = sum(n);\n"
                                       "if (which == 1) total += sum(n);\n"
                                       "if (which == 2) natural = sum(n);");
    ASSERT_OK(run_kernel(kernel));
    ASSERT_VALUE(total, -2147480000);
    ASSERT_OK(kw_scalar_set(which, 1));
    ASSERT_FAILS(run_kernel(kernel), KW_ERROR_BOUNDS, "line 2 (total += sum(n)");
    ASSERT_OK(kw_scalar_set(which, 2));
    ASSERT_FAILS(run_kernel(kernel), KW_ERROR_BOUNDS, "overflowed u64");
    ASSERT_OK(kw_array_fill(n, 1000000));
    ASSERT_OK(run_kernel(kernel));
    ASSERT_VALUE(natural, 1e10);
    ASSERT_OK(kw_scalar_set(which, 0));
    ASSERT_FAILS(run_kernel(kernel), KW_ERROR_BOUNDS, "overflowed i32");
}
END_TEST

START_TEST(a_real_total_must_fit_an_integer)
{
    static const struct {
        double total;
        bool fits;
    } CASES[] = {{0x1p31 - 0.5, true},
                 {0x1p31, false},
                 {-0x1p31 - 0.5, true},
                 {-0x1p31 - 1, false},
                 {NAN, false}};
    kw_array *u = zeros("u", KW_F64, kw_1d(2));
    kw_scalar *total = scalar_of("total", KW_I32, 0);
    kw_kernel *kernel = formula_kernel("total = sum(u)");
    for (int n = 0; n < COUNT_OF(CASES); n++) {
        ASSERT_OK(kw_array_fill(u, CASES[n].total / 2));
        if (CASES[n].fits) {
            ASSERT_OK(run_kernel(kernel));
            ASSERT_VALUE(total, trunc(CASES[n].total));
        } else {
            ASSERT_FAILS(run_kernel(kernel), KW_ERROR_BOUNDS, "a real total overflowed i32");
        }
    }
}
END_TEST

START_TEST(a_product_along_an_axis_must_fit_64_bits)
{
    kw_array *n = filled("n", KW_I32, kw_2d(3, 2), -0x1p21),
             *rows = zeros("rows", KW_I64, kw_1d(2));
    kw_kernel *kernel = formula_kernel("rows[j] = product(n)");
    ASSERT_OK(run_kernel(kernel));
    ASSERT_CELLS(rows, -0x1p63, -0x1p63);
    ASSERT_OK(kw_array_fill(n, 0x1p21));
    ASSERT_FAILS(run_kernel(kernel), KW_ERROR_BOUNDS, "overflowed i64");
}
END_TEST

START_TEST(unsigned_totals_may_be_subtracted_but_not_overflow)
{
    filled("a", KW_U64, kw_1d(3), 0x1p62);
    filled("b", KW_U64, kw_1d(3), 0x1p62 + 0x1p20);
    kw_scalar *gap = scalar_of("gap", KW_I32, 0), *total = scalar_of("total", KW_U64, 0);
    kw_kernel *kernel = formula_kernel("gap = sum(a) - sum(b); total += sum(a)");
    ASSERT_OK(run_kernel(kernel));
    ASSERT_VALUE(gap, -0x3p20);
    ASSERT_VALUE(total, 0x3p62);
    ASSERT_FAILS(run_kernel(kernel), KW_ERROR_BOUNDS, "overflowed u64");
}
END_TEST

START_TEST(a_total_must_fit_64_bits)
{
    static const struct {
        int64_t terms[4], factors[4], before;
        const char *overflow;
    } CASES[] = {
        {{INT64_MAX, INT64_MAX, INT64_MIN, 1}, {1 << 30, -(1 << 30), 4, 2}, 0, NULL},
        {{INT64_MIN, -1, -1, 2}, {INT64_MAX, INT64_MAX, INT64_MAX, 0}, 0, NULL},
        {{INT64_MAX, 0, 1, 0}, {0}, 0, "line 1"},
        {{INT64_MIN, INT64_MIN, INT64_MIN, INT64_MIN}, {0}, 0, "line 1"},
        {{INT64_MAX}, {0}, 1, "line 1"},
        {{0}, {1 << 30, 1 << 30, 4, 2}, 0, "line 2"},
        {{0}, {1 << 30, 1 << 30, 1 << 30, 1}, 0, "line 2"},
    };
    kw_array *terms = zeros("terms", KW_I64, kw_1d(4)),
             *factors = zeros("factors", KW_I64, kw_1d(4));
    kw_scalar *s = scalar_of("s", KW_I64, 0), *p = scalar_of("p", KW_I64, 0);
    kw_kernel *kernel = formula_kernel("s += sum(terms);\n p = product(factors)");
    for (int n = 0; n < COUNT_OF(CASES); n++) {
        ASSERT_OK(kw_array_write(terms, CASES[n].terms, sizeof CASES[n].terms));
        ASSERT_OK(kw_array_write(factors, CASES[n].factors, sizeof CASES[n].factors));
        ASSERT_OK(kw_scalar_set_i64(s, CASES[n].before));
        if (CASES[n].overflow) {
            ASSERT_FAILS(run_kernel(kernel), KW_ERROR_BOUNDS, CASES[n].overflow);
            continue;
        }
        int64_t sum, product;
        ASSERT_OK(run_kernel(kernel) || kw_scalar_get_i64(s, &sum) ||
                  kw_scalar_get_i64(p, &product));
        ck_assert(sum == (n ? INT64_MIN : INT64_MAX) && product == (n ? 0 : INT64_MIN));
    }
    ASSERT_OK(kw_kernel_checks(kernel, false));
    ASSERT_OK(run_kernel(kernel));
    ASSERT_VALUE(p, 0);
}
END_TEST

/* Where it is not meant to run, the function would not return: no driver can hide that. */
START_TEST(a_function_runs_only_at_the_points_that_reach_it)
{
    kw_function_new(ctx, "ratio", KW_I32, (kw_type[]){KW_I32, KW_I32}, 2,
                    "int ratio(int a, int b) { volatile int d = b; while (!d); return a / d; }");
    kw_array *n = zeros("n", KW_I32, kw_components(kw_1d(35), 7));
    scalar_of("zero", KW_I32, 0);
    kw_kernel *kernel =
        formula_kernel("int d = i%3;"
                       "if (d != 0) n.0 = ratio(10, d);"
                       "n.1 = d == 0 ? -1 : d == 1 ? ratio(10, d) : ratio(10, d) + ratio(7, d - 1);"
                       "n.2 = (d && ratio(10, d) > 5) + 2*(!d || ratio(10, d) == 5);"
                       "for (int q = d; q > 0; q--) n.3 += ratio(10, q);"
                       "if (zero) n.4 = ratio(1, zero); else n.4 = zero ? ratio(2, zero) : 9;"
                       "while (1) { if (n.5 == d) break; n.5 += ratio(d - n.5, d - n.5); }"
                       "if (!d) return; n.6 = ratio(10, d)");
    ASSERT_OK(kw_kernel_width(kernel, 4));
    ASSERT_OK(run_kernel(kernel));
    static const int EXPECTED[7][3] = {{0, 10, 5}, {-1, 10, 12}, {2, 1, 2}, {0, 10, 15},
                                       {9, 9, 9},  {0, 1, 2},    {0, 10, 5}};
    ASSERT_EACH(n, EXPECTED[c][i % 3]);
}
END_TEST

START_TEST(branches_that_multiply_their_calls_without_end_are_refused)
{
    kw_function *f =
        kw_function_new(ctx, "f", KW_F32, (kw_type[]){KW_F32}, 1, "float f(float x) { return x; }");
    const kw_expr u = kw_of_array(zeros("u", KW_F32, kw_1d(8)));
    kw_expr shared = u, tested = u;
    for (int n = 0; n < 40; n++) {
        shared = kw_select(kw_gt(u, n), kw_call(f, &shared, 1), shared);
        tested = kw_select(kw_gt(tested, n), kw_call(f, &tested, 1), tested);
    }
    kw_kernel *kernel = kw_kernel_new(ctx, "nested");
    kw_kernel_add(kernel, kw_assign(u, tested));
    ASSERT_OK(kw_kernel_setup(kernel));
    kw_kernel_add(kernel, kw_assign(u, shared));
    ASSERT_FAILS(kw_kernel_setup(kernel), KW_ERROR_LIMIT, "let");
}
END_TEST

Suite *kw_test_suite(void)
{
    Suite *suite = suite_create("checks");
    TCase *setup = target_case(suite, "setup");
    tcase_add_test(setup, kernels_that_cannot_fail_have_no_check);
    tcase_add_test(setup, branches_that_multiply_their_calls_without_end_are_refused);

    TCase *run = tagged_case(suite, "run", "oclgrind");
    tcase_add_test(run, a_division_by_zero_is_reported_where_its_result_is_used);
    tcase_add_test(run, a_report_gives_the_statement_and_the_subscript);
    tcase_add_test(run, a_total_must_fit_its_scalar);
    tcase_add_test(run, a_real_total_must_fit_an_integer);
    tcase_add_test(run, a_product_along_an_axis_must_fit_64_bits);
    tcase_add_test(run, unsigned_totals_may_be_subtracted_but_not_overflow);
    tcase_add_test(run, a_total_must_fit_64_bits);
    tcase_add_test(run, a_function_runs_only_at_the_points_that_reach_it);
    return suite;
}
