/* Red-black sweeps. Where all that a body does is under a condition such as (i + j & 1) == c, only
 * every second point of a row can be active. Its lanes are then those points alone, the condition
 * is the same in all of them, and nothing is masked. The condition is still tested, so the body
 * stays right for a single point of either colour. */
#include "lower/lowerer.h"

/* Whether it cannot hold at two neighbours of a row, and depends on i through its parity alone. */
static bool alternates(const kwg_body *body, const kwg_instruction *test)
{
    const kwg_instruction *code = body->code.at;
    if (test->op != KWG_EQ && test->op != KWG_NE)
        return false;
    const int side = code[test->operand[0]].level < KWG_AT_POINT;
    const kwg_instruction *parity = &code[test->operand[side]];
    const kwg_instruction *colour = &code[test->operand[!side]];
    const kwg_instruction *sum = &code[parity->operand[0]], *mask = &code[parity->operand[1]];
    if (test->op == KWG_NE && (colour->op != KWG_CONSTANT || colour->bits > 1))
        return false;
    return colour->level < KWG_AT_POINT && parity->op == KWG_BIT_AND && mask->op == KWG_CONSTANT &&
           mask->bits == 1 && sum->variation == KWG_LINEAR && sum->affine.unknown != KWG_OPAQUE &&
           sum->affine.coefficient[0] % 2;
}

kwg_value kwg_find_colour(const kwg_body *body)
{
    const kwg_instruction *code = body->code.at;
    kwg_value branch = 0;
    for (const kwg_instruction *in = code; in < code + body->code.count; in++) {
        if (!kwg_is_effect(in->op))
            continue;
        /* Under a further condition, a store to every second cell would go lane by lane. */
        if ((in->op != KWG_STORE && in->op != KWG_REPORT) || !in->region ||
            (branch && in->region != branch) ||
            (in->op == KWG_STORE && in->predicate && in->predicate != code[in->region].operand[0]))
            return 0;
        branch = in->region;
    }
    return code[branch].op == KWG_IF && !code[branch].region &&
                   alternates(body, &code[code[branch].operand[0]])
               ? code[branch].operand[0]
               : 0;
}

kwg_value kwg_at_row_origin(kwg_lowerer *l, kwg_value value)
{
    kwg_value *moved = KWG_NEW(l->arena, kwg_value, value + 1);
    for (kwg_value n = 1; n <= value; n++) {
        const kwg_instruction in = l->body->code.at[n];
        if (in.level < KWG_AT_POINT)
            moved[n] = n;
        else if (in.op == KWG_COORDINATE)
            moved[n] = kwg_make_constant(l, KW_I64, 0);
        else if (in.op < KWG_OPERATOR_END && !kwg_is_float(in.type) && !in.operand[2] &&
                 moved[in.operand[0]] && (!in.operand[1] || moved[in.operand[1]]))
            moved[n] = kwg_make_op(l, in.op, in.type, moved[in.operand[0]], moved[in.operand[1]]);
    }
    return moved[value];
}
