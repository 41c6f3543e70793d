/* kernweave/opencl.h: working beside the caller's own OpenCL code. */
#include "runtime/helpers.h"

#include <kernweave/opencl.h>

enum { LENGTH = 32, LEAD = 3 };

static struct {
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
} own;

static cl_context new_cl_context(void)
{
    return clCreateContext(NULL, 1, &own.device, NULL, NULL, NULL);
}

static void open_own(void)
{
    kw_context *finder = open_device(NULL);
    own.device = kw_context_cl_device(finder);
    kw_close(finder);
    own.context = new_cl_context();
    own.queue = clCreateCommandQueue(own.context, own.device, 0, NULL);
    ctx = kw_open_cl(own.queue);
    ck_assert_msg(ctx, "%s", kw_error());
}

static void close_own(void)
{
    kw_close(ctx);
    ck_assert_int_eq(clFinish(own.queue), CL_SUCCESS);
    ck_assert_int_eq(clReleaseCommandQueue(own.queue), CL_SUCCESS);
    ck_assert_int_eq(clReleaseContext(own.context), CL_SUCCESS);
}

static cl_mem counting_buffer(cl_context context)
{
    int32_t values[LENGTH];
    for (int n = 0; n < LENGTH; n++)
        values[n] = n;
    return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
}

static int32_t element_of(cl_mem buffer, int64_t index)
{
    int32_t value = -1;
    ck_assert_int_eq(clEnqueueReadBuffer(own.queue, buffer, CL_TRUE, (size_t)index * sizeof value,
                                         sizeof value, &value, 0, NULL, NULL),
                     CL_SUCCESS);
    return value;
}

static cl_kernel hand_written(cl_context context)
{
    const char *source = "kernel void add(global int *u, long origin, int step)\n"
                         "{ u[origin + get_global_id(0)] += step * (int)get_local_size(0); }";
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    ck_assert_int_eq(clBuildProgram(program, 0, NULL, "", NULL, NULL), CL_SUCCESS);
    cl_kernel kernel = clCreateKernel(program, "add", NULL);
    clReleaseProgram(program);
    return kernel;
}

START_TEST(the_callers_objects_are_used_and_stay_the_callers)
{
    ck_assert_ptr_eq(kw_context_cl(ctx), own.context);
    ck_assert_ptr_eq(kw_context_cl_device(ctx), own.device);
    ck_assert_ptr_eq(kw_context_cl_queue(ctx), own.queue);
    cl_mem buffer = counting_buffer(own.context);
    kw_array *u = kw_array_wrap_cl(ctx, "u", KW_I32, kw_halo(kw_1d(LENGTH - LEAD - 2), 1), buffer,
                                   LEAD * sizeof(int32_t));
    ASSERT_OK(kw_kernel_compute(formula_kernel("u = 3*u + 1")));
    ck_assert_ptr_eq(kw_array_cl(u, NULL, NULL), buffer);
    ck_assert_int_eq(kw_context_count(ctx, KW_COUNT_BYTES), 0);
    kw_close(ctx);
    ctx = NULL;
    for (int n = 0; n < LENGTH; n++)
        ck_assert_int_eq(element_of(buffer, n), n > LEAD && n < LENGTH - 1 ? 3 * n + 1 : n);
    ck_assert_int_eq(clReleaseMemObject(buffer), CL_SUCCESS);
}
END_TEST

START_TEST(an_adopted_buffer_outlives_the_callers_reference)
{
    int32_t values[LENGTH];
    int64_t strides[4];
    cl_mem buffer = counting_buffer(own.context);
    kw_array *u = kw_array_wrap_cl(ctx, "u", KW_I32, kw_1d(LENGTH), buffer, 0);
    clReleaseMemObject(buffer);
    int32_t *cells = kw_array_map(u, strides);
    ck_assert_msg(cells, "%s", kw_error());
    cells[5] = -5;
    ASSERT_OK(kw_array_unmap(u));
    ASSERT_OK(kw_array_read(u, values, sizeof values));
    for (int n = 0; n < LENGTH; n++)
        ck_assert_int_eq(values[n], n == 5 ? -5 : n);
}
END_TEST

