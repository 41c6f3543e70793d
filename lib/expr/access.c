/* Arrays, scalars and coordinates as operands; shifts and subscripts. */
#include "expr/value.h"

#include "context/context.h"
#include "expr/origin.h"

#include <math.h>

enum { AXES = 3 };

static kw_expr bad_axis(int axis)
{
    return KWI_POISON(KW_ERROR_ARGUMENT, "there is no axis %d; they are 0, 1 and 2", axis);
}

static kw_expr of_axis(kw_context *context, kwg_op op, int axis)
{
    if (kwi_context_enter(context))
        return kwi_poison();
    if (axis < 0 || axis >= AXES)
        return bad_axis(axis);
    /* Like a local, an id has no value at another point. */
    const uint8_t traits = op == KWG_GROUP_ID || op == KWG_LOCAL_ID ? KWG_HAS_LOCAL : 0;
    const kwg_node node = {
        .op = (uint8_t)op, .type = KW_I64, .aux = (uint8_t)axis, .traits = traits};
    return kwi_make(&context->pool, node, NULL, 0);
}

kw_expr kw_coordinate(kw_context *context, int axis)
{
    return of_axis(context, KWG_COORDINATE, axis);
}

kw_expr kwi_coordinate(kw_context *context, int axis, uint64_t mark)
{
    if (kwi_context_enter(context))
        return kwi_poison();
    const kwg_node node = {
        .op = KWG_COORDINATE, .type = KW_I64, .aux = (uint8_t)axis, .bits = mark};
    return kwi_make(&context->pool, node, NULL, 0);
}

kw_expr kw_group_id(kw_context *context, int axis)
{
    return of_axis(context, KWG_GROUP_ID, axis);
}

kw_expr kw_group_count(kw_context *context, int axis)
{
    return of_axis(context, KWG_GROUP_COUNT, axis);
}

kw_expr kw_group_size(kw_context *context, int axis)
{
    return of_axis(context, KWG_GROUP_SIZE, axis);
}

kw_expr kw_local_id(kw_context *context, int axis)
{
    return of_axis(context, KWG_LOCAL_ID, axis);
}

kw_expr kwi_of_symbol(const kwi_symbol *symbol)
{
    if (kwi_context_enter(symbol->context))
        return kwi_poison();
    kwg_node node = {
        .op = KWG_SYMBOL, .type = (uint8_t)kwg_value_type(symbol->type), .bits = symbol->id};
    kw_expr point[AXES];
    int rank = 0;
    if (symbol->kind == KWG_ARRAY) {
        node.op = KWG_LOAD;
        node.aux = (uint8_t)(symbol->shape.components - 1);
        for (; rank < symbol->shape.rank; rank++)
            point[rank] = kwi_coordinate(symbol->context, rank, KWG_IMPLIED);
    } else if (symbol->kind != KWG_SCALAR) {
        node.aux = symbol->kind != KWG_VARIABLE;
        node.traits = symbol->kind == KWG_TABLE ? 0 : KWG_HAS_LOCAL;
    }
    return kwi_make(&symbol->context->pool, node, point, rank);
}

kw_expr kw_of_array(kw_array *array)
{
    return array ? kwi_of_symbol((kwi_symbol *)array) : (kwi_fail_null("array"), kwi_poison());
}

kw_expr kw_of_scalar(kw_scalar *scalar)
{
    return scalar ? kwi_of_symbol((kwi_symbol *)scalar) : (kwi_fail_null("scalar"), kwi_poison());
}

/* The array that `e` is at the point, whole or as one of its components; else NULL. */
static const kwi_symbol *array_at_point(kw_expr e)
{
    const kwi_pool *pool = kwi_pool_of(e);
    const kwg_node node = kwi_node_of(e);
    const kwi_symbol *symbol =
        node.op == KWG_LOAD ? kwi_symbol_with_id(&pool->symbols, node.bits) : NULL;
    if (!symbol || symbol->kind != KWG_ARRAY)
        return NULL;
    for (int axis = 0; axis < symbol->shape.rank; axis++) {
        const kwg_node *index = &pool->graph.nodes.at[node.operand[axis]];
        if (index->op != KWG_COORDINATE || index->aux != axis)
            return NULL;
    }
    return symbol;
}

bool kwi_shape_of(kw_expr array, kw_shape *shape)
{
    const kwi_symbol *symbol = array_at_point(array);
    if (!symbol || kwi_node_of(array).operand[KWG_COMPONENT_AXIS])
        return false;
    *shape = symbol->shape;
    return true;
}

