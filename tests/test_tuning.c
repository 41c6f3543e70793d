/* Timing a sequence: to choose among its schedules, and for its profile. No test depends on which
 * is faster. */
#include "expect.h"
#include "runtime/helpers.h"

#include "run/sequence.h"

enum { CELLS = 200, REPLAYS = 400 };

/* With no patience, a sequence tries all of its schedules from its first replays on. */
static kw_sequence *open_and_record(double patience)
{
    static kwg_tuning eager;
    eager = kwg_default_tuning;
    eager.pace_seconds = eager.trial_seconds = 0;
    eager.trial_patience = patience;
    ctx = open_device(NULL);
    ctx->device.target.tuning = &eager;
    zeros("u", KW_I32, kw_halo(kw_1d(CELLS), 1));
    zeros("v", KW_I32, kw_halo(kw_1d(CELLS), 1));
    return formula_sequence("v = max(u[i-1], u[i+1]) + 1; swap(u, v)");
}

static const char *explanation_after_a_run(kw_sequence *step)
{
    ASSERT_OK(kw_array_fill(kw_array_find(ctx, "u"), 0));
    ASSERT_OK(kw_sequence_run(step, REPLAYS));
    ck_assert_int_eq(kw_sequence_completed(step), REPLAYS);
    ASSERT_EACH(kw_array_find(ctx, "u"), REPLAYS);
    return kw_sequence_explain(step);
}

START_TEST(a_run_tries_its_schedules_unless_told_not_to_and_remembers_the_fastest)
{
    char remembered[200];
    enter_scratch_folder();
    setenv("KW_CACHE_DIR", "cache", 1);
    unsetenv("KW_CACHE");
    unsetenv("KW_SCHEDULE");
    kw_sequence *step = open_and_record(0);
    ASSERT_OK(kw_sequence_tuning(step, false));
    ASSERT_LACKS(explanation_after_a_run(step), "Tried");

    ASSERT_OK(kw_sequence_tuning(step, true));
    const char *plan = explanation_after_a_run(step);
    ASSERT_HAS(plan, "Tried: 1 launch for each replay");
    ASSERT_HAS(plan, "Tried: one launch runs up to");
    ASSERT_HAS(plan, "\nFastest: ");
    const char *fastest = strstr(plan, "\nFastest: ") + strlen("\nFastest: ");
    snprintf(remembered, sizeof remembered, "Remembered as the fastest: %.*s\n",
             (int)strcspn(fastest, "\n"), fastest);
    kw_close(ctx);

    plan = explanation_after_a_run(open_and_record(INFINITY));
    ASSERT_HAS(plan, remembered);
    ASSERT_LACKS(plan, "Tried");
    ck_assert_int_eq(counted(KW_COUNT_BUILDS), 0);
    kw_close(ctx);

    step = open_and_record(INFINITY);
    ASSERT_OK(kw_sequence_tuning(step, false));
    ASSERT_LACKS(explanation_after_a_run(step), "Remembered");
    kw_close(ctx);
}
END_TEST

/* The total's time and rate give its bytes, to the digits that the table has. */
static void expect_bytes(kw_sequence *step, int64_t replays, double expected)
{
    double seconds = 0;
    ASSERT_OK(kw_sequence_timing(step, true));
    ASSERT_OK(kw_sequence_run(step, replays));
    ASSERT_OK(kw_sequence_time(step, NULL, &seconds));
    const char *table = kw_sequence_profile(step);
    ASSERT_HAS(table, "  total");
    const char *rate = strstr(table, "  total");
    while (rate[-1] != ' ')
        rate--;
    ck_assert_msg(fabs(strtod(rate, NULL) - 1e-9 * expected / seconds) < 0.0051, "%s", table);
}

START_TEST(a_profile_counts_the_bytes_of_the_schedule_that_runs)
{
    letter_arrays("uv", kw_halo(kw_2d(256, 256), 1));
    const double pass = 2.0 * 256 * 256 * sizeof(float);
    kw_sequence *step = formula_sequence("v = u[i-1,j] + u[i,j+1]; swap(u, v)");
    ASSERT_OK(kw_sequence_tuning(step, false));
    ASSERT_OK(kw_sequence_setup(step));
    expect_bytes(step, 12, 12 * pass);
    ck_assert_int_eq(counted(KW_COUNT_LAUNCHES), 1);
    ASSERT_OK(kw_sequence_tile_size(step, 64, 4));
    expect_bytes(step, 12, 3 * pass);
    ASSERT_OK(kw_sequence_tile_size(step, 0, 0));
    ASSERT_OK(kw_sequence_tiling(step, false));
    expect_bytes(step, 12, 12 * pass);

    double all = 0, first = 0, second = 0;
    ASSERT_OK(kw_sequence_formula(step, "v = u[i-1,j] + u[i,j+1]"));
    expect_bytes(step, 2, 4 * pass);
    ASSERT_OK(kw_sequence_time(step, NULL, &all));
    ASSERT_OK(kw_sequence_time(step, "v", &first));
    ASSERT_OK(kw_sequence_time(step, "v #2", &second));
    ck_assert(first > 0 && second > 0 && first + second == all);
}
END_TEST

Suite *kw_test_suite(void)
{
    Suite *suite = suite_create("tuning");
    TCase *trials = plain_case(suite, "trials");
    tcase_set_tags(trials, "native");
    tcase_add_test(trials, a_run_tries_its_schedules_unless_told_not_to_and_remembers_the_fastest);
    tcase_add_test(tagged_case(suite, "profile", "native"),
                   a_profile_counts_the_bytes_of_the_schedule_that_runs);
    return suite;
}
