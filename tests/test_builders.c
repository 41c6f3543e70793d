/* What the builders decide by themselves: folding, powers, choices, vectors and counters. */
#include "expect.h"
#include "kernel/build.h"

enum { EDGES = 9, PAIRS = EDGES * EDGES };

static const double WHOLE_EDGES[EDGES] = {0, 1, -1, 7, -7, 33, 0x1p31 - 1, -0x1p31, -0x1p63};
static const double REAL_EDGES[EDGES] = {0, -0.0, 0.1, -2.5, 7, 1e-40, 3e38, -INFINITY, NAN};

static kw_expr edge(kw_type type, int n)
{
    const bool is_real = type == KW_F32 || type == KW_F64;
    return kw_convert(type, is_real ? kw_real(REAL_EDGES[n]) : kw_int((int64_t)WHOLE_EDGES[n]));
}

/* The edge values, chosen while the kernel runs. */
static kw_expr edge_at(kw_type type, kw_expr index)
{
    kw_expr value = edge(type, 0);
    for (int n = 1; n < EDGES; n++)
        value = kw_select(kw_eq(index, n), edge(type, n), value);
    return value;
}

/* An integer cannot be divided by zero. */
static kw_expr apply_named(const char *name, kw_type type, kw_expr a, kw_expr b)
{
    if (type != KW_F32 && type != KW_F64 && strstr("floordiv rem mod", name) && strlen(name) > 2)
        b = kw_select(b, b, 1);
    return kwi_apply(kwi_operator_named(name), (kw_expr[]){a, b, a});
}

static void compare_folding(kw_type type, const char *const *names, int count)
{
    kw_array *out = blank("out", KW_F64, kw_components(kw_1d(PAIRS), count));
    kw_kernel *kernel = kw_kernel_new(ctx, "operators");
    const kw_expr i = kw_coordinate(ctx, 0);
    const kw_expr a = edge_at(type, kw_div(i, EDGES)), b = edge_at(type, kw_rem(i, EDGES));
    for (int n = 0; n < count; n++)
        kw_kernel_add(kernel, kw_assign(kw_component(out, n), apply_named(names[n], type, a, b)));
    ASSERT_OK(kw_kernel_strict(kernel, true));
    ASSERT_OK(run_kernel(kernel));
    double(*got)[PAIRS] = malloc((size_t)count * sizeof *got);
    ASSERT_OK(kw_array_read(out, got, (size_t)count * sizeof *got));
    for (int n = 0; n < count * PAIRS; n++) {
        const int at = n % PAIRS;
        const char *name = names[n / PAIRS];
        double folded = 0;
        ck_assert(kwi_literal_value(
            apply_named(name, type, edge(type, at / EDGES), edge(type, at % EDGES)), &folded));
        const bool either_zero = strstr(name, "min") || strstr(name, "max");
        ck_assert_msg(same_real(folded, got[n / PAIRS][at]) ||
                          (either_zero && folded == got[n / PAIRS][at]),
                      "%s of edges %d and %d folds to %a, but runs to %a", name, at / EDGES,
                      at % EDGES, folded, got[n / PAIRS][at]);
    }
    free(got);
}

#define ANY_TYPE                                                                                   \
    "neg", "add", "sub", "mul", "div", "rem", "mod", "floordiv", "fma", "abs", "sign", "min",      \
        "max", "lt", "le", "gt", "ge", "eq", "ne", "and", "or", "not", "select", "isnan", "isinf", \
        "isfinite"

START_TEST(integer_literals_fold_to_what_the_device_computes)
{
    static const kw_type TYPES[] = {KW_I32, KW_I64, KW_U32, KW_U64, KW_I8};
    compare_folding(TYPES[_i], LIST(formula_text, ANY_TYPE, "clamp", "bit_and", "bit_or", "bit_xor",
                                    "bit_not", "popcount", "clz", "shl", "shr"));
}
END_TEST

START_TEST(float_literals_fold_to_what_the_device_computes)
{
    compare_folding(_i ? KW_F64 : KW_F32,
                    LIST(formula_text, ANY_TYPE, "floor", "ceil", "trunc", "round", "rint", "sqrt",
                         "rsqrt", "fmin", "fmax", "fmod"));
}
END_TEST

