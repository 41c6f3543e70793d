/* Functions that formulas define, and counters. */
#include "expect.h"
#include "mistakes.h"

static const mistake mistakes[] = {
    /* definitions */
    {"let f(a) = @f(a - 1);", "'f' calls itself"},
    {"let sqrt(a) = @sqrt(a + 1);", "calls itself"},
    {"int f(int n) { return n ? n*@f(n - 1) : 1; }", "write a loop"},
    {"let f(a) = @g(a); let g(a) = f(a);", "unknown function 'g'"},
    {"let f(alpha) = @alhpa;", "did you mean 'alpha'?"},
    {"let f(a) = a + @;", "expected a value"},
    {"let f(a) = a@^2;", "write **"},
    {"let f(a, @a) = a;", "two parameters"},
    {"let f(@float a) = a;", "drop the type"},
    {"let f(a) @{ return a; }", "expected '='"},
    {"float f(@a) { return a; }", "expected a type"},
    {"float f(float @*a) { return 0; }", "single values"},
    {"float f(float a)@;", "body in braces"},
    {"float f(float a) @{ return a;", "no closing"},
    {"float f(float a) { if (a > 0) return a; @}", "without a return"},
    {"float f(float a) { while (1) { if (a) break; return a; } @}", "without a return"},
    {"float f(float a) { @return; }", "return takes a value"},
    {"float f(float a) { @return {a, a}; }", "single value"},
    {"float f(const float a) { a @= 1; return a; }", "constant"},
    {"float @f(float a) { v = a; return a; }", "only its own locals"},
    {"float @f(float a) { return sum(a); }", "reduction"},
    {"float f(float a) { @break; }", "outside any loop"},
    {"let t = u; float f(float a) { return @t; }", "pass it as an argument"},
    {"float f(float a) { float @g(float b) { return b; } return a; }", "define 'g' before"},
    /* calls */
    {"let flux(a) = a; v = @flx(u)", "did you mean 'flux'?"},
    {"let f(a) = a; v = @f(u, v)", "f takes 1 argument, not 2"},
    {"float f(float a) { return a; } v = @f()", "f takes 1 argument, not 0"},
    {"{ let f(a) = a; } v = @f(u)", "unknown function 'f'"},
    {"let f(a) = a[i+1]; let g(a) = f(a); v = @g(u)", "in 'f', at \"[i+1]\": 'u' takes 2"},
    {"let f(a) = a[i+1,j]; let t = u; v = @f(t)", "let a() = e"},
    {"let r() = uniform(1, n); v = r() - @r()", "same number"},
    {"double r(int t) { return uniform(1, t); } v = r(n) - @r(n)", "same number"},
    {"double r() { return normal(1, n); } for (int q = 0; q < 3; q++) v += @r()", "every trip"},
    /* counters */
    {"v = sum(a = 0@:2: a)", "expected 'to'"},
    {"v = sum(a = 0 to @n: a)", "for loop"},
    {"v = sum(a = 0 to @0.5: a)", "whole number"},
    {"v = sum(@a = 1 to -1: a)", "lower bound first"},
    {"v = sum(a = 0 to 2, @u)", "a ':' before the term"},
    {"v = sum(a = 0 to 1, @a = 0 to 1: a)", "two counters"},
    {"v = sum(a = 0 to 1: a) + @a", "unknown name 'a'"},
    {"v = sum(a = 1 to 0: @w)", "unknown name 'w'"},
    {"v = @max(a = 1 to 0: u)", "at least one term"},
    {"v = sum(x = 0 to 1: c@.x)", "rename the counter"},
    {"v = sum(q = 0 to 3: c@.q)", "no entry 3"},
    {"v = sum(q = 0 to 3: @normal(1, n))", "same number"},
    {"c = @vector(q = 0 to 256: q)", "at most 256"},
    {"c = @vector(u, v, u)", "{a, b}"},
};

static void make_grids(void)
{
    const kw_shape grid = kw_halo(kw_2d(19, 3), 2);
    kw_array_new(ctx, "u", KW_F32, grid);
    kw_array_new(ctx, "v", KW_F32, grid);
    kw_array_new(ctx, "c", KW_F32, kw_components(grid, 3));
    kw_scalar_new(ctx, "n", KW_I32);
}

START_TEST(a_mistake_has_its_column_and_its_hint)
{
    make_grids();
    check_mistake(kw_kernel_new(ctx, "test"), mistakes[_i]);
}
END_TEST

