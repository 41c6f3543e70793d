#include "base/error.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

enum { KEPT_ERRORS = 16, KEPT_SIZE = 512 };

typedef struct kept_error {
    uint64_t number;
    kw_status status;
    char message[KEPT_SIZE];
} kept_error;

static _Thread_local struct {
    kw_status status;
    char message[KWI_ERROR_SIZE];
    kept_error kept[KEPT_ERRORS];
    unsigned next_kept;
} last;

const char *kw_error(void)
{
    return last.message;
}

kw_status kw_error_set(kw_status status, const char *message)
{
    return kwi_fail(status, "%s", message ? message : "");
}

kw_status kwi_fail(kw_status status, const char *format, ...)
{
    char message[KWI_ERROR_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(last.message, message, strlen(message) + 1);
    last.status = status;
    return status;
}

kw_status kwi_out_of_memory(void)
{
    return kwi_fail(KW_ERROR_MEMORY, "out of host memory");
}

kw_status kwi_fail_null(const char *what)
{
    if (last.status == KW_OK || last.status == KW_TIMEOUT || last.status == KW_STOP)
        return kwi_fail(KW_ERROR_ARGUMENT, "the %s is NULL", what);
    return last.status;
}

kw_status kwi_last_status(void)
{
    return last.status;
}

uint64_t kwi_error_keep(void)
{
    static atomic_uint_fast64_t numbers;
    kept_error *kept = &last.kept[last.next_kept++ % KEPT_ERRORS];
    kept->number = atomic_fetch_add(&numbers, 1) + 1;
    kept->status = last.status;
    snprintf(kept->message, sizeof kept->message, "%.*s", KEPT_SIZE - 1, last.message);
    return kept->number;
}

kw_status kwi_error_raise(uint64_t number)
{
    for (size_t n = 0; n < KEPT_ERRORS; n++)
        if (number && last.kept[n].number == number)
            return kwi_fail(last.kept[n].status, "%s", last.kept[n].message);
    return kwi_fail(KW_ERROR_EXPRESSION, "the expression comes from a builder that failed earlier; "
                                         "kw_expr_status, called at once, gives the cause");
}
