/* Kernels and arrays far larger than usual work; past a limit they are refused. */
#include "expect.h"

#include <sys/mman.h>

/* As a tree this has 2^depth leaves. */
static kw_expr doubled(kw_expr x, int depth)
{
    for (int n = 0; n < depth; n++)
        x = kw_add(x, x);
    return x;
}

static kw_kernel *assigning(kw_array *target, kw_expr value)
{
    kw_kernel *kernel = kw_kernel_new(ctx, "large");
    kw_kernel_add(kernel, kw_assign(target, value));
    return kernel;
}

START_TEST(deep_sharing_is_computed_once)
{
    kw_array *u = ramp("u", KW_F64, kw_halo(kw_1d(9), 1));
    kw_array *v = blank("v", KW_F64, kw_1d(9));
    kw_expr x = kw_shift(doubled(kw_of_array(u), 100), 1, 0, 0);
    for (int n = 0; n < 60; n++)
        x = kw_select(kw_gt(x, n), x, kw_neg(x));
    ASSERT_OK(run_kernel(assigning(v, x)));
    ASSERT_EACH(v, (i + 1) * 0x1p100);
}
END_TEST

START_TEST(repeated_smoothing_grows_with_its_width)
{
    kw_expr x = kw_of_array(zeros("u", KW_F32, kw_halo(kw_1d(9), 40)));
    for (int n = 0; n < 40; n++)
        x = kw_add(kw_shift(x, -1, 0, 0), kw_shift(x, 1, 0, 0));
    const char *source = kw_kernel_source(assigning(zeros("v", KW_F32, kw_1d(9)), x));
    ck_assert_msg(source, "%s", kw_error());
    ck_assert_uint_lt(strlen(source), 1000000);
}
END_TEST

START_TEST(a_sum_of_300_arrays_runs_where_the_device_takes_that_many)
{
    kw_array *v = blank("v", KW_F32, kw_1d(19));
    kw_expr sum = kw_int(0);
    for (int n = 1; n <= 300; n++)
        sum = kw_add(sum, filled(NULL, KW_F32, kw_1d(19), n));
    const kw_status outcome = run_kernel(assigning(v, sum));
    if (!kw_context_property(ctx, KW_PROPERTY_NATIVE) &&
        kw_context_property(ctx, KW_PROPERTY_MAX_ARGUMENTS) < (int64_t)301 * 8) {
        ASSERT_FAILS(outcome, KW_ERROR_LIMIT, "argument");
        return;
    }
    ASSERT_OK(outcome);
    ASSERT_EACH(v, 300 * 301 / 2);
}
END_TEST

static kw_expr chain(kw_expr x, int length)
{
    for (int n = 0; n < length; n++)
        x = n % 2 ? kw_add(x, n) : kw_bit_xor(x, 5 * n);
    return x;
}

static uint32_t chain_in_c(uint32_t x, uint32_t length)
{
    for (uint32_t n = 0; n < length; n++)
        x = n % 2 ? x + n : x ^ 5 * n;
    return x;
}

START_TEST(a_chain_of_thousands_of_operations_runs)
{
    kw_array *u = ramp("u", KW_U32, kw_1d(19));
    ASSERT_OK(run_kernel(assigning(u, chain(kw_of_array(u), 2000))));
    ASSERT_EACH(u, chain_in_c((uint32_t)i, 2000));
}
END_TEST

START_TEST(source_grows_in_step_with_the_kernel)
{
    kw_array *u = zeros("u", KW_U32, kw_halo(kw_1d(19), 1));
    kw_array *v = zeros("v", KW_U32, kw_1d(19));
    const char *small =
        kw_kernel_source(assigning(v, kw_shift(chain(kw_of_array(u), 5000), 1, 0, 0)));
    const char *large =
        kw_kernel_source(assigning(v, kw_shift(chain(kw_of_array(u), 50000), 1, 0, 0)));
    ck_assert_msg(small && large, "%s", kw_error());
    ck_assert_uint_lt(strlen(large), 12 * strlen(small));
}
END_TEST

