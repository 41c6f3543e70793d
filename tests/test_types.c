/* The rules for types and literals, each with a value worked out by hand or by C. */
#include "expect.h"

#include <float.h>

static const struct {
    const char *name;
    kw_type type;
    double value;
} INPUTS[] = {
    {"byte", KW_U8, 200},         {"tiny", KW_I8, -128},       {"word", KW_U16, 65535},
    {"seven", KW_I32, 7},         {"minus", KW_I32, -1},       {"zero", KW_I32, 0},
    {"least", KW_I32, INT32_MIN}, {"most", KW_I32, INT32_MAX}, {"one", KW_U32, 1},
    {"wide", KW_I64, -0x1p63},    {"top", KW_U64, 0x1p63},     {"three", KW_F32, 3},
    {"third", KW_F64, 1.0 / 3},   {"bad", KW_F32, NAN},        {"big", KW_F32, 1e30},
};

static const known_value INTEGERS[] = {
    {"byte + byte", 400},
    {"-tiny", 128},
    {"abs(tiny)", 128},
    {"~byte", -201},
    {"word*word", -131071},
    {"byte << 4", 3200},
    {"minus < one", 0},
    {"minus + one - 1", UINT32_MAX},
    {"(long)minus < one", 1},
    {"most + 1", INT32_MIN},
    {"most + 1 > most", 0},
    {"-least", INT32_MIN},
    {"abs(least)", INT32_MIN},
    {"least/minus", INT32_MIN},
    {"least%minus", 0},
    {"wide/minus", -0x1p63},
    {"wide - 1 == 9223372036854775807", 1},
    {"top - 1 + top == 18446744073709551615", 1},
    {"seven/zero", 0},
    {"seven%zero", 0},
    {"mod(seven, zero)", 0},
    {"floordiv(seven, zero)", 0},
    {"-seven/2", -3},
    {"-seven%2", -1},
    {"floordiv(-seven, 2)", -4},
    {"mod(-seven, 4)", 1},
    {"mod(seven, -4)", -1},
    {"seven << 33", 14},
    {"one << minus", 0x1p31},
    {"least >> 31", -1},
    {"top >> 127", 1},
    {"(seven > 2) + (seven > 3) + !zero", 3},
    {"(third < 1)*5", 5},
    {"seven && three", 1},
    {"seven**3", 343},
    {"seven**3/2", 171},
    {"popcount(minus)", 32},
    {"clz(zero) + clz(top >> 1)", 33},
    {"sign(least)", -1},
    {"clamp(seven, 0, 5)/2", 2},
};

static const known_value FLOATS[] = {
    {"0.1*three", 0.1f * 3.0f},
    {"0.1*seven", 0.1 * 7},
    {"0.1f*seven", 0.1f * 7},
    {"0.1f*third", 0.1f * (1.0 / 3)},
    {"(seven > 0 ? 0.1 : 0.2)*three", 0.1f * 3.0f},
    {"three + (most - 1)", 0x1p31},
    {"sqrt(seven + 2)/2", 1.5},
    {"(seven + 1)**-1", 0.125},
    {"(int)big", INT32_MAX},
    {"(int)-big", INT32_MIN},
    {"(uchar)-three", 0},
    {"(char)(three*100)", 127},
    {"(ulong)big == 18446744073709551615", 1},
    {"(long)bad", 0},
    {"(int)(-three*0.9)", -2},
    {"(uchar)(byte + 100)", 44},
    {"(float)third", (float)(1.0 / 3)},
    {"as_uint(three)", 0x40400000},
    {"min(bad, three)", NAN},
    {"min(three, bad)", NAN},
    {"max(bad, three)", NAN},
    {"max(three, bad)", NAN},
    {"clamp(bad, 0, 1)", NAN},
    {"fmin(bad, three)", 3},
    {"fmax(three, bad)", 3},
    {"sign(bad)", NAN},
    {"0*bad", NAN},
    {"bad - bad", NAN},
    {"bad != bad", 1},
    {"bad ? 1 : 2", 1},
    {"0*-three", -0.0},
    {"-(three - 3) + 0", 0},
    {"three/zero", INFINITY},
    {"-three%2", -1},
    {"mod(-three, 2)", 1},
    {"floordiv(-three, 2)", -2},
    {"round(three - 0.5) + 10*rint(three - 0.5)", 23},
};

