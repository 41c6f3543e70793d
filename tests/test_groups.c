/* Work-group kernels: ids, local arrays and barriers. */
#include "expect.h"

static kw_kernel *in_groups(const char *formula, kw_shape count, kw_shape size)
{
    kw_kernel *kernel = kw_kernel_new(ctx, "grouped");
    kw_kernel_groups(kernel, count, size);
    kw_kernel_formula(kernel, formula);
    return kernel;
}

START_TEST(ids_make_up_the_coordinates)
{
    kw_array *v = blank("v", KW_I32, kw_components(kw_3d(6, 6, 2), 4));
    kw_kernel *kernel = in_groups("v.0 = local_id(0) + 10*local_id(1) + 100*local_id(2);"
                                  "v.1 = group_id(0) + 10*group_id(1) + 100*group_id(2);"
                                  "v.2 = group_size(0) + 10*group_size(1) + 100*group_size(2);"
                                  "v.3 = group_count(0) + 10*group_count(1) + 100*group_count(2)",
                                  kw_3d(2, 3, 1), kw_3d(3, 2, 2));
    ASSERT_OK(run_kernel(kernel));
    ck_assert_int_eq(kw_kernel_lanes(kernel), 1);
    ASSERT_EACH(v, ((int[]){i % 3 + 10 * (j % 2) + 100 * k, i / 3 + 10 * (j / 2), 223, 132})[c]);
}
END_TEST

START_TEST(a_group_shares_zeroed_local_arrays_across_barriers)
{
    ramp("u", KW_I32, kw_1d(40));
    kw_array *scan = blank("scan", KW_I32, kw_1d(40));
    kw_array *odd = blank("odd", KW_I32, kw_1d(40));
    kw_kernel *kernel =
        in_groups("local int sums[8]; local int count[1]; let me = local_id(0);"
                  "sums[me] += u; atomic_add(count[0], u%2); barrier();"
                  "for (int step = 1; step < group_size(0); step *= 2) {"
                  "    let left = me >= step ? sums[me - step] : 0; barrier();"
                  "    sums[me] += left; barrier();"
                  "}"
                  "scan = sums[me]; if (group_id(0) > 0) { barrier(); odd = count[0]; }",
                  kw_1d(5), kw_1d(8));
    for (int run = 0; run < 2; run++) {
        ASSERT_OK(run_kernel(kernel));
        ASSERT_EACH(scan, (i % 8 + 1) * (2 * i - i % 8) / 2);
        ASSERT_EACH(odd, i < 8 ? UNSET : 4);
    }
}
END_TEST

START_TEST(groups_may_overhang_and_keep_their_place_in_a_merger)
{
    ramp("u", KW_F32, kw_1d(10));
    kw_array *v = blank("v", KW_F32, kw_1d(10));
    kw_merger *merger = MERGER_OF("u = u + 1");
    ASSERT_OK(kw_merger_add(merger, in_groups("if (i < 10) v = 2*u", kw_1d(3), kw_1d(4))));
    ASSERT_OK(kw_merger_add(merger, formula_kernel("v = v + u")));
    ck_assert_int_eq(kw_merger_launches(merger), 3);
    ASSERT_OK(kw_merger_compute(merger));
    ASSERT_EACH(v, 3 * (i + 1));
}
END_TEST

START_TEST(a_barrier_under_varying_control_is_refused)
{
    static const char *const FORMULAS[] = {
        "if (local_id(0) < 2) barrier(); u = 1",
        "if (u > 0) u = 1; else barrier();",
        "for (int n = 0; n < i; n++) barrier(); u = 1",
        "if (i == 3) return; barrier(); u = 1",
        "for (int n = 0; n < 4; n++) { barrier(); if (u > n) break; } u = 1",
        "for (int n = 0; n < 4; n++) { if (u > n) continue; barrier(); } u = 1",
        "int n = 0; if (u > 0) n = 1; if (n) barrier(); u = 1",
        "int n = 0; while (n < 4) { barrier(); n += 1 + local_id(0); } u = 1",
    };
    zeros("u", KW_F32, kw_1d(16));
    for (int n = 0; n < COUNT_OF(FORMULAS); n++) {
        ck_assert_msg(kw_kernel_setup(in_groups(FORMULAS[n], kw_1d(4), kw_1d(4))), "%s",
                      FORMULAS[n]);
        ASSERT_ERROR_HAS("barrier");
    }
}
END_TEST

