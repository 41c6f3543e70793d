/* Guesses what was meant by an unexpected token or an unknown name. */
#include "formula/parser.h"

#include <stdio.h>
#include <string.h>

enum { LONGEST_COMPARED = 48 };

typedef struct habit {
    const char *word, *hint;
} habit;

/* Words of other languages, and of C beyond formulas. */
static const habit foreign_words[] = {
    {"and", "write &&"},
    {"or", "write ||"},
    {"not", "write !"},
    {"then", "write if (condition) { ... }"},
    {"elif", "write else if"},
    {"elseif", "write else if"},
    {"switch", "write if and else if"},
    {"goto", "there are break, continue and return"},
    {"auto", "declare a local with let"},
    {"var", "declare a local with let"},
    {"bool", "a truth value is an int"},
    {"ln", "the natural logarithm is log"},
    {"length", "write norm"},
    {"modf", "write x - trunc(x)"},
    {"rand", "write uniform(seed, step)"},
    {"get_global_id", "the point's coordinates are i, j and k"},
    {"get_local_id", "write local_id"},
    {"get_group_id", "write group_id"},
    {"get_local_size", "write group_size"},
    {"get_num_groups", "write group_count"},
};

static const char *foreign_hint(kwi_token token)
{
    for (size_t n = 0; n < KWG_COUNT(foreign_words); n++)
        if (kwi_token_is(token, foreign_words[n].word))
            return foreign_words[n].hint;
    return NULL;
}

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
    if (foreign_hint(token))
        return foreign_hint(token);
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
    const int length = (int)strnlen(name, LONGEST_COMPARED + 1);
    if (is_function != s->is_function || length > LONGEST_COMPARED)
        return;
    const int found = distance(s->wanted.start, wanted_length, name, length);
    /* Of two names as near, the one that was cut short is the likelier. */
    const bool completes = *s->best && !strncmp(name, s->wanted.start, (size_t)wanted_length);
    if (found < s->best_distance + completes) {
        s->best_distance = found;
        snprintf(s->best, sizeof s->best, "%s", name);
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

static bool is_function_name(const char *name)
{
    for (int n = 0; kwi_builtin_function_name(n); n++)
        if (!strcmp(name, kwi_builtin_function_name(n)))
            return true;
    return kwi_operator_named(name) || kwi_is_effect(name);
}

void kwi_reject_name(kwi_parser *p, kwi_token name)
{
    kwi_word word;
    const char *text = kwi_token_word(name, &word);
    const bool starts_statement = name.start == p->statement.start;
    if (foreign_hint(name) && p->token.kind == KWI_TOKEN_NAME)
        KWI_REJECT(p, name.start, "unknown name '%s'; %s", text, foreign_hint(name));
    if (starts_statement && p->token.kind == KWI_TOKEN_NAME && p->token.line == name.line)
        KWI_REJECT(p, name.start, "'%s' is not a type; declare a local with let, float or int",
                   text);
    suggest_spelling(p, name, false);
    if (starts_statement && kwi_token_is(p->token, "="))
        KWI_REJECT(p, name.start, "unknown name '%s'; to declare a local write let %s = ...", text,
                   text);
    if (is_function_name(text))
        KWI_REJECT(p, name.start, "unknown name '%s'; to call the function write %s(...)", text,
                   text);
    KWI_REJECT(p, name.start, "unknown name '%s'; it is no local, binding, array or scalar", text);
}

void kwi_reject_function(kwi_parser *p, kwi_token name)
{
    kwi_word word;
    const char *text = kwi_token_word(name, &word);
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
    if (foreign_hint(name))
        KWI_REJECT(p, name.start, "unknown function '%s'; %s", text, foreign_hint(name));
    suggest_spelling(p, name, true);
    KWI_REJECT(p, name.start, "unknown function '%s'", text);
}
