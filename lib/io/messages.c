#include "messages.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MESSAGE_SIZE = 4096 };

kw_status kwi_io_fail(kw_status status, const char *format, ...)
{
    char message[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    return kw_error_set(status, message);
}

kw_status kwi_io_fail_errno(int number)
{
    return kw_error_set(KW_ERROR_FILE, strerror(number));
}

kw_status kwi_io_about_file(kw_status status, const char *verb, const char *path)
{
    return status
               ? kwi_io_fail(status, "cannot %s '%.1000s': %s", verb, path ? path : "", kw_error())
               : KW_OK;
}

kw_status kwi_io_about(kw_status status, const char *name)
{
    return status ? kwi_io_fail(status, "'%.200s': %s", name, kw_error()) : KW_OK;
}

const char *kwi_io_type_name(kw_type type)
{
    static const char *const names[] = {
        [KW_I8] = "i8",   [KW_I16] = "i16", [KW_I32] = "i32", [KW_I64] = "i64",
        [KW_U8] = "u8",   [KW_U16] = "u16", [KW_U32] = "u32", [KW_U64] = "u64",
        [KW_F32] = "f32", [KW_F64] = "f64", [KW_F16] = "f16"};
    return names[type];
}

void kwi_io_append(kwi_words *words, const char *format, ...)
{
    const size_t length = strlen(words->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(words->text + length, sizeof words->text - length, format, arguments);
    va_end(arguments);
}

kwi_words kwi_io_shape_words(const kw_shape *shape)
{
    if (!shape->rank)
        return (kwi_words){"a scalar"};
    kwi_words words = {""};
    for (int axis = 0; axis < shape->rank; axis++)
        kwi_io_append(&words, "%s%" PRId64, axis ? " x " : "", shape->extent[axis]);
    if (shape->halo[0] || shape->halo[1] || shape->halo[2])
        for (int axis = 0; axis < shape->rank; axis++)
            kwi_io_append(&words, "%s%d", axis ? " x " : ", halo ", shape->halo[axis]);
    if (shape->components > 1)
        kwi_io_append(&words, ", %d components", shape->components);
    return words;
}

kwi_words kwi_io_number_words(long double value, int digits)
{
    kwi_words words = {""};
    kwi_io_append(&words, "%.*Lg", digits, value);
    char *comma = strchr(words.text, ',');
    if (comma)
        *comma = '.';
    return words;
}