START_TEST(no_depth_overflows_the_stack)
{
    enum { DEPTH = 50000 };
    kw_array *u = zeros("u", KW_I32, kw_1d(19));
    kw_array *v = zeros("v", KW_I32, kw_1d(19));
    kw_expr x = kw_of_array(u);
    kw_kernel *nested = kw_kernel_new(ctx, "nested");
    for (int n = 0; n < DEPTH; n++) {
        x = _i == 0 ? kw_at1(u, x) : _i == 1 ? kw_select(kw_gt(u, n), x, n) : kw_and(u, x);
        kw_kernel_if(nested, u);
    }
    ASSERT_OK(kw_kernel_setup(assigning(v, x)));
    ck_assert_int_eq(kw_kernel_setup(nested), KW_ERROR_LIMIT);
}
END_TEST

START_TEST(private_memory_and_tables_have_limits)
{
    zeros("u", KW_F32, kw_1d(19));
    ASSERT_ACCEPTED("float t[256]; t[i] = u; u = t[0]");
    ASSERT_REFUSED("float t[4194304]; t[i] = u; u = t[0]", KW_ERROR_LIMIT, "private");
    const int64_t lengths[] = {0, -1, INT64_C(1) << 32, INT64_C(1) << 61, INT64_MAX};
    for (int n = 0; n < COUNT_OF(lengths); n++) {
        kw_kernel *with_array = formula_kernel("u = 1");
        kw_kernel *with_table = formula_kernel("u = 1");
        kw_private_array(with_array, "t", KW_F64, lengths[n]);
        kw_table(with_table, "t", KW_I64, lengths, lengths[n]);
        ck_assert(kw_kernel_setup(with_array) && kw_kernel_setup(with_table));
    }
    kw_kernel *many = kw_kernel_new(ctx, "many");
    for (int n = 0; n < 20000; n++)
        kw_kernel_formula(many, "{ float t[256]; t[i] = u; u = t[0]; }");
    ck_assert_int_eq(kw_kernel_setup(many), KW_ERROR_LIMIT);
}
END_TEST

START_TEST(statements_and_operations_have_limits)
{
    kw_array *u = zeros("u", KW_U32, kw_1d(19));
    kw_kernel *wordy = kw_kernel_new(ctx, "wordy");
    const kw_expr statement = kw_assign(u, 1);
    int added = 0;
    while (added <= 1 << 16 && !kw_kernel_add(wordy, statement))
        added++;
    ck_assert_int_eq(added, 1 << 16);
    ASSERT_FAILS(kw_kernel_setup(wordy), KW_ERROR_LIMIT, "65536 statements");

    ASSERT_OK(kw_scope_begin(ctx));
    kw_expr x = chain(kw_of_array(u), 150000);
    ASSERT_FAILS(kw_kernel_setup(assigning(u, x)), KW_ERROR_LIMIT, "262144 operations");
    ASSERT_FAILS(kw_expr_status(chain(x, 1 << 19)), KW_ERROR_LIMIT, "kw_scope_end");
    ASSERT_OK(kw_scope_end(ctx));
    ASSERT_ACCEPTED("u = u + 1");
}
END_TEST

START_TEST(scalars_and_contexts_have_limits)
{
    int count = 0;
    while (count <= 1 << 18 && kw_scalar_new(ctx, NULL, KW_F32))
        count++;
    ck_assert_int_eq(count, 1 << 18);
    ASSERT_ERROR_HAS("at most 262144 scalars");

    static kw_context *others[4096];
    for (count = 0; count < COUNT_OF(others) && (others[count] = kw_open_target(KW_CPU));)
        count++;
    ck_assert_int_eq(count, 4095);
    ASSERT_ERROR_HAS("4096 contexts");
    while (count)
        kw_close(others[--count]);
}
END_TEST

