/* What to write in place of the Fortran, MATLAB, NumPy, C++ or OpenCL that a mistake stands at. */
#include "formula/parser.h"

#include <string.h>

/* The spellings are separated by spaces, and match in either case. */
typedef struct habit {
    const char *spellings, *hint;
} habit;

static const char loop[] = "a loop is written for (int q = 0; q < n; q++) { ... }";

/* These match the start of the text. */
static const habit symbols[] = {
    {"...", "a statement continues on the next line without a mark"},
    {".*", "operators work point by point already, so write *"},
    {"./", "operators work point by point already, so write /"},
    {".^", "for a power write **"},
    {".gt.", "write >"},
    {".ge.", "write >="},
    {".lt.", "write <"},
    {".le.", "write <="},
    {".eq. .eqv.", "write =="},
    {".ne. .neqv. ~= /=", "to compare write !="},
    {".and.", "write &&"},
    {".or.", "write ||"},
    {".not.", "write !"},
    {".true.", "write true"},
    {".false.", "write false"},
    {"::", "declare a local as in double x = 0, and call a function by its plain name"},
    {"->", "there are no pointers; a component is written v.x"},
    {"(/", "a vector is written {a, b}"},
    {"' .'", "for a transpose write transpose(m), and for a format use double quotes"},
    {"@", "for a matrix product write matmul(a, b)"},
    {"\\", "to solve a system write solve(a, b)"},
};

static const habit words[] = {
    {"and", "write &&"},
    {"or", "write ||"},
    {"not", "write !"},
    {"then", "write if (condition) { ... }"},
    {"elif elseif", "write else if"},
    {"end endif enddo endfor endwhile", "a block stands in braces, and } ends it"},
    {"field swap until halo over", "it stands at the top level of a step formula, outside blocks"},
    {"switch", "write if and else if"},
    {"goto", "there are break, continue and return"},
    {"exit", "write break"},
    {"cycle", "write continue"},
    {"pass", "write {}"},
    {"call", "call a function by its name alone"},
    {"def function subroutine lambda void", "define a function as in let f(a) = a*a"},
    {"print disp fprintf cout", "write printf(\"%g\\n\", u)"},
    {"auto var", "declare a local with let"},
    {"constexpr parameter", "write const"},
    {"integer", "write int"},
    {"bool logical", "a truth value is an int"},
    {"static_cast", "convert as in float(x)"},
    {"inf", "write INFINITY"},
    {"threadIdx blockIdx", "the point's coordinates are i, j and k"},
};

static const habit functions[] = {
    {"ln alog dlog", "the natural logarithm is log"},
    {"length norm2", "for a vector write norm, and for an array extent(u, axis)"},
    {"modf", "write x - trunc(x)"},
    {"rand random random_number", "write uniform(seed, step)"},
    {"randn", "write normal(seed, step)"},
    {"where", "write select(condition, a, b) or condition ? a : b"},
    {"merge", "write select(condition, a, b), with the condition first"},
    {"nint anint idnint lround", "write round, which takes halves away from zero"},
    {"fix aint", "write trunc"},
    {"ceiling", "write ceil"},
    {"real dble single sngl float32 float64 astype", "convert as in double(x) or float(x)"},
    {"modulo remainder", "write mod"},
    {"floor_divide idivide", "write floordiv"},
    {"power", "write a**b"},
    {"square", "write a**2"},
    {"clip", "write clamp"},
    {"absolute dabs iabs", "write abs"},
    {"maxval amax", "write maximum"},
    {"minval amin", "write minimum"},
    {"amax1 dmax1 max0", "write max"},
    {"amin1 dmin1 min0", "write min"},
    {"prod", "write product"},
    {"arcsin arccos arctan arctan2 arcsinh arccosh arctanh", "write a for arc, as in asin"},
    {"gamma", "write tgamma"},
    {"iand bitand", "write &"},
    {"ior bitor", "write |"},
    {"ieor bitxor xor", "write ^"},
    {"ishft bitshift", "write << or >>"},
    {"size len numel shape", "write extent(u, axis)"},
    {"roll cshift circshift eoshift", "a neighbour is written u[i-1], and a halo wraps it round"},
    {"dot_product", "write dot"},
    {"polyval", "write polynomial(x, {c0, c1, c2}), with the constant term first"},
    {"inv", "write inverse"},
    {"det", "write determinant"},
    {"any", "over a vector write any_entry, and over all points maximum"},
    {"all", "over a vector write all_entries, and over all points minimum"},
    {"diff gradient", "write derivative(u, axis), which is central, or u[i+1] - u"},
    {"del2 laplace", "write laplacian"},
    {"interp interp1 interp2", "write interpolate(u, x, y), where x and y count cells"},
    {"eye", "write identity"},
    {"diag", "write diagonal"},
    {"concatenate", "write join"},
    {"range arange", loop},
    {"get_global_id", "the point's coordinates are i, j and k"},
    {"get_local_id", "write local_id"},
    {"get_group_id", "write group_id"},
    {"get_local_size", "write group_size"},
    {"get_num_groups", "write group_count"},
};

