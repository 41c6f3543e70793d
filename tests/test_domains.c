/* The points at which a kernel runs, and how it addresses arrays from there. */
#include "expect.h"

static int64_t programs(void)
{
    return counted(KW_COUNT_BUILDS) + counted(KW_COUNT_CACHE_LOADS);
}

START_TEST(any_length_is_right_with_few_programs)
{
    kw_scalar *s = kw_scalar_new(ctx, "s", KW_F32);
    for (int n = 0; n < 200; n++) {
        const kw_shape shape = kw_halo(kw_1d(n < 190 ? n : 100003 + n), 1);
        kw_array *u = ramp("u", KW_F32, shape);
        kw_array *v = blank("v", KW_F32, shape);
        kw_kernel *kernel = formula_kernel("v = u[i+1] + s");
        ASSERT_OK(kw_scalar_set(s, n));
        ASSERT_OK(kw_kernel_compute(kernel));
        ASSERT_EACH_PADDED(v, i < 0 || i == shape.extent[0] ? NAN : i + 1 + n);
        kw_kernel_free(kernel);
        kw_array_free(u);
        kw_array_free(v);
    }
    ck_assert_int_le(programs(), 3);
}
END_TEST

START_TEST(ranges_enter_the_halo_and_need_no_rebuild)
{
    static const int RANGES[][4] = {{0, 21, 0, 3}, {-2, 23, -2, 5}, {-1, 0, 0, 3},
                                    {3, 20, 4, 5}, {5, 5, 0, 3},    {1, 18, 2, 2}};
    const kw_shape shape = kw_halo(kw_2d(21, 3), 2);
    kw_array *u = blank("u", KW_I32, shape);
    kw_kernel *kernel = formula_kernel("u = i + 100*j");
    for (int n = 0; n < COUNT_OF(RANGES); n++) {
        const int *range = RANGES[n];
        ASSERT_OK(kw_array_swap(u, blank(NULL, KW_I32, shape)));
        ASSERT_OK(kw_kernel_range(kernel, 0, range[0], range[1]));
        ASSERT_OK(kw_kernel_range(kernel, 1, range[2], range[3]));
        ASSERT_OK(kw_kernel_compute(kernel));
        ASSERT_EACH_PADDED(u, i >= range[0] && i < range[1] && j >= range[2] && j < range[3]
                                  ? i + 100 * j
                                  : UNSET);
    }
    ck_assert_int_eq(programs(), 1);
}
END_TEST

START_TEST(strides_start_at_the_first_point)
{
    kw_array *u = ramp("u", KW_F32, kw_halo(kw_2d(37, 5), 1));
    kw_kernel *red = formula_kernel("u = -u[i-1,j] - u[i+1,j]");
    ASSERT_OK(kw_kernel_range(red, 0, 1, 37));
    ASSERT_OK(kw_kernel_stride(red, 0, 2));
    ASSERT_OK(kw_kernel_stride(red, 1, 3));
    ASSERT_OK(run_kernel(red));
    ASSERT_EACH(u, (i % 2 == 1 && j % 3 == 0 ? -2 : 1) * (i + 100 * j));
}
END_TEST

START_TEST(an_index_list_runs_at_its_points_alone)
{
    const kw_shape shape = kw_halo(kw_2d(3, 2), 1);
    int64_t points[] = {2, 1, -1, 0, 0, 0, 3, 2};
    kw_array *u = blank("u", KW_I32, shape);
    kw_scalar *count = scalar_of("count", KW_I32, UNSET);
    kw_index_list *list = kw_index_list_new(ctx, shape, points, 4);
    memset(points, 0, sizeof points);
    kw_kernel *kernel = formula_kernel("u = i + 10*j; count = sum(1)");
    ASSERT_OK(kw_kernel_index_list(kernel, list));
    kw_index_list_free(list);
    ASSERT_OK(run_kernel(kernel));
    ASSERT_VALUE(count, 4);

    ASSERT_OK(kw_kernel_index_list(kernel, kw_index_list_new(ctx, shape, NULL, 0)));
    ASSERT_OK(run_kernel(kernel));
    ASSERT_VALUE(count, 0);
    ASSERT_EACH_PADDED(u, (j == 0 && i <= 0) || (j > 0 && i == j + 1) ? i + 10 * j : UNSET);
}
END_TEST

