/* KW_F16: every value, every rounding boundary, and every way from a store to a later load. */
#include "expect.h"

#include <math.h>

enum {
    HALVES = 1 << 16,
    INFINITE = 0x7c00,
    SIGN = 0x8000,
    SAMPLES = 3 * 2 * INFINITE,
    LENGTH = 77
};

/* Infinity counts as the next step after the greatest half. */
static float size_of(int bits)
{
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    return exponent ? ldexpf((float)(1024 + fraction), exponent - 25)
                    : ldexpf((float)fraction, -24);
}

static void compute_at_width(const char *formula, int width)
{
    kw_kernel *kernel = formula_kernel(formula);
    kw_kernel_width(kernel, width);
    ASSERT_OK(kw_kernel_compute(kernel));
}

START_TEST(every_half_is_read_exactly_and_stored_unchanged)
{
    static uint16_t bits[HALVES], copy[HALVES];
    static float values[HALVES];
    for (int n = 0; n < HALVES; n++)
        bits[n] = (uint16_t)n;
    kw_array_wrap(ctx, "h", KW_F16, kw_1d(HALVES), bits);
    kw_array *x = kw_array_new(ctx, "x", KW_F32, kw_1d(HALVES));
    kw_array *g = kw_array_new(ctx, "g", KW_F16, kw_1d(HALVES));
    compute_at_width("x = h; g = -h", _i);
    ASSERT_OK(kw_array_read(x, values, sizeof values));
    ASSERT_OK(kw_array_read(g, copy, sizeof copy));
    int wrong = 0;
    for (int n = 0; n < HALVES; n++) {
        const float size = n % SIGN == INFINITE ? INFINITY : size_of(n);
        wrong += n % SIGN > INFINITE
                     ? !isnan(values[n]) || copy[n] % SIGN <= INFINITE
                     : fabsf(values[n]) != size || !signbit(values[n]) != (n < SIGN) ||
                           copy[n] != (n ^ SIGN);
    }
    ck_assert_int_eq(wrong, 0);
}
END_TEST

/* The middle between each two neighbours, and the floats on either side of it. */
START_TEST(a_store_rounds_to_nearest_even)
{
    static float values[SAMPLES];
    static uint16_t expected[SAMPLES], found[SAMPLES];
    for (int n = 0; n < SAMPLES; n++) {
        const int below = n / 6, side = n % 3, negative = n % 6 / 3;
        const float middle = (size_of(below) + size_of(below + 1)) / 2;
        const float size = side == 1 ? middle : nextafterf(middle, side ? INFINITY : 0);
        values[n] = negative ? -size : size;
        expected[n] = (uint16_t)(negative * SIGN + below + (side == 1 ? below % 2 : side / 2));
    }
    kw_array_wrap(ctx, "x", KW_F32, kw_1d(SAMPLES), values);
    kw_array *h = kw_array_new(ctx, "h", KW_F16, kw_1d(SAMPLES));
    compute_at_width("h = x", _i);
    ASSERT_OK(kw_array_read(h, found, sizeof found));
    ck_assert(!memcmp(found, expected, sizeof found));
}
END_TEST

/* Halves from 2048 on are 2 apart. The stores reach their loads directly, as constants, through a
 * register, and by being computed again. */
START_TEST(a_later_load_sees_the_rounded_value)
{
    const kw_shape shape = kw_halo(kw_1d(LENGTH), 1);
    kw_array_new(ctx, "h", KW_F16, kw_components(shape, 4));
    kw_array_temporary(ctx, "near", KW_F16, shape);
    kw_array_temporary(ctx, "far", KW_F16, shape);
    kw_array *a = blank("a", KW_F32, shape), *b = blank("b", KW_F32, shape);
    kw_array *e = blank("e", KW_F32, shape), *d = blank("d", KW_F32, shape);
    kw_merger *merger = MERGER_OF("h = {2048 + i, 2051, 3e-8f, 65519}; a = h.x;"
                                  "b = h.y + h.z*0x1p24f + h.w; near = 2048 + i; far = 2048 + i",
                                  "e = near", "d = far[i-1]");
    ASSERT_OK(kw_merger_compute(merger));
    ASSERT_EACH(a, 2048 + 2 * rint(i / 2.0));
    ASSERT_EACH(b, 2052 + 1 + 65504);
    ASSERT_EACH(e, 2048 + 2 * rint(i / 2.0));
    ASSERT_EACH(d, i ? 2048 + 2 * rint((i - 1) / 2.0) : 0);

    kw_merger *inlined = MERGER_OF("far = 4096 + 2*i", "d = far[i-1]");
    ck_assert_ptr_nonnull(strstr(kw_merger_explain(inlined), "is recomputed"));
    ASSERT_OK(kw_merger_compute(inlined));
    ASSERT_EACH(d, i ? 4096 + 4 * rint((i - 1) / 2.0) : 0);
}
END_TEST

START_TEST(halves_take_part_in_whole_steps)
{
    kw_array *h = kw_array_new(ctx, "h", KW_F16, kw_halo(kw_1d(LENGTH), 1));
    kw_array *a = blank("a", KW_F32, kw_1d(LENGTH));
    ASSERT_OK(kw_array_fill(h, 2049));
    ASSERT_OK(kw_evaluate(ctx, "h = h[i+1] + 3; if (i % 2) h = h/2; a = h[(7*i) % 77]"));
    ASSERT_EACH(a, 7 * i % 77 % 2 ? 1026 : 2052);
}
END_TEST

START_TEST(only_arrays_hold_halves)
{
    kw_array *h = kw_array_new(ctx, "h", KW_F16, kw_1d(4));
    ck_assert_uint_eq(kw_type_size(KW_F16), 2);
    ck_assert_int_eq(kw_array_type(h), KW_F16);
    ASSERT_FAILS(kw_array_fill(h, 65520), KW_ERROR_ARGUMENT, "its type is f16");
    ASSERT_REFUSED("h = -65520", KW_ERROR_EXPRESSION, "-65520 does not fit f16");
    ASSERT_REFUSED("h = 1e-9f", KW_ERROR_EXPRESSION, "1e-09 does not fit f16");
    ASSERT_OK(kw_kernel_formula(kw_kernel_new(ctx, NULL), "h = 65519; h = 6e-8; h = INFINITY"));
    ck_assert_ptr_null(kw_scalar_new(ctx, "s", KW_F16));
    ASSERT_ERROR_HAS("for arrays only");
    ASSERT_FAILS(kw_expr_status(kw_convert(KW_F16, 1.5)), KW_ERROR_ARGUMENT, "for arrays only");
    ASSERT_FAILS(kw_kernel_setup(formula_kernel("atomic_add(h[0], 1)")), KW_ERROR_EXPRESSION,
                 "holds f16");
}
END_TEST

Suite *kw_test_suite(void)
{
    Suite *suite = suite_create("halves");
    TCase *values = tagged_case(suite, "values", "quick");
    tcase_add_loop_test(values, every_half_is_read_exactly_and_stored_unchanged, 0, 2);
    tcase_add_loop_test(values, a_store_rounds_to_nearest_even, 0, 2);
    TCase *kernels = device_case(suite, "kernels");
    tcase_add_test(kernels, a_later_load_sees_the_rounded_value);
    tcase_add_test(kernels, halves_take_part_in_whole_steps);
    tcase_add_test(kernels, only_arrays_hold_halves);
    return suite;
}