static kw_status set_up_with_tile(const char *formula, bool independent)
{
    kw_kernel *kernel = in_groups("local float t[8]; let me = local_id(0);", kw_1d(2), kw_1d(8));
    kw_kernel_formula(kernel, formula);
    kw_kernel_independent(kernel, independent);
    return kw_kernel_setup(kernel);
}

START_TEST(a_race_on_a_local_array_is_refused)
{
    static const char *const CERTAIN[] = {
        "t[me] = i + 1; u = t[7 - me]",
        "t[me] = u; barrier(); u = t[7 - me]; t[me] = 0",
        "t[me/2] = u; barrier(); u = t[me]",
        "if (me == 0) t[0] = u; u = t[0]",
        "atomic_add(t[0], u); u = t[0]",
        "t[me] = u; barrier(); for (int s = 4; s > 0; s >>= 1) if (me < s) t[me] += t[me + s];",
        "for (int n = 0; n < 3; n++) { t[me] = u; barrier(); u += t[me ^ 1]; }",
        "t[me] = u; if (group_id(0) == 0) barrier(); u = t[7 - me]",
    };
    static const char *const POSSIBLE[] = {
        "if (i < n) t[me] = u; u = t[7 - me]",
        "t[me] = u; u = t[bin]",
        "t[me] = u; u = t[n]",
        "for (int q = 0; q < 1 << 30; q++) t[me] += q; u = t[7 - me]",
        "t[bin] += 1; barrier(); u = t[me]",
        "for (int q = 0; q < n; q++) { t[me] = u; barrier(); u += t[7 - me]; }",
        "t[me] = u; if (n) barrier(); u = t[7 - me]",
    };
    static const char *const SOUND[] = {
        "t[me] = u; barrier(); u = t[7 - me] + t[bin] + t[n]",
        "t[7 - me] = u; t[7 - me] += 1; u = t[7 - me]",
        "t[0] = n; barrier(); u = t[0]",
        "if (u == n) t[0] = u; barrier(); u = t[0]",
        "atomic_add(t[bin], 1); barrier(); u = t[me]",
        "if (me < 4) t[me] = u; u = me < 4 ? t[me + 4] : me > 7 && t[7 - me]",
        "if (me >= 4) return; t[me] = u; u = t[7 - me]",
        "for (int s = 4; s; s /= 2) { if (me < s) t[me] += t[me + s]; barrier(); } u = t[0]",
        "for (int s = n; s; s /= 2) { if (me < s) t[me] += t[me + s]; barrier(); } u = t[0]",
        "for (int s = 1; s < n; s *= 2) { if (me%(2*s) == 0) t[me] += t[me + s]; barrier(); }",
        "for (int q = 0; q < 1 << 30; q++) { t[me] = u; barrier(); u = t[me ^ 1]; barrier(); }",
        "if (n) t[me] = u; else u = t[7 - me];",
    };
    zeros("u", KW_F32, kw_1d(16));
    zeros("bin", KW_I32, kw_1d(16));
    scalar_of("n", KW_I32, 0);
    for (int n = 0; n < COUNT_OF(CERTAIN); n++) {
        ck_assert_msg(set_up_with_tile(CERTAIN[n], true) == KW_ERROR_HAZARD, "%s", CERTAIN[n]);
        ASSERT_FAILS(set_up_with_tile(CERTAIN[n], false), KW_ERROR_HAZARD, "local array 't'");
        ck_assert_msg(!strstr(kw_error(), "independent"), "%s", kw_error());
    }
    for (int n = 0; n < COUNT_OF(POSSIBLE); n++) {
        ck_assert_msg(set_up_with_tile(POSSIBLE[n], false) == KW_ERROR_HAZARD, "%s", POSSIBLE[n]);
        ASSERT_ERROR_HAS("kw_kernel_independent");
        ASSERT_OK(set_up_with_tile(POSSIBLE[n], true));
    }
    for (int n = 0; n < COUNT_OF(SOUND); n++)
        ck_assert_msg(!set_up_with_tile(SOUND[n], false), "%s: %s", SOUND[n], kw_error());
}
END_TEST

