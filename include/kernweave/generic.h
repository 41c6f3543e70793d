/* In C and C++, arrays, scalars and numbers stand wherever a function takes a kw_expr:
 *
 *     kw_assign(v, kw_mul(0.5, kw_shift(u, 1, 0, 0)))
 *
 * Each macro calls the function of its own name. Other languages call the functions, and make
 * operands with kw_of_array, kw_of_scalar, kw_int and kw_real. */
#ifndef KERNWEAVE_GENERIC_H
#define KERNWEAVE_GENERIC_H

#include "../kernweave.h"

#ifdef __cplusplus

/* clang-format off */
extern "C++" {
inline kw_expr kw_operand_(kw_expr e) { return e; }
inline kw_expr kw_operand_(kw_array *array) { return kw_of_array(array); }
inline kw_expr kw_operand_(kw_scalar *scalar) { return kw_of_scalar(scalar); }
inline kw_expr kw_operand_(int value) { return kw_int(value); }
inline kw_expr kw_operand_(long value) { return kw_int(value); }
inline kw_expr kw_operand_(long long value) { return kw_int(value); }
inline kw_expr kw_operand_(unsigned value) { return kw_int(value); }
inline kw_expr kw_operand_(unsigned long value) { return kw_uint(value); }
inline kw_expr kw_operand_(unsigned long long value) { return kw_uint(value); }
inline kw_expr kw_operand_(float value) { return kw_float(value); }
inline kw_expr kw_operand_(double value) { return kw_real(value); }
}
/* clang-format on */
#define KW_EXPR(...) kw_operand_(__VA_ARGS__)

#else

static inline kw_expr kw_same_(kw_expr e)
{
    return e;
}

/* clang-format off */
#define KW_OPERAND_(x) _Generic((x), \
    kw_expr: kw_same_, kw_array *: kw_of_array, kw_scalar *: kw_of_scalar, \
    bool: kw_int, char: kw_int, signed char: kw_int, short: kw_int, int: kw_int, long: kw_int, \
    long long: kw_int, unsigned char: kw_int, unsigned short: kw_int, unsigned: kw_int, \
    unsigned long: kw_uint, unsigned long long: kw_uint, float: kw_float, double: kw_real)(x)
/* clang-format on */

/* KW_EXPR(x) is any operand as a kw_expr. It names x once where it can, or nested calls would
 * preprocess to a size that doubles at each level. */
#if defined(__GNUC__)
#define KW_JOIN_(a, b) a##b
#define KW_ONCE_(x, n)                                                                             \
    __extension__({                                                                                \
        __auto_type KW_JOIN_(kw_operand_, n) = (x);                                                \
        KW_OPERAND_(KW_JOIN_(kw_operand_, n));                                                     \
    })
#define KW_EXPR(x) KW_ONCE_(x, __COUNTER__)
#else
#define KW_EXPR(x) KW_OPERAND_(x)
#endif

#endif

#define kw_expr_status(e) kw_expr_status(KW_EXPR(e))
#define kw_shift(e, di, dj, dk) kw_shift(KW_EXPR(e), di, dj, dk)
#define kw_at1(e, x) kw_at1(KW_EXPR(e), KW_EXPR(x))
#define kw_at2(e, x, y) kw_at2(KW_EXPR(e), KW_EXPR(x), KW_EXPR(y))
#define kw_at3(e, x, y, z) kw_at3(KW_EXPR(e), KW_EXPR(x), KW_EXPR(y), KW_EXPR(z))
#define kw_derivative(e, axis, order, accuracy) kw_derivative(KW_EXPR(e), axis, order, accuracy)
#define kw_laplacian(e, accuracy) kw_laplacian(KW_EXPR(e), accuracy)
#define kw_interpolate(e, position) kw_interpolate(KW_EXPR(e), KW_EXPR(position))
#define kw_deposit(kernel, array, value, position)                                                 \
    kw_deposit(kernel, KW_EXPR(array), KW_EXPR(value), KW_EXPR(position))
