/* Scalars, set by the host or by kernels. */
#include "expect.h"

START_TEST(integers_hold_their_whole_range_and_no_more)
{
    const kw_type type = (kw_type)_i;
    const int64_t lowest = ref_lowest(type).i;
    const uint64_t highest = ref_highest(type).u;
    kw_scalar *s = kw_scalar_new(ctx, "count", type);
    int64_t low = 1;
    uint64_t high = 1;
    ASSERT_VALUE(s, 0);
    ASSERT_OK(kw_scalar_set_i64(s, lowest));
    ASSERT_OK(kw_scalar_get_i64(s, &low));
    ck_assert_int_eq(low, lowest);
    ASSERT_OK(kw_scalar_set_u64(s, highest));

    if (lowest > INT64_MIN)
        ASSERT_FAILS(kw_scalar_set_i64(s, lowest - 1), KW_ERROR_ARGUMENT, "count");
    if (highest < UINT64_MAX)
        ASSERT_FAILS(kw_scalar_set_u64(s, highest + 1), KW_ERROR_ARGUMENT, "count");
    const double unfit[] = {(double)highest + 1, 2.5, NAN, -INFINITY, 1e30};
    for (int n = 0; n < COUNT_OF(unfit); n++)
        ASSERT_FAILS(kw_scalar_set(s, unfit[n]), KW_ERROR_ARGUMENT, "count");
    ASSERT_OK(kw_scalar_get_u64(s, &high));
    ck_assert_uint_eq(high, highest);
}
END_TEST

START_TEST(floats_round_and_keep_special_values)
{
    kw_scalar *s = kw_scalar_new(ctx, "s", KW_F32);
    const double values[] = {0.1, -0.0, NAN, -INFINITY, 1e-45, 16777217};
    for (int n = 0; n < COUNT_OF(values); n++) {
        ASSERT_OK(kw_scalar_set(s, values[n]));
        ASSERT_VALUE(s, (float)values[n]);
    }
    /* By way of a double this would be a tie, and round down. */
    ASSERT_OK(kw_scalar_set_i64(s, (INT64_C(1) << 60) + (INT64_C(1) << 36) + 1));
    ASSERT_VALUE(s, 0x1.000002p60);

    /* The first rounds down to the largest float, and the second up to infinity. */
    ASSERT_OK(kw_scalar_set(s, 0x1.fffffefp127));
    ASSERT_FAILS(kw_scalar_set(s, 0x1.ffffffp127), KW_ERROR_ARGUMENT, "its type is f32");
    ASSERT_FAILS(kw_array_fill(zeros("u", KW_F32, kw_1d(1)), -1e39), KW_ERROR_ARGUMENT, "'u'");
    ASSERT_VALUE(s, 0x1.fffffep127);
}
END_TEST

START_TEST(exact_reads_refuse_what_they_cannot_hold)
{
    int64_t whole = UNSET;
    uint64_t natural = UNSET;
    ASSERT_FAILS(kw_scalar_get_i64(scalar_of("part", KW_F64, 2.5), &whole), KW_ERROR_ARGUMENT,
                 "part");
    ASSERT_FAILS(kw_scalar_get_i64(scalar_of("huge", KW_U64, 0x1p63), &whole), KW_ERROR_ARGUMENT,
                 "huge");
    ASSERT_FAILS(kw_scalar_get_u64(scalar_of("debt", KW_I8, -1), &natural), KW_ERROR_ARGUMENT,
                 "debt");
    ck_assert(whole == UNSET && natural == UNSET);
    ASSERT_OK(kw_scalar_get_i64(scalar_of("real", KW_F32, -3), &whole));
    ck_assert_int_eq(whole, -3);
}
END_TEST

START_TEST(each_compute_sees_the_value_set_before_it)
{
    kw_array *u = zeros("u", KW_I32, kw_1d(1000));
    kw_scalar *s = kw_scalar_new(ctx, "s", KW_I32);
    kw_kernel *add = formula_kernel("u += s");
    ASSERT_OK(kw_kernel_setup(add));
    const int64_t programs = counted(KW_COUNT_BUILDS) + counted(KW_COUNT_CACHE_LOADS);
    for (int value = 1; value <= 200; value++) {
        ASSERT_OK(kw_scalar_set(s, value));
        ASSERT_OK(kw_kernel_compute(add));
    }
    ASSERT_EACH(u, 200 * 201 / 2);
    ck_assert_int_eq(counted(KW_COUNT_BUILDS) + counted(KW_COUNT_CACHE_LOADS), programs);
}
END_TEST

