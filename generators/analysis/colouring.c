#include "analysis/colouring.h"

/* A remainder below this keeps its value, up to its sign, in every integer type. */
enum { MAX_COLOURS = 128, MAX_DEPTH = 32 };

static const kwg_instruction *without_conversions(const kwg_instruction *code, kwg_value value)
{
    while (code[value].op == KWG_CONVERT && !kwg_is_float(code[value].type) &&
           !kwg_is_float(code[code[value].operand[0]].type))
        value = code[value].operand[0];
    return &code[value];
}

/* An affine form that equals the value modulo `colours`. Narrowing keeps the low bits. */
static kwg_affine congruent_form(const kwg_instruction *code, kwg_value value, uint64_t colours,
                                 int depth)
{
    const bool low_bits = !(colours & (colours - 1));
    const kwg_instruction *in = low_bits ? without_conversions(code, value) : &code[value];
    if (in->level == KWG_AT_START && low_bits)
        return (kwg_affine){.unknown = KWG_SHIFTED};
    const bool adds = in->op == KWG_ADD || (in->op == KWG_BIT_XOR && colours == 2);
    if (in->affine.unknown != KWG_OPAQUE || !low_bits || !adds || depth > 3)
        return in->affine;
    return kwg_affine_add(congruent_form(code, in->operand[0], colours, depth + 1),
                          congruent_form(code, in->operand[1], colours, depth + 1));
}

/* For `remainder == colour`, or with `differs`, `remainder != colour`. */
static kwg_colouring colouring_of(const kwg_instruction *code, kwg_value remainder_value,
                                  kwg_value colour_value, bool differs)
{
    const kwg_colouring none = {0};
    const kwg_instruction *remainder = without_conversions(code, remainder_value);
    const kwg_instruction *colour = &code[colour_value];
    const bool masks = remainder->op == KWG_BIT_AND;
    const int side = masks && code[remainder->operand[0]].op == KWG_CONSTANT;
    const kwg_instruction *by = &code[remainder->operand[!side]];
    if ((!masks && remainder->op != KWG_REM && remainder->op != KWG_MOD) ||
        kwg_is_float(remainder->type) || by->op != KWG_CONSTANT || colour->level != KWG_AT_START)
        return none;
    const uint64_t colours = by->bits + masks;
    if (colours < 2 || colours > MAX_COLOURS || (masks && colours & by->bits))
        return none;
    /* With two colours, "not this one" is the other; but C's % also gives -1. */
    if (differs &&
        (colours != 2 || colour->op != KWG_CONSTANT || colour->bits > (remainder->op != KWG_REM)))
        return none;
    const kwg_affine form = congruent_form(code, remainder->operand[side], colours, 0);
    if (form.unknown == KWG_OPAQUE)
        return none;
    return (kwg_colouring){
        1, (int32_t)colours, {form.coefficient[0], form.coefficient[1], form.coefficient[2]}};
}

typedef struct search {
    const kwg_instruction *code;
    kwg_colouring *found;
    int count, visits;
} search;

/* Notes what follows from a condition's being true, or with `negated`, false. */
static void search_condition(search *s, kwg_value condition, bool negated)
{
    const kwg_instruction *in = &s->code[condition];
    if (!condition || s->count == KWG_MAX_COLOURINGS || ++s->visits > MAX_DEPTH)
        return;
    if (in->op == KWG_NOT) {
        search_condition(s, in->operand[0], !negated);
    } else if (in->op == (negated ? KWG_OR : KWG_AND)) {
        search_condition(s, in->operand[0], negated);
        search_condition(s, in->operand[1], negated);
    } else if (in->op == KWG_EQ || in->op == KWG_NE) {
        const int side = s->code[in->operand[0]].level == KWG_AT_START;
        kwg_colouring colouring = colouring_of(s->code, in->operand[side], in->operand[!side],
                                               (in->op == KWG_NE) != negated);
        if (!colouring.condition)
            return;
        colouring.condition = negated ? -condition : condition;
        for (int n = 0; n < s->count; n++)
            if (s->found[n].condition == colouring.condition)
                return;
        s->found[s->count++] = colouring;
    }
}

void kwg_find_colourings(const kwg_body *body, const kwg_instruction *access,
                         kwg_colouring found[KWG_MAX_COLOURINGS])
{
    search s = {body->code.at, found, 0, 0};
    for (int n = 0; n < KWG_MAX_COLOURINGS; n++)
        found[n] = (kwg_colouring){0};
    for (kwg_value region = access->region; region && s.visits <= MAX_DEPTH;
         region = s.code[region].region)
        search_condition(&s, s.code[region].operand[0], false);
}
