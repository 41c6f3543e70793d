/* Machines that are set up badly or unusually: each works, or gives an error with the cure. */
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
#define _GNU_SOURCE /* for the default attributes of threads */
#include "runtime/helpers.h"
#include "runtime/processor.h"
#include "runtime/program.h"
#include "runtime/source.h"

#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { KIB = 1 << 10, MIB = 1 << 20 };

static void use_empty_caches(void)
{
    enter_scratch_folder();
    setenv("KW_CACHE_DIR", "cache", 1);
    setenv("POCL_CACHE_DIR", "pocl", 1);
    setenv("KW_SCHEDULE", "chunks", 1);
    unsetenv("KW_CACHE");
}

static void assert_job_works(const char *schedule, int factor)
{
    setenv("KW_SCHEDULE", schedule, 1);
    kw_context *context = open_device(NULL);
    ck_assert_msg(small_job_works(small_job_new(context, factor)), "%s", kw_error());
    kw_close(context);
}

START_TEST(only_a_new_kernel_needs_the_linker)
{
    ck_assert_ptr_nonnull(freopen("stderr", "w", stderr)); /* PoCL 7 reports there too */
    assert_job_works("chunks", 3);
    setenv("PATH", "nowhere:", 1);
    assert_job_works("chunks", 3);
    for (int grid = 0; grid < 2; grid++) {
        setenv("KW_SCHEDULE", grid ? "grid" : "chunks", 1);
        ctx = open_device(NULL);
        kw_array_new(ctx, "u", KW_F32, kw_1d(100));
        ASSERT_FAILS(kw_kernel_compute(formula_kernel("u = sqrt(u)")), KW_ERROR_DEVICE, "binutils");
        kw_close(ctx);
    }
    ck_assert_uint_eq(count_matches("cache/*"), 1);
}
END_TEST

static volatile sig_atomic_t reaped;

static void reap(int number)
{
    (void)number;
    while (waitpid(-1, NULL, WNOHANG) > 0)
        reaped++;
}

START_TEST(the_programs_way_with_children_stays_and_does_no_harm)
{
    signal(SIGCHLD, SIG_IGN);
    assert_job_works("chunks", 3);
    assert_job_works("grid", 3);
    ck_assert(signal(SIGCHLD, SIG_DFL) == SIG_IGN);

    const pid_t child = fork();
    if (!child)
        _exit(EXIT_SUCCESS);
    siginfo_t ended;
    ck_assert_int_eq(waitid(P_PID, (id_t)child, &ended, WEXITED | WNOWAIT), 0);
    signal(SIGCHLD, reap);
    assert_job_works("chunks", 0);
    ck_assert_int_eq(reaped, 1);
    ck_assert(signal(SIGCHLD, SIG_DFL) == reap);
}
END_TEST

/* No one can write below /dev/null, not even root. */
START_TEST(a_home_that_cannot_be_written_only_costs_time)
{
    unsetenv("KW_CACHE_DIR");
    unsetenv("POCL_CACHE_DIR");
    unsetenv("XDG_CACHE_HOME");
    setenv("HOME", "/dev/null", 1);
    setenv("TMPDIR", ".", 1);
    assert_job_works("chunks", 3);
    ck_assert_ptr_null(getenv("POCL_CACHE_DIR"));
    ck_assert_uint_eq(count_matches("kernweave-pocl-*"), 1);
}
END_TEST

START_TEST(a_chosen_folder_that_cannot_be_written_is_named)
{
    setenv("POCL_CACHE_DIR", "/dev/null/below", 1);
    ck_assert_ptr_null(kw_open(NULL));
    ASSERT_ERROR_HAS("'/dev/null/below'");
    ASSERT_ERROR_HAS("POCL_CACHE_DIR");
}
END_TEST

/* A limit on files stands for a disk that fills up. */
START_TEST(a_build_without_room_is_refused_and_can_be_repeated)
{
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, SIG_IGN);
    ctx = open_device(NULL);
    const small_job job = small_job_new(ctx, 3);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){(rlim_t)16 * KIB, before.rlim_max});
    const kw_status status = kw_kernel_compute(job.kernel);
    setrlimit(RLIMIT_FSIZE, &before);
    ASSERT_FAILS(status, KW_ERROR_DEVICE, "make room");
    ck_assert_msg(small_job_works(job), "%s", kw_error());
    kw_close(ctx);
}
END_TEST

static size_t default_stack(void)
{
    pthread_attr_t attributes;
    size_t bytes = 0;
    pthread_getattr_default_np(&attributes);
    pthread_attr_getstacksize(&attributes, &bytes);
    pthread_attr_destroy(&attributes);
    return bytes;
}

/* As `ulimit -s` does. */
static void set_default_stack(size_t bytes)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, bytes);
    ck_assert_int_eq(pthread_setattr_default_np(&attributes), 0);
    pthread_attr_destroy(&attributes);
}

