/* Central differences, values between cells, and the functions on a vector's entries. */
#include "expect.h"
#include "mistakes.h"

#include "expr/inspect.h"

static const mistake mistakes[] = {
    {"v = @laplacian(u, 3)", "an even number from 2 to 16"},
    {"v = @laplacian(u, 18)", "an even number from 2 to 16"},
    {"v = @laplacian(u, n)", "the accuracy must be a constant"},
    {"v = @laplacian(uniform(1, n))", "no axes"},
    {"v = @derivative(u)", "takes 2 arguments"},
    {"v = @derivative(u, i)", "0 for i"},
    {"v = @derivative(u, 3)", "no axis 3"},
    {"v = @derivative(u, 0, 0)", "order is 1 to 8"},
    {"let t = u; v = @laplacian(t)", "holds a local"},
    {"v = @interpolate(u, 0.5)", "takes 2 subscripts"},
    {"v = @interpolate(u, c, 1)", "1 to 3 entries"},
    {"v = @deposit(u, 1, 0.5, 0.5)", "is a statement"},
    {"@deposit(u, 1)", "and a position"},
    {"@deposit(u, 1, 0.5)", "takes 2 subscripts"},
    {"@deposit(u[0,0], 1, 0.5, 0.5)", "without subscripts"},
    {"@deposit(whole, 1, 0.5, 0.5)", "array of floats"},
    {"@deposit(c, {1, 2}, 0.5, 0.5)", "2 entries"},
    {"v = @slice(c, 2, 2)", "2 from 2 on are not among 3"},
    {"v = @join(c, identity(2))", "rows of one length"},
    {"v = @row(identity(2), 2)", "no row 2"},
    {"v = @column(c, 1)", "no column 1"},
    {"v = @identity(17)", "at most 256"},
    {"v = @identity(0)", "at least 1"},
    {"let m = identity(2); v = m@[0,1]", "row(m, r)[c]"},
};

static void make_grids(void)
{
    const kw_shape grid = kw_halo(kw_2d(8, 8), 2);
    kw_array_new(ctx, "u", KW_F32, grid);
    kw_array_new(ctx, "v", KW_F32, grid);
    kw_array_new(ctx, "c", KW_F32, kw_components(grid, 3));
    kw_array_new(ctx, "whole", KW_I32, grid);
    kw_scalar_new(ctx, "n", KW_I32);
}

START_TEST(a_mistake_has_its_column_and_its_hint)
{
    make_grids();
    check_mistake(kw_kernel_new(ctx, "test"), mistakes[_i]);
}
END_TEST

static void assert_same_source(const char *formula, const char *written_out)
{
    const char *source = kw_kernel_source(formula_kernel(formula));
    ck_assert_msg(source, "%s", kw_error());
    ck_assert_str_eq(source, kw_kernel_source(formula_kernel(written_out)));
}

START_TEST(differences_are_written_in_the_symmetric_form)
{
    make_grids();
    assert_same_source("v = laplacian(u)", "v = u[i-1,j] + u[i+1,j] + u[i,j-1] + u[i,j+1] - 4*u");
    assert_same_source("v = derivative(u, 1)", "v = 0.5*(u[i,j+1] - u[i,j-1])");
    assert_same_source("v = derivative(u, 0, 2, 4)",
                       "v = -1/12*(u[i-2,j] + u[i+2,j]) + 4/3*(u[i-1,j] + u[i+1,j]) - 5/2*u");
}
END_TEST

/* The weights are the response to a single 1. Those of each accuracy differentiate a power exactly,
 * up to the degree that the accuracy promises, which leaves them no freedom. */
