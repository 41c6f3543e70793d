/* Small algebra against arithmetic on the host, with other numbers at every point. */
#include "support.h"

#include <math.h>
#include <stdlib.h>

enum { POINTS = 19, MOST = 80 };

/* As arrays hold them: entry by entry, each for all points. */
static double in[MOST][POINTS], out[MOST][POINTS];

/* Whole numbers from -9 to 9, so that products are exact, and zeros land on pivots. */
static void fill_input(void)
{
    unsigned short state[3] = {1, 2, 3};
    for (int n = 0; n < MOST; n++)
        for (int point = 0; point < POINTS; point++)
            in[n][point] = n == 0 && point % 2 ? 0 : (double)(nrand48(state) % 19 - 9);
}

/* Entries of the input from `first` on, as a matrix of the type. */
static kw_expr input(kw_type type, int first, int rows, int columns)
{
    kw_array *array = kw_array_new(ctx, NULL, KW_F64, kw_components(kw_1d(POINTS), rows * columns));
    ASSERT_OK(kw_array_write(array, in[first], sizeof in[0] * rows * columns));
    kw_expr entries[MOST];
    for (int n = 0; n < rows * columns; n++)
        entries[n] = kw_convert(type, kw_component(array, n));
    return kw_matrix(ctx, entries, rows, columns);
}

/* Computes the entries of all results, one after the other, into `out`. */
static void evaluate(const kw_expr *results, int count)
{
    kw_array *array = kw_array_new(ctx, "out", KW_F64, kw_components(kw_1d(POINTS), MOST));
    kw_kernel *kernel = kw_kernel_new(ctx, "algebra");
    for (int n = 0, next = 0; n < count; n++) {
        ASSERT_OK(kw_expr_status(results[n]));
        for (int m = 0; m < kw_rows(results[n]) * kw_columns(results[n]); m++)
            kw_kernel_add(kernel,
                          kw_assign(kw_component(array, next++), kw_component(results[n], m)));
    }
    ASSERT_OK(kw_kernel_compute(kernel));
    ASSERT_OK(kw_array_read(array, out, sizeof out));
}

START_TEST(a_norm_neither_overflows_nor_vanishes)
{
    static const int exponents[] = {120, 57, -52, -145, 1015, 499, -452, -1070};
    kw_expr norms[8];
    for (int n = 0; n < 8; n++)
        norms[n] = kw_norm(kw_mul(input(n < 4 ? KW_F32 : KW_F64, 0, 2, 1), ldexp(1, exponents[n])));
    evaluate(norms, 8);
    for (int n = 0; n < 8; n++)
        for (int p = 0; p < POINTS; p++) {
            const double exact = ldexp(hypot(in[0][p], in[1][p]), exponents[n]);
            const double error = n < 4 ? exact * 0x1p-22 + 0x1p-149 : exact * 0x1p-51 + 0x1p-1074;
            ck_assert_msg(fabs(out[n][p] - exact) <= error, "%a, not %a", out[n][p], exact);
        }
}
END_TEST

START_TEST(products)
{
    const kw_expr a = input(KW_F64, 0, 3, 1), b = input(KW_I32, 3, 3, 1);
    const kw_expr m = input(KW_F32, 0, 2, 3), square = input(KW_F64, 0, 2, 2);
    evaluate((const kw_expr[]){kw_dot(a, b), kw_norm(kw_mul(b, 100000)), kw_trace(square),
                               kw_cross(a, b), kw_outer(input(KW_F64, 0, 2, 1), b), kw_transpose(m),
                               kw_matmul(m, input(KW_F64, 6, 3, 4)),
                               kw_complex_mul(input(KW_F64, 0, 2, 1), input(KW_F64, 2, 2, 1))},
             8);
    for (int p = 0; p < POINTS; p++) {
        double x[18];
        for (int n = 0; n < 18; n++)
            x[n] = in[n][p];
        ck_assert_double_eq(out[0][p], x[0] * x[3] + x[1] * x[4] + x[2] * x[5]);
        ck_assert_double_eq(out[1][p], sqrt(1e10 * (x[3] * x[3] + x[4] * x[4] + x[5] * x[5])));
        ck_assert_double_eq(out[2][p], x[0] + x[3]);
        for (int n = 0; n < 3; n++) {
            const int next = (n + 1) % 3, last = (n + 2) % 3;
            ck_assert_double_eq(out[3 + n][p], x[next] * x[3 + last] - x[last] * x[3 + next]);
        }
        for (int n = 0; n < 6; n++) {
            ck_assert_double_eq(out[6 + n][p], x[n / 3] * x[3 + n % 3]);
            ck_assert_double_eq(out[12 + n][p], x[n % 2 * 3 + n / 2]);
        }
        for (int n = 0; n < 8; n++) {
            const double *row = n < 4 ? x : x + 3, *column = x + 6 + n % 4;
            ck_assert_double_eq(out[18 + n][p],
                                row[0] * column[0] + row[1] * column[4] + row[2] * column[8]);
        }
        ck_assert_double_eq(out[26][p], x[0] * x[2] - x[1] * x[3]);
        ck_assert_double_eq(out[27][p], x[0] * x[3] + x[1] * x[2]);
    }
}
END_TEST

