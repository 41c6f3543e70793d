/* A small run is one launch, in which a few work-items meet after each step. */
#define _GNU_SOURCE /* NOLINT: for sched_setaffinity */
#include "expect.h"

#include "context/context.h"

#include <sched.h>

/* A sum feeds back into the grid, so all must meet twice in each replay. */
static kw_sequence *adaptive_step(void)
{
    const kw_shape grid = kw_halo(kw_2d(128, 96), 1);
    noise("u", KW_U32, grid);
    noise("v", KW_U32, grid);
    scalar_of("total", KW_U64, 1);
    scalar_of("n", KW_I32, 0);
    kw_sequence *step =
        formula_sequence("v = u[i-1,j] + 3*u[i+1,j] + 5*u[i,j-1] + 7*u[i,j+1] + (uint)total;"
                         "total = sum(v ^ u); swap(u, v); n++");
    ASSERT_OK(kw_sequence_tuning(step, false));
    ASSERT_OK(kw_sequence_setup(step));
    return step;
}

/* The second time, the driver's four threads inherit a mask with one CPU. */
START_TEST(more_work_items_than_free_cores_give_the_plain_bits_in_few_launches)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    ck_assert(!_i || sched_setaffinity(0, sizeof one, &one) == 0);
    setenv("POCL_MAX_PTHREAD_COUNT", "4", 1);
    unsetenv("KW_SCHEDULE");
    ctx = kw_open(NULL);
    ck_assert_msg(ctx, "%s", kw_error());
    ctx->device.target.property[KW_PROPERTY_CORES] = 4;
    kw_sequence *step = adaptive_step();
    ASSERT_HAS(kw_sequence_explain(step), "replays, shared on 4 cores");
    ck_assert_int_lt(expect_plain_results(step, 501), 20);
    kw_close(ctx);
}
END_TEST

START_TEST(a_stop_ends_a_shared_run_after_a_whole_replay)
{
    kw_sequence *step = adaptive_step();
    ASSERT_HAS(kw_sequence_explain(step), "one launch runs up to");
    ASSERT_OK(kw_sequence_start(step, INT64_MAX));
    while (kw_sequence_completed(step) < 300)
        ck_assert_int_eq(kw_sequence_await(step, 0.001), KW_TIMEOUT);
    ASSERT_OK(kw_sequence_stop(step));
    ASSERT_OK(kw_sequence_await(step, -1));
    const int64_t completed = kw_sequence_completed(step);
    ck_assert_int_lt(counted(KW_COUNT_LAUNCHES), completed / 4);
    ASSERT_VALUE(kw_scalar_find(ctx, "n"), completed);

    kw_scalar *again = scalar_of("again", KW_U64, 0);
    RUN("again = sum(u ^ v)");
    ASSERT_VALUE(again, value_of(kw_scalar_find(ctx, "total")));
}
END_TEST

Suite *kw_test_suite(void)
{
    Suite *suite = suite_create("shared launches");
    TCase *crowded = plain_case(suite, "crowded");
    tcase_set_tags(crowded, "native");
    tcase_add_loop_test(crowded,
                        more_work_items_than_free_cores_give_the_plain_bits_in_few_launches, 0, 2);
    tcase_add_test(tagged_case(suite, "stop", "native"),
                   a_stop_ends_a_shared_run_after_a_whole_replay);
    return suite;
}
