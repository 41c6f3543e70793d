/* Errors, and the words for types, shapes and numbers in them. */
#ifndef KWI_IO_MESSAGES_H
#define KWI_IO_MESSAGES_H

#include <kernweave/io.h>

typedef struct kwi_words {
    char text[160];
} kwi_words;

kw_status kwi_io_fail(kw_status status, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
kw_status kwi_io_fail_errno(int number);

static inline kw_status kwi_io_out_of_memory(void)
{
    kw_error_set(KW_ERROR_MEMORY, "out of host memory");
    return KW_ERROR_MEMORY;
}

/* These pass KW_OK on, and put "cannot `verb` 'path': " or "'name': " before a failure's message.
 */
kw_status kwi_io_about_file(kw_status status, const char *verb, const char *path);
kw_status kwi_io_about(kw_status status, const char *name);

const char *kwi_io_type_name(kw_type type);

/* "64 x 32, halo 1 x 1, 3 components", or "a scalar" for rank 0. */
kwi_words kwi_io_shape_words(const kw_shape *shape);

/* With a decimal point in any locale. */
kwi_words kwi_io_number_words(long double value, int digits);

void kwi_io_append(kwi_words *words, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
