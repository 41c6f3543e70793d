/* Expressions, evaluated at the current statement. */
#include "lower/lowerer.h"

static int64_t pack(kwg_result result)
{
    return (int64_t)((uint64_t)(uint32_t)result.fault << 32 | (uint32_t)result.value);
}

static kwg_result unpack(int64_t packed)
{
    return (kwg_result){(kwg_value)(uint32_t)packed, (kwg_value)(uint32_t)((uint64_t)packed >> 32)};
}

static kwg_result result_of(const kwg_lowerer *l, kwg_id id)
{
    return unpack(kwg_walk_result(&l->values, id));
}

static kwg_value index_constant(kwg_lowerer *l, int64_t value)
{
    return kwg_make_constant(l, KW_I64, (uint64_t)value);
}

kwg_value kwg_make_extent(kwg_lowerer *l, int object, int axis)
{
    const kwg_object *described = &l->unit->objects.at[object];
    if (axis == KWG_COMPONENT_AXIS)
        return index_constant(l, described->shape.components);
    if (described->kind != KWG_ARRAY)
        return index_constant(l, described->shape.extent[axis]);
    return kwg_make(
        l, (kwg_instruction){.op = KWG_EXTENT,
                             .type = KW_I64,
                             .aux = (uint8_t)axis,
                             .object = object,
                             .affine = {.offset = described->shape.extent[axis], .sized = true}});
}

kwg_value kwg_make_scalar(kwg_lowerer *l, int object)
{
    const kwg_object *scalar = &l->unit->objects.at[object];
    if (scalar->constant)
        return kwg_make_constant(l, scalar->type, kwg_unpack(scalar->type, scalar->value));
    return kwg_make(
        l, (kwg_instruction){.op = KWG_SYMBOL, .type = (uint8_t)scalar->type, .object = object});
}

static kwg_value lower_coordinate(kwg_lowerer *l, int axis)
{
    const kwg_kernel *kernel = l->kernel;
    kwg_instruction in = {
        .op = KWG_COORDINATE, .type = KW_I64, .aux = (uint8_t)axis, .level = KWG_AT_POINT};
    if (l->job->phase == KWG_ONCE)
        return KWG_PER_POINT;
    if (kernel->has_box && axis >= kernel->rank)
        return index_constant(l, 0);
    in.affine.coefficient[axis] = 1;
    if (kernel->domain.kind == KWG_LISTED || kernel->domain.kind == KWG_GROUPED) {
        in.variation = KWG_VARYING;
    } else if (axis == 0) {
        in.variation = KWG_LINEAR;
        in.stride = kernel->domain.step[0];
    } else {
        in.level = KWG_AT_ROW;
    }
    return kwg_make(l, in);
}

static kwg_value lower_group_value(kwg_lowerer *l, const kwg_node *node)
{
    const kwg_domain *domain = &l->kernel->domain;
    if (domain->kind != KWG_GROUPED)
        kwg_refuse_kernel(l->arena->escape, KW_ERROR_EXPRESSION, l->kernel, l->statement,
                          "it uses work-groups, but the kernel has none; call kw_kernel_groups");
    if (node->op == KWG_GROUP_SIZE)
        return index_constant(l, domain->group_size[node->aux]);
    if (l->job->phase == KWG_ONCE)
        return KWG_PER_POINT;
    return kwg_make(
        l, (kwg_instruction){.op = node->op,
                             .type = KW_I64,
                             .aux = node->aux,
                             .level = KWG_AT_POINT,
                             .variation = node->op == KWG_LOCAL_ID ? KWG_VARYING : KWG_UNIFORM});
}

static kwg_result lower_symbol(kwg_lowerer *l, int object)
{
    const int variable = kwg_object_variable(l, object, 0);
    if (l->unit->objects.at[object].kind == KWG_SCALAR && !l->states.at[variable].declared)
        return (kwg_result){kwg_make_scalar(l, object), 0};
    return kwg_read(l, variable);
}

