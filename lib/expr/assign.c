/* Assignments as expressions. */
#include "expr/fold.h"
#include "expr/origin.h"

#include <math.h>

static kw_status check_target(const kwi_pool *pool, kw_expr target)
{
    const kwg_node node = kwi_node_of(target);
    if (node.op == KWG_NOTHING)
        return kw_expr_status(target);
    if (node.op == KWG_CONSTANT)
        return kwi_fail(KW_ERROR_EXPRESSION,
                        "a literal cannot be assigned, nor can a local that began as one without "
                        "a type; give such a local's first value a type");
    if (node.op == KWG_COORDINATE)
        return kwi_fail(KW_ERROR_EXPRESSION,
                        "a coordinate cannot be assigned: the kernel runs at every i, j and k "
                        "already, so drop the loop, or declare a counter, as in int q = 0");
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

/* A literal that is stored must fit, also if it has a type: only a cast wraps or truncates one. */
static kw_expr stored_as(kw_type type, kw_expr value)
{
    double real;
    if (!kwi_literal_value(value, &real) || kwi_is_untyped(value))
        return kwi_meet(type, value);
    if (kwg_is_float(kwi_expr_type(value)))
        return kwi_meet(type, kw_real(real));
    return kwi_meet(type, real < 0 ? kw_int((int64_t)value.bits) : kw_uint(value.bits));
}

/* A cell of halves has the type float in expressions, so its own range is checked apart. */
static kw_status check_half(const kwi_pool *pool, kw_expr target, kw_expr value)
{
    const kwg_node node = kwi_node_of(target);
    double real;
    if (kwi_symbol_of(pool, &node)->type != KW_F16 || !kwi_literal_value(value, &real) ||
        !isfinite(real) || real == 0 || (fabs(real) > 0x1p-25 && fabs(real) < 65520))
        return KW_OK;
    return kwi_fail(KW_ERROR_EXPRESSION,
                    "%g does not fit f16, whose numbers go from 6e-8 to 65504; rescale it", real);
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
        values[n] = stored_as(kwi_expr_type(targets[n]), spread ? x[1] : values[n]);
        if (kwi_is_poison(values[n]))
            return values[n];
        if (check_half(site.pool, targets[n], values[n]))
            return kwi_poison();
    }
    kwi_note_origins(x[0], x[1], true);
    x[0] = kwi_list(site.pool, targets, count);
    x[1] = kwi_list(site.pool, values, count);
    return kwi_make(site.pool, (kwg_node){.op = KWG_ASSIGNMENT}, x, 2);
}
