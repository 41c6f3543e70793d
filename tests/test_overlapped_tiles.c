/* The schedules of a GPU beyond the plain one: overlapped tiles, and replays in one work-group.
 * They run on any device, and must give the bits of the plain schedule, halos included. */
#include "expect.h"

#include "context/context.h"

enum { ARRAYS = 4 };

static const char HEAT[] = "v = u + 3*(u[i-1,j] + u[i+1,j] + u[i,j-1] + u[i,j+1]); swap(u, v);";

static void open_as_gpu(void)
{
    setenv("KW_SCHEDULE", "grid", 1);
    setenv("KW_PORTABLE", "1", 1);
    ctx = kw_open(NULL);
    ck_assert_msg(ctx, "%s", kw_error());
}

static void close_context(void)
{
    kw_close(ctx);
}

typedef struct model {
    kw_array *arrays[ARRAYS];
    kw_scalar *clock;
    kw_sequence *sequence;
} model;

/* Integers wrap, so a wrong cell never fades. */
static model new_model(const char *text, kw_shape shape)
{
    static const char *const names[ARRAYS] = {"u", "v", "w", "trace"};
    const model made = {{ramp(NULL, KW_U32, shape), blank(NULL, KW_U32, shape),
                         ramp(NULL, KW_U32, shape), zeros(NULL, KW_U32, kw_2d(4, 16))},
                        scalar_of(NULL, KW_I32, 0),
                        kw_sequence_new(ctx, "steps")};
    for (int n = 0; n < ARRAYS; n++)
        ASSERT_OK(kw_sequence_bind(made.sequence, names[n], made.arrays[n]));
    ASSERT_OK(kw_sequence_bind(made.sequence, "n", made.clock));
    ASSERT_OK(kw_sequence_bind(made.sequence, "px", ARRAY_OF(NULL, KW_I32, 0, 7, 7, 12)));
    ASSERT_OK(kw_sequence_bind(made.sequence, "py", ARRAY_OF(NULL, KW_I32, 8, 3, 4, 0)));
    ASSERT_OK(kw_sequence_formula(made.sequence, text));
    return made;
}

static void expect_same(const model *expected, const model *got)
{
    ck_assert_int_eq(kw_sequence_completed(got->sequence),
                     kw_sequence_completed(expected->sequence));
    ASSERT_VALUE(got->clock, value_of(expected->clock));
    for (int n = 0; n < ARRAYS; n++) {
        cell_walk wanted = walk_cells(expected->arrays[n], true, __LINE__);
        for (cell_walk walk = walk_cells(got->arrays[n], true, __LINE__); next_cell(&walk);)
            expect_cell(&walk, ((const uint32_t *)wanted.cells)[walk.place]);
        free(wanted.cells);
    }
}

static void expect_plan(kw_sequence *sequence, const char *words)
{
    const char *plan = kw_sequence_explain(sequence);
    ck_assert_msg(plan && strstr(plan, words), "no \"%s\" in %.2000s", words,
                  plan ? plan : kw_error());
}

/* With two replays in a launch, these runs end in either launch of a pass, and after whole ones.
 * Returns the launches that the last one, of 8 replays, took. */
static int64_t compare_runs(const char *text, kw_shape shape, const model *tiled)
{
    const model plain = new_model(text, shape);
    int64_t before = 0, launches = 0;
    ASSERT_OK(kw_sequence_tiling(plain.sequence, false));
    for (const int *replays = (const int[]){3, 1, 2, 8, 0}; *replays; replays++) {
        ASSERT_OK(kw_sequence_run(plain.sequence, *replays));
        before = counted(KW_COUNT_LAUNCHES);
        ASSERT_OK(kw_sequence_run(tiled->sequence, *replays));
        launches = counted(KW_COUNT_LAUNCHES) - before;
        expect_same(&plain, tiled);
    }
    return launches;
}

static void compare_tiles(const char *text, kw_shape shape)
{
    const model tiled = new_model(text, shape);
    ASSERT_OK(kw_sequence_tile_size(tiled.sequence, 6, 2));
    expect_plan(tiled.sequence, "in overlapped tiles");
    compare_runs(text, shape, &tiled);
}

