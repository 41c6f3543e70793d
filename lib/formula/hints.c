/* Guesses what was meant by an unexpected token or an unknown name. */
#include "formula/parser.h"

#include "context/context.h"

#include <stdio.h>
#include <string.h>

enum { LONGEST_COMPARED = 48 };

bool kwi_at_decimal_comma(const kwi_parser *p)
{
    return kwi_token_is(p->token, ",") && p->previous.kind == KWI_TOKEN_NUMBER &&
           p->previous.start + strspn(p->previous.start, "0123456789") == p->token.start &&
           kwi_is_digit(*p->token.end);
}

void kwi_reject_decimal_comma(kwi_parser *p, const char *at)
{
    KWI_REJECT(p, at, "a number holds no comma; write a decimal point, as in 0.5");
}

static bool starts_operand(kwi_token token)
{
    return token.kind == KWI_TOKEN_NUMBER || kwi_token_is(token, "(") ||
           (token.kind == KWI_TOKEN_NAME && !kwi_token_is_reserved(token));
}

static bool ends_operand(kwi_token token)
{
    return kwi_token_is(token, ")") || kwi_token_is(token, "]") ||
           (starts_operand(token) && !kwi_token_is(token, "("));
}

static const char *hint_for_token(const kwi_parser *p, const char *expected)
{
    const kwi_token token = p->token, previous = p->previous;
    const char *foreign = kwi_foreign_token(p, expected);
    if (foreign)
        return foreign;
    if (kwi_token_is(token, "=") && ends_operand(previous))
        return "an assignment is a statement of its own; to compare write ==";
    if (kwi_token_is(token, "++") || kwi_token_is(token, "--"))
        return "++ and -- are statements of their own";
    if (kwi_token_is(previous, "<") && kwi_token_is(token, ">"))
        return "write !=";
    if (kwi_token_is(token, "if") && ends_operand(previous))
        return "a choice of values is written condition ? a : b";
    if (ends_operand(previous) && starts_operand(token) && *expected == '\'')
        return "an operator is missing, such as * for a product";
    return NULL;
}

void kwi_reject_token(kwi_parser *p, const char *expected)
{
    if (kwi_at_decimal_comma(p))
        kwi_reject_decimal_comma(p, p->token.start);
    const char *comment = kwi_comment_after(p->previous);
    if (comment && strpbrk(expected, ")]") &&
        memchr(comment, expected[1], strcspn(comment, "\r\n")))
        KWI_REJECT(p, comment,
                   "expected %s, but // starts a comment; for floor division write floordiv(a, b)",
                   expected);
    if (p->token.kind == KWI_TOKEN_END)
        KWI_REJECT(p, p->previous.end, "expected %s, but the formula ends", expected);
    if (!strcmp(expected, "';'") && p->token.line > p->previous.line)
        KWI_REJECT(p, p->previous.end, "a ';' is missing at the end of the line");
    if (p->token.kind == KWI_TOKEN_STRING)
        KWI_REJECT(p, p->token.start, "expected %s; only printf takes a string", expected);
    const char *hint = hint_for_token(p, expected);
    KWI_REJECT(p, p->token.start, "expected %s, not '%.*s'%s%s", expected, KWI_TOKEN_TEXT(p->token),
               hint ? "; " : "", hint ? hint : "");
}

static int least(int a, int b)
{
    return a < b ? a : b;
}

