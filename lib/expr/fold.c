#include "expr/fold.h"

#include <math.h>

/* An integer of any type. After an overflow it is still right modulo 2^64. */
typedef struct whole {
    uint64_t magnitude;
    bool negative, overflowed;
} whole;

static whole signed_as(bool negative, uint64_t magnitude, bool overflowed)
{
    return (whole){magnitude, negative && magnitude, overflowed};
}

static whole from_bits(bool negative, uint64_t bits)
{
    return signed_as(negative, negative ? 0 - bits : bits, negative && !bits);
}

static uint64_t bits_of(whole a)
{
    return a.negative ? 0 - a.magnitude : a.magnitude;
}

static whole whole_of(kw_expr literal)
{
    return from_bits(kwg_is_signed(kwi_expr_type(literal)) && literal.bits > INT64_MAX,
                     literal.bits);
}

bool kwi_fits(kw_expr literal, kw_type type)
{
    const uint64_t bits = kwg_convert_constant(literal.bits, KW_U64, type);
    return bits == literal.bits &&
           whole_of(kwi_literal(type, bits)).negative == whole_of(literal).negative;
}

static whole negate(whole a)
{
    return signed_as(!a.negative, a.magnitude, a.overflowed);
}

static whole add(whole a, whole b)
{
    const bool overflowed = a.overflowed || b.overflowed;
    if (a.negative == b.negative)
        return signed_as(a.negative, a.magnitude + b.magnitude,
                         overflowed || a.magnitude > UINT64_MAX - b.magnitude);
    return a.magnitude >= b.magnitude
               ? signed_as(a.negative, a.magnitude - b.magnitude, overflowed)
               : signed_as(b.negative, b.magnitude - a.magnitude, overflowed);
}

static whole multiply(whole a, whole b)
{
    uint64_t product;
    const bool overflowed = __builtin_mul_overflow(a.magnitude, b.magnitude, &product);
    return signed_as(a.negative != b.negative, product, overflowed || a.overflowed || b.overflowed);
}

static whole quotient(whole a, whole b, bool round_down)
{
    const bool negative = a.negative != b.negative;
    const bool away = round_down && negative && a.magnitude % b.magnitude;
    return signed_as(negative, a.magnitude / b.magnitude + away, false);
}

static whole left_over(whole a, whole b, bool round_down)
{
    const whole rest = signed_as(a.negative, a.magnitude % b.magnitude, false);
    return round_down && rest.magnitude && rest.negative != b.negative ? add(rest, b) : rest;
}

static whole shift(kwg_op op, whole a, uint64_t count)
{
    if (count >= 64)
        return op == KWG_SHL ? signed_as(false, 0, a.magnitude != 0)
                             : signed_as(a.negative, a.negative, false);
    const whole factor = {.magnitude = UINT64_C(1) << count};
    return op == KWG_SHL ? multiply(a, factor) : quotient(a, factor, true);
}

static int compare(whole a, whole b)
{
    const whole difference = add(a, negate(b));
    if (a.negative != b.negative)
        return a.negative ? -1 : 1;
    return difference.negative ? -1 : difference.magnitude != 0;
}

static whole on_bits(kwg_op op, kw_type type, whole a, whole b)
{
    const int spare = 64 - 8 * kwg_type_size(type);
    const uint64_t leading = bits_of(a) << spare;
    switch (op) {
    case KWG_BIT_AND:
        return from_bits(a.negative && b.negative, bits_of(a) & bits_of(b));
    case KWG_BIT_OR:
        return from_bits(a.negative || b.negative, bits_of(a) | bits_of(b));
    case KWG_BIT_XOR:
        return from_bits(a.negative != b.negative, bits_of(a) ^ bits_of(b));
    case KWG_BIT_NOT:
        return from_bits(!a.negative, ~bits_of(a));
    case KWG_POPCOUNT:
        return from_bits(false, (uint64_t)__builtin_popcountll(leading));
    case KWG_CLZ:
        return from_bits(false, (uint64_t)(leading ? __builtin_clzll(leading) : 64 - spare));
    default:
        return shift(op, a, b.magnitude);
    }
}

