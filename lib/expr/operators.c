/* The builders of kernweave/operators.h, and the operator table as formulas see it. */
#include "expr/value.h"

#include <string.h>

const kwg_operator *kwi_operator_named(const char *name)
{
    for (int op = KWG_NEG; op < KWG_NAMED_END; op++)
        if (!strcmp(kwg_operators[op].name, name))
            return &kwg_operators[op];
    return NULL;
}

const kwg_operator *kwi_operator_spelt(const char *symbol, int *precedence)
{
    for (int op = KWG_NEG; op < KWG_NAMED_END; op++)
        if (kwg_operators[op].symbol && !strcmp(kwg_operators[op].symbol, symbol)) {
            *precedence = kwg_operators[op].precedence;
            return &kwg_operators[op];
        }
    return NULL;
}

const char *kwi_operator_name(int index)
{
    return index < KWG_NAMED_END - KWG_NEG ? kwg_operators[KWG_NEG + index].name : NULL;
}

int kwi_operator_arity(const kwg_operator *op)
{
    return op->arity;
}

static kw_expr apply_to_entry(kwi_pool *pool, const kw_expr *entries, const void *op)
{
    (void)pool;
    return kwi_operate((kwg_op)((const kwg_operator *)op - kwg_operators), entries);
}

kw_expr kwi_apply(const kwg_operator *op, const kw_expr *operands)
{
    kwi_site site = {0};
    kw_expr x[3];
    memcpy(x, operands, (size_t)op->arity * sizeof *x);
    return kwi_accept(&site, x, op->arity) ? kwi_map(site.pool, x, op->arity, apply_to_entry, op)
                                           : site.poison;
}

#define BUILDER(op, ...)                                                                           \
    {                                                                                              \
        return kwi_apply(&kwg_operators[op], (const kw_expr[]){__VA_ARGS__});                      \
    }
#define UNARY(name, op) kw_expr(name)(kw_expr x) BUILDER(op, x)
#define BINARY(name, op) kw_expr(name)(kw_expr a, kw_expr b) BUILDER(op, a, b)
#define TERNARY(name, op, a, b, c)                                                                 \
    kw_expr(name)(kw_expr a, kw_expr b, kw_expr c) BUILDER(op, a, b, c)

UNARY(kw_neg, KWG_NEG)
BINARY(kw_add, KWG_ADD)
BINARY(kw_sub, KWG_SUB)
BINARY(kw_mul, KWG_MUL)
BINARY(kw_div, KWG_DIV)
BINARY(kw_rem, KWG_REM)
BINARY(kw_mod, KWG_MOD)
BINARY(kw_floordiv, KWG_FLOORDIV)
TERNARY(kw_fma, KWG_FMA, a, b, c)
BINARY(kw_lt, KWG_LT)
BINARY(kw_le, KWG_LE)
BINARY(kw_gt, KWG_GT)
BINARY(kw_ge, KWG_GE)
BINARY(kw_eq, KWG_EQ)
BINARY(kw_ne, KWG_NE)
BINARY(kw_and, KWG_AND)
BINARY(kw_or, KWG_OR)
UNARY(kw_not, KWG_NOT)
UNARY(kw_isnan, KWG_ISNAN)
UNARY(kw_isinf, KWG_ISINF)
UNARY(kw_isfinite, KWG_ISFINITE)
TERNARY(kw_select, KWG_SELECT, condition, a, b)
BINARY(kw_bit_and, KWG_BIT_AND)
BINARY(kw_bit_or, KWG_BIT_OR)
BINARY(kw_bit_xor, KWG_BIT_XOR)
BINARY(kw_shl, KWG_SHL)
BINARY(kw_shr, KWG_SHR)
UNARY(kw_bit_not, KWG_BIT_NOT)
UNARY(kw_popcount, KWG_POPCOUNT)
UNARY(kw_clz, KWG_CLZ)
UNARY(kw_abs, KWG_ABS)
UNARY(kw_sign, KWG_SIGN)
BINARY(kw_min, KWG_MIN)
BINARY(kw_max, KWG_MAX)
TERNARY(kw_clamp, KWG_CLAMP, x, low, high)
BINARY(kw_pow, KWG_POW)
UNARY(kw_floor, KWG_FLOOR)
UNARY(kw_ceil, KWG_CEIL)
UNARY(kw_trunc, KWG_TRUNC)
UNARY(kw_round, KWG_ROUND)
UNARY(kw_rint, KWG_RINT)
UNARY(kw_sqrt, KWG_SQRT)
UNARY(kw_rsqrt, KWG_RSQRT)
UNARY(kw_cbrt, KWG_CBRT)
UNARY(kw_exp, KWG_EXP)
UNARY(kw_exp2, KWG_EXP2)
UNARY(kw_expm1, KWG_EXPM1)
UNARY(kw_log, KWG_LOG)
UNARY(kw_log2, KWG_LOG2)
UNARY(kw_log10, KWG_LOG10)
UNARY(kw_log1p, KWG_LOG1P)
UNARY(kw_sin, KWG_SIN)
UNARY(kw_cos, KWG_COS)
UNARY(kw_tan, KWG_TAN)
UNARY(kw_asin, KWG_ASIN)
UNARY(kw_acos, KWG_ACOS)
UNARY(kw_atan, KWG_ATAN)
UNARY(kw_sinh, KWG_SINH)
UNARY(kw_cosh, KWG_COSH)
UNARY(kw_tanh, KWG_TANH)
UNARY(kw_asinh, KWG_ASINH)
UNARY(kw_acosh, KWG_ACOSH)
UNARY(kw_atanh, KWG_ATANH)
UNARY(kw_erf, KWG_ERF)
UNARY(kw_erfc, KWG_ERFC)
UNARY(kw_tgamma, KWG_TGAMMA)
UNARY(kw_lgamma, KWG_LGAMMA)
BINARY(kw_atan2, KWG_ATAN2)
BINARY(kw_hypot, KWG_HYPOT)
BINARY(kw_fmod, KWG_FMOD)
BINARY(kw_fmin, KWG_FMIN)
BINARY(kw_fmax, KWG_FMAX)
BINARY(kw_copysign, KWG_COPYSIGN)
