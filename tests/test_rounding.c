/* Fused multiply-adds, denormals, and constants on their way into source. */
#include "expect.h"

#include <float.h>
#include <locale.h>

/* x*x is 1 + 2^-11 + 2^-24, whose last term only a fused operation keeps. */
static void make_inputs(void)
{
    filled("x", KW_F32, kw_1d(19), 1 + 0x1p-12);
    filled("y", KW_F32, kw_1d(19), 1 + 0x1p-11);
    filled("d", KW_F64, kw_1d(19), 1 + 0x1p-30);
    filled("small", KW_F32, kw_1d(19), FLT_MIN);
}

START_TEST(fma_is_formed_inside_a_statement)
{
    static const known_value VALUES[] = {
        {"x*x - y", 0x1p-24},
        {"-y + x*x", 0x1p-24},
        {"y - x*x", -0x1p-24},
        {"square - y", 0},
        {"d*d - (1 + 2.0/(1 << 30))", 0x1p-60},
        {"small/4", 0x1p-128},
    };
    make_inputs();
    expect_values(formula_kernel("let square = x*x"), VALUES, COUNT_OF(VALUES));
}
END_TEST

START_TEST(strict_mode_gives_the_bits_of_c)
{
    static const known_value VALUES[] = {
        {"x*x - y", 0},
        {"d*d - (2*d - 1)", 0},
        {"fma(x, x, -y)", 0x1p-24},
        {"x/3", (1 + 0x1p-12f) / 3},
        {"d/10", (1 + 0x1p-30) / 10},
        {"sqrt(2*x/x)", 0x1.6a09e6p0},
        {"x + 1e8 - 1e8", 0},
        {"small*small*1e38", 0},
    };
    make_inputs();
    kw_kernel *kernel = kw_kernel_new(ctx, "strict");
    ASSERT_OK(kw_kernel_strict(kernel, true));
    expect_values(kernel, VALUES, COUNT_OF(VALUES));
}
END_TEST

START_TEST(merging_forms_no_fma_across_members)
{
    make_inputs();
    kw_array_temporary(ctx, "square", KW_F32, kw_1d(19));
    kw_array *apart = blank("apart", KW_F32, kw_1d(19));
    kw_array *fused = blank("fused", KW_F32, kw_1d(19));
    kw_array *exact = blank("exact", KW_F32, kw_1d(19));
    kw_merger *merger = MERGER_OF("square = x*x", "apart = square - y", "fused = x*x - y");
    kw_kernel *strict = formula_kernel("exact = x*x - y");
    ASSERT_OK(kw_kernel_strict(strict, true));
    ASSERT_OK(kw_merger_add(merger, strict));
    ASSERT_OK(kw_merger_compute(merger));
    ASSERT_EACH(apart, 0);
    ASSERT_EACH(fused, 0x1p-24);
    ASSERT_EACH(exact, 0);
}
END_TEST

/* Each differs from its neighbour in one bit, or in nothing but its kind. */
START_TEST(constants_keep_every_digit_under_a_decimal_comma)
{
    static const double REALS[] = {
        0.1,     0x1.999999999999bp-4, 0.0,       -0.0,         1.5,
        DBL_MAX, DBL_TRUE_MIN,         1e23,      0x1.000001p0, 0x1.0000010000001p0,
        FLT_MAX, FLT_TRUE_MIN,         -INFINITY, NAN};
    ck_assert_msg(setlocale(LC_ALL, "de_DE.UTF-8") || !getenv("LOCPATH"),
                  "LOCPATH has no de_DE.UTF-8");
    const kw_shape shape = kw_components(kw_1d(3), COUNT_OF(REALS));
    kw_array *doubles = filled("doubles", KW_F64, shape, UNSET);
    kw_array *floats = filled("floats", KW_F32, shape, UNSET);
    kw_array *tabled = filled("tabled", KW_F64, shape, UNSET);
    kw_array *parsed = blank("parsed", KW_F64, kw_1d(3));
    kw_kernel *kernel = formula_kernel("parsed = 2.5e-1 + i");
    const kw_expr table = kw_table(kernel, "table", KW_F64, REALS, COUNT_OF(REALS));
    for (int n = 0; n < COUNT_OF(REALS); n++) {
        kw_kernel_add(kernel, kw_assign(kw_component(doubles, n), REALS[n]));
        kw_kernel_add(kernel, kw_assign(kw_component(floats, n), kw_convert(KW_F32, REALS[n])));
        kw_kernel_add(kernel, kw_assign(kw_component(tabled, n),
                                        kw_at1(table, kw_mod(kw_add(kw_coordinate(ctx, 0), n),
                                                             COUNT_OF(REALS)))));
    }
    ASSERT_OK(run_kernel(kernel));
    ASSERT_EACH(doubles, REALS[c]);
    ASSERT_EACH(floats, (float)REALS[c]);
    ASSERT_EACH(tabled, REALS[(i + c) % COUNT_OF(REALS)]);
    ASSERT_CELLS(parsed, 0.25, 1.25, 2.25);
}
END_TEST