/* In `step`, # is a function's number, and $ that of the one before it. */
static kw_status parse_chain(const char *first, const char *step, int count)
{
    static char text[64 << 10];
    int length = snprintf(text, sizeof text, "%s", first);
    for (int n = 1; n <= count; n++)
        for (const char *at = step; *at; at++)
            length += *at == '#' || *at == '$' ? snprintf(text + length, 8, "%d", n - (*at == '$'))
                                               : snprintf(text + length, 2, "%c", *at);
    snprintf(text + length, 32, "v = f%d(u)", count);
    return kw_kernel_formula(kw_kernel_new(ctx, "chain"), text);
}

START_TEST(an_expansion_past_the_limits_is_refused)
{
    make_grids();
    ASSERT_OK(parse_chain("let f0(a) = a;", "let f#(a) = f$(a) + 1;", 100));
    ASSERT_FAILS(parse_chain("let f0(a) = a;", "let f#(a) = f$(a);", 300), KW_ERROR_LIMIT, "256");
    ASSERT_FAILS(parse_chain("let f0(a) = a;", "let f#(a) = f$(a) + f$(a);", 60), KW_ERROR_LIMIT,
                 "expand past");
    ASSERT_FAILS(parse_chain("float f0(float a) { return a; }",
                             "float f#(float a) { return f$(f$(a)); }", 60),
                 KW_ERROR_LIMIT, "expand past");
    ASSERT_FAILS(parse_chain("let f0(a) = a*a[i+1,j];", "let f#(a) = f$(f$(a));", 60),
                 KW_ERROR_LIMIT, "expand past");
    ASSERT_FAILS(kw_kernel_formula(kw_kernel_new(ctx, "sum"), "v = sum(a = 0 to 2000000000: 1)"),
                 KW_ERROR_LIMIT, "expand past");
}
END_TEST

/* The cases go to the components of one array, in one kernel. u and v are ramps, and n is 5. */
static kw_array *compute(const char *definitions, const formula_text *cases, int count)
{
    const kw_shape grid = kw_2d(19, 3);
    ramp("u", KW_F64, kw_halo(grid, 2));
    ramp("c", KW_F64, kw_components(kw_halo(grid, 2), 3));
    ramp("bare", KW_F64, grid);
    scalar_of("n", KW_I32, 5);
    kw_array *out = blank("out", KW_F64, kw_components(grid, count));
    kw_kernel *kernel = formula_kernel(definitions);
    for (int n = 0; n < count; n++) {
        char statement[256];
        snprintf(statement, sizeof statement, "{ out.%d = %s; }", n, cases[n]);
        ASSERT_OK(kw_kernel_formula(kernel, statement));
    }
    ASSERT_OK(run_kernel(kernel));
    return out;
}

#define CASES(...) ((const double[]){__VA_ARGS__})[c]
#define U(di, dj) (i + (di) + 100.0 * (j + (dj)))

START_TEST(a_let_function_takes_expressions)
{
    kw_array *out = compute(
        "let ddx(f) = f[i+1,j] - f; let up(f) = f[i,j+1]; let square() = u*u;"
        "let swapped(p) = {p.y, p.x}; let entry(p, q) = p.q; let third(a) = a/3;"
        "let scale = 2, here = u; let scaled(a) = scale*a + here; let inner(u) = u + square();"
        "let twice(a) = ddx(ddx(a)); let n(n) = n + 1; const int w[] = {4, 7}; let at(t) = t[i%2];",
        LIST(formula_text, "ddx(u*u)", "twice(square())", "ddx(up(u*j))", "ddx(3)",
             "swapped(up(slice(c, 0, 2))).x", "entry(c, 2)", "third(1)*3 + third(n)",
             "0; let scale = 10, here = 0; let ddx(f) = 0; out.7 = scaled(1) + twice(square())",
             "inner(1)", "n(n)", "at(w)", "ddx(u)[i-1,j+1]"));
    ASSERT_EACH(out, CASES(2 * U(0, 0) + 1, 2, j + 1, 0, U(0, 1) + 1e6, U(0, 0) + 2e6, 2,
                           4 + U(0, 0), 1 + U(0, 0) * U(0, 0), 6, i % 2 ? 7 : 4, 1));
}
END_TEST

static int collatz(int n)
{
    int steps = 0;
    for (; n > 1; n = n % 2 ? 3 * n + 1 : n / 2)
        steps++;
    return steps;
}

