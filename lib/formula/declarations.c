/* Declarations of locals, private arrays, tables and a group's local arrays. */
#include "formula/parser.h"

#include "expr/origin.h"

typedef struct declaration {
    bool is_const, is_shared, has_type;
    kw_type type;
    const char *at; /* the name being declared, in the formula and as a string */
    kwi_word name;
} declaration;

static void declare_value(kwi_parser *p, const declaration *d)
{
    kw_expr value = kw_int(0);
    if (kwi_take_if(p, "="))
        value = kwi_parse_value(p);
    else if (!d->has_type || d->is_const)
        KWI_REJECT(p, d->at, "'%s' needs a value; only a variable with a type starts as zero",
                   d->name.text);
    if (d->has_type)
        value = kwi_built(p, d->at, kwi_coerce(d->type, value));
    kwi_label_statement(p);
    const kw_expr local = d->is_const ? kwi_let_const(p->kernel, d->name.text, value)
                                      : kw_let(p->kernel, d->name.text, value);
    kwi_note_origins(kwi_built(p, d->at, local), value, d->has_type);
}

/* A double does not hold 64 bits, so an integer is read in halves. */
static bool constant_bits(kw_expr e, kw_type type, uint64_t *bits)
{
    double value = 0, high = 0, low = 0;
    if (!kwi_literal_value(e, &value))
        return false;
    if (kwg_is_float(type)) {
        *bits = kwg_real_bits(value);
        return true;
    }
    const kw_expr wide = kw_convert(KW_U64, e);
    if (!kwi_literal_value(kw_shr(wide, 32), &high) ||
        !kwi_literal_value(kw_convert(KW_U32, wide), &low))
        return false;
    *bits = (uint64_t)high << 32 | (uint64_t)low;
    return true;
}

/* False if an entry is no constant. */
static bool declare_table(kwi_parser *p, const declaration *d, kwi_items entries, int64_t length)
{
    const size_t size = kw_type_size(d->type);
    char *values = kwg_alloc(&p->arena, (size_t)length, size);
    for (int n = 0; n < entries.count; n++) {
        uint64_t bits;
        if (!constant_bits(entries.at[n], d->type, &bits))
            return false;
        kwg_store_constant(values + (size_t)n * size, d->type, bits);
    }
    kwi_built(p, d->at, kw_table(p->kernel, d->name.text, d->type, values, length));
    return true;
}

static void declare_private(kwi_parser *p, const declaration *d, kwi_items entries, int64_t length)
{
    const kw_expr array =
        kwi_built(p, d->at, kw_private_array(p->kernel, d->name.text, d->type, length));
    for (int n = 0; n < entries.count; n++)
        kwi_added(p, d->at, kw_kernel_add(p->kernel, kw_assign(kw_at1(array, n), entries.at[n])));
}

static kwi_items parse_initialiser(kwi_parser *p, const declaration *d)
{
    if (!kwi_take_if(p, "="))
        return (kwi_items){0};
    if (!kwi_token_is(p->token, "{"))
        kwi_reject_token(p, "the entries in braces");
    const kwi_items entries = kwi_parse_items(p, "}");
    for (int n = 0; n < entries.count; n++) {
        if (kw_rows(entries.at[n]) * kw_columns(entries.at[n]) != 1)
            KWI_REJECT(p, d->at, "the entries of '%s' must be single values", d->name.text);
        entries.at[n] = kwi_built(p, d->at, kwi_coerce(d->type, entries.at[n]));
    }
    return entries;
}

/* A length of 0 stands for empty brackets. Missing entries are zero, as in C. */
static void declare_array(kwi_parser *p, const declaration *d, int64_t length)
{
    const kwi_items entries = parse_initialiser(p, d);
    if (!entries.count && (!length || d->is_const))
        KWI_REJECT(p, d->at, "'%s' needs %s, as in = {1, 2}", d->name.text,
                   d->is_const ? "its entries" : "a length or its entries");
    if (length && entries.count > length) {
        if (entries.decimal_comma)
            kwi_reject_decimal_comma(p, entries.decimal_comma);
        KWI_REJECT(p, d->at, "'%s' has room for %d entries, but is given %d", d->name.text,
                   (int)length, entries.count);
    }
    if (length > KWI_MAX_FORMULA && d->is_const)
        KWI_REJECT_AS(p, KW_ERROR_LIMIT, d->at, "the table '%s' is too long", d->name.text);
    if (!length)
        length = entries.count;
    kwi_label_statement(p);
    if (!d->is_const || !declare_table(p, d, entries, length))
        declare_private(p, d, entries, length);
}

