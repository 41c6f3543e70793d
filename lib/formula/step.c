/* The top level of a step formula. Each statement is read into a kernel of its own, and lib/step
 * gives it its meaning. A word such as swap or field is special only where no array could stand. */
#include "formula/step.h"

#include "run/sequence.h"
#include "step/record.h"

#include <string.h>

/* The kernel of the statement before is the sequence's by now. */
static void begin_kernel(kwi_step_parser *s, const kwi_ranges *ranges)
{
    kwi_parser *p = &s->parser;
    kw_kernel *kernel = kw_kernel_new(p->context, NULL);
    if (!kernel)
        KWI_REJECT_AS(p, kwi_last_status(), p->token.start, "%s", kw_error());
    kw_kernel_free(s->kernel);
    p->kernel = s->kernel = kernel;
    p->statement = p->token;
    if (ranges)
        kwi_apply_ranges(p, ranges);
}

static void end_kernel(kwi_parser *p, const char *at, kw_status status)
{
    kwi_added(p, at, status);
    kwi_check_draws(p);
}

/* The name that a declaration starts to declare: the last of several words in a row. */
static bool at_declaration(kwi_parser *p, kwi_token *name)
{
    const kwi_token first = p->token;
    if (!kwi_token_is(first, "let") && !kwi_token_is(first, "field") &&
        !kwi_token_is(first, "const") && !kwi_token_is(first, "static") &&
        !kwi_token_is(first, "local") && !kwi_token_is_type(first))
        return false;
    *name = first;
    while (kwi_token_after(p, *name).kind == KWI_TOKEN_NAME)
        *name = kwi_token_after(p, *name);
    return name->start != first.start || kwi_token_is(first, "let");
}

static bool take_specifier(kwi_parser *p, const char *word)
{
    return kwi_token_after(p, p->token).kind == KWI_TOKEN_NAME && kwi_take_if(p, word);
}

static void parse_table(kwi_step_parser *s, kwi_token name)
{
    kwi_parser *p = &s->parser;
    p->kernel = p->outer;
    if (!kwi_parse_declaration(p))
        KWI_REJECT(p, kwi_token_after(p, name).start,
                   "a field takes no subscripts; it is computed wherever it is read");
    kwi_kernel_label(p->kernel, NULL, 0, 0);
    if (!kwi_steps_has_only_tables(p->kernel))
        KWI_REJECT(p, name.start,
                   "outside a block, an array must be a const table of constants, in a "
                   "declaration of its own; put '%.*s' and its uses in { }",
                   KWI_TOKEN_TEXT(name));
}

/* A value with a name: a field or, if it is the same at all points, a scalar. */
static void parse_values(kwi_step_parser *s)
{
    kwi_parser *p = &s->parser;
    const kwi_token first = p->token;
    const bool is_let = kwi_take_if(p, "let");
    bool is_const = is_let || take_specifier(p, "field") || take_specifier(p, "static");
    is_const |= !is_let && take_specifier(p, "const");
    const bool has_type = !is_let && kwi_token_is_type(p->token) &&
                          kwi_token_after(p, p->token).kind == KWI_TOKEN_NAME;
    const kw_type type = has_type ? kwi_parse_type(p) : KW_F64;
    is_const |= has_type && take_specifier(p, "const");
    do {
        begin_kernel(s, NULL);
        p->statement = kwi_token_is(p->previous, ",") ? p->token : first;
        if (kwi_token_is_reserved(p->token))
            KWI_REJECT(p, p->token.start, "'%.*s' is a reserved word", KWI_TOKEN_TEXT(p->token));
        if (p->token.kind != KWI_TOKEN_NAME)
            kwi_reject_token(p, "a name");
        kwi_word name;
        const char *at = p->token.start;
        kwi_token_word(kwi_take(p), &name);
        if (is_const && !kwi_token_is(p->token, "="))
            kwi_reject_token(p, "'='");
        kw_expr value = kwi_take_if(p, "=") ? kwi_parse_expression(p) : kw_int(0);
        if (has_type)
            value = kwi_built(p, at, kwi_coerce(type, value));
        kwi_label_statement(p);
        value =
            kwi_built(p, at, kwi_steps_field(s->sequence, p->kernel, name.text, value, !is_const));
        end_kernel(p, at, kwi_steps_name(s->sequence, name.text, value));
    } while (!kwi_at_decimal_comma(p) && kwi_take_if(p, ","));
}

