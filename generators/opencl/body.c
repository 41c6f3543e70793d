/* A body's instructions, one to a line, for the points that a loop nest has chosen. */
#include "opencl/writer.h"

#include <inttypes.h>

static const char *variable_name(kwg_writer *w, int variable)
{
    return kwg_identifier(w, kwg_format(w->arena, "v%d", variable),
                          w->body->variables.at[variable].name);
}

/* A private array has a row of lanes for each of its cells. */
static void declare_private_array(kwg_writer *w, int object)
{
    const kwg_object *array = &w->unit->objects.at[object];
    const int64_t length = array->shape.extent[0];
    kwg_line(w->out, "union { %s rows[%" PRId64 "]; %s cells[%" PRId64 "]; } %s;",
             kwg_vector_type(array->type, w->lanes), length, kwg_opencl_type(array->type),
             length * w->lanes, kwg_object_name(w, object));
}

static void declare_locals(kwg_writer *w)
{
    const kwg_body *body = w->body;
    for (int n = 0; n < body->variables.count; n++) {
        const kwg_variable *variable = &body->variables.at[n];
        if (variable->live)
            kwg_line(w->out, "%s %s = 0;",
                     kwg_vector_type(variable->type, variable->varying ? w->lanes : 1),
                     variable_name(w, n));
    }
    for (kwg_value value = 1; value < body->code.count; value++)
        if (kwg_at(w, value)->live && kwg_at(w, value)->op == KWG_ZERO)
            declare_private_array(w, kwg_at(w, value)->object);
}

static const char *coordinate(kwg_writer *w, int axis)
{
    const kwg_domain *domain = &w->routine->leaf->stage->lead->domain;
    const kwg_index counters[] = {w->at->a, w->at->b, w->at->c};
    if (domain->kind == KWG_GROUPED)
        return kwg_format(w->arena, "get_global_id(%d)", axis);
    if (domain->kind == KWG_LISTED) {
        const char *stride = kwg_parameter_name(w, KWG_STRIDE, domain->list, KWG_COMPONENT_AXIS);
        return kwg_load_row(w, KW_I64,
                            kwg_format(w->arena, "%s + %s + %d * %s",
                                       kwg_object_name(w, domain->list), kwg_term_text(w, w->at->a),
                                       axis, stride));
    }
    const kwg_index point = PLUS(counters[axis], axis ? 0 : w->copy * w->lanes);
    return kwg_format(w->arena, "%s + %s", kwg_parameter_name(w, KWG_BEGIN_OF, 0, axis),
                      kwg_term_text(w, TIMES(point, domain->step[axis])));
}

static const char *arguments(kwg_writer *w, kwg_value list, int lane)
{
    kwg_text text = {.arena = w->arena};
    for (; list; list = kwg_at(w, list)->operand[1])
        kwg_print(&text, "%s%s", text.length ? ", " : "",
                  kwg_one_lane(w, kwg_at(w, list)->operand[0], lane));
    return kwg_string(&text);
}

static const char *function_call(kwg_writer *w, kwg_value value)
{
    const kwg_instruction *in = kwg_at(w, value);
    const int lanes = kwg_lanes_of(w, value);
    const char *name = kwg_define_function(w, in);
    kwg_text text = {.arena = w->arena};
    kwg_print(&text, "(%s)(", kwg_vector_type(in->type, lanes));
    for (int lane = 0; lane < lanes; lane++) {
        const char *call = kwg_format(w->arena, "%s(%s)", name, arguments(w, in->operand[0], lane));
        if (in->predicate)
            call = kwg_format(w->arena, "(%s)(%s ? %s : 0)", kwg_opencl_type(in->type),
                              kwg_one_lane(w, in->predicate, lane), call);
        kwg_print(&text, "%s%s", lane ? ", " : "", call);
    }
    kwg_print(&text, ")");
    return text.chars;
}

static const char *load_or_carry(kwg_writer *w, kwg_value value)
{
    const char *load = kwg_load(w, value);
    for (int n = 0; n < w->at->carries.count; n++)
        if (w->at->carries.at[n].load == value)
            return kwg_format(w->arena, "%s ? %s : %s.vectors[0]",
                              kwg_term_text(w, w->at->starts_line), load,
                              kwg_array_name(w, w->at->carries.at[n].array));
    return load;
}

