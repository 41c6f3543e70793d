#include "expr/origin.h"

#include "expr/value.h"

#include <math.h>

/* Levels of a numerator that are searched for cells. */
enum { NUMERATOR_DEPTH = 6 };

static kwi_symbol *symbol_of(kw_expr e)
{
    const kwg_node node = kwi_node_of(e);
    return node.op == KWG_SYMBOL || node.op == KWG_LOAD
               ? kwi_symbol_with_id(&kwi_pool_of(e)->symbols, node.bits)
               : NULL;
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
    const kwi_symbol *symbol = symbol_of(e);
    if (symbol)
        return (kwi_origin)symbol->origin;
    if (node.op == KWG_FENCE)
        return kwi_origin_of(kwi_expr_of(kwi_pool_of(e), node.operand[0]));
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

/* Whether all that changes from point to point in a value is its own coordinates. */
static bool is_position(const kwg_node *nodes, const kwg_node *node, int depth)
{
    if (node->op == KWG_COORDINATE || !(node->traits & KWG_HAS_COORDINATE))
        return true;
    const bool is_linear = node->op == KWG_ADD || node->op == KWG_SUB || node->op == KWG_MUL ||
                           node->op == KWG_NEG || node->op == KWG_CONVERT;
    return is_linear && depth && is_position(nodes, &nodes[node->operand[0]], depth - 1) &&
           is_position(nodes, &nodes[node->operand[1]], depth - 1);
}

static kwi_origin quotient_origin(kw_expr numerator, kw_expr divisor)
{
    const kwg_node above = kwi_node_of(numerator);
    const bool by_constant = kwi_is_literal(divisor);
    const unsigned below = kwi_node_of(divisor).traits;
    const bool by_size = !(below & KWG_HAS_COORDINATE) || below & KWG_HAS_REDUCTION;
    double value;
    if (kwi_literal_value(numerator, &value))
        return !by_constant && kwi_is_untyped(numerator) &&
                       (fabs(value) == 1 || (by_size && value != 0))
                   ? KWI_RECIPROCAL
                   : KWI_UNMARKED;
    if (above.op == KWG_REDUCTION)
        return above.aux == KWG_ADD && !above.bits ? KWI_FRACTION : KWI_UNMARKED;
    if (!by_size || !(above.traits & KWG_HAS_COORDINATE) ||
        !is_position(kwi_pool_of(numerator)->graph.nodes.at, &above, NUMERATOR_DEPTH))
        return KWI_UNMARKED;
    return by_constant ? KWI_STAIRS : KWI_FRACTION;
}

/* Literals keep a mark, as in 2*(i/nx) - 1. Any other integer shows that integers are meant. */
static kwi_origin truncation_origin(kwg_op op, const kw_expr *x)
{
    const bool passes_on = op == KWG_NEG || op == KWG_ADD || op == KWG_SUB || op == KWG_MUL ||
                           op == KWG_ABS || op == KWG_SELECT;
    if (op != KWG_DIV && !passes_on)
        return KWI_UNMARKED;
    for (int n = op == KWG_SELECT; n < kwg_operators[op].arity; n++)
        if (kwg_is_float(kwi_expr_type(x[n])))
            return KWI_UNMARKED;
    if (op == KWG_DIV)
        return quotient_origin(x[0], x[1]);
    bool meets_integer = false;
    kwi_origin origin = KWI_UNMARKED;
    for (int n = op == KWG_SELECT; n < kwg_operators[op].arity; n++) {
        const kwi_origin own = kwi_origin_of(x[n]);
        if (kwi_is_truncated(own))
            origin = own > origin ? own : origin;
        else
            meets_integer |= !kwi_is_literal(x[n]);
    }
    return meets_integer && origin != KWI_RECIPROCAL ? KWI_UNMARKED : origin;
}

kwi_origin kwi_result_origin(kwg_op op, const kw_expr *operands)
{
    /* NumPy joins its masks with these. */
    if ((op == KWG_BIT_AND || op == KWG_BIT_OR || op == KWG_BIT_XOR) &&
        kwi_origin_of(operands[0]) == KWI_TRUTH && kwi_origin_of(operands[1]) == KWI_TRUTH)
        return KWI_TRUTH;
    kwi_origin origin = truncation_origin(op, operands);
    if (origin != KWI_UNMARKED || !keeps_integers(op))
        return origin;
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
    const bool marks_integers = origin == KWI_TRUTH || kwi_is_truncated(origin);
    if (origin == KWI_UNMARKED || kwg_is_float(kwi_expr_type(result)) == marks_integers)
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
        kwi_symbol *variable = symbol_of(variables[n]);
        const kwi_origin origin = kwi_origin_of(values[spread ? 0 : n]);
        if (variable && variable->kind == KWG_VARIABLE)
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

kw_expr kwi_truncated_fraction(void)
{
    return KWI_POISON(KW_ERROR_EXPRESSION,
                      "a quotient of integers is used as a real number, but such a / drops the "
                      "fraction, so 1/n is 0; for the real value write double(a)/b, and for the "
                      "truncated one long(a/b)");
}