/* (s, u)(t, v) = (st - u.v, sv + tu + u x v) */
START_TEST(quaternions)
{
    const kw_expr product = kw_quaternion_mul(input(KW_F32, 0, 4, 1), input(KW_F32, 4, 4, 1));
    evaluate(&product, 1);
    for (int p = 0; p < POINTS; p++) {
        double real = in[0][p] * in[4][p];
        for (int n = 1; n <= 3; n++) {
            const int next = n % 3 + 1, last = next % 3 + 1;
            real -= in[n][p] * in[4 + n][p];
            ck_assert_double_eq(out[n][p], in[0][p] * in[4 + n][p] + in[4][p] * in[n][p] +
                                               in[next][p] * in[4 + last][p] -
                                               in[last][p] * in[4 + next][p]);
        }
        ck_assert_double_eq(out[0][p], real);
    }
}
END_TEST

/* Laplace's expansion, from `row` on, over the columns that are not yet used. */
static double determinant(int point, int size, int row, unsigned used)
{
    double sum = row == size, sign = 1;
    for (int column = 0; column < size; column++)
        if (!(used >> column & 1)) {
            sum += sign * in[row * size + column][point] *
                   determinant(point, size, row + 1, used | 1U << column);
            sign = -sign;
        }
    return sum;
}

START_TEST(determinants_of_integers_are_exact_and_of_singular_matrices_zero)
{
    for (int n = 0; n < 25; n++)
        in[n][0] = n % 4 && n % 5 ? in[n][0] : 0;
    kw_expr results[10];
    for (int size = 1; size <= 5; size++) {
        results[size - 1] = kw_determinant(input(KW_I32, 0, size, size));
        results[size + 4] = kw_determinant(input(KW_F64, 0, size, size));
    }
    evaluate(results, 10);
    for (int p = 0; p < POINTS; p++)
        for (int size = 1; size <= 5; size++) {
            ck_assert_double_eq(out[size - 1][p], determinant(p, size, 0, 0));
            ck_assert_double_eq_tol(out[size + 4][p], determinant(p, size, 0, 0), 1e-9);
        }
}
END_TEST

/* Row `row` of the input's first matrix times a column of the output. */
static double row_times(int point, int size, int row, int first, int stride)
{
    double sum = 0;
    for (int n = 0; n < size; n++)
        sum += in[row * size + n][point] * out[first + n * stride][point];
    return sum;
}

START_TEST(integer_systems_have_real_solutions_and_inverses)
{
    const kw_expr a = input(KW_I32, 0, 4, 4);
    evaluate((const kw_expr[]){kw_solve(a, input(KW_I8, 16, 4, 1)), kw_inverse(a)}, 2);
    for (int p = 0; p < POINTS; p++)
        for (int row = 0; row < 4; row++) {
            ck_assert_double_eq_tol(row_times(p, 4, row, 0, 1), in[16 + row][p], 1e-11);
            for (int column = 0; column < 4; column++)
                ck_assert_double_eq_tol(row_times(p, 4, row, 4 + column, 4), row == column, 1e-12);
        }
}
END_TEST

START_TEST(conjugate_gradients_converge_and_then_stay)
{
    static const double scales[] = {0, 1, 1e-25, 1e25};
    for (int p = 0; p < POINTS; p++)
        for (int row = 0; row < 3; row++) {
            for (int column = 0; column <= row; column++)
                in[3 * row + column][p] = row == column ? 20 + row : in[3 * column + row][p];
            in[9 + row][p] *= scales[p % 4];
        }
    const kw_expr a = input(KW_F32, 0, 3, 3), b = input(KW_F32, 9, 3, 1);
    evaluate((const kw_expr[]){kw_solve_cg(a, b, 3), kw_solve_cg(a, b, 20)}, 2);
    for (int p = 0; p < POINTS; p++)
        for (int n = 0; n < 6; n++)
            ck_assert_double_le(fabs(row_times(p, 3, n % 3, n - n % 3, 1) - in[9 + n % 3][p]),
                                1e-4 * scales[p % 4]);
}
END_TEST

START_TEST(polynomials_of_low_and_high_degree)
{
    static const int counts[] = {1, 2, 9, 10, 19, 37, 65};
    enum { COUNTS = sizeof counts / sizeof *counts };
    for (int p = 0; p < POINTS; p++)
        in[70][p] = (float)((p - 9) / 8.3);
    kw_expr results[COUNTS];
    for (int n = 0; n < COUNTS; n++)
        results[n] = kw_polynomial(input(KW_F32, 70, 1, 1), input(KW_F64, 0, counts[n], 1));
    evaluate(results, COUNTS);
    for (int p = 0; p < POINTS; p++)
        for (int n = 0; n < COUNTS; n++) {
            long double value = 0, size = 0;
            for (int m = counts[n] - 1; m >= 0; m--) {
                value = value * in[70][p] + in[m][p];
                size = size * fabs(in[70][p]) + fabs(in[m][p]);
            }
            ck_assert_ldouble_le(fabsl(out[n][p] - value), counts[n] * 0x1p-52 * size);
        }
}
END_TEST

