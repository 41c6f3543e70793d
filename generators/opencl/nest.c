/* Loop nests as OpenCL C. */
#include "opencl/writer.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static const char *operand_text(kwg_writer *w, kwg_index term)
{
    const char *text = kwg_term_text(w, term);
    const bool compound = term->kind < KWG_TERM_MIN || term->kind == KWG_TERM_SELECT;
    return compound ? kwg_format(w->arena, "(%s)", text) : text;
}

/* OpenCL's min and max take no mix of types. */
static const char *long_text(kwg_writer *w, kwg_index term)
{
    return term->kind == KWG_TERM_NUMBER ? kwg_literal(w, KW_I64, (uint64_t)term->number)
                                         : kwg_term_text(w, term);
}

static const char *binary_text(kwg_writer *w, kwg_index term)
{
    static const char *const symbols[] = {"+", "-",  "*",  "/", "%",  "&",
                                          "|", "<<", ">>", "<", "<=", "=="};
    const kwg_index left = term->operand[0], right = term->operand[1];
    if (term->kind >= KWG_TERM_MIN)
        return kwg_format(w->arena, "%s(%s, %s)", term->kind == KWG_TERM_MIN ? "min" : "max",
                          long_text(w, left), long_text(w, right));
    const bool loose = term->kind <= KWG_TERM_SUB || term->kind >= KWG_TERM_LT;
    const bool right_binds = right->kind >= KWG_TERM_MUL && right->kind <= KWG_TERM_REM;
    return kwg_format(w->arena, "%s %s %s",
                      loose && left->kind <= KWG_TERM_REM ? kwg_term_text(w, left)
                                                          : operand_text(w, left),
                      symbols[term->kind],
                      loose && right_binds ? kwg_term_text(w, right) : operand_text(w, right));
}

static const char *buffer_text(kwg_writer *w, kwg_index which)
{
    const int count = w->routine->buffer_count;
    const char *text = kwg_term_text(w, which);
    if (which->kind == KWG_TERM_NUMBER)
        return kwg_format(w->arena, w->routine->leaf ? "m%s" : "buffer%s", text);
    if (!w->target->host_memory)
        return kwg_format(w->arena, "buffers[%s]", text);
    if (!count || w->target->schedule == KWG_GRID)
        return kwg_format(w->arena, "(__global char *)%s", text);
    return kwg_format(w->arena, "(%s < %d ? buffers[%s] : (__global char *)%s)", text, count, text,
                      text);
}

static const char *element_text(kwg_writer *w, kwg_element element)
{
    return kwg_format(w->arena, w->routine->arrays.at[element.array].lanes ? "%s.at[%s]" : "%s[%s]",
                      kwg_array_name(w, element.array), kwg_term_text(w, element.index));
}

static const char *work_item_text(kwg_writer *w, kwg_index term)
{
    static const char *const calls[] = {"get_group_id", "get_num_groups", "get_local_id"};
    if (!w->routine->leaf && !w->routine->group_size[0])
        return term->kind == KWG_TERM_GROUP_ID ? "item" : "items";
    return kwg_format(w->arena, "(long)%s(%d)", calls[term->kind - KWG_TERM_GROUP_ID],
                      (int)term->number);
}

static const char *library_name(kwg_writer *w, const char *name)
{
    return kwg_library_use(&w->library, name, KW_I32, 1);
}

const char *kwg_term_text(kwg_writer *w, kwg_index term)
{
    const kwg_index *operand = term->operand;
    switch (term->kind) {
    case KWG_TERM_SELECT:
        return kwg_format(w->arena, "%s ? %s : %s", operand_text(w, operand[0]),
                          operand_text(w, operand[1]), operand_text(w, operand[2]));
    case KWG_TERM_NARROW:
        return kwg_format(w->arena, "(uint)%s", operand_text(w, operand[0]));
    case KWG_TERM_NUMBER:
        return kwg_literal(w, term->number == (int32_t)term->number ? KW_I32 : KW_I64,
                           (uint64_t)term->number);
    case KWG_TERM_VARIABLE:
        return kwg_variable_name(w, (int)term->number);
    case KWG_TERM_ELEMENT:
        return element_text(w, (kwg_element){(int)term->number, operand[0]});
    case KWG_TERM_BUFFER:
        return buffer_text(w, operand[0]);
    case KWG_TERM_VALUE:
        return kwg_format(w->arena, "(long)%s", kwg_first_lane(w, (kwg_value)term->number));
    case KWG_TERM_ROW:
        return kwg_format(w->arena, "(long)((ulong)%s / %d)", kwg_row(w, (kwg_value)term->number),
                          kwg_type_size(kwg_at(w, (kwg_value)term->number)->type));
    case KWG_TERM_GROUP_ID:
    case KWG_TERM_GROUP_COUNT:
    case KWG_TERM_LOCAL_ID:
        return work_item_text(w, term);
    case KWG_TERM_ARRIVE:
        return kwg_format(w->arena, "%s(&%s, %s)", library_name(w, "arrive"),
                          element_text(w, (kwg_element){(int)term->number, operand[0]}),
                          kwg_term_text(w, operand[1]));
    case KWG_TERM_CLAIM:
        return kwg_format(w->arena, "%s(%s, %s, %s, %s)", library_name(w, "claim"),
                          kwg_array_name(w, (int)term->number), kwg_term_text(w, operand[0]),
                          kwg_term_text(w, operand[1]), kwg_term_text(w, operand[2]));
    default:
        return binary_text(w, term);
    }
}