START_TEST(staggered_grids_tables_and_whole_expressions)
{
    ramp("faces", KW_F32, kw_2d(20, 3));
    ARRAY_OF("rows", KW_F32, 1, 2, 3);
    scalar_of("window", KW_I32, 2);
    ramp("line", KW_F32, kw_1d(21));
    kw_array *v = blank("v", KW_F32, kw_components(kw_2d(19, 3), 5));
    kw_kernel *kernel = formula_kernel("v.0 = (faces[i+1,j] - faces)*rows[j]; v.1 = line[i+window];"
                                       "v.2 = (faces*faces + i)[i+1,j]; v.3 = (2*line + i)[j*j];");
    const kw_expr flux = kw_mul(kw_at1(ramp(NULL, KW_F32, kw_1d(20)), kw_coordinate(ctx, 0)), 3);
    kw_kernel_add(kernel, kw_assign(kw_component(v, 4), kw_sub(kw_shift(flux, 1, 0, 0), flux)));
    ASSERT_OK(run_kernel(kernel));
    ASSERT_EACH(
        v, ((int[]){j + 1, i + 2, (i + 1 + 100 * j) * (i + 1 + 100 * j) + i + 1, 3 * j * j, 3})[c]);
}
END_TEST

START_TEST(a_shape_gives_a_domain_to_a_kernel_without_arrays)
{
    kw_scalar *total = scalar_of("total", KW_I64, 0);
    kw_kernel *kernel = formula_kernel("total = sum(i + 10*j + 100*k)");
    ck_assert_int_ne(kw_kernel_setup(kernel), KW_OK);
    ASSERT_ERROR_HAS("domain");
    ASSERT_OK(kw_kernel_domain(kernel, kw_3d(5, 3, 2)));
    ASSERT_OK(run_kernel(kernel));
    ASSERT_VALUE(total, 6 * 10 + 10 * 30 + 15 * 100);

    ASSERT_OK(kw_kernel_range(kernel, 0, INT64_C(1) << 40, (INT64_C(1) << 40) + 1));
    ASSERT_OK(run_kernel(kernel));
    ASSERT_VALUE(total, 6 * 0x1p40 + 2 * 30 + 3 * 100);
}
END_TEST

START_TEST(arrays_that_set_the_domain_must_agree)
{
    zeros("coarse", KW_F32, kw_2d(17, 5));
    zeros("fine", KW_F32, kw_2d(34, 10));
    scalar_of("s", KW_F32, 0);
    ASSERT_REFUSED("coarse = 0; fine = 0", KW_ERROR_SHAPE, "coarse");
    ASSERT_ERROR_HAS("fine");
    ASSERT_ERROR_HAS("17");
    ASSERT_ERROR_HAS("34");
    ASSERT_REFUSED("s = sum(coarse*fine)", KW_ERROR_SHAPE, "fine");
    ASSERT_ACCEPTED("coarse = fine + fine[2*i+1, 2*j]");
    ck_assert_int_ne(kw_kernel_setup(formula_kernel("fine = coarse")), KW_OK);
    ASSERT_ERROR_HAS("coarse");
    ck_assert_int_ne(kw_kernel_setup(formula_kernel("coarse = fine[i]")), KW_OK);
    ASSERT_ERROR_HAS("fine");
}
END_TEST

START_TEST(a_bare_array_must_have_the_shape_of_the_domain)
{
    static const char *const FORMULAS[][2] = {
        {"u = small", "small"},
        {"u = big", "big"},
        {"u[i] = 2*big + big", "big"},
        {"u = small[big > 0]", "big"},
        {"grid = u", "'u'"},
        {"u = 1; a = sum(big)", "big"},
        {"a = sum(grid); b = sum(u)", "'u'"},
        {"grid[i,0] = big", "big"},
    };
    zeros("u", KW_F32, kw_halo(kw_1d(6), 2));
    zeros("small", KW_F32, kw_halo(kw_1d(4), 2));
    kw_array *big = zeros("big", KW_F32, kw_1d(9));
    zeros("grid", KW_F32, kw_2d(6, 5));
    scalar_of("a", KW_F32, 0);
    scalar_of("b", KW_F32, 0);
    for (int n = 0; n < COUNT_OF(FORMULAS); n++) {
        ASSERT_REFUSED(FORMULAS[n][0], KW_ERROR_SHAPE, FORMULAS[n][1]);
        ASSERT_ERROR_HAS("write the subscripts [i]");
    }
    ASSERT_ACCEPTED("u = small[i] + big[i+1] - big");
    ASSERT_ACCEPTED("u = (2*big)[i]");
    ASSERT_ACCEPTED("grid = u[i]");

    kw_kernel *ranged = formula_kernel("u = big"), *shaped = formula_kernel("u = big");
    ASSERT_OK(kw_kernel_range(ranged, 0, 0, 6) || kw_kernel_setup(ranged));
    ASSERT_OK(kw_kernel_domain(shaped, kw_1d(6)) || kw_kernel_setup(shaped));
    kw_kernel *shifted = formula_kernel("u = 0");
    kw_kernel_add(shifted, kw_assign(zeros(NULL, KW_F32, kw_1d(6)), kw_shift(big, 0, 0, 0)));
    ASSERT_OK(kw_kernel_setup(shifted));
}
END_TEST

