/* Arrays, and the host's access to them. */
#include "expect.h"

START_TEST(every_type_starts_as_zeros_and_keeps_its_bytes)
{
    const kw_type type = (kw_type)_i;
    enum { CELLS = 5 * 3 * 2 * 2 };
    kw_array *u = zeros("u", type, kw_components(kw_halo(kw_3d(5, 3, 2), 1), 2));
    ASSERT_EACH_PADDED(u, 0);
    ck_assert_uint_eq(kw_type_size(type), ref_bytes(type));
    ck_assert_int_eq(kw_array_type(u), type);
    ck_assert_ptr_eq(kw_array_context(u), ctx);

    unsigned char written[CELLS * 8];
    unsigned char read[CELLS * 8] = {0};
    for (size_t n = 0; n < sizeof written; n++)
        written[n] = (unsigned char)(n * 7 + 1);
    ASSERT_OK(kw_array_write(u, written, CELLS * ref_bytes(type)));
    ASSERT_OK(kw_array_read(u, read, CELLS * ref_bytes(type)));
    ck_assert_mem_eq(read, written, CELLS * ref_bytes(type));
}
END_TEST

START_TEST(a_write_sets_the_interior_alone_and_consumes_its_buffer)
{
    kw_array *u = filled("u", KW_I32, kw_halo(kw_2d(2, 2), 1), 9);
    int32_t host[] = {1, 2, 3, 4};
    ASSERT_OK(kw_array_write(u, host, sizeof host));
    memset(host, 0, sizeof host);
    ASSERT_PADDED(u, 9, 9, 9, 9, 9, 1, 2, 9, 9, 3, 4, 9, 9, 9, 9, 9);
}
END_TEST

START_TEST(a_wrong_byte_count_gives_both_sizes_and_moves_nothing)
{
    kw_array *u = ramp("pressure", KW_F32, kw_1d(30));
    float host[31] = {-1};
    ASSERT_FAILS(kw_array_write(u, host, 124), KW_ERROR_SHAPE, "pressure");
    ASSERT_ERROR_HAS("120");
    ASSERT_ERROR_HAS("124");
    ASSERT_FAILS(kw_array_read(u, host, 30), KW_ERROR_SHAPE, "120");
    ASSERT_FAILS(kw_array_read(u, NULL, 120), KW_ERROR_ARGUMENT, "");
    ck_assert(host[0] == -1);
    ASSERT_EACH(u, i);
}
END_TEST

START_TEST(boxes_reach_the_halo_and_no_further)
{
    kw_array *u = ramp("field", KW_F64, kw_components(kw_halo(kw_2d(4, 3), 1), 2));
    const int64_t begin[] = {-1, 2};
    const int64_t end[] = {1, 4};
    const double expected[] = {199, 200, 299, 300, 1000199, 1000200, 1000299, 1000300};
    double box[8] = {0};
    ASSERT_OK(kw_array_read_box(u, begin, end, box, sizeof box));
    ck_assert_mem_eq(box, expected, sizeof box);

    memset(box, 0, sizeof box);
    ASSERT_OK(kw_array_write_box(u, begin, end, box, sizeof box));
    ASSERT_OK(kw_array_write_box(u, begin, begin, box, 0));
    ASSERT_FAILS(kw_array_write_box(u, (int64_t[]){-2, 0}, (int64_t[]){0, 2}, box, sizeof box),
                 KW_ERROR_BOUNDS, "field");
    ASSERT_FAILS(kw_array_write_box(u, (int64_t[]){0, 3}, (int64_t[]){2, 5}, box, sizeof box),
                 KW_ERROR_BOUNDS, "field");
    ck_assert_int_ne(kw_array_write_box(u, end, begin, box, sizeof box), KW_OK);
    ck_assert_int_ne(
        kw_array_read_box(u, (int64_t[]){INT64_MIN, 0}, (int64_t[]){INT64_MAX, 1}, box, sizeof box),
        KW_OK);
    ASSERT_EACH_PADDED(u, i < 1 && j >= 2 ? 0 : i + 100 * j + 1000000 * c);
}
END_TEST