static const char *type_of(const kwg_writer *w, int variable)
{
    return w->routine->variables.at[variable].narrow ? "uint" : "long";
}

static void emit_inside(kwg_writer *w, const kwg_nest *block)
{
    kwg_emit_block(w, block);
    kwg_close(w->out);
}

static void emit_loop(kwg_writer *w, const kwg_nest *loop)
{
    const char *counter = kwg_variable_name(w, loop->target);
    const kwg_index from = loop->c->operand[0];
    const bool adds = loop->c->kind == KWG_TERM_ADD && from->kind == KWG_TERM_VARIABLE &&
                      from->number == loop->target;
    if (loop->copies == KWG_ROLLED && w->target->clang)
        kwg_line(w->out, "#pragma clang loop vectorize(disable) unroll(disable)");
    else if (loop->copies)
        kwg_line(w->out, loop->copies > 0 ? "#pragma unroll %d" : "#pragma unroll", loop->copies);
    kwg_open(w->out, "for (%s %s = %s; %s < %s; %s %s %s)", type_of(w, loop->target), counter,
             kwg_term_text(w, loop->a), counter,
             (loop->b->kind > KWG_TERM_REM ? operand_text : kwg_term_text)(w, loop->b), counter,
             adds ? "+=" : "=", kwg_term_text(w, adds ? loop->c->operand[1] : loop->c));
    emit_inside(w, loop);
}

static void open_plain_block(kwg_writer *w)
{
    kwg_line(w->out, "{");
    w->out->depth++;
}

static void add_local(kwg_writer *w, const char *line)
{
    if (!strstr(kwg_string(&w->locals), line))
        kwg_print(&w->locals, "%s", line);
}

static void emit_allocation(kwg_writer *w, const kwg_nest *statement)
{
    const kwg_array *array = &w->routine->arrays.at[statement->target];
    const char *name = kwg_array_name(w, statement->target), *type = kwg_opencl_type(array->type);
    if (array->space == KWG_GLOBAL)
        kwg_line(w->out, "__global long *const %s = (__global long *)%s;", name,
                 kwg_term_text(w, statement->a));
    else if (array->space == KWG_LOCAL)
        add_local(w, kwg_format(w->arena, "    __local %s %s[%" PRId64 "];\n", type, name,
                                array->length));
    else if (array->lanes)
        kwg_line(w->out, "union { %s vectors[%" PRId64 "]; %s at[%" PRId64 "]; } %s;",
                 kwg_vector_type(array->type, array->lanes), array->length / array->lanes, type,
                 array->length, name);
    else
        kwg_line(w->out, "%s %s[%" PRId64 "];", type, name, array->length);
}

static const char *identity(kwg_writer *w, kwg_accumulator accumulator)
{
    double value = accumulator.op == KWG_MUL;
    if (accumulator.op == KWG_MIN || accumulator.op == KWG_MAX)
        value = accumulator.op == KWG_MIN ? HUGE_VAL : -HUGE_VAL;
    return kwg_literal(w, accumulator.type,
                       kwg_convert_constant(kwg_real_bits(value), KW_F64, accumulator.type));
}

static bool is_packed(const kwg_writer *w, kwg_element element)
{
    return w->routine->arrays.at[element.array].space != KWG_PRIVATE;
}

static const char *accumulated(kwg_writer *w, kw_type type, kwg_element element)
{
    return is_packed(w, element) ? kwg_unpacked(w, type, element_text(w, element))
                                 : element_text(w, element);
}

static void emit_combination(kwg_writer *w, const kwg_nest *statement)
{
    const kw_type type = statement->accumulator.type;
    const char *value = statement->from.index ? accumulated(w, type, statement->from)
                                              : identity(w, statement->accumulator);
    if (!statement->replaces)
        value = kwg_apply(w, statement->accumulator.op, type, 1,
                          accumulated(w, type, statement->to), value);
    kwg_line(w->out, "%s = %s;", element_text(w, statement->to),
             is_packed(w, statement->to) ? kwg_packed(w, type, value) : value);
}

