/* Calls in expressions: users' functions, the operator table, conversions and the table below. */
#include "formula/parser.h"

#include "expr/function.h"

#include <string.h>

typedef struct call {
    kwi_parser *parser;
    kwi_token name;
    kwi_items arguments;
} call;

/* One of the builders is set, and with it the number of arguments. */
typedef struct builtin {
    const char *name;
    kw_expr (*unary)(kw_expr);
    kw_expr (*binary)(kw_expr, kw_expr);
    kw_expr (*of_axis)(kw_context *, int);
    kw_expr (*random)(kw_context *, kw_type, kw_expr, kw_expr);
    kw_expr (*special)(const call *);
    kwg_op combines; /* in a reduction */
    kw_type type;    /* of a random number */
    int count;       /* of the arguments of a special one or a reduction */
    int optional;    /* how many more it may take */
} builtin;

static int whole_argument(const call *c, int index, const char *what)
{
    return (int)kwi_whole_literal(c->parser, c->name.start, c->arguments.at[index], what);
}

static kw_expr call_extent(const call *c)
{
    return kwi_extent_of(c->arguments.at[0], whole_argument(c, 1, "the axis"));
}

static kw_expr call_solve_cg(const call *c)
{
    const int iterations = whole_argument(c, 2, "the number of iterations");
    return kw_solve_cg(c->arguments.at[0], c->arguments.at[1], iterations);
}

static int optional_argument(const call *c, int index, const char *what, int otherwise)
{
    return index < c->arguments.count ? whole_argument(c, index, what) : otherwise;
}

static kw_expr call_derivative(const call *c)
{
    const int axis = whole_argument(c, 1, "the axis, 0 for i to 2 for k,");
    const int order = optional_argument(c, 2, "the order", 1);
    return kw_derivative(c->arguments.at[0], axis, order,
                         optional_argument(c, 3, "the accuracy", 2));
}

static kw_expr call_cumsum(const call *c)
{
    return kwi_cumsum(c->parser->context, c->arguments.at[0],
                      whole_argument(c, 1, "the axis, 0 for i to 2 for k,"));
}

static kw_expr call_laplacian(const call *c)
{
    return kw_laplacian(c->arguments.at[0], optional_argument(c, 1, "the accuracy", 2));
}

static kw_expr joined(kwi_parser *p, const kw_expr *parts, int count)
{
    kw_expr all = parts[0];
    for (int n = 1; n < count; n++)
        all = kw_join(p->context, all, parts[n]);
    return all;
}

/* One vector, or a value for each axis. */
kw_expr kwi_position(kwi_parser *p, kwi_items arguments, int first)
{
    return joined(p, arguments.at + first, arguments.count - first);
}

static kw_expr call_interpolate(const call *c)
{
    return kw_interpolate(kwi_own_table(c->parser, c->arguments.at[0]),
                          kwi_position(c->parser, c->arguments, 1));
}

static kw_expr call_join(const call *c)
{
    return joined(c->parser, c->arguments.at, c->arguments.count);
}

static kw_expr call_slice(const call *c)
{
    const int first = whole_argument(c, 1, "the first entry");
    return kw_slice_entries(c->arguments.at[0], first, whole_argument(c, 2, "the count"));
}

static kw_expr call_row(const call *c)
{
    return kw_row(c->arguments.at[0], whole_argument(c, 1, "the row"));
}

static kw_expr call_column(const call *c)
{
    return kw_column(c->arguments.at[0], whole_argument(c, 1, "the column"));
}

static kw_expr call_identity(const call *c)
{
    return kw_identity(c->parser->context, whole_argument(c, 0, "the size"));
}

/* With counters, it is read before it gets here. */
static kw_expr call_vector(const call *c)
{
    KWI_REJECT(c->parser, c->name.start,
               "vector takes a counter, as in vector(q = 0 to 2: q*u); a list is written {a, b}");
}

static bool is_real(kw_expr x)
{
    return kwg_is_float(kwi_expr_type(kw_component(x, 0)));
}