/* halo(1), or a width for each axis. */
static kw_shape parse_halo(kwi_parser *p, kw_shape shape)
{
    const char *at = kwi_take(p).start;
    if (!kwi_token_is(p->token, "("))
        kwi_reject_token(p, "the width in parentheses");
    const kwi_items widths = kwi_parse_items(p, ")");
    if (widths.count != 1 && widths.count != shape.rank)
        KWI_REJECT(p, at, "halo takes one width, or one for each axis");
    for (int axis = 0; axis < shape.rank; axis++) {
        const kw_expr width = widths.at[widths.count == 1 ? 0 : axis];
        shape = kw_axis_halo(shape, axis, (int)kwi_whole_literal(p, at, width, "a halo's width"));
    }
    return shape;
}

static void declare_shared(kwi_parser *p, const declaration *d, const int64_t *extent, int rank)
{
    if (!rank)
        KWI_REJECT(p, d->at, "a local array needs its extents, as in %s[16, 16]", d->name.text);
    kw_shape shape = rank == 1   ? kw_1d(extent[0])
                     : rank == 2 ? kw_2d(extent[0], extent[1])
                                 : kw_3d(extent[0], extent[1], extent[2]);
    if (kwi_token_is(p->token, "halo"))
        shape = parse_halo(p, shape);
    if (kwi_token_is(p->token, "="))
        KWI_REJECT(p, p->token.start, "a local array takes no values; it starts as zeros");
    kwi_label_statement(p);
    kwi_built(p, d->at, kw_local_array(p->kernel, d->name.text, d->type, shape));
}

static int parse_extents(kwi_parser *p, const declaration *d, int64_t extent[3])
{
    const char *opening = p->token.start;
    if (!d->has_type)
        KWI_REJECT(p, d->at, "an array needs a type, as in float %s[8]", d->name.text);
    const kwi_items items = kwi_parse_items(p, "]");
    if (kwi_token_is(p->token, "[") || items.count > (d->is_shared ? 3 : 1))
        KWI_REJECT(p, opening, "%s",
                   d->is_shared ? "a local array has 1 to 3 extents in one pair of brackets, the "
                                  "contiguous axis first, as in tile[16, 8]"
                                : "a private array or table has one axis");
    for (int axis = 0; axis < items.count; axis++) {
        extent[axis] = kwi_whole_literal(p, opening, items.at[axis], "an array's length");
        if (!extent[axis])
            KWI_REJECT(p, opening, "an array's length must be at least 1");
    }
    return items.count;
}

static void parse_declarator(kwi_parser *p, declaration *d)
{
    if (kwi_token_is_reserved(p->token))
        KWI_REJECT(p, p->token.start, "'%.*s' is a reserved word", KWI_TOKEN_TEXT(p->token));
    if (p->token.kind != KWI_TOKEN_NAME)
        kwi_reject_token(p, "a name");
    d->at = p->token.start;
    kwi_token_word(kwi_take(p), &d->name);
    int64_t extent[3] = {0};
    const bool is_array = kwi_token_is(p->token, "[");
    const int rank = is_array ? parse_extents(p, d, extent) : 0;
    if (d->is_shared)
        declare_shared(p, d, extent, rank);
    else if (is_array)
        declare_array(p, d, extent[0]);
    else
        declare_value(p, d);
}

/* Only before another name is such a word more than the name of an array. */
static bool at_specifier(kwi_parser *p, const char *word)
{
    return (word ? kwi_token_is(p->token, word) : kwi_token_is_type(p->token)) &&
           kwi_token_after(p, p->token).kind == KWI_TOKEN_NAME;
}

static bool take_specifier(kwi_parser *p, const char *word)
{
    return at_specifier(p, word) && kwi_take_if(p, word);
}

static bool parse_specifiers(kwi_parser *p, declaration *d)
{
    if (kwi_take_if(p, "let"))
        return true;
    if (take_specifier(p, "static") && !kwi_token_is(p->token, "const"))
        KWI_REJECT(p, p->previous.start, "a local lasts for one point; only a const can be static");
    d->is_shared = take_specifier(p, "local") || take_specifier(p, "__local");
    d->is_const = !d->is_shared && take_specifier(p, "const");
    d->has_type = d->is_shared || at_specifier(p, NULL);
    if (d->has_type)
        d->type = kwi_parse_type(p);
    if (d->has_type && !d->is_shared && take_specifier(p, "const"))
        d->is_const = true;
    return d->has_type || d->is_const;
}

bool kwi_parse_declaration(kwi_parser *p)
{
    declaration d = {0};
    kwi_check_not_comment(p);
    if (!parse_specifiers(p, &d))
        return false;
    do
        parse_declarator(p, &d);
    while (!kwi_at_decimal_comma(p) && kwi_take_if(p, ","));
    return true;
}
