/* What kernel.c, names.c and rebind.c share. */
#ifndef KWI_NAMES_H
#define KWI_NAMES_H

#include "kernel/kernel.h"

/* The latest of that name, or NULL. */
kwi_name *kwi_names_find(const kwi_names *names, const char *text);

/* For two names of one draft. */
bool kwi_same_value(const kwi_name *a, const kwi_name *b);

/* Binds a name of another draft, whose kept nodes are `kept`. Its objects may have been freed. */
kw_status kwi_kernel_bind_kept(kw_kernel *kernel, const kwg_graph *kept, const kwi_name *name);

/* Gives the kernel an empty draft, and returns the old one, to be read and then freed together with
 * its index list, if it has one. */
kwi_draft kwi_kernel_restart(kw_kernel *kernel);
void kwi_draft_free(kwi_draft *draft, kwi_symbol *list);

/* Puts the bindings that follow the last formula into effect. It refuses those that it cannot, for
 * this call; a formula that fails with them becomes the kernel's mistake. */
kw_status kwi_kernel_rebind(kw_kernel *kernel);

#endif
