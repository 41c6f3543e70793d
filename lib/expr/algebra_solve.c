/* Determinants and linear systems. Pivots are chosen by selects, so lanes never diverge. */
#include "expr/algebra.h"

#include <float.h>

enum { MOST_ITERATIONS = 1000, LARGEST_EXPANDED = 3 };

static kw_expr *entry(kwi_matrix *m, int row, int column)
{
    return &m->at[row * m->columns + column];
}

/* Exchanges two rows where `condition` holds. */
static void exchange_rows(kwi_matrix *m, int upper, int lower, int first_column, kw_expr condition)
{
    for (int column = first_column; column < m->columns; column++) {
        const kw_expr above = *entry(m, upper, column), below = *entry(m, lower, column);
        *entry(m, upper, column) = kw_select(condition, below, above);
        *entry(m, lower, column) = kw_select(condition, above, below);
    }
}

static void subtract_row(kwi_matrix *m, int row, int other, int first_column, kw_expr factor)
{
    for (int column = first_column; column < m->columns; column++)
        *entry(m, row, column) =
            kw_sub(*entry(m, row, column), kw_mul(factor, *entry(m, other, column)));
}

/* a/b, or 0 where b is. The divisor is never a literal 0. */
static kw_expr quotient_or_zero(kw_expr a, kw_expr b)
{
    const kw_expr is_zero = kw_eq(b, 0);
    return kw_select(is_zero, 0, kw_div(a, kw_select(is_zero, 1, b)));
}

/* Makes `a` upper triangular, and does the same to the rows of `b`. Returns whether the number of
 * exchanges is odd. */
static kw_expr eliminate(kwi_matrix *a, kwi_matrix *b)
{
    kw_expr is_odd = kw_int(0);
    for (int pivot = 0; pivot < a->rows; pivot++) {
        for (int row = pivot + 1; row < a->rows; row++) {
            const kw_expr larger =
                kw_gt(kw_abs(*entry(a, row, pivot)), kw_abs(*entry(a, pivot, pivot)));
            exchange_rows(a, pivot, row, pivot, larger);
            exchange_rows(b, pivot, row, 0, larger);
            is_odd = kw_ne(is_odd, larger);
        }
        for (int row = pivot + 1; row < a->rows; row++) {
            const kw_expr factor = quotient_or_zero(*entry(a, row, pivot), *entry(a, pivot, pivot));
            subtract_row(a, row, pivot, pivot + 1, factor);
            subtract_row(b, row, pivot, 0, factor);
        }
    }
    return is_odd;
}

/* Leaves the solution in `b`. Both are real already. */
static void solve_in_place(kwi_matrix *a, kwi_matrix *b)
{
    eliminate(a, b);
    for (int row = a->rows - 1; row >= 0; row--) {
        for (int known = row + 1; known < a->rows; known++)
            subtract_row(b, row, known, 0, *entry(a, row, known));
        for (int column = 0; column < b->columns; column++)
            *entry(b, row, column) = kw_div(*entry(b, row, column), *entry(a, row, row));
    }
}

/* A select between bare literals takes a type of its own, so `b` gets the one of `a` first. */
static kw_type make_system_real(kwi_matrix *a, kwi_matrix *b)
{
    const kw_type type = kwi_real_type(a, b);
    if (!kwi_is_bare(a))
        b->at[0] = kw_convert(type, b->at[0]);
    kwi_make_real(a, type);
    kwi_make_real(b, type);
    return type;
}

kw_expr(kw_solve)(kw_expr a, kw_expr b)
{
    kwi_matrix matrix, right;
    if (!kwi_unpack_square("solve", a, &matrix) || !kwi_unpack(b, &right))
        return kwi_poison();
    if (right.rows != matrix.rows)
        return kwi_mismatch("solve", "a right side with the matrix's rows", &matrix, &right);
    make_system_real(&matrix, &right);
    solve_in_place(&matrix, &right);
    return kwi_pack(&right);
}

kw_expr(kw_inverse)(kw_expr x)
{
    kwi_matrix identity;
    if (!kwi_unpack_square("inverse", x, &identity))
        return kwi_poison();
    for (int n = 0; n < kwi_entry_count(&identity); n++)
        identity.at[n] = kw_int(n % (identity.rows + 1) == 0);
    return kw_solve(x, kwi_pack(&identity));
}

static kw_expr minor_of(kwi_matrix *m, int row, int left, int right)
{
    return kw_sub(kw_mul(*entry(m, row, left), *entry(m, row + 1, right)),
                  kw_mul(*entry(m, row, right), *entry(m, row + 1, left)));
}

static kw_expr expanded_determinant(kwi_matrix *m)
{
    if (m->rows < 3)
        return m->rows == 1 ? m->at[0] : minor_of(m, 0, 0, 1);
    const kw_expr two_terms =
        kw_sub(kw_mul(m->at[0], minor_of(m, 1, 1, 2)), kw_mul(m->at[1], minor_of(m, 1, 0, 2)));
    return kw_add(two_terms, kw_mul(m->at[2], minor_of(m, 1, 0, 1)));
}

/* The upper triangle of f, with minus the sum of the later diagonal entries on its diagonal,
 * times a. Only the upper triangle of the result is needed. */
