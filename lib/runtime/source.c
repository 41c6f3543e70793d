/* Reading clang's header of built-in functions takes most of the time of a small build, and
 * generated code calls few of them. This scans a source for calls and declares just those. */
#include "runtime/source.h"

#include "runtime/files.h"
#include "support/map.h"

#include <string.h>

static const char word_letters[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";

typedef struct token {
    const char *chars;
    size_t length;
} token;

/* Joins the lines that end in a backslash, as the compiler does before all else. */
static const char *spliced(const char *source, kwg_arena *scratch)
{
    char *joined = kwg_copy_string(scratch, source), *end = joined;
    while (*source) {
        const size_t mark = *source == '\\'                                 ? 1
                            : *source == '?' && !strncmp(source, "?\?/", 3) ? 3
                                                                            : 0;
        const char *next = mark ? source + mark + strspn(source + mark, " \t\r") : NULL;
        if (next && *next == '\n')
            source = next + 1;
        else
            *end++ = *source++;
    }
    *end = '\0';
    return joined;
}

/* A word, a number or one other character; empty at the end. */
static token token_at(const char *at)
{
    const size_t length = strspn(at, word_letters);
    return (token){at, length ? length : *at != '\0'};
}

static token after(token previous)
{
    const char *end = previous.chars + previous.length;
    return token_at(end + strspn(end, " \t\r"));
}

/* The list has a blank after each word. */
static bool is_among(token word, const char *list)
{
    for (; *list; list = strchr(list, ' ') + 1)
        if (!strncmp(list, word.chars, word.length) && list[word.length] == ' ')
            return true;
    return false;
}

static bool begins(token word, const char *prefix)
{
    return !strncmp(word.chars, prefix, strlen(prefix));
}

static bool names_a_file(token word)
{
    return is_among(word, "include include_next import embed __has_include __has_include_next ");
}

/* The word counts wherever it stands: a false alarm only costs time. */
bool kwi_source_reads_files(const char *source, kwg_arena *scratch)
{
    for (token word = token_at(spliced(source, scratch)); word.length; word = after(word))
        if (word.length > 1 && names_a_file(word))
            return true;
    return false;
}

#define INTEGERS "char uchar short ushort int uint long ulong "
#define REALS "float double "
#define PURE "__attribute__((overloadable, const))"
#define PLAIN "__attribute__((overloadable))"

/* A form is declared for each type, as T, and each width, as N; @ is the name. A name must have all
 * its overloads here, or a scalar argument would be converted to fit another. */
static const struct {
    const char *names, *types;
    enum { SCALARS, VECTORS, ANY_WIDTH } widths;
    const char *form;
} built_ins[] = {
    {"fabs sqrt floor ceil trunc rint round cbrt asin acos atan asinh acosh atanh tgamma lgamma ",
     REALS, ANY_WIDTH, "TN " PURE " @(TN);"},
    {"copysign atan2 hypot ", REALS, ANY_WIDTH, "TN " PURE " @(TN, TN);"},
    {"fma ", REALS, ANY_WIDTH, "TN " PURE " @(TN, TN, TN);"},
    {"ilogb ", REALS, ANY_WIDTH, "intN " PURE " @(TN);"},
    {"ldexp ", REALS, ANY_WIDTH, "TN " PURE " @(TN, intN), " PURE " @(TN, int);"},
    {"popcount clz ", INTEGERS, ANY_WIDTH, "TN " PURE " @(TN);"},
    {"mul_hi rotate ", INTEGERS, ANY_WIDTH, "TN " PURE " @(TN, TN);"},
    {"min max ", INTEGERS REALS, ANY_WIDTH, "TN " PURE " @(TN, TN), " PURE " @(TN, T);"},
    {"clamp ", INTEGERS REALS, ANY_WIDTH, "TN " PURE " @(TN, TN, TN), " PURE " @(TN, T, T);"},
    {"any all ", "char short int long ", ANY_WIDTH, "int " PURE " @(TN);"},
    {"isfinite isnan isinf ", REALS, SCALARS, "int " PURE " @(T);"},
    {"isfinite isnan isinf ", "float ", VECTORS, "intN " PURE " @(TN);"},
    {"isfinite isnan isinf ", "double ", VECTORS, "longN " PURE " @(TN);"},
    {"get_global_id get_global_size get_group_id get_num_groups get_local_id get_local_size ",
     "uint ", SCALARS, "size_t " PURE " @(T);"},
    {"mem_fence ", "uint ", SCALARS, "void " PLAIN " @(T);"},
    {"barrier ", "uint ", SCALARS, "void __attribute__((overloadable, convergent)) @(T);"},
    {"atomic_inc atomic_dec ", "int uint ", SCALARS,
     "T " PLAIN " @(volatile global T *), " PLAIN " @(volatile local T *);"},
    {"atomic_add atomic_sub atomic_min atomic_max atomic_and atomic_or atomic_xor atomic_xchg ",
     "int uint ", SCALARS,
     "T " PLAIN " @(volatile global T *, T), " PLAIN " @(volatile local T *, T);"},
    {"atomic_xchg ", "float ", SCALARS,
     "T " PLAIN " @(volatile global T *, T), " PLAIN " @(volatile local T *, T);"},
    {"atom_add atom_sub atom_xchg ", "int uint long ulong ", SCALARS,
     "T " PLAIN " @(volatile global T *, T), " PLAIN " @(volatile local T *, T);"},
    {"atomic_cmpxchg atom_cmpxchg ", "int uint long ulong ", SCALARS,
     "T " PLAIN " @(volatile global T *, T, T), " PLAIN " @(volatile local T *, T, T);"},
};

static void declare_form(kwg_text *text, const char *form, token name, const char *types,
                         token width)
{
    for (token type = token_at(types); type.length; type = after(type)) {
        for (const char *at = form; *at; at++) {
            const token piece = *at == 'T'   ? type
                                : *at == 'N' ? width
                                : *at == '@' ? name
                                             : (token){at, 1};
            kwg_append(text, piece.chars, piece.length);
        }
        kwg_append(text, "\n", 1);
    }
}

/* The name gives the result's type and the width, as in convert_int8_sat. */
static void declare_conversion(kwg_text *text, token name)
{
    const char *result = name.chars + strlen("convert_");
    const size_t letters = strspn(result, "abcdefghijklmnopqrstuvwxyz");
    const token width = {result + letters, strspn(result + letters, "0123456789")};
    declare_form(text, kwg_format(text->arena, "%.*sN " PURE " @(TN);", (int)letters, result), name,
                 INTEGERS REALS, width);
}

/* The name ends in the width, as in vload8. */
static void declare_transfer(kwg_text *text, token name, const char *stem, const char *form)
{
    if (!begins(name, stem))
        return;
    const token width = {name.chars + strlen(stem), name.length - strlen(stem)};
    if (is_among(width, "2 3 4 8 16 "))
        declare_form(text, form, name, INTEGERS REALS, width);
}

#define LOAD(space) "TN __attribute__((overloadable, pure)) @(size_t, const " space " T *);"
#define STORE(space) "void " PLAIN " @(TN, size_t, " space " T *);"

static bool declare(kwg_text *text, token name)
{
    const size_t before = text->length;
    if (begins(name, "convert_"))
        declare_conversion(text, name);
    declare_transfer(text, name, "vload",
                     LOAD("global") LOAD("local") LOAD("constant") LOAD("private"));
    declare_transfer(text, name, "vstore", STORE("global") STORE("local") STORE("private"));
    for (size_t n = 0; n < KWG_COUNT(built_ins); n++) {
        if (!is_among(name, built_ins[n].names))
            continue;
        const char *form = built_ins[n].form, *types = built_ins[n].types;
        if (built_ins[n].widths != VECTORS)
            declare_form(text, form, name, types, (token){"", 0});
        const char *widths = built_ins[n].widths == SCALARS ? "" : "2 3 4 8 16";
        for (token width = token_at(widths); width.length; width = after(width))
            declare_form(text, form, name, types, width);
    }
    return text->length > before;
}

/* Whether the compiler knows a word that stands before a bracket, without the header. */
static bool is_known(token word)
{
    return *word.chars == '_' || begins(word, "as_") ||
           is_among(word, "if else for while do switch case return sizeof defined aligned "
                          "reqd_work_group_size vec_step ");
}

/* Skips a comment, a string or a pragma that begins here. */
static token skip_prose(token word)
{
    for (;;) {
        const char *end = NULL;
        if (begins(word, "//") || begins(word, "#pragma"))
            end = strchr(word.chars, '\n');
        else if (begins(word, "/*") && (end = strstr(word.chars + 2, "*/")))
            end += 2;
        else if (*word.chars == '"' && (end = strchr(word.chars + 1, '"')))
            end += 1;
        if (!end)
            return word;
        word = after((token){end, 0});
    }
}

const char *kwi_source_built_ins(const char *source, kwg_arena *scratch)
{
    kwg_text text = {.arena = scratch};
    kwg_map declared = {.arena = scratch};
    int depth = 0;
    bool directive = false, in_macro = false;
    token previous = {"", 0};
    for (token word = skip_prose(token_at(spliced(source, scratch))); word.length;
         previous = word, word = skip_prose(after(word))) {
        const char first = *word.chars;
        directive = first == '#' || (directive && first != '\n');
        in_macro &= directive;
        if (!directive)
            depth += (first == '{' || first == '(') - (first == '}' || first == ')');
        if (!strchr(word_letters, first))
            continue;
        if (names_a_file(word) || is_among(word, "half half2 half3 half4 half8 half16 "))
            return NULL;
        const bool defined = directive && is_among(previous, "define ");
        in_macro |= defined;
        const char next = *after(word).chars;
        const bool alias = in_macro && next == '\n' && first >= 'a';
        if (!defined && !alias && next != '(')
            continue;
        const uint64_t hash = kwi_hash((kwi_bytes){word.chars, word.length});
        if (kwg_map_find(&declared, hash) || is_known(word))
            continue;
        kwg_map_put(&declared, hash, true);
        const bool is_call = !defined && (directive || depth);
        if (is_call && !declare(&text, word))
            return NULL;
    }
    return kwg_string(&text);
}
