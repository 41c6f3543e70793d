/* Halo kernels against a model that maps each cell's indices into the interior, axis by axis. */
#include "support.h"

enum { MOST_CELLS = 4096, WALL = 77 };

typedef struct box {
    int64_t begin[3], end[3], count;
} box;

static box whole_box(kw_shape shape)
{
    box all = {.count = shape.components};
    for (int axis = 0; axis < 3; axis++) {
        all.begin[axis] = -shape.halo[axis];
        all.end[axis] = shape.extent[axis] + shape.halo[axis];
        all.count *= all.end[axis] - all.begin[axis];
    }
    ck_assert_int_le(all.count, MOST_CELLS);
    return all;
}

/* The indices of the n-th cell of a dense box; returns its component. */
static int64_t locate(const box *all, int64_t n, int64_t at[3])
{
    for (int axis = 0; axis < 3; axis++) {
        at[axis] = all->begin[axis] + n % (all->end[axis] - all->begin[axis]);
        n /= all->end[axis] - all->begin[axis];
    }
    return n;
}

static int32_t first_value(const int64_t at[3], int64_t component)
{
    return (int32_t)(5555 + at[0] + 100 * at[1] + 10000 * at[2] + 1000000 * component);
}

static kw_array *numbered_array(kw_shape shape)
{
    kw_array *array = kw_array_new(ctx, "u", KW_I32, shape);
    const box all = whole_box(shape);
    int32_t cells[MOST_CELLS];
    for (int64_t n = 0, at[3]; n < all.count; n++) {
        const int64_t component = locate(&all, n, at);
        cells[n] = first_value(at, component);
    }
    ASSERT_OK(kw_array_write_box(array, all.begin, all.end, cells, all.count * sizeof *cells));
    return array;
}

static int64_t source_of(kw_boundary rule, int64_t at, int64_t extent)
{
    if (rule == KW_PERIODIC)
        return at < 0 ? at + extent : at - extent;
    if (rule == KW_MIRROR_NODE && extent == 1)
        return 0;
    const int64_t depth = at < 0 ? -at : at - extent + 1;
    const int64_t inward = rule == KW_COPY ? 0 : rule == KW_MIRROR_CELL ? depth - 1 : depth;
    return at < 0 ? inward : extent - 1 - inward;
}

/* `faces` has a bit for each face that was filled. */
static int32_t expected_value(kw_shape shape, unsigned faces, kw_boundary rule, int32_t value,
                              int64_t at[3], int64_t component)
{
    int32_t factor = 1;
    for (int axis = 0; axis < 3; axis++) {
        const bool is_high = at[axis] >= shape.extent[axis];
        if ((at[axis] >= 0 && !is_high) || !(faces >> (2 * axis + is_high) & 1))
            continue;
        if (rule == KW_CONSTANT)
            return value;
        for (; at[axis] < 0 || at[axis] >= shape.extent[axis]; factor *= value)
            at[axis] = source_of(rule, at[axis], shape.extent[axis]);
    }
    return factor * first_value(at, component);
}

static void check_cells(kw_array *array, unsigned faces, kw_boundary rule, const int32_t *values)
{
    const kw_shape shape = kw_array_shape(array);
    const box all = whole_box(shape);
    int32_t cells[MOST_CELLS];
    ASSERT_OK(kw_array_read_box(array, all.begin, all.end, cells, all.count * sizeof *cells));
    for (int64_t n = 0, at[3]; n < all.count; n++) {
        const int64_t component = locate(&all, n, at);
        const int32_t expected =
            expected_value(shape, faces, rule, values[component], at, component);
        ck_assert_msg(cells[n] == expected, "rule %d, cell %ld: %d, not %d", rule, (long)n,
                      cells[n], expected);
    }
}

static void fill_and_check(kw_shape shape, kw_boundary rule, int32_t value)
{
    kw_array *array = numbered_array(shape);
    kw_merger *halo = kw_merger_new(ctx, "halo");
    ASSERT_OK(kw_merger_halo(halo, array, rule, value));
    ASSERT_OK(kw_merger_compute(halo));
    check_cells(array, ~0U, rule, &value);
}

START_TEST(a_rule_fills_faces_and_corners_in_2d)
{
    static const int32_t values[] = {WALL, 1, 1, -1, 2};
    fill_and_check(kw_halo(kw_2d(19, 5), 2), _i, values[_i]);
    fill_and_check(kw_halo(kw_2d(2 + (_i == KW_MIRROR_NODE), 3), 2), _i, values[_i]);
}
END_TEST

START_TEST(a_rule_fills_edges_and_corners_in_3d)
{
    static const int32_t values[] = {WALL, -1, 3, 1, -1};
    fill_and_check(kw_axis_halo(kw_axis_halo(kw_halo(kw_3d(11, 4, 5), 1), 1, 3), 2, 2), _i,
                   values[_i]);
}
END_TEST

