/* Assignments as expressions. */
#include "expr/value.h"

static kw_status check_target(const kwi_pool *pool, kw_expr target)
{
    const kwg_node node = kwi_node_of(target);
    if (node.op == KWG_NOTHING)
        return kw_expr_status(target);
    if (node.op == KWG_CONSTANT)
        return kwi_fail(KW_ERROR_EXPRESSION,
                        "a literal cannot be assigned, nor can a local that began as one without "
                        "a type; give such a local's first value a type");
    if (node.op != KWG_LOAD && node.op != KWG_SYMBOL)
        return kwi_fail(KW_ERROR_EXPRESSION,
                        "only a cell, a scalar, a local, or a vector of those can be assigned");
    const kwi_symbol *symbol = kwi_symbol_of(pool, &node);
    if (!symbol)
        return kwi_last_status();
    if (symbol->read_only)
        return kwi_fail(KW_ERROR_EXPRESSION, "%s is constant, and cannot be assigned",
                        kwi_symbol_phrase(symbol).text);
    return KW_OK;
}

/* A vector, such as an array's components, also takes a matrix's entries row by row. */
static bool sizes_agree(kw_expr target, kw_expr value)
{
    return kwi_size_of(value) == 1 ||
           (kwi_size_of(value) == kwi_size_of(target) &&
            (kw_columns(target) == 1 || kw_columns(target) == kw_columns(value)));
}

kw_expr(kw_assign)(kw_expr target, kw_expr value)
{
    kwi_site site = {0};
    kw_expr x[2] = {target, value};
    if (!kwi_accept(&site, x, 2))
        return site.poison;
    if (!sizes_agree(x[0], x[1]))
        return KWI_POISON(KW_ERROR_SHAPE,
                          "a value of %dx%d cannot be assigned to %dx%d (rows x columns)",
                          kw_rows(x[1]), kw_columns(x[1]), kw_rows(x[0]), kw_columns(x[0]));
    kw_expr targets[KWI_MAX_ENTRIES], values[KWI_MAX_ENTRIES];
    const int count = kwi_entries(x[0], targets);
    const bool spread = kwi_entries(x[1], values) == 1;
    for (int n = 0; n < count; n++) {
        if (check_target(site.pool, targets[n]))
            return kwi_poison();
        values[n] = kwi_meet(kwi_expr_type(targets[n]), spread ? x[1] : values[n]);
        if (kwi_is_poison(values[n]))
            return values[n];
    }
    x[0] = kwi_list(site.pool, targets, count);
    x[1] = kwi_list(site.pool, values, count);
    return kwi_make(site.pool, (kwg_node){.op = KWG_ASSIGNMENT}, x, 2);
}
