/* kw_kernel_bind of a name that a formula has used. */
#include "expect.h"

#define BIND(kernel, name, value) ASSERT_OK(kw_kernel_bind(kernel, name, value))

static kw_kernel *bound_kernel(const char *formula, kw_array *out, kw_array *in)
{
    kw_kernel *kernel = kw_kernel_new(ctx, "bound");
    BIND(kernel, "out", out);
    BIND(kernel, "in", in);
    ASSERT_OK(kw_kernel_formula(kernel, formula));
    return kernel;
}

START_TEST(rebinding_like_arrays_builds_nothing)
{
    kw_array *a = ramp("a", KW_F32, kw_1d(3)), *b = zeros("b", KW_F32, kw_1d(3));
    kw_kernel *kernel = bound_kernel("out = 2*in + 1", b, a);
    ASSERT_OK(run_kernel(kernel));
    const int64_t programs = counted(KW_COUNT_BUILDS) + counted(KW_COUNT_CACHE_LOADS);
    BIND(kernel, "in", b);
    BIND(kernel, "out", a);
    ASSERT_OK(run_kernel(kernel));
    ASSERT_CELLS(a, 3, 7, 11);

    /* The kernel lets go of an array that it no longer names, and keeps one that it does. */
    const int64_t bytes = counted(KW_COUNT_BYTES);
    kw_array *c = zeros("c", KW_F32, kw_1d(3));
    BIND(kernel, "out", c);
    kw_array_free(a);
    kw_array_free(b);
    ASSERT_OK(run_kernel(kernel));
    ASSERT_CELLS(c, 3, 7, 11);
    ck_assert_int_eq(counted(KW_COUNT_BYTES), bytes);
    ck_assert_int_eq(counted(KW_COUNT_BUILDS) + counted(KW_COUNT_CACHE_LOADS), programs);
}
END_TEST

START_TEST(a_merger_follows_new_types_numbers_and_names_of_the_context)
{
    kw_array *u = ramp("u", KW_I32, kw_1d(5)), *wide = ramp(NULL, KW_F64, kw_1d(5));
    kw_kernel *kernel = kw_kernel_new(ctx, "scale");
    BIND(kernel, "factor", 2);
    ASSERT_OK(kw_kernel_formula(kernel, "let t = factor*u"));
    ASSERT_OK(kw_kernel_index_list(kernel, kw_index_list_new(ctx, kw_1d(5), LIST(int64_t, 1, 3))));
    ASSERT_OK(kw_kernel_formula(kernel, "u = t"));
    kw_merger *merger = kw_merger_new(ctx, NULL);
    ASSERT_OK(kw_merger_add(merger, kernel));
    ck_assert_int_eq(kw_merger_launches(merger), 1);
    BIND(kernel, "factor", 0.5);
    BIND(kernel, "u", wide);
    ASSERT_OK(kw_merger_compute(merger));
    ASSERT_CELLS(wide, 0, 0.5, 2, 1.5, 4);
    ASSERT_EACH(u, i);
}
END_TEST

START_TEST(a_binding_between_formulas_is_for_the_later_ones)
{
    kw_array *fields[] = {zeros(NULL, KW_I32, kw_1d(2)), zeros(NULL, KW_I32, kw_1d(2)),
                          zeros(NULL, KW_I32, kw_1d(2))};
    kw_kernel *kernel = kw_kernel_new(ctx, "each");
    for (int n = 0; n < 2; n++) {
        BIND(kernel, "f", fields[n]);
        ASSERT_OK(kw_kernel_formula(kernel, n ? "f += 20" : "f += 1"));
    }
    ASSERT_OK(run_kernel(kernel));
    BIND(kernel, "f", fields[2]);
    ASSERT_OK(run_kernel(kernel));
    ASSERT_EACH(fields[0], 2);
    ASSERT_EACH(fields[1], 20);
    ASSERT_EACH(fields[2], 20);
}
END_TEST

START_TEST(options_and_ranges_outlast_a_rebinding)
{
    kw_array *a = zeros(NULL, KW_F32, kw_1d(64)), *b = zeros(NULL, KW_F64, kw_1d(64));
    kw_kernel *kernels[] = {bound_kernel("out = in*in + 1", a, a),
                            bound_kernel("out = in*in + 1", b, a)};
    for (int n = 0; n < 2; n++) {
        kw_kernel_width(kernels[n], 2);
        kw_kernel_strict(kernels[n], true);
        kw_kernel_stride(kernels[n], 0, 3);
        kw_kernel_extension(kernels[n], "cl_khr_fp64");
    }
    BIND(kernels[0], "out", b);
    ck_assert_str_eq(kw_kernel_source(kernels[0]), kw_kernel_source(kernels[1]));
    kw_kernel_range(kernels[0], 0, 0, 99);
    BIND(kernels[0], "out", a);
    ASSERT_FAILS(kw_kernel_setup(kernels[0]), KW_ERROR_BOUNDS, "64");
}
END_TEST

START_TEST(a_binding_that_cannot_take_effect_is_refused)
{
    kw_array *a = zeros("a", KW_F32, kw_1d(4)), *b = zeros("b", KW_F32, kw_1d(4));
    kw_kernel *unclear = bound_kernel("out = in", a, a);
    BIND(unclear, "in", b);
    ASSERT_OK(kw_kernel_formula(unclear, "out += 1"));
    ASSERT_FAILS(kw_kernel_setup(unclear), KW_ERROR_STATE, "bind it after the last formula");
    BIND(unclear, "in", b);
    ASSERT_OK(kw_kernel_setup(unclear));

    kw_kernel *mixed = bound_kernel("out = in", a, a);
    ASSERT_OK(kw_kernel_add(mixed, kw_assign(b, 1)));
    BIND(mixed, "in", b);
    ASSERT_FAILS(kw_kernel_setup(mixed), KW_ERROR_STATE, "'in' cannot be bound anew");

    kw_kernel *unfit = bound_kernel("out = in", a, b);
    BIND(unfit, "out", 3);
    ASSERT_FAILS(kw_kernel_setup(unfit), KW_ERROR_EXPRESSION, "with its new bindings: line 1");
}
END_TEST

Suite *kw_test_suite(void)
{
    Suite *suite = suite_create("rebind");
    TCase *runs = device_case(suite, "runs");
    tcase_add_test(runs, rebinding_like_arrays_builds_nothing);
    tcase_add_test(runs, a_merger_follows_new_types_numbers_and_names_of_the_context);
    tcase_add_test(runs, a_binding_between_formulas_is_for_the_later_ones);
    TCase *plans = target_case(suite, "plans");
    tcase_add_test(plans, options_and_ranges_outlast_a_rebinding);
    tcase_add_test(plans, a_binding_that_cannot_take_effect_is_refused);
    return suite;
}
