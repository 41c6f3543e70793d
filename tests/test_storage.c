/* What lies under arrays and scalars: layouts, shared memory, cells and fault reports. */
#include "context/context.h"
#include "data/array.h"
#include "data/layout.h"
#include "expect.h"

#include <kernweave/opencl.h>
#include <sys/mman.h>
#include <unistd.h>

static void check_padded(const kwg_target *target, kw_type type, kw_shape shape)
{
    kwg_layout layout;
    const int64_t bytes = kwi_layout_padded(&layout, target, type, &shape);
    const int64_t size = kwg_type_size(type);
    const int64_t vector = layout.aligned ? 16 : size;
    const int64_t before = kwg_divide_up(shape.halo[0] * size, vector) * vector;
    const int64_t after = kwg_divide_up(kwg_shape_end(&shape, 0) * size, vector) * vector;
    bool right = layout.aligned == (shape.extent[0] >= 32) && layout.stride[0] == 1;

    /* Each row, in whole vectors, starts after the one before it ends. */
    int64_t taken = 0;
    for (int64_t c = 0; c < shape.components; c++) {
        for (int64_t k = -shape.halo[2]; k < kwg_shape_end(&shape, 2); k++) {
            for (int64_t j = -shape.halo[1]; j < kwg_shape_end(&shape, 1); j++) {
                const int64_t row =
                    layout.origin +
                    size * (j * layout.stride[1] + k * layout.stride[2] + c * layout.stride[3]);
                right &= row - before >= taken;
                right &= !layout.aligned || row % kwg_row_alignment(target) == 0;
                taken = row + after;
            }
        }
    }
    for (int axis = 1; axis < 4 && layout.aligned; axis++)
        if (axis < shape.rank || (axis == 3 && shape.components > 1))
            right &= layout.stride[axis] * size % 4096 != 0;
    if (!right || taken > bytes)
        ck_abort_msg("%s, %s", kwg_type_name(type), kwg_describe_shape(&shape).text);
}

START_TEST(rows_are_aligned_apart_and_off_the_cache_ways)
{
    static const int64_t LENGTHS[] = {1, 31, 32, 33, 127, 512, 1022, 1024, 4096};
    static const kw_type TYPES[] = {KW_U8, KW_I16, KW_F32, KW_F64};
    const kwg_target target = {.schedule = (kwg_mapping)_i};
    for (int n = 0; n < COUNT_OF(LENGTHS) * COUNT_OF(TYPES); n++) {
        const int64_t nx = LENGTHS[n / COUNT_OF(TYPES)];
        const kw_shape shapes[] = {kw_1d(nx), kw_2d(nx, 64), kw_3d(nx, 8, 4), kw_3d(nx, 62, 2)};
        for (int m = 0; m < COUNT_OF(shapes); m++)
            for (int halo = 0; halo < 20; halo = 3 * halo + 1)
                for (int components = 1; components <= 3; components += 2)
                    check_padded(&target, TYPES[n % COUNT_OF(TYPES)],
                                 kw_components(kw_halo(shapes[m], halo), components));
    }
}
END_TEST

START_TEST(the_components_of_a_large_array_start_in_different_cache_sets)
{
    const kwg_layout layout =
        kwi_array_layout(kw_array_new(ctx, "f", KW_F32, kw_components(kw_3d(128, 128, 128), 27)));
    for (int64_t c = 1; c < 27; c++)
        ck_assert_int_ne(c * layout.stride[3] * 4 % 4096, 0);
}
END_TEST

START_TEST(a_view_is_aligned_only_if_its_rows_are)
{
    kw_array *u = zeros("u", KW_F64, kw_components(kw_halo(kw_2d(100, 9), 1), 2));
    const kw_shape part = kw_components(kw_2d(40, 3), 2);
    ck_assert(kwi_array_layout(kw_array_component(u, NULL, 1)).aligned);
    ck_assert(kwi_array_layout(kw_array_view(u, NULL, part, (int64_t[]){16, 1}, (int64_t[]){1, 3}))
                  .aligned);
    ck_assert(!kwi_array_layout(kw_array_view(u, NULL, part, (int64_t[]){-1, 0}, NULL)).aligned);
    ck_assert(!kwi_array_layout(kw_array_view(u, NULL, part, NULL, (int64_t[]){2, 1})).aligned);
}
END_TEST

