/* The operations of expressions and of lowered bodies, and the one table that describes the
 * operators to the parser, the type rules and the emitter. */
#ifndef KWG_OPERATORS_H
#define KWG_OPERATORS_H

#include "ir/type.h"

typedef enum kwg_op {
    KWG_NOTHING,

    /* The operators that users name. */
    KWG_NEG,
    KWG_ADD,
    KWG_SUB,
    KWG_MUL,
    KWG_DIV,
    KWG_REM,
    KWG_MOD,
    KWG_FLOORDIV,
    KWG_FMA,
    KWG_ABS,
    KWG_SIGN,
    KWG_MIN,
    KWG_MAX,
    KWG_LT,
    KWG_LE,
    KWG_GT,
    KWG_GE,
    KWG_EQ,
    KWG_NE,
    KWG_AND,
    KWG_OR,
    KWG_NOT,
    KWG_SELECT,
    KWG_BIT_AND,
    KWG_BIT_OR,
    KWG_BIT_XOR,
    KWG_BIT_NOT,
    KWG_POPCOUNT,
    KWG_CLZ,
    KWG_SHL,
    KWG_SHR,
    KWG_FLOOR,
    KWG_CEIL,
    KWG_TRUNC,
    KWG_ROUND,
    KWG_RINT,
    KWG_SQRT,
    KWG_FMIN,
    KWG_FMAX,
    KWG_COPYSIGN,
    KWG_CBRT,
    KWG_EXP,
    KWG_EXP2,
    KWG_EXPM1,
    KWG_LOG,
    KWG_LOG2,
    KWG_LOG10,
    KWG_LOG1P,
    KWG_SIN,
    KWG_COS,
    KWG_TAN,
    KWG_ASIN,
    KWG_ACOS,
    KWG_ATAN,
    KWG_SINH,
    KWG_COSH,
    KWG_TANH,
    KWG_ASINH,
    KWG_ACOSH,
    KWG_ATANH,
    KWG_ERF,
    KWG_ERFC,
    KWG_TGAMMA,
    KWG_LGAMMA,
    KWG_ATAN2,
    KWG_HYPOT,
    KWG_FMOD,
    KWG_POW,
    KWG_ISNAN,
    KWG_ISINF,
    KWG_ISFINITE,
    KWG_RSQRT,
    KWG_CLAMP,
    KWG_NAMED_END,

    /* A sum of two floats in one u64, for devices without doubles. */
    KWG_PAIR_MAKE = KWG_NAMED_END,
    KWG_PAIR_ADD,
    KWG_PAIR_ROUND,
    KWG_OPERATOR_END,

    /* In both forms. "Symbol" is a node's bits, and an instruction's object. */
    KWG_CONSTANT =
        KWG_OPERATOR_END, /* an instruction's aux: 1 if kw_scalar_constant asked for it */
    KWG_CONVERT,
    KWG_REINTERPRET,
    KWG_COORDINATE, /* aux: the axis, here and in the next five */
    KWG_EXTENT,     /* of the symbol */
    KWG_GROUP_ID,
    KWG_GROUP_COUNT,
    KWG_GROUP_SIZE,
    KWG_LOCAL_ID,
    KWG_SYMBOL, /* a scalar's or variable's value, or a local array before its subscripts */
    KWG_LOAD,   /* from the symbol, at i, j, k and component */
    KWG_LIST,   /* an entry, and the rest or 0 */
    KWG_CALL,   /* of the symbol, with a list */
    KWG_TOTAL,  /* bits: which reduction */

    /* In expressions only. */
    KWG_TUPLE,      /* a list; bits: its columns */
    KWG_ASSIGNMENT, /* a list of targets and one of values */
    KWG_REDUCTION,  /* aux: the operator that combines; bits: the statement's `yield` */
    KWG_FENCE,      /* its operand, rounded: no fused multiply-add spans it */

    /* In lowered bodies only. */
    KWG_READ, /* object: a variable, here and in the next */
    KWG_WRITE,
    KWG_STORE,      /* a load's operands, then the value */
    KWG_ATOMIC,     /* likewise; aux: the kw_atomic_op */
    KWG_ZERO,       /* clears a private array */
    KWG_ACCUMULATE, /* bits: which reduction */
    KWG_PUBLISH,    /* a scalar's new value */
    KWG_REPORT,     /* where its predicate holds: a fault code, and a subscript or none */
    KWG_PRINT,
    KWG_BARRIER,
    KWG_IF, /* a region that runs if the operand holds in any lane */
    KWG_LOOP,
    KWG_EXIT, /* leaves the loop unless the operand holds in some lane */
    KWG_END
} kwg_op;

typedef enum kwg_rule {
    KWG_RULE_ARITHMETIC, /* operands and result have the common type */
    KWG_RULE_INTEGER,    /* the same, and it must be an integer */
    KWG_RULE_REAL,       /* the same, and integers become doubles */
    KWG_RULE_SHIFT,      /* the left side's promoted type */
    KWG_RULE_COMPARISON,
    KWG_RULE_LOGIC,
    KWG_RULE_SELECT,
    KWG_RULE_COMPOSITE /* the builder writes it with other operators */
} kwg_rule;

typedef struct kwg_operator {
    const char *name;
    int arity;
    kwg_rule rule;
    /* OpenCL C for float and for integer operands $a, $b and $c of type $T. "@" calls the library
     * function of the operator's name. */
    const char *real, *integer;
    const char *symbol; /* in formulas, if it is a binary operator there */
    int precedence;
    bool wraps;              /* can overflow, so signed operands go through unsigned ones */
    int extra_cost;          /* in additions */
    double (*unary)(double); /* for literals */
    double (*binary)(double, double);
} kwg_operator;

extern const kwg_operator kwg_operators[KWG_OPERATOR_END];

/* A rough price, in additions. */
int kwg_op_cost(kwg_op op);

#endif