#define kw_function_define(body, name, parameters, count, result)                                  \
    kw_function_define(body, name, parameters, count, KW_EXPR(result))
#define kw_sum(e) kw_sum(KW_EXPR(e))
#define kw_mean(e) kw_mean(KW_EXPR(e))
#define kw_argmax(e) kw_argmax(KW_EXPR(e))
#define kw_argmin(e) kw_argmin(KW_EXPR(e))
#define kw_cumsum(e, axis) kw_cumsum(KW_EXPR(e), axis)
#define kw_product(e) kw_product(KW_EXPR(e))
#define kw_minimum(e) kw_minimum(KW_EXPR(e))
#define kw_maximum(e) kw_maximum(KW_EXPR(e))

#define kw_neg(x) kw_neg(KW_EXPR(x))
#define kw_add(a, b) kw_add(KW_EXPR(a), KW_EXPR(b))
#define kw_sub(a, b) kw_sub(KW_EXPR(a), KW_EXPR(b))
#define kw_mul(a, b) kw_mul(KW_EXPR(a), KW_EXPR(b))
#define kw_div(a, b) kw_div(KW_EXPR(a), KW_EXPR(b))
#define kw_rem(a, b) kw_rem(KW_EXPR(a), KW_EXPR(b))
#define kw_mod(a, b) kw_mod(KW_EXPR(a), KW_EXPR(b))
#define kw_floordiv(a, b) kw_floordiv(KW_EXPR(a), KW_EXPR(b))
#define kw_fma(a, b, c) kw_fma(KW_EXPR(a), KW_EXPR(b), KW_EXPR(c))
#define kw_lt(a, b) kw_lt(KW_EXPR(a), KW_EXPR(b))
#define kw_le(a, b) kw_le(KW_EXPR(a), KW_EXPR(b))
#define kw_gt(a, b) kw_gt(KW_EXPR(a), KW_EXPR(b))
#define kw_ge(a, b) kw_ge(KW_EXPR(a), KW_EXPR(b))
#define kw_eq(a, b) kw_eq(KW_EXPR(a), KW_EXPR(b))
#define kw_ne(a, b) kw_ne(KW_EXPR(a), KW_EXPR(b))
#define kw_and(a, b) kw_and(KW_EXPR(a), KW_EXPR(b))
#define kw_or(a, b) kw_or(KW_EXPR(a), KW_EXPR(b))
#define kw_not(x) kw_not(KW_EXPR(x))
#define kw_isnan(x) kw_isnan(KW_EXPR(x))
#define kw_isinf(x) kw_isinf(KW_EXPR(x))
#define kw_isfinite(x) kw_isfinite(KW_EXPR(x))
#define kw_select(condition, a, b) kw_select(KW_EXPR(condition), KW_EXPR(a), KW_EXPR(b))
#define kw_bit_and(a, b) kw_bit_and(KW_EXPR(a), KW_EXPR(b))
#define kw_bit_or(a, b) kw_bit_or(KW_EXPR(a), KW_EXPR(b))
#define kw_bit_xor(a, b) kw_bit_xor(KW_EXPR(a), KW_EXPR(b))
#define kw_shl(a, b) kw_shl(KW_EXPR(a), KW_EXPR(b))
#define kw_shr(a, b) kw_shr(KW_EXPR(a), KW_EXPR(b))
#define kw_bit_not(x) kw_bit_not(KW_EXPR(x))
#define kw_popcount(x) kw_popcount(KW_EXPR(x))
#define kw_clz(x) kw_clz(KW_EXPR(x))
#define kw_convert(type, x) kw_convert(type, KW_EXPR(x))
#define kw_reinterpret(type, x) kw_reinterpret(type, KW_EXPR(x))
#define kw_abs(x) kw_abs(KW_EXPR(x))
#define kw_sign(x) kw_sign(KW_EXPR(x))
#define kw_min(a, b) kw_min(KW_EXPR(a), KW_EXPR(b))
#define kw_max(a, b) kw_max(KW_EXPR(a), KW_EXPR(b))
#define kw_clamp(x, low, high) kw_clamp(KW_EXPR(x), KW_EXPR(low), KW_EXPR(high))
#define kw_pow(a, b) kw_pow(KW_EXPR(a), KW_EXPR(b))
#define kw_floor(x) kw_floor(KW_EXPR(x))
#define kw_ceil(x) kw_ceil(KW_EXPR(x))
#define kw_trunc(x) kw_trunc(KW_EXPR(x))
#define kw_round(x) kw_round(KW_EXPR(x))
#define kw_rint(x) kw_rint(KW_EXPR(x))
#define kw_sqrt(x) kw_sqrt(KW_EXPR(x))
#define kw_rsqrt(x) kw_rsqrt(KW_EXPR(x))
#define kw_cbrt(x) kw_cbrt(KW_EXPR(x))
#define kw_exp(x) kw_exp(KW_EXPR(x))
#define kw_exp2(x) kw_exp2(KW_EXPR(x))
#define kw_expm1(x) kw_expm1(KW_EXPR(x))
#define kw_log(x) kw_log(KW_EXPR(x))
#define kw_log2(x) kw_log2(KW_EXPR(x))
#define kw_log10(x) kw_log10(KW_EXPR(x))
#define kw_log1p(x) kw_log1p(KW_EXPR(x))
#define kw_sin(x) kw_sin(KW_EXPR(x))
#define kw_cos(x) kw_cos(KW_EXPR(x))
#define kw_tan(x) kw_tan(KW_EXPR(x))
#define kw_asin(x) kw_asin(KW_EXPR(x))
#define kw_acos(x) kw_acos(KW_EXPR(x))
#define kw_atan(x) kw_atan(KW_EXPR(x))
#define kw_sinh(x) kw_sinh(KW_EXPR(x))
#define kw_cosh(x) kw_cosh(KW_EXPR(x))
#define kw_tanh(x) kw_tanh(KW_EXPR(x))
#define kw_asinh(x) kw_asinh(KW_EXPR(x))
#define kw_acosh(x) kw_acosh(KW_EXPR(x))
#define kw_atanh(x) kw_atanh(KW_EXPR(x))
#define kw_erf(x) kw_erf(KW_EXPR(x))
#define kw_erfc(x) kw_erfc(KW_EXPR(x))
#define kw_tgamma(x) kw_tgamma(KW_EXPR(x))
#define kw_lgamma(x) kw_lgamma(KW_EXPR(x))
#define kw_atan2(a, b) kw_atan2(KW_EXPR(a), KW_EXPR(b))
#define kw_hypot(a, b) kw_hypot(KW_EXPR(a), KW_EXPR(b))
#define kw_fmod(a, b) kw_fmod(KW_EXPR(a), KW_EXPR(b))
#define kw_fmin(a, b) kw_fmin(KW_EXPR(a), KW_EXPR(b))
#define kw_fmax(a, b) kw_fmax(KW_EXPR(a), KW_EXPR(b))
#define kw_copysign(a, b) kw_copysign(KW_EXPR(a), KW_EXPR(b))