static const known_value LITERALS[] = {
    {"1/3", 1.0 / 3},
    {"7/2*seven", 24.5},
    {"1/3*three", (float)(1.0 / 3) * 3.0f},
    {"1 << 40", 0x1p40},
    {"2147483647 + 1", 0x1p31},
    {"(1 << 62) + 1 - (1 << 62)", 1},
    {"2**10", 1024},
    {"-7%2", -1},
    {"0.1 + 0.2", 0.1 + 0.2},
    {"0.5*i - i/2.0", 0},
    {"seven + 3000000000.0", 3000000007},
    {"one + 4294967295", 0},
    {"byte + 1000", 1200},
    {"least == -2147483648", 1},
    {"0.1f", 0.1f},
    {"0.30000000000000004", 0.30000000000000004},
    {"1.7976931348623157e308", DBL_MAX},
    {"4.9406564584124654e-324", DBL_TRUE_MIN},
    {"-0.0", -0.0},
};

static void check(const known_value *values, int count, int width)
{
    for (int n = 0; n < COUNT_OF(INPUTS); n++)
        filled(INPUTS[n].name, INPUTS[n].type, kw_1d(19), INPUTS[n].value);
    kw_kernel *kernel = kw_kernel_new(ctx, "values");
    ASSERT_OK(kw_kernel_width(kernel, width));
    ASSERT_OK(kw_kernel_checks(kernel, false)); /* some divide by zero */
    expect_values(kernel, values, count);
}

START_TEST(integers_promote_and_wrap)
{
    check(INTEGERS, COUNT_OF(INTEGERS), _i ? 4 : 1);
}
END_TEST

START_TEST(floats_convert_and_keep_nan)
{
    check(FLOATS, COUNT_OF(FLOATS), _i ? 8 : 1);
}
END_TEST

START_TEST(literals_combine_exactly)
{
    check(LITERALS, COUNT_OF(LITERALS), 0);
}
END_TEST

START_TEST(stores_and_locals_narrow)
{
    ARRAY_OF("x", KW_F64, 300.7, -5.5, 0.1);
    kw_array *byte = blank("byte", KW_U8, kw_1d(3));
    kw_array *single = blank("single", KW_F32, kw_1d(3));
    kw_array *seen = blank("seen", KW_F64, kw_components(kw_1d(3), 4));
    RUN("byte = x; seen.0 = byte; byte += 10; single = x; seen.1 = single;"
        "let copy = byte; copy = copy*30; seen.2 = copy; let tenth = 0.1; seen.3 = tenth*single");
    ASSERT_CELLS(byte, 9, 10, 10);
    ASSERT_CELLS(single, 300.7f, -5.5, 0.1f);
    ASSERT_CELLS(seen, 255, 0, 0, 300.7f, -5.5, 0.1f, 14, 44, 44, 0.1f * 300.7f, 0.1f * -5.5f,
                 0.1f * 0.1f);
}
END_TEST

START_TEST(mistakes_of_type_are_refused)
{
    zeros("whole", KW_I32, kw_1d(4));
    zeros("natural", KW_U32, kw_1d(4));
    zeros("real", KW_F32, kw_1d(4));
    ASSERT_REFUSED("real = whole + 3000000000", KW_ERROR_EXPRESSION, "3000000000");
    ASSERT_REFUSED("real = natural > -1", KW_ERROR_EXPRESSION, "-1");
    ASSERT_REFUSED("real = whole + (1 << 40)", KW_ERROR_EXPRESSION, "1099511627776");
    ASSERT_REFUSED("real = whole[1/2]", KW_ERROR_EXPRESSION, "subscript");
    ASSERT_REFUSED("whole = natural[real]", KW_ERROR_EXPRESSION, "subscript");
    ASSERT_REFUSED("whole = real & 1", KW_ERROR_EXPRESSION, "integer");
    ASSERT_REFUSED("whole = whole << 1.5", KW_ERROR_EXPRESSION, "integer");
    ASSERT_REFUSED("let total = 0; total = total + real; real = total", KW_ERROR_EXPRESSION,
                   "total");
    ASSERT_REFUSED("real = as_double(real)", KW_ERROR_EXPRESSION, "");
    ASSERT_REFUSED("real + 1 = 2", KW_ERROR_EXPRESSION, "");
    ASSERT_REFUSED("i = 2", KW_ERROR_EXPRESSION, "");
    ASSERT_ACCEPTED("real = whole[4/2]");
}
END_TEST

Suite *kw_test_suite(void)
{
    Suite *suite = suite_create("types");
    TCase *values = device_case(suite, "values");
    tcase_add_loop_test(values, integers_promote_and_wrap, 0, 2);
    tcase_add_loop_test(values, floats_convert_and_keep_nan, 0, 2);
    tcase_add_test(values, literals_combine_exactly);
    tcase_add_test(values, stores_and_locals_narrow);
    tcase_add_test(target_case(suite, "refusals"), mistakes_of_type_are_refused);
    return suite;
}