/* The planner's own tiles, which load ahead and have a form for the core, but in small groups. */
static int64_t compare_chosen_tiles(const char *text, kw_shape shape, const char *words)
{
    static kwg_tuning tuning;
    tuning = kwg_default_tuning;
    tuning.window_forms[0][0].items[0] = tuning.window_forms[0][1].items[0] = 8;
    tuning.window_forms[1][0].items[0] = tuning.window_forms[1][0].items[1] = 8;
    tuning.fused_forms[0].items[0] = 8;
    tuning.window_depth = 2;
    tuning.window_sure_depth = tuning.least_gain = 0;
    tuning.one_group_work = 1;
    tuning.cost_per_byte = 1024;
    ctx->device.target.tuning = &tuning;
    const model tiled = new_model(text, shape);
    ASSERT_OK(kw_sequence_tuning(tiled.sequence, false));
    expect_plan(tiled.sequence, words);
    return compare_runs(text, shape, &tiled);
}

START_TEST(swapped_arrays_keep_their_own_halos)
{
    compare_tiles(HEAT, kw_halo(kw_2d(29, 15), 1));
}
END_TEST

START_TEST(a_clock_a_source_and_probes_run_until_the_middle_of_a_replay)
{
    compare_tiles("v -= 3*(u[i+1,j] - u); u[n % 13, 4] += n; trace[i,n] = u[px,py]; n += 1;"
                  "until (n >= 9); u += w*(v - v[i,j-1]);",
                  kw_halo(kw_2d(29, 15), 1));
}
END_TEST

START_TEST(separate_probes_share_a_trace)
{
    compare_tiles("u += 3*u[i-1,j] + u[i,j+1]; trace[0,n] = u[20,9]; trace[1,n] = u[3,12]; n += 1;",
                  kw_halo(kw_2d(29, 15), 1));
}
END_TEST

START_TEST(the_later_of_two_stores_stays)
{
    compare_tiles("u += 3*u[i-1,j] + u[i,j+1]; w = u; over (i = 5 to 20) w[i+1,j] = u[i,j-1];",
                  kw_halo(kw_2d(29, 15), 1));
}
END_TEST

START_TEST(three_axes_with_corners)
{
    compare_tiles("v = u + 3*u[i-1,j+1,k] + 5*u[i,j-1,k+1] + 7*u[i+1,j,k-1]; swap(u, v);",
                  kw_halo(kw_3d(8, 7, 8), 1));
}
END_TEST

START_TEST(mirrors_and_fields_run_in_the_tiles)
{
    compare_tiles("halo(u, i, mirror_cell); field f = u[i-1,j]*u[i,j+1] % 1009 / (w + 1000 | 1);"
                  "u += f[i-1,j] + f[i,j+1] + 5*f[i+1,j-1];",
                  kw_halo(kw_2d(13, 9), 2));
}
END_TEST

START_TEST(chosen_tiles_keep_a_source_and_an_input_in_the_core)
{
    static const char text[] =
        "v = w[i+1,j]*u + 3*u[i-1,j+1] + u[i+1,j-1]; v[20,9] += 7; swap(u, v);";
    ck_assert_int_eq(compare_chosen_tiles(text, kw_halo(kw_2d(33, 18), 1), "in overlapped tiles"),
                     4);
}
END_TEST

START_TEST(chosen_tiles_have_a_core_on_three_axes)
{
    static const char text[] =
        "v = u + 3*u[i-1,j+1,k] + 5*u[i,j-1,k+1] + 7*u[i+1,j,k-1]; swap(u, v);";
    ck_assert_int_eq(
        compare_chosen_tiles(text, kw_halo(kw_3d(37, 45, 19), 1), "in overlapped tiles"), 4);
}
END_TEST

/* The reduction feeds back, so there can be no tiles in time. */
START_TEST(stages_are_fused_beside_a_reduction_and_a_periodic_halo)
{
    static const char text[] =
        "halo(u, periodic); field f = u[i-1,j]*u[i,j+1] % 1009 / (w % 5 + 1);"
        "field g = (f[i+1,j] + 3*f[i,j-1]) / (u % 3 + 1);"
        "u += g[i-1,j] + 5*g[i,j+1] + n; n = maximum(u % 1000);";
    compare_chosen_tiles(text, kw_halo(kw_2d(17, 14), 2), "Fused stages: on");
}
END_TEST