static whole on_integers(kwg_op op, kw_type type, const whole x[3])
{
    const whole undefined = {.overflowed = true};
    switch (op) {
    case KWG_NEG:
        return negate(x[0]);
    case KWG_ADD:
        return add(x[0], x[1]);
    case KWG_SUB:
        return add(x[0], negate(x[1]));
    case KWG_MUL:
        return multiply(x[0], x[1]);
    case KWG_FMA:
        return add(multiply(x[0], x[1]), x[2]);
    case KWG_DIV:
    case KWG_FLOORDIV:
        return x[1].magnitude ? quotient(x[0], x[1], op == KWG_FLOORDIV) : undefined;
    case KWG_REM:
    case KWG_MOD:
        return x[1].magnitude ? left_over(x[0], x[1], op == KWG_MOD) : undefined;
    case KWG_ABS:
        return signed_as(false, x[0].magnitude, false);
    case KWG_SIGN:
        return signed_as(x[0].negative, x[0].magnitude != 0, false);
    case KWG_MIN:
    case KWG_MAX:
        return (compare(x[0], x[1]) < 0) == (op == KWG_MIN) ? x[0] : x[1];
    default:
        return on_bits(op, type, x[0], x[1]);
    }
}

static double rounded(kw_type type, double value)
{
    return type == KW_F32 ? (double)(float)value : value;
}

static double floored_rest(double a, double b)
{
    const double rest = fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

/* A double has more than twice a float's digits, so only fma would suffer from rounding twice. */
static double on_reals(kwg_op op, kw_type type, const double x[3])
{
    switch (op) {
    case KWG_NEG:
        return -x[0];
    case KWG_ADD:
        return x[0] + x[1];
    case KWG_SUB:
        return x[0] - x[1];
    case KWG_MUL:
        return x[0] * x[1];
    case KWG_DIV:
        return x[0] / x[1];
    case KWG_MOD:
        return floored_rest(x[0], x[1]);
    case KWG_FLOORDIV:
        return floor(rounded(type, x[0] / x[1]));
    case KWG_FMA:
        return type == KW_F32 ? (double)fmaf((float)x[0], (float)x[1], (float)x[2])
                              : fma(x[0], x[1], x[2]);
    case KWG_SIGN:
        return isnan(x[0]) ? x[0] : (x[0] > 0) - (x[0] < 0);
    case KWG_MIN:
        return isnan(x[0]) || x[0] < x[1] ? x[0] : x[1];
    case KWG_MAX:
        return isnan(x[0]) || x[0] > x[1] ? x[0] : x[1];
    default:
        return kwg_operators[op].unary ? kwg_operators[op].unary(x[0])
                                       : kwg_operators[op].binary(x[0], x[1]);
    }
}

static kw_expr decide(kwg_op op, double a, double b)
{
    const bool holds[] = {[KWG_LT] = (a < b),  [KWG_LE] = a <= b, [KWG_GT] = (a > b),
                          [KWG_GE] = (a >= b), [KWG_EQ] = a == b, [KWG_NE] = a != b};
    return kwi_literal(KW_I32, holds[op]);
}

static kw_expr fold_reals(kwg_op op, unsigned type, const kw_expr *literals)
{
    const kw_type working = (kw_type)(type & ~(unsigned)KWI_BARE);
    double x[3] = {0};
    for (int n = 0; n < kwg_operators[op].arity; n++)
        kwi_literal_value(literals[n], &x[n]);
    if (kwg_operators[op].rule == KWG_RULE_COMPARISON)
        return decide(op, x[0], x[1]);
    return kwi_literal(type, kwg_real_bits(rounded(working, on_reals(op, working, x))));
}

kw_expr kwi_fold(kwg_op op, unsigned type, const kw_expr *literals)
{
    const kw_type working = (kw_type)(type & ~(unsigned)KWI_BARE);
    if (kwg_is_float(working))
        return fold_reals(op, type, literals);
    whole x[3] = {{0}};
    for (int n = 0; n < kwg_operators[op].arity; n++)
        x[n] = whole_of(literals[n]);
    if (kwg_operators[op].rule == KWG_RULE_COMPARISON)
        return decide(op, compare(x[0], x[1]), 0);
    if (kwg_operators[op].rule == KWG_RULE_SHIFT && x[1].negative)
        return KWI_POISON(KW_ERROR_EXPRESSION, "a literal cannot be shifted by a negative count");
    const whole result = on_integers(op, working, x);
    if (!(type & KWI_BARE))
        return kwi_literal(type, kwg_convert_constant(bits_of(result), KW_U64, working));
    if (result.overflowed || (result.negative && bits_of(result) <= INT64_MAX))
        return KWI_POISON(KW_ERROR_EXPRESSION,
                          "integer literals combine exactly, and this result is out of the range "
                          "of 64 bits; write one of them as a real number, as in 10.0");
    return result.negative ? kw_int((int64_t)bits_of(result)) : kw_uint(result.magnitude);
}
