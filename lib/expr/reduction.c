/* Reductions as expressions. A kernel turns each into a statement of its own. */
#include "expr/value.h"

#include "context/context.h"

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
