/* When a sequence is tiled in time, and what that costs. test_random_stencils.c checks the bits of
 * many more shapes of step. */
#include "expect.h"

static const char HEAT[] = "v = u + 3*(u[i-1,j] + u[i+1,j] + u[i,j-1] + u[i,j+1])";

typedef struct stepper {
    kw_array *u, *v;
    kw_sequence *sequence;
} stepper;

static stepper record(const char *formula, kw_array *u, kw_array *v)
{
    const stepper made = {u, v, kw_sequence_new(ctx, "steps")};
    kw_kernel *kernel = kw_kernel_new(ctx, "step");
    kw_kernel_bind(kernel, "u", u);
    kw_kernel_bind(kernel, "v", v);
    kw_kernel_formula(kernel, formula);
    ASSERT_OK(kw_sequence_kernel(made.sequence, kernel));
    ASSERT_OK(kw_sequence_swap(made.sequence, u, v));
    return made;
}

static stepper planned(const char *formula)
{
    const kw_shape shape = kw_halo(kw_2d(8192, 8192), 1);
    return record(formula, zeros("u", KW_F32, shape), zeros("v", KW_F32, shape));
}

static bool is_tiled(kw_sequence *sequence)
{
    const char *plan = kw_sequence_explain(sequence);
    ck_assert_msg(plan, "%s", kw_error());
    const bool on = strstr(plan, "Time tiling: on");
    ck_assert_msg(on || strstr(plan, "Time tiling: off"), "%s", plan);
    return on;
}

START_TEST(a_large_stencil_is_tiled_unless_that_is_switched_off)
{
    kw_sequence *sequence = planned(HEAT).sequence;
    ck_assert(is_tiled(sequence));
    ASSERT_OK(kw_sequence_tiling(sequence, false));
    ck_assert(!is_tiled(sequence));
    ASSERT_OK(kw_sequence_tiling(sequence, true));
    ck_assert(is_tiled(sequence));
    ASSERT_OK(kw_sequence_timing(sequence, true));
    ck_assert(is_tiled(sequence));
}
END_TEST

START_TEST(steps_that_reach_everywhere_are_not_tiled)
{
    static const char *const FORMULAS[] = {"v = u[(int)u, j]", "v = u[8191 - i, 8191 - j]",
                                           "v = u[j, i]", "v = u - u[0, 0]", "v = u/s; s = sum(v)"};
    scalar_of("s", KW_F32, 1);
    for (int n = 0; n < COUNT_OF(FORMULAS); n++) {
        kw_sequence *sequence = planned(FORMULAS[n]).sequence;
        ASSERT_OK(kw_sequence_tile_size(sequence, 16, 4));
        ck_assert_msg(!is_tiled(sequence), "%s", FORMULAS[n]);
    }
    kw_sequence *calling = planned(HEAT).sequence;
    ASSERT_OK(kw_sequence_call(calling, do_nothing, NULL));
    ck_assert(!is_tiled(calling));
    ck_assert_ptr_nonnull(strstr(strstr(kw_sequence_explain(calling), "Time tiling"), "host"));
}
END_TEST

START_TEST(a_gpu_is_tiled_too)
{
    kw_close(ctx);
    ctx = kw_open_target(KW_GPU);
    ck_assert(is_tiled(planned(HEAT).sequence));
}
END_TEST

static void expect_same(kw_array *expected, kw_array *got)
{
    cell_walk wanted = walk_cells(expected, true, __LINE__);
    for (cell_walk walk = walk_cells(got, true, __LINE__); next_cell(&walk);)
        expect_cell(&walk, ((const uint32_t *)wanted.cells)[walk.place]);
    free(wanted.cells);
}

