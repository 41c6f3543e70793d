#include "expr/origin.h"

#include "expr/value.h"

#include <math.h>

static kwi_symbol *variable_of(kw_expr e)
{
    const kwg_node node = kwi_node_of(e);
    kwi_symbol *symbol =
        node.op == KWG_SYMBOL ? kwi_symbol_with_id(&kwi_pool_of(e)->symbols, node.bits) : NULL;
    return symbol && symbol->kind == KWG_VARIABLE ? symbol : NULL;
}

static bool gives_truth(kwg_op op)
{
    return kwg_operators[op].rule == KWG_RULE_COMPARISON ||
           kwg_operators[op].rule == KWG_RULE_LOGIC;
}

static bool is_operator(const kwg_node *node)
{
    return node->op != KWG_NOTHING && node->op < KWG_NAMED_END;
}

kwi_origin kwi_origin_of(kw_expr e)
{
    const kwg_node node = kwi_node_of(e);
    const kwi_symbol *variable = variable_of(e);
    if (variable)
        return (kwi_origin)variable->origin;
    if (node.op == KWG_CONSTANT)
        return (kwi_origin)node.aux;
    if (!is_operator(&node))
        return KWI_UNMARKED;
    return gives_truth(node.op) ? KWI_TRUTH : (kwi_origin)node.bits;
}

static bool keeps_integers(kwg_op op)
{
    return op == KWG_NEG || op == KWG_ADD || op == KWG_SUB || op == KWG_MUL || op == KWG_DIV ||
           op == KWG_REM || op == KWG_MOD || op == KWG_ABS || op == KWG_MIN || op == KWG_MAX ||
           op == KWG_SELECT || kwg_operators[op].rule == KWG_RULE_COMPARISON;
}

static bool divides_exactly(const kw_expr x[2])
{
    double a, b;
    return kwi_literal_value(x[0], &a) && kwi_literal_value(x[1], &b) && fabs(a) <= 0x1p53 &&
           b != 0 && fmod(a, b) == 0;
}

kwi_origin kwi_result_origin(kwg_op op, const kw_expr *operands)
{
    /* NumPy joins its masks with these. */
    if ((op == KWG_BIT_AND || op == KWG_BIT_OR || op == KWG_BIT_XOR) &&
        kwi_origin_of(operands[0]) == KWI_TRUTH && kwi_origin_of(operands[1]) == KWI_TRUTH)
        return KWI_TRUTH;
    if (!keeps_integers(op))
        return KWI_UNMARKED;
    kwi_origin origin = KWI_UNMARKED;
    bool all_bare = true;
    for (int n = op == KWG_SELECT; n < kwg_operators[op].arity; n++) {
        all_bare &= kwi_is_untyped(operands[n]);
        if (!kwg_is_float(kwi_expr_type(operands[n])))
            continue;
        const kwi_origin own = kwi_origin_of(operands[n]);
        if (own == KWI_UNMARKED || own == KWI_TRUTH)
            return KWI_UNMARKED;
        if (kwi_differs_from_c(own))
            origin = KWI_FROM_QUOTIENT;
        else if (origin == KWI_UNMARKED)
            origin = KWI_EXACT_QUOTIENT;
    }
    if (op != KWG_DIV || origin == KWI_FROM_QUOTIENT || (origin == KWI_UNMARKED && !all_bare))
        return origin;
    return divides_exactly(operands) ? KWI_EXACT_QUOTIENT : KWI_QUOTIENT;
}

kw_expr kwi_marked(kw_expr result, kwi_origin origin)
{
    kwg_node node = kwi_node_of(result);
    if (origin == KWI_UNMARKED || kwg_is_float(kwi_expr_type(result)) == (origin == KWI_TRUTH))
        return result;
    if (node.op == KWG_CONSTANT)
        return kwi_marked_literal(node.type, node.bits, (uint8_t)origin);
    if (!is_operator(&node))
        return result;
    node.bits = origin;
    return kwi_make(kwi_pool_of(result), node, NULL, 0);
}

void kwi_note_origins(kw_expr target, kw_expr value, bool has_type)
{
    kw_expr variables[KWI_MAX_ENTRIES], values[KWI_MAX_ENTRIES];
    const int count = kwi_entries(target, variables);
    const bool spread = kwi_entries(value, values) == 1;
    for (int n = 0; n < count; n++) {
        kwi_symbol *variable = variable_of(variables[n]);
        const kwi_origin origin = kwi_origin_of(values[spread ? 0 : n]);
        if (variable)
            variable->origin = (uint8_t)(has_type && origin != KWI_TRUTH ? KWI_UNMARKED : origin);
    }
}

kw_expr kwi_ambiguous_quotient(void)
{
    return KWI_POISON(
        KW_ERROR_EXPRESSION,
        "a quotient of bare integers is used as an integer or subscript, but such a / is real, "
        "where C's truncates; for C's value write int(a)/b or floordiv(a, b), and "
        "for the real one double(a)/b");
}
