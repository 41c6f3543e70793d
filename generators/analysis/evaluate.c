#include "analysis/evaluate.h"

static bool is_less(kw_type type, uint64_t a, uint64_t b)
{
    return type == KW_U64 ? a < b : (int64_t)a < (int64_t)b;
}

static uint64_t quotient(kw_type type, uint64_t a, uint64_t b, bool rounds_down)
{
    if (type == KW_U64)
        return a / b;
    const int64_t left = (int64_t)a, right = (int64_t)b;
    if (right == -1)
        return 0 - a;
    return (uint64_t)(left / right - (rounds_down && left % right && (left < 0) != (right < 0)));
}

/* False for an operator that it does not know. */
static bool apply(kwg_op op, kw_type type, uint64_t a, uint64_t b, uint64_t *result)
{
    const int count = (int)(b & (kwg_type_size(type) == 8 ? 63 : 31));
    const bool negative = is_less(type, a, 0);
    /* clang-format off */
    switch (op) {
    case KWG_CONVERT: *result = a; break;
    case KWG_NEG: *result = 0 - a; break;
    case KWG_ABS: *result = negative ? 0 - a : a; break;
    case KWG_ADD: *result = a + b; break;
    case KWG_SUB: *result = a - b; break;
    case KWG_MUL: *result = a * b; break;
    case KWG_DIV: case KWG_FLOORDIV: *result = b ? quotient(type, a, b, op != KWG_DIV) : 0; break;
    case KWG_REM: case KWG_MOD: *result = b ? a - b * quotient(type, a, b, op != KWG_REM) : 0; break;
    case KWG_MIN: case KWG_MAX: *result = is_less(type, a, b) == (op == KWG_MIN) ? a : b; break;
    case KWG_LT: case KWG_GE: *result = is_less(type, a, b) == (op == KWG_LT); break;
    case KWG_GT: case KWG_LE: *result = is_less(type, b, a) == (op == KWG_GT); break;
    case KWG_EQ: case KWG_NE: *result = (a == b) == (op == KWG_EQ); break;
    case KWG_NOT: *result = !a; break;
    case KWG_AND: case KWG_BIT_AND: *result = a & b; break;
    case KWG_OR: case KWG_BIT_OR: *result = a | b; break;
    case KWG_BIT_XOR: *result = a ^ b; break;
    case KWG_BIT_NOT: *result = ~a; break;
    case KWG_SHL: *result = a << count; break;
    case KWG_SHR: *result = negative ? ~(~a >> count) : a >> count; break;
    default: return false;
    }
    /* clang-format on */
    return true;
}

kwg_known kwg_evaluate(kwg_op op, kw_type type, kw_type operand_type, const kwg_known x[3])
{
    kwg_known result = {0, KWG_KNOWN};
    if (op == KWG_SELECT && x[0].certainty == KWG_KNOWN)
        return x[x[0].bits ? 1 : 2];
    for (int n = 0; n < 3; n++) {
        const bool decides = x[n].certainty == KWG_KNOWN && x[n].bits == (op == KWG_OR);
        if ((op == KWG_AND || op == KWG_OR) && n < 2 && decides)
            return x[n];
        if (x[n].certainty > result.certainty)
            result.certainty = x[n].certainty;
    }
    if (result.certainty != KWG_KNOWN)
        return result;
    if (kwg_is_float(type) || kwg_is_float(operand_type) ||
        !apply(op, operand_type, x[0].bits, x[1].bits, &result.bits))
        return (kwg_known){0, KWG_SETTING};
    if (type != KWG_BOOL)
        result.bits = kwg_convert_constant(result.bits, KW_U64, type);
    return result;
}