START_TEST(a_map_shows_the_cells_and_holds_kernels_off)
{
    kw_array *u = ramp("field", KW_F32, kw_components(kw_halo(kw_3d(3, 2, 2), 1), 2));
    kw_kernel *twice = formula_kernel("field = 2*field");
    int64_t strides[4] = {0};
    ASSERT_OK(kw_kernel_compute(twice));
    float *cells = kw_array_map(u, strides);
    ck_assert_msg(cells, "%s", kw_error());
    ck_assert(cells[2 * strides[0] + strides[1] + strides[2] + strides[3]] == 2 * 1010102);
    ck_assert(cells[-strides[1]] == -100);
    cells[strides[0]] = 50;

    ASSERT_FAILS(kw_kernel_compute(twice), KW_ERROR_STATE, "field");
    ASSERT_OK(kw_array_unmap(u));
    ASSERT_FAILS(kw_array_unmap(u), KW_ERROR_STATE, "field");
    ASSERT_OK(kw_kernel_compute(twice));
    ASSERT_EACH(u, i == 1 && j + k + c == 0 ? 100 : 4 * (i + 100 * j + 10000 * k + 1000000 * c));
}
END_TEST

START_TEST(a_fill_sets_the_interior_to_a_value_that_fits)
{
    kw_array *bytes = blank("bytes", KW_U8, kw_halo(kw_1d(3), 1));
    ASSERT_OK(kw_array_fill(bytes, 255));
    const double unfit[] = {256, -1, 2.5, NAN, INFINITY};
    for (int n = 0; n < COUNT_OF(unfit); n++)
        ASSERT_FAILS(kw_array_fill(bytes, unfit[n]), KW_ERROR_ARGUMENT, "bytes");
    ASSERT_PADDED(bytes, UNSET, 255, 255, 255, UNSET);

    kw_array *reals = blank("reals", KW_F32, kw_components(kw_halo(kw_2d(19, 2), 1), 2));
    ASSERT_OK(kw_array_fill(reals, 0.1));
    ASSERT_EACH_PADDED(reals, i >= 0 && i < 19 && j >= 0 && j < 2 ? 0.1f : NAN);
    ASSERT_OK(kw_array_fill(reals, -0.0));
    ASSERT_EACH(reals, -0.0);
}
END_TEST

START_TEST(a_copy_moves_the_interior_between_any_halos)
{
    kw_array *from = ramp("from", KW_I32, kw_halo(kw_2d(3, 2), 2));
    kw_array *to = blank("to", KW_I32, kw_axis_halo(kw_2d(3, 2), 0, 1));
    ASSERT_OK(kw_array_copy(to, from));
    ASSERT_OK(kw_array_copy(to, to));
    ASSERT_FAILS(kw_array_copy(to, zeros("turned", KW_I32, kw_2d(2, 3))), KW_ERROR_SHAPE, "turned");
    ck_assert_int_ne(kw_array_copy(to, zeros("reals", KW_F32, kw_2d(3, 2))), KW_OK);
    ASSERT_ERROR_HAS("reals");
    ASSERT_PADDED(to, UNSET, 0, 1, 2, UNSET, UNSET, 100, 101, 102, UNSET);
}
END_TEST

START_TEST(a_copy_between_overlapping_views_is_right_or_refused)
{
    kw_array *u = ramp("u", KW_I32, kw_1d(41));
    kw_array *low = kw_array_view(u, "low", kw_1d(40), NULL, NULL);
    kw_array *high = kw_array_view(u, "high", kw_1d(40), (int64_t[]){1}, NULL);
    const kw_status status = kw_array_copy(high, low);
    ck_assert(status == KW_OK || status == KW_ERROR_HAZARD);
    ASSERT_EACH(u, status == KW_OK && i > 0 ? i - 1 : i);
}
END_TEST