static kwg_value lower_total(kwg_lowerer *l, const kwg_node *node)
{
    if (l->job->phase == KWG_POINTS)
        return KWG_AFTER_POINTS;
    const int index = l->first_total + (int)node->bits;
    const kwg_accumulator accumulator = l->body->accumulators.at[index];
    const kwg_value total = kwg_make(l, (kwg_instruction){.op = KWG_TOTAL,
                                                          .type = (uint8_t)accumulator.type,
                                                          .bits = (uint64_t)index});
    return accumulator.op == KWG_PAIR_ADD ? kwg_make_op(l, KWG_PAIR_ROUND, KW_F32, total, 0)
                                          : total;
}

static bool has_branch(const kwg_lowerer *l)
{
    const kwg_node *nodes = l->unit->graph.nodes.at;
    const kwg_id value = l->statement->value, target = l->statement->target;
    return value && (nodes[value].traits | nodes[target].traits) & KWG_HAS_BRANCH;
}

static kwg_result lower_load(kwg_lowerer *l, kwg_id id)
{
    const kwg_node *node = &l->unit->graph.nodes.at[id];
    kwg_cell cell = {.object = (int)node->bits};
    for (int axis = 0; axis < 4; axis++)
        cell.index[axis] = result_of(l, node->operand[axis]);
    cell.conditional =
        kwg_is_conditional(l) || (has_branch(l) && !kwg_walk_result(&l->unconditional, id));
    return kwg_lower_load(l, &cell);
}

/* The rule looks at the statement's own text alone, so fusing kernels cannot change a rounding. */
static kwg_value fuse_multiply_add(kwg_lowerer *l, const kwg_node *sum)
{
    const kwg_node *nodes = l->unit->graph.nodes.at;
    const int side = nodes[sum->operand[1]].op == KWG_MUL;
    const kwg_node *product = &nodes[sum->operand[side]];
    if (l->kernel->options.strict || !kwg_is_float(sum->type) || product->op != KWG_MUL)
        return 0;
    kwg_instruction fused = {.op = KWG_FMA, .type = sum->type};
    fused.operand[0] = result_of(l, product->operand[0]).value;
    fused.operand[1] = result_of(l, product->operand[1]).value;
    fused.operand[2] = result_of(l, sum->operand[!side]).value;
    if (sum->op == KWG_SUB) {
        kwg_value *negated = &fused.operand[side ? 0 : 2];
        *negated = kwg_make_op(l, KWG_NEG, sum->type, *negated, 0);
    }
    return kwg_make(l, fused);
}

static kwg_value fault_if(kwg_lowerer *l, kwg_value condition, kwg_value then, kwg_value otherwise)
{
    if (then == otherwise)
        return then;
    const kwg_value none = kwg_make_constant(l, KW_I32, 0);
    return kwg_make_select(l, condition, then ? then : none, otherwise ? otherwise : none);
}

static kwg_result lower_branch(kwg_lowerer *l, const kwg_node *node, const kwg_result *in)
{
    const kwg_value condition = kwg_make_truth(l, in[0].value);
    kwg_value value, fault;
    if (node->op == KWG_SELECT) {
        value = kwg_make_select(l, condition, in[1].value, in[2].value);
        fault = fault_if(l, condition, in[1].fault, in[2].fault);
    } else {
        const kwg_value right = node->op == KWG_NOT ? 0 : kwg_make_truth(l, in[1].value);
        value = kwg_make_op(l, KWG_CONVERT, KW_I32,
                            kwg_make_op(l, node->op, KWG_BOOL, condition, right), 0);
        fault = node->op == KWG_AND ? fault_if(l, condition, in[1].fault, 0)
                                    : fault_if(l, condition, 0, in[1].fault);
    }
    return (kwg_result){value, kwg_join_faults(l, in[0].fault, fault)};
}

