/* Block copies for formulas, which hold an array as an expression. */
#ifndef KWI_BLOCKS_H
#define KWI_BLOCKS_H

#include <kernweave.h>

kw_status kwi_load_block(kw_kernel *kernel, kw_expr local, kw_expr array);
kw_status kwi_store_block(kw_kernel *kernel, kw_expr array, kw_expr local);

#endif