START_TEST(a_wrap_that_bridges_two_others_makes_them_share)
{
    int32_t host[12] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
    kw_array_wrap(ctx, "low", KW_I32, kw_1d(4), host + 1);
    kw_array_wrap(ctx, "high", KW_I32, kw_1d(4), host + 7);
    kw_kernel *apart = formula_kernel("low += high");
    ASSERT_OK(kw_kernel_compute(apart));

    kw_array *bridge = kw_array_wrap(ctx, "bridge", KW_I32, kw_1d(4), host + 4);
    ASSERT_REFUSED("bridge = low", KW_ERROR_HAZARD, "bridge");
    ASSERT_OK(kw_merger_compute(MERGER_OF("low += high", "bridge = -bridge")));
    kw_array_free(bridge);
    ASSERT_OK(kw_kernel_compute(apart));
    const int32_t expected[] = {0, 8, 26, 30, -14, -5, -6, -7, 8, 9, 10, 11};
    ck_assert_mem_eq(host, expected, sizeof host);
}
END_TEST

START_TEST(wide_cells_stay_aligned_beside_bytes_at_an_odd_address)
{
    double host[5] = {0, 1, 2, 3, 4};
    kw_array *bytes = kw_array_wrap(ctx, "bytes", KW_U8, kw_1d(9), (char *)host + 3);
    kw_array *wide = kw_array_wrap(ctx, "wide", KW_F64, kw_1d(4), host + 1);
    ck_assert_ptr_eq(bytes->storage, wide->storage);
    ck_assert_int_eq(kwi_array_layout(wide).origin % 8, 0);
    RUN("wide = 2*wide");
    ck_assert(host[0] == 0 && host[1] == 2 && host[4] == 8);
}
END_TEST

START_TEST(memory_that_no_wrap_covers_any_more_is_left_alone)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    uint8_t *host = mmap(NULL, 3 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    ck_assert(host != MAP_FAILED);
    kw_array *all = kw_array_wrap(ctx, "all", KW_U8, kw_1d(3 * (int64_t)page), host);
    kw_array *middle = kw_array_wrap(ctx, "middle", KW_U8, kw_1d((int64_t)page), host + page);
    kw_array_free(all);
    ck_assert(!mprotect(host, page, PROT_NONE) && !mprotect(host + 2 * page, page, PROT_NONE));
    RUN("middle += 7");
    ck_assert(host[page] == 7 && host[2 * page - 1] == 7);
    kw_array_free(middle);
}
END_TEST

static float *new_page(float first)
{
    float *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert(page != MAP_FAILED);
    page[0] = first;
    return page;
}

START_TEST(freeing_a_wrap_leaves_no_array_in_its_memory)
{
    float *pages[] = {new_page(1), new_page(2)};
    kw_array *one = kw_array_wrap(ctx, "one", KW_F32, kw_1d(2), pages[0]);
    kw_array *two = kw_array_wrap_strided(ctx, "two", KW_F32, kw_1d(2), pages[1], 8);
    kw_array *own = ARRAY_OF("own", KW_F32, 3, 0);
    kw_kernel *twice = formula_kernel("own *= 2");
    ASSERT_OK(kw_array_swap(one, two));
    ASSERT_OK(kw_array_swap(one, own));
    ASSERT_OK(kw_kernel_compute(twice));
    ck_assert(pages[1][0] == 4);

    ck_assert_ptr_nonnull(kw_array_map(two, NULL));
    kw_array_free(one);
    ck_assert(pages[0][0] == 1 && pages[1][0] == 4);
    munmap(pages[0], 4096);
    ASSERT_CELLS(two, 1, 0);
    kw_array_free(two);
    munmap(pages[1], 4096);
    ASSERT_OK(kw_kernel_compute(twice));
    ASSERT_CELLS(own, 8, 0);
}
END_TEST

