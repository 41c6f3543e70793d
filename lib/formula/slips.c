/* Text that is valid here, but was most likely written with the meaning of another language. */
#include "formula/parser.h"

#include "expr/origin.h"

#include <string.h>

/* Beyond these, a number beside ^ is more likely a hash's constant than a part of a power. */
enum { LARGEST_EXPONENT = 32, LARGEST_BASE = 1024 };

static const char *skip_blanks(const char *at)
{
    while (kwi_blank_length(at))
        at += kwi_blank_length(at);
    return at;
}

const char *kwi_comment_after(kwi_token token)
{
    const char *at = skip_blanks(token.end);
    return at[0] == '/' && at[1] == '/' ? at : NULL;
}

/* A comment is any text, so it cannot go through the lexer. These give the end of what they read,
 * or NULL. */
static const char *skim_number(const char *at)
{
    const char *end = kwi_end_of_number(at);
    const char *allowed = kwi_lower(at[1]) == 'x' ? "0123456789abcdefABCDEFxX" : "0123456789.eE+-";
    at += strspn(at, allowed);
    return at + strspn(at, "fuUlL") >= end ? end : NULL;
}

static const char *skim_name(kwi_parser *p, const char *at)
{
    const kwi_token token = {KWI_TOKEN_NAME, 0, at, kwi_end_of_name(at)};
    kwi_word word;
    if (token.end - at > KWI_MAX_WORD)
        return NULL;
    const char *name = kwi_token_word(token, &word);
    if (*token.end == '(')
        return kwi_is_callable(p, name) ? token.end : NULL;
    return kwi_name_is_visible(p, name) || kwi_is_builtin_name(name) ? token.end : NULL;
}

static const char *skim_operand(kwi_parser *p, const char *at)
{
    at = skip_blanks(at);
    if (*at == '-' || *at == '~')
        at++;
    if (*at == '(')
        while (*at == '(' || *at == '-' || *at == ' ')
            at++;
    if (kwi_is_digit(*at) || (*at == '.' && kwi_is_digit(at[1])))
        return skim_number(at);
    return kwi_is_letter(*at) ? skim_name(p, at) : NULL;
}

/* What may follow an operand and needs no other: closing brackets and components. */
static const char *skim_closers(const char *at)
{
    for (;;) {
        const bool is_component = *at == '.' && at[1] && strchr("xyzw0123456789", at[1]);
        at = skip_blanks(is_component ? kwi_end_of_name(at + 1) : at);
        if (*at == ')' || *at == ']' || *at == '}')
            at++;
        else if (!is_component)
            return at;
    }
}

static bool ends_code(const char *at)
{
    return !*at || strchr(";#\r\n", *at) || !strncmp(at, "//", 2) || !strncmp(at, "/*", 2);
}

/* Whether known operands and operators take turns, up to a ; or the end of the line. */
static bool reads_as_expression(kwi_parser *p, const char *at)
{
    bool chooses = false, lists = p->brackets > 0;
    while ((at = skim_operand(p, at))) {
        const bool opens = *at == '(' || *at == '[';
        at = skim_closers(at);
        if (ends_code(at))
            return true;
        const bool may_end = *at == ',' || at[-1] == ' '; /* unlike 50% or u* */
        chooses |= *at == '?';
        lists |= opens;
        if (at[1] == '=' ? strchr("<>=!", *at) != NULL : at[1] == *at && strchr("*<>&|", *at))
            at += 2;
        else if (opens || strchr("+-*/%<>&|^?", *at) || (*at == ':' && chooses) ||
                 (*at == ',' && lists))
            at++;
        else
            return false;
        if (ends_code(skip_blanks(at)))
            return may_end;
    }
    return false;
}

void kwi_check_not_floor_division(kwi_parser *p)
{
    const char *slashes = kwi_comment_after(p->previous);
    if (slashes && reads_as_expression(p, slashes + 2 + (slashes[2] == '=')))
        KWI_REJECT(p, slashes,
                   "// starts a comment, but this one reads as a divisor; for floor division write "
                   "floordiv(a, b), and for a comment /* ... */");
}

