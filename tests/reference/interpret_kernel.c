#include "interpret.h"
#include "reduction.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A value, and the set of faults that went into it. */
typedef struct traced {
    ref_value value;
    uint64_t faults;
} traced;

/* What an access names: a cell, a local, or nothing if it is out of bounds. */
typedef struct location {
    void *cells;
    int64_t place;
    traced *local;
    uint64_t faults;
} location;

typedef enum flow { GO_ON, BROKE, CONTINUED, RETURNED } flow;

typedef struct machine {
    ref_state *state;
    const ref_kernel *kernel;
    int64_t point[3];
    int64_t count[3], place[3]; /* of the domain's points, and of this one among them */
    traced locals[MAX_LOCALS][MAX_ELEMENTS];
    ref_reduction reductions[MAX_REDUCTIONS];
    bool produces; /* it writes a temporary */
} machine;

static traced evaluate(machine *m, const ref_node *node);
static flow execute_block(machine *m, const ref_statement *first);

static void move(machine *m, const int offset[3], int direction)
{
    for (int axis = 0; axis < 3; axis++)
        m->point[axis] += (int64_t)direction * offset[axis];
}

/* A subscript, or the condition of a select. */
static ref_value steer(machine *m, const ref_node *node, uint64_t *faults)
{
    const traced result = evaluate(m, node);
    m->state->may_report |= result.faults;
    *faults |= result.faults;
    return result.value;
}

static location locate_cell(machine *m, const ref_node *node)
{
    const ref_array *array = &m->state->program->arrays[node->id];
    const kw_shape *shape = &m->state->shapes[node->id];
    location found = {0};
    int64_t cell[3] = {0};
    const int64_t component = node->operand[3] ? steer(m, node->operand[3], &found.faults).i : 0;
    bool inside = component >= 0 && component < shape->components;
    for (int axis = 0; axis < array->rank; axis++) {
        const ref_node *subscript = node->operand[axis];
        const int64_t index = subscript ? steer(m, subscript, &found.faults).i : m->point[axis];
        inside &= index >= -shape->halo[axis] && index < shape->extent[axis] + shape->halo[axis];
        cell[axis] = inside ? array->first[axis] + index * array->step[axis] : 0;
    }
    if (inside) {
        found.cells = m->state->cells[array->root];
        found.place = ref_place(&m->state->shapes[array->root], cell, array->component + component);
    } else {
        found.faults |= UINT64_C(1) << node->id;
    }
    return found;
}

static location locate_element(machine *m, const ref_node *node)
{
    location found = {0};
    const int64_t index = steer(m, node->operand[0], &found.faults).i;
    if (index >= 0 && index < m->kernel->locals[node->id].length)
        found.local = &m->locals[node->id][index];
    else
        found.faults |= UINT64_C(1) << LOCAL_FAULT;
    return found;
}

static location locate(machine *m, const ref_node *node)
{
    if (node->kind == LOCAL)
        return (location){.local = m->locals[node->id]};
    if (node->kind != SHIFT)
        return node->kind == CELL ? locate_cell(m, node) : locate_element(m, node);
    move(m, node->offset, 1);
    const location found = locate(m, node->operand[0]);
    move(m, node->offset, -1);
    return found;
}

static traced fetch(location from, ref_type type)
{
    traced result = from.local ? *from.local : (traced){.value = {.type = type}};
    if (from.cells)
        result.value = ref_load(type, from.cells, from.place);
    result.faults |= from.faults;
    return result;
}

static void put(machine *m, location to, ref_type type, traced source)
{
    source.value = ref_convert(type, source.value);
    m->state->must_report |= to.faults | (to.cells ? source.faults : 0);
    m->state->may_report |= source.faults;
    if (to.local)
        *to.local = source;
    if (to.cells)
        ref_store(to.cells, to.place, source.value);
}

static traced choose(machine *m, const ref_node *node)
{
    uint64_t faults = 0;
    const bool first = ref_truth(steer(m, node->operand[0], &faults));
    traced result = {.value = ref_integer(KW_I32, first)};
    if (node->op == OP_SELECT) {
        result = evaluate(m, node->operand[first ? 1 : 2]);
        result.value = ref_convert(node->type, result.value);
    } else if (first == (node->op == OP_AND)) {
        result = evaluate(m, node->operand[1]);
        result.value = ref_integer(KW_I32, ref_truth(result.value));
    }
    result.faults |= faults;
    return result;
}

static uint64_t fault_if(const machine *m, bool happened, int fault)
{
    return (uint64_t)(happened && !m->kernel->unchecked) << fault;
}

