/* Block copies, on grids that are no multiple of the block. */
#include "support.h"

enum { NX = 11, NY = 7, SENTINEL = -1 };

static const int64_t rim_begin[] = {-1, -1}, rim_end[] = {NX + 1, NY + 1};

/* The input has a halo of one cell; a block's rim beyond that is zero. */
static int32_t input_at(int i, int j)
{
    return i < -1 || i > NX || j < -1 || j > NY ? 0 : 500 + i + 20 * j;
}

static kw_array *grid_array(const char *name, bool is_input)
{
    int32_t cells[NY + 2][NX + 2];
    for (int j = -1; j <= NY; j++)
        for (int i = -1; i <= NX; i++)
            cells[j + 1][i + 1] = is_input ? input_at(i, j) : SENTINEL;
    kw_array *array = kw_array_new(ctx, name, KW_I32, kw_halo(kw_2d(NX, NY), 1));
    ASSERT_OK(kw_array_write_box(array, rim_begin, rim_end, cells, sizeof cells));
    return array;
}

/* The interior holds the sum of two cells of the input, and the halo is untouched. */
static void check_output(kw_array *output, int di, int dj)
{
    int32_t cells[NY + 2][NX + 2];
    ASSERT_OK(kw_array_read_box(output, rim_begin, rim_end, cells, sizeof cells));
    for (int j = -1; j <= NY; j++)
        for (int i = -1; i <= NX; i++) {
            const bool inside = i >= 0 && i < NX && j >= 0 && j < NY;
            const int32_t sum = input_at(i - di, j - dj) + input_at(i + di, j + dj);
            ck_assert_int_eq(cells[j + 1][i + 1], inside ? sum : SENTINEL);
        }
}

START_TEST(a_stencil_through_a_block_with_a_rim)
{
    grid_array("u", true);
    kw_array *v = grid_array("v", false);
    kw_kernel *kernel = formula_kernel("local int tile[4, 3] halo(2, 1), sums[4, 3] halo(1);"
                                       "load_block(tile, u);"
                                       "let a = local_id(0), b = j - group_id(1) * group_size(1);"
                                       "sums[a, b] = tile[a-2, b-1];"
                                       "barrier();"
                                       "sums[a, b] += tile[a+2, b+1] * (group_count(0) - 2);"
                                       "store_block(v, sums)");
    kw_kernel_groups(kernel, kw_2d(3, 3), kw_2d(4, 3));
    ASSERT_OK(kw_kernel_compute(kernel));
    check_output(v, 2, 1);
}
END_TEST

START_TEST(a_block_longer_and_shorter_than_its_group)
{
    kw_array *u = grid_array("u", true), *v = grid_array("v", false);
    kw_kernel *kernel = kw_kernel_new(ctx, "copy");
    kw_kernel_groups(kernel, kw_2d(3, 4), kw_2d(2, 4));
    const kw_expr tile = kw_local_array(kernel, "tile", KW_I32, kw_2d(5, 2));
    kw_kernel_load_block(kernel, tile, u);
    kw_kernel_formula(kernel, "if (local_id(0) == 0 && local_id(1) < 2)"
                              "    for (int a = 0; a < 5; a++) tile[a, local_id(1)] *= 2");
    kw_kernel_store_block(kernel, v, tile);
    ASSERT_OK(kw_kernel_compute(kernel));
    check_output(v, 0, 0);
}
END_TEST

START_TEST(blocks_in_three_axes_convert_their_type)
{
    enum { CELLS = 5 * 3 * 3 };
    float in[CELLS];
    int16_t out[CELLS];
    for (int n = 0; n < CELLS; n++)
        in[n] = (float)n + 1.5F;
    ASSERT_OK(kw_array_write(kw_array_new(ctx, "u", KW_F32, kw_3d(5, 3, 3)), in, sizeof in));
    kw_array *v = kw_array_new(ctx, "v", KW_I16, kw_3d(5, 3, 3));
    kw_kernel *kernel =
        formula_kernel("local int t[2, 2, 2] halo(1); load_block(t, u); store_block(v, t)");
    kw_kernel_groups(kernel, kw_3d(3, 2, 2), kw_3d(2, 2, 2));
    ASSERT_OK(kw_kernel_compute(kernel));
    ASSERT_OK(kw_array_read(v, out, sizeof out));
    for (int n = 0; n < CELLS; n++)
        ck_assert_int_eq(out[n], n + 1);
}
END_TEST

