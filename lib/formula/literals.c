/* The values of number and string tokens. */
#include "formula/parser.h"

#include "support/text.h"

#include <math.h>
#include <string.h>

typedef struct number {
    kwi_token token;
    kwi_word word;
    unsigned base;
    char *digits, *exponent, *suffix; /* in the word; an absent part is empty */
    bool is_real;
} number;

static unsigned digit_value(char c)
{
    if (kwi_is_digit(c))
        return (unsigned)(c - '0');
    return kwi_lower(c) >= 'a' && kwi_lower(c) <= 'f' ? (unsigned)(kwi_lower(c) - 'a' + 10) : 16;
}

static char *skip_digits(char *at, unsigned base)
{
    while (digit_value(*at) < base)
        at++;
    return at;
}

static unsigned base_of(const char *text)
{
    if (text[0] == '0' && kwi_lower(text[1]) == 'x' && digit_value(text[2 + (text[2] == '.')]) < 16)
        return 16;
    return text[0] == '0' && kwi_lower(text[1]) == 'b' && digit_value(text[2]) < 2 ? 2 : 10;
}

static char *skip_exponent(char *at, unsigned base)
{
    const char letter = kwi_lower(*at);
    if (base == 16 ? letter != 'p' : base != 10 || (letter != 'e' && letter != 'd'))
        return at;
    char *digits = at + 1 + (at[1] == '+' || at[1] == '-');
    return kwi_is_digit(*digits) ? skip_digits(digits, 10) : at;
}

static void split(number *n)
{
    n->base = base_of(kwi_token_word(n->token, &n->word));
    n->digits = n->word.text + (n->base == 10 ? 0 : 2);
    char *whole_end = skip_digits(n->digits, n->base);
    const bool has_point = *whole_end == '.' && n->base != 2;
    n->exponent = has_point ? skip_digits(whole_end + 1, n->base) : whole_end;
    n->suffix = skip_exponent(n->exponent, n->base);
    n->is_real = n->suffix != whole_end;
}

static bool suffix_is(const number *n, const char *lower_case)
{
    size_t at = 0;
    while (lower_case[at] && kwi_lower(n->suffix[at]) == lower_case[at])
        at++;
    return !lower_case[at] && !n->suffix[at];
}

static _Noreturn void reject_suffix(kwi_parser *p, const number *n)
{
    const char *text = n->word.text;
    const int length = (int)(n->suffix - text);
    if ((unsigned char)*n->token.end > '~' && !kwi_blank_length(n->token.end))
        kwi_reject_character(p, n->token.end);
    for (const char *at = n->token.start; at < n->token.end; at++)
        if (kwi_foreign_symbol(at))
            KWI_REJECT(p, at, "'%s' is not a number; %s", text, kwi_foreign_symbol(at));
    if (*n->suffix == '_')
        KWI_REJECT(p, n->token.start, "'%s' is not a number; %s", text,
                   strspn(n->suffix + 1, "0123456789") >= 3
                       ? "write its digits without _"
                       : "drop the kind suffix: a bare literal takes the type that it meets");
    if (n->is_real && suffix_is(n, "l") && !kwi_name_is_visible(p, n->suffix))
        KWI_REJECT(p, n->token.start,
                   "'%s' is a long double, and the widest float is double; drop "
                   "the %s",
                   text, n->suffix);
    if (!kwi_is_letter(*n->suffix) || strchr(n->suffix, '.'))
        KWI_REJECT(p, n->token.start, "'%s' is not a number", text);
    if (suffix_is(n, "f") && !kwi_name_is_visible(p, n->suffix))
        KWI_REJECT(p, n->token.start, "'%s' is not a number; a float is written %.*s.0f", text,
                   length, text);
    KWI_REJECT(p, n->token.start, "'%s' is not a number; for a product write %.*s*%s", text, length,
               text, n->suffix);
}

/* 2u and 2d0 are literals, but beside an array u or d0 more likely products. */
static void check_not_product(kwi_parser *p, const number *n, const char *letters, const char *type)
{
    kwi_word name = {{0}};
    memcpy(name.text, letters, strcspn(letters, "+-"));
    if (n->base != 10 || !kwi_name_is_visible(p, name.text))
        return;
    const int length = (int)(letters - n->word.text);
    KWI_REJECT(p, n->token.start,
               "'%s' is ambiguous while there is a '%s'; for a product write %.*s*%s, and for a "
               "literal %s(...) round a plain number",
               n->word.text, name.text, length, n->word.text, letters, type);
}