START_TEST(small_powers_keep_the_special_cases_of_pow)
{
    static const double BASES[] = {0,    -0.0,  1,    -1,       2.5,       -2.5, 0.3,
                                   1e20, 1e-20, 1e38, INFINITY, -INFINITY, NAN};
    enum { EXPONENTS = 33, POINTS = COUNT_OF(BASES) };
    kw_array *x = array_of("x", KW_F32, BASES, POINTS);
    kw_array *out = blank("out", KW_F32, kw_components(kw_1d(POINTS), EXPONENTS));
    kw_kernel *kernel = kw_kernel_new(ctx, "small");
    for (int n = 0; n < EXPONENTS; n++)
        kw_kernel_add(kernel, kw_assign(kw_component(out, n), kw_pow(x, n / 2.0 - 8)));
    ASSERT_OK(run_kernel(kernel));
    ck_assert_ptr_null(strstr(kw_kernel_source(kernel), "pow"));
    float got[EXPONENTS][POINTS];
    ASSERT_OK(kw_array_read(out, got, sizeof got));
    for (int n = 0; n < EXPONENTS; n++)
        for (int at = 0; at < POINTS; at++) {
            const float exact = (float)pow((float)BASES[at], n / 2.0 - 8);
            const float ulp = nextafterf(fabsf(exact), INFINITY) - fabsf(exact);
            ck_assert_msg(same_real(got[n][at], exact) ||
                              (exact != 0 && fabsf(got[n][at] - exact) <= 16 * ulp),
                          "%g ** %g is %g, not %g", BASES[at], n / 2.0 - 8, got[n][at], exact);
        }
}
END_TEST

START_TEST(choices_among_literals_stay_literals)
{
    static const known_value VALUES[] = {
        {"3*(n > 0 ? 0.1 : 0.2)*three", (float)(3 * 0.1) * 3.0f},
        {"-(n < 0 ? 1 : n > 9 ? 2 : 0.1)*three", -0.1f * 3.0f},
        {"(n > 0 ? 1 : 2)/4", 0.25},
        {"(n > 0 ? 1 : 2)/(n > 9 ? 3 : 4)", 0.25},
        {"(n > 0 ? 1 : 2) << 40", 0x1p40},
        {"(uchar)(n > 0 ? 300 : 2)", 44},
        {"(n > 0 ? 9 : 2)/n", 1},
        {"1 << (i + 40 - i)", 0x1p40},
        {"0xFF00000000 >> n", 0x1FE000000},
        {"as_float(0xBF800000) + as_int(1.0)", -1 + (float)0x3F800000},
        {"fine**2 - (1 + 0x1p-11)", 0},
    };
    scalar_of("n", KW_I32, 7);
    filled("three", KW_F32, kw_1d(19), 3);
    filled("fine", KW_F32, kw_1d(19), 1 + 0x1p-12);
    expect_values(kw_kernel_new(ctx, "choices"), VALUES, COUNT_OF(VALUES));
}
END_TEST

START_TEST(a_counter_advances_after_the_step_and_ends_with_its_loop)
{
    kw_array *v = zeros("v", KW_I32, kw_1d(9));
    kw_kernel *kernel = kw_kernel_new(ctx, "count");
    const kw_expr counter = kw_kernel_for(kernel, "n", -1, kw_coordinate(ctx, 0));
    kw_kernel_formula(kernel, "if (n == 2) continue; v += 100");
    kw_kernel_step(kernel);
    kw_kernel_add(kernel, kw_assign(v, kw_add(v, counter)));
    kw_kernel_end(kernel);
    ASSERT_OK(run_kernel(kernel));
    ASSERT_EACH(v, 100 * (i + (i < 3)) + i * (i - 1) / 2 - 1);
    ASSERT_FAILS(kw_kernel_formula(kernel, "v = n"), KW_ERROR_EXPRESSION, "unknown name 'n'");
}
END_TEST

START_TEST(a_reduction_of_a_literal_counts_the_points)
{
    kw_array *u = ramp("u", KW_F32, kw_1d(11));
    kw_scalar *count = scalar_of("count", KW_I32, UNSET), *mean = scalar_of("mean", KW_F32, UNSET);
    kw_scalar *twice = scalar_of("twice", KW_I32, UNSET);
    kw_kernel *kernel = formula_kernel("twice = 2*sum(1)");
    kw_kernel_add(kernel, kw_assign(count, kw_sum(1)));
    kw_kernel_add(kernel, kw_assign(mean, kw_div(kw_sum(u), kw_sum(1.0))));
    ASSERT_OK(run_kernel(kernel));
    ASSERT_VALUE(count, 11);
    ASSERT_VALUE(twice, 22);
    ASSERT_VALUE(mean, 5);
    ASSERT_FAILS(kw_expr_status(kw_neg(kw_sum(1))), KW_ERROR_EXPRESSION, "no context");
}
END_TEST