START_TEST(a_wrap_that_a_sequence_kept_takes_its_memory_along)
{
    float *page = new_page(1);
    kw_array *wrap = kw_array_wrap(ctx, "wrap", KW_F32, kw_1d(2), page);
    kw_array *own = zeros("own", KW_F32, kw_1d(2));
    kw_sequence *swap = kw_sequence_new(ctx, NULL);
    ASSERT_OK(kw_sequence_swap(swap, wrap, own));
    kw_array_free(wrap);
    ASSERT_OK(kw_sequence_run(swap, 1));
    kw_sequence_free(swap);
    munmap(page, 4096);
    ASSERT_CELLS(own, 1, 0);
}
END_TEST

static int depth_of(const kwi_span *tree)
{
    return tree ? 1 + (int)kwg_max(depth_of(tree->side[0]), depth_of(tree->side[1])) : 0;
}

START_TEST(thousands_of_wraps_are_found_in_few_steps)
{
    enum { COUNT = 6000 };
    static float memory[COUNT][2];
    static kw_array *wraps[COUNT];
    for (int n = 0; n < COUNT; n++)
        wraps[n] = kw_array_wrap(ctx, NULL, KW_F32, kw_1d(2), memory[n]);
    ck_assert_int_lt(depth_of(ctx->wrapped), 100);
    for (int n = 0; n < COUNT; n += 3)
        kw_array_free(wraps[n]);
    for (int n = 1; n < COUNT; n += 3) {
        const kw_array *bridge = kw_array_wrap(ctx, NULL, KW_F32, kw_1d(2), memory[n] + 1);
        if (bridge->storage != wraps[n]->storage || bridge->storage != wraps[n + 1]->storage ||
            bridge->storage->user_count != 3)
            ck_abort_msg("wrap %d is not joined to its neighbour alone", n);
    }
    const kw_array *all = kw_array_wrap(ctx, NULL, KW_F32, kw_2d(2, COUNT), memory);
    ck_assert_int_eq(all->storage->user_count, COUNT + 1);
    ck_assert_int_eq(depth_of(ctx->wrapped), 1);
    ck_assert_int_eq(wraps[COUNT - 1]->offset - all->offset, sizeof memory - sizeof *memory);
}
END_TEST

START_TEST(a_long_row_of_overlapping_wraps_keeps_its_places)
{
    enum { COUNT = 300 };
    static float memory[COUNT + 1];
    kw_array *wraps[COUNT];
    for (int n = 0; n < COUNT; n++) {
        const int at = _i ? COUNT - 1 - n : n;
        memory[at] = (float)at;
        wraps[at] = kw_array_wrap(ctx, at == 150 ? "own" : NULL, KW_F32, kw_1d(2), memory + at);
    }
    RUN("own *= 2");
    ASSERT_CELLS(wraps[0], 0, 1);
    ASSERT_CELLS(wraps[151], 302, 152);
    ASSERT_CELLS(wraps[COUNT - 2], COUNT - 2, COUNT - 1);
}
END_TEST

START_TEST(kernels_follow_swaps_between_layouts)
{
    int32_t host[2][3][35] = {0};
    const kw_shape shape = kw_axis_halo(kw_2d(33, 3), 0, 1);
    kw_array *u = kw_array_wrap(ctx, "u", KW_I32, shape, host[0]);
    kw_array *others[] = {zeros("owned", KW_I32, shape),
                          kw_array_wrap(ctx, "wrap", KW_I32, shape, host[1])};
    kw_kernel *count = formula_kernel("u += 1 + j");
    for (int n = 0; n < 5; n++) {
        ASSERT_OK(kw_kernel_compute(count));
        ASSERT_OK(kw_array_swap(u, others[n % 2]));
    }
    ASSERT_EACH(u, 1 + j);
    ASSERT_EACH(others[0], 2 * (1 + j));
    ck_assert(host[0][2][33] == 6 && host[1][2][33] == 3 && host[0][2][34] == 0);
}
END_TEST