static traced operate(machine *m, const ref_node *node)
{
    if (node->op == OP_SELECT || node->op == OP_AND || node->op == OP_OR)
        return choose(m, node);
    ref_value operands[3] = {0};
    uint64_t faults = 0;
    for (int n = 0; n < REF_OPERATORS[node->op].arity; n++) {
        const traced operand = evaluate(m, node->operand[n]);
        operands[n] = operand.value;
        faults |= operand.faults;
    }
    const ref_value result = ref_apply(node->op, operands);
    if (ref_divides(node->op) && !ref_is_float(result.type))
        faults |= fault_if(m, !ref_truth(operands[1]), DIVISION_FAULT);
    if (node->op == OP_SUB && node->type == KW_I64 && node->operand[0]->kind == REDUCTION) {
        int64_t difference;
        faults |= fault_if(m, __builtin_sub_overflow(operands[0].i, operands[1].i, &difference),
                           OVERFLOW_FAULT);
    }
    return (traced){result, faults};
}

static traced transform(machine *m, const ref_node *node)
{
    move(m, node->offset, 1);
    traced result = evaluate(m, node->operand[0]);
    move(m, node->offset, -1);
    result.value =
        (node->kind == REINTERPRET ? ref_reinterpret : ref_convert)(node->type, result.value);
    return result;
}

static traced evaluate(machine *m, const ref_node *node)
{
    switch (node->kind) {
    case LITERAL:
        return (traced){.value = node->literal};
    case SCALAR:
        return (traced){.value = m->state->scalars[node->id]};
    case COORDINATE:
        return (traced){.value = {.type = KW_I64, .i = m->point[node->axis]}};
    case EXTENT:
        return (traced){
            .value = {.type = KW_I64, .i = m->state->shapes[node->id].extent[node->axis]}};
    case LOCAL:
    case ELEMENT:
    case CELL:
        return fetch(locate(m, node), node->type);
    case OPERATION:
        return operate(m, node);
    case REDUCTION:
        return (traced){
            ref_reduction_result(&m->reductions[node->id]),
            fault_if(m, ref_reduction_overflowed(&m->reductions[node->id]), OVERFLOW_FAULT)};
    default:
        return transform(m, node);
    }
}

/* A value that has an effect, so that its faults count. */
static ref_value consume(machine *m, const ref_node *node)
{
    const traced result = evaluate(m, node);
    m->state->must_report |= result.faults;
    return result.value;
}

static void assign(machine *m, const ref_statement *statement)
{
    traced values[MAX_TARGETS];
    for (int n = 0; n < statement->count; n++)
        values[n] = evaluate(m, statement->value[n]);
    for (int n = 0; n < statement->count; n++) {
        const ref_node *target = statement->target[n];
        put(m, locate(m, target), target->type, values[n]);
        while (target->kind == SHIFT)
            target = target->operand[0];
        m->produces |=
            target->kind == CELL && m->state->program->arrays[target->id].storage == TEMPORARY;
    }
}

static void declare(machine *m, const ref_statement *statement)
{
    const ref_local *local = &m->kernel->locals[statement->local];
    traced *elements = m->locals[statement->local];
    for (int n = 0; n < local->length; n++)
        elements[n] =
            (traced){.value = local->is_table ? local->table[n]
                                              : (ref_value){.type = (ref_type)local->type}};
    if (statement->kind == LET)
        elements[0] = evaluate(m, statement->value[0]);
    if (local->is_variable)
        m->state->may_report |= elements[0].faults;
}

static void update(machine *m, const ref_statement *statement)
{
    const ref_type type = statement->target[0]->type;
    const location cell = locate(m, statement->target[0]);
    traced result = evaluate(m, statement->value[0]);
    result.value =
        ref_apply2(statement->op, fetch(cell, type).value, ref_convert(type, result.value));
    put(m, cell, type, result);
}

static flow run_for(machine *m, const ref_statement *loop)
{
    ref_value *counter = &m->locals[loop->local][0].value;
    *counter = ref_convert(KW_I64, consume(m, loop->value[0]));
    for (; counter->i < consume(m, loop->value[1]).i; counter->i++) {
        const flow end = execute_block(m, loop->body);
        if (end == BROKE || end == RETURNED)
            return end == BROKE ? GO_ON : end;
    }
    return GO_ON;
}

static flow run_while(machine *m, const ref_statement *loop)
{
    while (ref_truth(consume(m, loop->value[0]))) {
        const flow end = execute_block(m, loop->body);
        if (end == BROKE || end == RETURNED)
            return end == BROKE ? GO_ON : end;
        execute_block(m, loop->other);
    }
    return GO_ON;
}

static void reduce(machine *m, const ref_node *reduction)
{
    const ref_value value = consume(m, reduction->operand[0]);
    ref_reduction_take(&m->reductions[reduction->id], m->count, m->place, value);
}

