/* The calls that are statements: atomic updates, printing, barriers and block copies. */
#include "formula/statements.h"

#include "recipes/blocks.h"

#include <string.h>

static const struct {
    const char *name;
    kw_atomic_op op;
} atomics[] = {{"atomic_add", KW_ATOMIC_ADD},           {"atomic_sub", KW_ATOMIC_SUB},
               {"atomic_min", KW_ATOMIC_MIN},           {"atomic_max", KW_ATOMIC_MAX},
               {"atomic_exchange", KW_ATOMIC_EXCHANGE}, {"atomic_xchg", KW_ATOMIC_EXCHANGE}};

static kw_status parse_printf(kwi_parser *p, kwi_token name)
{
    (void)name;
    kwi_take(p);
    const char *format = kwi_parse_string(p);
    kwi_items values = {0};
    if (kwi_token_is(p->token, ","))
        values = kwi_parse_items(p, ")");
    else
        kwi_expect(p, ")");
    kwi_label_statement(p);
    return kw_kernel_print(p->kernel, format, values.at, values.count);
}

/* OpenCL's flag is allowed, and changes nothing. */
static kw_status parse_barrier(kwi_parser *p, kwi_token name)
{
    (void)name;
    kwi_take(p);
    kwi_take_if(p, "CLK_LOCAL_MEM_FENCE");
    kwi_expect(p, ")");
    kwi_label_statement(p);
    return kw_kernel_barrier(p->kernel);
}

static kw_status parse_block_copy(kwi_parser *p, kwi_token name)
{
    const kw_expr *arguments = kwi_parse_arguments(p, name, 2).at;
    kwi_label_statement(p);
    if (kwi_token_is(name, "load_block"))
        return kwi_load_block(p->kernel, arguments[0], arguments[1]);
    return kwi_store_block(p->kernel, arguments[0], arguments[1]);
}

static kw_status parse_deposit(kwi_parser *p, kwi_token name)
{
    const kwi_items arguments = kwi_parse_items(p, ")");
    if (arguments.count < 3)
        KWI_REJECT(p, name.start,
                   "deposit takes an array, a value and a position, as in deposit(rho, q, x, y)");
    kwi_label_statement(p);
    return kw_deposit(p->kernel, arguments.at[0], arguments.at[1], kwi_position(p, arguments, 2));
}

static const struct {
    const char *name;
    kw_status (*parse)(kwi_parser *p, kwi_token name);
} procedures[] = {{"printf", parse_printf},
                  {"barrier", parse_barrier},
                  {"deposit", parse_deposit},
                  {"load_block", parse_block_copy},
                  {"store_block", parse_block_copy}};

const char *kwi_effect_name(int index)
{
    const size_t n = (size_t)index;
    if (n < KWG_COUNT(atomics))
        return atomics[n].name;
    return n - KWG_COUNT(atomics) < KWG_COUNT(procedures) ? procedures[n - KWG_COUNT(atomics)].name
                                                          : NULL;
}

bool kwi_is_effect(const char *name)
{
    for (int n = 0; kwi_effect_name(n); n++)
        if (!strcmp(name, kwi_effect_name(n)))
            return true;
    return false;
}

bool kwi_at_call_of(kwi_parser *p, const char *name)
{
    return kwi_token_is(p->token, name) && kwi_token_is(kwi_token_after(p, p->token), "(");
}

/* The cell may have OpenCL's & before it. */
static kw_expr parse_atomic(kwi_parser *p, kw_atomic_op op)
{
    const kwi_token name = kwi_take(p);
    kwi_take(p);
    kwi_take_if(p, "&");
    const kw_expr cell = kwi_parse_expression(p);
    kwi_expect(p, ",");
    const kw_expr value = kwi_parse_expression(p);
    kwi_expect(p, ")");
    kwi_word word;
    int precedence;
    if (kwi_token_is(p->token, "?") ||
        (p->token.kind == KWI_TOKEN_SYMBOL &&
         kwi_operator_spelt(kwi_token_word(p->token, &word), &precedence)))
        kwi_reject_function(p, name);
    kwi_label_statement(p);
    return kwi_built(p, name.start, kw_atomic(p->kernel, op, cell, value));
}

static bool take_atomic(kwi_parser *p, kw_expr *former)
{
    for (size_t n = 0; n < KWG_COUNT(atomics); n++)
        if (kwi_at_call_of(p, atomics[n].name)) {
            *former = parse_atomic(p, atomics[n].op);
            return true;
        }
    return false;
}

kw_expr kwi_parse_value(kwi_parser *p)
{
    kw_expr former;
    return take_atomic(p, &former) ? former : kwi_parse_expression(p);
}

bool kwi_parse_effect(kwi_parser *p)
{
    for (size_t n = 0; n < KWG_COUNT(procedures); n++)
        if (kwi_at_call_of(p, procedures[n].name)) {
            const kwi_token name = kwi_take(p);
            kwi_added(p, name.start, procedures[n].parse(p, name));
            return true;
        }
    kw_expr unused;
    return take_atomic(p, &unused);
}