START_TEST(arrays_in_one_opencl_buffer_are_judged_by_their_bytes)
{
    enum { CELLS = 1024, BYTES = CELLS * 4 };
    cl_mem whole =
        clCreateBuffer(kw_context_cl(ctx), CL_MEM_READ_WRITE, (size_t)2 * BYTES, NULL, NULL);
    cl_mem half = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                    &(cl_buffer_region){BYTES, BYTES}, NULL);
    kw_array *low = kw_array_wrap_cl(ctx, "low", KW_I32, kw_1d(CELLS), whole, 0);
    kw_array *high = kw_array_wrap_cl(ctx, "high", KW_I32, kw_1d(CELLS), half, 0);
    kw_array *across = kw_array_wrap_cl(ctx, "across", KW_I32, kw_1d(CELLS), whole, 8);
    ASSERT_NULL(kw_array_wrap_cl(ctx, "long", KW_I32, kw_1d(CELLS + 1), half, 0), "4096");
    clReleaseMemObject(half);
    clReleaseMemObject(whole);
    RUN("low = i; high = -i");
    ASSERT_FAILS(kw_array_copy(across, high), KW_ERROR_HAZARD, "across");
    ASSERT_EACH(across, i < CELLS - 2 ? i + 2 : CELLS - 2 - i);
    ASSERT_OK(kw_array_swap(low, high));
    ASSERT_EACH(low, -i);
}
END_TEST

START_TEST(an_array_in_the_buffer_of_another_shares_it)
{
    int64_t origin = 0;
    kw_array *u = ramp("u", KW_I32, kw_1d(40));
    cl_mem buffer = kw_array_cl(u, &origin, NULL);
    kw_array *next = kw_array_wrap_cl(ctx, "next", KW_I32, kw_1d(39), buffer, 4 * (origin + 1));
    ASSERT_REFUSED("next = u[i]", KW_ERROR_HAZARD, "next");
    kw_array_free(u);
    ASSERT_EACH(next, i + 1);
}
END_TEST

START_TEST(a_map_holds_off_all_that_uses_its_storage)
{
    float host[4];
    kw_array *u = ramp("u", KW_F32, kw_1d(8));
    kw_array *tail = kw_array_view(u, "tail", kw_1d(4), (int64_t[]){4}, NULL);
    float *whole = kw_array_map(u, NULL);
    ck_assert_ptr_eq(kw_array_map(tail, NULL), whole + 4);
    ASSERT_NULL(kw_array_map(u, NULL), "already");
    whole[5] = 50;
    ASSERT_OK(kw_array_unmap(u));
    ASSERT_FAILS(kw_array_read(tail, host, sizeof host), KW_ERROR_STATE, "tail");
    ASSERT_FAILS(kw_array_fill(u, 0), KW_ERROR_STATE, "mapped");
    ASSERT_FAILS(kw_array_swap(u, zeros("v", KW_F32, kw_1d(8))), KW_ERROR_STATE, "mapped");
    kw_array_free(tail);
    ASSERT_CELLS(u, 0, 1, 2, 3, 4, 50, 6, 7);
    ck_assert_ptr_nonnull(kw_array_map(u, NULL));
}
END_TEST

START_TEST(fills_and_copies_share_programs_and_keep_no_array_alive)
{
    enum { ARRAYS = 70 };
    kw_array *arrays[ARRAYS];
    for (int n = 0; n < ARRAYS; n++) {
        char name[16];
        snprintf(name, sizeof name, "field%d", n);
        arrays[n] = zeros(name, KW_I32, kw_halo(kw_1d(40 + n / 2), 1));
    }
    for (int n = 0; n < 2 * ARRAYS; n += 2) {
        ASSERT_OK(kw_array_fill(arrays[n % ARRAYS], n));
        ASSERT_OK(kw_array_copy(arrays[n % ARRAYS + 1], arrays[n % ARRAYS]));
    }
    ck_assert_int_eq(counted(KW_COUNT_BUILDS) + counted(KW_COUNT_CACHE_LOADS), 2);
    for (int n = 0; n < ARRAYS; n++) {
        ASSERT_EACH(arrays[n], ARRAYS + n - n % 2);
        kw_array_free(arrays[n]);
    }
    ck_assert_int_eq(counted(KW_COUNT_BYTES), 0);
}
END_TEST

