/* The calling thread's last error. */
#ifndef KWI_ERROR_H
#define KWI_ERROR_H

#include "support/arena.h"

enum { KWI_ERROR_SIZE = 8192 };

/* Sets the message, and returns `status`. An argument may be kw_error() itself. */
kw_status kwi_fail(kw_status status, const char *format, ...) KWG_PRINTF(2, 3);

kw_status kwi_out_of_memory(void);

/* A kind of handle is named as messages name it: "array", "index list". A constructor that fails
 * returns the first, which is NULL, and keeps the last error as the cause of that kind. The second
 * refuses a NULL handle, with that cause if there is one. */
void *kwi_unmade(const char *kind);
kw_status kwi_fail_null(const char *kind);

/* For a context that closes: what it could not make is no cause of a later NULL. */
void kwi_forget_unmade(void);

/* For a NULL of one kind that was derived from a NULL of another. The last error stays. */
void *kwi_unmade_from(const char *kind, const char *source);

/* The last error, without what kwi_fail_null has put ahead of its cause. */
const char *kwi_error_cause(void);

/* The status that goes with kw_error(). */
kw_status kwi_last_status(void);

/* Files the last error under a number, by which this thread can raise it again for a while. */
uint64_t kwi_error_keep(void);
kw_status kwi_error_raise(uint64_t number);

#endif