/* A bare integer stays bare, and any other becomes a double. */
static kw_expr as_real(kw_expr x)
{
    if (is_real(x))
        return x;
    return kwi_is_untyped(kw_component(x, 0)) ? kw_mul(x, kw_real(1)) : kwi_coerce(KW_F64, x);
}

/* As in C, and unlike abs, the result is never an integer. */
static kw_expr c_fabs(kw_expr x)
{
    return kw_abs(as_real(x));
}

static const builtin builtins[] = {
    {"sum", .combines = KWG_ADD, .count = 1},
    {"product", .combines = KWG_MUL, .count = 1},
    {"minimum", .combines = KWG_MIN, .count = 1},
    {"maximum", .combines = KWG_MAX, .count = 1},
    {"mean", .unary = kw_mean},
    {"argmax", .unary = kw_argmax},
    {"argmin", .unary = kw_argmin},
    {"cumsum", .special = call_cumsum, .count = 2},
    {"fabs", .unary = c_fabs},
    {"labs", .unary = kw_abs},
    {"llabs", .unary = kw_abs},
    {"nearbyint", .unary = kw_rint},
    {"component", .binary = kw_component},
    {"derivative", .special = call_derivative, .count = 2, .optional = 2},
    {"laplacian", .special = call_laplacian, .count = 1, .optional = 1},
    {"interpolate", .special = call_interpolate, .count = 2, .optional = 2},
    {"vector", .special = call_vector, .count = 1, .optional = KWI_MAX_ENTRIES},
    {"join", .special = call_join, .count = 2, .optional = KWI_MAX_ENTRIES - 2},
    {"slice", .special = call_slice, .count = 3},
    {"row", .special = call_row, .count = 2},
    {"column", .special = call_column, .count = 2},
    {"identity", .special = call_identity, .count = 1},
    {"diagonal", .unary = kw_diagonal},
    {"sum_entries", .unary = kw_sum_entries},
    {"product_entries", .unary = kw_product_entries},
    {"min_entries", .unary = kw_min_entries},
    {"max_entries", .unary = kw_max_entries},
    {"any_entry", .unary = kw_any_entry},
    {"all_entries", .unary = kw_all_entries},
    {"dot", .binary = kw_dot},
    {"cross", .binary = kw_cross},
    {"norm", .unary = kw_norm},
    {"outer", .binary = kw_outer},
    {"matmul", .binary = kw_matmul},
    {"transpose", .unary = kw_transpose},
    {"trace", .unary = kw_trace},
    {"determinant", .unary = kw_determinant},
    {"inverse", .unary = kw_inverse},
    {"solve", .binary = kw_solve},
    {"solve_cg", .special = call_solve_cg, .count = 3},
    {"polynomial", .binary = kw_polynomial},
    {"complex_mul", .binary = kw_complex_mul},
    {"quaternion_mul", .binary = kw_quaternion_mul},
    {"barycentric", .binary = kw_barycentric},
    {"philox", .binary = kw_philox},
    {"uniform", .random = kw_uniform, .type = KW_F64},
    {"uniformf", .random = kw_uniform, .type = KW_F32},
    {"normal", .random = kw_normal, .type = KW_F64},
    {"normalf", .random = kw_normal, .type = KW_F32},
    {"extent", .special = call_extent, .count = 2},
    {"local_id", .of_axis = kw_local_id},
    {"group_id", .of_axis = kw_group_id},
    {"group_size", .of_axis = kw_group_size},
    {"group_count", .of_axis = kw_group_count},
};

/* What a name calls. Its arguments are first converted to `type`, if `converts`. */
typedef struct callee {
    enum { NONE, DEFINED, USER, OPERATOR, BUILTIN, CONVERT, REINTERPRET } kind;
    kw_function *function;
    const kwg_operator *op;
    const builtin *builtin;
    kw_type type;
    bool converts;
} callee;

const char *kwi_builtin_function_name(int index)
{
    return index < (int)KWG_COUNT(builtins) ? builtins[index].name : NULL;
}