START_TEST(a_swap_takes_the_halo_and_views_follow)
{
    const kw_shape shape = kw_halo(kw_1d(3), 1);
    kw_array *u = ramp("u", KW_I16, shape);
    kw_array *v = filled("v", KW_I16, shape, 5);
    kw_array *ends = kw_array_view(u, "ends", kw_1d(2), (int64_t[]){-1}, (int64_t[]){4});
    ASSERT_CELLS(ends, -1, 3);
    ASSERT_OK(kw_array_swap(u, v));
    ASSERT_OK(kw_array_swap(u, u));
    ASSERT_CELLS(ends, 5, 5);

    ASSERT_FAILS(kw_array_swap(u, zeros("bare", KW_I16, kw_1d(3))), KW_ERROR_SHAPE, "bare");
    ck_assert_int_ne(kw_array_swap(u, zeros("other", KW_U16, shape)), KW_OK);
    ASSERT_FAILS(kw_array_swap(ends, zeros("pair", KW_I16, kw_1d(2))), KW_ERROR_ARGUMENT, "ends");
    ASSERT_EACH_PADDED(u, 5);
    ASSERT_EACH_PADDED(v, i);
}
END_TEST

START_TEST(views_nest_and_write_through)
{
    kw_array *u = ramp("u", KW_I32, kw_components(kw_halo(kw_2d(9, 6), 1), 2));
    const kw_shape coarse = kw_components(kw_halo(kw_2d(4, 2), 1), 2);
    kw_array *odd = kw_array_view(u, "odd", coarse, (int64_t[]){1, 2}, (int64_t[]){2, 2});
    ASSERT_EACH_PADDED(odd, 1 + 2 * i + 100 * (2 + 2 * j) + 1000000 * c);

    kw_array *second = kw_array_component(odd, "second", 1);
    kw_array *pair =
        kw_array_view(second, "pair", kw_2d(2, 1), (int64_t[]){0, 1}, (int64_t[]){3, 1});
    ASSERT_CELLS(pair, 1000401, 1000407);
    ASSERT_OK(kw_array_write(pair, (int32_t[]){-5, -5}, 8));
    ASSERT_EACH_PADDED(u, c == 1 && j == 4 && (i == 1 || i == 7) ? -5 : i + 100 * j + 1000000 * c);
}
END_TEST

START_TEST(a_view_must_lie_in_its_parent)
{
    kw_array *u = zeros("parent", KW_F32, kw_halo(kw_1d(10), 1));
    ck_assert_ptr_nonnull(kw_array_view(u, NULL, kw_1d(12), (int64_t[]){-1}, NULL));
    ASSERT_NULL(kw_array_view(u, NULL, kw_1d(12), NULL, NULL), "parent");
    ASSERT_NULL(kw_array_view(u, NULL, kw_halo(kw_1d(2), 2), NULL, NULL), "parent");
    ASSERT_NULL(kw_array_view(u, NULL, kw_1d(5), NULL, (int64_t[]){3}), "parent");
    ASSERT_NULL(kw_array_view(u, NULL, kw_1d(5), NULL, (int64_t[]){INT64_C(1) << 62}), "");
    ASSERT_NULL(kw_array_view(u, NULL, kw_1d(2), (int64_t[]){INT64_MAX}, NULL), "");
    ASSERT_NULL(kw_array_view(u, NULL, kw_1d(2), NULL, (int64_t[]){0}), "step");
    ASSERT_NULL(kw_array_view(u, NULL, kw_2d(2, 1), NULL, NULL), "parent");
    ASSERT_NULL(kw_array_component(u, NULL, 1), "parent");
    ASSERT_NULL(kw_array_component(u, NULL, -1), "parent");
}
END_TEST

START_TEST(a_wrap_starts_at_the_halo_and_is_always_current)
{
    float a[4][5] = {{0}, {0, 1, 2, 3, 0}, {0, 4, 5, 6, 0}, {0}};
    const int64_t bytes = counted(KW_COUNT_BYTES);
    kw_array *u = kw_array_wrap(ctx, "u", KW_F32, kw_halo(kw_2d(3, 2), 1), a);
    ck_assert_int_eq(counted(KW_COUNT_BYTES), bytes);
    ASSERT_CELLS(u, 1, 2, 3, 4, 5, 6);

    kw_kernel *twice = formula_kernel("u = 2*u + 1");
    ASSERT_OK(kw_kernel_compute(twice));
    ck_assert(a[1][1] == 3 && a[2][3] == 13 && a[1][0] == 0 && a[1][4] == 0 && a[3][1] == 0);
    a[1][1] = 100;
    ASSERT_OK(kw_kernel_compute(twice));
    ck_assert(a[1][1] == 201 && a[2][3] == 27);
    ASSERT_OK(kw_array_fill(u, 8));
    ck_assert(a[2][2] == 8 && a[0][0] == 0);
}
END_TEST

