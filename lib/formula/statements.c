/* Assignments, blocks and control flow. */
#include "formula/statements.h"

/* Arms of an else-if chain that nest. Later ones stand side by side, so a chain has no limit. */
enum { NESTED_ARMS = 16 };

static const char *const updates[] = {
    "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=", "**="};

void kwi_label_statement(kwi_parser *p)
{
    const size_t length = (size_t)(p->previous.end - p->statement.start);
    kwi_kernel_label(p->kernel, p->statement.start, length, p->statement.line);
}

static bool is_assignment(kwi_token token)
{
    for (size_t n = 0; n < KWG_COUNT(updates); n++)
        if (kwi_token_is(token, updates[n]))
            return true;
    return kwi_token_is(token, "=");
}

static bool is_increment(kwi_token token)
{
    return kwi_token_is(token, "++") || kwi_token_is(token, "--");
}

/* The operator of +=, or of ++: the symbol less its last character. */
static const kwg_operator *operator_of_update(kwi_token symbol)
{
    kwi_word word;
    int precedence;
    symbol.end--;
    if (kwi_token_is(symbol, "**"))
        return kwi_operator_named("pow");
    return kwi_operator_spelt(kwi_token_word(symbol, &word), &precedence);
}

/* A name that stands for a literal leaves no trace in it, so only the parser can name it. */
static void check_not_literal(kwi_parser *p, kw_expr target, kwi_token first, const char *at)
{
    double value;
    if (first.kind != KWI_TOKEN_NAME || first.start != p->previous.start ||
        !kwi_literal_value(target, &value))
        return;
    if (kwi_is_untyped(target))
        KWI_REJECT(p, at,
                   "'%.*s' stands for a literal without a type, and cannot be assigned; a variable "
                   "needs a type, as in float %.*s = 0",
                   KWI_TOKEN_TEXT(first), KWI_TOKEN_TEXT(first));
    KWI_REJECT(p, at, "'%.*s' is constant, and cannot be assigned", KWI_TOKEN_TEXT(first));
}

static kwi_assignment assignment(kwi_parser *p, kw_expr target, kwi_token symbol, kw_expr value)
{
    if (!kwi_token_is(symbol, "="))
        value = kwi_built(p, symbol.start,
                          kwi_apply(operator_of_update(symbol), (const kw_expr[]){target, value}));
    kwi_label_statement(p);
    return (kwi_assignment){target, value, symbol.start};
}

static bool at_end_of_statement(const kwi_parser *p)
{
    return p->token.kind == KWI_TOKEN_END || kwi_token_is(p->token, ";") ||
           kwi_token_is(p->token, "}");
}

kwi_assignment kwi_parse_assignment(kwi_parser *p)
{
    if (is_increment(p->token)) {
        const kwi_token symbol = kwi_take(p), first = p->token;
        const kw_expr target = kwi_parse_operand(p);
        check_not_literal(p, target, first, symbol.start);
        return assignment(p, target, symbol, kw_int(1));
    }
    const kw_expr target = kwi_parse_expression(p);
    if (at_end_of_statement(p))
        KWI_REJECT(p, p->statement.start,
                   "this expression has no effect; assign it with =, as in v = u + 1");
    if (!is_increment(p->token) && !is_assignment(p->token))
        kwi_reject_token(p, "'='");
    check_not_literal(p, target, p->statement, p->token.start);
    const kwi_token symbol = kwi_take(p);
    return assignment(p, target, symbol, is_increment(symbol) ? kw_int(1) : kwi_parse_value(p));
}

static void parse_actions(kwi_parser *p)
{
    do {
        p->statement = p->token;
        if (kwi_parse_effect(p))
            continue;
        const kwi_assignment read = kwi_parse_assignment(p);
        const kw_expr statement = kwi_built(p, read.at, kw_assign(read.target, read.value));
        kwi_added(p, read.at, kw_kernel_add(p->kernel, statement));
    } while (!kwi_at_decimal_comma(p) && kwi_take_if(p, ","));
}