static flow execute(machine *m, const ref_statement *statement)
{
    switch (statement->kind) {
    case IF:
        return execute_block(m, ref_truth(consume(m, statement->value[0])) ? statement->body
                                                                           : statement->other);
    case FOR:
        return run_for(m, statement);
    case WHILE:
        return run_while(m, statement);
    case BREAK:
        return BROKE;
    case CONTINUE:
        return CONTINUED;
    case RETURN:
        return RETURNED;
    case ASSIGN:
        assign(m, statement);
        break;
    case LET:
    case DECLARE:
        declare(m, statement);
        break;
    case ATOMIC:
        update(m, statement);
        break;
    case REDUCE:
        reduce(m, statement->value[1]);
        break;
    case SET:
        break;
    }
    return GO_ON;
}

static flow execute_block(machine *m, const ref_statement *first)
{
    flow end = GO_ON;
    for (const ref_statement *statement = first; statement && end == GO_ON;
         statement = statement->next)
        end = execute(m, statement);
    return end;
}

/* Counts the kernel's points, or with `running`, runs them. A list is one row. */
static int64_t visit(machine *m, const int64_t begin[3], const int64_t end[3], bool running)
{
    const int *stride = m->kernel->stride;
    int64_t *point = m->point;
    int64_t visited = 0;
    int64_t at[3];
    for (at[2] = begin[2]; at[2] < end[2]; at[2] += stride[2]) {
        for (at[1] = begin[1]; at[1] < end[1]; at[1] += stride[1]) {
            for (at[0] = begin[0]; at[0] < end[0]; at[0] += stride[0]) {
                for (int axis = 0; axis < 3; axis++)
                    point[axis] = m->kernel->sweep[axis] < 0
                                      ? begin[axis] + end[axis] - 1 - at[axis]
                                      : at[axis];
                if (m->kernel->listed && !ref_is_listed(m->state, point))
                    continue;
                if (running) {
                    m->place[0] = visited % m->count[0];
                    m->place[1] = visited / m->count[0] % m->count[1];
                    m->place[2] = visited / m->count[0] / m->count[1];
                    execute_block(m, m->kernel->body);
                }
                visited++;
            }
        }
    }
    return visited;
}

/* An unsigned difference is taken to be a signed one that has wrapped. */
static bool fits(ref_type type, ref_value total, bool is_difference)
{
    if (ref_is_float(type))
        return true;
    if (ref_is_float(total.type)) {
        const double end = ldexp(1, ref_bits(type) - ref_is_signed(type));
        return trunc(total.f) < end && trunc(total.f) >= (ref_is_signed(type) ? -end : 0);
    }
    const ref_value kept = ref_convert(type, total);
    const bool changes_sign = total.i < 0 && ref_is_signed(type) != ref_is_signed(total.type);
    return kept.u == total.u && (!changes_sign || (is_difference && ref_is_signed(type)));
}

static void assign_total(machine *m, const ref_statement *statement)
{
    const ref_node *scalar = statement->target[0];
    const ref_value total = consume(m, statement->value[0]);
    const bool is_difference = statement->value[0] != statement->value[1];
    m->state->must_report |= fault_if(m, !fits(scalar->type, total, is_difference), OVERFLOW_FAULT);
    m->state->scalars[scalar->id] = ref_convert(scalar->type, total);
}

void ref_interpret_kernel(ref_state *state, const ref_kernel *kernel, const int64_t begin[3],
                          const int64_t end[3])
{
    machine *m = ref_allocate(sizeof *m);
    m->state = state;
    m->kernel = kernel;
    for (int axis = 0; axis < 3; axis++)
        m->count[axis] = kernel->listed ? 1
                                        : (end[axis] - begin[axis] + kernel->stride[axis] - 1) /
                                              kernel->stride[axis];
    if (kernel->listed)
        m->count[0] = visit(m, begin, end, false);

    for (const ref_statement *s = kernel->body; s; s = s->next)
        if (s->kind == REDUCE)
            ref_reduction_start(&m->reductions[s->value[1]->id], s->value[1]->op,
                                s->value[1]->type);
    const uint64_t earlier = state->must_report;
    visit(m, begin, end, true);
    if (m->produces) {
        state->of_producers |= state->must_report;
        state->must_report = earlier;
    }
    for (const ref_statement *s = kernel->body; s; s = s->next) {
        if (s->kind == REDUCE)
            assign_total(m, s);
        else if (s->kind == SET)
            state->scalars[s->target[0]->id] =
                ref_convert(s->target[0]->type, consume(m, s->value[0]));
    }
    free(m);
}