START_TEST(a_binding_keeps_its_array_and_costs_nothing_unused)
{
    kw_array *v = blank("v", KW_F32, kw_1d(5));
    kw_array *u = ramp("u", KW_F32, kw_halo(kw_1d(5), 1)), *idle = zeros("idle", KW_F32, kw_1d(7));
    kw_kernel *kernel = kw_kernel_new(ctx, "bound");
    ASSERT_OK(kw_scope_begin(ctx));
    ASSERT_OK(kw_kernel_bind(kernel, "flux", 0));
    ASSERT_OK(kw_kernel_bind(kernel, "flux", kw_mul(u, u)));
    ASSERT_OK(kw_kernel_bind(kernel, "unused", idle));
    ASSERT_OK(kw_scope_end(ctx));
    const kw_expr stale = kw_of_array(u);
    kw_array_free(u);
    ASSERT_OK(kw_kernel_formula(kernel, "v = flux[i+1] - flux"));
    ASSERT_OK(run_kernel(kernel));
    ASSERT_EACH(v, 2 * i + 1);
    ck_assert_ptr_null(strstr(kw_kernel_source(kernel), "idle"));
    ASSERT_FAILS(kw_kernel_add(kw_kernel_new(ctx, NULL), kw_assign(v, stale)), KW_ERROR_EXPRESSION,
                 "'u' has been freed");
}
END_TEST

START_TEST(misuses_name_their_cause)
{
    static const struct {
        const char *formula;
        kw_status status;
        const char *words;
    } MISUSES[] = {
        {"u = 10**20", KW_ERROR_EXPRESSION, "out of the range of 64 bits"},
        {"u = -9223372036854775807 - 2", KW_ERROR_EXPRESSION, "out of the range of 64 bits"},
        {"u = 1 << 64", KW_ERROR_EXPRESSION, "out of the range of 64 bits"},
        {"u = 1 << -1", KW_ERROR_EXPRESSION, "negative count"},
        {"u = u*1e39", KW_ERROR_EXPRESSION, "near 1e39 does not fit f32"},
        {"u = 6.6e-34*6.6e-34/u", KW_ERROR_EXPRESSION, "near 1e-66 does not fit f32"},
        {"u = u + (u > 0 ? 1 : 1e-300)", KW_ERROR_EXPRESSION, "near 1e-300 does not fit f32"},
        {"n = 3000000000", KW_ERROR_EXPRESSION, "3000000000 does not fit i32"},
        {"u = n + (u > 0 ? 1 : 1 << 40)", KW_ERROR_EXPRESSION, "1099511627776 does not fit i32"},
        {"u = popcount(u)", KW_ERROR_EXPRESSION, "popcount takes integers"},
        {"u = f", KW_ERROR_SHAPE, "3x1 cannot be assigned to 1x1"},
        {"f = f + {1, 2}", KW_ERROR_SHAPE, "not 3x1 and 2x1"},
        {"if (f) u = 1", KW_ERROR_SHAPE, "a condition must be a single value"},
        {"u = u[f, j]", KW_ERROR_SHAPE, "a subscript must be a single value"},
        {"u = u[i, j, k]", KW_ERROR_SHAPE, "'u' takes 2 subscripts"},
        {"u = (u + 1)[i]", KW_ERROR_SHAPE, "takes 2 subscripts"},
        {"u = component(2*f, n)", KW_ERROR_EXPRESSION, "chosen at run time"},
        {"u = component(f, -1)", KW_ERROR_SHAPE, "no entry -1 among 3"},
        {"u = extent(u + 1, 0)", KW_ERROR_EXPRESSION, "extent takes an array"},
        {"u = extent(u, 3)", KW_ERROR_ARGUMENT, "no axis 3"},
        {"n = (sum(u) + u)[0, 0]", KW_ERROR_EXPRESSION, "holds a reduction"},
        {"let t = u; u = (t + u)[i+1, j]", KW_ERROR_EXPRESSION, "holds a local"},
        {"float t[2]; u = t", KW_ERROR_EXPRESSION, "'t' has no cell at the point"},
        {"const int c = 1; ++c", KW_ERROR_EXPRESSION, "'c' is constant"},
        {"let w = {1, u}; w.x = 2", KW_ERROR_EXPRESSION, "a literal cannot be assigned"},
        {"const double t[8193] = {1};", KW_ERROR_LIMIT, "65536 bytes"},
        {"local float t[65536, 65536];", KW_ERROR_LIMIT, "local memory"},
        {"printf(\"%d\", u)", KW_ERROR_EXPRESSION, "is a float"},
        {"printf(\"%9999d\", n)", KW_ERROR_ARGUMENT, "%9999"},
    };
    zeros("u", KW_F32, kw_halo(kw_2d(4, 4), 1));
    zeros("f", KW_F32, kw_components(kw_2d(4, 4), 3));
    kw_scalar_new(ctx, "n", KW_I32);
    for (int n = 0; n < COUNT_OF(MISUSES); n++)
        ASSERT_REFUSED(MISUSES[n].formula, MISUSES[n].status, MISUSES[n].words);
}
END_TEST

