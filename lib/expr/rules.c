/* The type rules of the operator table, applied to single values. */
#include "expr/fold.h"
#include "expr/origin.h"

#include <math.h>

/* A choice among this many bare literals, or fewer, combines with literals as they do. */
enum { SMALL_CHOICE = 16 };

static bool is_real(unsigned type)
{
    return kwg_is_float((kw_type)(type & ~(unsigned)KWI_BARE));
}

static kwi_pool *pool_among(const kw_expr *x, int count)
{
    kwi_pool *pool = NULL;
    for (int n = 0; n < count && !pool; n++)
        pool = kwi_pool_of(x[n]);
    return pool;
}

static kw_expr first_poison(const kw_expr *x, int count, kw_expr otherwise)
{
    for (int n = 0; n < count; n++)
        if (kwi_is_poison(x[n]))
            return x[n];
    return otherwise;
}

/* Converts the operands to `type`, and folds them or makes the node. */
static kw_expr work_in(unsigned type, kwg_op op, const kw_expr *operands)
{
    const int arity = kwg_operators[op].arity;
    kwi_pool *pool = pool_among(operands, arity);
    if (!pool && type & KWI_BARE)
        return kwi_fold(op, type, operands);
    type &= ~(unsigned)KWI_BARE;
    kw_expr x[3] = {{0}};
    for (int n = 0; n < arity; n++) {
        x[n] = kwi_meet((kw_type)type, operands[n]);
        if (kwi_is_poison(x[n]))
            return x[n];
    }
    if (!pool)
        return kwi_fold(op, type, x);
    const bool compares = kwg_operators[op].rule == KWG_RULE_COMPARISON;
    return kwi_make(
        pool, (kwg_node){.op = (uint8_t)op, .type = (uint8_t)(compares ? KW_I32 : type)}, x, arity);
}

static kw_expr needs_integers(kwg_op op, const kw_expr *x)
{
    const kwg_operator *entry = &kwg_operators[op];
    for (int n = 0; n < entry->arity; n++)
        if (kwg_is_float(kwi_expr_type(x[n])) && kwi_origin_of(x[n]) != KWI_UNMARKED)
            return kwi_ambiguous_quotient();
    return KWI_POISON(
        KW_ERROR_EXPRESSION,
        "%s takes integers, not floats; convert with (int), or use as_int for the bits",
        op == KWG_BIT_NOT ? "~"
        : entry->symbol   ? entry->symbol
                          : entry->name);
}

static kw_expr apply_shift(kwg_op op, const kw_expr *x)
{
    const unsigned common = kwi_common_type(x, 2);
    if (is_real(common))
        return needs_integers(op, x);
    if (common & KWI_BARE && !pool_among(x, 2))
        return kwi_fold(op, common, x);
    const bool meets = kwi_is_untyped(x[0]) && kwi_is_literal(x[0]) && !(common & KWI_BARE) &&
                       kwi_fits(x[0], (kw_type)common);
    const kw_type type = meets ? (kw_type)common : kwg_promote(kwi_expr_type(x[0]));
    kw_expr count = kwi_cast(type, x[1]);
    if (kwi_is_literal(count))
        count.bits %= 8 * (uint64_t)kwg_type_size(type);
    return work_in(type, op, (const kw_expr[]){x[0], count});
}

static kw_expr apply_logic(kwg_op op, const kw_expr *operands)
{
    const int arity = kwg_operators[op].arity;
    const kw_expr x[2] = {kwi_truth(operands[0]), kwi_truth(operands[arity - 1])};
    kwi_pool *pool = pool_among(operands, arity);
    if (pool)
        return kwi_make(pool, (kwg_node){.op = (uint8_t)op, .type = KW_I32}, x, arity);
    const bool holds = op == KWG_NOT   ? !x[0].bits
                       : op == KWG_AND ? x[0].bits && x[1].bits
                                       : x[0].bits || x[1].bits;
    return kwi_marked_literal(KW_I32, holds, KWI_TRUTH);
}

static int constants_in(kw_expr bare)
{
    return kwi_is_literal(bare) ? 1 : kwi_node_of(bare).aux;
}

static kw_expr apply_select(const kw_expr *operands)
{
    const unsigned type = kwi_common_type(operands + 1, 2);
    const kwi_origin origin = kwi_result_origin(KWG_SELECT, operands);
    kwg_node node = {.op = KWG_SELECT, .type = (uint8_t)type, .bits = origin};
    kw_expr x[3] = {kwi_truth(operands[0]), operands[1], operands[2]};
    double value;
    for (int n = 1; n < 3; n++)
        if (!(type & KWI_BARE))
            x[n] = kwi_meet((kw_type)type, x[n]);
        else if (is_real(type) && !kwg_is_float(kwi_expr_type(x[n])) &&
                 kwi_literal_value(x[n], &value))
            x[n] = kwi_marked(kw_real(value), origin ? KWI_EXACT_QUOTIENT : KWI_UNMARKED);
    if (type & KWI_BARE)
        node.aux = (uint8_t)kwg_min(constants_in(x[1]) + constants_in(x[2]), SMALL_CHOICE + 1);
    kwi_pool *pool = pool_among(operands, 3);
    return pool ? kwi_make(pool, node, x, 3) : first_poison(x, 3, x[0].bits ? x[1] : x[2]);
}

