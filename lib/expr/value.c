#include "expr/value.h"

#include "context/context.h"

/* The low bits of the owner. Above them a literal has its type and origin, a deferred reduction
 * also its operator, and a node its pool's number. A node's `bits` are its era and its id. */
enum { TAG_ZEROED, TAG_POISON, TAG_LITERAL, TAG_REDUCTION, TAG_NODE };
enum {
    TAG_MASK = (1 << KWI_TAG_BITS) - 1,
    ORIGIN_SHIFT = KWI_TAG_BITS + 8,
    OP_SHIFT = ORIGIN_SHIFT + 8
};

static unsigned tag_of(kw_expr e)
{
    return e.owner & TAG_MASK;
}

kw_expr kwi_poison(void)
{
    return (kw_expr){TAG_POISON, kwi_error_keep()};
}

kw_expr kwi_literal(unsigned type, uint64_t bits)
{
    return (kw_expr){type << KWI_TAG_BITS | TAG_LITERAL, bits};
}

kw_expr kwi_marked_literal(unsigned type, uint64_t bits, uint8_t origin)
{
    return (kw_expr){(uint64_t)origin << ORIGIN_SHIFT | kwi_literal(type, bits).owner, bits};
}

kw_expr kwi_deferred_reduction(kwg_op op, kw_expr literal)
{
    return (kw_expr){(uint64_t)op << OP_SHIFT | (literal.owner - TAG_LITERAL + TAG_REDUCTION),
                     literal.bits};
}

bool kwi_is_literal(kw_expr e)
{
    return tag_of(e) == TAG_LITERAL;
}

kw_expr kw_int(int64_t value)
{
    const bool small = value >= INT32_MIN && value <= INT32_MAX;
    return kwi_literal(KWI_BARE | (small ? KW_I32 : KW_I64), (uint64_t)value);
}

kw_expr kw_uint(uint64_t value)
{
    return value <= INT64_MAX ? kw_int((int64_t)value) : kwi_literal(KWI_BARE | KW_U64, value);
}

kw_expr kw_real(double value)
{
    return kwi_literal(KWI_BARE | KW_F64, kwg_real_bits(value));
}

kw_expr kw_float(float value)
{
    return kwi_literal(KW_F32, kwg_real_bits((double)value));
}

kwi_pool *kwi_pool_of(kw_expr e)
{
    kwi_pool *pool = tag_of(e) == TAG_NODE ? kwi_pool_with_owner(e.owner - TAG_NODE) : NULL;
    const uint32_t id = (uint32_t)e.bits;
    const bool is_current = pool && id && id < (uint32_t)pool->graph.nodes.count &&
                            pool->graph.nodes.at[id].era == e.bits >> 32;
    return is_current ? pool : NULL;
}

bool kwi_is_poison(kw_expr e)
{
    return tag_of(e) != TAG_LITERAL && tag_of(e) != TAG_REDUCTION && !kwi_pool_of(e);
}

kw_status(kw_expr_status)(kw_expr e)
{
    if (!kwi_is_poison(e))
        return KW_OK;
    if (tag_of(e) == TAG_POISON)
        return kwi_error_raise(e.bits);
    if (tag_of(e) != TAG_NODE)
        return kwi_fail(KW_ERROR_EXPRESSION, "an expression is zeroed, or was made by no builder");
    if (!kwi_pool_with_owner(e.owner - TAG_NODE))
        return kwi_fail(KW_ERROR_EXPRESSION, "an expression belongs to a context that is closed");
    return kwi_fail(KW_ERROR_EXPRESSION,
                    "an expression was released by kw_scope_end; make it outside that scope");
}

kwg_node kwi_node_of(kw_expr e)
{
    const kwi_pool *pool = kwi_pool_of(e);
    if (pool)
        return pool->graph.nodes.at[(uint32_t)e.bits];
    if (kwi_is_poison(e))
        return (kwg_node){.op = KWG_NOTHING};
    const uint8_t type = (uint8_t)(e.owner >> KWI_TAG_BITS);
    if (kwi_is_literal(e))
        return (kwg_node){.op = KWG_CONSTANT,
                          .type = type,
                          .aux = (uint8_t)(e.owner >> ORIGIN_SHIFT),
                          .bits = e.bits};
    return (kwg_node){.op = KWG_REDUCTION, .type = type & ~KWI_BARE & UINT8_MAX};
}

kw_expr kwi_expr_of(const kwi_pool *pool, kwg_id id)
{
    if (!id)
        return kwi_out_of_memory(), kwi_poison();
    const kwg_node *node = &pool->graph.nodes.at[id];
    if (node->op == KWG_CONSTANT)
        return kwi_marked_literal(node->type, node->bits, node->aux);
    return (kw_expr){pool->owner + TAG_NODE, (uint64_t)node->era << 32 | (uint64_t)id};
}

kwg_id kwi_id_of(kwi_pool *pool, kw_expr e)
{
    return kwi_is_literal(e) ? kwg_graph_add(&pool->graph, kwi_node_of(e))
                             : (kwg_id)(uint32_t)e.bits;
}

kw_expr kwi_make(kwi_pool *pool, kwg_node node, const kw_expr *operands, int count)
{
    for (int n = 0; n < count; n++) {
        if (tag_of(operands[n]) == TAG_POISON)
            return operands[n];
        node.operand[n] = kwi_id_of(pool, operands[n]);
        if (!node.operand[n])
            return kwi_expr_of(pool, 0);
    }
    return kwi_expr_of(pool, kwg_graph_add(&pool->graph, node));
}

