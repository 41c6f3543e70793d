/* What real time steps have beside their stencil, in time tiles. Each is compared with its plain
 * run. */
#include "expect.h"

enum { NX = 130, NY = 97, PROBES = 5, REPLAYS = 11 };

static kw_shape grid(void)
{
    return kw_halo(kw_2d(NX, NY), 1);
}

static void compare(kw_sequence *step, int64_t i, int64_t j, int depth)
{
    ASSERT_OK(kw_sequence_tile_extents(step, i, j, 0, depth));
    if (has_cpu_schedule())
        ASSERT_HAS(kw_sequence_explain(step), "Time tiling: on");
    expect_plain_results(step, REPLAYS);
}

/* They lie in corners, at the cuts, and twice in one row. */
static void make_probes(kw_type type, double fraction)
{
    ARRAY_OF("px", type, 0, 31 + fraction, 32, NX - 2 + fraction, 65);
    ARRAY_OF("py", type, fraction, 23 + fraction, 24, NY - 2, 24);
    zeros("trace", KW_F32, kw_2d(PROBES, REPLAYS));
}

START_TEST(a_clock_a_source_probes_and_an_unread_sum_stay_in_tiles)
{
    noise("u", KW_F32, grid());
    noise("p", KW_F32, grid());
    noise("wavelet", KW_F32, kw_1d(REPLAYS));
    zeros("energy", KW_F64, kw_1d(REPLAYS));
    make_probes(KW_I32, 0);
    scalar_of("n", KW_I32, 0);
    scalar_of("t", KW_F32, 0.5);
    scalar_of("at", KW_I32, 20);
    scalar_of("peak", KW_F32, 0);
    compare(formula_sequence("t += 0.25; p += 0.125*laplacian(u) + t; t *= 1.5; u += 0.5*p - t;"
                             "u[64,48] += wavelet[n]; u[at,n] += 1; u[n,at] -= 2;"
                             "p[at,at + n] -= t; at += 5;"
                             "trace[i,n] = u[px,py]; energy[n] = sum(u*u);"
                             "peak = max(peak, maximum(p)); n++"),
            0, 16, 3);
}
END_TEST

START_TEST(sources_and_probes_between_cells_stay_in_tiles)
{
    noise("u", KW_F32, grid());
    make_probes(KW_F32, 0.5);
    ARRAY_OF("sx", KW_F32, 31.5, 64.25);
    ARRAY_OF("sy", KW_F32, 23.75, 47.5);
    scalar_of("n", KW_I32, 0);
    compare(formula_sequence("u += 0.125*laplacian(u); deposit(u, 100 + n, sx, sy);"
                             "trace[i,n] = interpolate(u, px, py); n++"),
            32, 24, 3);
}
END_TEST

START_TEST(a_probe_can_loop_over_the_corners_of_its_cell)
{
    noise("u", KW_F32, grid());
    make_probes(KW_I32, 0);
    scalar_of("n", KW_I32, 0);
    compare(formula_sequence("u += 0.125*laplacian(u);"
                             "{ float total = 0; int x = px, y = py;"
                             "  for (int b = 0; b < 2; b++)"
                             "      for (int a = 0; a < 2; a++) total += u[x + a, y + b];"
                             "  trace[i,n] = total; }"
                             "n++"),
            32, 24, 3);
}
END_TEST

START_TEST(a_listed_source_and_a_wrap_that_swaps_with_an_owned_array_stay_in_tiles)
{
    static uint32_t memory[NY + 2][NX + 2];
    static const int64_t points[] = {0, 0, 31, 23, 32, 24, NX - 1, NY - 1, 64, 90, 65, 3, -1, 50};
    kw_array *u = kw_array_wrap(ctx, "u", KW_U32, grid(), memory), *v = noise("v", KW_U32, grid());
    scalar_of("n", KW_U32, 1);
    kw_kernel *source = named_kernel("source", "v = 3*v + n");
    kw_kernel_index_list(source, kw_index_list_new(ctx, grid(), points, COUNT_OF(points) / 2));
    kw_sequence *step = formula_sequence("v += u[i-1,j] + 3*u[i+1,j] + 5*u[i,j-1] + 7*u[i,j+1]");
    kw_sequence_kernel(step, source);
    kw_sequence_swap(step, u, v);
    ASSERT_OK(kw_sequence_formula(step, "n *= 3"));
    compare(step, 32, 24, 4);
}
END_TEST

START_TEST(each_axis_has_its_own_extent)
{
    letter_arrays("uv", kw_halo(kw_3d(120, 96, 80), 1));
    kw_sequence *step = formula_sequence("v = laplacian(u); swap(u, v)");
    ASSERT_OK(kw_sequence_tile_extents(step, 60, 24, 16, 3));
    ASSERT_HAS(kw_sequence_explain(step), "tiled 3 replays deep, in tiles of 60 x 24 x 16 points");
    ASSERT_OK(kw_sequence_tile_extents(step, 0, 32, 0, 2));
    ASSERT_HAS(kw_sequence_explain(step), "tiled 2 replays deep, in tiles of 120 x 32 x 80 points");
    ASSERT_FAILS(kw_sequence_tile_extents(step, 8, -3, 8, 2), KW_ERROR_ARGUMENT, "-3");
}
END_TEST

START_TEST(a_large_step_with_all_of_them_is_tiled_by_default)
{
    letter_arrays("uv", kw_halo(kw_2d(8192, 8192), 1));
    zeros("px", KW_I32, kw_1d(PROBES));
    zeros("py", KW_I32, kw_1d(PROBES));
    zeros("trace", KW_F32, kw_2d(PROBES, REPLAYS));
    zeros("energy", KW_F64, kw_1d(REPLAYS));
    scalar_of("n", KW_I32, 0);
    scalar_of("t", KW_F32, 0);
    kw_sequence *step = formula_sequence(
        "v = 2*u - v + 0.25*laplacian(u); v[4000,4000] += sin(t); swap(u, v);"
        "trace[i,n] = u[px,py]; energy[n] = sum(u*u); n++; t += 0.1; until (t > 1)");
    ASSERT_HAS(kw_sequence_explain(step), "Time tiling: on");
}
END_TEST

Suite *kw_test_suite(void)
{
    Suite *suite = suite_create("tiled steps");
    TCase *plans = target_case(suite, "plans");
    tcase_set_tags(plans, "native");
    tcase_add_test(plans, each_axis_has_its_own_extent);
    tcase_add_test(plans, a_large_step_with_all_of_them_is_tiled_by_default);

    tcase_add_test(device_case(suite, "wave"),
                   a_clock_a_source_probes_and_an_unread_sum_stay_in_tiles);
    TCase *points = device_case(suite, "points");
    tcase_add_test(points, sources_and_probes_between_cells_stay_in_tiles);
    tcase_add_test(points, a_listed_source_and_a_wrap_that_swaps_with_an_owned_array_stay_in_tiles);
    tcase_add_test(device_case(suite, "corners"), a_probe_can_loop_over_the_corners_of_its_cell);
    return suite;
}
