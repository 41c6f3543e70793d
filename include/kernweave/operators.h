/* Operators and mathematical functions.
 *
 * Types follow C, but an unsuffixed literal takes the type that it meets, and literals alone
 * combine exactly, with a real division. On vectors and matrices all of these work entry by entry,
 * and a single value is spread over the entries. */
#ifndef KERNWEAVE_OPERATORS_H
#define KERNWEAVE_OPERATORS_H

#include "base.h"

KW_BEGIN

/* Integers wrap, and dividing one by zero is an error. kw_rem is C's %; kw_mod and kw_floordiv
 * round down. */
KW_API kw_expr kw_neg(kw_expr x);
KW_API kw_expr kw_add(kw_expr a, kw_expr b);
KW_API kw_expr kw_sub(kw_expr a, kw_expr b);
KW_API kw_expr kw_mul(kw_expr a, kw_expr b);
KW_API kw_expr kw_div(kw_expr a, kw_expr b);
KW_API kw_expr kw_rem(kw_expr a, kw_expr b);
KW_API kw_expr kw_mod(kw_expr a, kw_expr b);
KW_API kw_expr kw_floordiv(kw_expr a, kw_expr b);

/* a*b + c; for floats, with one rounding, in strict mode too. */
KW_API kw_expr kw_fma(kw_expr a, kw_expr b, kw_expr c);

/* Comparisons and logic give a KW_I32 that is 1 or 0. As in C, the right side of kw_and and kw_or
 * counts only where the left does not decide. */
KW_API kw_expr kw_lt(kw_expr a, kw_expr b);
KW_API kw_expr kw_le(kw_expr a, kw_expr b);
KW_API kw_expr kw_gt(kw_expr a, kw_expr b);
KW_API kw_expr kw_ge(kw_expr a, kw_expr b);
KW_API kw_expr kw_eq(kw_expr a, kw_expr b);
KW_API kw_expr kw_ne(kw_expr a, kw_expr b);
KW_API kw_expr kw_and(kw_expr a, kw_expr b);
KW_API kw_expr kw_or(kw_expr a, kw_expr b);
KW_API kw_expr kw_not(kw_expr x);
KW_API kw_expr kw_isnan(kw_expr x);
KW_API kw_expr kw_isinf(kw_expr x);
KW_API kw_expr kw_isfinite(kw_expr x);

/* condition ? a : b. An access out of bounds in the branch not selected is no fault. */
KW_API kw_expr kw_select(kw_expr condition, kw_expr a, kw_expr b);

/* Integers only. Shift counts are modulo the width of the promoted left side. */
KW_API kw_expr kw_bit_and(kw_expr a, kw_expr b);
KW_API kw_expr kw_bit_or(kw_expr a, kw_expr b);
KW_API kw_expr kw_bit_xor(kw_expr a, kw_expr b);
KW_API kw_expr kw_shl(kw_expr a, kw_expr b);
KW_API kw_expr kw_shr(kw_expr a, kw_expr b);
KW_API kw_expr kw_bit_not(kw_expr x);
KW_API kw_expr kw_popcount(kw_expr x);
KW_API kw_expr kw_clz(kw_expr x);

/* A cast. Float to integer truncates and saturates, and NaN gives 0. */
KW_API kw_expr kw_convert(kw_type type, kw_expr x);

/* The same bits as another type of the same size. */
KW_API kw_expr kw_reinterpret(kw_type type, kw_expr x);

/* These keep integers as integers. kw_min and kw_max pass NaN on; kw_sign is -1, 0 or 1, or NaN. */
KW_API kw_expr kw_abs(kw_expr x);
KW_API kw_expr kw_sign(kw_expr x);
KW_API kw_expr kw_min(kw_expr a, kw_expr b);
KW_API kw_expr kw_max(kw_expr a, kw_expr b);
KW_API kw_expr kw_clamp(kw_expr x, kw_expr low, kw_expr high);

/* a to the power b. An integer to a literal whole power of 0 or more is an integer; anything else
 * is a float. Small literal whole and half powers become multiplications and roots. */
KW_API kw_expr kw_pow(kw_expr a, kw_expr b);

/* The functions of <math.h>, and rsqrt, 1/sqrt(x). Integer arguments become doubles, as in C. */
KW_API kw_expr kw_floor(kw_expr x);
KW_API kw_expr kw_ceil(kw_expr x);
KW_API kw_expr kw_trunc(kw_expr x);
KW_API kw_expr kw_round(kw_expr x);
KW_API kw_expr kw_rint(kw_expr x);
KW_API kw_expr kw_sqrt(kw_expr x);
KW_API kw_expr kw_rsqrt(kw_expr x);
KW_API kw_expr kw_cbrt(kw_expr x);
KW_API kw_expr kw_exp(kw_expr x);
KW_API kw_expr kw_exp2(kw_expr x);
KW_API kw_expr kw_expm1(kw_expr x);
KW_API kw_expr kw_log(kw_expr x);
KW_API kw_expr kw_log2(kw_expr x);
KW_API kw_expr kw_log10(kw_expr x);
KW_API kw_expr kw_log1p(kw_expr x);
KW_API kw_expr kw_sin(kw_expr x);
KW_API kw_expr kw_cos(kw_expr x);
KW_API kw_expr kw_tan(kw_expr x);
KW_API kw_expr kw_asin(kw_expr x);
KW_API kw_expr kw_acos(kw_expr x);
KW_API kw_expr kw_atan(kw_expr x);
KW_API kw_expr kw_sinh(kw_expr x);
KW_API kw_expr kw_cosh(kw_expr x);
KW_API kw_expr kw_tanh(kw_expr x);
KW_API kw_expr kw_asinh(kw_expr x);
KW_API kw_expr kw_acosh(kw_expr x);
KW_API kw_expr kw_atanh(kw_expr x);
KW_API kw_expr kw_erf(kw_expr x);
KW_API kw_expr kw_erfc(kw_expr x);
KW_API kw_expr kw_tgamma(kw_expr x);
KW_API kw_expr kw_lgamma(kw_expr x);
KW_API kw_expr kw_atan2(kw_expr a, kw_expr b);
KW_API kw_expr kw_hypot(kw_expr a, kw_expr b);
KW_API kw_expr kw_fmod(kw_expr a, kw_expr b);
KW_API kw_expr kw_fmin(kw_expr a, kw_expr b);
KW_API kw_expr kw_fmax(kw_expr a, kw_expr b);
KW_API kw_expr kw_copysign(kw_expr a, kw_expr b);

KW_END

#endif