START_TEST(a_coordinate_that_the_domain_lacks_is_refused)
{
    kw_array *line = zeros("line", KW_F32, kw_1d(6));
    zeros("cube", KW_F32, kw_3d(6, 5, 4));
    zeros("plane", KW_F32, kw_2d(6, 5));
    ASSERT_REFUSED("line = 1;\n line += j + k", KW_ERROR_SHAPE, "line 2");
    ASSERT_ERROR_HAS("coordinate j");
    ASSERT_REFUSED("if (k > 0) plane = 1", KW_ERROR_SHAPE, "along i and j");
    ASSERT_REFUSED("cube[i,0,k] = j", KW_ERROR_SHAPE, "along i and k");
    ASSERT_REFUSED("plane[0,j] = i", KW_ERROR_SHAPE, "along j alone");
    ASSERT_REFUSED("plane[0,j] = line", KW_ERROR_SHAPE, "'line' (6) is subscripted with i");
    ASSERT_REFUSED("plane[0,0] = i", KW_ERROR_SHAPE, "kw_kernel_domain");
    kw_kernel *shaped = formula_kernel("line = j");
    ASSERT_OK(kw_kernel_domain(shaped, kw_1d(6)));
    ASSERT_FAILS(kw_kernel_setup(shaped), KW_ERROR_SHAPE, "coordinate j");

    kw_kernel *drawn = formula_kernel("line = uniform(1, 0)");
    const kw_expr draw = kw_uniform(ctx, KW_F32, kw_int(2), kw_int(0));
    kw_kernel_add(drawn, kw_assign(line, kw_shift(draw, 1, 0, 0)));
    ASSERT_OK(kw_kernel_setup(drawn));
    ASSERT_ACCEPTED("plane[0,j] = uniform(1, 0)");
    ASSERT_ACCEPTED("plane[0,0] = uniform(1, 0)");
}
END_TEST

START_TEST(the_subscripts_of_a_target_give_the_domain)
{
    kw_array *u = ramp("u", KW_I32, kw_halo(kw_2d(19, 3), 1));
    kw_array *cube = zeros("cube", KW_I32, kw_3d(18, 2, 3));
    kw_array *trace = zeros("trace", KW_I32, kw_2d(2, 3));
    ARRAY_OF("px", KW_I32, 18, 4);
    ARRAY_OF("py", KW_I32, 0, 2);
    ARRAY_OF("w", KW_I32, 5000, 6000, 7000);
    scalar_of("n", KW_I32, 1);
    ASSERT_OK(kw_merger_compute(MERGER_OF("u[-1,j] = u[0,j]", "u[n+3,n+1] += w[n]",
                                          "trace[i,n] = u[px,py]", "u[n,j] = -j",
                                          "cube[i,0,k] = i + 100*k", "cube[k,1,2] = -k")));
    ASSERT_EACH_PADDED(u, j < 0 || j > 2     ? i + 100 * j
                          : i == -1          ? 100 * j
                          : i == 1           ? -j
                          : i == 4 && j == 2 ? 6204
                                             : i + 100 * j);
    ASSERT_CELLS(trace, 0, 0, 18, 6204, 0, 0);
    ASSERT_EACH(cube, j == 0 ? i + 100 * k : k == 2 ? -i : 0);
}
END_TEST

START_TEST(an_array_that_is_read_at_the_point_keeps_the_domain_where_it_fits)
{
    kw_array *u = zeros("u", KW_I32, kw_2d(4, 2));
    ARRAY_OF("few", KW_I32, 1, 2);
    ARRAY_OF("many", KW_I32, 1, 2, 4, 8, 16);
    ASSERT_OK(kw_merger_compute(MERGER_OF("u[i,0] = few", "u[i,1] = many[i+1] - many")));
    ASSERT_CELLS(u, 1, 2, 0, 0, 1, 2, 4, 8);
    zeros("v", KW_I32, kw_2d(5, 2));
    ASSERT_REFUSED("u[i,0] = 1; v[i,0] = 1", KW_ERROR_SHAPE, "must agree");
    ASSERT_REFUSED("u[i,0] = 1; u[0,j] = 1", KW_ERROR_HAZARD, "same cell");
}
END_TEST

