#include "support/text.h"

#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The C locale is a static object of the C library, so asking for it cannot fail. */
static locale_t enter_c_locale(void)
{
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static void leave_c_locale(locale_t previous)
{
    freelocale(uselocale(previous));
}

double kwg_parse_double(const char *chars, char **end)
{
    const locale_t previous = enter_c_locale();
    const double value = strtod(chars, end);
    leave_c_locale(previous);
    return value;
}

float kwg_parse_float(const char *chars, char **end)
{
    const locale_t previous = enter_c_locale();
    const float value = strtof(chars, end);
    leave_c_locale(previous);
    return value;
}

static void reserve(kwg_text *text, size_t more)
{
    if (text->length + more < text->capacity)
        return;
    text->capacity = 2 * text->length + more + 1;
    char *chars = kwg_alloc(text->arena, text->capacity, 1);
    if (text->length)
        memcpy(chars, text->chars, text->length);
    text->chars = chars;
}

const char *kwg_string(const kwg_text *text)
{
    return text->length ? text->chars : "";
}

void kwg_append(kwg_text *text, const char *chars, size_t length)
{
    reserve(text, length);
    memcpy(text->chars + text->length, chars, length);
    text->length += length;
    text->chars[text->length] = '\0';
}

KWG_PRINTF(3, 0)
static size_t format_into(char *chars, size_t size, const char *format, va_list arguments)
{
    va_list copy;
    va_copy(copy, arguments);
    const locale_t previous = enter_c_locale();
    const int length = vsnprintf(chars, size, format, copy);
    leave_c_locale(previous);
    va_end(copy);
    return length < 0 ? 0 : (size_t)length;
}

/* Writes backwards from `end`, and returns the start. */
static const char *decimal(char *end, int number)
{
    unsigned rest = number < 0 ? 0 - (unsigned)number : (unsigned)number;
    *--end = '\0';
    do
        *--end = (char)('0' + rest % 10);
    while (rest /= 10);
    if (number < 0)
        *--end = '-';
    return end;
}

/* Nearly every format has only %s and %d, which need none of vsnprintf's costly machinery.
 * Returns `size` for any other, and for a result that does not fit. */
static size_t format_plainly(char *chars, size_t size, const char *format, va_list arguments)
{
    size_t length = 0;
    for (; *format && length < size; format++) {
        char digits[16];
        if (*format != '%') {
            chars[length++] = *format;
            continue;
        }
        if (*++format != 's' && *format != 'd')
            return size;
        const char *piece = *format == 's'
                                ? va_arg(arguments, const char *)
                                : decimal(digits + sizeof digits, va_arg(arguments, int));
        while (*piece && length < size)
            chars[length++] = *piece++;
    }
    return length;
}

/* The same for a result that is long, such as a whole function. False for any other format. */
static bool print_plainly(kwg_text *text, const char *format, va_list arguments)
{
    for (const char *at = strchr(format, '%'); at; at = strchr(at + 1, '%'))
        if (at[1] != 's')
            return false;
    for (const char *at = strchr(format, '%'); at; at = strchr(format, '%')) {
        const char *piece = va_arg(arguments, const char *);
        kwg_append(text, format, (size_t)(at - format));
        kwg_append(text, piece, strlen(piece));
        format = at + 2;
    }
    kwg_append(text, format, strlen(format));
    return true;
}

KWG_PRINTF(2, 0) static void print_list(kwg_text *text, const char *format, va_list arguments)
{
    char small[256];
    va_list copy;
    va_copy(copy, arguments);
    size_t length = format_plainly(small, sizeof small, format, copy);
    va_end(copy);
    if (length == sizeof small && print_plainly(text, format, arguments))
        return;
    if (length == sizeof small)
        length = format_into(small, sizeof small, format, arguments);
    if (length < sizeof small) {
        kwg_append(text, small, length);
        return;
    }
    reserve(text, length);
    text->length += format_into(text->chars + text->length, length + 1, format, arguments);
}

static void indent(kwg_text *text)
{
    for (int level = 0; level < text->depth; level++)
        kwg_append(text, "    ", 4);
}

void kwg_print(kwg_text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_list(text, format, arguments);
    va_end(arguments);
}

void kwg_line(kwg_text *text, const char *format, ...)
{
    va_list arguments;
    indent(text);
    va_start(arguments, format);
    print_list(text, format, arguments);
    va_end(arguments);
    kwg_append(text, "\n", 1);
}

void kwg_open(kwg_text *text, const char *format, ...)
{
    va_list arguments;
    indent(text);
    const size_t start = text->length;
    va_start(arguments, format);
    print_list(text, format, arguments);
    va_end(arguments);
    kwg_print(text, text->length > start ? " {\n" : "{\n");
    text->depth++;
}

void kwg_close(kwg_text *text)
{
    text->depth--;
    kwg_line(text, "}");
}

char *kwg_format(kwg_arena *arena, const char *format, ...)
{
    kwg_text text = {.arena = arena};
    va_list arguments;
    va_start(arguments, format);
    print_list(&text, format, arguments);
    va_end(arguments);
    return text.chars;
}