#define kw_rows(e) kw_rows(KW_EXPR(e))
#define kw_columns(e) kw_columns(KW_EXPR(e))
#define kw_component(e, index) kw_component(KW_EXPR(e), KW_EXPR(index))
#define kw_join(context, a, b) kw_join(context, KW_EXPR(a), KW_EXPR(b))
#define kw_slice_entries(x, first, count) kw_slice_entries(KW_EXPR(x), first, count)
#define kw_row(x, row) kw_row(KW_EXPR(x), row)
#define kw_column(x, column) kw_column(KW_EXPR(x), column)
#define kw_diagonal(x) kw_diagonal(KW_EXPR(x))
#define kw_sum_entries(x) kw_sum_entries(KW_EXPR(x))
#define kw_product_entries(x) kw_product_entries(KW_EXPR(x))
#define kw_min_entries(x) kw_min_entries(KW_EXPR(x))
#define kw_max_entries(x) kw_max_entries(KW_EXPR(x))
#define kw_any_entry(x) kw_any_entry(KW_EXPR(x))
#define kw_all_entries(x) kw_all_entries(KW_EXPR(x))
#define kw_dot(a, b) kw_dot(KW_EXPR(a), KW_EXPR(b))
#define kw_cross(a, b) kw_cross(KW_EXPR(a), KW_EXPR(b))
#define kw_norm(x) kw_norm(KW_EXPR(x))
#define kw_outer(a, b) kw_outer(KW_EXPR(a), KW_EXPR(b))
#define kw_matmul(a, b) kw_matmul(KW_EXPR(a), KW_EXPR(b))
#define kw_transpose(x) kw_transpose(KW_EXPR(x))
#define kw_trace(x) kw_trace(KW_EXPR(x))
#define kw_determinant(x) kw_determinant(KW_EXPR(x))
#define kw_inverse(x) kw_inverse(KW_EXPR(x))
#define kw_solve(a, b) kw_solve(KW_EXPR(a), KW_EXPR(b))
#define kw_solve_cg(a, b, iterations) kw_solve_cg(KW_EXPR(a), KW_EXPR(b), iterations)
#define kw_polynomial(x, coefficients) kw_polynomial(KW_EXPR(x), KW_EXPR(coefficients))
#define kw_complex_mul(a, b) kw_complex_mul(KW_EXPR(a), KW_EXPR(b))
#define kw_quaternion_mul(a, b) kw_quaternion_mul(KW_EXPR(a), KW_EXPR(b))
#define kw_barycentric(point, vertices) kw_barycentric(KW_EXPR(point), KW_EXPR(vertices))