START_TEST(a_block_without_a_rim_is_updated_in_place)
{
    kw_array *u = grid_array("u", true);
    kw_kernel *kernel = formula_kernel("local int t[4, 3]; load_block(t, u);"
                                       "t[local_id(0), local_id(1)] *= 2; store_block(u, t)");
    kw_kernel_groups(kernel, kw_2d(3, 3), kw_2d(4, 3));
    ASSERT_OK(kw_kernel_compute(kernel));
    int32_t cells[NY][NX];
    ASSERT_OK(kw_array_read(u, cells, sizeof cells));
    for (int n = 0; n < NX * NY; n++)
        ck_assert(cells[n / NX][n % NX] == 2 * input_at(n % NX, n / NX));
}
END_TEST

static kw_status set_up(const char *formula)
{
    kw_kernel *kernel = kw_kernel_new(ctx, "blocks");
    kw_kernel_groups(kernel, kw_2d(2, 2), kw_2d(4, 4));
    kw_kernel_formula(kernel, "local float tile[4, 4], row[4]; float own[4];");
    kw_kernel_formula(kernel, formula);
    return kw_kernel_setup(kernel);
}

START_TEST(operands_that_do_not_fit_are_refused)
{
    ctx = kw_open_target(KW_CPU);
    kw_array_new(ctx, "u", KW_F32, kw_2d(8, 8));
    kw_array_new(ctx, "f", KW_F32, kw_components(kw_2d(8, 8), 2));
    ASSERT_FAILS(set_up("load_block(u, tile)"), KW_ERROR_ARGUMENT, "the destination first");
    ASSERT_FAILS(set_up("load_block(own, u)"), KW_ERROR_ARGUMENT, "a group's local array");
    ASSERT_FAILS(set_up("store_block(u + 1, tile)"), KW_ERROR_ARGUMENT, "a whole array");
    ASSERT_FAILS(set_up("load_block(tile, f)"), KW_ERROR_SHAPE, "without components");
    ASSERT_FAILS(set_up("load_block(row, u)"), KW_ERROR_SHAPE, "not 1 (local) and 2");
    ck_assert_int_ne(set_up("if (local_id(0) < 2) load_block(tile, u)"), KW_OK);
    ASSERT_ERROR_HAS("barrier");
    kw_close(ctx);
}
END_TEST

START_TEST(blocks_that_reach_another_group_are_a_race)
{
    ctx = kw_open_target(KW_CPU);
    kw_array_new(ctx, "u", KW_F32, kw_2d(8, 8));
    kw_array_new(ctx, "line", KW_F32, kw_1d(8));
    ASSERT_OK(set_up("load_block(tile, u); u = tile[local_id(1), local_id(0)]"));
    ASSERT_FAILS(set_up("local float t[4, 4] halo(1); load_block(t, u); store_block(u, t)"),
                 KW_ERROR_HAZARD, "'u'");
    ASSERT_FAILS(set_up("local float t[2, 4]; load_block(t, u); store_block(u, tile)"),
                 KW_ERROR_HAZARD, "'u'");
    ASSERT_FAILS(set_up("store_block(line, row)"), KW_ERROR_HAZARD, "'line'");
    kw_close(ctx);
}
END_TEST

Suite *kw_test_suite(void)
{
    Suite *suite = suite_create("blocks");
    TCase *broad = device_case(suite, "broad");
    tcase_set_tags(broad, "quick oclgrind");
    tcase_add_test(broad, a_stencil_through_a_block_with_a_rim);
    tcase_add_test(broad, a_block_longer_and_shorter_than_its_group);
    tcase_add_test(device_case(suite, "types"), blocks_in_three_axes_convert_their_type);
    tcase_add_test(device_case(suite, "in place"), a_block_without_a_rim_is_updated_in_place);
    TCase *refusals = plain_case(suite, "refusals");
    tcase_add_test(refusals, operands_that_do_not_fit_are_refused);
    tcase_add_test(refusals, blocks_that_reach_another_group_are_a_race);
    return suite;
}
