/* Expressions, evaluated at the current statement. */
#include "lower/lowerer.h"

/* Branches that share a call each get their own copy of it, so nested ones can multiply. */
enum { MAX_BRANCH_VISITS = 1 << 17 };

static int64_t pack(kwg_result result)
{
    return (int64_t)((uint64_t)(uint32_t)result.fault << 32 | (uint32_t)result.value);
}

static kwg_result unpack(int64_t packed)
{
    return (kwg_result){(kwg_value)(uint32_t)packed, (kwg_value)(uint32_t)((uint64_t)packed >> 32)};
}

/* Whether it matters which lanes reach a node. Others are computed in every lane. */
static bool needs_reach(const kwg_lowerer *l, kwg_id id)
{
    const kwg_kind *watched = l->job->watched;
    const unsigned traits = KWG_HAS_CALL | (watched ? KWG_HAS_LOCAL_CELL : 0);
    return id &&
           (l->unit->graph.nodes.at[id].traits & traits || (watched && *watched == KWG_ARRAY));
}

static kwg_result result_of(const kwg_lowerer *l, kwg_id id)
{
    if (!needs_reach(l, id))
        return unpack(kwg_walk_result(&l->values, id));
    const int64_t *known = kwg_map_find(&l->calling, (uint64_t)id);
    return unpack(known ? *known : 0);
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
        return kwg_make_folded(l, scalar->type, kwg_unpack(scalar->type, scalar->value), true);
    return kwg_make(
        l, (kwg_instruction){.op = KWG_SYMBOL,
                             .type = (uint8_t)scalar->type,
                             .object = object,
                             .has_total = scalar->has_totals && l->job->phase == KWG_ONCE});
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
    } else if (axis == kwg_lane_axis(&kernel->domain)) {
        in.variation = KWG_LINEAR;
        in.stride = l->alternating ? 2 : kernel->domain.step[axis];
    } else if (!kernel->domain.sweep[0]) {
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

static bool has_branch(const kwg_lowerer *l)
{
    const kwg_node *nodes = l->unit->graph.nodes.at;
    const kwg_id value = l->statement->value, target = l->statement->target;
    return value && (nodes[value].traits | nodes[target].traits) & KWG_HAS_BRANCH;
}

static kwg_result lower_load(kwg_lowerer *l, kwg_id id, const kwg_result *in, kwg_value reach)
{
    const kwg_node *node = &l->unit->graph.nodes.at[id];
    kwg_cell cell = {.object = (int)node->bits, .reach = reach};
    for (int axis = 0; axis < 4; axis++)
        cell.index[axis] = in[axis];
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
    if (l->kernel->options.strict || !l->unit->target->fast_fma || !kwg_is_float(sum->type) ||
        product->op != KWG_MUL)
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
    then = kwg_fault_where(l, condition, then);
    return kwg_join_faults(l, then, kwg_fault_where(l, kwg_make_not(l, condition), otherwise));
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

/* Only a kernel on its own has ranges that move without a new plan. */
static bool is_never_negative(const kwg_lowerer *l, const kwg_affine *form)
{
    const kwg_kernel *kernel = l->kernel;
    int64_t least = form->offset;
    if (form->unknown != KWG_EXACT || form->sized || !kernel->has_box ||
        kernel->domain.kind == KWG_LISTED)
        return false;
    for (int axis = 0; axis < 3; axis++) {
        if (form->coefficient[axis] < 0 ||
            (form->coefficient[axis] && kernel->domain.ranged[axis] && !l->unit->replayed))
            return false;
        least += form->coefficient[axis] * kernel->box.begin[axis];
    }
    return least >= 0;
}

/* An index that is divided by a power of two, as the shift or mask that it equals; or 0. Those
 * are the forms in which grid transfers and colourings are recognised. */
static kwg_value divide_by_bits(kwg_lowerer *l, const kwg_node *node, const kwg_result *in)
{
    const bool truncates = node->op == KWG_DIV || node->op == KWG_REM;
    if ((!truncates && node->op != KWG_FLOORDIV && node->op != KWG_MOD) || node->type != KW_I64 ||
        in[0].value < 0 || in[1].value < 0)
        return 0;
    const kwg_instruction *index = &l->body->code.at[in[0].value];
    const kwg_instruction *by = &l->body->code.at[in[1].value];
    const int64_t divisor = by->op == KWG_CONSTANT ? (int64_t)by->bits : 0;
    if (divisor < 2 || divisor > KWG_MAX_STEP || divisor & (divisor - 1) ||
        !kwg_affine_moves(&index->affine) || (truncates && !is_never_negative(l, &index->affine)))
        return 0;
    const bool masks = node->op == KWG_REM || node->op == KWG_MOD;
    return kwg_make_op(l, masks ? KWG_BIT_AND : KWG_SHR, KW_I64, in[0].value,
                       index_constant(l, masks ? divisor - 1 : __builtin_ctzll((uint64_t)divisor)));
}

/* A quotient is judged once the domain is known, and a refusal then needs its statement. */
static kwg_value lower_conversion(kwg_lowerer *l, const kwg_node *node, kwg_value operand)
{
    const kwg_value value = kwg_make_convert(l, node->type, operand);
    if (node->bits == KWG_OF_QUOTIENT && value > 0 && l->body->code.at[value].op == KWG_CONVERT)
        l->body->code.at[value].statement = l->statement;
    return value;
}

static kwg_value lower_operation(kwg_lowerer *l, const kwg_node *node, const kwg_result *in)
{
    const kwg_value cheaper = node->op == KWG_ADD || node->op == KWG_SUB
                                  ? fuse_multiply_add(l, node)
                                  : divide_by_bits(l, node, in);
    if (cheaper)
        return cheaper;
    if (node->op == KWG_FENCE)
        return in[0].value;
    if (node->op == KWG_CONVERT)
        return lower_conversion(l, node, in[0].value);
    if (node->op < KWG_OPERATOR_END && kwg_operators[node->op].rule == KWG_RULE_COMPARISON)
        return kwg_make_op(l, KWG_CONVERT, KW_I32,
                           kwg_make_op(l, node->op, KWG_BOOL, in[0].value, in[1].value), 0);
    if (node->op == KWG_FMA)
        return kwg_make(l, (kwg_instruction){.op = KWG_FMA,
                                             .type = node->type,
                                             .operand = {in[0].value, in[1].value, in[2].value}});
    return kwg_make_op(l, node->op, node->type, in[0].value, in[1].value);
}

/* The fault that an operation on integers adds to those of its operands. */
static kwg_value check_operation(kwg_lowerer *l, const kwg_node *node, const kwg_result *in,
                                 kwg_value result)
{
    const kwg_op op = node->op;
    if (kwg_is_float(node->type) || result < 0)
        return 0;
    if (op == KWG_ADD || op == KWG_SUB || op == KWG_MUL)
        return kwg_check_running_total(l, op, in[0].value, in[1].value, result);
    if (op != KWG_DIV && op != KWG_REM && op != KWG_MOD && op != KWG_FLOORDIV)
        return 0;
    const kwg_instruction *divisor = &l->body->code.at[in[1].value];
    if (divisor->op == KWG_CONSTANT && divisor->bits)
        return 0;
    const kwg_value zero = kwg_make_not(l, kwg_make_truth(l, in[1].value));
    return kwg_fault_at(l, zero, (kwg_fault_site){.kind = KWG_FAULT_DIVISION}, 0);
}

/* A user's function may trap or never return, so it runs only in the lanes that reach it with sound
 * arguments, and does not leave a region. */
static kwg_result lower_call(kwg_lowerer *l, const kwg_node *node, kwg_result arguments,
                             kwg_value reach)
{
    kwg_value predicate = kwg_make_and(l, l->predicate, reach);
    if (arguments.fault)
        predicate =
            kwg_make_and(l, predicate, kwg_make_not(l, kwg_fault_of(l, arguments.fault).lanes));
    const kwg_instruction call = {.op = KWG_CALL,
                                  .type = node->type,
                                  .object = (int)node->bits,
                                  .operand = {arguments.value},
                                  .predicate = predicate,
                                  .level = kwg_is_conditional(l) ? KWG_AT_POINT : KWG_AT_START};
    return (kwg_result){kwg_make(l, call), arguments.fault};
}

/* `in` has the operands' results, and `reach` the lanes whose branches lead here. */
static kwg_result lower_node(kwg_lowerer *l, kwg_id id, const kwg_result *in, kwg_value reach)
{
    const kwg_node *node = &l->unit->graph.nodes.at[id];
    kwg_result result = {0, 0};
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
        return kwg_lower_total(l, (int)node->bits, node->type);
    case KWG_LOAD:
        return lower_load(l, id, in, reach);
    case KWG_CALL:
        return lower_call(l, node, in[0], reach);
    case KWG_SELECT:
    case KWG_AND:
    case KWG_OR:
    case KWG_NOT:
        return lower_branch(l, node, in);
    default:
        result.value = lower_operation(l, node, in);
        for (int n = 0; n < 3; n++)
            result.fault = kwg_join_faults(l, result.fault, in[n].fault);
        result.fault = kwg_join_faults(l, result.fault, check_operation(l, node, in, result.value));
        return result;
    }
}

static int64_t visit_value(kwg_walk *walk, kwg_id id)
{
    kwg_result in[KWG_NODE_OPERANDS];
    for (int n = 0; n < KWG_NODE_OPERANDS; n++)
        in[n] = result_of(walk->data, walk->graph->nodes.at[id].operand[n]);
    return pack(lower_node(walk->data, id, in, 0));
}

static int descend_unconditionally(const kwg_node *node)
{
    return node->op == KWG_SELECT || node->op == KWG_AND || node->op == KWG_OR ? 1
                                                                               : KWG_NODE_OPERANDS;
}

struct kwg_visit {
    kwg_id id;
    kwg_value reach;
    int done;         /* operands */
    int first_called; /* the first result of the branch in hand, counted from 1; or 0 */
    kwg_result in[KWG_NODE_OPERANDS];
};

static void begin_visit(kwg_lowerer *l, kwg_id id, kwg_value reach)
{
    if (reach && ++l->branch_visits > MAX_BRANCH_VISITS)
        kwg_refuse_kernel(l->arena->escape, KW_ERROR_LIMIT, l->kernel, l->statement,
                          "its branches reach calls or local arrays in more than %d ways; keep the "
                          "values that they share in locals, with let",
                          MAX_BRANCH_VISITS);
    *KWG_PUSH(l->arena, l->visits) = (struct kwg_visit){.id = id, .reach = reach};
}

static kwg_value reach_of_branch(kwg_lowerer *l, const kwg_node *node, const struct kwg_visit *at)
{
    kwg_value taken = kwg_make_truth(l, at->in[0].value);
    if (node->op == KWG_OR || at->done == 2)
        taken = kwg_make_not(l, taken);
    return kwg_make_and(l, at->reach, taken);
}

/* A node that needs its reach has a value only in the lanes that reach it, so what was found within
 * a branch is forgotten at its end. */
static void lower_calling(kwg_lowerer *l, kwg_id root)
{
    begin_visit(l, root, 0);
    while (l->visits.count) {
        struct kwg_visit *at = &l->visits.at[l->visits.count - 1];
        const kwg_node *node = &l->unit->graph.nodes.at[at->id];
        if (at->done == KWG_NODE_OPERANDS) {
            kwg_map_put(&l->calling, (uint64_t)at->id,
                        pack(lower_node(l, at->id, at->in, at->reach)));
            *KWG_PUSH(l->arena, l->called) = at->id;
            l->visits.count--;
            continue;
        }
        const kwg_id operand = node->operand[at->done];
        const bool is_branch = at->done >= descend_unconditionally(node);
        if (!needs_reach(l, operand)) {
            kwg_walk_from(&l->values, operand);
        } else if (!result_of(l, operand).value) {
            at->first_called = is_branch ? l->called.count + 1 : 0;
            begin_visit(l, operand, is_branch ? reach_of_branch(l, node, at) : at->reach);
            continue;
        }
        at->in[at->done++] = result_of(l, operand);
        while (at->first_called && l->called.count >= at->first_called)
            kwg_map_put(&l->calling, (uint64_t)l->called.at[--l->called.count], 0);
        at->first_called = 0;
    }
}

static int64_t visit_unconditional(kwg_walk *walk, kwg_id id)
{
    (void)walk;
    return id;
}

void kwg_expressions_start(kwg_lowerer *l)
{
    const kwg_graph *graph = &l->unit->graph;
    l->calling.arena = l->arena;
    l->values = (kwg_walk){graph, {.arena = l->arena}, NULL, visit_value, .data = l};
    l->unconditional = (kwg_walk){
        graph, {.arena = l->arena}, descend_unconditionally, visit_unconditional, .data = l};
}

void kwg_expressions_next_statement(kwg_lowerer *l)
{
    kwg_map_clear(&l->values.results);
    kwg_map_clear(&l->unconditional.results);
    kwg_map_clear(&l->calling);
    l->called.count = l->branch_visits = 0;
    if (kwg_is_conditional(l) || !has_branch(l))
        return;
    kwg_walk_from(&l->unconditional, l->statement->value);
    kwg_walk_from(&l->unconditional, l->statement->target);
}

kwg_result kwg_lower_expression(kwg_lowerer *l, kwg_id id)
{
    if (!needs_reach(l, id))
        return unpack(kwg_walk_from(&l->values, id));
    if (!result_of(l, id).value)
        lower_calling(l, id);
    return result_of(l, id);
}
