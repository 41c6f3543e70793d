/* The loop of a source or a probe in a tile: each point first computes where it is, and runs if
 * that is in the box. The result is the next position along the wave that has a point, so that the
 * caller need not ask again before the wave is there. */
#include "loops/nest.h"

/* The stage's body, with only what the subscripts of one access need. */
static const kwg_body *subscripts_of(const kwg_builder *b, kwg_value access)
{
    const kwg_body *whole = b->stage->body;
    kwg_body *part = kwg_copy(b->arena, whole, sizeof *whole);
    kwg_instruction *code =
        kwg_copy(b->arena, whole->code.at, (size_t)whole->code.count * sizeof *code);
    part->code.at = code;
    part->variables.count = 0;
    for (kwg_value value = 0; value < whole->code.count; value++)
        code[value].live = false;
    for (int axis = 0; axis < 3; axis++)
        code[kwg_place_of(whole, access, axis)].live = true;
    for (kwg_value value = access - 1; value > 0; value--) {
        for (int n = 0; code[value].live && n < KWG_OPERANDS; n++)
            code[code[value].operand[n]].live = true;
        code[code[value].predicate].live |= code[value].live;
    }
    code->live = false;
    return part;
}

static void run_levels(kwg_builder *b, const kwg_body *body)
{
    for (kwg_level level = KWG_AT_START; level <= KWG_AT_POINT; level++) {
        kwg_run_body(b, level, 1, NULL);
        kwg_innermost(b)->inner.at[kwg_innermost(b)->inner.count - 1]->body = body;
    }
}

static void find_position(kwg_builder *b, kwg_index position[3])
{
    const kwg_value access = kwg_locator_of(b->stage->body, b->stage->position);
    for (int axis = 0; axis < b->vectors->located; axis++)
        position[axis] = kwg_declare_counter(b, kwg_axis_name(b, "at", axis), kwg_number(b, 0));
    kwg_if(b, NULL);
    run_levels(b, subscripts_of(b, access));
    for (int axis = 0; axis < b->vectors->located; axis++) {
        const kwg_value subscript = kwg_place_of(b->stage->body, access, axis);
        if (!b->stage->body->code.at[access].operand[axis])
            continue;
        const kwg_index begin =
            kwg_parameter_for(b, KWG_GRID_BEGIN, b->stage->body->code.at[access].object, axis);
        const kwg_index last = PLUS(begin, MINUS(kwg_stage_parameter(b, KWG_GRID_COUNT, axis), 1));
        const kwg_index value =
            subscript ? kwg_leaf_term(b, KWG_TERM_VALUE, subscript, NULL) : kwg_number(b, 0);
        kwg_set(b, position[axis], MINUS(LESSER(GREATER(value, begin), last), begin));
    }
    kwg_nest_end(b);
}

static kwg_index is_between(kwg_builder *b, kwg_index position, int axis)
{
    return BOTH(UP_TO(kwg_argument_for(b, (kwg_argument)(KWG_FROM + axis)), position),
                BELOW(position, kwg_argument_for(b, (kwg_argument)(KWG_TO + axis))));
}

void kwg_loop_over_located(kwg_builder *b)
{
    const int wave = b->vectors->located - 1;
    const kwg_index next = kwg_declare_counter(b, "next", kwg_number(b, KWG_FAR));
    kwg_index position[3] = {next, next, next};
    b->routine->result = (int)next->number;
    b->point[0] = kwg_for(b, "n", kwg_number(b, 0), kwg_stage_parameter(b, KWG_COUNT_OF, 0), 1);
    kwg_innermost(b)->copies = KWG_ROLLED;
    find_position(b, position);
    kwg_index along_wave = next;
    for (int axis = 0; axis <= wave && axis < 3; axis++) {
        along_wave = position[axis];
        kwg_if(b, is_between(b, along_wave, axis));
    }
    run_levels(b, b->stage->body);
    kwg_nest_end(b);
    kwg_if(b, UP_TO(kwg_argument_for(b, (kwg_argument)(KWG_TO + wave)), along_wave));
    kwg_set(b, next, LESSER(next, along_wave));
    for (int open = 0; open < wave + 2; open++)
        kwg_nest_end(b);
}