START_TEST(a_wrap_swaps_with_an_owned_array)
{
    int32_t host[] = {9, 1, 2, 9, 9, 3, 4, 9};
    const kw_shape shape = kw_axis_halo(kw_2d(2, 2), 0, 1);
    kw_array *wrap = kw_array_wrap(ctx, "wrap", KW_I32, shape, host);
    kw_array *owned = ramp("owned", KW_I32, shape);
    ASSERT_OK(kw_array_swap(wrap, owned));
    ASSERT_PADDED(owned, 9, 1, 2, 9, 9, 3, 4, 9);
    ASSERT_EACH_PADDED(wrap, i + 100 * j);
}
END_TEST

START_TEST(host_data_may_overlap_the_array)
{
    float host[36];
    for (int n = 0; n < 36; n++)
        host[n] = (float)n;
    kw_array *u = kw_array_wrap(ctx, "u", KW_F32, kw_halo(kw_2d(4, 4), 1), host);
    ASSERT_OK(kw_array_write(u, host, 16 * sizeof *host));
    ASSERT_EACH(u, i + 4 * j);
    ASSERT_OK(kw_array_read(u, host + 14, 16 * sizeof *host));
    for (int n = 0; n < 16; n++)
        ck_assert_float_eq(host[14 + n], (float)n);
}
END_TEST

START_TEST(members_of_structs_are_arrays)
{
    struct particle {
        float position[2];
        int16_t kind, spare;
        float mass;
    } particles[19];
    for (int n = 0; n < COUNT_OF(particles); n++)
        particles[n] = (struct particle){{(float)n, 0.5f}, (int16_t)-n, UNSET, NAN};
    const kw_shape line = kw_1d(COUNT_OF(particles));
    kw_array_wrap_strided(ctx, "x", KW_F32, kw_components(line, 2), particles->position,
                          sizeof *particles);
    kw_array_wrap_strided(ctx, "kind", KW_I16, line, &particles->kind, sizeof *particles);
    kw_array_wrap_strided(ctx, "mass", KW_F32, line, &particles->mass, sizeof *particles);
    ASSERT_OK(kw_kernel_compute(formula_kernel("mass = x.0 + x.1; x.1 = kind; kind = 3")));
    for (int n = 0; n < COUNT_OF(particles); n++) {
        const struct particle expected = {{(float)n, (float)-n}, 3, UNSET, (float)n + 0.5f};
        ck_assert_mem_eq(&particles[n], &expected, sizeof expected);
    }
}
END_TEST

START_TEST(a_wrap_needs_memory_that_fits_its_type)
{
    double host[8] = {0};
    ASSERT_NULL(kw_array_wrap(ctx, "field", KW_F64, kw_1d(2), NULL), "field");
    ASSERT_NULL(kw_array_wrap(ctx, "field", KW_F64, kw_1d(2), (char *)host + 4), "align");
    ASSERT_NULL(kw_array_wrap_strided(ctx, "field", KW_F64, kw_1d(2), host, 12), "12");
    ASSERT_NULL(kw_array_wrap_strided(ctx, "field", KW_F64, kw_1d(2), host, 0), "stride");
    ASSERT_NULL(kw_array_wrap_strided(ctx, "field", KW_F64, kw_components(kw_1d(2), 3), host, 16),
                "16");
    ASSERT_NULL(kw_array_wrap_strided(ctx, "field", KW_F64, kw_1d(9), host, SIZE_MAX / 8 + 1),
                "field");
}
END_TEST