/* The cells of a margin are spoilt, and often 0; only a tile's own may raise a fault. */
START_TEST(only_true_faults_are_reported)
{
    const model made =
        new_model("v = 1 + u[i-1,j]/u[i+1,j+1] % 7; swap(u, v);", kw_halo(kw_2d(13, 9), 1));
    ASSERT_OK(kw_sequence_tile_size(made.sequence, 6, 2));
    expect_plan(made.sequence, "in overlapped tiles");
    ASSERT_OK(kw_sequence_run(made.sequence, 4));
    ASSERT_OK(kw_array_write_box(made.arrays[0], (int64_t[]){6, 6}, (int64_t[]){7, 7},
                                 &(uint32_t){0}, sizeof(uint32_t)));
    ASSERT_FAILS(kw_sequence_run(made.sequence, 4), KW_ERROR_BOUNDS, "zero");
}
END_TEST

/* The device has less room at the run than when the plan was made. */
START_TEST(without_room_for_shadows_the_plain_schedule_runs)
{
    const kw_shape shape = kw_halo(kw_2d(13, 9), 1);
    const model plain = new_model(HEAT, shape), tiled = new_model(HEAT, shape);
    ASSERT_OK(kw_sequence_tiling(plain.sequence, false));
    ASSERT_OK(kw_sequence_run(plain.sequence, 5));
    ASSERT_OK(kw_sequence_tile_size(tiled.sequence, 6, 2));
    expect_plan(tiled.sequence, "in overlapped tiles");
    const int64_t bytes = counted(KW_COUNT_BYTES);
    ctx->device.target.property[KW_PROPERTY_MAX_ALLOCATION] = 1024;
    ASSERT_OK(kw_sequence_run(tiled.sequence, 5));
    expect_plan(tiled.sequence, "no room for a schedule");
    ck_assert_int_eq(counted(KW_COUNT_BYTES), bytes);
    expect_same(&plain, &tiled);
}
END_TEST

static const char *const ENDING_STEPS[] = {
    "v = u + 3*u[i-1,j] + u[i,j+1]; n += 1 + maximum(v) % 2; until (n >= 20);"
    "w += v[i+1,j]; swap(u, v);",
    "v = u + 3*u[i-1,j] + n; n += 1; until (n + maximum(v) % 2 == 14 || n == 14);"
    "swap(u, v); swap(v, w); w += sum(u % 7);"};

START_TEST(one_group_runs_reductions_until_the_run_ends)
{
    const char *text = ENDING_STEPS[_i];
    const kw_shape shape = kw_halo(kw_2d(13, 9), 1);
    const model plain = new_model(text, shape), shared = new_model(text, shape);
    ASSERT_OK(kw_sequence_tiling(plain.sequence, false));
    ASSERT_OK(kw_sequence_run(plain.sequence, 100));
    const int64_t launches = counted(KW_COUNT_LAUNCHES);
    ASSERT_OK(kw_sequence_run(shared.sequence, 100000));
    ck_assert_int_eq(counted(KW_COUNT_LAUNCHES) - launches, 1);
    ck_assert_int_ge(kw_sequence_completed(shared.sequence), 10);
    expect_same(&plain, &shared);
}
END_TEST

static void expect_plan_on_gpu(const char *text, kw_shape shape, const char *words)
{
    kw_close(ctx);
    ctx = kw_open_target(KW_GPU);
    kw_array_new(ctx, "u", KW_F32, shape);
    kw_array_new(ctx, "v", KW_F32, shape);
    kw_array_new(ctx, "px", KW_I32, kw_1d(4));
    kw_array_new(ctx, "trace", KW_F32, kw_1d(4));
    kw_scalar_new(ctx, "s", KW_F32);
    kw_sequence *sequence = kw_sequence_new(ctx, "steps");
    ASSERT_OK(kw_sequence_formula(sequence, text));
    expect_plan(sequence, words);
}

