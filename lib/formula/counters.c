/* sum(a = -1 to 1, b = -1 to 1: e) and its like. The term is read once for each value of the
 * counters, which are bare integers in it, so its shifts and indices are constants. */
#include "formula/parser.h"

#include "expr/algebra.h"
#include "expr/origin.h"

#include <math.h>

enum { MOST_COUNTERS = 8 };

/* Without `combine`, the terms become the entries or rows of a vector. */
static const struct fold {
    const char *name;
    kw_expr (*combine)(kw_expr, kw_expr);
    int of_nothing; /* or -1 */
} folds[] = {{"sum", kw_add, 0},      {"product", kw_mul, 1}, {"min", kw_min, -1},
             {"minimum", kw_min, -1}, {"max", kw_max, -1},    {"maximum", kw_max, -1},
             {"vector", NULL, -1}};

typedef struct counting {
    const struct fold *fold;
    const char *at;
    int first_name, terms;
    kw_expr total;
} counting;

static bool at_counter(kwi_parser *p, kwi_token token)
{
    return token.kind == KWI_TOKEN_NAME && !kwi_token_is_reserved(token) &&
           kwi_token_is(kwi_token_after(p, token), "=");
}

static int64_t parse_bound(kwi_parser *p)
{
    const char *at = p->token.start;
    const kw_expr bound = kwi_parse_expression(p);
    double value = 0;
    if (!p->skims && kwi_differs_from_c(kwi_origin_of(bound)))
        kwi_built(p, at, kwi_ambiguous_quotient());
    if (!p->skims && (!kwi_literal_value(bound, &value) || value != floor(value)))
        KWI_REJECT(p, at,
                   "a counter's bound must be a constant whole number; for one that is known only "
                   "at run time write a for loop");
    if (fabs(value) > INT32_MAX)
        KWI_REJECT(p, at, "a counter's bound is out of range");
    return (int64_t)value;
}

static void add_term(kwi_parser *p, counting *c)
{
    const kw_expr term = kwi_parse_expression(p);
    if (p->skims)
        return;
    if (!c->fold->combine && c->terms == KWI_MAX_ENTRIES)
        KWI_REJECT_AS(p, KW_ERROR_LIMIT, c->at, "a vector or matrix has at most %d entries",
                      KWI_MAX_ENTRIES);
    if (c->fold->combine)
        c->total = c->terms ? kwi_built(p, c->at, c->fold->combine(c->total, term)) : term;
    else
        *KWG_PUSH(&p->arena, p->values) = term;
    c->terms++;
}

/* A later counter's bounds may use the earlier ones. The rest of an empty range is skimmed. */
static void count(kwi_parser *p, counting *c)
{
    if (!at_counter(p, p->token))
        kwi_reject_token(p, "a counter, as in a = -1 to 1, or a ':' before the term");
    const kwi_token name = kwi_take(p);
    if (p->names.count - c->first_name == MOST_COUNTERS)
        KWI_REJECT_AS(p, KW_ERROR_LIMIT, name.start, "there are at most %d counters",
                      MOST_COUNTERS);
    for (int n = c->first_name; n < p->names.count; n++)
        if (kwi_same_word(p->names.at[n].name, name))
            KWI_REJECT(p, name.start, "two counters are called '%.*s'", KWI_TOKEN_TEXT(name));
    kwi_take(p);
    const int64_t first = parse_bound(p);
    if (!kwi_take_if(p, "to"))
        KWI_REJECT(p, p->token.start, "expected 'to', as in a = -1 to 1, which includes both ends");
    const int64_t last = parse_bound(p);
    if (last < first - 1)
        KWI_REJECT(p, name.start, "a counter runs upwards; write the lower bound first");
    const kwi_place rest = kwi_here(p);
    const bool skims = p->skims;
    p->skims |= last < first;
    for (int64_t value = first; value == first || value <= last; value++) {
        kwi_go_to(p, rest);
        *KWG_PUSH(&p->arena, p->names) = (kwi_parameter){name, kw_int(value), true};
        if (kwi_take_if(p, ",")) {
            count(p, c);
        } else {
            if (!kwi_take_if(p, ":"))
                KWI_REJECT(p, p->token.start, "expected ':' between the counters and the term");
            add_term(p, c);
        }
        p->names.count--;
    }
    p->skims = skims;
}

bool kwi_parse_counted(kwi_parser *p, kwi_token name, kw_expr *value)
{
    const struct fold *fold = folds;
    while (fold < folds + KWG_COUNT(folds) && !kwi_token_is(name, fold->name))
        fold++;
    if (fold == folds + KWG_COUNT(folds) || !at_counter(p, kwi_token_after(p, p->token)))
        return false;
    counting c = {fold, name.start, p->names.count, 0, kw_int(fold->of_nothing)};
    const int first_value = p->values.count;
    kwi_take(p);
    kwi_begin_expansion(p);
    count(p, &c);
    p->expansions--;
    kwi_expect(p, ")");
    if (!p->skims && !c.terms && fold->of_nothing < 0)
        KWI_REJECT(p, name.start, "%s needs at least one term", fold->name);
    if (!p->skims && !fold->combine)
        c.total = kwi_built(p, c.at, kwi_stack(p->context, p->values.at + first_value, c.terms));
    p->values.count = first_value;
    *value = c.total;
    return true;
}
