/* Small vectors and matrices of expressions, up to 256 entries. They are kw_expr values, so they
 * can be shifted, assigned, named by kw_let and combined by every operator. An array with
 * components is a vector. Sizes that do not fit give poison. */
#ifndef KERNWEAVE_ALGEBRA_H
#define KERNWEAVE_ALGEBRA_H

#include "base.h"

KW_BEGIN

/* The entries are single values; a matrix takes them row by row. A vector is a matrix of one
 * column, and a vector of one entry is that entry. */
KW_API kw_expr kw_vector(kw_context *context, const kw_expr *entries, int count);
KW_API kw_expr kw_matrix(kw_context *context, const kw_expr *entries, int rows, int columns);

/* 1 for a single value, 0 for poison. */
KW_API int kw_rows(kw_expr e);
KW_API int kw_columns(kw_expr e);

/* Entry `index`, counted row by row. Only for an array may the index be a run-time value. */
KW_API kw_expr kw_component(kw_expr e, kw_expr index);

/* The vector of term(first, data) to term(last, data); terms that are vectors make a matrix's rows.
 * With kw_sum_entries it is a sum over a stencil's offsets. */
typedef kw_expr kw_term(int counter, void *data);
KW_API kw_expr kw_tabulate(kw_context *context, int first, int last, kw_term *term, void *data);

/* kw_join gives the entries of `a` and then those of `b`. kw_slice_entries gives `count` entries
 * from `first` on. For matrices, both work on whole rows. */
KW_API kw_expr kw_join(kw_context *context, kw_expr a, kw_expr b);
KW_API kw_expr kw_slice_entries(kw_expr x, int first, int count);

/* The first two give a vector. The diagonal of a vector is a matrix, and that of a matrix a vector.
 */
KW_API kw_expr kw_row(kw_expr x, int row);
KW_API kw_expr kw_column(kw_expr x, int column);
KW_API kw_expr kw_diagonal(kw_expr x);
KW_API kw_expr kw_identity(kw_context *context, int size);

/* Folds over the entries at one point, from the first to the last. */
KW_API kw_expr kw_sum_entries(kw_expr x);
KW_API kw_expr kw_product_entries(kw_expr x);
KW_API kw_expr kw_min_entries(kw_expr x);
KW_API kw_expr kw_max_entries(kw_expr x);
KW_API kw_expr kw_any_entry(kw_expr x);
KW_API kw_expr kw_all_entries(kw_expr x);

KW_API kw_expr kw_dot(kw_expr a, kw_expr b);
KW_API kw_expr kw_cross(kw_expr a, kw_expr b);
KW_API kw_expr kw_norm(kw_expr x);
KW_API kw_expr kw_outer(kw_expr a, kw_expr b);
KW_API kw_expr kw_matmul(kw_expr a, kw_expr b);
KW_API kw_expr kw_transpose(kw_expr x);
KW_API kw_expr kw_trace(kw_expr x);
KW_API kw_expr kw_determinant(kw_expr x);
KW_API kw_expr kw_inverse(kw_expr x);

/* The x of a x = b, by elimination with partial pivoting. */
KW_API kw_expr kw_solve(kw_expr a, kw_expr b);

/* The same for a symmetric positive definite matrix, by `iterations` steps of conjugate gradients
 * from zero. */
KW_API kw_expr kw_solve_cg(kw_expr a, kw_expr b, int iterations);

/* c0 + c1 x + c2 x^2 + ..., for a vector of coefficients. */
KW_API kw_expr kw_polynomial(kw_expr x, kw_expr coefficients);

/* Products of (real, imaginary) pairs and of (w, x, y, z) quaternions. */
KW_API kw_expr kw_complex_mul(kw_expr a, kw_expr b);
KW_API kw_expr kw_quaternion_mul(kw_expr a, kw_expr b);

/* The n + 1 weights of a point of n entries in a simplex, whose vertices are the matrix's rows. */
KW_API kw_expr kw_barycentric(kw_expr point, kw_expr vertices);

KW_END

#endif