/* A whole number in decimal, with any signs and parentheses. */
typedef struct decimal {
    int value;      /* INT32_MAX if the text is anything else */
    kwi_token next; /* after it */
} decimal;

static decimal decimal_at(kwi_parser *p, kwi_token token)
{
    int sign = 1, open = 0;
    for (; kwi_token_is(token, "(") || kwi_token_is(token, "-") || kwi_token_is(token, "+");
         token = kwi_token_after(p, token)) {
        open += *token.start == '(';
        sign *= *token.start == '-' ? -1 : 1;
    }
    const size_t digits = strspn(token.start, "0123456789");
    if (token.kind != KWI_TOKEN_NUMBER || token.start + digits != token.end || digits > 4)
        return (decimal){INT32_MAX, token};
    int value = 0;
    for (const char *at = token.start; at < token.end; at++)
        value = 10 * value + (*at - '0');
    for (token = kwi_token_after(p, token); open && kwi_token_is(token, ")"); open--)
        token = kwi_token_after(p, token);
    return (decimal){open ? INT32_MAX : sign * value, token};
}

static bool is_bit_operator(kwi_token token)
{
    return kwi_token_is(token, "<<") || kwi_token_is(token, ">>") || kwi_token_is(token, "&");
}

/* In h*31 ^ x and x >> 16 ^ x the number is another operator's, but not in 2*3^n. */
static bool is_base(kwi_parser *p, kwi_token before, kwi_token first)
{
    const decimal base = decimal_at(p, first);
    if (base.next.start != p->token.start || base.value == 0 || base.value == 1 ||
        base.value > LARGEST_BASE || is_bit_operator(before))
        return false;
    const bool is_factor = kwi_token_is(before, "*") || kwi_token_is(before, "%");
    return !is_factor || base.value <= 10 || p->previous.end == p->token.start;
}

static bool is_exponent(kwi_parser *p)
{
    const kwi_token first = kwi_token_after(p, p->token);
    const decimal exponent = decimal_at(p, first);
    if (exponent.value == 0 || exponent.value == 1 || exponent.value > LARGEST_EXPONENT ||
        exponent.value < -LARGEST_EXPONENT || kwi_token_is(exponent.next, "<<"))
        return false;
    return !kwi_token_is(exponent.next, "*") || exponent.value <= 10 || p->token.end == first.start;
}

void kwi_check_not_power(kwi_parser *p, kwi_token before, kwi_token first)
{
    if (is_base(p, before, first) || is_exponent(p))
        KWI_REJECT(p, p->token.start,
                   "^ is the exclusive or of integers; for a power write **, and for an exclusive "
                   "or write the number in hexadecimal");
}

/* Fortran may have a comment between the & and the end of its line. */
void kwi_check_not_continuation(kwi_parser *p)
{
    kwi_token next = kwi_token_after(p, p->token);
    bool breaks = p->token.line > p->previous.line;
    if (kwi_token_is(next, "!") && next.line == p->token.line) {
        next = kwi_token_after(p, kwi_token_after(p, next));
        if (!kwi_token_is(next, "+") && !kwi_token_is(next, "-"))
            return;
        breaks = false;
    }
    breaks |= next.line > p->token.line;
    if (breaks && next.kind == KWI_TOKEN_SYMBOL && !strchr("(~!{", *next.start))
        KWI_REJECT(p, p->token.start,
                   "a statement continues on the next line without a mark, so drop the &; for a "
                   "bitwise and write the right side in parentheses, as in a & (-b)");
}

static bool is_truth(kw_expr e)
{
    return kwi_origin_of(kw_component(e, 0)) == KWI_TRUTH;
}

void kwi_check_condition_first(kwi_parser *p, const char *at, const kw_expr arguments[3])
{
    if (is_truth(arguments[2]) && !is_truth(arguments[0]))
        KWI_REJECT(p, at,
                   "select takes its condition first, unlike OpenCL's, and here the comparison is "
                   "last; write condition ? a : b");
}

void kwi_check_not_negation(kwi_parser *p, const char *at, kw_expr operand)
{
    if (is_truth(operand))
        KWI_REJECT(
            p, at,
            "~ flips the bits of this comparison's 1 or 0, so the result is always true; for "
            "its opposite write !, and for the bits bit_not(...)");
}