bool kwi_local_shape(kw_expr e, kw_shape *shape, bool *shared_by_group)
{
    const kwg_node node = kwi_node_of(e);
    if (node.op != KWG_SYMBOL || !node.aux)
        return false;
    const kwi_symbol *symbol = kwi_symbol_with_id(&kwi_pool_of(e)->symbols, node.bits);
    if (!symbol)
        return false;
    *shape = symbol->shape;
    *shared_by_group = symbol->kind == KWG_LOCAL_ARRAY;
    return true;
}

kw_expr kwi_extent_of(kw_expr array, int axis)
{
    kwi_site site = {0};
    if (!kwi_accept_any(&site, &array, 1))
        return site.poison;
    const kwi_symbol *symbol = array_at_point(array);
    if (!symbol)
        return KWI_POISON(KW_ERROR_EXPRESSION, "extent takes an array, without subscripts");
    if (axis < 0 || axis >= AXES)
        return bad_axis(axis);
    const kwg_node node = {
        .op = KWG_EXTENT, .type = KW_I64, .aux = (uint8_t)axis, .bits = symbol->id};
    return kwi_make(site.pool, node, NULL, 0);
}

kw_expr kw_extent(kw_array *array, int axis)
{
    return kwi_extent_of(kw_of_array(array), axis);
}

kw_expr kwi_subscript(kw_expr index)
{
    double value = 0;
    const bool is_whole = kwi_is_untyped(index) && kwi_literal_value(index, &value) &&
                          value == floor(value) && fabs(value) < 0x1p63;
    if (kwi_differs_from_c(kwi_origin_of(index)))
        return kwi_ambiguous_quotient();
    if (kwg_is_float(kwi_expr_type(index)) && !is_whole)
        return KWI_POISON(KW_ERROR_EXPRESSION,
                          "a subscript must be an integer; convert it with (long), and note that "
                          "/ between literals is real");
    return kwi_meet(KW_I64, index);
}

typedef struct axes_search {
    kwg_walk walk;
    kwg_id root;
    unsigned axes;
} axes_search;

static int64_t visit_axes(kwg_walk *walk, kwg_id id)
{
    const kwg_node *node = &walk->graph->nodes.at[id];
    if (node->op == KWG_COORDINATE && node->bits != KWG_OPTIONAL)
        ((axes_search *)walk->data)->axes |= 1U << node->aux;
    return 0;
}

static void search_axes(void *data)
{
    axes_search *search = data;
    kwg_walk_from(&search->walk, search->root);
}

kw_status kwi_axes_of(kw_expr e, unsigned *axes)
{
    *axes = kwi_node_of(e).traits & KWG_HAS_COORDINATE;
    if (*axes != KWG_HAS_COORDINATE)
        return KW_OK;
    kwi_pool *pool = kwi_pool_of(e);
    kwg_escape escape;
    kwg_arena scratch = {.escape = &escape};
    axes_search search = {{&pool->graph, {.arena = &scratch}, NULL, visit_axes, .data = &search},
                          kwi_id_of(pool, e),
                          0};
    const kw_status status = kwg_attempt(&escape, search_axes, &search);
    kwg_arena_free(&scratch);
    *axes = search.axes;
    return status ? kwi_out_of_memory() : KW_OK;
}

typedef struct substitution {
    kwi_pool *pool;
    kwg_arena scratch;
    kwg_id root, subscript[AXES];
} substitution;

static void run_substitution(void *data)
{
    substitution *job = data;
    job->root = kwg_substitute(&job->pool->graph, &job->scratch, job->root, job->subscript);
}

static kw_expr substitute(kw_expr e, const kw_expr *index, int count)
{
    const uint8_t traits = kwi_node_of(e).traits;
    if (traits & (KWG_HAS_LOCAL | KWG_HAS_REDUCTION))
        return KWI_POISON(KW_ERROR_EXPRESSION,
                          "an expression that holds %s has no value at another point, so it takes "
                          "no shift or subscript%s",
                          traits & KWG_HAS_LOCAL ? "a local or a work-group id" : "a reduction",
                          traits & KWG_HAS_LOCAL ? "; in place of let a = e write let a() = e"
                                                 : "");
    if (!(traits & KWG_HAS_COORDINATE))
        return e;
    kwi_pool *pool = kwi_pool_of(e);
    kwg_escape escape;
    substitution job = {pool, {.escape = &escape}, kwi_id_of(pool, e), {0}};
    for (int axis = 0; axis < count; axis++) {
        if (kwi_is_poison(index[axis]))
            return index[axis];
        job.subscript[axis] = kwi_id_of(pool, index[axis]);
        if (!job.subscript[axis])
            return kwi_expr_of(pool, 0);
    }
    const kw_status status = kwg_attempt(&escape, run_substitution, &job);
    kwg_arena_free(&job.scratch);
    return kwi_expr_of(pool, status ? 0 : job.root);
}