/* `end` is where a spelling must end, or NULL for anywhere. */
static bool is_among(const char *spellings, const char *text, const char *end)
{
    while (*spellings) {
        const size_t length = strcspn(spellings, " ");
        size_t n = 0;
        while (n < length && kwi_lower(text[n]) == kwi_lower(spellings[n]))
            n++;
        if (n == length && (!end || text + n == end))
            return true;
        spellings += length + (spellings[length] == ' ');
    }
    return false;
}

static const char *hint_among(const habit *habits, size_t count, const char *text, const char *end)
{
    for (size_t n = 0; n < count; n++)
        if (is_among(habits[n].spellings, text, end))
            return habits[n].hint;
    return NULL;
}

const char *kwi_foreign_symbol(const char *at)
{
    return hint_among(symbols, KWG_COUNT(symbols), at, NULL);
}

const char *kwi_foreign_word(kwi_token token)
{
    return hint_among(words, KWG_COUNT(words), token.start, token.end);
}

const char *kwi_foreign_function(kwi_token token)
{
    const char *hint = hint_among(functions, KWG_COUNT(functions), token.start, token.end);
    return hint ? hint : kwi_foreign_word(token);
}

static bool is_word(kwi_token token, const char *spellings)
{
    return token.kind == KWI_TOKEN_NAME && is_among(spellings, token.start, token.end);
}

static const char comment[] = "a comment starts with //";

const char *kwi_foreign_token(const kwi_parser *p, const char *expected)
{
    const kwi_token token = p->token, previous = p->previous;
    const bool wants_value = !strcmp(expected, "a value");
    const char *hint = kwi_foreign_symbol(token.start);
    if (!hint && kwi_token_is(previous, "("))
        hint = kwi_foreign_symbol(previous.start);
    if (hint || kwi_foreign_word(token))
        return hint ? hint : kwi_foreign_word(token);
    if (kwi_token_is(previous, "for") || kwi_token_is(previous, "do"))
        return loop;
    if (is_word(previous, "precision"))
        return "write double";
    if (kwi_token_is(previous, "if") || kwi_token_is(previous, "while"))
        return "the condition stands in parentheses, and the body in braces";
    if (kwi_token_is(token, "!") || (kwi_token_is(token, "%") && wants_value))
        return comment;
    if (kwi_token_is(token, "&") && !kwi_token_is(previous, "("))
        return "a statement continues on the next line without a mark";
    if (kwi_token_is(token, "[") && wants_value)
        return "a vector is written {a, b}";
    if (!kwi_token_is(token, ":"))
        return NULL;
    if (strpbrk(expected, "])") || strchr("[(,", *previous.start))
        return "there are no slices: write what happens at one point, as in v = u[i+1], and give "
               "the kernel a range";
    return "a block stands in braces";
}

void kwi_check_not_comment(kwi_parser *p)
{
    if (kwi_token_is(p->token, "!") || kwi_token_is(p->token, "%"))
        KWI_REJECT(p, p->token.start, "%s, not with %c", comment, *p->token.start);
}

void kwi_check_statement_word(kwi_parser *p, kwi_token name)
{
    kwi_word word;
    kwi_token_word(name, &word);
    for (char *at = word.text; *at; at++)
        *at = kwi_lower(*at);
    if (is_word(name, "real integer logical") && name.start == p->statement.start)
        KWI_REJECT(p, name.start, "'%.*s' is not a type; write double, float or int%s",
                   KWI_TOKEN_TEXT(name), is_word(name, "logical") ? ", for a truth value too" : "");
    if (is_word(name, "do") && p->token.kind == KWI_TOKEN_NAME)
        KWI_REJECT(p, name.start, "%s", loop);
    if (is_word(name, "if else for while do break continue return let"))
        KWI_REJECT(p, name.start, "keywords are in lower case; write '%s'", word.text);
}

/* The unknown name has been taken, and `before` is the token before it. */
void kwi_check_foreign_name(kwi_parser *p, kwi_token before, kwi_token name)
{
    const bool is_scope = !strncmp(p->token.start, "::", 2);
    kwi_check_statement_word(p, name);
    if (is_scope || (kwi_token_is(p->token, ".") && is_word(name, "np numpy jnp cp math torch"))) {
        kwi_token member = kwi_token_after(p, p->token);
        if (is_scope)
            member = kwi_token_after(p, member);
        const char *hint = kwi_foreign_function(member);
        if (hint)
            KWI_REJECT(p, name.start, "names have no prefix such as '%.*s'; %s",
                       KWI_TOKEN_TEXT(name), hint);
        KWI_REJECT(p, name.start, "names have no prefix such as '%.*s'; write %.*s",
                   KWI_TOKEN_TEXT(name), KWI_TOKEN_TEXT(member));
    }
    if (kwi_token_is(name, "end") && (kwi_token_is(before, "[") || kwi_token_is(before, ",")))
        KWI_REJECT(p, name.start, "unknown name 'end'; the last cell is at extent(u, axis) - 1");
    if (kwi_token_is(before, "do"))
        KWI_REJECT(p, before.start, "%s", loop);
    const bool is_prose = kwi_blank_length(before.end) &&
                          (p->token.line > name.line || p->token.kind != KWI_TOKEN_SYMBOL);
    if ((kwi_token_is(before, "!") || kwi_token_is(before, "%")) && is_prose)
        KWI_REJECT(p, before.start, "unknown name '%.*s'; %s, not with %c", KWI_TOKEN_TEXT(name),
                   comment, *before.start);
}