START_TEST(private_arrays_fit_whatever_the_stack_limit)
{
    double y[64] = {0};
    set_default_stack((size_t)256 * KIB);
    ctx = open_device(NULL);
    ck_assert_uint_eq(default_stack(), (size_t)256 * KIB);
    kw_array_wrap(ctx, "y", KW_F64, kw_1d(64), y);
    kw_kernel *kernel = formula_kernel("double t[8192], s = 0;"
                                       "for (int q = 0; q < 8192; q++) t[(q + i) % 8192] = q;"
                                       "for (int q = 0; q < 8192; q++) s += t[q];"
                                       "y = s");
    kw_kernel_width(kernel, 16);
    ASSERT_OK(kw_kernel_compute(kernel));
    kw_close(ctx);
    ck_assert_double_eq(y[63], 8191 * 4096);
}
END_TEST

START_TEST(the_stack_of_threads_that_the_program_started_is_measured)
{
    cl_platform_id platform = NULL;
    cl_device_id id = NULL;
    set_default_stack((size_t)3 * MIB);
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &id, NULL);
    clReleaseContext(clCreateContext(NULL, 1, &id, NULL, NULL, NULL));
    kwi_device device = {0};
    ASSERT_OK(kwi_device_open(&device, NULL));
    ck_assert_int_eq(device.target.stack_bytes, (int64_t)3 * MIB);
    kwi_device_close(&device);
}
END_TEST

static void describe_cache(int index, const char *level, const char *size, const char *sharers)
{
    const char *names[] = {"level", "size", "shared_cpu_list"}, *values[] = {level, size, sharers};
    char path[64];
    snprintf(path, sizeof path, "index%d", index);
    mkdir(path, 0700);
    for (size_t n = 0; n < KWG_COUNT(names); n++) {
        snprintf(path, sizeof path, "index%d/%s", index, names[n]);
        FILE *file = fopen(path, "w");
        fprintf(file, "%s\n", values[n]);
        fclose(file);
    }
}

static void assert_caches(int cores, int core_kib, int last_level_kib)
{
    const kwi_cache_sizes sizes = kwi_processor_caches(".", cores);
    ck_assert_int_eq(sizes.core, (int64_t)core_kib * KIB);
    ck_assert_int_eq(sizes.last_level, (int64_t)last_level_kib * KIB);
}

START_TEST(cache_sizes_count_the_cores_that_share_them)
{
    assert_caches(2, 256, 4096);
    describe_cache(0, "1", "32K", "0,64");
    assert_caches(2, 256, 4096);
    describe_cache(2, "2", "1024K", "0,64");
    assert_caches(4, 512, 2048);
    describe_cache(3, "3", "32768K", "0-7,64-71");
    assert_caches(2, 512, 32768);
    assert_caches(128, 512, 8 * 32768);
}
END_TEST

START_TEST(an_odd_topology_or_an_old_processor_is_described_truly)
{
    setenv("HWLOC_SYNTHETIC", "l1:1(size=32768) core:1 pu:2", 1);
    setenv("POCL_KERNELLIB_NAME", "avx", 1);
    const kwi_cache_sizes sizes = kwi_processor_caches("/sys/devices/system/cpu/cpu0/cache",
                                                       kw_device_property(0, KW_PROPERTY_CORES));
    ck_assert_int_eq(kw_device_property(0, KW_PROPERTY_CACHE), sizes.last_level);
    ck_assert_int_eq(kw_device_property(0, KW_PROPERTY_CORE_CACHE), sizes.core);
#ifdef __x86_64__
    ck_assert_int_eq(kw_device_property(0, KW_PROPERTY_FMA), 0);
#endif
}
END_TEST

/* These arguments need the low halves of products. */
START_TEST(math_keeps_its_accuracy_without_fma)
{
    enum { LENGTH = 64 };
    double x[LENGTH], y[3][LENGTH];
    setenv("POCL_KERNELLIB_NAME", "avx", 1);
    ctx = open_device(NULL);
    for (int n = 0; n < LENGTH; n++)
        x[n] = 20 + n / 13.0;
    kw_array_wrap(ctx, "x", KW_F64, kw_1d(LENGTH), x);
    kw_array_wrap(ctx, "a", KW_F64, kw_1d(LENGTH), y[0]);
    kw_array_wrap(ctx, "b", KW_F64, kw_1d(LENGTH), y[1]);
    kw_array_wrap(ctx, "c", KW_F64, kw_1d(LENGTH), y[2]);
    ASSERT_OK(kw_kernel_compute(formula_kernel("a = sin(1e8*x); b = pow(x, 8*x); c = erfc(x)")));
    kw_close(ctx);
    for (int n = 0; n < LENGTH; n++) {
        ck_assert_double_eq_tol(y[0][n] / sin(1e8 * x[n]), 1, 1e-15);
        ck_assert_double_eq_tol(y[1][n] / pow(x[n], 8 * x[n]), 1, 1e-15);
        ck_assert_double_eq_tol(y[2][n] / erfc(x[n]), 1, 2e-15);
    }
}
END_TEST

