/* Fails the Nth allocation, and the Nth OpenCL call, for every N over whole programs.
 *
 * A program is built and then run. Either may fail, but only by the injected fault and with a
 * message that says so; it must then succeed when tried again, a run on the very same objects. A
 * run that reports no failure must be right, and nothing may be held after kw_close. */
#include "runtime/helpers.h"
#include "runtime/inject.h"

#include <kernweave/opencl.h>
#include <stdio.h>
#include <stdlib.h>

enum { NX = 6, NY = 4, CELLS = NX * NY, LARGE = 1 << 16 };

typedef struct particle {
    float x, speed;
} particle;

static struct {
    kw_array *u, *v;
    kw_scalar *total;
    kw_kernel *kernel;
    kw_merger *merger;
    kw_sequence *sequence;
    float cells[CELLS];
    particle particles[NX];
} made;

/* The first thing to go wrong. Check's own assertions allocate, so they come afterwards. */
static char complaint[1024];

static void complain(const char *what)
{
    if (!*complaint)
        snprintf(complaint, sizeof complaint, "%s; last error: %.800s", what, kw_error());
}

static bool expect(bool right, const char *what)
{
    if (!right)
        complain(what);
    return true;
}

static kw_kernel *bound_kernel(const char *formula, kw_array *a, kw_array *b)
{
    kw_kernel *kernel = kw_kernel_new(ctx, "bound");
    kw_kernel_bind(kernel, "a", a);
    kw_kernel_bind(kernel, "b", b);
    kw_kernel_formula(kernel, formula);
    return kernel;
}

static bool write_ramp(kw_array *array)
{
    for (int n = 0; n < CELLS; n++)
        made.cells[n] = (float)n;
    return !kw_array_write(array, made.cells, sizeof made.cells);
}

/* Formulas, builders, a view, a strided wrap, a table and a reduction, in one kernel. */
static bool build_kernel(void)
{
    made.u = kw_array_new(ctx, NULL, KW_F32, kw_halo(kw_2d(NX, NY), 1));
    made.total = kw_scalar_new(ctx, NULL, KW_F64);
    kw_array *rows = kw_array_view(made.u, NULL, kw_2d(NX, 2), NULL, (int64_t[]){1, 2});
    kw_array *speed = kw_array_wrap_strided(ctx, NULL, KW_F32, kw_1d(NX), &made.particles[0].speed,
                                            sizeof(particle));
    made.kernel = bound_kernel("let t = b[i,1]; if (i > 2) t += 1; a = t", speed, rows);
    const kw_expr weights = kw_table(made.kernel, "w", KW_F32, (float[]){1, 2}, 2);
    const kw_expr weight = kw_at1(weights, kw_bit_and(kw_coordinate(ctx, 0), 1));
    return !kw_kernel_add(made.kernel, kw_assign(made.total, kw_sum(kw_mul(weight, speed)))) &&
           kw_array_new(ctx, NULL, KW_F32, kw_1d(LARGE));
}

static bool run_kernel(void)
{
    double total = 0;
    made.particles[4] = (particle){7, 0};
    return write_ramp(made.u) && !kw_kernel_compute(made.kernel) &&
           !kw_scalar_get(made.total, &total) &&
           expect(total == 12 + 2 * 13 + 14 + 2 * 16 + 17 + 2 * 18, "wrong sum") &&
           expect(made.particles[4].x == 7 && made.particles[4].speed == 17, "wrong particle");
}

/* A halo kernel, a temporary and an index list, merged. */
static bool build_merger(void)
{
    const kw_shape grid = kw_halo(kw_2d(NX, NY), 1);
    made.u = kw_array_new(ctx, NULL, KW_F32, grid);
    made.v = kw_array_new(ctx, NULL, KW_F32, grid);
    made.merger = kw_merger_new(ctx, "step");
    kw_array *between = kw_array_temporary(ctx, NULL, KW_F32, grid);
    kw_kernel *corner = bound_kernel("a = -b", made.v, made.u);
    return !kw_kernel_index_list(corner, kw_index_list_new(ctx, grid, (int64_t[]){1, 0}, 1)) &&
           !kw_merger_add(made.merger, kw_halo_kernel(made.u, KW_I_LOW, KW_PERIODIC, 1)) &&
           !kw_merger_add(made.merger, bound_kernel("a = b[i-1,j]", between, made.u)) &&
           !kw_merger_add(made.merger, bound_kernel("a = 2*b", made.v, between)) &&
           !kw_merger_add(made.merger, corner);
}