/* NULL for a value that needs no line of its own. */
static const char *expression(kwg_writer *w, kwg_value value)
{
    const kwg_instruction *in = kwg_at(w, value);
    switch (in->op) {
    case KWG_CONSTANT:
    case KWG_SYMBOL:
    case KWG_EXTENT:
    case KWG_TOTAL:
    case KWG_LIST:
        return NULL;
    case KWG_COORDINATE:
        return coordinate(w, in->aux);
    case KWG_GROUP_ID:
        return kwg_format(w->arena, "get_group_id(%d)", in->aux);
    case KWG_GROUP_COUNT:
        return kwg_format(w->arena, "get_num_groups(%d)", in->aux);
    case KWG_LOCAL_ID:
        return kwg_format(w->arena, "get_local_id(%d)", in->aux);
    case KWG_READ:
        return variable_name(w, in->object);
    case KWG_LOAD:
        return load_or_carry(w, value);
    case KWG_CALL:
        return function_call(w, value);
    default:
        return kwg_operation(w, value);
    }
}

static void emit_value(kwg_writer *w, kwg_value value)
{
    const char *text = expression(w, value);
    if (text)
        kwg_line(w->out, "const %s %s = %s;",
                 kwg_vector_type(kwg_at(w, value)->type, kwg_lanes_of(w, value)),
                 kwg_first_lane(w, value), text);
}

static void emit_assignment(kwg_writer *w, const kwg_instruction *in, const char *target,
                            const char *value)
{
    if (in->predicate)
        value = kwg_blend(w, in->predicate, in->type, kwg_format(w->arena, "(%s)", value), target);
    kwg_line(w->out, "%s = %s;", target, value);
}

static void emit_write(kwg_writer *w, const kwg_instruction *in)
{
    const bool varying = w->body->variables.at[in->object].varying;
    const char *value =
        varying ? kwg_all_lanes(w, in->operand[0]) : kwg_first_lane(w, in->operand[0]);
    emit_assignment(w, in, variable_name(w, in->object), value);
}

static void emit_accumulation(kwg_writer *w, const kwg_instruction *in)
{
    const char *slot = kwg_format(w->arena, w->lanes > 1 ? "%s.vectors[%s]" : "%s.at[%s]",
                                  kwg_array_name(w, w->routine->first_accumulator + (int)in->bits),
                                  kwg_term_text(w, w->at->accumulates));
    const kwg_op op = w->body->accumulators.at[in->bits].op;
    emit_assignment(w, in, slot,
                    kwg_apply(w, op, in->type, w->lanes, slot, kwg_all_lanes(w, in->operand[0])));
}

static void emit_publication(kwg_writer *w, const kwg_instruction *in)
{
    const char *bits = kwg_packed(w, in->type, kwg_first_lane(w, in->operand[0]));
    kwg_line(w->out, "slots[%s] = %s;", kwg_parameter_name(w, KWG_SCALAR_TARGET, in->object, 0),
             bits);
    kwg_line(w->out, "slots[%s] = %s;", kwg_parameter_name(w, KWG_SCALAR_VERSION, in->object, 0),
             bits);
}

static void emit_report(kwg_writer *w, const kwg_instruction *in)
{
    const char *subscript =
        in->operand[1] ? kwg_all_lanes(w, in->operand[1])
                       : kwg_format(w->arena, "(%s)(0)", kwg_vector_type(KW_I64, w->lanes));
    kwg_line(w->out, "%s(slots + %d, fault_id, %s, %s + (int)first_fault, %s);",
             kwg_function_for(w, "report", KW_I32), KWG_FAULT_SLOT, kwg_all_lanes(w, in->predicate),
             kwg_all_lanes(w, in->operand[0]), subscript);
}

static void emit_print(kwg_writer *w, const kwg_instruction *in)
{
    for (int lane = 0; lane < w->lanes; lane++) {
        const char *guard =
            in->predicate ? kwg_format(w->arena, "if (%s) ", kwg_one_lane(w, in->predicate, lane))
                          : "";
        kwg_line(w->out, "%sprintf(\"%s\"%s%s);", guard, in->statement->format,
                 in->operand[0] ? ", " : "", arguments(w, in->operand[0], lane));
    }
}

static void emit_barrier(kwg_writer *w, const kwg_instruction *in)
{
    if (in->predicate)
        kwg_open(w->out, "if (%s)", kwg_first_lane(w, in->predicate));
    kwg_line(w->out, "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);");
    if (in->predicate)
        kwg_close(w->out);
}