static kwg_value lower_operation(kwg_lowerer *l, const kwg_node *node, const kwg_result *in)
{
    const kwg_value fused =
        node->op == KWG_ADD || node->op == KWG_SUB ? fuse_multiply_add(l, node) : 0;
    if (fused)
        return fused;
    if (node->op == KWG_FENCE)
        return in[0].value;
    if (node->op == KWG_CONVERT)
        return kwg_make_convert(l, node->type, in[0].value);
    if (node->op < KWG_OPERATOR_END && kwg_operators[node->op].rule == KWG_RULE_COMPARISON)
        return kwg_make_op(l, KWG_CONVERT, KW_I32,
                           kwg_make_op(l, node->op, KWG_BOOL, in[0].value, in[1].value), 0);
    if (node->op == KWG_FMA || node->op == KWG_CALL)
        return kwg_make(l, (kwg_instruction){.op = node->op,
                                             .type = node->type,
                                             .object = (int)node->bits,
                                             .operand = {in[0].value, in[1].value, in[2].value}});
    return kwg_make_op(l, node->op, node->type, in[0].value, in[1].value);
}

static kwg_result lower_node(kwg_lowerer *l, kwg_id id)
{
    const kwg_node *node = &l->unit->graph.nodes.at[id];
    kwg_result in[3], result = {0, 0};
    for (int n = 0; n < 3; n++)
        in[n] = result_of(l, node->operand[n]);
    switch (node->op) {
    case KWG_CONSTANT:
        return (kwg_result){kwg_make_constant(l, node->type, node->bits), 0};
    case KWG_COORDINATE:
        return (kwg_result){lower_coordinate(l, node->aux), 0};
    case KWG_EXTENT:
        return (kwg_result){kwg_make_extent(l, (int)node->bits, node->aux), 0};
    case KWG_GROUP_ID:
    case KWG_GROUP_COUNT:
    case KWG_GROUP_SIZE:
    case KWG_LOCAL_ID:
        return (kwg_result){lower_group_value(l, node), 0};
    case KWG_SYMBOL:
        return lower_symbol(l, (int)node->bits);
    case KWG_TOTAL:
        return (kwg_result){lower_total(l, node), 0};
    case KWG_LOAD:
        return lower_load(l, id);
    case KWG_SELECT:
    case KWG_AND:
    case KWG_OR:
    case KWG_NOT:
        return lower_branch(l, node, in);
    default:
        result.value = lower_operation(l, node, in);
        for (int n = 0; n < 3; n++)
            result.fault = kwg_join_faults(l, result.fault, in[n].fault);
        return result;
    }
}

static int64_t visit_value(kwg_walk *walk, kwg_id id)
{
    return pack(lower_node(walk->data, id));
}

static int descend_unconditionally(const kwg_node *node)
{
    return node->op == KWG_SELECT || node->op == KWG_AND || node->op == KWG_OR ? 1
                                                                               : KWG_NODE_OPERANDS;
}

static int64_t visit_unconditional(kwg_walk *walk, kwg_id id)
{
    (void)walk;
    return id;
}

void kwg_expressions_start(kwg_lowerer *l)
{
    const kwg_graph *graph = &l->unit->graph;
    l->values = (kwg_walk){graph, {.arena = l->arena}, NULL, visit_value, .data = l};
    l->unconditional = (kwg_walk){
        graph, {.arena = l->arena}, descend_unconditionally, visit_unconditional, .data = l};
}

void kwg_expressions_next_statement(kwg_lowerer *l)
{
    kwg_map_clear(&l->values.results);
    kwg_map_clear(&l->unconditional.results);
    if (kwg_is_conditional(l) || !has_branch(l))
        return;
    kwg_walk_from(&l->unconditional, l->statement->value);
    kwg_walk_from(&l->unconditional, l->statement->target);
}

kwg_result kwg_lower_expression(kwg_lowerer *l, kwg_id id)
{
    return unpack(kwg_walk_from(&l->values, id));
}