static kw_expr real_literal(kwi_parser *p, number *n)
{
    const bool is_float = suffix_is(n, "f");
    const bool is_fortran = n->exponent < n->suffix && kwi_lower(*n->exponent) == 'd';
    if (*n->suffix && (!is_float || is_fortran))
        reject_suffix(p, n);
    if (is_fortran) {
        check_not_product(p, n, n->exponent, "double");
        *n->exponent = 'e';
    }
    const double value = is_float ? (double)kwg_parse_float(n->word.text, NULL)
                                  : kwg_parse_double(n->word.text, NULL);
    const bool all_zeros = n->digits + strspn(n->digits, "0.") >= n->exponent;
    if (isinf(value) || (value == 0 && !all_zeros))
        KWI_REJECT(p, n->token.start, "%.*s is out of the range of a %s", KWI_TOKEN_TEXT(n->token),
                   is_float ? "float" : "double");
    if (is_float)
        return kw_float((float)value);
    return is_fortran ? kw_convert(KW_F64, kw_real(value)) : kw_real(value);
}

static uint64_t integer_value(kwi_parser *p, const number *n)
{
    if (n->base == 10 && n->digits[0] == '0' && kwi_is_digit(n->digits[1]))
        KWI_REJECT(p, n->token.start,
                   "'%s' is ambiguous, since C reads it as octal; drop the leading zero",
                   n->word.text);
    uint64_t value = 0;
    for (const char *at = n->digits; at < n->suffix; at++) {
        if (value > (UINT64_MAX - digit_value(*at)) / n->base)
            KWI_REJECT(p, n->token.start,
                       "%s is out of the range of 64 bits; a real number needs a point or exponent",
                       n->word.text);
        value = value * n->base + digit_value(*at);
    }
    return value;
}

static kw_type suffix_type(kwi_parser *p, const number *n, uint64_t value)
{
    if (suffix_is(n, "u"))
        return value <= UINT32_MAX ? KW_U32 : KW_U64;
    if (suffix_is(n, "ul") || suffix_is(n, "lu") || suffix_is(n, "ull") || suffix_is(n, "llu"))
        return KW_U64;
    if (!suffix_is(n, "l") && !suffix_is(n, "ll"))
        reject_suffix(p, n);
    if (value > INT64_MAX && n->base == 10)
        KWI_REJECT(p, n->token.start, "%s is out of the range of a long", n->word.text);
    return value <= INT64_MAX ? KW_I64 : KW_U64;
}

static kw_expr integer_literal(kwi_parser *p, const number *n)
{
    const uint64_t value = integer_value(p, n);
    const kw_expr untyped = value <= INT64_MAX ? kw_int((int64_t)value) : kw_uint(value);
    if (!*n->suffix)
        return untyped;
    const kw_type type = suffix_type(p, n, value);
    check_not_product(p, n, n->suffix, type == KW_U32 ? "uint" : type == KW_I64 ? "long" : "ulong");
    return kw_convert(type, untyped);
}

kw_expr kwi_parse_number(kwi_parser *p)
{
    number n = {.token = p->token};
    split(&n);
    const kw_expr value = n.is_real ? real_literal(p, &n) : integer_literal(p, &n);
    return kwi_built(p, kwi_take(p).start, value);
}

static char unescape(kwi_parser *p, const char *backslash)
{
    static const char letters[] = "ntr\\\"'", meanings[] = "\n\t\r\\\"'";
    const char *found = strchr(letters, backslash[1]);
    if (!found)
        KWI_REJECT(p, backslash, "unknown escape; there are \\n, \\t, \\r, \\\\, \\\" and \\'");
    return meanings[found - letters];
}

/* Neighbouring strings are joined, as in C. */
const char *kwi_parse_string(kwi_parser *p)
{
    if (p->token.kind != KWI_TOKEN_STRING)
        kwi_reject_token(p, "a format in double quotes");
    kwg_text text = {.arena = &p->arena};
    while (p->token.kind == KWI_TOKEN_STRING) {
        const kwi_token string = kwi_take(p);
        for (const char *at = string.start + 1; at < string.end - 1; at++) {
            const char c = (char)(*at == '\\' ? unescape(p, at++) : *at);
            kwg_append(&text, &c, 1);
        }
    }
    return kwg_string(&text);
}
