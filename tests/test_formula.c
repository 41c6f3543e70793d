/* What formulas compute. A table of cases is one kernel, so that it costs one build. */
#include "support.h"

#include "support/arena.h"

#include <float.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>

enum { MOST_CASES = 128, POINTS = 37 };

typedef struct value_case {
    const char *formula;
    double expected;
} value_case;

static void make_scalar(const char *name, kw_type type, double value)
{
    ASSERT_OK(kw_scalar_set(kw_scalar_new(ctx, name, type), value));
}

/* Each formula follows `before` and sets r. It runs once, with n = 7, m = 2, x = 1.5 and h = 0.1f.
 */
static void check_values(const char *before, const value_case *cases, size_t count)
{
    make_scalar("n", KW_I32, 7);
    make_scalar("m", KW_I32, 2);
    make_scalar("x", KW_F64, 1.5);
    make_scalar("h", KW_F32, 0.1);
    kw_array *out = kw_array_new(ctx, "out", KW_F64, kw_1d(MOST_CASES));
    kw_kernel *kernel = kw_kernel_new(ctx, "cases");
    kw_kernel_strict(kernel, true);
    for (size_t n = 0; n < count; n++) {
        char formula[1024];
        snprintf(formula, sizeof formula, "{ double r; %s%s; out[%zu] = r; }", before,
                 cases[n].formula, n);
        ASSERT_OK(kw_kernel_formula(kernel, formula));
    }
    ASSERT_OK(kw_kernel_compute(kernel));
    double got[MOST_CASES];
    ASSERT_OK(kw_array_read(out, got, sizeof got));
    for (size_t n = 0; n < count; n++)
        ck_assert_msg(got[n] == cases[n].expected, "%s: %.17g, not %.17g", cases[n].formula, got[n],
                      cases[n].expected);
}

START_TEST(operators_bind_as_in_c)
{
    static const value_case cases[] = {
        {"1 + n * m", 15},
        {"n - m - 1", 4},
        {"n / m * m", 6},
        {"n % 4 * m", 6},
        {"1 << m + 1", 8},
        {"n >> 1 < 4", 1},
        {"n < m == m < 1", 1},
        {"n & m == 2", 1},
        {"n | m ^ 0x3 & 6", 7},
        {"n ^ 1", 6},
        {"n ^ 61", 58},
        {"m || n && 0", 1},
        {"!n + 1", 1},
        {"~n & 15", 8},
        {"- - + -n", -7},
        {"n - -m", 9},
        {"n > 9 ? 1 : n > 5 ? 2 : 3", 2},
        {"n ? m > 5 ? 1 : 2 : 3", 2},
        {"n || 0 ? 10 : 20 + 1", 10},
        {"1 + (n < 0 ? 1 : 2) * 3", 7},
        {"-n**2", -49},
        {"(-n)**2", 49},
        {"m**3**2", 512},
        {"m * x**2", 4.5},
        {"(x + 0.5)**-2", 0.25},
        {"2**-1**2", 0.5},
        {"(float)n / m", 3.5},
        {"double(n) / m", 3.5},
        {"(int)x**2", 1},
        {"(double)(n * 10000)**2", 4.9e9},
        {"(unsigned char)-n", 249},
        {"(signed char)(n + 249)", 0},
        {"(unsigned long long int)n << 40", 7 * 0x1p40},
        {"(short)(n << 15)", -32768},
        {"(unsigned)-m", 4294967294},
        {"u16(-n) + uint8_t(-n) + i64(x)", 65529 + 249 + 1},
        {"(float).5 + (f64)1", 1.5},
    };
    check_values("r = ", cases, KWG_COUNT(cases));
}
END_TEST

