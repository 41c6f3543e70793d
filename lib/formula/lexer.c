/* Splits a formula into tokens. A token is found from the one before it alone, so the parser can
 * look ahead and go back. */
#include "formula/parser.h"

#include "context/context.h"

#include <string.h>

/* Longest first. */
static const char *const compound_symbols[] = {"<<=", ">>=", "**=", "**", "++", "--", "<<", ">>",
                                               "<=",  ">=",  "==",  "!=", "&&", "||", "+=", "-=",
                                               "*=",  "/=",  "%=",  "&=", "|=", "^="};

static bool is_one_of(char c, const char *set)
{
    return c && strchr(set, c);
}

static const char *skip_block_comment(kwi_parser *p, const char *start, int *line)
{
    const char *at = start + 2;
    while (at[0] != '*' || at[1] != '/') {
        if (!*at)
            KWI_REJECT(p, start, "this comment has no closing */");
        *line += kwi_newline_length(at) == 1;
        at++;
    }
    return at + 2;
}

static const char *skip_space(kwi_parser *p, const char *at, int *line)
{
    for (;;) {
        if (kwi_newline_length(at)) {
            at += kwi_newline_length(at);
            ++*line;
        } else if (at[0] == '/' && at[1] == '/') {
            at += strcspn(at, "\r\n");
        } else if (at[0] == '/' && at[1] == '*') {
            at = skip_block_comment(p, at, line);
        } else if (at[0] == '\\' && kwi_newline_length(at + 1)) {
            at++;
        } else if (kwi_blank_length(at)) {
            at += kwi_blank_length(at);
        } else {
            return at;
        }
    }
}

const char *kwi_end_of_name(const char *at)
{
    while (kwi_is_letter(*at) || kwi_is_digit(*at))
        at++;
    return at;
}

/* Takes whatever letters follow too, so that 2x is one token and gets one hint. */
const char *kwi_end_of_number(const char *at)
{
    const char *exponents = at[0] == '0' && kwi_lower(at[1]) == 'x' ? "pP" : "eEdD";
    while (kwi_is_letter(*at) || kwi_is_digit(*at) || *at == '.')
        at += is_one_of(*at, exponents) && is_one_of(at[1], "+-") && kwi_is_digit(at[2]) ? 2 : 1;
    return at;
}

static const char *end_of_string(kwi_parser *p, const char *start)
{
    const char *at = start + 1;
    for (; *at != '"'; at++) {
        at += *at == '\\';
        if (!*at || kwi_newline_length(at))
            KWI_REJECT(p, start, "this string has no closing \" on its line");
    }
    return at + 1;
}

static const char *end_of_symbol(kwi_parser *p, const char *at)
{
    if (!is_one_of(*at, "+-*/%<>=!&|^~?:,;.()[]{}"))
        kwi_reject_character(p, at);
    for (size_t n = 0; n < KWG_COUNT(compound_symbols); n++) {
        const char *symbol = compound_symbols[n];
        if (symbol[0] == *at && !strncmp(at, symbol, strlen(symbol)))
            return at + strlen(symbol);
    }
    return at + 1;
}

static kwi_token scan(kwi_parser *p, const char *at, int line)
{
    if (!*at)
        return (kwi_token){KWI_TOKEN_END, line, at, at};
    if (kwi_is_letter(*at))
        return (kwi_token){KWI_TOKEN_NAME, line, at, kwi_end_of_name(at)};
    if (kwi_is_digit(*at) || (*at == '.' && kwi_is_digit(at[1])))
        return (kwi_token){KWI_TOKEN_NUMBER, line, at, kwi_end_of_number(at)};
    if (*at == '"')
        return (kwi_token){KWI_TOKEN_STRING, line, at, end_of_string(p, at)};
    return (kwi_token){KWI_TOKEN_SYMBOL, line, at, end_of_symbol(p, at)};
}

kwi_token kwi_token_after(kwi_parser *p, kwi_token token)
{
    const char *start = skip_space(p, token.end, &token.line);
    const kwi_token next = scan(p, start, token.line);
    if (next.kind != KWI_TOKEN_STRING && next.end - next.start > KWI_MAX_WORD)
        KWI_REJECT_AS(p, KW_ERROR_LIMIT, start, "a name or number has at most %d characters",
                      KWI_MAX_WORD);
    return next;
}

bool kwi_token_is(kwi_token token, const char *text)
{
    const size_t length = (size_t)(token.end - token.start);
    return *token.start == *text && !strncmp(token.start, text, length) && !text[length];
}

const char *kwi_token_word(kwi_token token, kwi_word *word)
{
    const size_t length = token.kind == KWI_TOKEN_STRING ? 0 : (size_t)(token.end - token.start);
    memcpy(word->text, token.start, length);
    word->text[length] = '\0';
    return word->text;
}

bool kwi_same_word(kwi_token a, kwi_token b)
{
    return a.end - a.start == b.end - b.start &&
           !memcmp(a.start, b.start, (size_t)(a.end - a.start));
}

kwi_place kwi_here(const kwi_parser *p)
{
    return (kwi_place){p->previous, p->token, p->brackets};
}

void kwi_go_to(kwi_parser *p, kwi_place to)
{
    p->previous = to.previous;
    p->token = to.token;
    p->brackets = to.brackets;
}

void kwi_begin_expansion(kwi_parser *p)
{
    if (!p->expansions++)
        p->requests = p->context->pool.graph.requests;
}

/* One token can shift a large expression, so the builders' work counts too. */
void kwi_spend(kwi_parser *p, const char *at, int64_t expansion)
{
    const int64_t requests = p->context->pool.graph.requests;
    p->expanded += expansion + (p->expansions ? requests - p->requests : 0);
    p->requests = requests;
    if (p->expanded > KWI_MAX_EXPANSION)
        KWI_REJECT_AS(p, KW_ERROR_LIMIT, at,
                      "the formula's calls and counters expand past the limit of %d tokens and "
                      "operations; name "
                      "repeated parts with let, or write a loop",
                      KWI_MAX_EXPANSION);
}

/* Comments and long names are read again too, and count by their length. */
kwi_token kwi_take(kwi_parser *p)
{
    if (p->token.kind == KWI_TOKEN_SYMBOL)
        p->brackets += is_one_of(*p->token.start, "([{") - is_one_of(*p->token.start, ")]}");
    if (p->brackets > KWI_MAX_BRACKETS)
        KWI_REJECT_AS(p, KW_ERROR_LIMIT, p->token.start,
                      "brackets nest more than %d deep; name the inner parts with let",
                      KWI_MAX_BRACKETS);
    p->previous = p->token;
    p->token = kwi_token_after(p, p->token);
    if (p->expansions)
        kwi_spend(p, p->previous.start, 1 + (p->token.start - p->previous.start) / 16);
    return p->previous;
}

bool kwi_take_if(kwi_parser *p, const char *text)
{
    const bool found = kwi_token_is(p->token, text);
    if (found)
        kwi_take(p);
    return found;
}

void kwi_expect(kwi_parser *p, const char *symbol)
{
    if (!kwi_take_if(p, symbol))
        kwi_reject_token(p, (const char[]){'\'', symbol[0], '\'', '\0'});
}