static const char *rarely(kwg_writer *w, kwg_value condition)
{
    return kwg_library_use(&w->library, "rarely", KW_I32, kwg_lanes_of(w, condition));
}

static void emit_control(kwg_writer *w, const kwg_instruction *in)
{
    if (in->op == KWG_IF &&
        (in->aux == KWG_SELDOM || (in->cold && kwg_lanes_of(w, in->operand[0]) > 1)))
        kwg_open(w->out, "if (%s(%s))", rarely(w, in->operand[0]),
                 kwg_first_lane(w, in->operand[0]));
    else if (in->op == KWG_IF)
        kwg_open(w->out, "if (%s)", kwg_any_lane(w, in->operand[0]));
    else if (in->op == KWG_LOOP)
        kwg_open(w->out, "for (;;)");
    else if (in->op == KWG_EXIT && in->aux == KWG_SELDOM)
        kwg_line(w->out, "if (%s(!%s)) break;", rarely(w, in->operand[0]),
                 kwg_first_lane(w, in->operand[0]));
    else if (in->op == KWG_EXIT)
        kwg_line(w->out, "if (!%s) break;", kwg_any_lane(w, in->operand[0]));
    else
        kwg_close(w->out);
}

static void emit_instruction(kwg_writer *w, kwg_value value)
{
    const kwg_instruction *in = kwg_at(w, value);
    switch (in->op) {
    case KWG_WRITE:
        emit_write(w, in);
        break;
    case KWG_STORE:
        kwg_emit_store(w, value);
        break;
    case KWG_ATOMIC:
        kwg_emit_atomic(w, value);
        break;
    case KWG_ZERO:
        kwg_line(w->out, "for (int cell = 0; cell < %" PRId64 "; cell++) %s.rows[cell] = 0;",
                 w->unit->objects.at[in->object].shape.extent[0], kwg_object_name(w, in->object));
        break;
    case KWG_ACCUMULATE:
        emit_accumulation(w, in);
        break;
    case KWG_PUBLISH:
        emit_publication(w, in);
        break;
    case KWG_REPORT:
        emit_report(w, in);
        break;
    case KWG_PRINT:
        emit_print(w, in);
        break;
    case KWG_BARRIER:
        emit_barrier(w, in);
        break;
    default:
        if (in->op >= KWG_IF)
            emit_control(w, in);
        else
            emit_value(w, value);
        break;
    }
}

/* Values are numbered by their lines, so that what was left out of a body leaves no trace. */
static void begin_body(kwg_writer *w, const kwg_body *body)
{
    w->body = body;
    w->numbers = KWG_NEW(w->arena, int, body->code.count);
    for (kwg_value value = 1, lines = 0; value < body->code.count; value++)
        if (body->code.at[value].live && body->code.at[value].op != KWG_CONSTANT)
            w->numbers[value] = ++lines;
    kwg_find_rows(w);
}

/* Pins make the driver's compiler keep the vectors side by side. */
static void emit_copies(kwg_writer *w, kwg_value value, int *steps)
{
    const int copies = w->at->copies;
    for (w->copy = 0; w->copy < copies; w->copy++)
        emit_instruction(w, value);
    if (copies > 1 && kwg_is_real_operation(kwg_at(w, value)) &&
        ++*steps % w->unit->tuning->steps_between_pins == 0)
        for (w->copy = 0; w->copy < copies; w->copy++)
            kwg_line(w->out, "%s(%s);", kwg_function_for(w, "pin", kwg_at(w, value)->type),
                     kwg_first_lane(w, value));
    w->copy = 0;
}

void kwg_emit_body(kwg_writer *w, const kwg_nest *at)
{
    if (w->body != at->body)
        begin_body(w, at->body);
    w->at = at;
    w->lanes = at->lanes;
    if (at->level == KWG_AT_START)
        kwg_declare_objects(w);
    if (at->level == KWG_AT_POINT)
        declare_locals(w);
    int steps = 0;
    for (kwg_value value = 1; value < w->body->code.count; value++) {
        if (at->level != KWG_AT_POINT)
            kwg_emit_row(w, value, at->level);
        if (kwg_at(w, value)->live && kwg_at(w, value)->level == at->level)
            emit_copies(w, value, &steps);
    }
    for (int n = 0; n < at->carries.count; n++)
        kwg_line(w->out, "%s.vectors[0] = %s;", kwg_array_name(w, at->carries.at[n].array),
                 kwg_all_lanes(w, kwg_at(w, at->carries.at[n].store)->operand[KWG_STORED]));
}
