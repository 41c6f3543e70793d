#include "schedule/lanes.h"

#include "ir/interval.h"

kwg_shuffle kwg_shuffle_of(const kwg_unit *unit, const kwg_body *body, const kwg_instruction *load)
{
    const kwg_instruction *code = body->code.at, *x = &code[load->operand[0]];
    const kwg_object *object = &unit->objects.at[load->object];
    if (load->op != KWG_LOAD || object->kind != KWG_ARRAY || object->layout.stride[0] != 1 ||
        code[load->predicate].variation != KWG_UNIFORM)
        return KWG_NO_SHUFFLE;
    for (int axis = 1; axis < 4; axis++)
        if (code[load->operand[axis]].variation != KWG_UNIFORM)
            return KWG_NO_SHUFFLE;
    /* The cells between are loaded too. Another thread may be writing them, which harms nothing on
     * a processor, but is a race by OpenCL's rules. */
    if (x->variation == KWG_LINEAR)
        return x->stride == 2 && unit->target->clang ? KWG_EVERY_OTHER : KWG_NO_SHUFFLE;
    const kwg_quotient half = kwg_quotient_of(body, load->operand[0]);
    const kwg_instruction *numerator = &code[half.numerator_value];
    return half.divisor == 2 && !half.truncates && numerator->variation == KWG_LINEAR &&
                   numerator->stride == 1
               ? KWG_EACH_TWICE
               : KWG_NO_SHUFFLE;
}

bool kwg_is_masked_loop(const kwg_body *body, const kwg_instruction *loop)
{
    const kwg_instruction *code = body->code.at;
    for (kwg_value exit = loop->op == KWG_LOOP ? loop->link : 0; exit; exit = code[exit].link)
        if (code[code[exit].operand[0]].variation != KWG_UNIFORM)
            return true;
    return false;
}

static bool is_in_masked_loop(const kwg_body *body, const kwg_instruction *in)
{
    for (kwg_value region = in->region; region; region = body->code.at[region].region)
        if (kwg_is_masked_loop(body, &body->code.at[region]))
            return true;
    return false;
}

bool kwg_walks_apart(const kwg_unit *unit, const kwg_body *body)
{
    const kwg_instruction *code = body->code.at;
    bool apart = false;
    for (const kwg_instruction *in = code; in < code + body->code.count; in++) {
        if (!in->live || in->cold || !kwg_is_access(in) ||
            unit->objects.at[in->object].kind != KWG_ARRAY)
            continue;
        bool moves = false, varies = false;
        for (int axis = 0; axis < 4; axis++) {
            const kwg_instruction *index = &code[in->operand[axis]];
            moves |= index->level == KWG_AT_POINT && index->affine.unknown == KWG_OPAQUE;
            varies |= index->variation != KWG_UNIFORM;
        }
        if (!moves || !is_in_masked_loop(body, in))
            continue;
        /* The points walk side by side, through a list that they share or one stored by column. */
        if (!varies || kwg_is_contiguous(unit, body, in))
            return false;
        apart = true;
    }
    return apart;
}
