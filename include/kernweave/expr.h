/* Expressions: operands, addressing, stencils, reductions and functions.
 *
 * An expression is evaluated where a statement uses it. A builder that fails returns poison, as
 * does one given poison, a zeroed or released expression, or operands of two contexts. The
 * macros of kernweave/generic.h let arrays, scalars and numbers stand wherever a kw_expr does. */
#ifndef KERNWEAVE_EXPR_H
#define KERNWEAVE_EXPR_H

#include "base.h"

KW_BEGIN

/* An array at the point (a vector, if it has components), and a scalar. */
KW_API kw_expr kw_of_array(kw_array *array);
KW_API kw_expr kw_of_scalar(kw_scalar *scalar);

/* Literals without a type, which take that of what they are combined with. kw_convert gives one a
 * type of its own. */
KW_API kw_expr kw_int(int64_t value);
KW_API kw_expr kw_uint(uint64_t value);
KW_API kw_expr kw_real(double value);

/* A KW_F32 literal: 0.5f. */
KW_API kw_expr kw_float(float value);

/* KW_OK, or the status of a poison value, whose cause is then in kw_error(). */
KW_API kw_status kw_expr_status(kw_expr e);

/* The point's i, j or k, a KW_I64. */
KW_API kw_expr kw_coordinate(kw_context *context, int axis);

/* An array's extent along an axis, a KW_I64. Unlike an integer literal, it needs no new build for
 * another size. */
KW_API kw_expr kw_extent(kw_array *array, int axis);

/* `e` at the point (i + di, j + dj, k + dk). It must not hold locals. */
KW_API kw_expr kw_shift(kw_expr e, int64_t di, int64_t dj, int64_t dk);

/* `e` at integer subscripts, one for each of its axes: u[x], u[x,y], u[x,y,z]. `e` is an array of
 * any kind, a table, or an expression without locals. Of a vector without axes, a constant
 * subscript gives an entry. */
KW_API kw_expr kw_at1(kw_expr e, kw_expr x);
KW_API kw_expr kw_at2(kw_expr e, kw_expr x, kw_expr y);
KW_API kw_expr kw_at3(kw_expr e, kw_expr x, kw_expr y, kw_expr z);

/* Central differences at unit spacing, with an error of the order `accuracy`: 2, 4, ... or 16. A
 * derivative's order is 1 to 8. The Laplacian adds the second ones along the axes that `e` has. */
KW_API kw_expr kw_derivative(kw_expr e, int axis, int order, int accuracy);
KW_API kw_expr kw_laplacian(kw_expr e, int accuracy);

/* `e` between cells, linear along each axis. A position is a vector of real subscripts. */
KW_API kw_expr kw_interpolate(kw_expr e, kw_expr position);

/* Appends atomic updates that add `value` to the cells of an array of floats round a position, with
 * the weights of kw_interpolate. */
KW_API kw_status kw_deposit(kw_kernel *kernel, kw_expr array, kw_expr value, kw_expr position);

/* Reductions over the domain, for assignment to a scalar, or to an array whose subscripts name the
 * axes that stay. Sums and products are KW_F64 for floats (KW_F32 on a device without doubles) and
 * 64 bits wide for integers. A mean is always real. */
KW_API kw_expr kw_sum(kw_expr e);
KW_API kw_expr kw_product(kw_expr e);
KW_API kw_expr kw_minimum(kw_expr e);
KW_API kw_expr kw_maximum(kw_expr e);
KW_API kw_expr kw_mean(kw_expr e);

/* Where an extreme is: a KW_I64 coordinate for each axis of `e`. Of equals it is the first in
 * memory order, and NaN beats every number. Without points, each coordinate is -1. */
KW_API kw_expr kw_argmax(kw_expr e);
KW_API kw_expr kw_argmin(kw_expr e);

/* The sum of `e` along an axis, up to and including the point, for assignment to an array. */
KW_API kw_expr kw_cumsum(kw_expr e, int axis);

/* Makes the function `name`, which `source` defines in OpenCL C, callable from builders and
 * formulas. It takes `count` scalar parameters, at most 16, and its result must depend on them
 * alone: it is called once for each point that reaches it. NULL on failure; mistakes in the
 * source are reported when a kernel that calls it is set up. */
KW_API kw_function *kw_function_new(kw_context *context, const char *name, kw_type result,
                                    const kw_type *parameters, int count, const char *source);

/* The same for a function whose body is the statements of a kernel, which can then be freed. The
 * parameters are locals from kw_let, whose first values only give their types. `result` is read at
 * the body's end or at a kw_kernel_return, so its locals must be declared before any return. The
 * body may read arrays and scalars, but assigns only its locals. */
KW_API kw_function *kw_function_define(kw_kernel *body, const char *name, const kw_expr *parameters,
                                       int count, kw_expr result);

KW_API void kw_function_free(kw_function *function);
KW_API kw_expr kw_call(kw_function *function, const kw_expr *arguments, int count);

KW_END

#endif
