/* Copies of kernels. */
#ifndef KWI_COPY_H
#define KWI_COPY_H

#include "kernel/kernel.h"

/* What stands for a symbol in the copy: itself, or one of the same kind, type and shape. */
typedef kwi_symbol *kwi_renamer(kwi_symbol *symbol, const void *data);

/* A kernel with the name, domain and options of a sound one, and its statements from `first` on.
 * `rename` may be NULL. NULL on failure. */
kw_kernel *kwi_kernel_copy(const kw_kernel *from, int first, kwi_renamer *rename, const void *data);

#endif