START_TEST(host_and_kernels_take_turns_without_waiting)
{
    kw_scalar *a = scalar_of("a", KW_I64, 1);
    kw_scalar *b = scalar_of("b", KW_U8, 0);
    kw_array *u = blank("u", KW_I64, kw_1d(3));
    kw_kernel *step = formula_kernel("a = 3*a + 1; b = a + 250");
    kw_kernel *use = formula_kernel("u = a + 1000*b");
    ASSERT_OK(kw_kernel_setup(step));
    ASSERT_OK(kw_kernel_setup(use));
    const int64_t waits = counted(KW_COUNT_WAITS);
    ASSERT_OK(kw_kernel_compute(step));
    ASSERT_OK(kw_scalar_set(a, 2));
    ASSERT_OK(kw_kernel_compute(step));
    ASSERT_OK(kw_kernel_compute(step));
    ASSERT_OK(kw_kernel_compute(use));
    ASSERT_OK(kw_scalar_set(a, -9));
    ck_assert_int_eq(counted(KW_COUNT_WAITS), waits);
    ASSERT_EACH(u, 22 + 1000 * 16);
    ASSERT_VALUE(a, -9);
    ASSERT_VALUE(b, 16);
}
END_TEST

START_TEST(a_constant_is_built_in_and_a_new_value_rebuilds)
{
    kw_array *u = blank("u", KW_F32, kw_1d(5));
    kw_scalar *s = scalar_of("s", KW_I32, 12345);
    kw_kernel *kernel = formula_kernel("u = s/2");
    ck_assert_ptr_null(strstr(kw_kernel_source(kernel), "6172"));
    ASSERT_OK(kw_scalar_constant(s, true));
    ASSERT_OK(run_kernel(kernel));
    ASSERT_EACH(u, 6172);
    ASSERT_OK(kw_scalar_set(s, 7));
    ASSERT_OK(run_kernel(kernel));
    ASSERT_EACH(u, 3);
    ck_assert_int_eq(counted(KW_COUNT_BUILDS) + counted(KW_COUNT_CACHE_LOADS), 2);
}
END_TEST

START_TEST(no_kernel_assigns_a_constant)
{
    kw_scalar *s = scalar_of("order", KW_I32, 2);
    kw_kernel *kernel = formula_kernel("order = order + 1");
    ASSERT_OK(kw_kernel_setup(kernel));
    ASSERT_OK(kw_scalar_constant(s, true));
    ck_assert_int_ne(kw_kernel_setup(kernel), KW_OK);
    ASSERT_ERROR_HAS("order");
    ASSERT_OK(kw_scalar_constant(s, false));
    ASSERT_OK(kw_kernel_setup(kernel));
}
END_TEST

START_TEST(a_scalar_is_assigned_once_from_what_all_points_share)
{
    letter_arrays("uv", kw_1d(8));
    scalar_of("total", KW_F32, 0);
    ASSERT_ACCEPTED("v = u/total; total = sum(v)");
    ASSERT_REFUSED("total = sum(u); v = u/total", KW_ERROR_HAZARD, "total");
    ASSERT_REFUSED("total = u", KW_ERROR_EXPRESSION, "total");
    ASSERT_REFUSED("v = u; total = i", KW_ERROR_EXPRESSION, "total");
    ASSERT_REFUSED("if (u > 0) total = 1", KW_ERROR_EXPRESSION, "total");
    ASSERT_REFUSED("v = u/sum(u)", KW_ERROR_HAZARD, "two kernels");
    ASSERT_REFUSED("total = sum(u - sum(u))", KW_ERROR_HAZARD, "two kernels");
}
END_TEST

Suite *kw_test_suite(void)
{
    Suite *suite = suite_create("scalars");
    TCase *host = device_case(suite, "host");
    tcase_add_loop_test(host, integers_hold_their_whole_range_and_no_more, KW_I8, KW_U64 + 1);
    tcase_add_test(host, floats_round_and_keep_special_values);
    tcase_add_test(host, exact_reads_refuse_what_they_cannot_hold);
    tcase_add_test(host, each_compute_sees_the_value_set_before_it);
    tcase_add_test(host, a_constant_is_built_in_and_a_new_value_rebuilds);
    tcase_add_test(tagged_case(suite, "kernels", "quick oclgrind"),
                   host_and_kernels_take_turns_without_waiting);

    TCase *refusals = target_case(suite, "refusals");
    tcase_add_test(refusals, no_kernel_assigns_a_constant);
    tcase_add_test(refusals, a_scalar_is_assigned_once_from_what_all_points_share);
    return suite;
}