static kw_expr apply_clamp(const kw_expr *x)
{
    const unsigned type = kwi_common_type(x, 3);
    const kw_expr value = type & KWI_BARE ? x[0] : kwi_meet((kw_type)type, x[0]);
    const kw_expr raised = kwi_operate(KWG_MAX, (const kw_expr[]){value, x[1]});
    return kwi_operate(KWG_MIN, (const kw_expr[]){raised, x[2]});
}

/* An integer is tested as it is, which needs no doubles. */
static kw_expr apply_composite(kwg_op op, const kw_expr *x)
{
    if (op == KWG_CLAMP)
        return apply_clamp(x);
    if (op == KWG_RSQRT)
        return kwi_operate(KWG_DIV, (const kw_expr[]){kw_int(1), kwi_operate(KWG_SQRT, x)});
    if (op == KWG_ISNAN || !kwg_is_float(kwi_expr_type(*x)))
        return kwi_operate(op == KWG_ISFINITE ? KWG_EQ : KWG_NE, (const kw_expr[]){*x, *x});
    return kwi_operate(op == KWG_ISINF ? KWG_EQ : KWG_LT,
                       (const kw_expr[]){kwi_operate(KWG_ABS, x), kw_real((double)INFINITY)});
}

/* The one operand that is a small choice, if the others are bare literals; else -1. */
static int lone_choice(const kw_expr *x, int count)
{
    int found = -1;
    for (int n = 0; n < count; n++) {
        if (!kwi_is_untyped(x[n]) || constants_in(x[n]) > SMALL_CHOICE ||
            (!kwi_is_literal(x[n]) && found >= 0))
            return -1;
        if (!kwi_is_literal(x[n]))
            found = n;
    }
    return found;
}

/* 2*(c ? 0.1 : 0.2) is c ? 0.2 : 0.4, which can still become a float. */
static kw_expr apply_to_branches(kwg_op op, const kw_expr *operands, int choice)
{
    const kwi_pool *pool = kwi_pool_of(operands[choice]);
    const kwg_node node = kwi_node_of(operands[choice]);
    kw_expr x[3] = {{0}}, parts[3] = {kwi_expr_of(pool, node.operand[0])};
    for (int branch = 1; branch < 3; branch++) {
        for (int n = 0; n < kwg_operators[op].arity; n++)
            x[n] = n == choice ? kwi_expr_of(pool, node.operand[branch]) : operands[n];
        parts[branch] = kwi_operate(op, x);
    }
    return kwi_operate(KWG_SELECT, parts);
}

static bool divides(kwg_op op)
{
    return op == KWG_DIV || op == KWG_REM || op == KWG_MOD || op == KWG_FLOORDIV;
}

static kw_expr apply_arithmetic(kwg_op op, const kw_expr *x)
{
    const kwg_rule rule = kwg_operators[op].rule;
    unsigned type = kwi_common_type(x, kwg_operators[op].arity);
    if (rule == KWG_RULE_INTEGER && is_real(type))
        return needs_integers(op, x);
    if (!is_real(type) && (rule == KWG_RULE_REAL || (op == KWG_DIV && type & KWI_BARE)))
        type = (type & KWI_BARE) | KW_F64;
    double divisor;
    if (!is_real(type) && divides(op) && kwi_literal_value(x[1], &divisor) && divisor == 0)
        return KWI_POISON(KW_ERROR_EXPRESSION, "an integer is divided by zero");
    const kwi_origin origin = kwi_result_origin(op, x);
    if (kwi_differs_from_c(origin) && (rule == KWG_RULE_COMPARISON || op == KWG_REM))
        return kwi_ambiguous_quotient();
    const kw_expr result = work_in(type, op, x);
    const bool is_decided = rule == KWG_RULE_COMPARISON && kwi_is_literal(result);
    return kwi_marked(result, is_decided ? KWI_TRUTH : origin);
}

kw_expr kwi_operate(kwg_op op, const kw_expr *operands)
{
    const kwg_operator *entry = &kwg_operators[op];
    for (int n = 0; n < entry->arity; n++)
        if (kwi_is_poison(operands[n]))
            return operands[n];
    if (entry->rule == KWG_RULE_SELECT)
        return apply_select(operands);
    const int choice = lone_choice(operands, entry->arity);
    if (choice >= 0)
        return apply_to_branches(op, operands, choice);
    switch (entry->rule) {
    case KWG_RULE_SHIFT:
        return apply_shift(op, operands);
    case KWG_RULE_LOGIC:
        return apply_logic(op, operands);
    case KWG_RULE_COMPOSITE:
        return apply_composite(op, operands);
    default:
        return op == KWG_POW && kwi_power_expands(operands) ? kwi_expand_power(operands)
                                                            : apply_arithmetic(op, operands);
    }
}