static bool run_merger(void)
{
    int64_t strides[4];
    if (!write_ramp(made.u) || kw_merger_compute(made.merger) || !kw_merger_explain(made.merger))
        return false;
    const float *v = kw_array_map(made.v, strides);
    return v && expect(v[0] == 10 && v[1] == -1 && v[strides[1] + 1] == 12, "wrong merged cells") &&
           !kw_array_unmap(made.v);
}

/* A kernel, a swap, a download and a host call: blocking, and then started and timed. */
static bool build_sequence(void)
{
    made.u = kw_array_new(ctx, NULL, KW_F32, kw_1d(CELLS));
    made.v = kw_array_new(ctx, NULL, KW_F32, kw_1d(CELLS));
    kw_sequence *steps = made.sequence = kw_sequence_new(ctx, "steps");
    return !kw_sequence_kernel(steps, bound_kernel("a = b + 1", made.v, made.u)) &&
           !kw_sequence_swap(steps, made.u, made.v) &&
           !kw_sequence_overlap(steps, do_nothing, NULL) &&
           !kw_sequence_read(steps, made.u, made.cells, sizeof made.cells);
}

static bool run_sequence(void)
{
    kw_sequence *steps = made.sequence;
    return write_ramp(made.u) && !kw_sequence_timing(steps, false) && !kw_sequence_run(steps, 2) &&
           !kw_sequence_timing(steps, true) && !kw_sequence_start(steps, 1) &&
           !kw_sequence_await(steps, -1) && kw_sequence_profile(steps) &&
           expect(made.cells[5] == 8, "wrong replayed cells");
}

/* A table, a field, a wrap's twin, a stage, a hidden scalar and an until; and a kept evaluation. */
static bool build_steps(void)
{
    kw_array *earlier = NULL;
    kw_context_arrays(ctx, &earlier, 1);
    kw_array_free(earlier);
    made.u = kw_array_wrap(ctx, "u", KW_F32, kw_halo(kw_1d(CELLS - 2), 1), made.cells);
    made.sequence = kw_sequence_new(ctx, "steps");
    return made.u &&
           !kw_sequence_formula(made.sequence,
                                "const float w[] = {1, 2}; field f = w[i & 1]*u; u = f[i-1];"
                                "over (i = 0 to 2) u = u[i+1]; u[-1] = sum(u); until (u[0] > 9)");
}

static bool run_steps(void)
{
    for (int n = 0; n < CELLS; n++)
        made.cells[n] = (float)n;
    return !kw_sequence_run(made.sequence, 1) && !kw_evaluate(ctx, "u += 1") &&
           expect(made.cells[1] == 2 && made.cells[2] == 5 && made.cells[5] == 9, "wrong steps");
}

/* The caller's queue, buffer and kernel, which here are another context's. */
static bool build_shared(void)
{
    made.u = kw_array_new(ctx, NULL, KW_F32, kw_1d(CELLS));
    made.kernel = bound_kernel("a = b + 1", made.u, made.u);
    return !kw_kernel_setup(made.kernel);
}

static bool run_shared(void)
{
    int64_t origin = 0;
    kw_context *guest = kw_open_cl(kw_context_cl_queue(ctx));
    cl_mem buffer = kw_array_cl(made.u, &origin, NULL);
    kw_array *same =
        kw_array_wrap_cl(guest, NULL, KW_F32, kw_1d(CELLS), buffer, (size_t)origin * sizeof(float));
    const bool done = write_ramp(same) && !kw_kernel_compute(made.kernel) &&
                      !kw_sequence_cl(kw_sequence_new(guest, NULL), kw_kernel_cl(made.kernel), 1,
                                      (size_t[]){1}, NULL) &&
                      !kw_array_read(same, made.cells, sizeof made.cells);
    kw_close(guest);
    return done && expect(made.cells[5] == 6, "wrong shared cells");
}

