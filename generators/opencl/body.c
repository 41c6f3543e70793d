/* A body's instructions, one to a line, for the points that a schedule has chosen. */
#include "opencl/writer.h"

#include <inttypes.h>

void kwg_body_begin(kwg_writer *w, const kwg_part *part, const kwg_body *body)
{
    w->part = part;
    w->body = body;
    w->lanes = 1;
    kwg_find_rows(w);
}

static const char *variable_name(kwg_writer *w, int variable)
{
    return kwg_identifier(w, 'v', variable, w->body->variables.at[variable].name);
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
        if (kwg_at(w, value)->op == KWG_ZERO)
            declare_private_array(w, kwg_at(w, value)->object);
}

static const char *coordinate(kwg_writer *w, int axis)
{
    static const char *const counters[] = {"n", "row", "plane"};
    const kwg_domain *domain = &w->part->lead->domain;
    if (domain->kind == KWG_GROUPED)
        return kwg_format(w->arena, "get_global_id(%d)", axis);
    if (domain->kind == KWG_LISTED) {
        const char *at = kwg_format(w->arena, "%s + n", kwg_object_name(w, domain->list));
        const int64_t *stride =
            &w->unit->objects.at[domain->list].layout.stride[KWG_COMPONENT_AXIS];
        if (axis)
            at = kwg_format(w->arena, "%s + %d * %s", at, axis,
                            kwg_object_word(w, domain->list, stride, "stride", KWG_COMPONENT_AXIS));
        return kwg_load_row(w, KW_I64, at);
    }
    const char *begin = kwg_part_word(w, &w->part->geometry.begin[axis], "begin", axis);
    if (w->strand && !axis)
        begin =
            kwg_format(w->arena, "%s + %" PRId64, begin, domain->step[axis] * w->strand * w->lanes);
    if (domain->step[axis] == 1)
        return kwg_format(w->arena, "%s + %s", begin, counters[axis]);
    return kwg_format(w->arena, "%s + %s * %" PRId64, begin, counters[axis], domain->step[axis]);
}

static const char *arguments(kwg_writer *w, kwg_value list, int lane)
{
    kwg_text text = {.arena = w->arena};
    for (; list; list = kwg_at(w, list)->operand[1])
        kwg_print(&text, "%s%s", text.length ? ", " : "",
                  kwg_one_lane(w, kwg_at(w, list)->operand[0], lane));
    return kwg_string(&text);
}

/* The user's name is called from file scope, where no generated name can hide it. */
static void define_caller(kwg_writer *w, const kwg_instruction *call)
{
    const char *name = kwg_object_name(w, call->object);
    kwg_text parameters = {.arena = w->arena}, passed = parameters;
    int count = 0;
    for (kwg_value list = call->operand[0]; list; list = kwg_at(w, list)->operand[1], count++) {
        kwg_print(&parameters, "%s%s kw_%d", count ? ", " : "",
                  kwg_opencl_type(kwg_at(w, kwg_at(w, list)->operand[0])->type), count);
        kwg_print(&passed, "%skw_%d", count ? ", " : "", count);
    }
    kwg_print(&w->definitions, "static inline %s %s(%s) { return %s(%s); }\n\n",
              kwg_opencl_type(call->type), name, count ? parameters.chars : "void",
              w->unit->objects.at[call->object].name, kwg_string(&passed));
}

static const char *function_call(kwg_writer *w, kwg_value value)
{
    const kwg_instruction *in = kwg_at(w, value);
    const int lanes = kwg_lanes_of(w, value);
    if (!w->defined[in->object])
        define_caller(w, in);
    const char *name = kwg_object_name(w, in->object);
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
        return kwg_load(w, value);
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
    const char *slot = kwg_format(w->arena, "slots%d.%s", (int)in->bits, w->slot);
    const kwg_op op = w->body->accumulators.at[in->bits].op;
    emit_assignment(w, in, slot,
                    kwg_apply(w, op, in->type, w->lanes, slot, kwg_all_lanes(w, in->operand[0])));
}

static void emit_publication(kwg_writer *w, const kwg_instruction *in)
{
    const char *cast = in->type == KW_F32 ? "as_uint" : in->type == KW_F64 ? "as_long" : "(long)";
    const char *value = kwg_first_lane(w, in->operand[0]), *cells = kwg_cells(w);
    const char *cell =
        kwg_object_word(w, in->object, &w->unit->objects.at[in->object].slot, "cell", -1);
    kwg_line(w->out, "%s[%s < 0 ? ~%s : %s] = %s(%s);", cells, cell, cell, cell, cast, value);
    *KWG_PUSH(w->plan->arena, w->call->assigned) = in->object;
}

static void emit_report(kwg_writer *w, const kwg_instruction *in)
{
    const char *code = kwg_all_lanes(w, in->operand[0]);
    const char *plan = kwg_word(w, &w->plan->fault_id, "fault_id");
    const char *subscript =
        in->operand[1] ? kwg_all_lanes(w, in->operand[1])
                       : kwg_format(w->arena, "(%s)(0)", kwg_vector_type(KW_I64, w->lanes));
    kwg_line(w->out, "%s(%s + %d, %s, %s, %s, %s);", kwg_use(w, "report", KW_I32), kwg_cells(w),
             KWG_FAULT_SLOT, plan, kwg_all_lanes(w, in->predicate), code, subscript);
    w->call->may_fault = true;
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

static void emit_control(kwg_writer *w, const kwg_instruction *in)
{
    if (in->op == KWG_IF && in->cold && kwg_lanes_of(w, in->operand[0]) > 1)
        kwg_open(w->out, "if (%s(%s))", kwg_use(w, "rarely", KW_I32),
                 kwg_first_lane(w, in->operand[0]));
    else if (in->op == KWG_IF)
        kwg_open(w->out, "if (%s)", kwg_any_lane(w, in->operand[0]));
    else if (in->op == KWG_LOOP)
        kwg_open(w->out, "for (;;)");
    else if (in->op == KWG_EXIT)
        kwg_line(w->out, "if (!%s) break;", kwg_any_lane(w, in->operand[0]));
    else
        kwg_close(w->out);
}

void kwg_emit_instruction(kwg_writer *w, kwg_value value)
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

void kwg_emit_level(kwg_writer *w, kwg_level level, int lanes)
{
    w->lanes = lanes;
    if (level == KWG_AT_POINT)
        declare_locals(w);
    for (kwg_value value = 1; value < w->body->code.count; value++) {
        const kwg_instruction *in = kwg_at(w, value);
        if (level != KWG_AT_POINT)
            kwg_emit_row(w, value, level);
        if (in->live && in->level == level)
            kwg_emit_instruction(w, value);
    }
}
