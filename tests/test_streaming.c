/* Outputs larger than the cache, which a CPU writes with streaming stores. Those need aligned
 * addresses, so the ends of rows, ranges and views are where they can go wrong. */
#include "expect.h"

/* Floats that are more than the cache holds. */
static int64_t beyond_cache(void)
{
    const int64_t cells = kw_context_property(ctx, KW_PROPERTY_CACHE) / 4 + 100003;
    return cells < 1 << 22 ? 1 << 22 : cells;
}

static void expect_streaming(kw_kernel *kernel)
{
    const char *source = kw_kernel_source(kernel);
    ck_assert_msg(source, "%s", kw_error());
    ck_assert(!has_cpu_schedule() || !kw_context_property(ctx, KW_PROPERTY_NATIVE) ||
              strstr(source, "nontemporal"));
}

START_TEST(rows_and_ranges_end_exactly)
{
    static const int RANGES[][2] = {{0, 1021}, {-1, 1022}, {3, 1016}, {17, 1009}};
    const int rows = (int)(beyond_cache() / 990);
    kw_array *v = blank("v", KW_F32, kw_halo(kw_2d(1021, rows), 1));
    kw_scalar *s = scalar_of("s", KW_I32, 0);
    kw_kernel *kernel = formula_kernel("v = (int)(i + j) + s");
    expect_streaming(kernel);
    for (int n = 0; n < COUNT_OF(RANGES); n++) {
        ASSERT_OK(kw_scalar_set(s, 1000 * n));
        ASSERT_OK(kw_kernel_range(kernel, 0, RANGES[n][0], RANGES[n][1]));
        ASSERT_OK(kw_kernel_compute(kernel));
        if (n == 0)
            ASSERT_EACH_PADDED(v, i < 0 || i == 1021 || j < 0 || j == rows ? NAN : i + j);
    }
    ASSERT_EACH_PADDED(v, j < 0 || j == rows ? NAN
                                             : i + j +
                                                   (i >= 17 && i < 1009  ? 3000
                                                    : i >= 3 && i < 1016 ? 2000
                                                                         : 1000));
}
END_TEST

/* The rows are of odd length, so each starts at another offset from a cache line. */
START_TEST(wraps_of_any_alignment_are_written_exactly)
{
    enum { ROW = 1021, GUARD = 32 };
    const int64_t rows = beyond_cache() / ROW;
    int32_t *host = calloc((size_t)(rows * ROW + GUARD + GUARD), sizeof *host);
    ck_assert_ptr_nonnull(host);
    kw_array_wrap(ctx, "v", KW_I32, kw_2d(ROW, rows), host + GUARD + 1);
    RUN("v = i + 1021*j + 1");
    for (int64_t n = -GUARD - 1; n < rows * ROW + GUARD - 1; n++)
        if (host[GUARD + 1 + n] != (n >= 0 && n < rows * ROW ? n + 1 : 0))
            ck_abort_msg("element %lld is %d", (long long)n, host[GUARD + 1 + n]);
    free(host);
}
END_TEST

START_TEST(outputs_that_disagree_on_alignment_share_a_kernel)
{
    const int64_t length = beyond_cache() / 2;
    kw_array *a = blank("a", KW_I32, kw_halo(kw_1d(length), 1));
    kw_array *parent = blank("parent", KW_I32, kw_1d(length + 5));
    kw_array *bytes = blank("bytes", KW_U8, kw_1d(length));
    kw_array_view(parent, "b", kw_1d(length), (int64_t[]){3}, NULL);
    RUN("a[i+1] = i; b = -i; bytes = i");
    ASSERT_EACH_PADDED(a, i < 1 ? UNSET : i - 1);
    ASSERT_EACH(parent, i < 3 || i >= length + 3 ? UNSET : 3 - i);
    ASSERT_EACH(bytes, i % 256);
}
END_TEST

Suite *kw_test_suite(void)
{
    Suite *suite = suite_create("streaming");
    TCase *large = device_case(suite, "large");
    tcase_add_test(large, rows_and_ranges_end_exactly);
    tcase_add_test(large, wraps_of_any_alignment_are_written_exactly);
    tcase_add_test(large, outputs_that_disagree_on_alignment_share_a_kernel);
    return suite;
}