START_TEST(literals_and_constants_have_their_values_and_types)
{
    static const value_case cases[] = {
        {"1.", 1},
        {".5", 0.5},
        {"1e-3", 1e-3},
        {"2.5E+2", 250},
        {"010.5", 10.5},
        {"0.1", 0.1},
        {"0.1f", (double)0.1F},
        {"1e-1F", (double)0.1F},
        {"1.0000000596046447754f", 1 + 0x1p-23}, /* 1 if it were rounded to a double first */
        {"0.1 * h", (double)(0.1F * 0.1F)},
        {"1.d-1 * h", 0.1 * (double)0.1F},
        {"2D3", 2000},
        {"4.9e-324", 0x1p-1074},
        {"0e999", 0},
        {"0x1F", 31},
        {"0xe+1", 15},
        {"0x1.8p1", 3},
        {"0b101", 5},
        {"1/4", 0.25},
        {"1 << 40", 0x1p40},
        {"0u - n", 4294967289},
        {"0UL - m > 0", 1},
        {"4294967296u + m", 4294967298},
        {"n * 1000000000L", 7e9},
        {"18446744073709551615 == 0xFFFFFFFFFFFFFFFFull", 1},
        {"pi", M_PI},
        {"M_PI * h", (double)((float)M_PI * 0.1F)},
        {"M_SQRT1_2 + M_E", M_SQRT1_2 + M_E},
        {"-INFINITY", -INFINITY},
        {"isnan(NAN + x)", 1},
        {"FLT_MAX", (double)FLT_MAX},
        {"DBL_MIN * 16 + 0 * h", DBL_MIN * 16},
        {"INT_MAX + m", INT32_MIN + 1},
        {"true + true + false", 2},
    };
    check_values("r = ", cases, KWG_COUNT(cases));
}
END_TEST

START_TEST(functions_and_vectors)
{
    static const value_case cases[] = {
        {"sqrt(x + 0.75)", 1.5},
        {"sqrtf(m)", (double)(float)M_SQRT2},
        {"fabsf(-h - x)", (double)1.6F},
        {"abs(-n) / m", 3},
        {"fabs(-n) / m", 3.5},
        {"labs(-n) + nearbyint(x + 1)", 9},
        {"pow(x, 2) + powf(x, 3)", 5.625},
        {"1/pow(m, 2) + n/pow(2, 3)", 1.125},
        {"sqrt(pow(n*20000, 2))", 140000},
        {"n/fabs(2) + (1/m**2 << 1)", 3.5},
        {"min(n, m)", 2},
        {"max(1, n, x, m)", 7},
        {"fminf(x, NAN)", 1.5},
        {"mod(-n, 3) * 10 + floordiv(-n, 3)", 17},
        {"clamp(n, 0, 5) + fma(x, x, 1)", 8.25},
        {"as_int(float(m))", 0x40000000},
        {"as_f32(n << 27)", 0x1p-15},
        {"twice(x) + product(x)", 3 + 2.5},
        {"extent(out, 0)", MOST_CASES},
        {"{n, m, 3, 4}.x + {n, m, 3, 4}.w * 10", 47},
        {"{n, m, 3,}.y + {n, m, 3}.z", 5},
        {"({n, m} * 2 + 1).1", 5},
        {"{{1, 2}, {n, 4}}.2", 7},
        {"component({1, 2, n}, 1 + 1)", 7},
        {"matmul({{1, 2, 3}, {4, 5, 6}}, {n, m, 1}).y", 44},
        {"matmul({{1, 2}}, {n, m})", 11},
        {"dot({n, m}, {1, 10}) + norm({3, 2 * m})", 32},
        {"trace(outer({n, m}, {1, 10}))", 27},
        {"transpose({{1, 2}, {n, 4}}).1", 7},
        {"determinant({{n, 1}, {m, 3}})", 19},
        {"inverse({{m, 0}, {0, 4}}).3", 0.25},
        {"solve({{0, m}, {4, 0}}, {1, 3}).x", 0.75},
        {"solve_cg({{m, 0}, {0, m}}, {1, 1}, 2).y", 0.5},
        {"polynomial(m, {1, 2, 3})", 17},
        {"complex_mul({1, m}, {3, 4}).x", -5},
        {"quaternion_mul({0, m, 0, 0}, {0, 0, 1, 0}).3", 2},
        {"barycentric(x, {1, 3}).y", 0.25},
        {"philox({0, 0, 0, n - 7}, {0, 0}).x", 0x6627e8d5},
    };
    const kw_type type = KW_F64;
    kw_function_new(ctx, "twice", type, &type, 1, "double twice(double a) { return 2 * a; }");
    kw_function_new(ctx, "product", type, &type, 1, "double product(double a) { return a + 1; }");
    check_values("r = ", cases, KWG_COUNT(cases));
}
END_TEST