START_TEST(differences_have_exact_weights)
{
    enum { REACH = 11, POINTS = 2 * REACH + 1, CASES = 64 };
    kw_array *spike = zeros("spike", KW_F64, kw_halo(kw_1d(POINTS), REACH));
    kw_array *out = blank("out", KW_F64, kw_components(kw_1d(POINTS), CASES));
    const double one[POINTS] = {[REACH] = 1};
    ASSERT_OK(kw_array_write(spike, one, sizeof one));
    kw_kernel *kernel = kw_kernel_new(ctx, "weights");
    for (int n = 0; n < CASES; n++)
        kw_kernel_add(kernel, kw_assign(kw_component(out, n),
                                        kw_derivative(spike, 0, n / 8 + 1, n % 8 * 2 + 2)));
    ASSERT_OK(run_kernel(kernel));
    double weights[CASES][POINTS];
    ASSERT_OK(kw_array_read(out, weights, sizeof weights));
    for (int n = 0; n < CASES; n++)
        for (int order = n / 8 + 1, power = 0; power < order + n % 8 * 2 + 2; power++) {
            long double sum = 0, size = 0;
            for (int at = 0; at < POINTS; at++) {
                const long double term = weights[n][at] * powl(REACH - at, power);
                sum += term;
                size += fabsl(term);
            }
            const long double exact = power == order ? tgammal(order + 1) : 0;
            ck_assert_msg(fabsl(sum - exact) <= size * 0x1p-53, "case %d, power %d", n, power);
        }
    ck_assert_double_eq(weights[15][REACH], -1077749.0 / 352800);
    ck_assert_double_eq(weights[15][REACH + 8], -1.0 / 411840);
}
END_TEST

START_TEST(differences_follow_the_axes_and_type_of_their_operand)
{
    const kw_shape box = kw_halo(kw_3d(9, 4, 3), 2);
    kw_array *u = ramp("u", KW_F64, box), *out = blank("out", KW_F64, kw_components(box, 6));
    ramp("natural", KW_U32, kw_halo(kw_1d(9), 2));
    RUN("out = {laplacian(u*u), laplacian(i*i + j*j*j, 4) - 6*j, laplacian({u, k*k}).y,"
        "       derivative(u*u, 2)/10000 - 2*u, laplacian(100 - natural*natural), laplacian(7)}");
    double got[6][3][4][9];
    ASSERT_OK(kw_array_read(out, got, sizeof got));
    const double expected[] = {200020002, 2, 2, 0, -2, 0};
    for (int n = 0; n < 6; n++)
        ck_assert_double_eq_tol(got[n][1][2][3], expected[n], 1e-9);
    ck_assert_int_eq(kwi_expr_type(kw_laplacian(kw_convert(KW_F32, u), 16)), KW_F32);
    ck_assert_int_eq(kwi_expr_type(kw_laplacian(kw_convert(KW_I32, u), 2)), KW_I32);
    ck_assert_int_eq(kwi_expr_type(kw_derivative(kw_convert(KW_I32, u), 0, 1, 2)), KW_F64);
}
END_TEST

START_TEST(interpolation_is_linear_along_each_axis_up_to_the_last_cell)
{
    static const double x[] = {0, 0.25, 3.5, 4, 4, 1}, y[] = {0, 1.5, 2, 0.75, 2, 1};
    array_of("x", KW_F64, x, 6);
    array_of("y", KW_F64, y, 6);
    ramp("u", KW_F64, kw_components(kw_3d(5, 3, 2), 2));
    ramp("rim", KW_I32, kw_halo(kw_1d(5), 1));
    kw_array *out = blank("out", KW_F64, kw_components(kw_1d(6), 5));
    RUN("const float t[] = {0, 2, 8};"
        "out = join(interpolate(u, x, y, 0.5), interpolate(i*j, {x, y}), interpolate(rim, x - 0.5),"
        "           interpolate(t, y))");
    ASSERT_EACH(out, c < 2    ? x[i] + 100 * y[i] + 5000 + 1e6 * c
                     : c == 2 ? x[i] * y[i]
                     : c == 3 ? x[i] - 0.5
                              : fmax(2 * y[i], 6 * y[i] - 4));
    ASSERT_FAILS(run_kernel(formula_kernel("out = interpolate(u, x + 0.125, y, 1).x")),
                 KW_ERROR_BOUNDS, "'u'");
}
END_TEST