START_TEST(bad_arguments_give_poison_or_stick)
{
    const kw_expr one = kw_int(1), many[257] = {{0}};
    ASSERT_FAILS(kw_expr_status(kw_vector(ctx, NULL, 2)), KW_ERROR_ARGUMENT, "NULL");
    ASSERT_FAILS(kw_expr_status(kw_matrix(ctx, &one, 0, 1)), KW_ERROR_ARGUMENT, "0x1");
    ASSERT_FAILS(kw_expr_status(kw_vector(ctx, many, 257)), KW_ERROR_LIMIT, "256");
    ASSERT_FAILS(kw_expr_status(kw_vector(ctx, many, 2)), KW_ERROR_EXPRESSION, "zeroed");
    ck_assert(kw_rows(many[0]) == 0 && kw_columns(many[0]) == 0 && kw_rows(one) == 1);
    ASSERT_FAILS(kw_kernel_bind(kw_kernel_new(ctx, "k"), "a b", 1), KW_ERROR_ARGUMENT, "a b");
    ASSERT_FAILS(kw_kernel_bind(kw_kernel_new(ctx, NULL), NULL, 1), KW_ERROR_ARGUMENT,
                 "an unnamed kernel");
    ASSERT_FAILS(kw_kernel_print(kw_kernel_new(ctx, "k"), "", many, 17), KW_ERROR_LIMIT, "16");
    ASSERT_FAILS(kw_kernel_print(kw_kernel_new(ctx, "k"), NULL, NULL, 0), KW_ERROR_ARGUMENT,
                 "format");
    ASSERT_FAILS(kw_expr_status(kw_table(kw_kernel_new(ctx, "k"), "t", KW_I8, NULL, 1)),
                 KW_ERROR_ARGUMENT, "NULL");
    ASSERT_FAILS(kw_expr_status(kw_private_array(kw_kernel_new(ctx, "k"), "t", (kw_type)10, 1)),
                 KW_ERROR_ARGUMENT, "kw_type");
    ASSERT_FAILS(kw_expr_status(kw_kernel_for(kw_kernel_new(ctx, "k"), "n", 0.5, 3)),
                 KW_ERROR_EXPRESSION, "integer");
    ASSERT_FAILS(kw_expr_status(kw_local_array(kw_kernel_new(ctx, "k"), "t", KW_F32, kw_1d(0))),
                 KW_ERROR_SHAPE, "'t'");
}
END_TEST

START_TEST(an_expression_of_a_closed_context_is_poison_in_its_successor)
{
    kw_context *first = kw_open_target(KW_CPU);
    const kw_expr old = kw_coordinate(first, 0);
    kw_close(first);
    kw_context *second = kw_open_target(KW_CPU);
    const kw_expr fresh = kw_coordinate(second, 0);
    ASSERT_FAILS(kw_expr_status(kw_add(fresh, old)), KW_ERROR_EXPRESSION, "closed");
    kw_close(second);
}
END_TEST

Suite *kw_test_suite(void)
{
    Suite *suite = suite_create("builders");
    TCase *folding = device_case(suite, "folding");
    tcase_add_loop_test(folding, integer_literals_fold_to_what_the_device_computes, 0, 5);
    tcase_add_loop_test(folding, float_literals_fold_to_what_the_device_computes, 0, 2);

    TCase *values = device_case(suite, "values");
    tcase_add_test(values, small_powers_keep_the_special_cases_of_pow);
    tcase_add_test(values, choices_among_literals_stay_literals);
    tcase_add_test(values, a_counter_advances_after_the_step_and_ends_with_its_loop);
    tcase_add_test(values, a_reduction_of_a_literal_counts_the_points);
    tcase_add_test(values, a_binding_keeps_its_array_and_costs_nothing_unused);

    TCase *refusals = target_case(suite, "refusals");
    tcase_add_test(refusals, misuses_name_their_cause);
    tcase_add_test(refusals, bad_arguments_give_poison_or_stick);
    tcase_add_test(refusals, an_expression_of_a_closed_context_is_poison_in_its_successor);
    return suite;
}