START_TEST(barycentric_weights_rebuild_the_point)
{
    const kw_expr weights = kw_barycentric(input(KW_I32, 12, 3, 1), input(KW_I32, 0, 4, 3));
    evaluate(&weights, 1);
    for (int p = 0; p < POINTS; p++) {
        ck_assert_double_eq_tol(out[0][p] + out[1][p] + out[2][p] + out[3][p], 1, 1e-12);
        for (int axis = 0; axis < 3; axis++) {
            double sum = 0;
            for (int vertex = 0; vertex < 4; vertex++)
                sum += out[vertex][p] * in[3 * vertex + axis][p];
            ck_assert_double_eq_tol(sum, in[12 + axis][p], 1e-11);
        }
    }
}
END_TEST

static void open_target_without_doubles(void)
{
    ctx = kw_open_target(KW_GPU);
    kw_target_set(ctx, KW_PROPERTY_FP64, 0);
    kw_array_new(ctx, "u", KW_F32, kw_1d(100));
    kw_array_new(ctx, "p", KW_F32, kw_components(kw_1d(100), 2));
}

static void close_target(void)
{
    kw_close(ctx);
}

START_TEST(floats_with_literals_stay_floats)
{
    ASSERT_OK(kw_kernel_setup(formula_kernel(
        "let a = {{u, 1}, {0.5, 2}}, fixed = {{1, 2}, {2, 7}};"
        "p = solve(a, {1, 2}) + solve(fixed, p) + matmul(inverse(a) + inverse(fixed), p);"
        "p += solve_cg(a, {1, 0.5}, 2) + solve_cg(fixed, p, 2) + polynomial(p, {1, 0.5});"
        "u = norm({u, 1}) + barycentric(p, {{0, 0}, {1, 0}, {0, 1}}).x +"
        "    determinant({{u, 1, 0, 0}, {1, 2, 3, 4}, {0.5, 1, 0, 1}, {0, 0, 1, 1}})")));
}
END_TEST

START_TEST(sizes_that_do_not_fit_are_refused_with_both)
{
    static const char *const cases[][2] = {
        {"dot(p, wide)", "dot takes operands of one size, not 2x1 and 2x3"},
        {"dot(wide, transpose(wide))", "not 2x3 and 3x2"},
        {"cross(p, p)", "3 entries"},
        {"complex_mul(p, u)", "2 entries"},
        {"quaternion_mul(square, square)", "4 entries"},
        {"outer(wide, p)", "two vectors"},
        {"matmul(wide, p)", "not 2x3 and 2x1"},
        {"trace(wide)", "a square matrix, not 2x3"},
        {"determinant(p)", "a square matrix"},
        {"inverse(wide)", "inverse takes a square matrix"},
        {"solve(square, u)", "not 2x2 and 1x1"},
        {"solve_cg(square, wide, 1)", "not 2x2 and 2x3"},
        {"solve_cg(square, p, 1001)", "0 to 1000 iterations"},
        {"polynomial(u, wide)", "a vector of coefficients"},
        {"barycentric(p, wide)", "n + 1 rows"},
        {"outer(many, many)", "17x17 has more than 256 entries"},
    };
    for (size_t n = 0; n < sizeof cases / sizeof *cases; n++) {
        kw_kernel *kernel = formula_kernel("let wide = {{u, 2, 3}, {4, 5, 6}}, square = {p, p},"
                                           "many = {0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0}");
        ck_assert_int_ne(kw_kernel_formula(kernel, cases[n][0]), KW_OK);
        ASSERT_ERROR_HAS(cases[n][1]);
    }
    ASSERT_FAILS(kw_expr_status(kw_norm(kw_solve(kw_cross(1, 2), 1))), KW_ERROR_SHAPE, "cross");
}
END_TEST

Suite *kw_test_suite(void)
{
    Suite *suite = suite_create("algebra");
    TCase *values = device_case(suite, "values");
    tcase_add_checked_fixture(values, fill_input, NULL);
    tcase_add_test(values, products);
    tcase_add_test(values, a_norm_neither_overflows_nor_vanishes);
    tcase_add_test(values, quaternions);
    tcase_add_test(values, determinants_of_integers_are_exact_and_of_singular_matrices_zero);
    tcase_add_test(values, integer_systems_have_real_solutions_and_inverses);
    tcase_add_test(values, conjugate_gradients_converge_and_then_stay);
    tcase_add_test(values, polynomials_of_low_and_high_degree);
    tcase_add_test(values, barycentric_weights_rebuild_the_point);
    TCase *targets = plain_case(suite, "targets");
    tcase_add_checked_fixture(targets, open_target_without_doubles, close_target);
    tcase_add_test(targets, floats_with_literals_stay_floats);
    tcase_add_test(targets, sizes_that_do_not_fit_are_refused_with_both);
    return suite;
}
