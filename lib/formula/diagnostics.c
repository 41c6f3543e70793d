/* Turns a mistake into a message with its line, its column, an excerpt and a caret. */
#include "formula/parser.h"

#include "expr/function.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Characters of a long line that are shown before the caret, and from it on. */
enum { BEFORE = 70, AFTER = 30, LONGEST_CHARACTER = 4 };

typedef struct position {
    const char *line_start;
    int line, column;
} position;

typedef struct excerpt {
    char chars[(size_t)(BEFORE + AFTER) * LONGEST_CHARACTER + sizeof "......"];
    size_t length;
    int width, caret; /* in a terminal's cells */
} excerpt;

static _Noreturn void reject_last_error(kwi_parser *p, const char *at, kw_status status)
{
    const char *mistake = kwi_kernel_mistake(p->kernel);
    KWI_REJECT_AS(p, status, at, "%s", mistake ? mistake : kw_error());
}

kw_expr kwi_built(kwi_parser *p, const char *at, kw_expr e)
{
    if (kwi_is_poison(e))
        reject_last_error(p, at, kw_expr_status(e));
    if (p->expansions)
        kwi_spend(p, at, 0);
    return e;
}

void kwi_added(kwi_parser *p, const char *at, kw_status status)
{
    if (status)
        reject_last_error(p, at, status);
}

/* Columns count characters, less a byte order mark, which no editor shows. */
static position locate(const char *text, const char *target)
{
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    if (!strncmp(text, byte_order_mark, strlen(byte_order_mark)) && text < target)
        text += strlen(byte_order_mark);
    position found = {text, 1, 1};
    for (const char *at = text; at < target;) {
        uint32_t code;
        const int newline = kwi_newline_length(at);
        at += newline ? newline : kwi_decode_utf8(at, &code);
        found = newline ? (position){at, found.line + 1, 1}
                        : (position){found.line_start, found.line, found.column + 1};
    }
    return found;
}

static void show(excerpt *shown, const char *chars, int length, int width)
{
    memcpy(shown->chars + shown->length, chars, (size_t)length);
    shown->length += (size_t)length;
    shown->width += width;
}

/* A tab becomes one space, so that the caret does not depend on tab stops. */
static void show_character(excerpt *shown, const char *at)
{
    uint32_t code;
    const int length = kwi_decode_utf8(at, &code);
    const int width = kwi_display_width(code);
    if (kwi_blank_length(at))
        show(shown, " ", width > 0, width > 0);
    else if (length == 1 && (code < ' ' || code > '~'))
        show(shown, "?", 1, 1);
    else
        show(shown, at, length, width);
}

static excerpt excerpt_at(position where)
{
    excerpt shown = {.length = 0};
    const int first = where.column - BEFORE;
    if (first > 1)
        show(&shown, "...", 3, 3);
    const char *at = where.line_start;
    for (int column = 1; *at && !kwi_newline_length(at); column++) {
        uint32_t code;
        if (column == where.column + AFTER) {
            show(&shown, "...", 3, 3);
            break;
        }
        if (column >= first)
            show_character(&shown, at);
        if (column < where.column)
            shown.caret = shown.width;
        at += kwi_decode_utf8(at, &code);
    }
    return shown;
}

/* A function's text may be from another formula, so the caret goes to the call, and the message
 * quotes the place in the function. */
void kwi_reject(kwi_parser *p, kw_status status, const char *at, const char *format, ...)
{
    char message[KWG_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    p->blame = p->frame ? p->frame->call : at;
    if (!p->frame)
        kwg_refuse(&p->escape, status, "%s", message);
    const excerpt shown = excerpt_at((position){at, 1, 1});
    kwg_refuse(&p->escape, status, "in '%s', at \"%s\": %s", p->frame->function->symbol.name,
               shown.chars, message);
}

kw_status kwi_report_mistake(const kwi_parser *p)
{
    if (!p->blame)
        return kwi_out_of_memory();
    const position where = locate(p->text, p->blame);
    const excerpt shown = excerpt_at(where);
    return kwi_fail(p->escape.status, "line %d, column %d: %s\n    %s\n    %*s^", where.line,
                    where.column, p->escape.message, shown.chars, shown.caret, "");
}
