/* What stands between operators: literals, names, calls, brackets, subscripts and components. */
#include "formula/parser.h"

#include "expr/algebra.h"
#include "expr/origin.h"
#include "expr/subscript.h"

#include <math.h>
#include <string.h>

kwi_items kwi_parse_items(kwi_parser *p, const char *closing)
{
    const int base = p->values.count;
    const char *decimal_comma = NULL;
    kwi_take(p);
    bool more = !kwi_token_is(p->token, closing);
    while (more) {
        const kw_expr item = kwi_parse_expression(p);
        *KWG_PUSH(&p->arena, p->values) = item;
        if (kwi_at_decimal_comma(p))
            decimal_comma = p->token.start;
        more = kwi_take_if(p, ",") && !(*closing == '}' && kwi_token_is(p->token, "}"));
    }
    kwi_expect(p, closing);
    const int count = p->values.count - base;
    p->values.count = base;
    return (kwi_items){count ? p->values.at + base : NULL, count, decimal_comma};
}

int64_t kwi_whole_literal(kwi_parser *p, const char *at, kw_expr e, const char *what)
{
    double value;
    if (kwi_differs_from_c(kwi_origin_of(e)))
        kwi_built(p, at, kwi_ambiguous_quotient());
    if (!kwi_literal_value(e, &value) || value != floor(value))
        KWI_REJECT(p, at, "%s must be a constant whole number", what);
    if (value < 0 || value > INT32_MAX)
        KWI_REJECT(p, at, "%s is out of range", what);
    return (int64_t)value;
}

static kw_expr parse_braces(kwi_parser *p)
{
    const char *opening = p->token.start;
    const kwi_items rows = kwi_parse_items(p, "}");
    if (!rows.count)
        KWI_REJECT(p, opening, "a vector needs at least one entry");
    return p->skims ? rows.at[0]
                    : kwi_built(p, opening, kwi_stack(p->context, rows.at, rows.count));
}

static kw_expr parse_primary(kwi_parser *p)
{
    if (p->token.kind == KWI_TOKEN_NUMBER)
        return kwi_parse_number(p);
    if (p->token.kind == KWI_TOKEN_NAME && !kwi_token_is_reserved(p->token))
        return kwi_token_is(kwi_token_after(p, p->token), "(") ? kwi_parse_call(p)
                                                               : kwi_parse_name(p);
    if (kwi_token_is(p->token, "{"))
        return parse_braces(p);
    if (!kwi_take_if(p, "("))
        kwi_reject_token(p, "a value");
    const kw_expr inner = kwi_parse_expression(p);
    kwi_expect(p, ")");
    return inner;
}

/* A value without axes is the same at every point, so w[n] would be all of it. */
static void check_has_axes(kwi_parser *p, kwi_token last, const char *opening, kw_expr e,
                           kwi_items index)
{
    kwi_word word;
    kw_shape shape;
    bool shared;
    kw_expr named;
    double entry;
    if (kw_rows(e) > 1 && kwi_literal_value(index.at[0], &entry))
        return;
    if (last.kind == KWI_TOKEN_NAME && !kwi_local_shape(e, &shape, &shared) &&
        kwi_find_name(p, kwi_token_word(last, &word), &named) == KWI_LOCAL)
        KWI_REJECT(p, opening,
                   "'%s' is a local value, and only a vector's entry takes a subscript, which must "
                   "be constant; for a table declare const float %s[], and to shift an expression "
                   "write let %s() = ...",
                   word.text, word.text, word.text);
    if (last.kind == KWI_TOKEN_NUMBER ? *last.start != '.' : kwi_token_is(last, "}"))
        KWI_REJECT(p, opening, "subscripts follow a name or a closing parenthesis");
}

static kw_expr parse_subscripts(kwi_parser *p, kw_expr e)
{
    const kwi_token last = p->previous;
    const char *opening = p->token.start;
    const kwi_items index = kwi_parse_items(p, "]");
    if (kwi_token_is(p->token, "["))
        KWI_REJECT(p, p->token.start,
                   "subscripts share one pair of brackets, the contiguous axis first: C's u[j][i] "
                   "is u[i,j]; for a component write component(f[i,j], q)");
    if (index.count < 1 || index.count > 3)
        KWI_REJECT(p, opening, "there are 1 to 3 subscripts, one for each axis");
    if (p->skims)
        return e;
    check_has_axes(p, last, opening, e, index);
    const kw_expr cell = kwi_built(p, opening, kwi_at_rank(e, index.at, index.count));
    const kw_expr own = kwi_expr_context(cell) ? kwi_own_table(p, e) : e;
    return own.bits == e.bits ? cell : kwi_built(p, opening, kw_at1(own, index.at[0]));
}

/* The lexer sees the .7 of f.7 as a number. */
static bool at_numbered_component(const kwi_parser *p)
{
    return p->token.kind == KWI_TOKEN_NUMBER && *p->token.start == '.' &&
           p->token.start == p->previous.end;
}

static kw_expr component_index(kwi_parser *p)
{
    static const char letters[] = "xyzw";
    if (kwi_foreign_symbol(p->token.start))
        KWI_REJECT(p, p->token.start, "this '.' names no component; %s",
                   kwi_foreign_symbol(p->token.start));
    const kwi_token dot = kwi_take(p);
    kwi_word word;
    const kwi_parameter *parameter = kwi_find_parameter(p, kwi_token_word(p->token, &word));
    const bool is_counter = parameter && parameter->is_counter;
    const bool is_letter = p->token.end - p->token.start == 1 && strchr(letters, *p->token.start);
    if (dot.kind == KWI_TOKEN_NUMBER) {
        int index = 0;
        const char *at = dot.start + 1;
        for (; kwi_is_digit(*at) && index < KWI_MAX_ENTRIES; at++)
            index = 10 * index + (*at - '0');
        if (at == dot.end)
            return kw_int(index);
    } else if (is_letter && is_counter) {
        KWI_REJECT(p, dot.start,
                   "'.%c' is ambiguous while a counter has that name; rename the counter",
                   *p->token.start);
    } else if (is_letter) {
        return kw_int(strchr(letters, *kwi_take(p).start) - letters);
    } else if (parameter) {
        kwi_take(p);
        return parameter->value;
    }
    const char *member =
        kwi_token_is(p->token, "T") ? "transpose" : kwi_token_word(p->token, &word);
    if (kwi_foreign_function(p->token))
        KWI_REJECT(p, dot.start, "a value has no members; %s", kwi_foreign_function(p->token));
    if (p->token.kind == KWI_TOKEN_NAME && kwi_is_callable(p, member))
        KWI_REJECT(p, dot.start, "a value has no members; write %s(u)", member);
    KWI_REJECT(p, dot.start,
               "a component is .x, .y, .z, .w, a number below %d as in f.7, or a counter",
               KWI_MAX_ENTRIES);
}

kw_expr kwi_parse_operand(kwi_parser *p)
{
    kw_expr e = parse_primary(p);
    for (;;) {
        const char *at = p->token.start;
        if (kwi_token_is(p->token, "[")) {
            e = parse_subscripts(p, e);
        } else if (kwi_token_is(p->token, ".") || at_numbered_component(p)) {
            const kw_expr index = component_index(p);
            e = p->skims ? e : kwi_built(p, at, kw_component(e, index));
        } else {
            return e;
        }
    }
}
