/* Stages that meet at shifts, with their values in rings. Small grids get rings only with a forced
 * tile size, so the same sequence without one is the reference. */
#include "expect.h"

/* Too dear to be recomputed by its readers. */
#define DEAR "let dear(a) = a/(3 + a*a) + sqrt(1 + a*a)/(2 + a*a*a*a) + a/(7 + fabs(a));"

static kw_sequence *with_rings(kw_sequence *step, int64_t extent)
{
    ASSERT_OK(kw_sequence_tiling(step, false));
    ASSERT_OK(kw_sequence_tile_size(step, extent, 0));
    return step;
}

static void expect_rings(kw_sequence *step, const char *names)
{
    for (; *names && has_cpu_schedule(); names++) {
        char words[40];
        snprintf(words, sizeof words, "'%c' is in a ring", *names);
        ASSERT_HAS(kw_sequence_explain(step), words);
    }
}

/* Alone, and then inside time tiles. */
static void compare(kw_sequence *step, const char *rings, int64_t extent)
{
    expect_rings(with_rings(step, extent), rings);
    expect_plain_results(step, 2);
    ASSERT_OK(kw_sequence_tile_size(step, extent, 2));
    expect_rings(step, rings);
    if (has_cpu_schedule())
        ASSERT_HAS(kw_sequence_explain(step), "tiled 2 replays deep");
    expect_plain_results(step, 5);
}

START_TEST(staggered_fields_with_components_end_in_a_reduction)
{
    noise("q", KW_F32, kw_components(kw_halo(kw_2d(150, 131), 2), 2));
    scalar_of("fastest", KW_F32, 0);
    scalar_of("total", KW_F64, 0);
    compare(formula_sequence(DEAR "field s = {dear(q.x - q[i-1,j].y), dear(q.y - q[i,j-1].x)};"
                                  "field f = dear(s.x + s[i-1,j].y), g = dear(s.y - s[i,j-1].x);"
                                  "q += {f[i+1,j] - f, g[i,j+1] - g};"
                                  "fastest = maximum(q.x); total = sum(q.y)"),
            "sfg", 40);
}
END_TEST

START_TEST(temporaries_have_locals_and_a_boundary_kernel_between_their_stages)
{
    const kw_shape cells = kw_halo(kw_2d(70, 61), 1);
    kw_array *u = noise("u", KW_U32, cells), *v = noise("v", KW_U32, cells);
    kw_array_temporary(ctx, "a", KW_U32, cells);
    kw_array_temporary(ctx, "b", KW_U32, kw_2d(71, 61));
    kw_sequence *step = kw_sequence_new(ctx, "step");
    static const char *const STAGES[] = {
        "let left = u[i-1,j] ^ u[i,j+1]; a = left*left + u; a += left >> 3", "a[-1,j] = 3*a[0,j]",
        "a[70,j] = a[69,j] + 1", "b = a[i,j]; b -= 5*a[i-1,j]", "v = b[i,j] + 7*b[i+1,j]"};
    for (int n = 0; n < COUNT_OF(STAGES); n++)
        ASSERT_OK(kw_sequence_kernel(step, formula_kernel(STAGES[n])));
    ASSERT_OK(kw_sequence_swap(step, u, v));
    compare(step, "a", 24);
}
END_TEST

START_TEST(planes_are_in_rings_in_three_dimensions)
{
    noise("u", KW_F64, kw_halo(kw_3d(21, 37, 34), 3));
    compare(formula_sequence(DEAR "field f = dear(u[i,j,k+1] - u[i-1,j,k]);"
                                  "field g = dear(f[i,j-1,k] + f[i,j,k-1] - f[i+1,j+1,k]);"
                                  "u += g[i,j,k-1] - g[i,j+1,k+1] + g[i-1,j,k]"),
            "fg", 16);
}
END_TEST

START_TEST(a_stage_that_reads_across_a_periodic_axis_waits_for_the_far_end)
{
    const kw_shape cells = kw_halo(kw_2d(20, 40), 1);
    noise("w", KW_F32, cells);
    letter_arrays("uv", cells);
    kw_sequence *step = formula_sequence(DEAR "field f = dear(w); v = f[i-1,j] + f[i+1,j];"
                                              "over (j = -1) u = v[i,j+40] + f[i,j+1]");
    ASSERT_OK(kw_sequence_tiling(step, false));
    ASSERT_OK(kw_sequence_tile_extents(step, 0, 8, 0, 0));
    expect_plain_results(step, 1);
}
END_TEST

static const char CHAIN[] = DEAR "field f = dear(u - u[i-1,j]), g = dear(f[i,j+1] - f[i,j-1]);"
                                 "v = g[i+1,j] - g[i,j-1]";

START_TEST(a_large_grid_gets_rings_that_take_little_memory)
{
    letter_arrays("uv", kw_halo(kw_2d(2048, 2048), 2));
    const int64_t state = counted(KW_COUNT_BYTES) / 2;
    kw_sequence *step = formula_sequence(CHAIN);
    ASSERT_OK(kw_sequence_tiling(step, false));
    expect_rings(step, "fg");
    ASSERT_OK(kw_sequence_run(step, 1));
    const int64_t rings = counted(KW_COUNT_BYTES) - 2 * state;
    ck_assert(!has_cpu_schedule() || (rings > 0 && rings < state / 20));
}
END_TEST

START_TEST(cost_chooses_between_recomputing_rings_and_scratch)
{
    letter_arrays("uv", kw_halo(kw_2d(4096, 4096), 2));
    kw_sequence *chain = formula_sequence(CHAIN);
    ck_assert_int_eq(kw_sequence_launches(chain), 1);
    ASSERT_HAS(kw_sequence_explain(chain), "'f' is in a ring that holds 3 rows");
    ASSERT_HAS(kw_sequence_explain(chain), "'g' is in a ring that holds 2 rows");
    ASSERT_HAS(kw_sequence_explain(formula_sequence("field f = 2*u; v = f - f[i,j-1]")),
               "'f' is recomputed");
    ASSERT_HAS(kw_sequence_explain(formula_sequence(DEAR "field f = dear(u); v = f[j,i] + f")),
               "not in a ring, because v uses it far from the point");

    kw_array *small = zeros(NULL, KW_F32, kw_halo(kw_2d(32, 32), 2));
    kw_sequence *cached = kw_sequence_new(ctx, "cached");
    kw_sequence_bind(cached, "u", small);
    kw_sequence_bind(cached, "v", zeros(NULL, KW_F32, kw_array_shape(small)));
    kw_sequence_formula(cached, CHAIN);
    ASSERT_LACKS(kw_sequence_explain(cached), "is in a ring");
}
END_TEST

Suite *kw_test_suite(void)
{
    Suite *suite = suite_create("pipelines");
    TCase *plans = target_case(suite, "plans");
    tcase_set_tags(plans, "native");
    tcase_add_test(plans, cost_chooses_between_recomputing_rings_and_scratch);

    TCase *rows = device_case(suite, "rows");
    tcase_add_test(rows, staggered_fields_with_components_end_in_a_reduction);
    tcase_add_test(rows, a_stage_that_reads_across_a_periodic_axis_waits_for_the_far_end);
    tcase_add_test(tagged_case(suite, "boundaries", "quick"),
                   temporaries_have_locals_and_a_boundary_kernel_between_their_stages);
    tcase_add_test(device_case(suite, "planes"), planes_are_in_rings_in_three_dimensions);
    tcase_add_test(tagged_case(suite, "memory", "footprint"),
                   a_large_grid_gets_rings_that_take_little_memory);
    return suite;
}
