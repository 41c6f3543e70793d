/* The stable sort, against the C library's. */
#include "expect.h"

enum { COUNT = 2500 };

static double keys[COUNT];
static int order[COUNT];

static int by_key_and_place(const void *left, const void *right)
{
    const int m = *(const int *)left, n = *(const int *)right;
    const double a = keys[m], b = keys[n];
    if (isnan(a) != isnan(b))
        return isnan(a) ? 1 : -1;
    return a < b ? -1 : a > b ? 1 : m - n;
}

/* Keys from `least` on, `spacing` apart, with many that are equal. */
static void choose_keys(double least, double spacing, int different)
{
    for (int n = 0; n < COUNT; n++)
        keys[n] = least + spacing * (n * 7919 % 2003 % different);
}

static void expect_sorted(kw_type type)
{
    for (int n = 0; n < COUNT; n++)
        order[n] = n;
    qsort(order, COUNT, sizeof *order, by_key_and_place);
    kw_array *sorted = array_of(NULL, type, keys, COUNT);
    kw_array *values = ramp(NULL, KW_I32, kw_components(kw_halo(kw_1d(COUNT), 1), 2));
    ASSERT_OK(kw_array_sort(sorted, values));
    ASSERT_EACH(sorted, keys[order[i]]);
    ASSERT_EACH_PADDED(values, (i < 0 || i == COUNT ? i : order[i]) + 1000000 * c);
}

START_TEST(equal_keys_keep_their_order)
{
    static const struct {
        double least, spacing;
        int different;
    } CASES[] = {{5, 0, 1},      {-100, 1, 200},  {-7, 65535, 2},
                 {-7, 65536, 2}, {0, 1 << 24, 9}, {INT32_MIN, 4294967295.0 / 255, 256}};
    for (size_t n = 0; n < COUNT_OF(CASES); n++) {
        choose_keys(CASES[n].least, CASES[n].spacing, CASES[n].different);
        expect_sorted(KW_I32);
    }
}
END_TEST

START_TEST(zeros_are_equal_and_nan_is_last)
{
    const double special[] = {NAN, 0.0, -0.0, INFINITY, -NAN, -INFINITY, 0.0, 1e-300, -1e300};
    choose_keys(-50, 0.1, 999);
    for (size_t n = 0; n < COUNT_OF(special); n++)
        keys[277 * n] = special[n];
    expect_sorted(KW_F64);
}
END_TEST

START_TEST(narrow_and_unsigned_keys_have_their_own_order)
{
    kw_array *small = ARRAY_OF(NULL, KW_I8, 127, -128, 0, -1);
    kw_array *large = ARRAY_OF(NULL, KW_U64, 0x1p63, 1, 0x1.8p63, 0x1p40);
    ASSERT_OK(kw_array_sort(small, NULL) || kw_array_sort(large, NULL));
    ASSERT_CELLS(small, -128, -1, 0, 127);
    ASSERT_CELLS(large, 1, 0x1p40, 0x1p63, 0x1.8p63);

    uint16_t halves[] = {0x4400, 0xC000, 0x3C01, 0x3C00}; /* 4, -2, just over 1, and 1 */
    ASSERT_OK(kw_array_sort(kw_array_wrap(ctx, NULL, KW_F16, kw_1d(4), halves), NULL));
    ck_assert_mem_eq(halves, ((uint16_t[]){0xC000, 0x3C00, 0x3C01, 0x4400}), sizeof halves);
}
END_TEST

START_TEST(a_step_bins_particles_at_each_replay)
{
    kw_array *x = ARRAY_OF("x", KW_F32, 2.5, 0.75, 2.25, 1.5, 0.5);
    kw_array *cell = zeros("cell", KW_I32, kw_1d(5)), *from = zeros("from", KW_I32, kw_1d(5));
    kw_sequence *step = kw_sequence_new(ctx, "bin");
    kw_sequence_formula(step, "x = mod(x + 1, 3); cell = int(x); from = i");
    kw_sequence_sort(step, cell, from);
    kw_sequence_formula(step, "x = x[from]");
    ASSERT_OK(kw_sequence_run(step, 1));
    ASSERT_CELLS(x, 0.5, 0.25, 1.75, 1.5, 2.5);
    ASSERT_OK(kw_sequence_run(step, 4));
    ASSERT_CELLS(x, 0.5, 1.5, 1.25, 2.75, 2.5);
}
END_TEST

START_TEST(unsuitable_arrays_are_refused)
{
    kw_array *a = zeros("a", KW_I32, kw_1d(8)),
             *pairs = zeros("pairs", KW_I32, kw_components(kw_1d(8), 2));
    kw_array *first = kw_array_component(pairs, "first", 0);
    kw_sequence *s = kw_sequence_new(ctx, "s");
    ASSERT_FAILS(kw_array_sort(NULL, a), KW_ERROR_ARGUMENT, "NULL");
    ASSERT_STICKS(s, kw_sequence_sort(s, pairs, NULL), KW_ERROR_SHAPE, "one component");
    ASSERT_STICKS(s, kw_sequence_sort(s, a, zeros("b", KW_F32, kw_1d(9))), KW_ERROR_SHAPE,
                  "'b' is 9");
    ASSERT_STICKS(s, kw_sequence_sort(s, a, a), KW_ERROR_HAZARD, "overlap");
    ASSERT_STICKS(s, kw_sequence_sort(s, first, pairs), KW_ERROR_HAZARD, "overlap");
    ASSERT_STICKS(s, kw_sequence_sort(s, a, kw_array_temporary(ctx, "t", KW_I32, kw_1d(8))),
                  KW_ERROR_ARGUMENT, "'t' is a temporary");
    ASSERT_OK(kw_sequence_sort(s, first, kw_array_component(pairs, "second", 1)));
    ASSERT_OK(kw_sequence_sort(s, kw_array_new(ctx, "none", KW_F32, kw_1d(0)), NULL));
    ASSERT_OK(kw_sequence_setup(s));
}
END_TEST

Suite *kw_test_suite(void)
{
    Suite *suite = suite_create("sort");
    tcase_add_test(target_case(suite, "refusals"), unsuitable_arrays_are_refused);
    tcase_add_test(device_case(suite, "stable"), equal_keys_keep_their_order);
    tcase_add_test(tagged_case(suite, "step", "quick"), a_step_bins_particles_at_each_replay);
    TCase *types = device_case(suite, "types");
    tcase_add_test(types, zeros_are_equal_and_nan_is_last);
    tcase_add_test(types, narrow_and_unsigned_keys_have_their_own_order);
    return suite;
}