START_TEST(declarations_and_assignments)
{
    static const value_case cases[] = {
        {"let a = n, b = a + 1; r = a * b", 56},
        {"int a, b = 2.9, c = b + n; r = a + 10 * b + 100 * c", 920},
        {"float a = 0.1; r = a", (double)0.1F},
        {"uchar a = 250; a += n; r = a", 1},
        {"const int a = 3; float const b = x; static const c = 2; r = a * b * c", 9},
        {"let a = n; { let a = m; r = a; } r += 10 * a", 72},
        {"let n = n + 1; r = n", 8},
        {"int a = n; a += 3; a -= 1; a *= 4; a /= 5; a %= 4; r = a", 3},
        {"int a = n; a <<= 4; a |= 3; a &= 0x72; a ^= 2; a >>= 1; a **= 2; r = a", 3136},
        {"int a = n; a++; ++a; a--, --a, a++; r = a", 8},
        {"let a = n, b = m; {a, b} = {b, a}; r = 10 * a + b", 27},
        {"let a = n, b = m; if (n) {a, b} += {b, 1}; r = 10 * a + b", 93},
        {"float p = {n, m}; p.y = 0.5; p /= 2; r = p.x + p.y", 3.75},
        {"float t[8]; t[n] = 3; r = t[7] + t[m]", 3},
        {"const int size = 4; int t[size] = {n, x}; t[3]++; r = t[0] + 10*t[1] + t[2] + t[3]", 18},
        {"const float w[] = {1/3, 1/9, 1/36,}; r = w[m]", (double)(float)(1.0 / 36)},
        {"const int w[4] = {-1, -2}; r = w[m - 1] + w[m + 1]", -2},
        {"const double w[] = {x, 2 * x, 3 * x}; r = w[m]", 4.5},
        {"const ulong w[] = {0, 0, 0xFFFFFFFFFFFFFFFD}; r = ~w[m]", 2},
        {"const long w[] = {0, 0, -9007199254740993}; r = w[m] % 1000", -993},
    };
    check_values("", cases, KWG_COUNT(cases));
}
END_TEST

/* The same text is the formula and the C that checks it. */
#define CONTROL_FLOW                                                                               \
    int total = 0;                                                                                 \
    for (int a = 0, b = 10; a < b; a++, b -= 2) {                                                  \
        int b = 100;                                                                               \
        if (a == i % 5)                                                                            \
            continue;                                                                              \
        total += a + b;                                                                            \
    }                                                                                              \
    int rest = i;                                                                                  \
    while (rest > 1) {                                                                             \
        if (rest % 7 == 0)                                                                         \
            break;                                                                                 \
        rest = rest % 2 ? 3 * rest + 1 : rest / 2;                                                 \
        total++;                                                                                   \
    }                                                                                              \
    do {                                                                                           \
        rest += 3;                                                                                 \
        if (rest % 2)                                                                              \
            continue;                                                                              \
        int i = 1000;                                                                              \
        total += i;                                                                                \
    } while (rest < i);                                                                            \
    for (;; rest++)                                                                                \
        if (rest % 4 == 0)                                                                         \
            break;                                                                                 \
    total += rest;                                                                                 \
    if (i % 3 == 0)                                                                                \
        total += 10000;                                                                            \
    else if (i % 3 == 1) {                                                                         \
        if (i > 20)                                                                                \
            total += 20000;                                                                        \
        else                                                                                       \
            total += 30000;                                                                        \
    } else if (i > 30)                                                                             \
        return;                                                                                    \
    v[i] = total;
#define TEXT_OF(...) #__VA_ARGS__
#define EXPANDED_TEXT_OF(...) TEXT_OF(__VA_ARGS__)

#pragma GCC diagnostic ignored "-Wshadow"
static void control_flow_in_c(int32_t *v, int i)
{
    CONTROL_FLOW
}

static void compute_and_read(kw_kernel *kernel, kw_array *array, int32_t got[POINTS])
{
    ASSERT_OK(kw_kernel_compute(kernel));
    ASSERT_OK(kw_array_read(array, got, POINTS * sizeof *got));
}

START_TEST(control_flow_is_that_of_c)
{
    kw_array *v = kw_array_new(ctx, "v", KW_I32, kw_1d(POINTS));
    int32_t got[POINTS], expected[POINTS] = {0};
    compute_and_read(formula_kernel(EXPANDED_TEXT_OF(CONTROL_FLOW)), v, got);
    for (int i = 0; i < POINTS; i++) {
        control_flow_in_c(expected, i);
        ck_assert_int_eq(got[i], expected[i]);
    }
}
END_TEST

