/* kw_kernel_print: checks a format against its values, and rewrites it for OpenCL's printf. */
#include "kernel/edit.h"

#include "support/text.h"

#include <string.h>

enum { MOST_DIGITS = 3 };

typedef struct printing {
    kw_kernel *kernel;
    const char *at; /* in the user's format */
    kwg_text format;
    kw_expr values[KWI_MAX_ARGUMENTS];
    int count, used;
} printing;

/* A question mark could start a trigraph. */
static void put_character(kwg_text *format, char c)
{
    if (c == '\n')
        kwg_print(format, "\\n");
    else if (c == '"' || c == '\\' || c == '?')
        kwg_print(format, "\\%c", c);
    else if (c < ' ' || c > '~')
        kwg_print(format, "\\%03o", (unsigned char)c);
    else
        kwg_append(format, &c, 1);
}

static const char *after_digits(const char *at)
{
    return at + kwg_min((int64_t)strspn(at, "0123456789"), MOST_DIGITS);
}

/* An unsigned conversion shows a negative number at its own width, as in C. */
static void put_integer(printing *p, char letter, kw_expr *value)
{
    const kw_type type = kwg_promote(kwi_expr_type(*value));
    if (kwg_is_float(type))
        kwg_refuse(p->format.arena->escape, KW_ERROR_EXPRESSION,
                   "value %d of the print is a float, but its conversion is %%%c; write %%g",
                   p->used, letter);
    const bool is_decimal = letter == 'd' || letter == 'i';
    if (is_decimal && type != KW_U64) {
        *value = kwi_cast(KW_I64, *value);
        kwg_print(&p->format, "ld");
        return;
    }
    *value = kwi_cast(KW_U64, kwi_cast(kwg_integer_type(kwg_type_size(type), false), *value));
    kwg_print(&p->format, "l%c", is_decimal ? 'u' : letter);
}

static void put_conversion(printing *p)
{
    kwg_escape *escape = p->format.arena->escape;
    const char *start = p->at;
    const char *size = after_digits(start + 1 + strspn(start + 1, "-+ #0"));
    if (*size == '.')
        size = after_digits(size + 1);
    const char *letter = size + kwg_min((int64_t)strspn(size, "hlLzjt"), 2);
    if (!*letter || !strchr("diuxXoeEfFgG", *letter))
        kwg_refuse(escape, KW_ERROR_ARGUMENT,
                   "the format has \"%.*s\"; its conversions are d, i, u, x, X, o, e, f and g, and "
                   "%%%% is a percent sign",
                   (int)kwg_min(letter + 1 - start, 20), start);
    if (p->used == p->count)
        kwg_refuse(escape, KW_ERROR_ARGUMENT, "the format has more conversions than its %d value%s",
                   p->count, p->count == 1 ? "" : "s");
    kw_expr *value = &p->values[p->used++];
    kwg_append(&p->format, start, (size_t)(size - start));
    p->at = letter + 1;
    if (strchr("diuxXo", *letter)) {
        put_integer(p, *letter, value);
        return;
    }
    if (kwi_is_untyped(*value) || !kwg_is_float(kwi_expr_type(*value)))
        *value = kwi_cast(kwi_widest_real(kwi_kernel_pool(p->kernel)), *value);
    kwg_append(&p->format, letter, 1);
}

static void rewrite_format(void *data)
{
    printing *p = data;
    while (*p->at) {
        if (*p->at != '%') {
            put_character(&p->format, *p->at++);
        } else if (p->at[1] == '%') {
            kwg_append(&p->format, p->at, 2);
            p->at += 2;
        } else {
            put_conversion(p);
        }
    }
    if (p->used < p->count)
        kwg_refuse(p->format.arena->escape, KW_ERROR_ARGUMENT,
                   "the format has %d conversion%s, but is given %d value%s", p->used,
                   p->used == 1 ? "" : "s", p->count, p->count == 1 ? "" : "s");
}

static kw_status check_arguments(const char *format, const kw_expr *values, int count)
{
    if (!format || count < 0 || (count && !values))
        return kwi_fail(KW_ERROR_ARGUMENT,
                        "a print needs a format, and as many values as it counts");
    if (count > KWI_MAX_ARGUMENTS)
        return kwi_fail(KW_ERROR_LIMIT, "a print has at most %d values, not %d", KWI_MAX_ARGUMENTS,
                        count);
    if (strnlen(format, KWI_MAX_FORMAT + 1) > KWI_MAX_FORMAT)
        return kwi_fail(KW_ERROR_LIMIT, "a format has at most %d characters", KWI_MAX_FORMAT);
    return KW_OK;
}

kw_status kw_kernel_print(kw_kernel *kernel, const char *format, const kw_expr *values, int count)
{
    kw_status status = kwi_kernel_enter(kernel);
    if (status)
        return status;
    status = check_arguments(format, values, count);
    if (status)
        return kwi_kernel_fail(kernel, status);
    printing p = {kernel, format, {.arena = &kernel->draft.arena}, .count = count};
    for (int n = 0; n < count; n++)
        p.values[n] = values[n];
    kwi_site site = {.pool = kwi_kernel_pool(kernel)};
    if (!kwi_accept_single(&site, p.values, count, "what is printed"))
        return kwi_kernel_take(kernel, site.poison);
    status = kwi_kernel_attempt(kernel, rewrite_format, &p);
    if (status)
        return status;
    const kw_expr list = kwi_list(site.pool, p.values, count);
    const kwg_statement statement = {KWG_DO_PRINT, .format = kwg_string(&p.format)};
    return kwi_kernel_append(kernel, statement, NULL, count ? &list : NULL);
}