/* Fused with its reader, the first kernel would run after the second had overwritten u. */
START_TEST(stages_are_not_fused_across_a_split)
{
    kw_close(ctx);
    ctx = kw_open_target(KW_GPU);
    const kw_shape shape = kw_halo(kw_2d(1000, 1000), 1);
    kw_array_new(ctx, "u", KW_U32, shape);
    kw_array_new(ctx, "v", KW_U32, shape);
    kw_array_temporary(ctx, "f", KW_U32, shape);
    kw_merger *merger = kw_merger_new(ctx, NULL);
    kw_merger_add(merger, formula_kernel("f = u[i-1,j]*u[i,j+1] % 1009 / (u % 5 + 1)"));
    kw_merger_split(merger);
    kw_merger_add(merger, formula_kernel("u = 3*u + 1"));
    kw_merger_add(merger, formula_kernel("v = f[i-1,j] + f[i,j+1] + f[i+1,j] + u[i+1,j]"));
    kw_sequence *sequence = kw_sequence_new(ctx, NULL);
    kw_sequence_merger(sequence, merger);
    ASSERT_OK(kw_sequence_call(sequence, do_nothing, NULL));
    expect_plan(sequence, "Fused stages: off, because a split lies between them");
}
END_TEST

START_TEST(a_plan_says_what_applies)
{
    const kw_shape large = kw_halo(kw_2d(8192, 8192), 1);
    expect_plan_on_gpu(HEAT, large, "tiled 8 replays deep, in overlapped tiles");
    expect_plan_on_gpu(HEAT, large, "too large for one work-group");
    expect_plan_on_gpu(HEAT, kw_halo(kw_2d(32, 32), 1), "one launch runs up to");
    expect_plan_on_gpu(HEAT, kw_halo(kw_2d(70000, 70000), 1), "would leave too little memory");
    expect_plan_on_gpu("halo(u, periodic); u += laplacian(u);", large, "periodic axis");
    expect_plan_on_gpu("u += laplacian(u); s = sum(u);", large, "takes a scalar from the grid");
    expect_plan_on_gpu(
        "u += laplacian(u); { int x = px; for (int a = 0; a < 2; a++) trace = u[x + a, 3]; }",
        large, "loops over the cells");
}
END_TEST

static TCase *gpu_case(Suite *suite, const char *name, const char *tags)
{
    TCase *tests = plain_case(suite, name);
    tcase_add_checked_fixture(tests, open_as_gpu, close_context);
    tcase_set_tags(tests, tags);
    return tests;
}

Suite *kw_test_suite(void)
{
    Suite *suite = suite_create("overlapped tiles");
    TCase *plans = target_case(suite, "plans");
    tcase_add_test(plans, a_plan_says_what_applies);
    tcase_add_test(plans, stages_are_not_fused_across_a_split);
    TCase *barriers = gpu_case(suite, "barriers", "oclgrind");
    tcase_add_test(barriers, swapped_arrays_keep_their_own_halos);
    tcase_add_test(barriers, a_clock_a_source_and_probes_run_until_the_middle_of_a_replay);
    tcase_add_loop_test(barriers, one_group_runs_reductions_until_the_run_ends, 0,
                        COUNT_OF(ENDING_STEPS));
    tcase_add_test(barriers, chosen_tiles_keep_a_source_and_an_input_in_the_core);
    tcase_add_test(barriers, stages_are_fused_beside_a_reduction_and_a_periodic_halo);
    TCase *shapes = gpu_case(suite, "shapes", "");
    tcase_add_test(shapes, separate_probes_share_a_trace);
    tcase_add_test(shapes, the_later_of_two_stores_stays);
    tcase_add_test(shapes, three_axes_with_corners);
    tcase_add_test(shapes, mirrors_and_fields_run_in_the_tiles);
    tcase_add_test(shapes, only_true_faults_are_reported);
    tcase_add_test(shapes, without_room_for_shadows_the_plain_schedule_runs);
    tcase_add_test(gpu_case(suite, "planes", "long"), chosen_tiles_have_a_core_on_three_axes);
    return suite;
}