kw_expr kwi_list(kwi_pool *pool, const kw_expr *entries, int count)
{
    kw_expr link[2] = {{0}};
    for (int n = count - 1; n >= 0; n--) {
        link[0] = entries[n];
        link[1] = kwi_make(pool, (kwg_node){.op = KWG_LIST}, link, n == count - 1 ? 1 : 2);
    }
    return link[1];
}

static bool refuse(kwi_site *site, kw_expr poison)
{
    site->poison = poison;
    return false;
}

static bool accept_owner(kwi_site *site, kw_expr e)
{
    if (tag_of(e) == TAG_POISON)
        return refuse(site, e);
    if (kw_expr_status(e))
        return refuse(site, kwi_poison());
    kwi_pool *pool = kwi_pool_of(e);
    if (pool && site->pool && pool != site->pool)
        return refuse(site, KWI_POISON(KW_ERROR_ARGUMENT,
                                       "an operand belongs to another context than the rest"));
    if (pool)
        site->pool = pool;
    return true;
}

static kw_expr resolve_reduction(const kwi_pool *pool, kw_expr e)
{
    if (!pool)
        return KWI_POISON(KW_ERROR_EXPRESSION,
                          "a reduction of a literal belongs to no context yet; assign it, or "
                          "combine it with an array or scalar first");
    return kwi_reduce(pool->context, (int)(e.owner >> OP_SHIFT),
                      kwi_literal((uint8_t)(e.owner >> KWI_TAG_BITS), e.bits));
}

bool kwi_accept_any(kwi_site *site, kw_expr *operands, int count)
{
    for (int n = 0; n < count; n++)
        if (!accept_owner(site, operands[n]))
            return false;
    if (site->pool && kwi_context_enter(site->pool->context))
        return refuse(site, kwi_poison());
    if (site->pool && site->pool->graph.nodes.count > KWI_MAX_NODES)
        return refuse(site, KWI_POISON(KW_ERROR_LIMIT,
                                       "the context's expressions have passed the limit of %d "
                                       "operations; build each kernel between kw_scope_begin and "
                                       "kw_scope_end",
                                       KWI_MAX_NODES));
    for (int n = 0; n < count; n++) {
        if (tag_of(operands[n]) == TAG_REDUCTION)
            operands[n] = resolve_reduction(site->pool, operands[n]);
        if (tag_of(operands[n]) == TAG_POISON)
            return refuse(site, operands[n]);
    }
    return true;
}

static kw_expr lacks_subscripts(const kwi_pool *pool, const kwg_node *node)
{
    const kwi_symbol *symbol = kwi_symbol_of(pool, node);
    if (symbol)
        kwi_fail(KW_ERROR_EXPRESSION, "%s has no cell at the point; give it its subscripts",
                 kwi_symbol_phrase(symbol).text);
    return kwi_poison();
}

bool kwi_accept(kwi_site *site, kw_expr *operands, int count)
{
    if (!kwi_accept_any(site, operands, count))
        return false;
    for (int n = 0; n < count; n++) {
        const kwg_node node = kwi_node_of(operands[n]);
        if (node.op == KWG_ASSIGNMENT)
            return refuse(site, KWI_POISON(KW_ERROR_EXPRESSION,
                                           "an assignment has no value; pass it to kw_kernel_add"));
        if (node.op == KWG_SYMBOL && node.aux)
            return refuse(site, lacks_subscripts(site->pool, &node));
    }
    return true;
}

bool kwi_accept_single(kwi_site *site, kw_expr *operands, int count, const char *what)
{
    if (!kwi_accept(site, operands, count))
        return false;
    for (int n = 0; n < count; n++)
        if (kwi_size_of(operands[n]) != 1)
            return refuse(site, KWI_POISON(KW_ERROR_SHAPE,
                                           "%s must be a single value, not %dx%d (rows x columns)",
                                           what, kw_rows(operands[n]), kw_columns(operands[n])));
    return true;
}

bool kwi_names_symbol(const kwg_node *node)
{
    return node->op == KWG_SYMBOL || node->op == KWG_LOAD || node->op == KWG_EXTENT ||
           node->op == KWG_CALL;
}

kwi_symbol *kwi_symbol_of(const kwi_pool *pool, const kwg_node *node)
{
    kwi_symbol *symbol = kwi_symbol_with_id(&pool->symbols, node->bits);
    if (!symbol)
        kwi_fail(KW_ERROR_EXPRESSION,
                 "the expression uses an array, scalar or function that has been freed, or a "
                 "local of a kernel that has been freed or cleared");
    return symbol;
}

kw_context *kwi_expr_context(kw_expr e)
{
    const kwi_pool *pool = kwi_pool_of(e);
    return pool ? pool->context : NULL;
}

kw_type kwi_expr_type(kw_expr e)
{
    return (kw_type)(kwi_node_of(e).type & ~KWI_BARE);
}

bool kwi_is_untyped(kw_expr e)
{
    return kwi_node_of(e).type & KWI_BARE;
}

bool kwi_literal_value(kw_expr e, double *value)
{
    if (kwi_is_literal(e))
        *value = kwg_bits_real(kwg_convert_constant(e.bits, kwi_expr_type(e), KW_F64));
    return kwi_is_literal(e);
}

kw_type kwi_widest_real(const kwi_pool *pool)
{
    return pool->context->device.target.property[KW_PROPERTY_FP64] ? KW_F64 : KW_F32;
}