START_TEST(a_long_else_if_chain_takes_its_first_true_arm)
{
    char formula[2048] = "";
    for (int arm = 1; arm < 30; arm++)
        sprintf(strchr(formula, '\0'), "if (i < %d) v += %d; else ", arm, arm);
    sprintf(strchr(formula, '\0'), "v += 99; v += 100");
    kw_array *v = kw_array_new(ctx, "v", KW_I32, kw_1d(POINTS));
    int32_t got[POINTS];
    compute_and_read(formula_kernel(formula), v, got);
    for (int i = 0; i < POINTS; i++)
        ck_assert_int_eq(got[i], i < 29 ? i + 101 : 199);
}
END_TEST

START_TEST(arrays_may_be_named_like_types_functions_and_constants)
{
    static const char *const names[] = {"half", "local", "kernel", "global", "sum",     "sin",
                                        "pi",   "u8",    "float",  "const",  "barrier", "printf"};
    for (size_t n = 0; n < KWG_COUNT(names); n++)
        kw_array_new(ctx, names[n], KW_I32, kw_1d(POINTS));
    kw_array *v = kw_array_new(ctx, "v", KW_I32, kw_1d(POINTS));
    int32_t got[POINTS];
    compute_and_read(formula_kernel("half = i; local = half + 1; kernel = local; global = kernel;"
                                    "sum = global; sin = sum + sin(0); pi = sin; u8 = pi + 255;"
                                    "float[i] = (u8) - u8(u8); const = float; barrier = const;"
                                    "printf = barrier; float local = printf; v = local + pi"),
                     v, got);
    for (int i = 0; i < POINTS; i++)
        ck_assert_int_eq(got[i], 256 + i + 1);
}
END_TEST

START_TEST(subscripts_components_and_reductions)
{
    enum { NX = 5, NY = 3 };
    kw_array_new(ctx, "f", KW_I32, kw_components(kw_halo(kw_2d(NX, NY), 1), 9));
    kw_array_new(ctx, "c", KW_I32, kw_1d(NY));
    kw_array *v = kw_array_new(ctx, "v", KW_I32, kw_2d(NX, NY));
    kw_scalar *total = kw_scalar_new(ctx, "total", KW_I64);
    kw_merger *all = kw_merger_new(ctx, "all");
    kw_merger_add(all, formula_kernel("c = 1000 * i"));
    kw_merger_add(all, formula_kernel("f = (i + 1 + 10 * j) * {0, 1, 2, 3, 4, 5, 6, 7, 8}"));
    kw_merger_add(all, formula_kernel("v = f[i-1,j].3 + (f.7 - f.y)[i,0] + component(f, i) + c[j];"
                                      "total = sum(v) + maximum(i) * minimum(j + 1) * product(1)"));
    ASSERT_OK(kw_merger_compute(all));
    int32_t got[NY][NX];
    int64_t sum = NX - 1, got_total;
    ASSERT_OK(kw_array_read(v, got, sizeof got));
    for (int j = 0; j < NY; j++)
        for (int i = 0; i < NX; i++) {
            const int left = i ? i + 10 * j : 0;
            ck_assert_int_eq(got[j][i], 3 * left + 6 * (i + 1) + i * (i + 1 + 10 * j) + 1000 * j);
            sum += got[j][i];
        }
    ASSERT_OK(kw_scalar_get_i64(total, &got_total));
    ck_assert_int_eq(got_total, sum);
}
END_TEST

START_TEST(atomics_update_and_return_the_former_value)
{
    kw_array *cells = kw_array_new(ctx, "cells", KW_I32, kw_1d(5));
    kw_array *v = kw_array_new(ctx, "v", KW_I32, kw_1d(POINTS));
    int32_t tickets[POINTS], got[5];
    compute_and_read(formula_kernel("v = atomic_add(cells[0], 1); atomic_sub(&cells[1], 2);"
                                    "let old = atomic_min(cells[2], -i); atomic_max(cells[3], i);"
                                    "atomic_exchange(cells[4], 9)"),
                     v, tickets);
    ASSERT_OK(kw_array_read(cells, got, sizeof got));
    const int32_t expected[] = {POINTS, -2 * POINTS, 1 - POINTS, POINTS - 1, 9};
    ck_assert_mem_eq(got, expected, sizeof got);
    uint64_t seen = 0;
    for (int i = 0; i < POINTS; i++)
        seen |= UINT64_C(1) << tickets[i];
    ck_assert_uint_eq(seen, (UINT64_C(1) << POINTS) - 1);
}
END_TEST

