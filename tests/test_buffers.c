/* Box transfers and the placing of buffers, below the public API. */
#include "runtime/buffer.h"
#include "runtime/helpers.h"
#include "runtime/launch.h"
#include "runtime/program.h"

#include <stdlib.h>

enum { MEGABYTE = 1 << 20 };

static kwi_device device;

static void open_as(const char *portable)
{
    setenv("KW_PORTABLE", portable, 1);
    ASSERT_OK(kwi_device_open(&device, NULL));
}

static void close_device(void)
{
    kwi_device_close(&device);
}

static size_t draw(size_t below)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(state >> 33) % below;
}

static char *noise(size_t bytes)
{
    char *memory = malloc(bytes + 1);
    for (size_t n = 0; n < bytes; n++)
        memory[n] = (char)draw(256);
    return memory;
}

static size_t cell_count(const kwi_box *box)
{
    return box->count[0] * box->count[1] * box->count[2] * box->count[3];
}

static size_t cell_offset(const kwi_box *box, size_t cell)
{
    size_t offset = box->offset;
    for (int axis = 0; axis < 4; cell /= box->count[axis++])
        offset += cell % box->count[axis] * box->stride[axis];
    return offset;
}

/* The box's last cell ends the buffer, so a driver that checks bounds sees any excess. */
static void check_box(const kwi_box *box)
{
    const size_t size = box->element_size;
    const size_t dense_bytes = cell_count(box) * size;
    const size_t bytes = dense_bytes ? cell_offset(box, cell_count(box) - 1) + size : 1;
    const kwi_box whole = {0, 1, {bytes, 1, 1, 1}, {1}};
    char *expected = noise(bytes);
    char *dense = noise(dense_bytes);
    char *found = noise(bytes);
    kwi_buffer buffer;
    ASSERT_OK(kwi_buffer_new(&device, &buffer, bytes));
    ASSERT_OK(kwi_buffer_write(&device, &buffer, &whole, expected));
    ASSERT_OK(kwi_buffer_write(&device, &buffer, box, dense));
    for (size_t cell = 0; cell < cell_count(box); cell++)
        memcpy(expected + cell_offset(box, cell), dense + cell * size, size);
    ASSERT_OK(kwi_buffer_read(&device, &buffer, &whole, found));
    ck_assert(memcmp(found, expected, bytes) == 0);
    ASSERT_OK(kwi_buffer_read(&device, &buffer, box, found));
    ck_assert(memcmp(found, dense, dense_bytes) == 0);
    kwi_buffer_free(&device, &buffer);
    free(expected);
    free(dense);
    free(found);
}

/* Axes are nested in the usual order, or with the components innermost, as in a struct. */
static kwi_box random_box(void)
{
    kwi_box box = {.element_size = (size_t)1 << draw(4)};
    box.offset = draw(5) * box.element_size;
    const size_t innermost = draw(4) ? 0 : 3;
    size_t pitch = box.element_size;
    for (size_t n = 0; n < 4; n++) {
        const size_t axis = (innermost + n) % 4;
        box.count[axis] = draw(50) ? 1 + draw(4) : 0;
        box.stride[axis] = pitch * (draw(3) ? 1 : 2);
        pitch = box.stride[axis] * (box.count[axis] + draw(2)) + (draw(4) ? 0 : box.element_size);
    }
    return box;
}

START_TEST(any_box_moves_its_cells_and_no_other_bytes)
{
    open_as(_i ? "on" : "off");
    for (int round = 0; round < 400; round++) {
        const kwi_box box = random_box();
        check_box(&box);
    }
}
END_TEST

START_TEST(boxes_larger_than_the_staging_memory_go_in_pieces)
{
    static const kwi_box boxes[] = {
        {8, 8, {600001, 1, 1, 1}, {8}},       {8, 8, {300001, 2, 1, 1}, {16, 4800032}},
        {8, 8, {1001, 601, 1, 1}, {8, 8192}}, {8, 8, {101, 101, 61, 2}, {8, 1024, 105472, 6500000}},
        {0, 4, {3, 2, 1, 1}, {5000000, 4}},
    };
    open_as("on");
    for (size_t n = 0; n < KWG_COUNT(boxes); n++)
        check_box(&boxes[n]);
}
END_TEST

START_TEST(large_buffers_are_aligned_and_staggered)
{
    kwi_buffer buffers[20];
    open_as("off");
    for (size_t n = 0; n < KWG_COUNT(buffers); n++) {
        ASSERT_OK(kwi_buffer_new(&device, &buffers[n], 4L * MEGABYTE));
        ck_assert_uint_eq((uintptr_t)buffers[n].host % 128, 0);
        for (size_t other = 0; other < n; other++)
            ck_assert_uint_ne((uintptr_t)buffers[n].host % 4096,
                              (uintptr_t)buffers[other].host % 4096);
    }
    ck_assert_int_eq(device.counter[KW_COUNT_BYTES], 80L * MEGABYTE);
    for (size_t n = 0; n < KWG_COUNT(buffers); n++)
        kwi_buffer_free(&device, &buffers[n]);
    ck_assert_int_eq(device.counter[KW_COUNT_BYTES], 0);
}
END_TEST

/* The kernel reports where its buffer lies, in that buffer. */
START_TEST(an_unaligned_wrap_is_used_in_place)
{
    static const char *const source = "kernel void k(global uint *u) { u[1] = (uint)(size_t)u; }";
    _Alignas(128) uint32_t memory[4] = {0};
    kwi_buffer buffer;
    kwi_function_request request = {.name = "k", .sections = &source, .section_count = 1};
    cl_kernel launcher = NULL;
    size_t max_group = 0;
    open_as("off");
    ASSERT_OK(kwi_buffer_wrap(&device, &buffer, &memory[1], 2 * sizeof *memory));
    ASSERT_OK(kwi_functions_get(&device, &request, 1, false));
    ASSERT_OK(kwi_launcher_new(&device, request.program, "k", &launcher, &max_group));
    ASSERT_OK(kwi_launcher_set(launcher, 0, &buffer.handle, sizeof(cl_mem)));
    ASSERT_OK(kwi_launch(&device, launcher, &(kwi_grid){1, {1}, {1}}, NULL));
    ASSERT_OK(kwi_wait(&device));
    ck_assert_uint_eq(memory[2], (uint32_t)(uintptr_t)&memory[1]);
    kwi_launcher_free(launcher);
    kwi_program_release(request.program);
    kwi_buffer_free(&device, &buffer);
}
END_TEST

static TCase *buffer_case(Suite *suite, const char *name)
{
    TCase *tests = plain_case(suite, name);
    tcase_add_checked_fixture(tests, NULL, close_device);
    return tests;
}

Suite *kw_test_suite(void)
{
    Suite *suite = suite_create("buffers");
    TCase *boxes = buffer_case(suite, "boxes");
    tcase_set_tags(boxes, "quick oclgrind");
    tcase_add_loop_test(boxes, any_box_moves_its_cells_and_no_other_bytes, 0, 2);
    tcase_add_test(boxes, boxes_larger_than_the_staging_memory_go_in_pieces);

    TCase *placing = buffer_case(suite, "placing");
    tcase_set_tags(placing, "quick native");
    tcase_add_test(placing, large_buffers_are_aligned_and_staggered);
    tcase_add_test(placing, an_unaligned_wrap_is_used_in_place);
    return suite;
}