static callee find_exact(const char *name)
{
    kw_type type;
    const kwg_operator *op = kwi_operator_named(name);
    if (op)
        return (callee){OPERATOR, .op = op};
    for (size_t n = 0; n < KWG_COUNT(builtins); n++)
        if (!strcmp(name, builtins[n].name))
            return (callee){BUILTIN, .builtin = &builtins[n]};
    if (kwi_type_named(name, &type))
        return (callee){CONVERT, .type = type};
    if (!strncmp(name, "as_", 3) && kwi_type_named(name + 3, &type))
        return (callee){REINTERPRET, .type = type};
    return (callee){.kind = NONE};
}

/* sqrtf is sqrt of a float. C's modf is another function than mod. */
static callee find_float_form(char *name)
{
    const size_t last = strlen(name) - 1;
    if (name[last] != 'f' || !strcmp(name, "modf"))
        return (callee){.kind = NONE};
    name[last] = '\0';
    callee found = find_exact(name);
    if (found.kind != OPERATOR && strcmp(name, "fabs") != 0 && strcmp(name, "nearbyint") != 0)
        return (callee){.kind = NONE};
    found.converts = true;
    found.type = KW_F32;
    return found;
}

bool kwi_is_callable(kwi_parser *p, const char *name)
{
    kw_function *function;
    return kwi_defined_function(p, name) ||
           kwi_function_lookup(p->context, name, &function) != KWI_UNKNOWN ||
           find_exact(name).kind != NONE;
}

static callee find(kwi_parser *p, kwi_token name)
{
    kwi_word word;
    kwi_check_not_recursive(p, name);
    kw_function *function = kwi_defined_function(p, kwi_token_word(name, &word));
    if (function)
        return (callee){DEFINED, .function = function};
    const kwi_lookup user = kwi_function_lookup(p->context, word.text, &function);
    if (user == KWI_AMBIGUOUS)
        KWI_REJECT(p, name.start, "'%s' is ambiguous: several functions have that name", word.text);
    callee found = user == KWI_OBJECT
                       ? (callee){function->body ? DEFINED : USER, .function = function}
                       : find_exact(word.text);
    if (found.kind == NONE)
        found = find_float_form(word.text);
    if (found.kind == NONE)
        kwi_reject_function(p, name);
    return found;
}

/* Other languages give these names to functions of two arguments. */
static const char *hint_for_pair(kwi_token name)
{
    static const char *const hints[][2] = {
        {"maximum", "; for the larger of two values write max(a, b)"},
        {"minimum", "; for the smaller of two values write min(a, b)"},
        {"sum", "; the target names the axes that stay, as in m[j] = sum(u)"},
        {"mean", "; the target names the axes that stay, as in m[j] = mean(u)"},
        {"sign", "; for a with the sign of b write copysign(a, b)"},
        {"atan", "; write atan2(y, x)"},
        {"log", "; for another base write log(x)/log(base)"}};
    for (size_t n = 0; n < KWG_COUNT(hints); n++)
        if (kwi_token_is(name, hints[n][0]))
            return hints[n][1];
    return "";
}

static void check_count(kwi_parser *p, kwi_token name, kwi_items arguments, int count)
{
    if (arguments.count > count && arguments.decimal_comma)
        kwi_reject_decimal_comma(p, arguments.decimal_comma);
    if (arguments.count != count)
        KWI_REJECT(p, name.start, "%.*s takes %d argument%s, not %d%s", KWI_TOKEN_TEXT(name), count,
                   count == 1 ? "" : "s", arguments.count,
                   arguments.count == 2 ? hint_for_pair(name) : "");
}

kwi_items kwi_parse_arguments(kwi_parser *p, kwi_token name, int count)
{
    const kwi_items arguments = kwi_parse_items(p, ")");
    check_count(p, name, arguments, count);
    return arguments;
}

