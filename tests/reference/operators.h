/* The operators: their types, their values, and the builders that should give the same. */
#ifndef REF_OPERATORS_H
#define REF_OPERATORS_H

#include "value.h"

/* clang-format off */
typedef enum ref_op {
    OP_NEG, OP_ADD, OP_SUB, OP_MUL, OP_DIV, OP_REM, OP_FMA, OP_ABS, OP_SIGN, OP_MIN, OP_MAX,
    OP_CLAMP, OP_POW, OP_SELECT,
    OP_MOD, OP_FLOORDIV, OP_BIT_AND, OP_BIT_OR, OP_BIT_XOR, OP_BIT_NOT, OP_POPCOUNT, OP_CLZ,
    OP_SHL, OP_SHR,
    OP_LT, OP_LE, OP_GT, OP_GE, OP_EQ, OP_NE, OP_AND, OP_OR, OP_NOT,
    OP_ISNAN, OP_ISINF, OP_ISFINITE,
    OP_FLOOR, OP_CEIL, OP_TRUNC, OP_ROUND, OP_RINT, OP_SQRT, OP_FMOD, OP_FMIN, OP_FMAX, OP_COPYSIGN,
    /* These may be off by a few ulps, so they have no value here: only widths are compared. */
    OP_EXP, OP_LOG, OP_SIN, OP_COS, OP_TAN, OP_TANH, OP_ERF, OP_CBRT, OP_RSQRT, OP_ATAN2, OP_HYPOT,
    OP_REAL_POW,
    OP_COUNT
} ref_op;
/* clang-format on */

typedef enum ref_family {
    ARITHMETIC, /* in the operands' common type */
    INTEGRAL,   /* the same, for integers only */
    BIT_SHIFT,  /* in the type of the left side */
    COMPARISON, /* compares in the common type */
    LOGIC,
    FLOAT_TEST,
    FLOATING, /* integers become doubles */
    INEXACT
} ref_family;

typedef struct ref_operator {
    const char *name; /* a function's, or a symbol */
    ref_family family;
    int arity;
    union {
        kw_expr (*unary)(kw_expr);
        kw_expr (*binary)(kw_expr, kw_expr);
        kw_expr (*ternary)(kw_expr, kw_expr, kw_expr);
    };
} ref_operator;

extern const ref_operator REF_OPERATORS[OP_COUNT];

static inline bool ref_divides(ref_op op)
{
    return op == OP_DIV || op == OP_REM || op == OP_MOD || op == OP_FLOORDIV;
}

ref_type ref_result_type(ref_op op, const ref_type *operands);

/* For all but the inexact operators, and the three that skip an operand: select, and, or. */
ref_value ref_apply(ref_op op, const ref_value *operands);
ref_value ref_apply2(ref_op op, ref_value a, ref_value b);

#endif