kw_expr(kw_shift)(kw_expr e, int64_t di, int64_t dj, int64_t dk)
{
    kwi_site site = {0};
    if (!kwi_accept(&site, &e, 1))
        return site.poison;
    if (!site.pool)
        return e;
    const int64_t offset[AXES] = {di, dj, dk};
    kw_expr index[AXES];
    for (int axis = 0; axis < AXES; axis++) {
        const kw_expr at = kw_coordinate(site.pool->context, axis);
        const uint64_t bits = (uint64_t)offset[axis];
        index[axis] = offset[axis] > 0   ? kw_add(at, kwi_literal(KW_I64, bits))
                      : offset[axis] < 0 ? kw_sub(at, kwi_literal(KW_I64, 0 - bits))
                                         : at;
    }
    return substitute(e, index, AXES);
}

static kw_expr wrong_rank(const char *what, int rank, int count)
{
    return KWI_POISON(KW_ERROR_SHAPE, "%s takes %d subscript%s, one for each axis, not %d", what,
                      rank, rank == 1 ? "" : "s", count);
}

static kw_expr cell_of(kwi_pool *pool, const kwi_symbol *symbol, kwg_node node,
                       const kw_expr *index, int count)
{
    if (!symbol)
        return kwi_poison();
    if (symbol->shape.rank != count)
        return wrong_rank(kwi_symbol_phrase(symbol).text, symbol->shape.rank, count);
    if (symbol->kind == KWG_TABLE && kwi_is_literal(*index) &&
        index->bits < (uint64_t)symbol->shape.extent[0])
        return kwi_literal(symbol->type, symbol->values[index->bits]);
    if (node.op == KWG_SYMBOL)
        node.aux = 0;
    node.op = KWG_LOAD;
    node.traits &= KWG_HAS_LOCAL;
    return kwi_make(pool, node, index, count);
}

/* x[0] at the subscripts that follow it. */
static kw_expr at_subscripts(kw_expr *x, int count)
{
    kwi_site site = {0};
    kw_expr *index = x + 1;
    if (!kwi_accept_any(&site, x, count + 1) ||
        !kwi_accept_single(&site, index, count, "a subscript"))
        return site.poison;
    for (int axis = 0; axis < count; axis++) {
        index[axis] = kwi_subscript(index[axis]);
        if (kwi_is_poison(index[axis]))
            return index[axis];
    }
    const kwg_node node = kwi_node_of(*x);
    if (node.op == KWG_SYMBOL && node.aux)
        return cell_of(site.pool, kwi_symbol_of(site.pool, &node), node, index, count);
    const kwi_symbol *array = array_at_point(*x);
    if (array && (array->shape.rank != count || !node.operand[KWG_COMPONENT_AXIS]))
        return cell_of(site.pool, array, node, index, count);
    if (!kwi_accept(&site, x, 1))
        return site.poison;
    if (kwi_size_of(*x) > 1 && !(node.traits & KWG_HAS_COORDINATE) && kwi_is_literal(*index))
        return count == 1 && kw_columns(*x) == 1
                   ? kw_component(*x, *index)
                   : KWI_POISON(KW_ERROR_SHAPE,
                                "this value has no axes; a vector's entry takes one subscript, and "
                                "a matrix's is row(m, r)[c]");
    unsigned axes = 0;
    if (count < AXES && kwi_axes_of(*x, &axes))
        return kwi_poison();
    const int rank = axes & 4 ? 3 : axes & 2 ? 2 : 1;
    return rank > count ? wrong_rank("this expression", rank, count) : substitute(*x, index, count);
}

kw_expr(kw_at1)(kw_expr e, kw_expr x)
{
    return at_subscripts((kw_expr[]){e, x}, 1);
}

kw_expr(kw_at2)(kw_expr e, kw_expr x, kw_expr y)
{
    return at_subscripts((kw_expr[]){e, x, y}, 2);
}

kw_expr(kw_at3)(kw_expr e, kw_expr x, kw_expr y, kw_expr z)
{
    return at_subscripts((kw_expr[]){e, x, y, z}, 3);
}
