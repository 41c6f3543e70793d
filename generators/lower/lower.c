/* Statements, kernels, and the passes over them. */
#include "lower/lowerer.h"

#include <stdarg.h>
#include <stdio.h>

void kwg_refuse_kernel(kwg_escape *escape, kw_status status, const kwg_kernel *kernel,
                       const kwg_statement *statement, const char *format, ...)
{
    char cause[KWG_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    kwg_refuse(escape, status, "kernel %s%s%s: %s", kwg_describe_name(kernel->name, "one").text,
               statement ? ", " : "", statement ? statement->label : "", cause);
}

static const kwg_node *node_at(const kwg_lowerer *l, kwg_id id)
{
    return &l->unit->graph.nodes.at[id];
}

static const kwg_node *head(const kwg_lowerer *l, kwg_id list)
{
    return node_at(l, node_at(l, list)->operand[0]);
}

static kwg_id rest(const kwg_lowerer *l, kwg_id list)
{
    return node_at(l, list)->operand[1];
}

static kwg_kind kind_of(const kwg_lowerer *l, const kwg_node *target)
{
    return l->unit->objects.at[target->bits].kind;
}

static kwg_cell lower_cell(kwg_lowerer *l, const kwg_node *target)
{
    kwg_cell cell = {.object = (int)target->bits, .conditional = kwg_is_conditional(l)};
    for (int axis = 0; axis < 4; axis++)
        cell.index[axis] = kwg_lower_expression(l, target->operand[axis]);
    return cell;
}

static void assign_scalar(kwg_lowerer *l, int object, kwg_result value)
{
    if (l->job->phase == KWG_POINTS) {
        value.value = KWG_AFTER_POINTS;
    } else if (value.value < 0 || l->predicate < 0) {
        kwg_make_effect(l, (kwg_instruction){.op = KWG_PUBLISH, .operand = {value.value}});
    } else {
        kwg_report(l, value.fault);
    }
    kwg_write(l, kwg_object_variable(l, object, 0), (kwg_result){value.value, 0});
}

/* The fault of a total that does not fit the integer that `source` converts it to. At the points, a
 * scalar that holds a total counts only by itself, so that arithmetic with it costs no checks. */
static kwg_value check_total(kwg_lowerer *l, const kwg_node *source, kwg_value value)
{
    const kwg_node *from = node_at(l, source->operand[0]);
    if (source->op != KWG_CONVERT || kwg_is_float(source->type) || value <= 0)
        return 0;
    const kwg_value total = kwg_lower_expression(l, source->operand[0]).value;
    if (!l->body->code.at[total].has_total &&
        !(from->op == KWG_SYMBOL && l->unit->objects.at[from->bits].has_totals))
        return 0;
    return kwg_is_float(from->type) ? kwg_check_real_total(l, total, source->type)
                                    : kwg_check_assigned_total(l, value);
}

static void assign(kwg_lowerer *l, const kwg_node *target, const kwg_node *source, kwg_result value)
{
    const int object = (int)target->bits;
    value.fault = kwg_join_faults(l, value.fault, check_total(l, source, value.value));
    if (target->op == KWG_LOAD) {
        const kwg_cell cell = lower_cell(l, target);
        kwg_lower_store(l, &cell, value);
    } else if (kind_of(l, target) == KWG_SCALAR) {
        assign_scalar(l, object, value);
    } else if (l->statement->verb == KWG_DO_DECLARE) {
        kwg_declare(l, kwg_object_variable(l, object, 0), value);
    } else {
        kwg_write(l, kwg_object_variable(l, object, 0), value);
    }
}

/* The first loop evaluates everything; the second finds those results again, so it sees no store.
 */
static void lower_assignment(kwg_lowerer *l)
{
    for (int storing = 0; storing < 2; storing++) {
        kwg_id values = l->statement->value;
        for (kwg_id targets = l->statement->target; targets; targets = rest(l, targets)) {
            const kwg_result value = kwg_lower_expression(l, node_at(l, values)->operand[0]);
            if (storing)
                assign(l, head(l, targets), head(l, values), value);
            else
                lower_cell(l, head(l, targets));
            values = rest(l, values);
        }
    }
}

static void require_groups(const kwg_lowerer *l, const char *what)
{
    if (l->kernel->domain.kind != KWG_GROUPED)
        kwg_refuse_kernel(l->arena->escape, KW_ERROR_EXPRESSION, l->kernel, l->statement,
                          "%s needs work-groups; call kw_kernel_groups", what);
}

static void declare_array(kwg_lowerer *l)
{
    const kwg_node *array = head(l, l->statement->target);
    if (kind_of(l, array) == KWG_LOCAL_ARRAY)
        require_groups(l, "a local array");
    if (kind_of(l, array) != KWG_PRIVATE_ARRAY || l->predicate < 0)
        return;
    kwg_body_append(l->body, (kwg_instruction){
                                 .op = KWG_ZERO, .type = array->type, .object = (int)array->bits});
    kwg_forget_memory(l);
}

static void lower_atomic(kwg_lowerer *l)
{
    const kwg_result value = kwg_lower_expression(l, l->statement->value);
    const kwg_cell cell = lower_cell(l, head(l, l->statement->target));
    const kwg_value former = kwg_lower_atomic(l, &cell, value);
    const kwg_node *result = head(l, rest(l, l->statement->target));
    kwg_declare(l, kwg_object_variable(l, (int)result->bits, 0), (kwg_result){former, 0});
}

static void lower_print(kwg_lowerer *l)
{
    const kwg_result values = kwg_lower_expression(l, l->statement->value);
    kwg_report(l, values.fault);
    kwg_make_effect(l, (kwg_instruction){.op = KWG_PRINT, .operand = {values.value}});
}

static void lower_barrier(kwg_lowerer *l)
{
    require_groups(l, "a barrier");
    if (!kwg_is_uniform(l, l->predicate))
        kwg_refuse_kernel(
            l->arena->escape, KW_ERROR_HAZARD, l->kernel, l->statement,
            "a barrier must be reached by the whole group, but this one is under a condition, "
            "or after a return or break, that differs within a group");
    kwg_make_effect(l, (kwg_instruction){.op = KWG_BARRIER});
    kwg_forget_memory(l);
}

static void lower_statement(kwg_lowerer *l)
{
    const bool at_points = l->job->phase == KWG_POINTS;
    kwg_expressions_next_statement(l);
    switch (l->statement->verb) {
    case KWG_DO_ASSIGN:
    case KWG_DO_DECLARE:
        if (l->statement->value)
            lower_assignment(l);
        else
            declare_array(l);
        break;
    case KWG_DO_REDUCE:
        kwg_lower_reduction(l);
        break;
    case KWG_DO_ATOMIC:
        lower_atomic(l);
        break;
    case KWG_DO_PRINT:
        if (at_points)
            lower_print(l);
        break;
    case KWG_DO_BARRIER:
        if (at_points)
            lower_barrier(l);
        break;
    default:
        kwg_lower_control(l);
        break;
    }
}

static void visit_targets(kwg_lowerer *l, void (*visit)(kwg_lowerer *l, const kwg_node *target))
{
    for (int n = 0; n < l->kernel->statement_count; n++)
        for (kwg_id list = l->kernel->statements[n].target; list; list = rest(l, list))
            visit(l, head(l, list));
}

static void visit_kernels(kwg_lowerer *l, void (*visit)(kwg_lowerer *l))
{
    for (int n = 0; n < l->job->kernel_count; n++) {
        l->kernel_index = l->job->kernels[n];
        l->kernel = &l->unit->kernels.at[l->kernel_index];
        l->predicate = 0;
        visit(l);
    }
}

static void note_store(kwg_lowerer *l, const kwg_node *target)
{
    if (target->op == KWG_LOAD)
        kwg_map_put(&l->written, kwg_storage_of(l->unit, (int)target->bits), l->kernel_index);
}

static void note_stores(kwg_lowerer *l)
{
    visit_targets(l, note_store);
}

/* An assigned scalar and a temporary in registers are variables, declared before all control. */
static void declare_target(kwg_lowerer *l, const kwg_node *target)
{
    const int object = (int)target->bits;
    const kwg_object *described = &l->unit->objects.at[object];
    const bool scalar = described->kind == KWG_SCALAR;
    if (scalar && described->constant)
        kwg_refuse_kernel(l->arena->escape, KW_ERROR_EXPRESSION, l->kernel, NULL,
                          "it assigns %s, which is a build-time constant",
                          kwg_describe_name(described->name, "scalar").text);
    if (!scalar && !(l->job->in_registers && l->job->in_registers[object]))
        return;
    for (int component = 0; component < (scalar ? 1 : described->shape.components); component++) {
        const int variable = kwg_object_variable(l, object, component);
        if (l->states.at[variable].declared)
            continue;
        const kwg_value first =
            scalar ? kwg_make_scalar(l, object) : kwg_make_constant(l, described->type, 0);
        kwg_declare(l, variable, (kwg_result){first, 0});
    }
}

static void lower_kernel(kwg_lowerer *l)
{
    l->totals.count = 0;
    note_stores(l);
    visit_targets(l, declare_target);
    kwg_control_start(l);
    for (int n = 0; n < l->kernel->statement_count; n++) {
        l->statement = &l->kernel->statements[n];
        lower_statement(l);
    }
    /* What was known held for the lanes that had not returned. */
    if (l->frames.at[0].returned) {
        kwg_forget_writes(l, l->frames.at[0].first_write);
        kwg_forget_memory(l);
    }
}

static void publish_scalar(kwg_lowerer *l, const kwg_node *target)
{
    if (kind_of(l, target) != KWG_SCALAR)
        return;
    const int variable = kwg_object_variable(l, (int)target->bits, 0);
    if (!l->states.at[variable].declared)
        return;
    l->states.at[variable].declared = false;
    kwg_make_effect(l, (kwg_instruction){.op = KWG_PUBLISH,
                                         .type = target->type,
                                         .object = (int)target->bits,
                                         .operand = {kwg_read(l, variable).value}});
}

static void publish_scalars(kwg_lowerer *l)
{
    visit_targets(l, publish_scalar);
}

static kwg_body *lower(kwg_arena *arena, const kwg_lowering *job, bool alternating)
{
    kwg_lowerer l = {.job = job,
                     .alternating = alternating,
                     .unit = job->unit,
                     .arena = arena,
                     .body = KWG_NEW(arena, kwg_body, 1),
                     .variable_ids.arena = arena,
                     .written.arena = arena,
                     .stored.arena = arena,
                     .versions.arena = arena};
    l.body->arena = arena;
    kwg_body_reserve(l.body, l.unit->graph.nodes.count / l.unit->kernels.count * job->kernel_count);
    kwg_expressions_start(&l);
    visit_kernels(&l, note_stores);
    do {
        l.again = false;
        kwg_body_restart(l.body);
        kwg_variables_restart(&l);
        kwg_forget_memory(&l);
        visit_kernels(&l, lower_kernel);
        if (job->phase == KWG_ONCE)
            visit_kernels(&l, publish_scalars);
    } while (l.again);
    if (alternating)
        l.body->even_points = kwg_at_row_origin(&l, kwg_find_colour(l.body));
    kwg_body_prune(l.body);
    return l.body;
}

kwg_body *kwg_lower(kwg_arena *arena, const kwg_lowering *job)
{
    kwg_body *body = lower(arena, job, false);
    if (!job->may_alternate || !kwg_find_colour(body))
        return body;
    kwg_body *alternating = lower(arena, job, true);
    return alternating->even_points ? alternating : body;
}

kwg_body *kwg_lower_for_rehearsal(kwg_arena *arena, const kwg_unit *unit, int kernel,
                                  kwg_kind watched)
{
    kwg_fault_sites faults = {.arena = arena};
    const kwg_lowering job = {.unit = unit,
                              .phase = KWG_POINTS,
                              .kernels = &kernel,
                              .kernel_count = 1,
                              .faults = &faults,
                              .watched = &watched};
    return lower(arena, &job, false);
}
