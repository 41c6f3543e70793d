/* Vectors and matrices: making them, taking them apart, and working entry by entry. */
#include "expr/value.h"

#include "context/context.h"

#include <inttypes.h>
#include <string.h>

int kwi_size_of(kw_expr e)
{
    const kwg_node node = kwi_node_of(e);
    if (node.op == KWG_TUPLE || node.op == KWG_LOAD)
        return node.aux + 1;
    return node.op != KWG_NOTHING;
}

int(kw_columns)(kw_expr e)
{
    const kwg_node node = kwi_node_of(e);
    return node.op == KWG_TUPLE ? (int)node.bits : node.op != KWG_NOTHING;
}

int(kw_rows)(kw_expr e)
{
    const int columns = kw_columns(e);
    return columns ? kwi_size_of(e) / columns : 0;
}

static kw_expr component_of_load(kwi_pool *pool, kwg_node load, kw_expr index)
{
    if (kwi_is_poison(index))
        return index;
    load.aux = 0;
    load.operand[KWG_COMPONENT_AXIS] = kwi_id_of(pool, index);
    return load.operand[KWG_COMPONENT_AXIS] ? kwi_make(pool, load, NULL, 0) : kwi_expr_of(pool, 0);
}

/* A place among an expression's entries. A single value repeats. */
typedef struct cursor {
    kw_expr whole;
    kwg_node node;
    uint64_t index;
} cursor;

static cursor first_entry(kw_expr e)
{
    return (cursor){e, kwi_node_of(e), 0};
}

static kw_expr next_entry(cursor *at)
{
    kwi_pool *pool = kwi_pool_of(at->whole);
    if (at->node.op == KWG_LOAD && at->node.aux)
        return component_of_load(pool, at->node, kwi_literal(KW_I64, at->index++));
    if (at->node.op != KWG_TUPLE)
        return at->whole;
    const kwg_node *link = &pool->graph.nodes.at[at->node.operand[0]];
    at->node.operand[0] = link->operand[1];
    return kwi_expr_of(pool, link->operand[0]);
}

int kwi_entries(kw_expr e, kw_expr entries[KWI_MAX_ENTRIES])
{
    const int count = kwi_size_of(e);
    cursor at = first_entry(e);
    for (int n = 0; n < count; n++)
        entries[n] = next_entry(&at);
    return count;
}

static kw_expr make_tuple(kwi_pool *pool, const kw_expr *entries, int count, int columns)
{
    const kw_expr list = kwi_list(pool, entries, count);
    const kwg_node tuple = {
        .op = KWG_TUPLE, .aux = (uint8_t)(count - 1), .bits = (uint64_t)columns};
    return kwi_make(pool, tuple, &list, 1);
}

static kw_expr map_entries(kwi_pool *pool, const kw_expr *operands, int count, kw_expr model,
                           kwi_entry_builder *build, const void *data)
{
    cursor cursors[KWI_MAX_ARGUMENTS];
    kw_expr results[KWI_MAX_ENTRIES], entries[KWI_MAX_ARGUMENTS];
    const int size = kwi_size_of(model);
    for (int n = 0; n < count; n++)
        cursors[n] = first_entry(operands[n]);
    for (int entry = 0; entry < size; entry++) {
        for (int n = 0; n < count; n++) {
            entries[n] = next_entry(&cursors[n]);
            if (kwi_is_poison(entries[n]))
                return entries[n];
        }
        results[entry] = build(pool, entries, data);
        if (kwi_is_poison(results[entry]))
            return results[entry];
    }
    return make_tuple(pool, results, size, kw_columns(model));
}

kw_expr kwi_map(kwi_pool *pool, const kw_expr *operands, int count, kwi_entry_builder *build,
                const void *data)
{
    const kw_expr *model = NULL;
    for (const kw_expr *x = operands; x < operands + count; x++) {
        if (kwi_size_of(*x) == 1)
            continue;
        if (model && (kw_rows(*x) != kw_rows(*model) || kw_columns(*x) != kw_columns(*model)))
            return KWI_POISON(KW_ERROR_SHAPE,
                              "operands are combined entry by entry, and must be of one size or "
                              "single values, not %dx%d and %dx%d (rows x columns)",
                              kw_rows(*model), kw_columns(*model), kw_rows(*x), kw_columns(*x));
        model = x;
    }
    return model ? map_entries(pool, operands, count, *model, build, data)
                 : build(pool, operands, data);
}

kw_expr kw_matrix(kw_context *context, const kw_expr *entries, int rows, int columns)
{
    if (kwi_context_enter(context))
        return kwi_poison();
    if (!entries || rows < 1 || columns < 1)
        return KWI_POISON(KW_ERROR_ARGUMENT,
                          "a vector or matrix needs entries, and %dx%d%s has none", rows, columns,
                          entries ? "" : " from NULL");
    if (rows > KWI_MAX_ENTRIES / columns)
        return KWI_POISON(KW_ERROR_LIMIT, "a vector or matrix has at most %d entries, not %dx%d",
                          KWI_MAX_ENTRIES, rows, columns);
    const int count = rows * columns;
    kwi_site site = {.pool = &context->pool};
    kw_expr x[KWI_MAX_ENTRIES];
    memcpy(x, entries, (size_t)count * sizeof *x);
    if (!kwi_accept_single(&site, x, count, "an entry"))
        return site.poison;
    return count == 1 ? x[0] : make_tuple(site.pool, x, count, columns);
}

kw_expr kw_vector(kw_context *context, const kw_expr *entries, int count)
{
    return kw_matrix(context, entries, count, 1);
}

static kw_expr entry_at(kw_expr e, int64_t index)
{
    if (index < 0 || index >= kwi_size_of(e))
        return KWI_POISON(KW_ERROR_SHAPE, "there is no entry %" PRId64 " among %d, counted from 0",
                          index, kwi_size_of(e));
    cursor at = first_entry(e);
    at.index = (uint64_t)index;
    while (at.node.op == KWG_TUPLE && index--)
        next_entry(&at);
    return next_entry(&at);
}

kw_expr(kw_component)(kw_expr e, kw_expr index)
{
    kwi_site site = {0};
    kw_expr x[2] = {e, index};
    if (!kwi_accept(&site, x, 2) || !kwi_accept_single(&site, &x[1], 1, "a component's index"))
        return site.poison;
    index = kwi_subscript(x[1]);
    if (kwi_is_poison(index))
        return index;
    if (kwi_is_literal(index))
        return entry_at(x[0], (int64_t)index.bits);
    const kwg_node node = kwi_node_of(x[0]);
    const kwi_symbol *symbol = node.op == KWG_LOAD ? kwi_symbol_of(site.pool, &node) : NULL;
    if (node.op == KWG_LOAD && !symbol)
        return kwi_poison();
    if (!symbol || symbol->kind != KWG_ARRAY || node.operand[KWG_COMPONENT_AXIS])
        return KWI_POISON(KW_ERROR_EXPRESSION,
                          "only an array's component can be chosen at run time; for other values "
                          "use a constant index, a table or a private array");
    return component_of_load(site.pool, node, index);
}