/* Runs the steps with and without tiling, and returns the launches of the tiled run. */
static int64_t compare(const char *formula, kw_shape shape, int steps, const char *schedule)
{
    const stepper plain = record(formula, ramp("u", KW_U32, shape), blank("v", KW_U32, shape));
    const stepper tiled = record(formula, ramp("u", KW_U32, shape), blank("v", KW_U32, shape));
    const int64_t bytes = counted(KW_COUNT_BYTES);
    ASSERT_OK(kw_sequence_run(tiled.sequence, steps));
    const int64_t launches = counted(KW_COUNT_LAUNCHES);
    ck_assert_int_le(counted(KW_COUNT_BYTES) - bytes,
                     (has_cpu_schedule() ? bytes / 20 : bytes) + 4096);
    ck_assert_int_eq(kw_sequence_completed(tiled.sequence), steps);
    ck_assert(!has_cpu_schedule() || strstr(kw_sequence_explain(tiled.sequence), schedule));

    ASSERT_OK(kw_sequence_tiling(plain.sequence, false));
    ASSERT_OK(kw_sequence_run(plain.sequence, steps));
    ck_assert_int_eq(counted(KW_COUNT_LAUNCHES) - launches, steps);
    expect_same(plain.u, tiled.u);
    expect_same(plain.v, tiled.v);
    return launches;
}

START_TEST(automatic_tiles_give_the_plain_bits_in_little_extra_memory)
{
    const int64_t rows = kw_context_property(ctx, KW_PROPERTY_CACHE) / 4 / 2003 + 1000;
    compare(HEAT, kw_halo(kw_2d(2003, rows), 1), 37, "Time tiling: on");
}
END_TEST

START_TEST(a_small_problem_runs_many_steps_in_a_launch)
{
    const int64_t launches = compare("v = u + 3*u[i-1] + 5*u[i+1]", kw_halo(kw_1d(1000), 1), 5001,
                                     "one launch runs up to");
    ck_assert(!has_cpu_schedule() || launches < 50);
}
END_TEST

/* The stages have two statements each, so they need scratch; the third could reuse the first's. */
START_TEST(stages_in_temporaries_are_tiled_and_keep_their_zero_halos)
{
    enum { CELLS = 300, STEPS = 9 };
    static const char *const STAGES[] = {"a = u; a += 1", "b = a[i-1]; b += a[i+1]",
                                         "c = b[i-1]; c += b[i+1]", "u = c[i-1] + c[i+1]"};
    kw_array *u = zeros("u", KW_U32, kw_1d(CELLS));
    kw_array_temporary(ctx, "a", KW_U32, kw_halo(kw_1d(CELLS), 1));
    kw_array_temporary(ctx, "b", KW_U32, kw_halo(kw_1d(CELLS), 1));
    kw_array_temporary(ctx, "c", KW_U32, kw_halo(kw_1d(CELLS), 40));
    kw_sequence *sequence = kw_sequence_new(ctx, "stages");
    for (int n = 0; n < COUNT_OF(STAGES); n++)
        ASSERT_OK(kw_sequence_kernel(sequence, formula_kernel(STAGES[n])));
    ASSERT_OK(kw_sequence_tile_size(sequence, 32, 2));
    ck_assert(!has_cpu_schedule() || is_tiled(sequence));
    ASSERT_OK(kw_sequence_run(sequence, STEPS - 3));
    ASSERT_OK(kw_sequence_tiling(sequence, false));
    ASSERT_OK(kw_sequence_run(sequence, 3));

    uint32_t expected[CELLS + 2] = {0};
    for (int pass = 0; pass < 3 * STEPS; pass++) {
        const uint32_t added = pass % 3 == 0;
        uint32_t left = 0;
        for (int n = 1; n <= CELLS; n++) {
            const uint32_t here = expected[n] + added;
            expected[n] = left + (n < CELLS ? expected[n + 1] + added : 0);
            left = here;
        }
    }
    ASSERT_EACH(u, expected[i + 1]);
}
END_TEST

Suite *kw_test_suite(void)
{
    Suite *suite = suite_create("tiling");
    TCase *plans = target_case(suite, "plans");
    tcase_set_tags(plans, "native");
    tcase_add_test(plans, a_large_stencil_is_tiled_unless_that_is_switched_off);
    tcase_add_test(plans, steps_that_reach_everywhere_are_not_tiled);
    tcase_add_test(plans, a_gpu_is_tiled_too);

    TCase *run = device_case(suite, "run");
    tcase_add_test(run, automatic_tiles_give_the_plain_bits_in_little_extra_memory);
    tcase_add_test(run, a_small_problem_runs_many_steps_in_a_launch);
    tcase_add_test(run, stages_in_temporaries_are_tiled_and_keep_their_zero_halos);
    return suite;
}