START_TEST(stores_have_a_limit_unless_the_points_are_independent)
{
    zeros("u", KW_F32, kw_2d(19, 4097));
    kw_kernel *kernel = kw_kernel_new(ctx, "rows");
    kw_kernel_domain(kernel, kw_1d(19));
    for (int row = 0; row < 4097; row++) {
        char formula[32];
        snprintf(formula, sizeof formula, "u[i,%d] = 1", row);
        kw_kernel_formula(kernel, formula);
    }
    ASSERT_FAILS(kw_kernel_setup(kernel), KW_ERROR_LIMIT, "4096");
    ASSERT_OK(kw_kernel_independent(kernel, true));
    ASSERT_OK(kw_kernel_setup(kernel));
}
END_TEST

START_TEST(coordinates_pass_two_to_the_32)
{
    const int64_t start = (INT64_C(1) << 32) - 7;
    kw_array *v = blank("v", KW_I64, kw_components(kw_1d(21), 2));
    scalar_of("start", KW_I64, (double)start);
    kw_kernel *kernel = formula_kernel("v[i - start] = {i, i/3 + (i > 4294967295)}");
    ASSERT_OK(kw_kernel_independent(kernel, true));
    ASSERT_OK(kw_kernel_domain(kernel, kw_1d(2 * start)));
    ASSERT_OK(kw_kernel_range(kernel, 0, start, start + 21));
    ASSERT_OK(run_kernel(kernel));
    ASSERT_EACH(v, c ? (start + i) / 3 + (i >= 7) : start + i);
}
END_TEST

/* Only the pages that are touched take memory. */
START_TEST(indices_pass_two_to_the_32)
{
    const int64_t edge = INT64_C(1) << 32;
    const size_t bytes = (size_t)edge + 4096;
    uint8_t *host = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    ck_assert(host != MAP_FAILED);
    kw_array *u = kw_array_wrap(ctx, "u", KW_U8, kw_1d((int64_t)bytes), host);
    if (u) {
        kw_kernel *fill = formula_kernel("u = i%251 + 1");
        ASSERT_OK(kw_kernel_range(fill, 0, edge - 20, edge + 20));
        ASSERT_OK(run_kernel(fill));
        ck_assert(host[edge + 19] == (edge + 19) % 251 + 1 && host[edge + 20] == 0 &&
                  host[19] == 0);
        kw_array *v = ARRAY_OF("v", KW_I64, 5, 0x1p32 - 1, 0x1p32 + 5);
        RUN("v = u[v]");
        ASSERT_CELLS(v, 0, (double)((edge - 1) % 251 + 1), (double)((edge + 5) % 251 + 1));
    } else {
        ck_assert_int_lt(kw_context_property(ctx, KW_PROPERTY_MAX_ALLOCATION), (int64_t)bytes);
    }
    kw_close(ctx);
    ctx = NULL;
    munmap(host, bytes);
}
END_TEST

Suite *kw_test_suite(void)
{
    Suite *suite = suite_create("limits");
    TCase *run = device_case(suite, "run");
    tcase_add_test(run, deep_sharing_is_computed_once);
    tcase_add_test(run, a_sum_of_300_arrays_runs_where_the_device_takes_that_many);
    tcase_add_test(run, a_chain_of_thousands_of_operations_runs);
    tcase_add_test(run, coordinates_pass_two_to_the_32);
    tcase_add_test(tagged_case(suite, "gigabytes", "footprint native"), indices_pass_two_to_the_32);

    TCase *sources = target_case(suite, "sources");
    tcase_add_test(sources, repeated_smoothing_grows_with_its_width);
    tcase_add_test(sources, source_grows_in_step_with_the_kernel);
    tcase_add_loop_test(sources, no_depth_overflows_the_stack, 0, 3);
    tcase_add_test(sources, private_memory_and_tables_have_limits);
    tcase_add_test(sources, stores_have_a_limit_unless_the_points_are_independent);

    TCase *millions = target_case(suite, "millions");
    tcase_set_tags(millions, "footprint");
    tcase_add_test(millions, statements_and_operations_have_limits);
    tcase_add_test(millions, scalars_and_contexts_have_limits);
    return suite;
}