START_TEST(barriers_order_the_points_of_one_group_alone)
{
    zeros("u", KW_F32, kw_halo(kw_1d(16), 1));
    zeros("v", KW_F32, kw_1d(16));
    kw_kernel *one = in_groups("u = 1; barrier(); v = u[i+1]", kw_1d(1), kw_1d(16));
    kw_kernel *two = in_groups("u = 1; barrier(); v = u[i+1]", kw_1d(2), kw_1d(8));
    ASSERT_OK(kw_kernel_independent(one, true) || kw_kernel_independent(two, true));
    ASSERT_OK(kw_kernel_setup(one));
    ASSERT_FAILS(kw_kernel_setup(two), KW_ERROR_HAZARD, "(i = 8)");
}
END_TEST

START_TEST(groups_must_fit_the_device)
{
    zeros("u", KW_F32, kw_2d(64, 64));
    ASSERT_OK(kw_target_set(ctx, KW_PROPERTY_MAX_GROUP_SIZE, 128));
    ASSERT_OK(kw_target_set(ctx, KW_PROPERTY_LOCAL_MEMORY, 4096));
    ASSERT_OK(
        kw_kernel_setup(in_groups("local float t[1024]; u = t[i]", kw_2d(1, 1), kw_2d(16, 8))));
    ASSERT_FAILS(kw_kernel_setup(in_groups("u = 1", kw_2d(1, 1), kw_2d(16, 9))), KW_ERROR_LIMIT,
                 "128");
    ASSERT_FAILS(kw_kernel_setup(in_groups("local float s[600], t[600]; u = s[i] + t[i]",
                                           kw_2d(1, 1), kw_2d(4, 4))),
                 KW_ERROR_LIMIT, "4096");
    ck_assert_int_ne(kw_kernel_setup(in_groups("u = 1", kw_2d(1, 1), kw_1d(4))), KW_OK);
    ck_assert_int_ne(kw_kernel_setup(in_groups("u = 1", kw_2d(1, 1), kw_2d(0, 4))), KW_OK);
    ck_assert_int_ne(kw_kernel_setup(in_groups("u = 1", kw_2d(INT64_C(1) << 62, 1), kw_2d(4, 1))),
                     KW_OK);
    ASSERT_FAILS(kw_kernel_setup(in_groups("u = 1", kw_2d(17, 1), kw_2d(4, 1))), KW_ERROR_BOUNDS,
                 "u");
}
END_TEST

START_TEST(the_words_of_groups_need_groups)
{
    static const char *const FORMULAS[] = {"u = local_id(0)", "barrier(); u = 1",
                                           "local float t[4]; u = t[0]"};
    zeros("u", KW_F32, kw_1d(16));
    for (int n = 0; n < COUNT_OF(FORMULAS); n++) {
        ck_assert_msg(kw_kernel_setup(formula_kernel(FORMULAS[n])), "%s", FORMULAS[n]);
        ASSERT_ERROR_HAS("group");
    }
    kw_kernel *ranged = in_groups("u = 1", kw_1d(4), kw_1d(4));
    kw_kernel_range(ranged, 0, 1, 3);
    ck_assert_int_ne(kw_kernel_setup(ranged), KW_OK);
    ASSERT_ERROR_HAS("range");
}
END_TEST

Suite *kw_test_suite(void)
{
    Suite *suite = suite_create("groups");
    tcase_add_test(tagged_case(suite, "barriers", "quick oclgrind"),
                   a_group_shares_zeroed_local_arrays_across_barriers);
    TCase *run = tagged_case(suite, "run", "oclgrind");
    tcase_add_test(run, ids_make_up_the_coordinates);
    tcase_add_test(run, groups_may_overhang_and_keep_their_place_in_a_merger);

    TCase *refusals = target_case(suite, "refusals");
    tcase_add_test(refusals, a_barrier_under_varying_control_is_refused);
    tcase_add_test(refusals, a_race_on_a_local_array_is_refused);
    tcase_add_test(refusals, barriers_order_the_points_of_one_group_alone);
    tcase_add_test(refusals, groups_must_fit_the_device);
    tcase_add_test(refusals, the_words_of_groups_need_groups);
    return suite;
}