/* The number that is nearest to the one given. */
static int argument_count(const callee *f, int given)
{
    if (f->kind == BUILTIN && f->builtin->optional)
        return (int)kwg_max(f->builtin->count,
                            kwg_min(given, f->builtin->count + f->builtin->optional));
    if (f->kind == OPERATOR)
        return kwi_operator_arity(f->op);
    if (f->kind != BUILTIN || f->builtin->unary || f->builtin->of_axis)
        return 1;
    return f->builtin->count ? f->builtin->count : 2;
}

static kw_expr call_builtin(const builtin *f, const call *c)
{
    const kw_expr *arguments = c->arguments.at;
    if (f->unary)
        return f->unary(arguments[0]);
    if (f->binary)
        return f->binary(arguments[0], arguments[1]);
    if (f->of_axis)
        return f->of_axis(c->parser->context, whole_argument(c, 0, "the axis"));
    if (f->random) {
        kwi_note_draws(c->parser, c->name.start);
        return f->random(c->parser->context, f->type, arguments[0], arguments[1]);
    }
    return f->special ? f->special(c)
                      : kwi_reduce(c->parser->context, (int)f->combines, arguments[0]);
}

/* min and max take two arguments or more, so max(u, 0,5) would pass for three. */
static kw_expr call_extreme(const kwg_operator *op, const call *c)
{
    if (c->arguments.decimal_comma)
        KWI_REJECT(c->parser, c->arguments.decimal_comma,
                   "this may be a decimal comma; write a point, as in 0.5, or a space after it");
    kw_expr pair[2] = {c->arguments.at[0]};
    for (int n = 1; n < c->arguments.count; n++) {
        pair[1] = c->arguments.at[n];
        pair[0] = kwi_apply(op, pair);
    }
    return pair[0];
}

static kw_expr invoke(const callee *f, const call *c)
{
    if (f->kind == DEFINED)
        return kwi_call_defined(c->parser, f->function, c->name, c->arguments);
    if (f->kind == USER)
        return kw_call(f->function, c->arguments.at, c->arguments.count);
    const bool is_extreme = kwi_token_is(c->name, "min") || kwi_token_is(c->name, "max");
    if (c->arguments.count > 2 && is_extreme)
        return call_extreme(f->op, c);
    if (c->arguments.count == 1 && is_extreme)
        KWI_REJECT(c->parser, c->name.start,
                   "%.*s takes two arguments or more; over all points, write %.*simum",
                   KWI_TOKEN_TEXT(c->name), KWI_TOKEN_TEXT(c->name));
    check_count(c->parser, c->name, c->arguments, argument_count(f, c->arguments.count));
    if (kwi_token_is(c->name, "select"))
        kwi_check_condition_first(c->parser, c->name.start, c->arguments.at);
    /* As in C, and unlike **, the result is never an integer. */
    if (kwi_token_is(c->name, "pow") && !is_real(c->arguments.at[1]))
        return kw_pow(as_real(c->arguments.at[0]), c->arguments.at[1]);
    if (f->kind == OPERATOR)
        return kwi_apply(f->op, c->arguments.at);
    if (f->kind == BUILTIN)
        return call_builtin(f->builtin, c);
    if (f->kind == CONVERT)
        return kw_convert(f->type, c->arguments.at[0]);
    return kw_reinterpret(f->type, c->arguments.at[0]);
}

kw_expr kwi_parse_call(kwi_parser *p)
{
    call c = {p, .name = kwi_take(p)};
    const callee f = find(p, c.name);
    kw_expr counted;
    if (f.kind != DEFINED && f.kind != USER && kwi_parse_counted(p, c.name, &counted))
        return counted;
    c.arguments = kwi_parse_items(p, ")");
    if (f.kind == DEFINED)
        check_count(p, c.name, c.arguments, f.function->count);
    if (p->skims)
        return kw_int(1);
    for (int n = 0; f.converts && n < c.arguments.count; n++)
        c.arguments.at[n] = kwi_built(p, c.name.start, kwi_coerce(f.type, c.arguments.at[n]));
    return kwi_built(p, c.name.start, invoke(&f, &c));
}
