/* Operators. They wait on a stack of their own, so chains of any length need no recursion. */
#include "formula/parser.h"

#include "ir/type.h"

/* The operator table has the binary operators' levels, from 1 to 10. */
enum {
    LEVEL_NONE = -2,
    LEVEL_QUESTION = -1, /* a ? that waits for its : */
    LEVEL_SELECT = 0,
    LEVEL_PREFIX = 11, /* or a ** on the stack; both group to the right */
};

typedef struct kwi_pending {
    enum { PREFIX, CAST, BINARY, SELECT } kind;
    int level;
    kwi_token token;
    const kwg_operator *op;
    kw_type type;
    kw_expr left, middle;
    uint64_t question, colon; /* the serial numbers of draws there */
} pending;

static const struct {
    const char *symbol, *name;
} prefixes[] = {{"-", "neg"}, {"!", "not"}, {"~", "bit_not"}};

static void push(kwi_parser *p, pending waiting)
{
    *KWG_PUSH(&p->arena, p->pending) = waiting;
}

static pending *innermost(kwi_parser *p)
{
    return &p->pending.at[p->pending.count - 1];
}

/* Of the last operator that waits in the expression whose operators start at `base`. */
static int waiting_level(kwi_parser *p, int base)
{
    return p->pending.count > base ? innermost(p)->level : LEVEL_NONE;
}

static bool is_float(kw_expr e)
{
    return kwg_is_float(kwi_expr_type(kw_component(e, 0)));
}

static kw_expr apply(kwi_parser *p, const pending *waiting, kw_expr last)
{
    if (kwi_token_is(waiting->token, "~"))
        kwi_check_not_negation(p, waiting->token.start, last);
    if (waiting->kind == SELECT)
        kwi_note_choice(p, waiting->question, waiting->colon);
    if (waiting->kind == PREFIX)
        return kwi_apply(waiting->op, &last);
    if (waiting->kind == CAST)
        return kw_convert(waiting->type, last);
    if (waiting->kind == SELECT)
        return kw_select(waiting->left, waiting->middle, last);
    if (kwi_token_is(waiting->token, "^") && (is_float(waiting->left) || is_float(last)))
        KWI_REJECT(p, waiting->token.start,
                   "^ is the exclusive or of integers; for a power write **");
    return kwi_apply(waiting->op, (const kw_expr[]){waiting->left, last});
}

static kw_expr pop(kwi_parser *p, kw_expr last)
{
    const pending *waiting = &p->pending.at[--p->pending.count];
    return p->skims ? last : kwi_built(p, waiting->token.start, apply(p, waiting, last));
}

static kw_expr reduce(kwi_parser *p, int base, int level, kw_expr last)
{
    while (waiting_level(p, base) >= level)
        last = pop(p, last);
    return last;
}

/* (u8) is no cast while there is an array of that name. */
static bool at_cast(kwi_parser *p)
{
    if (!kwi_token_is(p->token, "("))
        return false;
    const kwi_token first = kwi_token_after(p, p->token);
    if (!kwi_token_is_type(first))
        return false;
    const kwi_token second = kwi_token_after(p, first);
    kwi_word word;
    return kwi_token_is_type(second) ||
           (kwi_token_is(second, ")") && !kwi_name_is_visible(p, kwi_token_word(first, &word)));
}

static bool take_prefix(kwi_parser *p)
{
    if (at_cast(p)) {
        const kwi_token opening = kwi_take(p);
        push(p, (pending){CAST, LEVEL_PREFIX, opening, .type = kwi_parse_type(p)});
        kwi_expect(p, ")");
        return true;
    }
    for (size_t n = 0; n < KWG_COUNT(prefixes); n++)
        if (kwi_take_if(p, prefixes[n].symbol)) {
            const kwg_operator *op = kwi_operator_named(prefixes[n].name);
            push(p, (pending){PREFIX, LEVEL_PREFIX, p->previous, .op = op});
            return true;
        }
    return kwi_take_if(p, "+");
}

/* A cast belongs to its operand, so (double)n**2 does not overflow; -x**2 is -(x**2). */
static bool take_power(kwi_parser *p, int base, kw_expr left)
{
    if (!kwi_take_if(p, "**"))
        return false;
    while (waiting_level(p, base) == LEVEL_PREFIX && innermost(p)->kind == CAST)
        left = pop(p, left);
    push(p, (pending){BINARY, LEVEL_PREFIX, p->previous, kwi_operator_named("pow"), .left = left});
    return true;
}

static bool is_comparison(kwi_token token)
{
    return kwi_token_is(token, "<") || kwi_token_is(token, "<=") || kwi_token_is(token, ">") ||
           kwi_token_is(token, ">=") || kwi_token_is(token, "==") || kwi_token_is(token, "!=");
}

static bool take_binary(kwi_parser *p, int base, kw_expr left)
{
    kwi_word word;
    int level = 0;
    const kwg_operator *op = p->token.kind == KWI_TOKEN_SYMBOL
                                 ? kwi_operator_spelt(kwi_token_word(p->token, &word), &level)
                                 : NULL;
    if (!op)
        return false;
    if (kwi_token_is(p->token, "&"))
        kwi_check_not_continuation(p);
    left = reduce(p, base, level + 1, left);
    if (waiting_level(p, base) == level && is_comparison(p->token))
        KWI_REJECT(p, p->token.start, "comparisons do not chain; write a %.*s b && b %.*s c",
                   KWI_TOKEN_TEXT(innermost(p)->token), KWI_TOKEN_TEXT(p->token));
    left = reduce(p, base, level, left);
    push(p, (pending){BINARY, level, kwi_take(p), op, .left = left});
    return true;
}

static bool take_question(kwi_parser *p, int base, kw_expr last)
{
    if (!kwi_token_is(p->token, "?"))
        return false;
    const kw_expr condition = reduce(p, base, LEVEL_SELECT + 1, last);
    push(p, (pending){SELECT, LEVEL_QUESTION, kwi_take(p), .left = condition,
                      .question = kwi_next_serial(p)});
    return true;
}

kw_expr kwi_parse_expression(kwi_parser *p)
{
    const int base = p->pending.count;
    for (;;) {
        const kwi_token before = p->previous, first = p->token;
        while (take_prefix(p))
            continue;
        kw_expr last = kwi_parse_operand(p);
        kwi_check_not_floor_division(p);
        if (kwi_token_is(p->token, "^"))
            kwi_check_not_power(p, before, first);
        if (take_power(p, base, last) || take_binary(p, base, last) || take_question(p, base, last))
            continue;
        last = reduce(p, base, LEVEL_SELECT, last);
        if (waiting_level(p, base) == LEVEL_NONE)
            return last;
        kwi_expect(p, ":");
        innermost(p)->level = LEVEL_SELECT;
        innermost(p)->middle = last;
        innermost(p)->colon = kwi_next_serial(p);
    }
}
