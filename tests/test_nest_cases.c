/* Small programs of kinds that the compiler once got wrong, run on the host without a driver. */
#include "expect.h"
#include "nest/device.h"

static void open_host(void)
{
    nest = (nest_device){.tuning = kwg_default_tuning, .property[KW_PROPERTY_NATIVE] = 1};
    ctx = kw_open_target(KW_CPU);
    ck_assert_msg(ctx, "%s", kw_error());
}

static void close_host(void)
{
    kw_close(ctx);
}

static kw_kernel *ranged(const char *formula, int axis, int64_t begin, int64_t end)
{
    kw_kernel *kernel = formula_kernel(formula);
    ASSERT_OK(kw_kernel_range(kernel, axis, begin, end));
    return kernel;
}

#define SEQUENCE_OF(...) sequence_of((kw_kernel *[]){__VA_ARGS__, NULL})
static kw_sequence *sequence_of(kw_kernel *const *kernels)
{
    kw_sequence *sequence = kw_sequence_new(ctx, "steps");
    while (*kernels)
        ASSERT_OK(kw_sequence_kernel(sequence, *kernels++));
    return sequence;
}

#define ASSERT_PLAN_HAS(sequence, words)                                                           \
    ck_assert_msg(strstr(kw_sequence_explain(sequence), words), "%s", kw_sequence_explain(sequence))

START_TEST(a_probe_can_follow_a_pipeline_in_its_launch)
{
    nest.tuning.least_pipeline = nest.tuning.inline_cost = nest.tuning.ring_cost = 0;
    ramp("u", KW_F32, kw_2d(8, 8));
    zeros("v", KW_F32, kw_2d(8, 8));
    kw_array_temporary(ctx, "t", KW_F32, kw_2d(8, 8));
    scalar_of("at", KW_I32, 3);
    kw_scalar *probe = scalar_of("probe", KW_F32, 0);
    kw_sequence *steps = SEQUENCE_OF(formula_kernel("t = 2*u"), ranged("v = t[i, j + 1]", 1, 0, 7),
                                     formula_kernel("probe = v[at, at]"));
    ASSERT_PLAN_HAS(steps, "ring");
    ASSERT_OK(kw_sequence_run(steps, 1));
    ASSERT_VALUE(probe, 2 * 403);
}
END_TEST

START_TEST(a_temporary_can_be_read_at_no_point)
{
    const kw_shape empty = kw_halo(kw_2d(0, 4), 1);
    ramp("u", KW_F32, empty);
    kw_array *v = filled("v", KW_F32, empty, 5);
    kw_array_temporary(ctx, "t", KW_F32, empty);
    ASSERT_OK(kw_sequence_run(
        SEQUENCE_OF(formula_kernel("t = 2*u"), formula_kernel("v = t + t[i, j - 1]")), 1));
    ASSERT_EACH_PADDED(v, 5);
}
END_TEST

START_TEST(inlining_makes_no_hazard_in_a_halo)
{
    kw_array *u = ramp("u", KW_F32, kw_halo(kw_1d(4), 3));
    kw_array_temporary(ctx, "t", KW_F32, kw_halo(kw_1d(4), 3));
    ASSERT_OK(kw_sequence_run(
        SEQUENCE_OF(formula_kernel("t = 2*u"), ranged("u = t[i + 1] + 7", 0, -3, 0)), 1));
    ASSERT_PADDED(u, 7, 7, 7, 0, 1, 2, 3, 4, 5, 6);
}
END_TEST

Suite *kw_test_suite(void)
{
    Suite *suite = suite_create("nest cases");
    TCase *tests = plain_case(suite, "cases");
    tcase_add_checked_fixture(tests, open_host, close_host);
    tcase_add_test(tests, a_probe_can_follow_a_pipeline_in_its_launch);
    tcase_add_test(tests, a_temporary_can_be_read_at_no_point);
    tcase_add_test(tests, inlining_makes_no_hazard_in_a_halo);
    return suite;
}
