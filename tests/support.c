#include "support.h"

#include "context/context.h"

#include <kernweave/opencl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TIMEOUT_SECONDS = 180 };

kw_context *ctx;
__attribute__((weak)) bool driver_is_replaced;

/* A CPU's driver takes minutes to build a GPU's deepest tiles. */
static void open_context(void)
{
    static kwg_tuning shallow;
    ctx = kw_open(NULL);
    ck_assert_msg(ctx, "%s", kw_error());
    kwg_target *target = &ctx->device.target;
    if (target->schedule == KWG_GRID && target->property[KW_PROPERTY_TYPE] == KW_CPU) {
        shallow = kwg_default_tuning;
        shallow.window_depth = 2;
        target->tuning = &shallow;
    }
}

static void close_context(void)
{
    kw_close(ctx);
}

TCase *plain_case(Suite *suite, const char *name)
{
    TCase *tests = tcase_create(name);
    tcase_set_timeout(tests, TIMEOUT_SECONDS);
    suite_add_tcase(suite, tests);
    return tests;
}

TCase *device_case(Suite *suite, const char *name)
{
    TCase *tests = plain_case(suite, name);
    tcase_add_checked_fixture(tests, open_context, close_context);
    return tests;
}

kw_kernel *formula_kernel(const char *formula)
{
    kw_kernel *kernel = kw_kernel_new(ctx, "test");
    kw_kernel_formula(kernel, formula);
    return kernel;
}

kw_status do_nothing(void *data)
{
    (void)data;
    return KW_OK;
}

/* A child asks, because the tests are forked from this process. It asks the driver, so that no
 * fault of the library's can switch tests off. */
static bool device_is_foreign(void)
{
    const pid_t child = fork();
    if (!child) {
        cl_platform_id platform = NULL;
        char name[256] = "";
        clGetDeviceInfo(kw_context_cl_device(kw_open(NULL)), CL_DEVICE_PLATFORM, sizeof platform,
                        &platform, NULL);
        _exit(platform && !clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL) &&
              strcmp(name, "Portable Computing Language") != 0);
    }
    int status = 0;
    return waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 1;
}

static void skip_native_cases_on_other_drivers(void)
{
    const char *skipped = getenv("CK_EXCLUDE_TAGS");
    if ((skipped && strstr(skipped, "native")) || driver_is_replaced || !device_is_foreign())
        return;
    char tags[256];
    snprintf(tags, sizeof tags, "native %s", skipped ? skipped : "");
    setenv("CK_EXCLUDE_TAGS", tags, 1);
    puts("The device is not PoCL's, so cases tagged 'native' are skipped.");
    fflush(stdout);
}

int main(void)
{
    skip_native_cases_on_other_drivers();
    SRunner *runner = srunner_create(kw_test_suite());
    srunner_run_all(runner, CK_ENV);
    const int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