START_TEST(a_halo_may_be_wider_than_its_axis)
{
    static const kw_boundary rules[] = {KW_PERIODIC, KW_MIRROR_CELL, KW_MIRROR_NODE};
    static const int32_t values[] = {-2, -1, 2};
    fill_and_check(kw_axis_halo(kw_halo(kw_2d(3, 1), 2), 0, 10), rules[_i], values[_i]);
}
END_TEST

START_TEST(one_face_with_a_sign_for_each_component)
{
    kw_array *array = numbered_array(kw_components(kw_halo(kw_2d(21, 3), 2), 2));
    const kw_expr signs = kw_vector(ctx, (const kw_expr[]){kw_int(1), kw_int(-1)}, 2);
    ASSERT_OK(kw_kernel_compute(kw_halo_kernel(array, KW_J_HIGH, KW_MIRROR_CELL, signs)));
    check_cells(array, 1U << KW_J_HIGH, KW_MIRROR_CELL, (const int32_t[]){1, -1});
}
END_TEST

START_TEST(axes_without_a_halo_are_left_out)
{
    fill_and_check(kw_axis_halo(kw_2d(9, 4), 0, 3), KW_PERIODIC, 1);
}
END_TEST

static void open_target(void)
{
    ctx = kw_open_target(KW_CPU);
}

static void close_target(void)
{
    kw_close(ctx);
}

static const char *source_for(kw_shape shape, kw_boundary rule)
{
    kw_merger *halo = kw_merger_new(ctx, "halo");
    ASSERT_OK(kw_merger_halo(halo, kw_array_new(ctx, "u", KW_F32, kw_halo(shape, 1)), rule, 1));
    ck_assert_int_eq(kw_merger_launches(halo), 2);
    ck_assert_ptr_nonnull(strstr(kw_merger_explain(halo), "u_halo_j_low"));
    return kw_merger_source(halo);
}

START_TEST(the_source_holds_no_size)
{
    ck_assert_str_eq(source_for(kw_2d(100, 70), _i), source_for(kw_2d(131, 53), _i));
}
END_TEST

START_TEST(a_face_that_cannot_be_filled_is_refused)
{
    kw_array *u = kw_array_new(ctx, "u", KW_F32, kw_axis_halo(kw_2d(8, 2), 1, 2));
    ck_assert_ptr_null(kw_halo_kernel(u, KW_I_LOW, KW_COPY, 1));
    ASSERT_ERROR_HAS("'u' has no halo along i");
    ck_assert_ptr_null(kw_halo_kernel(u, KW_K_HIGH, KW_COPY, 1));
    ASSERT_ERROR_HAS("no halo along k");
    kw_array *empty = kw_array_new(ctx, "empty", KW_F32, kw_halo(kw_1d(0), 1));
    ck_assert_ptr_null(kw_halo_kernel(empty, KW_I_LOW, KW_PERIODIC, 1));
    ASSERT_ERROR_HAS("'empty' has none along i");
    ck_assert_ptr_null(kw_halo_kernel(u, 6, KW_COPY, 1));
    ASSERT_ERROR_HAS("not a kw_face");
    ck_assert_ptr_null(kw_halo_kernel(u, KW_J_LOW, 5, 1));
    ASSERT_ERROR_HAS("not a kw_boundary");
    ck_assert_ptr_null(kw_halo_kernel(NULL, KW_J_LOW, KW_COPY, 1));
    const kw_expr pair = kw_vector(ctx, (const kw_expr[]){kw_int(1), kw_int(-1)}, 2);
    ck_assert_ptr_null(kw_halo_kernel(u, KW_J_LOW, KW_COPY, pair));
    ASSERT_ERROR_HAS("u_halo_j_low");
}
END_TEST

Suite *kw_test_suite(void)
{
    Suite *suite = suite_create("halo");
    TCase *rules = device_case(suite, "rules");
    tcase_add_loop_test(rules, a_rule_fills_faces_and_corners_in_2d, 0, KW_MIRROR_NODE + 1);
    tcase_add_loop_test(rules, a_rule_fills_edges_and_corners_in_3d, 0, KW_MIRROR_NODE + 1);
    tcase_add_loop_test(rules, a_halo_may_be_wider_than_its_axis, 0, 3);
    tcase_add_test(rules, axes_without_a_halo_are_left_out);
    TCase *components = device_case(suite, "components");
    tcase_set_tags(components, "quick oclgrind");
    tcase_add_test(components, one_face_with_a_sign_for_each_component);
    TCase *plans = plain_case(suite, "plans");
    tcase_add_checked_fixture(plans, open_target, close_target);
    tcase_add_loop_test(plans, the_source_holds_no_size, 0, KW_MIRROR_NODE + 1);
    tcase_add_test(plans, a_face_that_cannot_be_filled_is_refused);
    return suite;
}