START_TEST(results_on_the_device_survive_many_new_scalars)
{
    kw_scalar *first = scalar_of("first", KW_I16, -3);
    kw_kernel *twice = formula_kernel("first = 2*first");
    ASSERT_OK(kw_kernel_compute(twice));
    for (int n = 0; n < 2000; n++) {
        kw_scalar *scalar = scalar_of(NULL, KW_F32, n);
        if (n % 3 == 0)
            kw_scalar_free(scalar);
    }
    kw_scalar *last = kw_scalar_new(ctx, "last", KW_F64);
    ASSERT_OK(kw_kernel_compute(twice));
    RUN("last = first + 0.5");
    ASSERT_OK(kw_scalar_constant(first, true));
    ASSERT_VALUE(first, -12);
    ASSERT_VALUE(last, -11.5);
    ck_assert(kw_scalar_type(first) == KW_I16 && kw_scalar_type(NULL) == KW_NO_TYPE);
}
END_TEST

START_TEST(the_first_fault_is_reported_after_many_kernels_have_gone)
{
    kw_array *index = ARRAY_OF("index", KW_I32, 0, 9);
    letter_arrays("uv", kw_1d(2));
    for (int n = 0; n < 600; n++) {
        kw_kernel *kernel = named_kernel(n ? "later" : "earliest", "v = u[index]");
        ASSERT_OK(kw_kernel_compute(kernel));
        kw_kernel_free(kernel);
    }
    ASSERT_NULL(kw_array_map(index, NULL), "earliest");
    ASSERT_OK(kw_finish(ctx));
}
END_TEST

Suite *kw_test_suite(void)
{
    Suite *suite = suite_create("storage");
    TCase *layouts = target_case(suite, "layouts");
    tcase_add_loop_test(layouts, rows_are_aligned_apart_and_off_the_cache_ways, KWG_CHUNKS,
                        KWG_GRID + 1);
    tcase_add_test(layouts, the_components_of_a_large_array_start_in_different_cache_sets);
    tcase_add_test(layouts, a_view_is_aligned_only_if_its_rows_are);

    TCase *sharing = tagged_case(suite, "sharing", "quick oclgrind");
    tcase_add_test(sharing, a_wrap_that_bridges_two_others_makes_them_share);
    tcase_add_test(sharing, wide_cells_stay_aligned_beside_bytes_at_an_odd_address);
    tcase_add_test(sharing, memory_that_no_wrap_covers_any_more_is_left_alone);
    tcase_add_test(sharing, kernels_follow_swaps_between_layouts);
    tcase_add_test(sharing, freeing_a_wrap_leaves_no_array_in_its_memory);
    tcase_add_test(sharing, a_wrap_that_a_sequence_kept_takes_its_memory_along);
    tcase_add_test(sharing, thousands_of_wraps_are_found_in_few_steps);
    tcase_add_loop_test(sharing, a_long_row_of_overlapping_wraps_keeps_its_places, 0, 2);
    tcase_add_test(sharing, arrays_in_one_opencl_buffer_are_judged_by_their_bytes);
    tcase_add_test(sharing, an_array_in_the_buffer_of_another_shares_it);
    tcase_add_test(sharing, a_map_holds_off_all_that_uses_its_storage);

    TCase *many = device_case(suite, "many");
    tcase_add_test(many, fills_and_copies_share_programs_and_keep_no_array_alive);
    tcase_add_test(many, results_on_the_device_survive_many_new_scalars);
    tcase_add_test(many, the_first_fault_is_reported_after_many_kernels_have_gone);
    return suite;
}