static int first_factor(int n)
{
    for (int a = 2; a < n; a++)
        if (n % a == 0)
            return a;
    return -1;
}

START_TEST(a_function_in_the_form_of_c_has_locals_branches_and_loops)
{
    kw_array *out = compute(
        "int collatz(int n) { int s = 0; for (; n != 1; n = n%2 ? 3*n + 1 : n/2) s++; return s; }"
        "static inline int factor(const int n) {"
        "  for (int a = 2; a < n; a++) for (int b = 2; ; b++) {"
        "    if (a*b == n) return a; if (a*b < n) continue; break; }"
        "  return -1; }"
        "double limited(double a) { if (a < 3) return 3; let b = a - 100;"
        "  if (b > 0) { if (b > 100) return 200; else return b; } return a; };"
        "const int w[] = {4, 7, 9};"
        "int tabled(int q) { int t[3]; t[q] += w[q]; return t[1] + t[2] + n; }"
        "double ahead(void) { return u[i+1,j] + j; }"
        "int both(int n) { while (collatz(n) < 5) n++; return n; }"
        "unsigned char low(double x) { return int(x); } let ddx(f) = f[i+1,j] - f;",
        LIST(formula_text, "collatz(i + 1)", "ddx(collatz(i + 1))", "i > 0 ? collatz(i) : -1",
             "i == 0 || collatz(i) > 7", "i > 0 ? limited(bare[i-1,j]) : 0", "factor(i + 2)",
             "tabled(i%3)", "ahead()[i-2,j+1]", "both(i + 1)", "low(c).y",
             "u[collatz(i%2 + 1), j]"));
#define LIMITED(a) ((a) < 3 ? 3 : (a) > 200 ? 200 : (a) > 100 ? (a)-100 : (a))
    ASSERT_EACH(out, CASES(collatz(i + 1), collatz(i + 2) - collatz(i + 1), i ? collatz(i) : -1,
                           !i || collatz(i) > 7, i ? LIMITED(U(-1, 0)) : 0, first_factor(i + 2),
                           5 + (i % 3 == 1) * 7 + (i % 3 == 2) * 9, U(-1, 1) + j + 1,
                           i < 3    ? 3
                           : i == 3 ? 5
                                    : i + 1 + (i == 7 || i == 15),
                           (int)(U(0, 0) + 1e6) % 256, i % 2 + 100 * j));
}
END_TEST

START_TEST(counters_are_constants)
{
    kw_array *out = compute(
        "const int cx[] = {0, 1, -1}; let cy = {0, -2, 1}; const double w[] = {0.25, 0.5, 0.25};"
        "let smooth(f) = sum(a = -1 to 1, b = -1 to 1: w[a+1]*w[b+1]*f[i+a,j+b]);",
        LIST(formula_text, "smooth(u*u) - u*u", "sum(q = 0 to 2: c[i-cx[q], j-cy[q]].q)",
             "product(a = 1 to 4: i + a)", "max(a = -2 to 2: -abs(u[i+a,j] - 5))",
             "min(a = 0 to 1, b = 0 to 1: u[i-a,j-b])", "sum(a = 0 to 3, b = 0 to a - 1: 10*a + b)",
             "sum(a = 1 to 0: c.7) + product(a = 1 to 0: u)", "vector(q = 1 to 3: q*u).2",
             "trace(vector(r = 0 to 2: vector(s = 0 to 2: r*s*i)))", "sum(i = 1 to 3: i) + i",
             "sum(q = 0 to 1: {q, u}).y"));
    ASSERT_EACH(out, CASES(5000.5, 3 * U(0, 0) + 100 + 3e6, (i + 1) * (i + 2) * (i + 3) * (i + 4),
                           -fmax(fabs(U(0, 0) - 5) - 2, 0), U(-1, -1), 144, 1, 3 * U(0, 0), 5 * i,
                           6 + i, 2 * U(0, 0)));
    /* A table's entry at a counter is a shift, which setup can judge. */
    ASSERT_REFUSED("const int d[] = {1, 3}; out = sum(q = 0 to 1: u[i+d[q],j])", KW_ERROR_BOUNDS,
                   "'u'");
}
END_TEST