START_TEST(our_buffer_is_handed_out_with_its_layout_and_can_be_kept)
{
    const int32_t values[2][2][3] = {{{1, 2, 3}, {4, 5, 6}}, {{7, 8, 9}, {10, 11, 12}}};
    kw_array *u = kw_array_new(ctx, "u", KW_I32, kw_components(kw_halo(kw_2d(3, 2), 1), 2));
    ASSERT_OK(kw_array_write(u, values, sizeof values));
    int64_t origin = 0;
    int64_t strides[4];
    cl_mem buffer = kw_array_cl(u, &origin, strides);
    ck_assert_int_eq(clRetainMemObject(buffer), CL_SUCCESS);
    kw_array_free(u);
    ck_assert_int_eq(element_of(buffer, origin + 2 * strides[0]), 3);
    ck_assert_int_eq(element_of(buffer, origin + strides[1] + strides[3]), 10);
    ck_assert_int_eq(element_of(buffer, origin - strides[1]), 0);
    clReleaseMemObject(buffer);
}
END_TEST

START_TEST(our_kernel_is_handed_out)
{
    cl_context owner = NULL;
    cl_kernel kernel = kw_kernel_cl(small_job_new(ctx, 3).kernel);
    ck_assert_msg(kernel, "%s", kw_error());
    clGetKernelInfo(kernel, CL_KERNEL_CONTEXT, sizeof(cl_context), &owner, NULL);
    ck_assert_ptr_eq(owner, own.context);
}
END_TEST

static kw_status raise_step(void *step)
{
    return kw_scalar_set(step, 10);
}

/* Each replay: u += 4*step by hand, u = 3*u + 1 by formula, and a swap. */
START_TEST(a_hand_written_kernel_is_a_step)
{
    int32_t values[LENGTH];
    int64_t origin = 0;
    kw_array *u = kw_array_new(ctx, "u", KW_I32, kw_1d(LENGTH));
    kw_array *v = kw_array_new(ctx, "v", KW_I32, kw_1d(LENGTH));
    kw_scalar *step = kw_scalar_new(ctx, "step", KW_I32);
    kw_scalar_set(step, 1);
    kw_array_cl(u, &origin, NULL);
    cl_kernel add = hand_written(own.context);
    clSetKernelArg(add, 1, sizeof origin, &origin);
    kw_sequence *sequence = kw_sequence_new(ctx, "mixed");
    ASSERT_OK(kw_sequence_cl(sequence, add, 1, (size_t[]){LENGTH}, (size_t[]){4}));
    clReleaseKernel(add);
    ASSERT_OK(kw_sequence_cl_array(sequence, 0, u));
    ASSERT_OK(kw_sequence_cl_scalar(sequence, 2, step));
    ASSERT_OK(kw_sequence_kernel(sequence, formula_kernel("u = 3*u + 1")));
    ASSERT_OK(kw_sequence_swap(sequence, u, v));
    ASSERT_OK(kw_sequence_call(sequence, raise_step, step));
    ASSERT_OK(kw_sequence_run(sequence, 3));
    ASSERT_OK(kw_array_read(u, values, sizeof values));
    ck_assert_int_eq(values[LENGTH - 1], 3 * 40 + 1);
    ASSERT_OK(kw_array_read(v, values, sizeof values));
    ck_assert_int_eq(values[0], 3 * (3 * 4 + 1 + 40) + 1);
}
END_TEST

