#include "runtime/settings.h"

#include "base/error.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_DIGITS = 9 };

static const char blanks[] = " \t\r\n";

kwi_word kwi_word_of(const char *text)
{
    const char *start = text ? text + strspn(text, blanks) : "";
    size_t length = strnlen(start, INT_MAX);
    while (length && strchr(blanks, start[length - 1]))
        length--;
    return (kwi_word){start, (int)length};
}

kwi_word kwi_setting(const char *variable)
{
    return kwi_word_of(getenv(variable));
}

static int lower_case(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

static bool begins(kwi_word word, const char *text)
{
    for (int n = 0; n < word.length; n++)
        if (lower_case(word.chars[n]) != lower_case(text[n]))
            return false;
    return true;
}

bool kwi_word_is(kwi_word word, const char *text)
{
    return begins(word, text) && !text[word.length];
}

bool kwi_word_within(kwi_word word, const char *text)
{
    for (; *text; text++)
        if (begins(word, text))
            return true;
    return false;
}

int kwi_word_number(kwi_word word)
{
    if (!word.length || word.length > MAX_DIGITS ||
        strspn(word.chars, "0123456789") < (size_t)word.length)
        return -1;
    return (int)strtol(word.chars, NULL, 10);
}

kw_status kwi_setting_switch(const char *variable, bool *on)
{
    static const char *const off_and_on[] = {"0", "1", "off", "on", "no", "yes", "false", "true"};
    const kwi_word word = kwi_setting(variable);
    if (!word.length)
        return KW_OK;
    for (size_t n = 0; n < KWG_COUNT(off_and_on); n++) {
        if (kwi_word_is(word, off_and_on[n])) {
            *on = n % 2;
            return KW_OK;
        }
    }
    return kwi_fail(KW_ERROR_ARGUMENT, "%s is '%.*s'; it takes 'on' or 'off', 1 or 0", variable,
                    word.length, word.chars);
}