/* Oclgrind runs this too. */
START_TEST(a_build_flag_does_not_change_the_driver)
{
    setenv("POCL_EXTRA_BUILD_FLAGS", "-I/opt/PoCL", 1);
    unsetenv("KW_PORTABLE");
    ctx = open_device(NULL);
    cl_platform_id platform = NULL;
    char version[1024] = "";
    clGetDeviceInfo(kw_context_cl_device(ctx), CL_DEVICE_PLATFORM, sizeof(cl_platform_id),
                    &platform, NULL);
    clGetPlatformInfo(platform, CL_PLATFORM_VERSION, sizeof version, version, NULL);
    ck_assert_int_eq(kw_context_property(ctx, KW_PROPERTY_NATIVE), strstr(version, "PoCL") != NULL);
    kw_close(ctx);
}
END_TEST

START_TEST(a_description_can_stand_for_pocl)
{
    ctx = kw_open_target(KW_CPU);
    kw_array_new(ctx, "u", KW_F32, kw_1d(1000));
    kw_kernel *kernel = formula_kernel("u = u*u + u");
    ck_assert_ptr_nonnull(strstr(kw_kernel_source(kernel), "vload"));
    ASSERT_OK(kw_target_set(ctx, KW_PROPERTY_NATIVE, 1));
    ck_assert_ptr_null(strstr(kw_kernel_source(kernel), "vload"));
    ASSERT_FAILS(kw_target_set(ctx, KW_PROPERTY_NATIVE, 2), KW_ERROR_ARGUMENT, "0 to 1");
    kw_close(ctx);
}
END_TEST

static bool needs_header(const char *source)
{
    kwg_arena arena = {0};
    const bool needed = !kwi_source_built_ins(source, &arena);
    kwg_arena_free(&arena);
    return needed;
}

START_TEST(only_a_source_with_rare_built_ins_needs_the_header)
{
    ck_assert(!needs_header("int f(int x) { /* sin(x) */ return min(x, f(x)); } // cos(x)"));
    ck_assert(needs_header("float f(float x) { return native_sin (x); }"));
    ck_assert(needs_header("#define F(x) smoothstep(0, 1, x)\n"));
    ck_assert(needs_header("#define MEAN hadd\n"));
    ck_assert(needs_header("float f(half h) { return fabs(h); }"));
    for (int native = 0; native < 2; native++) {
        ctx = kw_open_target(KW_CPU);
        ASSERT_OK(kw_target_set(ctx, KW_PROPERTY_NATIVE, native));
        kw_array_new(ctx, "u", KW_F64, kw_1d(1000));
        kw_array_new(ctx, "n", KW_I32, kw_1d(1000));
        kw_scalar_new(ctx, "s", KW_F64);
        ck_assert(!needs_header(
            kw_kernel_source(formula_kernel("if (u > 0) u = pow(sin(u), tanh(u)) + atan2(u, "
                                            "log(u)) + fmod(u, 3.3); n = n % 7; s = sum(u)"))));
        kw_close(ctx);
    }
}
END_TEST

START_TEST(a_call_that_the_scan_misses_still_builds)
{
    const kw_type parameter = KW_I32;
    int32_t u[1] = {6};
    ck_assert_ptr_nonnull(freopen("stderr", "w", stderr));
    ctx = open_device(NULL);
    kw_array_wrap(ctx, "u", KW_I32, kw_1d(1), u);
    kw_function_new(ctx, "f", KW_I32, &parameter, 1, "int f(int x) { return (hadd)(x, 2); }");
    ASSERT_OK(kw_kernel_compute(formula_kernel("u = f(u)")));
    kw_close(ctx);
    ck_assert_int_eq(u[0], 4);
}
END_TEST

static TCase *machine_case(Suite *suite, const char *name, const char *tags)
{
    TCase *tests = plain_case(suite, name);
    tcase_set_tags(tests, tags);
    tcase_add_checked_fixture(tests, use_empty_caches, NULL);
    return tests;
}

Suite *kw_test_suite(void)
{
    Suite *suite = suite_create("machines");
    TCase *pocl = machine_case(suite, "pocl", "native");
    tcase_add_test(pocl, only_a_new_kernel_needs_the_linker);
    tcase_add_test(pocl, the_programs_way_with_children_stays_and_does_no_harm);
    tcase_add_test(pocl, a_home_that_cannot_be_written_only_costs_time);
    tcase_add_test(pocl, a_chosen_folder_that_cannot_be_written_is_named);
    tcase_add_test(pocl, a_build_without_room_is_refused_and_can_be_repeated);
    tcase_add_test(pocl, private_arrays_fit_whatever_the_stack_limit);
    tcase_add_test(pocl, the_stack_of_threads_that_the_program_started_is_measured);
    tcase_add_test(pocl, an_odd_topology_or_an_old_processor_is_described_truly);
    tcase_add_test(pocl, math_keeps_its_accuracy_without_fma);
    tcase_add_test(pocl, a_call_that_the_scan_misses_still_builds);

    TCase *any = machine_case(suite, "any", "quick oclgrind");
    tcase_add_test(any, cache_sizes_count_the_cores_that_share_them);
    tcase_add_test(any, a_build_flag_does_not_change_the_driver);
    tcase_add_test(any, a_description_can_stand_for_pocl);
    tcase_add_test(any, only_a_source_with_rare_built_ins_needs_the_header);
    return suite;
}
