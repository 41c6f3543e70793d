/* What a name in an expression stands for. */
#include "formula/parser.h"

#include "kernel/body.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { AXES = 3 };

/* A name that is captured twice only takes room, so the search for it can be short. */
enum { RECENT_CAPTURES = 64 };

static const char *const coordinates[AXES] = {"i", "j", "k"};
static const char *const reserved[] = {"if",    "else",     "for",    "while", "do",
                                       "break", "continue", "return", "let"};

/* A loose constant is a bare literal, which takes the type that it meets. */
static const struct constant {
    const char *name;
    double value;
    kw_type type;
    bool is_loose;
} constants[] = {
    {"pi", M_PI, KW_F64, true},
    {"M_PI", M_PI, KW_F64, true},
    {"M_PI_2", M_PI_2, KW_F64, true},
    {"M_PI_4", M_PI_4, KW_F64, true},
    {"M_1_PI", M_1_PI, KW_F64, true},
    {"M_2_PI", M_2_PI, KW_F64, true},
    {"M_2_SQRTPI", M_2_SQRTPI, KW_F64, true},
    {"M_SQRT2", M_SQRT2, KW_F64, true},
    {"M_SQRT1_2", M_SQRT1_2, KW_F64, true},
    {"M_E", M_E, KW_F64, true},
    {"M_LOG2E", M_LOG2E, KW_F64, true},
    {"M_LOG10E", M_LOG10E, KW_F64, true},
    {"M_LN2", M_LN2, KW_F64, true},
    {"M_LN10", M_LN10, KW_F64, true},
    {"INFINITY", (double)INFINITY, KW_F64, true},
    {"NAN", (double)NAN, KW_F64, true},
    {"true", 1, KW_I64, true},
    {"false", 0, KW_I64, true},
    {"M_PI_F", M_PI, KW_F32, false},
    {"FLT_MAX", (double)FLT_MAX, KW_F32, false},
    {"FLT_MIN", (double)FLT_MIN, KW_F32, false},
    {"FLT_EPSILON", (double)FLT_EPSILON, KW_F32, false},
    {"DBL_MAX", DBL_MAX, KW_F64, false},
    {"DBL_MIN", DBL_MIN, KW_F64, false},
    {"DBL_EPSILON", DBL_EPSILON, KW_F64, false},
    {"INT_MAX", INT32_MAX, KW_I32, false},
    {"INT_MIN", INT32_MIN, KW_I32, false},
    {"UINT_MAX", UINT32_MAX, KW_U32, false},
};

const char *kwi_builtin_name(int index)
{
    if (index < AXES)
        return coordinates[index];
    return index - AXES < (int)KWG_COUNT(constants) ? constants[index - AXES].name : NULL;
}

bool kwi_is_builtin_name(const char *name)
{
    for (int n = 0; kwi_builtin_name(n); n++)
        if (!strcmp(name, kwi_builtin_name(n)))
            return true;
    return false;
}

bool kwi_token_is_reserved(kwi_token token)
{
    for (size_t n = 0; n < KWG_COUNT(reserved); n++)
        if (kwi_token_is(token, reserved[n]))
            return true;
    return false;
}

const kwi_parameter *kwi_find_parameter(const kwi_parser *p, const char *name)
{
    for (int n = p->names.count - 1; n >= (p->frame ? p->frame->first_name : 0); n--)
        if (kwi_token_is(p->names.at[n].name, name))
            return &p->names.at[n];
    return NULL;
}

/* The last kernel decides whether the context's objects are seen. */
static kwi_lookup find_in_kernels(const kwi_parser *p, const char *name, kw_expr *value)
{
    kw_kernel *const kernels[] = {p->kernel, p->enclosing, p->outer};
    kwi_lookup found = KWI_UNKNOWN;
    for (size_t n = 0; n < KWG_COUNT(kernels) && found != KWI_LOCAL && found != KWI_BOUND; n++)
        if (kernels[n])
            found = kwi_kernel_lookup(kernels[n], name, value);
    return found;
}