/* With the cache empty, the program is compiled and stored. */
static bool build_uncached(void)
{
    glob_t entries = {0};
    glob("*.kwbin", 0, NULL, &entries);
    for (size_t n = 0; n < entries.gl_pathc; n++)
        remove(entries.gl_pathv[n]);
    globfree(&entries);
    return true;
}

static bool open_context(void)
{
    ctx = kw_open(NULL);
    return ctx;
}

static bool explains(const char *call)
{
    if (strncmp(call, "cl", 2) == 0)
        return strstr(kw_error(), call);
    return strstr(kw_error(), strcmp(call, "pthread_create") == 0 ? "thread" : "memory");
}

static void attempt(bool (*stage)(void))
{
    const bool failed_before = injected_call();
    kw_error_set(KW_OK, "");
    if (*complaint || stage())
        return;
    if (failed_before || !injected_call())
        complain("a failure with no cause");
    else if (!explains(injected_call()))
        complain("the message does not name the cause");
    else if (!stage())
        complain("no recovery");
}

typedef struct program {
    bool (*build)(void), (*run)(void);
} program;

/* Whether the program reached the fault. */
static bool try_program(program tried, fault_kind kind, long skipped)
{
    ctx = NULL;
    inject_fault(kind, skipped);
    attempt(open_context);
    attempt(tried.build);
    attempt(tried.run);
    kw_close(ctx);
    const long leaked = end_injection();
    const char *call = injected_call() ? injected_call() : "none";
    ck_assert_msg(!*complaint, "call %ld (%s): %s", skipped, call, complaint);
    ck_assert_msg(!leaked, "call %ld (%s): %ld things leaked", skipped, call, leaked);
    return injected_call();
}

static void try_every_call(program tried, fault_kind kind)
{
    kw_close(open_device(NULL)); /* the first of PoCL's contexts stays */
    ck_assert(!try_program(tried, kind, -1));
    long skipped = 0;
    while (try_program(tried, kind, skipped))
        skipped++;
    ck_assert_int_gt(skipped, 10);
}

static const program programs[] = {{build_kernel, run_kernel},
                                   {build_merger, run_merger},
                                   {build_sequence, run_sequence},
                                   {build_shared, run_shared},
                                   {build_steps, run_steps}};

enum { PROGRAMS = sizeof programs / sizeof *programs };

START_TEST(every_allocation_may_fail)
{
    try_every_call(programs[_i], ALLOCATION);
}
END_TEST

START_TEST(every_opencl_call_may_fail)
{
    try_every_call(programs[_i], OPENCL_CALL);
}
END_TEST

/* Mirrors, staged transfers and maps. */
START_TEST(every_opencl_call_may_fail_on_a_standard_device)
{
    setenv("KW_PORTABLE", "on", 1);
    try_every_call(programs[_i], OPENCL_CALL);
}
END_TEST

START_TEST(a_first_start_may_fail_anywhere)
{
    setenv("KW_CACHE_DIR", enter_scratch_folder(), 1);
    unsetenv("KW_CACHE");
    try_every_call((program){build_uncached, build_shared}, (fault_kind)_i);
}
END_TEST

START_TEST(a_failed_search_for_devices_is_tried_again)
{
    inject_fault(OPENCL_CALL, _i);
    const int count = kw_device_count();
    end_injection();
    if (!count)
        ASSERT_ERROR_HAS(injected_call());
    ck_assert_int_gt(kw_device_count(), 0);
}
END_TEST

Suite *kw_test_suite(void)
{
    Suite *suite = suite_create("faults");
    TCase *memory = plain_case(suite, "memory");
    tcase_add_loop_test(memory, every_allocation_may_fail, 0, PROGRAMS);

    TCase *driver = plain_case(suite, "driver");
    tcase_add_loop_test(driver, every_opencl_call_may_fail, 0, PROGRAMS);
    tcase_add_loop_test(driver, every_opencl_call_may_fail_on_a_standard_device, 0, 2);

    TCase *start = plain_case(suite, "start");
    tcase_add_loop_test(start, a_first_start_may_fail_anywhere, ALLOCATION, OPENCL_CALL + 1);
    tcase_add_loop_test(start, a_failed_search_for_devices_is_tried_again, 0, 4);
    return suite;
}