START_TEST(unfit_queues_and_buffers_are_refused)
{
    ck_assert_ptr_null(kw_open_cl(NULL));
    ASSERT_ERROR_HAS("NULL");
    cl_command_queue unordered =
        clCreateCommandQueue(own.context, own.device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
    ck_assert_ptr_null(kw_open_cl(unordered));
    ASSERT_ERROR_HAS("out of order");
    clReleaseCommandQueue(unordered);

    cl_context other = new_cl_context();
    cl_mem foreign = counting_buffer(other);
    cl_mem buffer = counting_buffer(own.context);
    ck_assert_ptr_null(kw_array_wrap_cl(ctx, "u", KW_I32, kw_1d(1), foreign, 0));
    ASSERT_ERROR_HAS("another cl_context");
    ck_assert_ptr_null(kw_array_wrap_cl(ctx, "u", KW_I32, kw_1d(LENGTH), buffer, 4));
    ASSERT_ERROR_HAS("128");
    ck_assert_ptr_null(kw_array_wrap_cl(ctx, "u", KW_I32, kw_1d(1), buffer, SIZE_MAX - 3));
    ck_assert_ptr_null(kw_array_wrap_cl(ctx, "u", KW_I32, kw_1d(1), buffer, 2));
    ck_assert_ptr_null(kw_array_wrap_cl(ctx, "u", KW_I32, kw_1d(1), NULL, 0));
    ASSERT_ERROR_HAS("NULL");
    clReleaseMemObject(buffer);
    clReleaseMemObject(foreign);
    clReleaseContext(other);
}
END_TEST

START_TEST(unfit_launches_are_refused)
{
    const size_t global[] = {LENGTH};
    kw_array *u = kw_array_new(ctx, "u", KW_I32, kw_1d(LENGTH));
    kw_sequence *sequence = kw_sequence_new(ctx, "mixed");
    cl_context other = new_cl_context();
    cl_kernel foreign = hand_written(other);
    cl_kernel add = hand_written(own.context);
    ASSERT_STICKS(sequence, kw_sequence_cl(sequence, foreign, 1, global, NULL), KW_ERROR_ARGUMENT,
                  "another");
    ASSERT_STICKS(sequence, kw_sequence_cl(sequence, NULL, 1, global, NULL), KW_ERROR_ARGUMENT,
                  "NULL");
    ASSERT_STICKS(sequence, kw_sequence_cl(sequence, add, 4, global, NULL), KW_ERROR_ARGUMENT,
                  "1 to 3 axes");
    ASSERT_STICKS(sequence, kw_sequence_cl_array(sequence, 0, u), KW_ERROR_STATE,
                  "call kw_sequence_cl");
    ASSERT_OK(kw_sequence_cl(sequence, add, 1, global, NULL));
    ASSERT_STICKS(sequence, kw_sequence_cl_array(sequence, 3, u), KW_ERROR_ARGUMENT,
                  "no argument 3");
    ASSERT_OK(kw_sequence_cl(sequence, add, 1, global, NULL));
    ASSERT_OK(kw_sequence_cl_array(sequence, 0, u));
    ASSERT_FAILS(kw_sequence_run(sequence, 1), KW_ERROR_ARGUMENT, "never set");
    clReleaseKernel(add);
    clReleaseKernel(foreign);
    clReleaseContext(other);
}
END_TEST

START_TEST(wraps_and_descriptions_have_nothing_to_hand_out)
{
    int32_t value = 0;
    ck_assert_ptr_null(kw_array_cl(kw_array_wrap(ctx, "u", KW_I32, kw_1d(1), &value), NULL, NULL));
    kw_context *target = kw_open_target(KW_CPU);
    const small_job job = small_job_new(target, 3);
    ck_assert_ptr_null(kw_context_cl(target));
    ck_assert_ptr_null(kw_context_cl_queue(target));
    ck_assert_ptr_null(kw_array_cl(job.u, NULL, NULL));
    ck_assert_ptr_null(kw_kernel_cl(job.kernel));
    kw_close(target);
}
END_TEST

static TCase *own_queue_case(Suite *suite, const char *name)
{
    TCase *tests = plain_case(suite, name);
    tcase_add_checked_fixture(tests, open_own, close_own);
    return tests;
}

Suite *kw_test_suite(void)
{
    Suite *suite = suite_create("interop");
    TCase *sharing = own_queue_case(suite, "sharing");
    tcase_set_tags(sharing, "quick oclgrind");
    tcase_add_test(sharing, the_callers_objects_are_used_and_stay_the_callers);
    tcase_add_test(sharing, an_adopted_buffer_outlives_the_callers_reference);
    tcase_add_test(sharing, our_buffer_is_handed_out_with_its_layout_and_can_be_kept);
    tcase_add_test(sharing, our_kernel_is_handed_out);
    tcase_add_test(sharing, a_hand_written_kernel_is_a_step);

    TCase *refusals = own_queue_case(suite, "refusals");
    tcase_add_test(refusals, unfit_queues_and_buffers_are_refused);
    tcase_add_test(refusals, unfit_launches_are_refused);
    tcase_add_test(refusals, wraps_and_descriptions_have_nothing_to_hand_out);
    return suite;
}