/* Counts insertions, deletions, changes and swaps of neighbours, but no change of case. */
static int distance(const char *a, int a_length, const char *b, int b_length)
{
    int rows[3][LONGEST_COMPARED + 1] = {{0}};
    for (int m = 0; m <= a_length; m++) {
        int *row = rows[m % 3];
        const int *above = rows[(m + 2) % 3], *two_above = rows[(m + 1) % 3];
        for (int n = 0; n <= b_length; n++) {
            row[n] = m + n;
            if (!m || !n)
                continue;
            const int change = kwi_lower(a[m - 1]) == kwi_lower(b[n - 1]) ? 0 : 1;
            row[n] = least(above[n - 1] + change, least(above[n], row[n - 1]) + 1);
            if (m > 1 && n > 1 && a[m - 1] == b[n - 2] && a[m - 2] == b[n - 1])
                row[n] = least(row[n], two_above[n - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

typedef struct search {
    kwi_token wanted;
    bool is_function;
    int best_distance;
    char best[LONGEST_COMPARED + 1];
} search;

static void consider(const char *name, bool is_function, void *data)
{
    search *s = data;
    const int wanted_length = (int)(s->wanted.end - s->wanted.start);
    const int length = (int)strcspn(name, "("); /* a kernel names its functions f() */
    if ((is_function || name[length]) != s->is_function || length > LONGEST_COMPARED ||
        strchr(name, '#'))
        return;
    const int found = distance(s->wanted.start, wanted_length, name, length);
    /* Of two names as near, the one that was cut short is the likelier. */
    const bool completes = *s->best && !strncmp(name, s->wanted.start, (size_t)wanted_length);
    if (found < s->best_distance + completes) {
        s->best_distance = found;
        snprintf(s->best, sizeof s->best, "%.*s", length, name);
    }
}

static void consider_all(search *s, const char *(*name_at)(int), bool are_functions)
{
    for (int n = 0; name_at(n); n++)
        consider(name_at(n), are_functions, s);
}

/* Every name of one letter is one edit from every other, so those match by case alone. */
static void suggest_spelling(kwi_parser *p, kwi_token name, bool is_function)
{
    const int length = (int)(name.end - name.start);
    search s = {name, is_function, .best_distance = length == 1 ? 1 : length < 6 ? 2 : 3};
    kwi_kernel_names(p->kernel, consider, &s);
    for (int n = 0; n < p->names.count; n++)
        consider(kwi_token_word(p->names.at[n].name, &(kwi_word){{0}}), false, &s);
    if (p->enclosing)
        kwi_kernel_names(p->enclosing, consider, &s);
    if (p->outer)
        kwi_kernel_names(p->outer, consider, &s);
    consider_all(&s, kwi_builtin_name, false);
    consider_all(&s, kwi_operator_name, true);
    consider_all(&s, kwi_builtin_function_name, true);
    consider_all(&s, kwi_effect_name, true);
    if (*s.best)
        KWI_REJECT(p, name.start, "unknown %s '%.*s'; did you mean '%s'?",
                   is_function ? "function" : "name", KWI_TOKEN_TEXT(name), s.best);
}

void kwi_reject_name(kwi_parser *p, kwi_token before, kwi_token name)
{
    kwi_word word;
    const char *text = kwi_token_word(name, &word);
    const bool starts_statement = name.start == p->statement.start;
    kwi_check_foreign_name(p, before, name);
    if (kwi_foreign_word(name) && !kwi_token_is(p->token, "="))
        KWI_REJECT(p, name.start, "unknown name '%s'; %s", text, kwi_foreign_word(name));
    if (starts_statement && p->token.kind == KWI_TOKEN_NAME && p->token.line == name.line)
        KWI_REJECT(p, name.start, "'%s' is not a type; declare a local with let, float or int",
                   text);
    suggest_spelling(p, name, false);
    if (starts_statement && kwi_token_is(p->token, "="))
        KWI_REJECT(p, name.start, "unknown name '%s'; to declare a local write let %s = ...", text,
                   text);
    if (kwi_is_callable(p, text) || kwi_is_effect(text))
        KWI_REJECT(p, name.start, "unknown name '%s'; to call the function write %s(...)", text,
                   text);
    KWI_REJECT(p, name.start, "unknown name '%s'; it is no local, binding, array or scalar", text);
}

void kwi_reject_function(kwi_parser *p, kwi_token name)
{
    kwi_word word;
    const char *text = kwi_token_word(name, &word);
    kwi_added(p, name.start, kwi_symbols_raise_unmade(&p->context->pool.symbols, text, true));
    if (kwi_is_effect(text))
        KWI_REJECT(p, name.start, "%s is a statement%s", text,
                   strncmp(text, "atomic", strlen("atomic")) != 0
                       ? ", and has no value"
                       : ", or the whole right side of a declaration or assignment");
    if (kwi_name_is_visible(p, text))
        KWI_REJECT(p, name.start,
                   "'%s' is not a function; subscripts take square brackets, as in %s[i-1], and a "
                   "product takes *",
                   text, text);
    kwi_check_statement_word(p, name);
    if (kwi_foreign_function(name))
        KWI_REJECT(p, name.start, "unknown function '%s'; %s", text, kwi_foreign_function(name));
    suggest_spelling(p, name, true);
    KWI_REJECT(p, name.start, "unknown function '%s'", text);
}