START_TEST(a_kernel_becomes_a_function_that_outlives_it)
{
    kw_array *u = ramp("u", KW_F64, kw_1d(19)), *v = blank("v", KW_F64, kw_1d(19));
    kw_scalar *limit = scalar_of("limit", KW_F64, 4), *total = scalar_of("total", KW_F64, 0);
    ASSERT_OK(kw_scope_begin(ctx));
    kw_kernel *body = kw_kernel_new(ctx, "body");
    const kw_expr x = kw_let(body, "x", kw_convert(KW_F64, 0));
    kw_kernel_formula(body, "while (true) { if (x < limit) return; x /= 2; }");
    kw_function *halved = kw_function_define(body, "halved", &x, 1, x);
    ck_assert_msg(halved, "%s", kw_error());
    kw_kernel_free(body);
    ASSERT_OK(kw_scope_end(ctx));

    kw_kernel *kernel = kw_kernel_new(ctx, "calls");
    kw_kernel_add(kernel, kw_assign(v, kw_call(halved, (const kw_expr[]){KW_EXPR(u)}, 1)));
    kw_kernel_formula(kernel, "total = halved(sum(halved(64)))");
    kw_function_free(halved);
    ASSERT_OK(run_kernel(kernel));
    ASSERT_EACH(v, i / (i < 4 ? 1.0 : i < 8 ? 2 : i < 16 ? 4 : 8));
    ASSERT_VALUE(total, 38 / 16.0);

    const kw_expr no_local = KW_EXPR(limit);
    ASSERT_NULL(kw_function_define(kw_kernel_new(ctx, "body"), "f", &no_local, 1, 0),
                "parameter 1");
    ASSERT_NULL(kw_function_define(formula_kernel("v = u"), "f", NULL, 0, 0), "its own locals");
}
END_TEST

START_TEST(rebinding_reaches_the_names_in_functions)
{
    kw_array *v = blank("v", KW_F64, kw_1d(5));
    kw_kernel *kernel = kw_kernel_new(ctx, "rebound");
    kw_kernel_bind(kernel, "a", filled(NULL, KW_F64, kw_1d(5), 1));
    kw_kernel_formula(kernel, "let f() = a; double g() { return 10*a; } v = f() + g()");
    ASSERT_OK(run_kernel(kernel));
    ASSERT_EACH(v, 11);
    kw_kernel_bind(kernel, "a", ramp(NULL, KW_F64, kw_1d(5)));
    ASSERT_OK(run_kernel(kernel));
    ASSERT_EACH(v, 11 * i);
}
END_TEST

START_TEST(a_step_formula_defines_functions_once)
{
    kw_array *u = ramp("u", KW_F64, kw_halo(kw_1d(19), 2));
    kw_array *v = blank("v", KW_F64, kw_1d(19));
    kw_scalar *s = scalar_of("s", KW_F64, 0);
    kw_sequence *run = kw_sequence_new(ctx, "steps");
    ASSERT_OK(kw_sequence_formula(run,
                                  "const int w[] = {1, 3}; let ddx(f) = f[i+1] - f;"
                                  "double up(double a) { while (a < 8) a += w[a > 3]; return a; }"
                                  "double behind() { return u[i-1]; }"));
    ASSERT_OK(kw_sequence_formula(run, "field p = up(u); u = behind(); v = ddx(p)[i-1];"
                                       "s = up(s)"));
    ASSERT_OK(kw_sequence_run(run, 1));
#define UP(a) ((a) >= 8 ? (a) : (a) == 5 ? 8 : (a) == 6 ? 9 : 10)
    ASSERT_EACH(v, UP(i) - UP(i - 1));
    ASSERT_EACH(u, i - 1);
    ASSERT_VALUE(s, 10);
}
END_TEST

Suite *kw_test_suite(void)
{
    Suite *suite = suite_create("formula functions");
    TCase *refusals = target_case(suite, "refusals");
    tcase_add_loop_test(refusals, a_mistake_has_its_column_and_its_hint, 0, COUNT_OF(mistakes));
    tcase_add_test(refusals, an_expansion_past_the_limits_is_refused);
    TCase *values = device_case(suite, "values");
    tcase_add_test(values, a_let_function_takes_expressions);
    tcase_add_test(values, a_function_in_the_form_of_c_has_locals_branches_and_loops);
    tcase_add_test(values, counters_are_constants);
    tcase_add_test(values, a_kernel_becomes_a_function_that_outlives_it);
    tcase_add_test(values, rebinding_reaches_the_names_in_functions);
    tcase_add_test(values, a_step_formula_defines_functions_once);
    return suite;
}
