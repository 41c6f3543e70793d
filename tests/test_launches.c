/* A launch that fails in the driver, where only its event says so. The library is linked
 * statically, so its calls of clGetEventInfo come here. */
#include "expect.h"

#include <dlfcn.h>
#include <kernweave/opencl.h>

/* Counts down with each launch that is seen to be complete. The one that reaches 0 has failed. */
static int countdown;

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
cl_int clGetEventInfo(cl_event event, cl_event_info what, size_t size, void *value, size_t *used)
{
    cl_int (*real)(cl_event, cl_event_info, size_t, void *, size_t *);
    const void *address = dlsym(RTLD_NEXT, "clGetEventInfo");
    memcpy(&real, &address, sizeof real);
    const cl_int code = real(event, what, size, value, used);
    cl_int *state = value;
    if (what == CL_EVENT_COMMAND_EXECUTION_STATUS && *state == CL_COMPLETE && !--countdown)
        *state = -1;
    return code;
}

static void launch_three(kw_kernel *kernel)
{
    countdown = 2;
    for (int n = 0; n < 3; n++)
        ASSERT_OK(kw_kernel_compute(kernel));
}

START_TEST(a_failed_launch_fails_the_next_wait_once)
{
    int32_t cells[3];
    double value;
    kw_array *u = zeros("u", KW_I32, kw_1d(3));
    kw_scalar *s = scalar_of("s", KW_I32, 1);
    kw_kernel *add = named_kernel("add", "u += s");
    launch_three(add);
    ASSERT_FAILS(kw_finish(ctx), KW_ERROR_DEVICE, "a launch");
    ASSERT_OK(kw_finish(ctx));
    launch_three(add);
    ASSERT_FAILS(kw_scalar_get(s, &value), KW_ERROR_DEVICE, "a launch");

    /* Freeing an array waits, but cannot report. */
    kw_array *other = zeros("other", KW_I32, kw_1d(3));
    launch_three(add);
    kw_array_free(other);
    ASSERT_FAILS(kw_array_read(u, cells, sizeof cells), KW_ERROR_DEVICE, "a launch");

    /* A long queue is looked at on the way. */
    kw_status status = KW_OK;
    countdown = 5;
    for (int n = 0; n < 3000 && !status; n++)
        status = kw_kernel_compute(add);
    ck_assert_int_eq(status, KW_ERROR_DEVICE);
    ASSERT_OK(kw_finish(ctx));
}
END_TEST

Suite *kw_test_suite(void)
{
    Suite *suite = suite_create("launches");
    TCase *events = device_case(suite, "events");
    tcase_set_tags(events, "native");
    tcase_add_test(events, a_failed_launch_fails_the_next_wait_once);
    return suite;
}