START_TEST(nearly_equal_kernels_have_different_sources)
{
    static const char *const FORMULAS[] = {"v = pow(u, 0.1)", "v = pow(u, 0.10000001)",
                                           "v = u + 0.0",     "v = u + -0.0",
                                           "v = u - v",       "v = v - u",
                                           "v = u[i+1]",      "v = u[i-1]",
                                           "v = i/2",         "v = i/2.0",
                                           "v = (int)u",      "v = (uint)u"};
    const char *sources[COUNT_OF(FORMULAS)];
    letter_arrays("uv", kw_halo(kw_1d(8), 1));
    for (int n = 0; n < COUNT_OF(FORMULAS); n++) {
        kw_kernel *kernel = formula_kernel(FORMULAS[n]);
        sources[n] = kw_kernel_source(kernel);
        ck_assert_msg(sources[n], "%s", kw_error());
        ck_assert_str_eq(kw_kernel_source(formula_kernel(FORMULAS[n])), sources[n]);
        for (int earlier = 0; earlier < n; earlier++)
            ck_assert_msg(strcmp(sources[n], sources[earlier]) != 0, "%s", FORMULAS[n]);
    }
}
END_TEST

START_TEST(flushing_denormals_is_a_rebuild_and_can_be_undone)
{
    filled("small", KW_F32, kw_1d(19), FLT_MIN);
    kw_array *v = blank("v", KW_F32, kw_1d(19));
    kw_kernel *kernel = formula_kernel("v = small/4");
    ASSERT_OK(kw_context_flush_denormals(ctx, true));
    ASSERT_OK(run_kernel(kernel));
    ASSERT_OK(kw_context_flush_denormals(ctx, false));
    ASSERT_OK(run_kernel(kernel));
    ck_assert_int_eq(counted(KW_COUNT_BUILDS) + counted(KW_COUNT_CACHE_LOADS), 2);
    ASSERT_EACH(v, 0x1p-128);
}
END_TEST

/* A zero in one lane sends its neighbour, which has an odd exponent, down the path for special
 * cases. LLVM compiles a plain copysign wrongly there. */
START_TEST(a_special_case_leaves_the_other_lanes_alone)
{
    ARRAY_OF("x", KW_U32, 2, 0, 4, 0);
    ARRAY_OF("y", KW_F32, 3, 1.5, -1, 2);
    kw_array *r = blank("r", KW_F32, kw_1d(4));
    kw_kernel *kernel = formula_kernel("r = rint(1024*pow(float(x), y))");
    kw_kernel_width(kernel, 2 << _i);
    ASSERT_OK(kw_kernel_compute(kernel));
    ASSERT_CELLS(r, 8192, 0, 256, 0);
}
END_TEST

Suite *kw_test_suite(void)
{
    Suite *suite = suite_create("rounding");
    TCase *modes = tagged_case(suite, "modes", "quick");
    tcase_add_test(modes, fma_is_formed_inside_a_statement);
    tcase_add_test(modes, strict_mode_gives_the_bits_of_c);

    TCase *values = device_case(suite, "values");
    tcase_add_test(values, merging_forms_no_fma_across_members);
    tcase_add_test(values, constants_keep_every_digit_under_a_decimal_comma);
    tcase_add_test(values, flushing_denormals_is_a_rebuild_and_can_be_undone);
    tcase_add_test(target_case(suite, "sources"), nearly_equal_kernels_have_different_sources);
    tcase_add_loop_test(values, a_special_case_leaves_the_other_lanes_alone, 0, 2);
    return suite;
}
