/* Powers with a literal exponent, as multiplications and roots. */
#include "expr/fold.h"

#include <math.h>

/* Up to here the roundings stay within the 16 ulp that OpenCL allows pow. */
enum { LARGEST_EXPONENT = 8 };

static kw_expr binary(kwg_op op, kw_expr a, kw_expr b)
{
    return kwi_operate(op, (const kw_expr[]){a, b});
}

static bool is_integer_power(const kw_expr x[2])
{
    return !kwg_is_float(kwi_expr_type(x[0])) && !kwg_is_float(kwi_expr_type(x[1])) &&
           kwi_fits(x[1], KW_U64);
}

bool kwi_power_expands(const kw_expr operands[2])
{
    double exponent;
    if (!kwi_literal_value(operands[1], &exponent))
        return false;
    return is_integer_power(operands) ||
           (!kwi_is_literal(operands[0]) && fabs(exponent) <= LARGEST_EXPONENT &&
            2 * exponent == floor(2 * exponent));
}

/* x^0 is 1 for every x, but still reads it, for the domain and the bounds checks. */
static kw_expr whole_power(kw_expr x, uint64_t exponent)
{
    if (!exponent) {
        const kw_expr one = kwi_is_untyped(x) ? kw_int(1) : kwi_cast(kwi_expr_type(x), kw_int(1));
        return kwi_operate(KWG_SELECT, (const kw_expr[]){x, one, one});
    }
    kw_expr result = x;
    for (int bit = 62 - __builtin_clzll(exponent); bit >= 0; bit--) {
        result = binary(KWG_MUL, result, result);
        if (exponent >> bit & 1)
            result = binary(KWG_MUL, result, x);
    }
    return result;
}

/* Unlike sqrt, pow gives +0 for -0, and infinity for minus infinity. */
static kw_expr half_power(kw_expr x)
{
    const kw_expr lowest = binary(KWG_EQ, x, kw_real(-(double)INFINITY));
    const kw_expr base =
        kwi_operate(KWG_SELECT, (const kw_expr[]){lowest, kw_real((double)INFINITY), x});
    const kw_expr root = kwi_operate(KWG_SQRT, &base);
    return kwi_operate(KWG_ABS, &root);
}

/* The reciprocal comes first, so that no product overflows on the way to a tiny result. */
static kw_expr real_power(kw_expr x, double exponent)
{
    const uint64_t whole = (uint64_t)fabs(exponent);
    const bool has_half = exponent != floor(exponent);
    if (has_half && !whole)
        return exponent < 0 ? binary(KWG_DIV, kw_int(1), half_power(x)) : half_power(x);
    const kw_expr base = has_half ? kwi_operate(KWG_ABS, &x) : x;
    const kw_expr power =
        whole_power(exponent < 0 ? binary(KWG_DIV, kw_int(1), base) : base, whole);
    return has_half ? binary(exponent < 0 ? KWG_DIV : KWG_MUL, power, half_power(x)) : power;
}

kw_expr kwi_expand_power(const kw_expr operands[2])
{
    const unsigned common = kwi_common_type(operands, 2);
    const kw_type type = (kw_type)(common & ~(unsigned)KWI_BARE);
    if (is_integer_power(operands))
        return whole_power(common & KWI_BARE ? operands[0] : kwi_meet(type, operands[0]),
                           operands[1].bits);
    double exponent = 0;
    kwi_literal_value(operands[1], &exponent);
    const kw_expr power =
        real_power(kwi_meet(kwg_is_float(type) ? type : KW_F64, operands[0]), exponent);
    const kwg_node node = kwi_node_of(power);
    if (node.op != KWG_MUL)
        return power;
    return kwi_make(kwi_pool_of(power), (kwg_node){.op = KWG_FENCE, .type = node.type}, &power, 1);
}