static void open_target(void)
{
    ctx = kw_open_target(KW_CPU);
    kw_array_new(ctx, "u", KW_F32, kw_halo(kw_1d(100), 1));
    kw_array_new(ctx, "v", KW_F32, kw_1d(100));
}

static void close_target(void)
{
    kw_close(ctx);
}

static const char *source_of(const char *formula)
{
    const char *source = kw_kernel_source(formula_kernel(formula));
    ck_assert_msg(source, "%.1500s", kw_error());
    return source;
}

START_TEST(text_as_typed_and_pasted_gives_the_clean_source)
{
    static const char *const forms[] = {
        "let t = 0.5*u;\r\nv = t + u[i-1];\r\n",
        "// halve\rlet t = 0.5*u;\rv = t + u[i-1]\r",
        "\xEF\xBB\xBFlet\tt\t= 0.5*u;\n\n\tv = t + u[ i - 1 ]",
        "let\xC2\xA0t = 0.5\xE2\x80\xAF*\xE2\x80\x8Bu;\fv = t + u[i-1];;",
        "/* moiti\xC3\xA9 \xE2\x88\x92 * / */ let t = .5*u; // \xE9t\xE9\nv = t /**/ + u[i-1] //",
        "let t = 5e-1*\\\r\nu; v = (t) + (u)[i-1]",
    };
    const char *clean = source_of("let t = 0.5*u; v = t + u[i-1];");
    for (size_t n = 0; n < KWG_COUNT(forms); n++)
        ck_assert_str_eq(source_of(forms[n]), clean);
}
END_TEST

START_TEST(numbers_ignore_a_decimal_comma_locale)
{
    const char *clean = source_of("v = 0.25*u + 1.5f");
    ck_assert_ptr_nonnull(setlocale(LC_ALL, "de_DE.UTF-8"));
    const char *local = source_of("v = 0.25*u + 1.5f");
    setlocale(LC_ALL, "C");
    ck_assert_str_eq(local, clean);
}
END_TEST

START_TEST(a_later_formula_sees_earlier_locals_and_bindings)
{
    kw_kernel *kernel = formula_kernel("let t = 0.5*u");
    ASSERT_OK(kw_kernel_formula(kernel, ""));
    ASSERT_OK(kw_kernel_bind(kernel, "two", 2));
    ASSERT_OK(kw_kernel_formula(kernel, "v = two * t"));
    ck_assert_str_eq(kw_kernel_source(kernel), source_of("let t = 0.5*u; v = 2 * t"));
}
END_TEST

START_TEST(printf_is_the_builder_with_escapes_undone)
{
    kw_kernel *built = formula_kernel("v = u");
    const kw_expr values[] = {kw_coordinate(ctx, 0), kw_real(0.5)};
    ASSERT_OK(kw_kernel_print(built, "\"%d\"\t// %g\\\n", values, 2));
    ASSERT_OK(kw_kernel_print(built, "end", NULL, 0));
    ck_assert_str_eq(source_of("v = u; printf(\"\\\"%d\\\"\\t\" \"// %g\\\\\\n\", i, 0.5);"
                               "printf(\"end\")"),
                     kw_kernel_source(built));
}
END_TEST

Suite *kw_test_suite(void)
{
    Suite *suite = suite_create("formula");
    TCase *values = device_case(suite, "values");
    tcase_add_test(values, operators_bind_as_in_c);
    tcase_add_test(values, literals_and_constants_have_their_values_and_types);
    tcase_add_test(values, functions_and_vectors);
    tcase_add_test(values, declarations_and_assignments);
    tcase_add_test(values, a_long_else_if_chain_takes_its_first_true_arm);
    tcase_add_test(values, arrays_may_be_named_like_types_functions_and_constants);
    tcase_add_test(values, atomics_update_and_return_the_former_value);
    TCase *broad = device_case(suite, "broad");
    tcase_set_tags(broad, "quick");
    tcase_add_test(broad, control_flow_is_that_of_c);
    tcase_add_test(broad, subscripts_components_and_reductions);
    TCase *text = plain_case(suite, "text");
    tcase_add_checked_fixture(text, open_target, close_target);
    tcase_add_test(text, text_as_typed_and_pasted_gives_the_clean_source);
    tcase_add_test(text, numbers_ignore_a_decimal_comma_locale);
    tcase_add_test(text, a_later_formula_sees_earlier_locals_and_bindings);
    tcase_add_test(text, printf_is_the_builder_with_escapes_undone);
    return suite;
}