#define kw_philox(counter, key) kw_philox(KW_EXPR(counter), KW_EXPR(key))
#define kw_uniform(context, type, seed, step)                                                      \
    kw_uniform(context, type, KW_EXPR(seed), KW_EXPR(step))
#define kw_normal(context, type, seed, step) kw_normal(context, type, KW_EXPR(seed), KW_EXPR(step))

#define kw_kernel_bind(kernel, name, value) kw_kernel_bind(kernel, name, KW_EXPR(value))

#define kw_assign(target, value) kw_assign(KW_EXPR(target), KW_EXPR(value))
#define kw_let(kernel, name, value) kw_let(kernel, name, KW_EXPR(value))
#define kw_kernel_if(kernel, condition) kw_kernel_if(kernel, KW_EXPR(condition))
#define kw_kernel_while(kernel, condition) kw_kernel_while(kernel, KW_EXPR(condition))
#define kw_kernel_for(kernel, name, begin, end)                                                    \
    kw_kernel_for(kernel, name, KW_EXPR(begin), KW_EXPR(end))
#define kw_atomic(kernel, op, cell, value) kw_atomic(kernel, op, KW_EXPR(cell), KW_EXPR(value))

#define kw_sequence_bind(sequence, name, value) kw_sequence_bind(sequence, name, KW_EXPR(value))
#define kw_sequence_assign(sequence, target, value, like)                                          \
    kw_sequence_assign(sequence, KW_EXPR(target), KW_EXPR(value), like)
#define kw_sequence_field(sequence, name, value) kw_sequence_field(sequence, name, KW_EXPR(value))
#define kw_sequence_halo(sequence, array, rule, value)                                             \
    kw_sequence_halo(sequence, array, rule, KW_EXPR(value))
#define kw_sequence_until(sequence, condition) kw_sequence_until(sequence, KW_EXPR(condition))

#define kw_halo_kernel(array, face, rule, value) kw_halo_kernel(array, face, rule, KW_EXPR(value))
#define kw_merger_halo(merger, array, rule, value)                                                 \
    kw_merger_halo(merger, array, rule, KW_EXPR(value))

#endif