static void capture(kwi_parser *p, const char *name, kw_expr value)
{
    for (int n = p->captured.count - 1; n >= 0 && n >= p->captured.count - RECENT_CAPTURES; n--)
        if (!strcmp(p->captured.at[n].name, name))
            return;
    *KWG_PUSH(&p->arena, p->captured) = (kwi_capture){kwg_copy_string(&p->arena, name), value};
}

kwi_lookup kwi_find_name(kwi_parser *p, const char *name, kw_expr *value)
{
    const kwi_parameter *parameter = kwi_find_parameter(p, name);
    if (parameter)
        return *value = parameter->value, KWI_BOUND;
    if (p->frame)
        return find_in_kernels(p, kwi_captured_name(p->frame->function, name).text, value)
                   ? KWI_BOUND
                   : KWI_UNKNOWN;
    const kwi_lookup found = find_in_kernels(p, name, value);
    if (p->captures && found != KWI_UNKNOWN && found != KWI_AMBIGUOUS && !kwi_is_poison(*value))
        capture(p, name, *value);
    return found;
}

static const kwi_symbol *foreign_symbol(const kwi_parser *p, kw_expr e)
{
    const kwg_node node = kwi_node_of(e);
    const kwi_symbol *symbol =
        node.op == KWG_SYMBOL ? kwi_symbol_with_id(&kwi_pool_of(e)->symbols, node.bits) : NULL;
    return symbol && symbol->scope && symbol->scope != p->kernel ? symbol : NULL;
}

kw_expr kwi_own_table(kwi_parser *p, kw_expr e)
{
    const kwi_symbol *table = foreign_symbol(p, e);
    if (!table || table->kind != KWG_TABLE ||
        (table->scope != p->enclosing && table->scope != p->outer))
        return e;
    kwi_word name;
    snprintf(name.text, sizeof name.text, "%.200s#%" PRIx64, table->name ? table->name : "",
             table->id);
    if (kwi_kernel_lookup(p->kernel, name.text, &e) != KWI_LOCAL)
        e = kwi_declare_like(p->kernel, name.text, table);
    return kwi_built(p, p->previous.start, e);
}

bool kwi_name_is_visible(kwi_parser *p, const char *name)
{
    kw_expr value;
    return kwi_find_name(p, name, &value) != KWI_UNKNOWN;
}

static kw_expr constant_value(const struct constant *constant)
{
    if (!constant->is_loose)
        return kw_convert(constant->type, kw_real(constant->value));
    return constant->type == KW_F64 ? kw_real(constant->value) : kw_int((int64_t)constant->value);
}

static kw_expr builtin_value(kwi_parser *p, kwi_token before, kwi_token name)
{
    for (int axis = 0; axis < AXES; axis++)
        if (kwi_token_is(name, coordinates[axis]))
            return kw_coordinate(p->context, axis);
    for (size_t n = 0; n < KWG_COUNT(constants); n++)
        if (kwi_token_is(name, constants[n].name))
            return constant_value(&constants[n]);
    kwi_reject_name(p, before, name);
}

kw_expr kwi_parse_name(kwi_parser *p)
{
    const kwi_token before = p->previous, token = kwi_take(p);
    kwi_word word;
    const char *name = kwi_token_word(token, &word);
    kw_expr value;
    const kwi_lookup found = kwi_find_name(p, name, &value);
    if ((found == KWI_OBJECT || found == KWI_AMBIGUOUS) && strchr("ijk", name[0]) && !name[1])
        KWI_REJECT(p, token.start,
                   "'%s' is ambiguous: it is a coordinate, and the name of an array or scalar; "
                   "rename that, or use kw_kernel_bindings_only",
                   name);
    if (found == KWI_AMBIGUOUS)
        KWI_REJECT(p, token.start,
                   "'%s' is ambiguous: several arrays or scalars have that name; choose one with "
                   "kw_kernel_bind",
                   name);
    const kwi_symbol *foreign =
        p->enclosing && found != KWI_UNKNOWN ? foreign_symbol(p, value) : NULL;
    if (foreign && foreign->kind != KWG_TABLE)
        KWI_REJECT(p, token.start, "'%s' is a local outside this function; pass it as an argument",
                   name);
    return kwi_built(p, token.start,
                     found == KWI_UNKNOWN ? builtin_value(p, before, token) : value);
}
