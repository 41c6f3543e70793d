/* Making single instructions, with the simplifications that cannot change a result. */
#include "lower/lowerer.h"

#include <math.h>

static const kwg_instruction *at(const kwg_lowerer *l, kwg_value value)
{
    return &l->body->code.at[value];
}

kwg_value kwg_unavailable(const kwg_instruction *instruction)
{
    for (int n = 0; n < KWG_OPERANDS; n++)
        if (instruction->operand[n] < 0)
            return instruction->operand[n];
    return instruction->predicate < 0 ? instruction->predicate : 0;
}

bool kwg_is_uniform(const kwg_lowerer *l, kwg_value value)
{
    return value >= 0 && at(l, value)->variation == KWG_UNIFORM;
}

kwg_value kwg_make(kwg_lowerer *l, kwg_instruction instruction)
{
    const kwg_value unavailable = kwg_unavailable(&instruction);
    return unavailable ? unavailable : kwg_body_value(l->body, instruction);
}

kwg_value kwg_make_folded(kwg_lowerer *l, kw_type type, uint64_t bits, bool asked)
{
    return kwg_make(l, (kwg_instruction){
                           .op = KWG_CONSTANT, .type = (uint8_t)type, .aux = asked, .bits = bits});
}

kwg_value kwg_make_constant(kwg_lowerer *l, kw_type type, uint64_t bits)
{
    return kwg_make_folded(l, type, bits, false);
}

static bool is_constant(const kwg_lowerer *l, kwg_value value)
{
    return value > 0 && at(l, value)->op == KWG_CONSTANT;
}

kwg_value kwg_make_op(kwg_lowerer *l, kwg_op op, kw_type type, kwg_value a, kwg_value b)
{
    /* Index arithmetic is folded, so that constants from locals and scalars count as such. */
    if (!kwg_is_float(type) && (op == KWG_ADD || op == KWG_SUB || op == KWG_MUL) &&
        is_constant(l, b)) {
        const uint64_t right = at(l, b)->bits;
        if (right == (op == KWG_MUL))
            return a;
        if (is_constant(l, a)) {
            const uint64_t left = at(l, a)->bits;
            const uint64_t bits = op == KWG_ADD   ? left + right
                                  : op == KWG_SUB ? left - right
                                                  : left * right;
            return kwg_make_folded(l, type, kwg_convert_constant(bits, KW_U64, type),
                                   at(l, a)->aux || at(l, b)->aux);
        }
    }
    if (op == KWG_NEG && is_constant(l, a)) {
        const uint64_t bits = at(l, a)->bits;
        return kwg_make_folded(l, type,
                               kwg_is_float(type) ? kwg_real_bits(-kwg_bits_real(bits))
                                                  : kwg_convert_constant(0 - bits, KW_U64, type),
                               at(l, a)->aux);
    }
    return kwg_make(l,
                    (kwg_instruction){.op = (uint8_t)op, .type = (uint8_t)type, .operand = {a, b}});
}

kwg_value kwg_make_select(kwg_lowerer *l, kwg_value condition, kwg_value a, kwg_value b)
{
    const uint8_t type = a > 0 ? at(l, a)->type : 0;
    return kwg_make(
        l, (kwg_instruction){.op = KWG_SELECT, .type = type, .operand = {condition, a, b}});
}

/* Only values that fit reach the conversion itself, whose result is otherwise undefined. */
static kwg_value saturate(kwg_lowerer *l, kw_type type, kwg_value x)
{
    const kw_type real = at(l, x)->type;
    const double limit = ldexp(1, 8 * kwg_type_size(type) - kwg_is_signed(type));
    const uint64_t high = kwg_real_bits(limit),
                   low = kwg_real_bits(kwg_is_signed(type) ? -limit : 0);
    const kwg_value lowest = kwg_make_constant(l, real, low);
    const kwg_value highest = kwg_make_constant(l, real, high);
    const kwg_value raised =
        kwg_make_select(l, kwg_make_op(l, KWG_LT, KWG_BOOL, x, lowest), lowest, x);
    const kwg_value fits = kwg_make_op(l, KWG_LT, KWG_BOOL, x, highest);
    const kwg_value safe = kwg_make_select(l, fits, raised, kwg_make_constant(l, real, 0));
    const kwg_value whole = kwg_make_op(l, KWG_CONVERT, type, safe, 0);
    const kwg_value above = kwg_make_op(l, KWG_GE, KWG_BOOL, x, highest);
    return kwg_make_select(
        l, above, kwg_make_constant(l, type, kwg_convert_constant(high, KW_F64, type)), whole);
}

kwg_value kwg_make_convert(kwg_lowerer *l, kw_type type, kwg_value value)
{
    if (value < 0 || at(l, value)->type == type)
        return value;
    const kw_type from = at(l, value)->type;
    if (is_constant(l, value))
        return kwg_make_folded(l, type, kwg_convert_constant(at(l, value)->bits, from, type),
                               at(l, value)->aux);
    if (kwg_is_float(from) && !kwg_is_float(type) && type != KW_F16)
        return saturate(l, type, value);
    return kwg_make_op(l, KWG_CONVERT, type, value, 0);
}

kwg_value kwg_make_truth(kwg_lowerer *l, kwg_value value)
{
    if (value < 0)
        return value;
    const kwg_instruction *in = at(l, value);
    const kw_type type = in->type;
    if (in->op == KWG_CONVERT && at(l, in->operand[0])->type == KWG_BOOL)
        return in->operand[0];
    if (in->op == KWG_CONSTANT && !kwg_is_float(type))
        return kwg_make_folded(l, KWG_BOOL, in->bits != 0, in->aux);
    return kwg_make_op(l, KWG_NE, KWG_BOOL, value, kwg_make_constant(l, type, 0));
}

static bool is_true(const kwg_lowerer *l, kwg_value predicate)
{
    return !predicate || (is_constant(l, predicate) && at(l, predicate)->bits);
}

kwg_value kwg_make_and(kwg_lowerer *l, kwg_value a, kwg_value b)
{
    if (is_true(l, b) || a == b)
        return a;
    return is_true(l, a) ? b : kwg_make_op(l, KWG_AND, KWG_BOOL, a, b);
}

kwg_value kwg_make_not(kwg_lowerer *l, kwg_value condition)
{
    return kwg_make_op(l, KWG_NOT, KWG_BOOL, condition, 0);
}

kwg_value kwg_make_effect(kwg_lowerer *l, kwg_instruction instruction)
{
    instruction.predicate = kwg_make_and(l, l->predicate, instruction.predicate);
    instruction.statement = l->statement;
    const kwg_value unavailable = kwg_unavailable(&instruction);
    if (unavailable == KWG_PER_POINT)
        kwg_refuse_kernel(
            l->arena->escape, KW_ERROR_EXPRESSION, l->kernel, l->statement,
            "a scalar is assigned once, after the points, but this value or a condition "
            "around it differs from point to point; use sum, product, minimum or maximum");
    if (unavailable)
        kwg_refuse_kernel(
            l->arena->escape, KW_ERROR_HAZARD, l->kernel, l->statement,
            "each point needs a reduction, or a scalar that this kernel assigns, and those "
            "are known only after the points; that takes two kernels, or in a step formula a "
            "statement before the block, as in let m = mean(u). To reduce along axes, name those "
            "that stay, as in m[j] = sum(u)");
    return kwg_body_append(l->body, instruction);
}