static void parse_until(kwi_step_parser *s)
{
    kwi_parser *p = &s->parser;
    const kwi_token word = kwi_take(p);
    kwi_take(p);
    const kw_expr condition = kwi_parse_expression(p);
    kwi_expect(p, ")");
    kwi_label_statement(p);
    end_kernel(p, word.start, kwi_steps_until(s->sequence, p->kernel, condition));
}

static void parse_actions(kwi_step_parser *s, const kwi_ranges *ranges)
{
    kwi_parser *p = &s->parser;
    do {
        begin_kernel(s, ranges);
        if (kwi_parse_effect(p)) {
            end_kernel(p, p->statement.start, kwi_steps_block(s->sequence, p->kernel));
        } else {
            const kwi_assignment read = kwi_parse_assignment(p);
            end_kernel(p, read.at,
                       kwi_steps_assign(s->sequence, p->kernel, read.target, read.value));
        }
    } while (!kwi_at_decimal_comma(p) && kwi_take_if(p, ","));
}

/* No other statement starts with two names, so this takes nothing from arrays of these names. */
static void check_parentheses(kwi_parser *p)
{
    static const char *const forms[] = {"over (i = 1 to 62)", "until (t >= end)", "swap(u, v)",
                                        "halo(u, periodic)"};
    const size_t length = (size_t)(p->token.end - p->token.start);
    for (size_t n = 0; n < KWG_COUNT(forms); n++)
        if (length == strcspn(forms[n], " (") && !strncmp(forms[n], p->token.start, length) &&
            kwi_token_after(p, p->token).kind == KWI_TOKEN_NAME)
            KWI_REJECT(p, kwi_token_after(p, p->token).start, "parentheses are missing, as in %s",
                       forms[n]);
}

static void parse_step(kwi_step_parser *s)
{
    kwi_parser *p = &s->parser;
    p->kernel = p->outer;
    if (kwi_parse_definition(p))
        return;
    begin_kernel(s, NULL);
    const kwi_ranges ranges = kwi_parse_ranges(p);
    kwi_apply_ranges(p, &ranges);
    const kwi_token first = p->statement = p->token;
    check_parentheses(p);
    kwi_token name;
    const bool declares = at_declaration(p, &name);
    if (ranges.at &&
        (declares || kwi_token_is(first, ";") || first.kind == KWI_TOKEN_END ||
         kwi_at_call_of(p, "swap") || kwi_at_call_of(p, "halo") || kwi_at_call_of(p, "over")))
        KWI_REJECT(p, ranges.at, "over stands once before an assignment, a block or an until");
    if (kwi_at_compound_statement(p)) {
        kwi_parse_statement(p);
        end_kernel(p, first.start, kwi_steps_block(s->sequence, p->kernel));
        return;
    }
    if (declares && kwi_token_is(kwi_token_after(p, name), "["))
        parse_table(s, name);
    else if (declares)
        parse_values(s);
    else if (kwi_at_call_of(p, "swap"))
        kwi_parse_swap(s);
    else if (kwi_at_call_of(p, "halo"))
        kwi_parse_halo(s);
    else if (kwi_at_call_of(p, "until"))
        parse_until(s);
    else if (!kwi_token_is(first, ";"))
        parse_actions(s, &ranges);
    if (kwi_token_is(p->token, "}"))
        KWI_REJECT(p, p->token.start, "this '}' has no opening '{'");
    kwi_end_statement(p);
}

static void parse_steps(kwi_parser *p)
{
    while (p->token.kind != KWI_TOKEN_END)
        parse_step((kwi_step_parser *)p);
}

kw_status kw_sequence_formula(kw_sequence *sequence, const char *text)
{
    kw_kernel *scope = kwi_steps_enter(sequence);
    if (!scope || kwi_check_text(text))
        return kwi_sequence_fail(sequence, kwi_last_status());
    kwi_step_parser s = {
        {.kernel = scope, .outer = scope, .context = kwi_kernel_context(scope), .text = text},
        sequence,
        NULL};
    s.parser.sequence = sequence;
    const kw_status status = kwi_parse_text(&s.parser, parse_steps);
    kw_kernel_free(s.kernel);
    return kwi_sequence_fail(sequence, status);
}

kw_status kw_evaluate(kw_context *context, const char *text)
{
    return kwi_steps_evaluate(context, text, kw_sequence_formula);
}