START_TEST(a_deposit_is_right_when_points_share_cells)
{
    enum { PARTICLES = 4000 };
    double expected[3][5] = {{0}};
    for (int n = 0; n < PARTICLES; n++)
        for (int j = 0; j < 3; j++)
            for (int i = 0; i < 5; i++)
                expected[j][i] += n % 3 * fmax(0, 1 - fabs(n % 17 / 4.0 - i)) *
                                  fmax(0, 1 - fabs(n % 5 / 2.0 - j));
    ramp("id", KW_I32, kw_1d(PARTICLES));
    kw_array *rho = zeros("rho", KW_F32, kw_components(kw_2d(5, 3), 2));
    RUN("deposit(rho, id%3*{1, -2}, id%17/4.0, id%5/2.0)");
    ASSERT_EACH(rho, (c ? -2 : 1) * expected[j][i]);

    kw_array *line = zeros("line", KW_F64, kw_1d(4));
    kw_kernel *source = kw_kernel_new(ctx, "source");
    ASSERT_OK(kw_deposit(source, line, 8, scalar_of("where", KW_F64, 1.25)));
    ASSERT_OK(run_kernel(source));
    ASSERT_CELLS(line, 0, 6, 2, 0);
}
END_TEST

static kw_expr square(int counter, void *offset)
{
    return kw_int(counter * counter + *(const int *)offset);
}

START_TEST(entries_are_joined_sliced_and_folded)
{
    static const known_value values[] = {
        {"polynomial(10, join(v, 7, {8, 9}))", 987423},
        {"polynomial(10, slice(v, 1, 2))", 42},
        {"polynomial(10, row(m, 1))", 654},
        {"polynomial(10, column(m, 2))", 63},
        {"polynomial(10, diagonal(m))", 51},
        {"polynomial(10, column(join(m, slice(m, 0, 1)), 0))", 141},
        {"polynomial(10, matmul(diagonal(v), {1, 1, 2}))", 823},
        {"polynomial(10, matmul(identity(3), v))", 423},
        {"sum_entries(identity(4)) + row(m, 1)[2] + v[1]", 12},
        {"sum_entries(m)", 21},
        {"product_entries(v)", 24},
        {"10*min_entries(v) + max_entries(v)", 24},
        {"10*any_entry(v > 3) + any_entry(v > 4)", 10},
        {"10*all_entries(v) + all_entries(v > 2) + all_entries(0.5)", 11},
        {"sum_entries(squares)", 6 + 4 * 10},
    };
    scalar_of("one", KW_I32, 1);
    kw_kernel *kernel = formula_kernel("let v = one*{3, 2, 4}, m = one*{{1, 2, 3}, {4, 5, 6}};");
    ASSERT_OK(kw_kernel_bind(kernel, "squares", kw_tabulate(ctx, -1, 2, square, &(int){10})));
    expect_values(kernel, values, COUNT_OF(values));
}
END_TEST

Suite *kw_test_suite(void)
{
    Suite *suite = suite_create("formula stencils");
    TCase *text = target_case(suite, "text");
    tcase_add_loop_test(text, a_mistake_has_its_column_and_its_hint, 0, COUNT_OF(mistakes));
    tcase_add_test(text, differences_are_written_in_the_symmetric_form);
    TCase *values = device_case(suite, "values");
    tcase_add_test(values, differences_have_exact_weights);
    tcase_add_test(values, differences_follow_the_axes_and_type_of_their_operand);
    tcase_add_test(values, interpolation_is_linear_along_each_axis_up_to_the_last_cell);
    tcase_add_test(values, a_deposit_is_right_when_points_share_cells);
    tcase_add_test(values, entries_are_joined_sliced_and_folded);
    return suite;
}
