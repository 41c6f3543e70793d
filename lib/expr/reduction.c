/* Reductions as expressions. A kernel turns each into a statement of its own. */
#include "expr/value.h"

#include "context/context.h"
#include "ir/unit.h"

static kw_type accumulator_type(const kwi_pool *pool, kwg_op op, kw_expr term)
{
    const kw_type type = kwg_promote(kwi_expr_type(term));
    if (kwg_is_float(type) && kwi_is_untyped(term))
        return kwi_widest_real(pool);
    if (op == KWG_MIN || op == KWG_MAX || type == KW_F64)
        return type;
    return type == KW_F32 ? kwi_widest_real(pool) : kwg_integer_type(8, kwg_is_signed(type));
}

static kw_expr reduce_entry(kwi_pool *pool, const kw_expr *entry, const void *data)
{
    const kwg_op op = *(const kwg_op *)data;
    if (!pool)
        return kwi_deferred_reduction(op, *entry);
    const kw_type type = accumulator_type(pool, op, *entry);
    const kw_expr term = kwi_meet(type, *entry);
    return kwi_make(
        pool, (kwg_node){.op = KWG_REDUCTION, .type = (uint8_t)type, .aux = (uint8_t)op}, &term, 1);
}

kw_expr kwi_reduce(kw_context *context, int op, kw_expr e)
{
    kwi_site site = {.pool = context ? &context->pool : NULL};
    const kwg_op combining = (kwg_op)op;
    return kwi_accept(&site, &e, 1) ? kwi_map(site.pool, &e, 1, reduce_entry, &combining)
                                    : site.poison;
}

kw_expr(kw_sum)(kw_expr e)
{
    return kwi_reduce(NULL, KWG_ADD, e);
}

kw_expr(kw_product)(kw_expr e)
{
    return kwi_reduce(NULL, KWG_MUL, e);
}

kw_expr(kw_minimum)(kw_expr e)
{
    return kwi_reduce(NULL, KWG_MIN, e);
}

kw_expr(kw_maximum)(kw_expr e)
{
    return kwi_reduce(NULL, KWG_MAX, e);
}

kw_expr(kw_mean)(kw_expr e)
{
    const kw_expr sum = kw_sum(e);
    const kwi_pool *pool = kwi_pool_of(sum);
    if (!pool)
        return kwi_is_poison(sum) ? sum : kw_mul(e, kw_real(1));
    return kw_div(kw_convert(kwi_widest_real(pool), sum),
                  kwi_reduce(pool->context, KWG_ADD, kw_int(1)));
}

static kw_expr yielding(kwi_pool *pool, kwg_op op, int yield, kw_expr e)
{
    const kw_type type = accumulator_type(pool, op, e);
    const kw_expr term = kwi_meet(type, e);
    const kwg_node node = {.op = KWG_REDUCTION,
                           .type = (uint8_t)(yield < KWG_YIELD_RUNNING ? KW_I64 : type),
                           .aux = (uint8_t)op,
                           .bits = (uint64_t)yield};
    return kwi_make(pool, node, &term, 1);
}

static kw_expr place_of_extreme(kwg_op op, kw_expr e)
{
    kwi_site site = {0};
    if (!kwi_accept_single(&site, &e, 1, "the operand of argmax or argmin"))
        return site.poison;
    unsigned axes = 0;
    if (kwi_axes_of(e, &axes))
        return kwi_poison();
    if (!axes)
        return KWI_POISON(KW_ERROR_EXPRESSION,
                          "argmax and argmin give a coordinate for each axis of their operand, and "
                          "this one has none; in place of a local, write its value");
    kw_expr place[3];
    int rank = 0;
    for (; axes >> rank; rank++)
        place[rank] = yielding(site.pool, op, KWG_YIELD_PLACE + rank, e);
    return kw_vector(site.pool->context, place, rank);
}

kw_expr(kw_argmax)(kw_expr e)
{
    return place_of_extreme(KWG_MAX, e);
}

kw_expr(kw_argmin)(kw_expr e)
{
    return place_of_extreme(KWG_MIN, e);
}

static kw_expr running_entry(kwi_pool *pool, const kw_expr *entry, const void *data)
{
    return yielding(pool, KWG_ADD, KWG_YIELD_RUNNING + *(const int *)data, *entry);
}

kw_expr kwi_cumsum(kw_context *context, kw_expr e, int axis)
{
    kwi_site site = {.pool = context ? &context->pool : NULL};
    if (!kwi_accept(&site, &e, 1))
        return site.poison;
    if (axis < 0 || axis > 2)
        return KWI_POISON(KW_ERROR_ARGUMENT, "there is no axis %d; they are 0, 1 and 2", axis);
    if (!site.pool)
        return KWI_POISON(KW_ERROR_EXPRESSION,
                          "kw_cumsum takes no literal alone; use kw_coordinate to count points");
    return kwi_map(site.pool, &e, 1, running_entry, &axis);
}

kw_expr(kw_cumsum)(kw_expr e, int axis)
{
    return kwi_cumsum(NULL, e, axis);
}