static kwi_matrix bird_step(kwi_matrix *f, kwi_matrix *a)
{
    kwi_matrix next = {.rows = a->rows, .columns = a->rows};
    kw_expr diagonal = kw_int(0);
    for (int row = a->rows - 1; row >= 0; row--) {
        for (int column = row; column < a->rows; column++) {
            kw_expr sum = kw_mul(diagonal, *entry(a, row, column));
            for (int n = row + 1; n < a->rows; n++)
                sum = kw_add(sum, kw_mul(*entry(f, row, n), *entry(a, n, column)));
            *entry(&next, row, column) = sum;
        }
        diagonal = kw_sub(diagonal, *entry(f, row, row));
    }
    return next;
}

/* Bird's method needs no division, so it is exact whenever the result fits the type. */
static kw_expr integer_determinant(kwi_matrix *a)
{
    kwi_matrix f = *a;
    for (int step = 1; step < a->rows; step++)
        f = bird_step(&f, a);
    return a->rows % 2 ? f.at[0] : kw_neg(f.at[0]);
}

static kw_expr real_determinant(kwi_matrix *m)
{
    kwi_matrix no_right_side = {.rows = m->rows};
    const kw_expr is_odd = eliminate(m, &no_right_side);
    kw_expr product = m->at[0];
    for (int n = 1; n < m->rows; n++)
        product = kw_mul(product, *entry(m, n, n));
    return kw_select(is_odd, kw_neg(product), product);
}

kw_expr(kw_determinant)(kw_expr x)
{
    kwi_matrix m;
    if (!kwi_unpack_square("determinant", x, &m))
        return kwi_poison();
    const bool is_real = kwi_has_floats(&m);
    if (is_real)
        kwi_make_real(&m, kwi_real_type(&m, NULL));
    if (m.rows <= LARGEST_EXPANDED)
        return expanded_determinant(&m);
    return is_real ? real_determinant(&m) : integer_determinant(&m);
}

/* `b` has entries up to 1. Steps stop once the residual is rounding, before it can underflow. */
static kw_expr conjugate_gradients(kw_expr a, kw_expr b, int iterations, double epsilon)
{
    kw_expr x = kw_sub(b, b), residual = b, direction = b, squared = kw_dot(b, b);
    for (int n = 0; n < iterations; n++) {
        const kw_expr converged = kw_le(squared, epsilon * epsilon);
        const kw_expr image = kw_matmul(a, direction);
        const kw_expr step =
            kw_select(converged, 0, quotient_or_zero(squared, kw_dot(direction, image)));
        x = kw_add(x, kw_mul(step, direction));
        residual = kw_sub(residual, kw_mul(step, image));
        const kw_expr next = kw_dot(residual, residual);
        const kw_expr turn = kw_select(converged, 0, quotient_or_zero(next, squared));
        direction = kw_add(residual, kw_mul(turn, direction));
        squared = next;
    }
    return x;
}

kw_expr(kw_solve_cg)(kw_expr a, kw_expr b, int iterations)
{
    kwi_matrix matrix, right;
    if (!kwi_unpack_square("solve_cg", a, &matrix) || !kwi_unpack(b, &right))
        return kwi_poison();
    if (right.rows != matrix.rows || right.columns != 1)
        return kwi_mismatch("solve_cg", "a vector with the matrix's rows", &matrix, &right);
    if (iterations < 0 || iterations > MOST_ITERATIONS)
        return KWI_POISON(KW_ERROR_ARGUMENT, "solve_cg takes 0 to %d iterations, not %d",
                          MOST_ITERATIONS, iterations);
    const kw_type type = make_system_real(&matrix, &right);
    kw_expr scale = kw_abs(right.at[0]);
    for (int n = 1; n < right.rows; n++)
        scale = kw_max(scale, kw_abs(right.at[n]));
    const kw_expr scaled = quotient_or_zero(kwi_pack(&right), scale);
    const double epsilon = type == KW_F32 ? (double)FLT_EPSILON : DBL_EPSILON;
    return kw_mul(scale, conjugate_gradients(kwi_pack(&matrix), scaled, iterations, epsilon));
}

kw_expr(kw_barycentric)(kw_expr point, kw_expr vertices)
{
    kwi_matrix p, v;
    if (!kwi_unpack(point, &p) || !kwi_unpack(vertices, &v))
        return kwi_poison();
    const int n = p.rows;
    if (p.columns != 1 || v.rows != n + 1 || v.columns != n)
        return kwi_mismatch("barycentric", "a point of n entries and n + 1 rows of as many", &p,
                            &v);
    make_system_real(&v, &p);
    kwi_matrix edges = {.rows = n, .columns = n};
    for (int axis = 0; axis < n; axis++) {
        p.at[axis] = kw_sub(p.at[axis], v.at[axis]);
        for (int edge = 0; edge < n; edge++)
            *entry(&edges, axis, edge) = kw_sub(*entry(&v, edge + 1, axis), v.at[axis]);
    }
    solve_in_place(&edges, &p);
    kwi_matrix weights = {v.context, n + 1, 1, {kw_int(1)}};
    for (int edge = 0; edge < n; edge++) {
        weights.at[edge + 1] = p.at[edge];
        weights.at[0] = kw_sub(weights.at[0], p.at[edge]);
    }
    return kwi_pack(&weights);
}