/* Each line of an inlined routine moves in to where it is pasted. */
static void emit_inlined(kwg_writer *w, const kwg_nest *call)
{
    const kwg_routine *callee = call->callee;
    kwg_line(w->out, "%sconst long *const p = table + %s;", w->parameter_space,
             kwg_term_text(w, call->a));
    for (int n = 0; n < callee->buffers.count; n++)
        kwg_line(w->out, "__global char *const m%d = %s;", n, kwg_term_text(w, call->buffers[n]));
    for (int n = 0; n < KWG_ARGUMENTS; n++)
        if (callee->argument[n])
            kwg_line(w->out, "const long %s = %s;", callee->variables.at[callee->argument[n]].name,
                     kwg_term_text(w, call->arguments[n]));
    add_local(w, callee->printed->locals);
    for (const char *line = callee->printed->code; *line; line += strcspn(line, "\n") + 1)
        kwg_print(w->out, "%*s%.*s\n", 4 * (w->out->depth - 1), "", (int)strcspn(line, "\n"), line);
}

static void emit_call(kwg_writer *w, const kwg_nest *call)
{
    const kwg_routine *callee = call->callee;
    const char *name = kwg_callee_name(w, callee);
    if (callee->inlined) {
        emit_inlined(w, call);
        return;
    }
    kwg_text text = {.arena = w->arena};
    kwg_print(&text, "%s(table + %s", name, operand_text(w, call->a));
    for (int n = 0; n < KWG_ARGUMENTS; n++)
        if (callee->argument[n])
            kwg_print(&text, ", %s", kwg_term_text(w, call->arguments[n]));
    for (int n = 0; n < callee->buffers.count; n++)
        kwg_print(&text, ",\n%*s%s", 4 * (w->out->depth + 1), "",
                  kwg_term_text(w, call->buffers[n]));
    kwg_line(w->out, "%s%s%s);", call->target ? kwg_variable_name(w, call->target) : "",
             call->target ? " = " : "", text.chars);
}

static void emit_effect(kwg_writer *w, const kwg_nest *statement)
{
    static const char *const prefetches[] = {[KWG_PREFETCH_NEAR] = "prefetch_near",
                                             [KWG_PREFETCH_AHEAD] = "prefetch",
                                             [KWG_PREFETCH_SWEPT] = "prefetch",
                                             [KWG_PREFETCH_SPREAD] = "prefetch_spread"};
    if (statement->kind == KWG_NEST_PUT)
        kwg_line(w->out, "%s = %s;", element_text(w, statement->to),
                 kwg_term_text(w, statement->a));
    else if (statement->kind == KWG_NEST_PUBLISH)
        kwg_line(w->out, "%s(&%s, %s);", library_name(w, "publish"), element_text(w, statement->to),
                 kwg_term_text(w, statement->a));
    else if (statement->kind == KWG_NEST_PREFETCH)
        kwg_line(w->out, "%s(%s + %s, %d);", library_name(w, prefetches[statement->prefetch]),
                 kwg_row(w, statement->target), kwg_term_text(w, statement->a), statement->bytes);
    else if (statement->kind == KWG_NEST_FENCE)
        kwg_line(w->out, "%s();", library_name(w, "fence"));
    else if (statement->kind == KWG_NEST_BARRIER)
        kwg_line(w->out, "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);");
    else
        kwg_line(w->out, "break;");
}

static const char *qualifier_of(const kwg_counter *variable)
{
    return variable->opaque ? "volatile " : variable->changes ? "" : "const ";
}

static void emit_statement(kwg_writer *w, const kwg_nest *statement)
{
    switch (statement->kind) {
    case KWG_NEST_LET:
        kwg_line(w->out, "%s%s %s = %s;",
                 qualifier_of(&w->routine->variables.at[statement->target]),
                 type_of(w, statement->target), kwg_variable_name(w, statement->target),
                 kwg_term_text(w, statement->a));
        break;
    case KWG_NEST_SET:
        kwg_line(w->out, "%s = %s;", kwg_variable_name(w, statement->target),
                 kwg_term_text(w, statement->a));
        break;
    case KWG_NEST_FOR:
        emit_loop(w, statement);
        break;
    case KWG_NEST_IF:
        if (statement->a)
            kwg_open(w->out, "if (%s)", kwg_term_text(w, statement->a));
        else
            open_plain_block(w);
        emit_inside(w, statement);
        break;
    case KWG_NEST_ELSE:
        kwg_open(w->out, "else");
        emit_inside(w, statement);
        break;
    case KWG_NEST_ALLOCATE:
        emit_allocation(w, statement);
        break;
    case KWG_NEST_COMBINE:
        emit_combination(w, statement);
        break;
    case KWG_NEST_BODY:
        kwg_emit_body(w, statement);
        break;
    case KWG_NEST_CALL:
        emit_call(w, statement);
        break;
    default:
        emit_effect(w, statement);
        break;
    }
}

void kwg_emit_block(kwg_writer *w, const kwg_nest *block)
{
    for (int n = 0; n < block->inner.count; n++)
        emit_statement(w, block->inner.at[n]);
}