static void parse_simple(kwi_parser *p)
{
    p->statement = p->token;
    if (!kwi_token_is(p->token, ";") && !kwi_parse_declaration(p))
        parse_actions(p);
}

/* The last statement of a formula or block needs no semicolon. */
void kwi_end_statement(kwi_parser *p)
{
    if (!at_end_of_statement(p))
        kwi_reject_token(p, "';'");
    kwi_take_if(p, ";");
}

/* A brace starts a block unless it starts a target, as in {a, b} = {b, a}. */
static bool at_block(kwi_parser *p)
{
    if (!kwi_token_is(p->token, "{"))
        return false;
    kwi_token token = p->token;
    for (int depth = 1; depth; depth += kwi_token_is(token, "{") - kwi_token_is(token, "}")) {
        token = kwi_token_after(p, token);
        if (token.kind == KWI_TOKEN_END || kwi_token_is(token, ";") || depth > KWI_MAX_BRACKETS)
            return true;
    }
    return !is_assignment(kwi_token_after(p, token));
}

static void parse_braced(kwi_parser *p)
{
    const char *opening = kwi_take(p).start;
    while (!kwi_take_if(p, "}")) {
        if (p->token.kind == KWI_TOKEN_END)
            KWI_REJECT(p, opening, "this '{' has no closing '}'");
        kwi_parse_statement(p);
    }
}

/* The statement's own block is open already, so braces open no second one. */
static void parse_body(kwi_parser *p)
{
    if (kwi_token_is(p->token, ";"))
        KWI_REJECT(p, p->token.start, "this ';' is the whole body; remove it, or write {}");
    if (at_block(p))
        parse_braced(p);
    else
        kwi_parse_statement(p);
}

static void edit(kwi_parser *p, kw_status status)
{
    kwi_added(p, p->statement.start, status);
}

static kw_expr parse_condition(kwi_parser *p)
{
    p->statement = kwi_take(p);
    kwi_expect(p, "(");
    const kw_expr condition = kwi_parse_expression(p);
    kwi_expect(p, ")");
    kwi_label_statement(p);
    return condition;
}

/* The rest of a chain, from an "if" that follows an "else". A flag says that no arm has run. */
static void parse_flat_arms(kwi_parser *p)
{
    const kw_expr open =
        kwi_built(p, p->token.start, kw_let(p->kernel, NULL, kw_convert(KW_I32, 1)));
    bool has_condition;
    do {
        has_condition = kwi_token_is(p->token, "if");
        edit(p, kw_kernel_if(p->kernel, has_condition ? kw_and(open, parse_condition(p)) : open));
        edit(p, kw_kernel_add(p->kernel, kw_assign(open, 0)));
        parse_body(p);
        edit(p, kw_kernel_end(p->kernel));
    } while (has_condition && kwi_take_if(p, "else"));
}

static void parse_if(kwi_parser *p)
{
    int arms = 0;
    bool has_else;
    do {
        edit(p, kw_kernel_if(p->kernel, parse_condition(p)));
        parse_body(p);
        has_else = kwi_take_if(p, "else");
        if (has_else)
            edit(p, kw_kernel_else(p->kernel));
    } while (++arms < NESTED_ARMS && has_else && kwi_token_is(p->token, "if"));
    if (has_else && kwi_token_is(p->token, "if"))
        parse_flat_arms(p);
    else if (has_else)
        parse_body(p);
    while (arms--)
        edit(p, kw_kernel_end(p->kernel));
}

static void parse_while(kwi_parser *p)
{
    edit(p, kw_kernel_while(p->kernel, parse_condition(p)));
    parse_body(p);
    edit(p, kw_kernel_end(p->kernel));
}