static kw_kernel *fresh(void)
{
    return formula_kernel("u = 1");
}

START_TEST(bad_ranges_and_strides_are_refused)
{
    zeros("u", KW_F32, kw_2d(8, 8));
    ASSERT_FAILS(kw_kernel_range(fresh(), 3, 0, 1), KW_ERROR_ARGUMENT, "axis");
    ASSERT_FAILS(kw_kernel_range(fresh(), -1, 0, 1), KW_ERROR_ARGUMENT, "axis");
    ASSERT_FAILS(kw_kernel_range(fresh(), 0, 5, 4), KW_ERROR_ARGUMENT, "5");
    ASSERT_FAILS(kw_kernel_stride(fresh(), 0, 0), KW_ERROR_ARGUMENT, "0");
    ASSERT_FAILS(kw_kernel_stride(fresh(), 0, -2), KW_ERROR_ARGUMENT, "-2");
    ck_assert_int_ne(kw_kernel_domain(fresh(), kw_1d(-3)), KW_OK);

    kw_kernel *endless = fresh();
    kw_kernel_range(endless, 0, INT64_MIN, INT64_MAX);
    ck_assert_int_ne(kw_kernel_setup(endless), KW_OK);
    kw_kernel *flat = fresh();
    kw_kernel_range(flat, 2, 0, 2);
    ck_assert_int_ne(kw_kernel_setup(flat), KW_OK);
}
END_TEST

START_TEST(bad_index_lists_are_refused)
{
    const kw_shape shape = kw_halo(kw_2d(40, 40), 1);
    ASSERT_NULL(kw_index_list_new(ctx, shape, (int64_t[]){23, 31, 0, 0, 23, 31}, 3), "23");
    ASSERT_ERROR_HAS("31");
    ASSERT_NULL(kw_index_list_new(ctx, shape, (int64_t[]){0, 0, 5, 41}, 2), "41");
    ASSERT_NULL(kw_index_list_new(ctx, shape, (int64_t[]){-2, 0}, 1), "-2");
    ASSERT_NULL(kw_index_list_new(ctx, shape, NULL, 1), "");
    ASSERT_NULL(kw_index_list_new(ctx, shape, (int64_t[]){0, 0}, -1), "");

    zeros("u", KW_F32, kw_2d(8, 8));
    kw_kernel *outside = fresh();
    ASSERT_OK(kw_kernel_index_list(outside, kw_index_list_new(ctx, shape, (int64_t[]){8, 0}, 1)));
    ASSERT_FAILS(kw_kernel_setup(outside), KW_ERROR_BOUNDS, "u");
    kw_kernel *ranged = fresh();
    kw_kernel_index_list(ranged, kw_index_list_new(ctx, shape, (int64_t[]){7, 0}, 1));
    kw_kernel_range(ranged, 0, 0, 1);
    ck_assert_int_ne(kw_kernel_setup(ranged), KW_OK);
    ASSERT_ERROR_HAS("range");
}
END_TEST

Suite *kw_test_suite(void)
{
    Suite *suite = suite_create("domains");
    TCase *boxes = device_case(suite, "boxes");
    tcase_add_test(boxes, any_length_is_right_with_few_programs);
    tcase_add_test(boxes, staggered_grids_tables_and_whole_expressions);
    tcase_add_test(boxes, a_shape_gives_a_domain_to_a_kernel_without_arrays);
    tcase_add_test(boxes, the_subscripts_of_a_target_give_the_domain);
    tcase_add_test(boxes, an_array_that_is_read_at_the_point_keeps_the_domain_where_it_fits);

    TCase *parts = tagged_case(suite, "parts", "quick oclgrind");
    tcase_add_test(parts, ranges_enter_the_halo_and_need_no_rebuild);
    tcase_add_test(parts, strides_start_at_the_first_point);
    tcase_add_test(parts, an_index_list_runs_at_its_points_alone);

    TCase *refusals = target_case(suite, "refusals");
    tcase_add_test(refusals, arrays_that_set_the_domain_must_agree);
    tcase_add_test(refusals, a_bare_array_must_have_the_shape_of_the_domain);
    tcase_add_test(refusals, a_coordinate_that_the_domain_lacks_is_refused);
    tcase_add_test(refusals, bad_ranges_and_strides_are_refused);
    tcase_add_test(refusals, bad_index_lists_are_refused);
    return suite;
}
