/* What causes a build, and what does not. */
#include "expect.h"
#include "runtime/helpers.h"

static void open_with_empty_cache(void)
{
    enter_scratch_folder();
    setenv("KW_CACHE_DIR", "cache", 1);
    unsetenv("KW_CACHE");
    unsetenv("KW_SCHEDULE");
    ctx = open_device(NULL);
}

static void close_context(void)
{
    kw_close(ctx);
}

static int64_t programs(void)
{
    return counted(KW_COUNT_BUILDS) + counted(KW_COUNT_CACHE_LOADS);
}

typedef struct level {
    kw_array *u;
    kw_sequence *sequence;
} level;

/* Each recording adds `amount` to the cells from `first` on, but to the last. */
static level record(const char *name, int64_t cells, int64_t first, int amount, int times)
{
    char text[100], other[20];
    snprintf(other, sizeof other, "next_%s", name);
    const kw_shape shape = kw_halo(kw_1d(cells), 1);
    const level made = {zeros(name, KW_F32, shape), kw_sequence_new(ctx, name)};
    kw_array *next = zeros(other, KW_F32, shape);
    snprintf(text, sizeof text, "%s = max(%s, %s[i+1]) + %d.0f", other, name, name, amount);
    kw_kernel *kernel = named_kernel(name, text);
    kw_kernel_range(kernel, 0, first, cells - 1);
    for (int n = 0; n < times; n++) {
        kw_sequence_kernel(made.sequence, kernel);
        kw_sequence_swap(made.sequence, made.u, next);
    }
    ASSERT_OK(kw_sequence_tiling(made.sequence, false));
    ASSERT_OK(kw_sequence_run(made.sequence, 1));
    return made;
}

START_TEST(recordings_names_arrays_ranges_and_real_constants_cause_no_build)
{
    ASSERT_EACH(record("u", 300, 0, 3, 1).u, i < 299 ? 3 : 0);
    ck_assert_int_eq(programs(), 1);
    ck_assert_int_gt(counted(KW_COUNT_BUILD_MICROSECONDS), 0);
    const level again = record("pressure", 300, 0, 3, 100);
    ASSERT_EACH(again.u, i < 299 ? 300 : 0);
    ck_assert_int_eq(programs(), 1);
    ASSERT_HAS(kw_sequence_source(again.sequence), "pressure");
    ASSERT_EACH(record("fine", 777, 0, 3, 1).u, i < 776 ? 3 : 0);
    ck_assert_int_eq(programs(), 1);
    ASSERT_EACH(record("inner", 300, 21, 3, 1).u, i >= 21 && i < 299 ? 3 : 0);
    ck_assert_int_eq(programs(), 1);
    ASSERT_EACH(record("faster", 300, 0, 17, 1).u, i < 299 ? 17 : 0);
    ck_assert_int_eq(programs(), 1);
}
END_TEST

START_TEST(an_edit_builds_only_the_launch_that_it_changes)
{
    letter_arrays("abcd", kw_halo(kw_1d(300), 1));
    kw_kernel *edited = formula_kernel("c = b[i+1]*b[i-1]");
    kw_sequence *step = kw_sequence_new(ctx, "step");
    kw_sequence_kernel(step, formula_kernel("b = a[i-1] + 2"));
    kw_sequence_kernel(step, edited);
    kw_sequence_kernel(step, formula_kernel("d = fabs(c[i-1] - 2*c[i+1])"));
    ASSERT_OK(kw_sequence_run(step, 1));
    ASSERT_HAS(kw_sequence_explain(step), "s to build it");
    const int64_t before = programs();
    const size_t stored = count_matches("cache/*");
    ck_assert_uint_ge(stored, 3);
    ck_assert_int_eq(kw_sequence_launches(step), 3);

    ASSERT_OK(kw_kernel_formula(edited, "c += b"));
    ASSERT_OK(kw_sequence_run(step, 1));
    ck_assert_int_eq(programs() - before, 1);
    ck_assert_uint_eq(count_matches("cache/*"), stored + 1);
    ASSERT_EACH(kw_array_find(ctx, "c"), i == 0 || i == 299 ? 2 : 6);
}
END_TEST

Suite *kw_test_suite(void)
{
    Suite *suite = suite_create("builds");
    TCase *tests = plain_case(suite, "programs");
    tcase_set_tags(tests, "native");
    tcase_add_checked_fixture(tests, open_with_empty_cache, close_context);
    tcase_add_test(tests, recordings_names_arrays_ranges_and_real_constants_cause_no_build);
    tcase_add_test(tests, an_edit_builds_only_the_launch_that_it_changes);
    return suite;
}
