/* The calling thread's last error. */
#ifndef KWI_ERROR_H
#define KWI_ERROR_H

#include "support/arena.h"

enum { KWI_ERROR_SIZE = 8192 };

/* Sets the message, and returns `status`. An argument may be kw_error() itself. */
kw_status kwi_fail(kw_status status, const char *format, ...) KWG_PRINTF(2, 3);

kw_status kwi_out_of_memory(void);

/* For a NULL handle: keeps the message of the constructor that failed, if there is one. */
kw_status kwi_fail_null(const char *what);

/* The status that goes with kw_error(). */
kw_status kwi_last_status(void);

/* Files the last error under a number, by which this thread can raise it again for a while. */
uint64_t kwi_error_keep(void);
kw_status kwi_error_raise(uint64_t number);

#endif
