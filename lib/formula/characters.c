/* Single characters of UTF-8 text: blanks, widths, and the look-alikes that come with pasting. */
#include "formula/parser.h"

enum { REPLACEMENT = 0xFFFD, FULLWIDTH_FIRST = 0xFF01, FULLWIDTH_LAST = 0xFF5E };

typedef struct code_range {
    uint32_t first, last;
} code_range;

static const code_range blanks[] = {
    {'\t', '\t'},     {'\v', '\f'},     {' ', ' '},       {0xA0, 0xA0},     {0x2000, 0x200F},
    {0x2028, 0x2029}, {0x202F, 0x202F}, {0x205F, 0x2060}, {0x3000, 0x3000}, {0xFEFF, 0xFEFF}};
static const code_range invisible[] = {
    {0x300, 0x36F}, {0x200B, 0x200F}, {0x2060, 0x2060}, {0xFE00, 0xFE0F}, {0xFEFF, 0xFEFF}};
static const code_range wide[] = {
    {0x2E80, 0xA4CF}, {0xAC00, 0xD7A3}, {FULLWIDTH_FIRST, 0xFF60}, {0x1F300, 0x1FAFF}};

static const struct {
    code_range codes;
    const char *name, *ascii;
} look_alikes[] = {
    {{0x2212, 0x2212}, "a Unicode minus", "-"},
    {{0x2010, 0x2015}, "a dash", "-"},
    {{0xD7, 0xD7}, "a multiplication sign", "*"},
    {{0xB7, 0xB7}, "a middle dot", "*"},
    {{0x2217, 0x2219}, "a multiplication sign", "*"},
    {{0x22C5, 0x22C5}, "a dot operator", "*"},
    {{0xF7, 0xF7}, "a division sign", "/"},
    {{0x2044, 0x2044}, "a fraction slash", "/"},
    {{0x2215, 0x2215}, "a division slash", "/"},
    {{0x2260, 0x2260}, "a comparison sign", "!="},
    {{0x2264, 0x2264}, "a comparison sign", "<="},
    {{0x2265, 0x2265}, "a comparison sign", ">="},
    {{0xB2, 0xB2}, "a superscript", "**2"},
    {{0xB3, 0xB3}, "a superscript", "**3"},
    {{0x221A, 0x221A}, "a root sign", "sqrt(...)"},
    {{0x221E, 0x221E}, "an infinity sign", "INFINITY"},
    {{0x3C0, 0x3C0}, "a Greek letter", "pi"},
    {{0x37E, 0x37E}, "a Greek question mark", ";"},
    {{0x201C, 0x201E}, "a curly quotation mark", "\""},
};

static bool in_ranges(uint32_t code, const code_range *ranges, size_t count)
{
    for (size_t n = 0; n < count; n++)
        if (code >= ranges[n].first && code <= ranges[n].last)
            return true;
    return false;
}

int kwi_decode_utf8(const char *at, uint32_t *code)
{
    static const uint32_t smallest[] = {[2] = 0xA0, [3] = 0x800, [4] = 0x10000};
    const unsigned char *bytes = (const unsigned char *)at;
    *code = bytes[0] < 0x80 ? bytes[0] : REPLACEMENT;
    if (bytes[0] < 0xC2 || bytes[0] > 0xF4)
        return 1;
    const int length = 2 + (bytes[0] >= 0xE0) + (bytes[0] >= 0xF0);
    uint32_t value = bytes[0] & (0x7FU >> length);
    for (int n = 1; n < length; n++) {
        if ((bytes[n] & 0xC0) != 0x80)
            return 1;
        value = value << 6 | (bytes[n] & 0x3FU);
    }
    if (value < smallest[length] || value > 0x10FFFF || (value >= 0xD800 && value <= 0xDFFF))
        return 1;
    *code = value;
    return length;
}

int kwi_blank_length(const char *at)
{
    uint32_t code;
    const int length = kwi_decode_utf8(at, &code);
    return in_ranges(code, blanks, KWG_COUNT(blanks)) ? length : 0;
}

int kwi_newline_length(const char *at)
{
    if (at[0] == '\r')
        return at[1] == '\n' ? 2 : 1;
    return at[0] == '\n';
}

int kwi_display_width(uint32_t code)
{
    if (in_ranges(code, invisible, KWG_COUNT(invisible)))
        return 0;
    return in_ranges(code, wide, KWG_COUNT(wide)) ? 2 : 1;
}

void kwi_reject_character(kwi_parser *p, const char *at)
{
    uint32_t code;
    const int length = kwi_decode_utf8(at, &code);
    if (code == '#')
        KWI_REJECT(p, at, "unexpected '#'; a comment starts with //, and a constant with let");
    if (kwi_foreign_symbol(at))
        KWI_REJECT(p, at, "unexpected character '%c'; %s", *at, kwi_foreign_symbol(at));
    if (code > ' ' && code <= '~')
        KWI_REJECT(p, at, "unexpected character '%c'", *at);
    if (length == 1)
        KWI_REJECT(p, at, "unexpected byte 0x%02X; a formula is text in UTF-8", (unsigned char)*at);
    if (code >= FULLWIDTH_FIRST && code <= FULLWIDTH_LAST)
        KWI_REJECT(p, at, "'%.*s' (U+%04X) is a full-width character; type %c instead", length, at,
                   code, (char)(code - FULLWIDTH_FIRST + '!'));
    for (size_t n = 0; n < KWG_COUNT(look_alikes); n++)
        if (in_ranges(code, &look_alikes[n].codes, 1))
            KWI_REJECT(p, at, "'%.*s' (U+%04X) is %s; type %s instead", length, at, code,
                       look_alikes[n].name, look_alikes[n].ascii);
    KWI_REJECT(p, at,
               "unexpected character '%.*s' (U+%04X); only comments and strings can go "
               "beyond ASCII",
               length, at, code);
}