static void parse_do(kwi_parser *p)
{
    kwi_take(p);
    kwi_label_statement(p);
    edit(p, kw_kernel_while(p->kernel, 1));
    parse_body(p);
    edit(p, kw_kernel_step(p->kernel));
    if (!kwi_token_is(p->token, "while"))
        kwi_reject_token(p, "'while'");
    edit(p, kwi_kernel_test(p->kernel, parse_condition(p)));
    edit(p, kw_kernel_end(p->kernel));
    kwi_end_statement(p);
}

static void skip_third_clause(kwi_parser *p)
{
    const int depth = p->brackets;
    while (p->token.kind != KWI_TOKEN_END && !kwi_token_is(p->token, ";") &&
           (p->brackets != depth || !kwi_token_is(p->token, ")")))
        kwi_take(p);
    kwi_expect(p, ")");
}

/* The third clause runs after the body, so it is read after it. */
static void parse_third_clause(kwi_parser *p, kwi_place clause)
{
    const kwi_place after_body = kwi_here(p);
    kwi_go_to(p, clause);
    if (!kwi_token_is(p->token, ")"))
        parse_actions(p);
    kwi_expect(p, ")");
    kwi_go_to(p, after_body);
}

static void parse_for(kwi_parser *p)
{
    const kwi_token keyword = kwi_take(p);
    kwi_expect(p, "(");
    edit(p, kwi_kernel_block(p->kernel));
    parse_simple(p);
    kwi_expect(p, ";");
    const kw_expr condition = kwi_token_is(p->token, ";") ? kw_int(1) : kwi_parse_expression(p);
    kwi_expect(p, ";");
    const kwi_place third_clause = kwi_here(p);
    skip_third_clause(p);
    p->statement = keyword;
    kwi_label_statement(p);
    edit(p, kw_kernel_while(p->kernel, condition));
    if (!kwi_take_if(p, ";"))
        parse_body(p);
    edit(p, kw_kernel_step(p->kernel));
    parse_third_clause(p, third_clause);
    edit(p, kw_kernel_end(p->kernel));
    edit(p, kw_kernel_end(p->kernel));
}

static void parse_jump(kwi_parser *p)
{
    const kwi_token word = kwi_take(p);
    kwi_label_statement(p);
    if (kwi_token_is(word, "break"))
        edit(p, kw_kernel_break(p->kernel));
    else if (kwi_token_is(word, "continue"))
        edit(p, kw_kernel_continue(p->kernel));
    else if (p->enclosing)
        kwi_parse_result(p);
    else if (at_end_of_statement(p) || p->token.line > word.line)
        edit(p, kw_kernel_return(p->kernel));
    else
        KWI_REJECT(p, p->token.start, "return takes no value; assign the result to an array");
    kwi_end_statement(p);
}

static const struct {
    const char *word;
    void (*parse)(kwi_parser *p);
} controls[] = {{"if", parse_if},      {"while", parse_while}, {"do", parse_do},
                {"for", parse_for},    {"break", parse_jump},  {"continue", parse_jump},
                {"return", parse_jump}};

bool kwi_at_compound_statement(kwi_parser *p)
{
    for (size_t n = 0; n < KWG_COUNT(controls); n++)
        if (kwi_token_is(p->token, controls[n].word))
            return true;
    return kwi_token_is(p->token, "else") || at_block(p);
}

void kwi_parse_statement(kwi_parser *p)
{
    p->statement = p->token;
    for (size_t n = 0; n < KWG_COUNT(controls); n++)
        if (kwi_token_is(p->token, controls[n].word)) {
            controls[n].parse(p);
            return;
        }
    if (kwi_parse_definition(p))
        return;
    if (kwi_token_is(p->token, "else"))
        KWI_REJECT(p, p->token.start,
                   "this else follows no if; several statements in an arm need braces");
    if (at_block(p)) {
        edit(p, kwi_kernel_block(p->kernel));
        parse_braced(p);
        edit(p, kw_kernel_end(p->kernel));
    } else {
        parse_simple(p);
        kwi_end_statement(p);
    }
}