START_TEST(impossible_shapes_are_refused)
{
    const int64_t half = INT64_C(1) << 32;
    const kw_shape shapes[] = {kw_1d(-1),
                               kw_2d(4, INT64_MIN),
                               kw_halo(kw_1d(4), -1),
                               kw_axis_halo(kw_1d(4), 1, 1),
                               kw_axis_halo(kw_3d(4, 4, 4), 3, 1),
                               kw_components(kw_1d(4), 0),
                               kw_components(kw_1d(4), 257),
                               {0},
                               kw_2d(half, half),
                               kw_3d(1 << 22, 1 << 21, 1 << 21),
                               kw_1d(INT64_C(1) << 61),
                               kw_halo(kw_1d(INT64_MAX), 1),
                               kw_halo(kw_3d(1, 1, 1), INT32_MAX),
                               kw_components(kw_1d(INT64_C(1) << 53), 256)};
    double host[1];
    for (int n = 0; n < COUNT_OF(shapes); n++) {
        ck_assert_msg(!kw_array_new(ctx, "field", KW_F64, shapes[n]), "shape %d", n);
        ck_assert_msg(!kw_array_wrap(ctx, "field", KW_F64, shapes[n], host), "shape %d", n);
        ck_assert_msg(!kw_array_temporary(ctx, "field", KW_F64, shapes[n]), "shape %d", n);
    }
    ASSERT_NULL(kw_array_new(ctx, "field", (kw_type)11, kw_1d(4)), "type");
    ASSERT_NULL(kw_array_new(ctx, "field", KW_U8, kw_1d(INT64_C(1) << 46)), "field");
    ck_assert_int_eq(counted(KW_COUNT_BYTES), 0);
}
END_TEST

START_TEST(empty_arrays_take_every_call)
{
    kw_array *u = zeros("u", KW_F32, kw_2d(0, 3));
    kw_array *v = zeros("v", KW_F32, kw_2d(0, 3));
    float host = 1;
    ASSERT_OK(kw_array_write(u, &host, 0));
    ASSERT_OK(kw_array_fill(u, 2));
    ASSERT_OK(kw_array_copy(v, u));
    ASSERT_OK(kw_array_swap(u, v));
    ASSERT_OK(kw_array_read(u, &host, 0));
    ck_assert(host == 1);
}
END_TEST

Suite *kw_test_suite(void)
{
    Suite *suite = suite_create("arrays");
    TCase *host = tagged_case(suite, "host", "quick");
    tcase_add_loop_test(host, every_type_starts_as_zeros_and_keeps_its_bytes, 0, TYPE_COUNT);
    tcase_add_test(host, a_write_sets_the_interior_alone_and_consumes_its_buffer);
    tcase_add_test(host, a_wrong_byte_count_gives_both_sizes_and_moves_nothing);
    tcase_add_test(host, boxes_reach_the_halo_and_no_further);
    tcase_add_test(host, a_map_shows_the_cells_and_holds_kernels_off);
    tcase_add_test(host, a_swap_takes_the_halo_and_views_follow);
    tcase_add_test(host, views_nest_and_write_through);
    tcase_add_test(host, a_view_must_lie_in_its_parent);
    tcase_add_test(host, impossible_shapes_are_refused);

    TCase *bulk = device_case(suite, "fill and copy");
    tcase_add_test(bulk, a_fill_sets_the_interior_to_a_value_that_fits);
    tcase_add_test(bulk, a_copy_moves_the_interior_between_any_halos);
    tcase_add_test(bulk, a_copy_between_overlapping_views_is_right_or_refused);
    tcase_add_test(bulk, empty_arrays_take_every_call);

    TCase *wraps = tagged_case(suite, "wraps", "quick oclgrind");
    tcase_add_test(wraps, a_wrap_starts_at_the_halo_and_is_always_current);
    tcase_add_test(wraps, a_wrap_swaps_with_an_owned_array);
    tcase_add_test(wraps, host_data_may_overlap_the_array);
    tcase_add_test(wraps, members_of_structs_are_arrays);
    tcase_add_test(wraps, a_wrap_needs_memory_that_fits_its_type);
    return suite;
}
