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

static const char *const kinds[] = {"context", "array",  "scalar",   "function", "index list",
                                    "kernel",  "merger", "sequence", NULL};

static _Thread_local struct {
    kw_status status;
    char message[KWI_ERROR_SIZE];
    size_t cause; /* where it starts in the message */
    bool foreign; /* it comes from kw_error_set, and so may be that of any kind's constructor */
    kept_error unmade[KWG_COUNT(kinds)];
    kept_error kept[KEPT_ERRORS];
    unsigned next_kept;
} last;

const char *kw_error(void)
{
    return last.message;
}

kw_status kw_error_set(kw_status status, const char *message)
{
    kwi_fail(status, "%s", message ? message : "");
    last.foreign = status != KW_OK && status != KW_TIMEOUT && status != KW_STOP;
    return status;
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
    last.cause = 0;
    last.foreign = false;
    return status;
}

kw_status kwi_out_of_memory(void)
{
    return kwi_fail(KW_ERROR_MEMORY, "out of host memory");
}

const char *kwi_error_cause(void)
{
    return last.message + last.cause;
}

static void keep(kept_error *kept, const char *message)
{
    kept->status = last.status;
    snprintf(kept->message, sizeof kept->message, "%.*s", KEPT_SIZE - 1, message);
}

static kept_error *unmade(const char *kind)
{
    size_t n = 0;
    while (kinds[n] && strcmp(kinds[n], kind) != 0)
        n++;
    return &last.unmade[n];
}

void *kwi_unmade(const char *kind)
{
    keep(unmade(kind), kwi_error_cause());
    return NULL;
}

void *kwi_unmade_from(const char *kind, const char *source)
{
    if (unmade(source)->status)
        *unmade(kind) = *unmade(source);
    return NULL;
}

void kwi_forget_unmade(void)
{
    for (size_t n = 0; n < KWG_COUNT(kinds); n++)
        if (&last.unmade[n] != unmade("context"))
            last.unmade[n].status = KW_OK;
}

kw_status kwi_fail_null(const char *kind)
{
    const bool foreign = last.foreign;
    const kw_status status = foreign ? last.status : unmade(kind)->status;
    if (!status)
        return kwi_fail(KW_ERROR_ARGUMENT, "the %s is NULL", kind);
    char lead[64];
    snprintf(lead, sizeof lead, "the %s is NULL; this failed earlier: ", kind);
    kwi_fail(status, "%s%s", lead, foreign ? kwi_error_cause() : unmade(kind)->message);
    last.cause = strlen(lead);
    last.foreign = foreign;
    return status;
}

kw_status kwi_last_status(void)
{
    return last.status;
}

uint64_t kwi_error_keep(void)
{
    static atomic_uint_fast64_t numbers;
    /* An operation on a matrix can fail once for each entry. */
    for (size_t n = 0; n < KEPT_ERRORS; n++)
        if (last.kept[n].number && last.kept[n].status == last.status &&
            !strncmp(last.kept[n].message, last.message, KEPT_SIZE - 1))
            return last.kept[n].number;
    kept_error *kept = &last.kept[last.next_kept++ % KEPT_ERRORS];
    kept->number = atomic_fetch_add(&numbers, 1) + 1;
    keep(kept, last.message);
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
